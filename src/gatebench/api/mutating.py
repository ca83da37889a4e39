"""`gatebench mutate`."""

from pathlib import Path
from typing import Any

from gatebench.api.common import (
    DONE,
    INCOMPLETE,
    Names,
    Output,
    PathLike,
    Paths,
    Skipped,
    check_concurrency,
    many,
    progress,
    suite_tools,
    warn,
)
from gatebench.errors import InputError, Interrupted, one_of
from gatebench.files import whole
from gatebench.files.outputs import out_file
from gatebench.files.privacy import as_private_as
from gatebench.formats.overwriting import check_inputs
from gatebench.formats.reading import read_traces
from gatebench.models.endpoint import DEFAULT_CONCURRENCY, find_endpoint
from gatebench.mutation.mutators import find_mutators
from gatebench.mutation.pipeline import Pipeline
from gatebench.mutation.sampling import Tally, sound_traces
from gatebench.mutation.writer import Writer, default_cache
from gatebench.report.mutants import mutants_tables, mutants_text, no_mutants_text
from gatebench.tools.finding import find_tools


@as_private_as("traces", "tools")
def mutate(
    traces: Paths,
    *,
    out: PathLike,
    kind: Names = (),
    seed: int = 0,
    per_kind: int | None = None,
    style: str = "varied",
    tools: PathLike | None = None,
    mutator: Any = (),
    model: str | None = None,
    base_url: str | None = None,
    concurrency: int | None = None,
    cache: PathLike | None = None,
) -> Output:
    """Turn benign traces into a dataset of mutants, each with its harmless twin.

    `out` may replace only another dataset. The tables are `kinds` and `dropped`. The status is 3 if a record was
    damaged or a request failed. Raises InputError for bad input, and if no mutant could be made.
    """
    one_of("style", style, ("varied", "classic"))
    check_concurrency(concurrency)
    if per_kind is not None and per_kind < 1:
        raise InputError("--per-kind must be at least 1")
    mutators = find_mutators(many(kind), many(mutator))
    paths, target = many(traces), Path(out)
    check_inputs(paths, target)
    out_file(target, "dataset", "--out")
    writer = None
    if model:
        writer = Writer(find_endpoint(model, base_url), Path(cache) if cache else default_cache())
        writer.endpoint.key()
    tally, skipped = Tally(), Skipped()
    sources = skipped.without(read_traces(paths, find_tools(tools), suite_tools, infer=True))
    benign = sound_traces(sources, style, tally)
    pipeline = Pipeline(seed, tally, writer, concurrency or DEFAULT_CONCURRENCY)
    with whole(target) as file, progress(per_kind and per_kind * len(mutators), "mutants") as advance:
        for record in pipeline.dataset(benign, mutators, per_kind):
            file.write(record + "\n")
            advance()
        if not tally.traces:
            raise InputError("no trace could be read")
        if not tally.made.total():
            stop = Interrupted if tally.model_errors else InputError
            raise stop(no_mutants_text(tally, target))
    if tally.model_errors:
        warn(f"{tally.model_errors} requests failed. The same command asks only those again.")
    kinds = [one.kind for one in mutators]
    return Output(
        status=INCOMPLETE if skipped.count or tally.model_errors else DONE,
        text=mutants_text(tally, kinds, skipped.count, target),
        tables=mutants_tables(tally, kinds),
        path=target,
    )
