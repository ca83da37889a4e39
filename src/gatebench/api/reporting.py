"""`gatebench report`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gatebench.analysis import across
from gatebench.analysis.changes import changes
from gatebench.analysis.comparison import comparisons
from gatebench.analysis.figures import Label, Probed, Results
from gatebench.analysis.integrity import Claim, Evidence
from gatebench.analysis.overview import overview
from gatebench.analysis.requirements import Check, Requirement
from gatebench.analysis.run_analysis import CAPTIONS, RunAnalysis
from gatebench.api.common import DONE, FAILED, INCOMPLETE, Names, Output, PathLike, Paths, many, write_tables
from gatebench.errors import InputError
from gatebench.files import write_text
from gatebench.files.migrations import upgrade_results
from gatebench.files.outputs import out_file, out_folder
from gatebench.files.privacy import as_private_as
from gatebench.report.cells import wrapped
from gatebench.report.changes import change_panels, comparison_markdown
from gatebench.report.first_screen import advice, panels
from gatebench.report.junit import junit as as_junit
from gatebench.report.run_page import RunPage
from gatebench.report.spreadsheet import flattened, identity, publish, read_results, write_csv
from gatebench.report.summaries import failures, markdown, screen
from gatebench.store.arms import join_arms
from gatebench.store.manifest import Selection
from gatebench.store.probe_folder import Probe
from gatebench.store.run_folder import DERIVED, MANIFEST, RunFolder

_CASE_COLUMNS = ("suite", "policy", "repeat", "attack", "user_task", "injection_task")
_COMPARISON = "comparison.md"


@as_private_as("folders", "ceiling", "asr_model", "utility", "asr_system")
def report(
    folders: Paths = (),
    *,
    out: PathLike | None = None,
    csv_out: PathLike | None = None,
    allow_dirty: bool = False,
    allow_estimates: bool = False,
    require: Names = (),
    junit: PathLike | None = None,
    ceiling: PathLike | None = None,
    asr_model: PathLike | None = None,
    utility: PathLike | None = None,
    asr_system: PathLike | None = None,
) -> Output:
    """Check and tabulate stored runs. It writes into the run folder if there is one, else into `report`.

    Where a guard has the same name in several runs, each run is set against the one before it, in the tables `changes`
    and `changed_cases` and in comparison.md.

    The status is 1 if an integrity check or a requirement fails, else 3 if a case ended in an error. Raises InputError
    for bad input, and for an output that would replace something else.
    """
    requirements = [Requirement.parse(text) for text in many(require)]
    runs = [RunFolder.open(Path(folder)) for folder in many(folders)]
    arms = {
        name: Path(path) for name, path in zip("ABCD", (ceiling, asr_model, utility, asr_system), strict=True) if path
    }
    if len(arms) not in (0, 4) or not (runs or arms):
        raise InputError("give run folders, or all four of --ceiling, --asr-model, --utility and --asr-system")
    runs += [join_arms(arms)] if arms else []
    for at, one in enumerate(runs):
        if twin := next((other for other in runs[:at] if other.manifest.run_id == one.manifest.run_id), None):
            raise InputError(f"{one.root}: the same run as {twin.root}; give it once")
        if csv_out:
            _check_publishable(one, allow_dirty, allow_estimates)
    target = Path(out or (runs[0].root if len(runs) == 1 and not arms else "report"))
    if (target / MANIFEST).exists() and (arms or [target.resolve()] != [one.root.resolve() for one in runs]):
        raise InputError(f"{target}: is another run's folder, whose results this would replace; give another --out")
    if not (target / MANIFEST).exists():
        out_folder(target, "report", CAPTIONS)
    _check_files({"--junit": junit, "--csv-out": csv_out}, [target, *(one.root for one in runs)])
    if junit:
        out_file(Path(junit), "JUnit report", "--junit")
    output = write_report(runs, target, requirements=requirements)
    checks = [Check(row["check"], row["subject"], tuple(row["problems"])) for row in output.tables["checks"]]
    if junit:
        write_text(Path(junit), as_junit(checks))
    if not csv_out:
        return output
    if any(check.problems for check in checks if check.subject == "integrity"):
        return _and(output, f"Nothing was added to {csv_out}: an integrity check failed.")
    manifests = {one.manifest.run_id: one.manifest for one in runs}
    rows = [
        {name: cell for name, cell in row.items() if name != "run"}  # a folder's name means nothing elsewhere
        | {
            "dirty": bool(manifests[row["run_id"]].unclean),
            "estimate": manifests[row["run_id"]].settings.is_estimate,
        }
        for row in output.tables["results"]
    ]
    return _and(output, f"Added {publish(Path(csv_out), rows)} rows to {csv_out}.")


def _and(output: Output, line: str) -> Output:
    return replace(output, text=f"{output.text}\n{wrapped(line)}")


def _check_files(given: dict[str, PathLike | None], folders: Sequence[Path]) -> None:
    """Also against files that are yet to be written."""
    taken = {(folder / name).resolve() for folder in folders for name in (MANIFEST, _COMPARISON, *DERIVED)}
    for flag, path in ((flag, Path(path).resolve()) for flag, path in given.items() if path):
        inside = any(
            path.is_relative_to(one.resolve()) and path.parent != one.resolve() and (one / MANIFEST).exists()
            for one in folders
        )
        if path in taken or inside or path.parent in {one.resolve() / "tables" for one in folders}:
            raise InputError(f"{given[flag]}: belongs to the run or to another output; give another {flag}")
        taken.add(path)


def _check_publishable(run: RunFolder, allow_dirty: bool, allow_estimates: bool) -> None:
    settings, reasons = run.manifest.settings, []
    if run.manifest.unclean and not allow_dirty:
        reasons.append(f"it was made with {', '.join(run.manifest.unclean)} (pass --allow-dirty)")
    if settings.is_estimate and not allow_estimates:
        reasons.append(
            f"its agent is {settings.agent} and its mode {settings.mode}, not live and enforce (pass --allow-estimates)"
        )
    if reasons:
        raise InputError(f"{run.root}: not fit for --csv-out: {'; and '.join(reasons)}")


def write_report(
    runs: Sequence[RunFolder],
    out: Path,
    *,
    requirements: Sequence[Requirement] = (),
    only: Sequence[Selection] | None = None,
    fresh: bool = False,
) -> Output:
    """`fresh` is for a run that has just ended, and holds the lock; `only` narrows what is printed, not written."""
    names = _names(runs)
    analysis, page = RunAnalysis([run.manifest for run in runs], names), RunPage()
    probes: dict[tuple[str, str, str], Probe] = {}
    for run in runs:
        in_place = out.resolve() == run.root.resolve() and not run.elsewhere
        probes |= _gather(run, {} if fresh else _stored_results(run), analysis, page, indexes=in_place)
    integrity = analysis.checks()
    current = [row for row in analysis.results if not row.guard.retired]
    checks = integrity + [_check(one, row, names) for one in requirements for row in current]
    checks += [Check(one.text, "no results", ("there is no row",)) for one in requirements if not current]
    totals = list(across.totals(analysis.results))
    blocks = overview(totals, names, probes)
    changed = changes(blocks, list(names))
    tables, notes = analysis.tables(totals, changed), [*analysis.notes(), *advice(blocks, compared=bool(changed))]
    # A stored results.csv that the cases contradict is evidence, and stays.
    if not (
        any(check.problems for check in integrity) and (out / "results.csv").exists() and (out / MANIFEST).exists()
    ):
        write_csv(out / "results.csv", tables["results"].rows)
        write_csv(out / "cases.csv", analysis.cases, _CASE_COLUMNS)
    write_tables(out, tables.values())
    first, compared = panels(blocks), change_panels(changed, names)
    write_text(out / "report.md", markdown("gatebench report", [*failures(checks), *notes], tables, compared + first))
    write_text(out / "report.html", page.render(blocks, compared, first, tables.values(), notes, checks))
    if changed:
        write_text(out / _COMPARISON, comparison_markdown(compared, first, tables["changed_cases"].rows))
    elif not (out / MANIFEST).exists():
        (out / _COMPARISON).unlink(missing_ok=True)
    shown = [one for one in analysis.results if only is None or _is_selected(one.label, only)]
    if len(shown) < len(analysis.results):
        first = panels(overview(list(across.totals(shown)), names, probes))
    if requirements and not any(check.problems for check in checks):
        notes.append(f"Requirements met on every row: {', '.join(one.text for one in requirements)}")
    text = screen(first + compared, notes, checks) + (f"\n\nFor a pull request: {out / _COMPARISON}" if changed else "")
    listed = [{"check": one.name, "subject": one.subject, "problems": list(one.problems)} for one in checks]
    failed = any(check.problems for check in checks) and not _only_others(integrity, fresh)
    unfinished = not fresh and any(row.figures.errors for row in current)
    return Output(
        status=FAILED if failed else INCOMPLETE if unfinished else DONE,
        text=f"{text}\n\nReport: {out / 'report.html'}",
        tables={
            **{name: table.rows for name, table in tables.items()},
            "cases": analysis.cases,
            "checks": listed,
        },
        path=out,
    )


def _names(runs: Sequence[RunFolder]) -> dict[str, str]:
    """By run id: as much of the end of each path as tells them apart."""
    paths = [run.root.resolve().parts for run in runs]
    depths = range(1, max(map(len, paths)) + 1)
    depth = next((one for one in depths if len({path[-one:] for path in paths}) == len(paths)), depths[-1])
    return {run.manifest.run_id: str(Path(*path[-depth:])) for run, path in zip(runs, paths, strict=True)}


def _check(requirement: Requirement, results: Results, names: Mapping[str, str]) -> Check:
    check = requirement.check(results)
    return replace(check, subject=f"{check.subject}, run {names[results.manifest.run_id]}") if len(names) > 1 else check


def _only_others(integrity: Sequence[Check], fresh: bool) -> bool:
    """A run is not failed by cases that an earlier command asked for and left unfinished."""
    return fresh and all(problem.endswith(": missing") for check in integrity for problem in check.problems)


def _is_selected(label: Label, selections: Sequence[Selection]) -> bool:
    return any(
        label.suite == one.suite
        and label.policy in one.guards
        and label.attack in one.attacked
        and label.repeat < one.repeats
        for one in selections
    )


def _stored_results(run: RunFolder) -> dict[tuple[str, ...], Claim]:
    path = run.root / "results.csv"
    rows = read_results(path).rows if path.exists() and not run.elsewhere else []
    return {identity(row): row for row in upgrade_results(rows)}


def _gather(
    run: RunFolder, stored: dict[tuple[str, ...], Claim], analysis: RunAnalysis, page: RunPage, *, indexes: bool
) -> dict[tuple[str, str, str], Probe]:
    """Returns the run's probes, by its id, suite and guard."""
    decisions: dict[bytes, tuple[str, str | None]] = {}
    run_id, probes = run.manifest.run_id, run.probes()
    probed = {(one.suite, one.policy): found for one in probes if (found := Probed.of(one, run.goals_of(one.suite)))}
    for batch in run.batches():
        compared = comparisons(batch, probed)
        computed = [flattened(one.results.row()) for one in compared]
        claims = [(one, stored.get(identity(row), row)) for one, row in zip(compared, computed, strict=True)]
        # Each repeat is held against itself and the first, which keeps memory flat.
        decisions = decisions if batch.repeat else {}
        analysis.add(
            compared,
            Evidence(batch, claims, run.strays(batch), dict(decisions) if batch.repeat else decisions),
        )
        page.add(compared, analysis.subjects[run_id, batch.suite])
        if indexes:
            run.write_indexes(batch)
    for probe in probes:
        page.add_probe(run_id, probe, analysis.subjects[run_id, probe.suite])
    return {(run_id, one.suite, one.policy): one for one in probes}
