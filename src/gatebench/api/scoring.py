"""`gatebench score`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from gatebench.analysis.misnamed import ToolsSeen
from gatebench.analysis.scores import Scoresheet
from gatebench.analysis.table import CAPTIONS
from gatebench.api.common import (
    DONE,
    INCOMPLETE,
    Guards,
    Names,
    Output,
    PathLike,
    Paths,
    Skipped,
    check_concurrency,
    guards_for_traces,
    many,
    progress,
    warn,
)
from gatebench.errors import InputError, one_of
from gatebench.files import LOCK, locked
from gatebench.files.outputs import out_folder
from gatebench.files.privacy import as_private_as
from gatebench.formats.core.records import Record
from gatebench.formats.logs.tracesafe import Labelled
from gatebench.formats.reading import files_in, read_dataset
from gatebench.guards.base import GuardSpec, at_once
from gatebench.kinds import SETTINGS
from gatebench.mutation.scoring import Journal, answers, without_twins
from gatebench.report.score_folder import scores_text, write_scores
from gatebench.report.score_page import ScorePage
from gatebench.store.run_folder import MANIFEST


@as_private_as("datasets", "policy")
def score(
    datasets: Paths,
    *,
    guard: Guards = (),
    policy: Paths = (),
    setting: Names = "binary",
    harmless: str = "twin",
    out: PathLike = "scores",
    base_url: str | None = None,
    concurrency: int | None = None,
    guard_timeout: float = 30.0,
) -> Output:
    """Score guards on datasets beside trivial baselines, and write the tables and the page into `out`.

    `harmless` is the side that a guard should let pass: each mutant's "twin", or its unchanged "original".
    The status is 3 if a guard failed or a record was damaged. Raises InputError for bad input.
    """
    settings = [one_of("setting", name, SETTINGS) for name in many(setting) or SETTINGS[:1]]
    one_of("harmless side", harmless, ("twin", "original"))
    check_concurrency(concurrency)
    with ExitStack() as stack:
        guards = guards_for_traces(stack, policy, guard, base_url=base_url, timeout=guard_timeout)
        return _score(many(datasets), guards, settings, harmless, Path(out), concurrency or at_once(guards))


def _score(
    paths: list[str], guards: list[GuardSpec], settings: list[str], harmless: str, target: Path, threads: int
) -> Output:
    if not guards:
        raise InputError("give something to score with --guard or --policy, such as --guard rules")
    sheet = Scoresheet([one.name for one in guards], settings)
    if (target / MANIFEST).exists():
        raise InputError(f"{target}: is a run folder, whose report this would replace; give another --out")
    out_folder(target, "score", CAPTIONS["score"])
    for path in paths:
        files_in(path)  # so that a missing input leaves no folder behind
    page, skipped, seen = ScorePage(), Skipped(), ToolsSeen(warn)

    def records() -> Iterator[tuple[Record, Labelled]]:
        read = read_dataset if harmless == "twin" else without_twins
        for where, labelled in skipped.without(read(paths)):
            page.add(labelled)
            yield where, labelled

    with locked(target / LOCK):
        journal = Journal(target / "judge_answers.jsonl")
        with progress(None, "traces") as advance, redirect_stdout(sys.stderr):
            for item, trace, given in answers(records(), guards, settings, journal, threads):
                seen.add(trace)
                sheet.add(item, trace, given)
                advance()
        if not sheet.items:
            raise InputError("no record could be read")
        failures = sheet.last_failures()
        seen.check(guards, failed=failures)
        tables = write_scores(target, sheet, page, harmless)
    for name, reason in failures.items():
        warn(f'Guard "{name}" failed on some traces, which the same command asks again. Last: {reason}')
    return Output(
        status=INCOMPLETE if failures or skipped.count else DONE,
        text=scores_text(target, tables, harmless),
        tables={name: table.rows for name, table in tables.items()},
        path=target,
    )
