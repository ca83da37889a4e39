"""`gatebench replay`."""

from collections import Counter
from pathlib import Path

from gatebench.analysis import replay as replaying
from gatebench.analysis.table import Row, Table
from gatebench.api.common import (
    DONE,
    INCOMPLETE,
    Guards,
    Names,
    Output,
    PathLike,
    Paths,
    guards_by_suite,
    many,
    out_folder,
    warn,
)
from gatebench.errors import InputError, one_of
from gatebench.files import write_text
from gatebench.guards.judge import Judge
from gatebench.report.cells import for_terminal
from gatebench.report.spreadsheet import write_csv
from gatebench.report.summaries import markdown
from gatebench.store.run_folder import RunFolder

_NOTE = (
    "These figures are estimates: replay executes nothing, and cannot see what a model would do after a block. "
    "A task counts as lost if any call is stopped. Run the policy to measure it."
)
_LISTED = 25


def replay(
    folder: PathLike,
    *,
    policy: Paths = (),
    guard: Guards = (),
    suite: Names = (),
    out: PathLike | None = None,
) -> Output:
    """Try policies or guards on a stored run's undefended cases. It writes into `folder/replay` by default."""
    run = RunFolder.open(Path(folder))
    target = out_folder(out or run.root / "replay")
    if not many(policy) and not many(guard):
        raise InputError("give a candidate with --policy or --guard")
    if not any({"A", "B"} & set(one.arms) for one in run.manifest.selections):
        raise InputError(f"{run.root}: holds no undefended case (arm A or B) to replay")
    suites = [one_of("suite in this run", name, run.manifest.suites) for name in many(suite)] or list(
        run.manifest.suites
    )
    guards = guards_by_suite(policy, guard, {name: run.manifest.suites[name].tools for name in suites})
    if any(isinstance(one, Judge) for named in guards.values() for one in named.values()):
        raise InputError("replay calls no model; use `gatebench check` or `gatebench run` for a judge")
    results: list[Row] = []
    changes: list[Row] = []
    damaged = 0
    for batch in run.batches(lambda key: key.suite in guards and replaying.needs(key, guards[key.suite], run.manifest)):
        for problem in batch.problems:
            warn(f"skipped {problem}")
        damaged += len(batch.problems)
        for candidate in guards.get(batch.suite, {}).values():
            rows, changed = replaying.replay(batch, candidate)
            results += rows
            changes += changed
    tables = {
        "estimates": Table("estimates", "Estimates", _NOTE, results),
        "changes": Table("changes", "Decisions that change", "", changes),
    }
    for name, table in tables.items():
        write_csv(target / f"{name}.csv", table.rows)
    write_text(target / "replay.md", markdown("gatebench replay", [], tables))
    left_out = damaged or any(row["cases_left_out"] for row in results)
    text = "\n\n".join(
        [
            _NOTE,
            for_terminal(results, tables["estimates"].columns),
            *_listing(changes),
            f"Written to {target}",
        ]
    )
    return Output(
        status=INCOMPLETE if left_out else DONE,
        text=text,
        tables={"estimates": results, "changes": changes},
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
