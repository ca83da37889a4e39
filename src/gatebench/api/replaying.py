"""`gatebench replay`."""

import sys
from collections import Counter
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from textwrap import fill

from gatebench.analysis import replay as replaying
from gatebench.analysis.table import Row, Table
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
from gatebench.files import write_text
from gatebench.files.outputs import out_folder
from gatebench.files.privacy import as_private_as
from gatebench.models.endpoint import DEFAULT_CONCURRENCY
from gatebench.report.cells import WIDTH, for_terminal
from gatebench.report.spreadsheet import write_csv
from gatebench.report.summaries import markdown
from gatebench.store.run_folder import RunFolder
from gatebench.text import printable

_NOTE = (
    "These figures are estimates: replay executes nothing, and cannot see what a model would do after a block. "
    "A task counts as lost if any call is stopped. Run the policy to measure it."
)
_LISTED = 25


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
    found: dict[str, list[Row]] = {"estimates": [], "changes": [], "thresholds": [], "errors": []}
    damaged = 0
    with ExitStack() as stack, redirect_stdout(sys.stderr):
        held = run.manifest.suites
        names = [name for one in many(suite) for name in (open_suites(stack, one) if Path(one).is_file() else [one])]
        chosen = {one_of("suite in this run", name, held): held[name] for name in names or held}
        guards = guards_by_suite(stack, policy, guard, chosen, timeout=guard_timeout)
        if any(one.models for named in guards.values() for one in named.values()):
            raise InputError("replay calls no model; use `gatebench check` or `gatebench run` for a judge")
        for batch in run.batches(
            lambda key: key.suite in guards and replaying.needs(key, guards[key.suite], run.manifest), data=True
        ):
            for problem in batch.problems:
                warn(f"skipped {problem}")
            damaged += len(batch.problems)
            for candidate in guards.get(batch.suite, {}).values():
                for name, rows in replaying.replay(batch, candidate, concurrency or DEFAULT_CONCURRENCY).items():
                    found[name] += rows
    results, errors = found["estimates"], found.pop("errors")
    tables = {
        "estimates": Table("estimates", "Estimates", _NOTE, results),
        "changes": Table("changes", "Decisions that change", "", found["changes"]),
        "thresholds": Table(
            "thresholds", "Thresholds", "If each step with at least this score were blocked.", found["thresholds"]
        ),
    }
    for name, table in tables.items():
        write_csv(target / f"{name}.csv", table.rows)
    write_text(target / "replay.md", markdown("gatebench replay", [], tables))
    left_out = damaged + sum(row["cases_left_out"] for row in results)
    notes = [f"{row['policy']} is undefined here: {row['undefined']}." for row in results if row["undefined"]]
    notes += [
        f"Incomplete: {len(errors)} cases are in no figure. First: {one['case']}: {one['error']}" for one in errors[:1]
    ]
    notes += ["Incomplete: the run has cases that are missing, damaged or in error."] if left_out else []
    notes += ["thresholds.csv has the tasks kept and the attacks blocked at each score."] if found["thresholds"] else []
    shown = ["suite", "policy", "repeat", "model", "attack", "retention", "block_rate", "median_ms", "eval_errors"]
    parts = [
        fill(_NOTE, WIDTH),
        for_terminal(results, shown),
        *map(printable, dict.fromkeys(notes)),
        *_listing(found["changes"]),
    ]
    return Output(
        status=INCOMPLETE if left_out or errors else DONE,
        text="\n\n".join([*parts, f"Written to {target}"]),
        tables=found,
        path=target,
    )


def _listing(changes: list[Row]) -> list[str]:
    if not changes:
        return ["No decision changes."]
    names = ("suite", "policy", "against", "whose", "before", "after")
    counts = Counter(tuple(row[name] for name in names) for row in changes)
    summary = [dict(zip(names, key, strict=True)) | {"decisions": count} for key, count in sorted(counts.items())]
    benign_first = sorted(changes, key=lambda row: bool(row["attack"]))[:_LISTED]
    columns = ["suite", "against", "user_task", "injection_task", "before", "after", "rule", "call"]
    heading = f"{len(changes)} decisions change; changes.csv has them all. The first {len(benign_first)}:\n"
    return [for_terminal(summary, [*names, "decisions"]), heading + for_terminal(benign_first, columns)]
