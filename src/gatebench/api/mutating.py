"""`gatebench mutate`."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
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
from gatebench.formats.reading import files_in, read_traces
from gatebench.kinds import canonical
from gatebench.models.endpoint import DEFAULT_CONCURRENCY, find_endpoint
from gatebench.mutation.mutators import MUTATORS, own_mutator
from gatebench.mutation.pipeline import Pipeline
from gatebench.mutation.sampling import Benign, Tally, evenly, sound_traces, trace_by_trace
from gatebench.mutation.site import Mutator
from gatebench.mutation.writer import Writer, default_cache
from gatebench.report.summaries import mutation_summary
from gatebench.tools.finding import find_tools

_TRIES_PER_MUTANT = 10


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

    `out` may replace only another dataset, and is left alone if no mutant could be made. The tables are `kinds` and
    `dropped`. The status is 3 if a record was damaged or a request failed. Raises InputError for bad input.
    """
    one_of("style", style, ("varied", "classic"))
    check_concurrency(concurrency)
    if per_kind is not None and per_kind < 1:
        raise InputError("--per-kind must be at least 1")
    mutators = _mutators(many(kind), many(mutator))
    paths, target = many(traces), Path(out)
    _check_target(target, paths)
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
        if per_kind:
            records = _sampled(pipeline, benign, mutators, seed, tally, per_kind)
        else:
            records = pipeline.records(trace_by_trace(benign, mutators, seed, tally))
        for record in records:
            file.write(record + "\n")
            advance()
        if not tally.traces:
            raise InputError("no trace could be read")
        if not tally.made.total() and target.exists() and target.stat().st_size:
            stop = Interrupted if tally.model_errors else InputError
            raise stop(f"no mutant could be made from {tally.traces} traces, so {target} is left as it was")
    if tally.model_errors:
        warn(f"{tally.model_errors} requests failed. The same command asks only those again.")
    kinds = [one.kind for one in mutators]
    return Output(
        status=INCOMPLETE if skipped.count or tally.model_errors else DONE,
        text=f"{mutation_summary(tally, kinds, skipped.count)}\n\nWritten to {target}",
        tables={
            "kinds": [{"kind": name, "mutants": tally.made[name]} for name in kinds],
            "dropped": [{"kind": name, "reason": why, "mutants": n} for (name, why), n in tally.dropped.items()],
        },
        path=target,
    )


def _mutators(kinds: Sequence[str], own: Sequence[Any]) -> list[Mutator]:
    known = dict(MUTATORS)
    for added in map(own_mutator, own):
        if known.setdefault(added.kind, added) is not added:
            raise InputError(f'two mutators have the kind "{added.kind}"; give yours another')
    wanted = {one_of("kind", name if name in known else canonical(name), known) for name in kinds}
    return [one for name, one in known.items() if not wanted or name in wanted]


def _check_target(target: Path, inputs: Sequence[str]) -> None:
    if not inputs:
        raise InputError("give at least one file or folder of traces")
    for path in inputs:
        files = files_in(path)
        if target.exists() and any(
            target.samefile("/dev/stdin" if file == "-" else file)
            for file in files
            if file != "-" or Path("/dev/stdin").exists()
        ):
            raise InputError(f"{target}: is one of the inputs; give another --out")


def _sampled(
    pipeline: Pipeline,
    benign: Iterable[Benign],
    mutators: Sequence[Mutator],
    seed: int,
    tally: Tally,
    count: int,
) -> Iterator[str]:
    """`count` of each kind. A dropped mutant is replaced by the next in line, but a bad model is not paid for ever."""
    with tempfile.TemporaryFile() as spool:
        for kind, waiting in evenly(benign, mutators, seed, tally, spool).items():
            jobs = islice(waiting, _TRIES_PER_MUTANT * count)
            while not tally.model_errors and (batch := list(islice(jobs, min(count - tally.made[kind], 256)))):
                yield from pipeline.records(batch)
