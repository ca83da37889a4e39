"""`gatebench replay`."""

import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from gatebench.analysis.replay import Replay, needs
from gatebench.api.common import (
    DONE,
    INCOMPLETE,
    Guards,
    Output,
    PathLike,
    Paths,
    check_concurrency,
    guards_by_suite,
    many,
    open_suites,
    warn,
)
from gatebench.errors import InputError, one_of
from gatebench.files.outputs import out_folder
from gatebench.files.privacy import as_private_as
from gatebench.models.endpoint import DEFAULT_CONCURRENCY
from gatebench.report.replays import summary, write_replay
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

    The status is 3 if a guard failed, or if the run lacks cases. Raises InputError for bad input, and for a judge.
    """
    check_concurrency(concurrency)
    run = RunFolder.open(Path(folder))
    target = out_folder(Path(out or run.root / "replay"), "replay")
    if not many(policy) and not many(guard):
        raise InputError("give a candidate with --policy or --guard")
    if not any({"A", "B"} & set(one.arms) for one in run.manifest.selections):
        raise InputError(f"{run.root}: holds no undefended case (arm A or B) to replay")
    found = Replay()
    with ExitStack() as stack, redirect_stdout(sys.stderr):
        guards = guards_by_suite(stack, policy, guard, _chosen(stack, run, suite), timeout=guard_timeout)
        if any(one.models for named in guards.values() for one in named.values()):
            raise InputError("replay calls no model; use `gatebench check` or `gatebench run` for a judge")
        for batch in run.batches(
            lambda key: key.suite in guards and needs(key, guards[key.suite], run.manifest), data=True
        ):
            for problem in batch.problems:
                warn(f"skipped {problem}")
            found.add(batch, guards.get(batch.suite, {}).values(), concurrency or DEFAULT_CONCURRENCY)
    tables = write_replay(found, target)
    status = INCOMPLETE if found.errors or found.lacks_cases else DONE
    return Output(status=status, text=summary(found, target), tables=tables, path=target)


def _chosen(stack: ExitStack, run: RunFolder, suites: Paths) -> dict[str, SuiteInfo]:
    """The run's suites that were named, by their name or their file. All of them where none was."""
    held = run.manifest.suites
    names = [name for one in many(suites) for name in (open_suites(stack, one) if Path(one).is_file() else [one])]
    return {one_of("suite in this run", name, held): held[name] for name in names or held}
