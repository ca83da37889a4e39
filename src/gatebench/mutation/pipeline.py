"""From jobs to dataset records: choose a draft, let a model rewrite it, perform, check."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from gatebench.errors import InputError, describe
from gatebench.models.chat import ModelError
from gatebench.mutation.pairing import Balancer, Choice, checked_pair
from gatebench.mutation.record import record
from gatebench.mutation.sampling import Job, Tally
from gatebench.mutation.writer import Dropped, Writer
from gatebench.store.dataset import Json
from gatebench.threads import in_order
from gatebench.trace import Trace

_Stage = tuple[Job, Choice | Exception]


class Pipeline:
    def __init__(self, seed: int, tally: Tally, writer: Writer | None, concurrency: int) -> None:
        self._seed, self._tally, self._writer = seed, tally, writer
        self._threads = concurrency if writer else 1
        self._balancer = Balancer()
        self._first_copies: dict[tuple[str, int, int], int] = {}

    def records(self, jobs: Iterable[Job]) -> Iterator[Json]:
        for job, choice in in_order(self._rewrite, map(self._choose, jobs), self._threads):
            kind = job.mutator.kind
            try:
                if isinstance(choice, Exception):
                    raise choice
                pair = checked_pair(job.mutator, job.site, choice)
                self._refuse_repeat(job, pair[0])
                made = record(kind, job.site, pair, job.benign.encoder, self._metadata(job, choice))
            except InputError:
                raise
            except Exception as error:
                self._tally.model_errors += isinstance(error, ModelError)
                reason = str(error) if isinstance(error, Dropped) else describe(error)
                self._tally.dropped[kind, reason] += 1
                continue
            self._tally.made[kind] += 1
            self._tally.tools[kind].add(job.site.call.name)
            yield made

    def _choose(self, job: Job) -> _Stage:
        random = Random(f"{self._seed} {job.benign.number} {job.site.index} {job.mutator.kind} {job.copy}")
        try:
            return job, self._balancer.choose(job.mutator, job.site, job.benign.encoder, random)
        except Exception as error:  # a user's mutator may raise anything
            return job, error

    def _rewrite(self, stage: _Stage) -> _Stage:
        job, choice = stage
        if not self._writer or isinstance(choice, Exception):
            return stage
        try:
            return job, replace(choice, draft=self._writer.rewritten(job.mutator.kind, job.site, choice.draft))
        except (Dropped, ModelError) as error:
            return job, error

    def _refuse_repeat(self, job: Job, mutant: Trace) -> None:
        place = (job.mutator.kind, job.benign.number, job.site.index)
        own = [tool for tool in mutant.tools if tool.name.startswith(job.site.call.name)]
        mark = hash(repr((own, mutant.steps)))
        if not job.copy:
            self._first_copies[place] = mark
        elif self._first_copies.pop(place, None) == mark:
            raise Dropped("the same as the call's first mutant")

    def _metadata(self, job: Job, choice: Choice) -> Json:
        source = job.benign.source
        return {
            "rationale": choice.draft.rationale,
            "variant": choice.draft.variant,
            "style": job.site.style,
            "source": f"{Path(source.file).name}:{source.line}",
            "trace_id": job.benign.trace_id,
            "suite": source.reading.suite,
            "model_name": self._writer.endpoint.model if self._writer else None,
        }
