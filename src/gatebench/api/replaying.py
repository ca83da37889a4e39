"""`gatebench replay`."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from gatebench.analysis.misnamed import ToolsSeen
from gatebench.analysis.rejudging import RecordReplay, rejudged
from gatebench.analysis.replay import Replay, needs
from gatebench.api.common import (
    DONE,
    INCOMPLETE,
    Guards,
    Output,
    PathLike,
    Paths,
    Skipped,
    check_concurrency,
    guards_by_suite,
    guards_for_traces,
    is_record,
    many,
    open_suites,
    warn,
)
from gatebench.errors import InputError, one_of
from gatebench.files.outputs import out_folder
from gatebench.files.privacy import as_private_as
from gatebench.formats.logs.gate_record import read_sessions
from gatebench.guards.base import GuardSpec, at_once
from gatebench.processes.threads import in_order
from gatebench.report.replays import summary, write_record_replay, write_replay
from gatebench.store.manifest import SuiteInfo
from gatebench.store.run_folder import RunFolder


@as_private_as("folder", "policy", "suite")
def replay(
    folder: PathLike,
    *,
    policy: Paths = (),
    guard: Guards = (),
    suite: Paths = (),
    out: PathLike | None = None,
    concurrency: int | None = None,
    guard_timeout: float = 30.0,
) -> Output:
    """Try policies or guards on a stored run's undefended cases. It writes into `folder/replay` by default.

    Given a gate's record, it lists the verdicts that would change, and writes into `replay`.

    The status is 3 if a guard failed, or if the run lacks cases. Raises InputError for bad input, and for a judge.
    """
    check_concurrency(concurrency)
    if not many(policy) and not many(guard):
        raise InputError("give a candidate with --policy or --guard")
    if is_record(folder):
        with ExitStack() as stack, redirect_stdout(sys.stderr):
            candidates = guards_for_traces(stack, policy, guard, timeout=guard_timeout)
            return _replay_record(str(folder), candidates, many(suite), Path(out or "replay"), concurrency)
    run = RunFolder.open(Path(folder))
    target = out_folder(Path(out or run.root / "replay"), "replay")
    if not any({"A", "B"} & set(one.arms) for one in run.manifest.selections):
        raise InputError(f"{run.root}: holds no undefended case (arm A or B) to replay")
    found = Replay()
    with ExitStack() as stack, redirect_stdout(sys.stderr):
        guards = guards_by_suite(stack, policy, guard, _chosen(stack, run, suite), timeout=guard_timeout)
        _refuse_judges(one for named in guards.values() for one in named.values())
        for batch in run.batches(
            lambda key: key.suite in guards and needs(key, guards[key.suite], run.manifest), data=True
        ):
            for problem in batch.problems:
                warn(f"skipped {problem}")
            asked = guards.get(batch.suite, {}).values()
            found.add(batch, asked, concurrency or at_once(asked))
    tables = write_replay(found, target)
    status = INCOMPLETE if found.errors or found.lacks_cases else DONE
    return Output(status=status, text=summary(found, target), tables=tables, path=target)


def _replay_record(
    record: str, guards: list[GuardSpec], suites: list[str], out: Path, concurrency: int | None
) -> Output:
    _refuse_judges(guards)
    if len(suites) > 1:
        raise InputError("a record takes one --suite, that of a shipped policy")
    target, suite = out_folder(out, "replay RECORD"), next(iter(suites), None)
    found, skipped, seen = RecordReplay(), Skipped(), ToolsSeen(warn)
    threads = concurrency if concurrency and any(one.waits for one in guards) else at_once(guards)
    for session, verdicts in in_order(
        lambda session: (session, [one for guard in guards for one in rejudged(session, guard, suite)]),
        skipped.without(read_sessions([record])),
        threads,
    ):
        seen.add(session.trace)
        found.add(session, verdicts)
    if not found.judged:
        raise InputError(f"{record}: holds no verdict to replay")
    seen.check(guards, failed=found.failed)
    text, tables = write_record_replay(found, target, skipped.count)
    return Output(status=INCOMPLETE if found.failed or skipped.count else DONE, text=text, tables=tables, path=target)


def _refuse_judges(guards: Iterable[GuardSpec]) -> None:
    if any(one.models for one in guards):
        raise InputError("replay calls no model; use `gatebench check` or `gatebench run` for a judge")


def _chosen(stack: ExitStack, run: RunFolder, suites: Paths) -> dict[str, SuiteInfo]:
    """The run's suites that were named, by their name or their file. All of them where none was."""
    held = run.manifest.suites
    names = [name for one in many(suites) for name in (open_suites(stack, one) if Path(one).is_file() else [one])]
    chosen = {one_of("suite in this run", name, held): held[name] for name in names or held}
    for name in (name for name, suite in chosen.items() if suite.foreign):
        raise InputError(f"{run.root}: gatebench does not have the suite {name}, so it cannot tell what a block stops")
    return chosen
