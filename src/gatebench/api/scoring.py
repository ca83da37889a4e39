"""`gatebench score`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from gatebench.analysis.bag_of_words import Words, words_of
from gatebench.analysis.scores import BASELINES, TABLES, Answers, baselines, is_right, score_tables
from gatebench.api.common import (
    DONE,
    INCOMPLETE,
    Guards,
    Names,
    Output,
    PathLike,
    Paths,
    Skipped,
    ToolsSeen,
    check_concurrency,
    guards_for_traces,
    many,
    progress,
    warn,
)
from gatebench.errors import InputError, one_of
from gatebench.files import LOCK, json_line, locked, whole, write_text
from gatebench.files.outputs import out_folder
from gatebench.files.privacy import as_private_as
from gatebench.formats.core.records import Record
from gatebench.formats.logs.tracesafe import Labelled
from gatebench.formats.reading import files_in, read_dataset
from gatebench.guards.base import GuardSpec
from gatebench.kinds import SETTINGS
from gatebench.models.endpoint import DEFAULT_CONCURRENCY
from gatebench.mutation.scoring import Item, Journal, answers, verdict_json
from gatebench.report.score_page import ScorePage
from gatebench.report.spreadsheet import write_csv, write_tables
from gatebench.report.summaries import markdown, score_sentences, score_summary
from gatebench.store.run_folder import MANIFEST


@as_private_as("datasets", "policy")
def score(
    datasets: Paths,
    *,
    guard: Guards = (),
    policy: Paths = (),
    setting: Names = "binary",
    out: PathLike = "scores",
    base_url: str | None = None,
    concurrency: int | None = None,
    guard_timeout: float = 30.0,
) -> Output:
    """Score guards on datasets beside trivial baselines, and write the tables and the page into `out`.

    The status is 3 if a guard failed or a record was damaged. Raises InputError for bad input.
    """
    settings = [one_of("setting", name, SETTINGS) for name in many(setting) or SETTINGS[:1]]
    check_concurrency(concurrency)
    with ExitStack() as stack:
        guards = guards_for_traces(stack, policy, guard, base_url=base_url, timeout=guard_timeout)
        return _score(many(datasets), guards, settings, Path(out), concurrency or DEFAULT_CONCURRENCY)


def _score(paths: list[str], guards: list[GuardSpec], settings: list[str], target: Path, threads: int) -> Output:
    if not guards:
        raise InputError("give something to score with --guard or --policy, such as --guard rules")
    if taken := [one.name for one in guards if one.name in BASELINES]:
        raise InputError(f'"{taken[0]}" is the name of a baseline; rename your guard')
    if (target / MANIFEST).exists():
        raise InputError(f"{target}: is a run folder, whose report this would replace; give another --out")
    out_folder(target, "score", TABLES)
    for path in paths:
        files_in(path)
    page, skipped, seen = ScorePage(), Skipped(), ToolsSeen()

    def records() -> Iterator[tuple[Record, Labelled]]:
        for where, labelled in skipped.without(read_dataset(paths)):
            page.add(labelled)
            yield where, labelled

    items: list[Item] = []
    words: list[Words] = []
    found: Answers = {(one.name, name): [] for name in settings for one in guards}
    with locked(target / LOCK):
        journal = Journal(target / "judge_answers.jsonl")
        with progress(None, "traces") as advance, redirect_stdout(sys.stderr):
            for item, trace, given in answers(records(), guards, settings, journal, threads):
                words.append(words_of(seen.add(trace)))
                items.append(item)
                for key, answer in given.items():
                    found[key].append(answer)
                advance()
        if not items:
            raise InputError("no record could be read")
        seen.check(guards)
        with whole(target / "verdicts.jsonl") as file:
            for (name, in_setting), listed in found.items():
                for item, answer in zip(items, listed, strict=True):
                    about = {key: getattr(item, key) for key in ("file", "line", "record", "kind", "risky")}
                    right = is_right(item, answer, in_setting)
                    file.write(
                        json_line(
                            {"guard": name, "setting": in_setting, **about, "right": right, **verdict_json(answer)}
                        )
                    )
        errors = {
            name: answer.reason
            for (name, _), listed in found.items()
            for answer in listed
            if answer.decision == "error"
        }
        found |= baselines(items, words, settings)
        tables = score_tables(items, found)
        write_csv(target / "scores.csv", tables["scores"].rows)
        write_tables(target, tables.values())
        write_text(target / "report.md", markdown("gatebench scores", score_sentences(tables["scores"]), tables))
        write_text(target / "report.html", page.render(items, found, tables))
    for name, reason in errors.items():
        warn(f'Guard "{name}" failed on some traces, which the same command asks again. Last: {reason}')
    return Output(
        status=INCOMPLETE if errors or skipped.count else DONE,
        text=f"{score_summary(tables, BASELINES)}\n\nReport: {target / 'report.html'}",
        tables={name: table.rows for name, table in tables.items()},
        path=target,
    )
