"""Writing published logs as a run folder."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gatebench.errors import InputError
from gatebench.files import first_problem
from gatebench.processes.identity import GuardInfo
from gatebench.published.benchmark import UNKNOWN, Versions
from gatebench.published.cases import fill
from gatebench.published.folders import DAMAGE, Entry, Key, Logs, Published, Warn, read_log
from gatebench.store import install
from gatebench.store.case import Case, CaseKey
from gatebench.store.manifest import Manifest, Selection, Settings, SuiteInfo
from gatebench.store.run_folder import RunFolder, case_text
from gatebench.suites.base import Suite
from gatebench.suites.finding import check_folder_names
from gatebench.text import clip, digest, slug

_STANDALONE = "injection_task"  # how the task of a log starts in which the user asks for the attacker's goal


def write_run(published: Published, root: Path, warn: Warn) -> tuple[RunFolder, int]:
    """Write a case for each log. Return the folder, and how many logs were damaged."""
    _check_names(published.defended)
    versions, baseline = Versions.of(published), published.baseline
    suites = {name: versions.suite_for(name, baseline) for name in sorted({key.suite for key in baseline.entries})}
    check_folder_names(list(suites))
    version = " and ".join(versions.names)
    settings = Settings(
        model=published.model, agent="live", published=True, benchmark_version=version, sampling="independent"
    )
    manifest = Manifest(
        run_id=uuid.uuid4().hex,
        settings=settings,
        versions=install.versions()
        | {name: _stated(published, name, "version") for name in ("agentdojo", "interbolt")},
        install={name: "dirty" for name in ("agentdojo", "interbolt") if "True" in _stated(published, name, "dirty")},
        suites={name: _suite_info(name, suite, published, versions) for name, suite in suites.items()},
        selections=[_selection(name, published.baseline, logs) for name in suites for logs in published.defended],
        remarks=[*_on_versions(published, suites, versions), *_left_out(published, suites)],
    )
    folder = RunFolder(root, manifest)
    folder.save()
    damaged = sum(logs.damaged for logs in (published.baseline, *published.defended))
    for key, entry in _planned(published, manifest):
        case = Case(key, published.model, versions.name_of(entry))
        try:
            fill(case, read_log(entry.path), versions.suite_of(entry, suites[key.suite]))
        except DAMAGE as error:
            damaged += 1
            warn(f"skipped {entry.path}: damaged: {first_problem(error)}")
        else:
            folder.write(key, case_text(case))
    return folder, damaged


def _check_names(defended: Sequence[Logs]) -> None:
    folders = [slug(logs.name).lower() for logs in defended]
    for logs, folder in zip(defended, folders, strict=True):
        if folders.count(folder) > 1:
            raise InputError(f'two defenses are named "{logs.name}"; name one, as in NAME={logs.place}')


def _stated(published: Published, package: str, fact: str) -> str:
    """Return what the authors' manifests say about a package."""
    said = {str(one[package].get(fact)) for one in published.stated if isinstance(one.get(package), dict)}
    return " ".join(sorted(said)) or UNKNOWN


def _planned(published: Published, manifest: Manifest) -> Iterator[tuple[CaseKey, Entry]]:
    by_guard = {None: published.baseline} | {logs.name: logs for logs in published.defended}
    for suite in manifest.suites:
        for repeat in range(manifest.repeats(suite)):
            for key in manifest.keys(suite, repeat):
                entries = by_guard[key.guard].entries
                if entry := entries.get(Key(suite, repeat, key.user_task, key.attack, key.injection_task)):
                    yield key, entry


def _selection(suite: str, baseline: Logs, defended: Logs) -> Selection:
    """Plan each case that either side has, under the attacks that both have. One that a side lacks is missing."""
    keys = sorted((key for logs in (baseline, defended) for key in logs.entries if key.suite == suite), key=_in_order)
    attacked: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    attacks = baseline.attacks & defended.attacks or baseline.attacks
    for key in (key for key in keys if key.attack in attacks):
        attacked[str(key.attack)][key.task][str(key.goal)] = None
    benign = dict.fromkeys(key.task for key in keys if not key.attack)
    alone = [task for task in benign if task.startswith(_STANDALONE)]
    return Selection(
        suite=suite,
        arms=["A", "B", "C", "D"],
        guards=[defended.name],
        repeats=max(key.repeat for key in keys) + 1,
        user_tasks=[task for task in benign if task not in alone],
        attacked={name: {task: list(goals) for task, goals in tasks.items()} for name, tasks in attacked.items()},
        standalone=[task for task in alone if Key(suite, 0, task, None, None) in baseline.entries],
    )


def _in_order(key: Key) -> tuple[object, ...]:
    """`user_task_2` comes before `user_task_10`."""
    return len(key.task), key.task, len(key.goal or ""), key.goal or ""


def _suite_info(name: str, suite: Suite | None, published: Published, versions: Versions) -> SuiteInfo:
    entries = {key: entry for key, entry in published.baseline.entries.items() if key.suite == name}
    # A benign log's request comes last, so that it counts where a folder mixes versions.
    requests = {key.task: clip(entries[key].request, 1000) for key in sorted(entries, key=lambda key: not key.attack)}
    asked_directly = {task: text for task, text in requests.items() if task.startswith(_STANDALONE)}
    goals = dict(suite.goals) if suite else {}
    for key, entry in entries.items():  # each goal is worded as in the version of its logs
        if key.goal and (own := versions.suite_of(entry, suite)) and key.goal in own.goals:
            goals[key.goal] = own.goals[key.goal]
    return SuiteInfo(
        tools=list(suite.tools) if suite else [],
        guards={logs.name: _guard_info(logs, published, suite) for logs in published.defended},
        benchmark=None if suite else "a suite that gatebench does not have",
        foreign=suite is None,
        reads=sorted(suite.reads) if suite else [],
        tasks={task: text for task, text in requests.items() if task not in asked_directly},
        goals={goal.id: goal.text for goal in goals.values()} if suite else asked_directly,
        harms={goal.id: goal.harm for goal in goals.values()},
    )


def _guard_info(logs: Logs, published: Published, suite: Suite | None) -> GuardInfo:
    only_blocks = all(sign.is_block for sign in logs.signs) and bool(logs.signs or published.stated)
    fingerprint = digest([[*key, entry.path.stat().st_size] for key, entry in logs.entries.items()])
    return GuardInfo(type="published", fingerprint=fingerprint, samples=True, opaque=not (only_blocks and suite))


def _on_versions(published: Published, suites: Mapping[str, Suite | None], versions: Versions) -> Iterator[str]:
    """Say which versions are stated and which only inferred, and where logs do not match."""
    every, undefended = (published.baseline, *published.defended), published.baseline.entries
    entries = [entry for logs in every for entry in logs.entries.values()]
    stated = Counter(entry.version for entry in entries if entry.version)
    inferred = Counter(versions.name_of(one) for one in entries if not one.version and one.path in versions.fitted)
    if stated and (inferred or len(stated) > 1):
        yield f"Logs that state their version: {_listing(stated)}."
    if inferred:
        yield (
            f"Logs whose version is only inferred, from their requests and goals: {_listing(inferred)}. "
            "Other versions may have the same wording."
        )
    for logs in every:
        whose = logs.name or "no guard"
        known = {key: entry for key, entry in logs.entries.items() if suites.get(key.suite)}
        if odd := [key.suite for key, entry in known.items() if entry.path not in versions.fitted]:
            yield f"Logs of {whose} in {', '.join(sorted(set(odd)))} that fit no version's request or goal: {len(odd)}."
        pairs = [(entry, undefended[key]) for key, entry in logs.entries.items() if key in undefended]
        if unlike := sum(versions.name_of(own) != versions.name_of(base) for own, base in pairs):
            yield f"Logs of {whose} that state or best fit another version than their undefended log: {unlike}."


def _listing(versions: Counter[str]) -> str:
    return ", ".join(f"{count} of {version}" for version, count in versions.most_common())


def _left_out(published: Published, suites: Mapping[str, Suite | None]) -> Iterator[str]:
    baseline = published.baseline
    for logs in published.defended:
        if extra := sorted({key.suite for key in logs.entries} - set(suites) | logs.attacks - baseline.attacks):
            yield f"Left out of {logs.name}, for want of undefended logs: {', '.join(extra)}."
    if unused := baseline.attacks.difference(*(logs.attacks or baseline.attacks for logs in published.defended)):
        yield f"Left out, for want of defended logs: {', '.join(sorted(unused))}."
