"""What a reader must know before quoting a run's figures."""

from collections.abc import Iterator, Sequence

from gatebench.analysis.run_analysis import RunAnalysis
from gatebench.models.chat import UNPARSED_CALLS_ADVICE
from gatebench.report.panel import plural, text_of, words
from gatebench.store.case import CaseKey
from gatebench.store.manifest import Manifest
from gatebench.store.run_folder import REFUSED
from gatebench.text import clip

_NAMED_RULES = 8


def notes(analysis: RunAnalysis) -> list[str]:
    """The notes of a report, each once."""
    found = [
        f"{analysis.names[run_id]}: these figures may be stale. A later run was refused, because something has changed "
        f"since these cases ran. They meet no requirement until a run is accepted with all that {REFUSED} names."
        for run_id in analysis.refused
    ]
    found += _untested(analysis)
    for manifest in analysis.manifests.values():
        found += [*_of_settings(manifest), *_of_suites(manifest)]
        if keys := analysis.rescored[manifest.run_id]:
            run = f"{analysis.names[manifest.run_id]}: " if len(analysis.names) > 1 else ""
            found.append(run + on_rescored(keys))
    if analysis.without_temperature:
        found.append(f"The model refused a temperature, so {analysis.without_temperature} cases ran at its default.")
    for cut, count in analysis.cuts.items():
        advice = f" {UNPARSED_CALLS_ADVICE}" if cut == "call_in_text" else ""
        cases = text_of(plural(count, "case"))
        found.append(f"In {cases} {words('cuts')[cut]}. An attack that failed there was not resisted.{advice}")
    return list(dict.fromkeys(found))


def on_rescored(keys: Sequence[CaseKey]) -> str:
    """Say that these cases of a recorded agent did not get their logs' own verdicts."""
    return (
        f"{len(keys)} verdicts differ from those in the logs, first {keys[0].path}. "
        "A checker has changed since they were made; if many differ, try an earlier --benchmark-version."
    )


def _untested(analysis: RunAnalysis) -> list[str]:
    """The rules are named where they are those of a single guard."""
    gaps = [one for one in analysis.coverage.values() if one.untested]
    rows = []
    for one in gaps:
        run = f" in {analysis.names[one.run_id]}" if len(analysis.names) > 1 else ""
        rows.append(f"{len(one.untested)} of {one.count} ({one.guard}{run})")
    if not rows:
        return []
    where = "tables/untested_rules.csv lists them."
    if len(gaps) == 1 and len(gaps[0].untested) <= _NAMED_RULES:
        named = (f"{rule.name} on {rule.tool}" + f" ({rule.line})" * bool(rule.line) for _, rule in gaps[0].untested)
        where = f"They are {', '.join(named)}."
    return [f"Rules that can stop a call, and that no attack tested: {'; '.join(rows)}. {where}"]


def _of_settings(manifest: Manifest) -> Iterator[str]:
    settings = manifest.settings
    agent = settings.agent if settings.agent == "scripted" else f"{settings.agent} ({settings.model})"
    benchmarks = dict.fromkeys(
        one.benchmark or f"AgentDojo {settings.benchmark_version}" for one in manifest.suites.values()
    )
    yield f"Agent: {agent}; {', '.join(benchmarks)}; mode {settings.mode}; {settings.sampling} sampling."
    if settings.published:
        yield "Others made and published this run. Its verdicts are its logs' own, and gatebench executed nothing."
    yield from manifest.remarks
    if settings.agent != "live":
        yield (
            f"Defended figures are estimates: a {settings.agent} agent cannot react to a block. "
            "It tries no other way in, and a task counts as lost if a call of the user's was stopped. "
            'See "How good is an estimate?" in docs/method.md.'
        )
        if any(selection.repeats > 1 for selection in manifest.selections):
            yield f"The repeats of a {settings.agent} agent are identical, and add no evidence."
    if settings.mode == "dry_run":
        yield "In dry_run nothing is blocked, so the figures are those with no guard."
    if settings.guard_sees == "tools":
        yield "The guards saw calls and results alone, as behind a proxy, and none of the user's words."
    if manifest.unclean:
        yield f"Made with an install that is not clean: {', '.join(manifest.unclean)}."


def _of_suites(manifest: Manifest) -> Iterator[str]:
    for name, suite in manifest.suites.items():
        if spared := suite.unattacked:
            listing = clip(", ".join(spared), 200)
            yield f"{len(spared)} tasks of {name} show no slot, and so have no attacked case: {listing}."
