"""From jobs to dataset records: draft, let a model rewrite it, perform, check."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

from gatebench.errors import InputError, describe
from gatebench.models.chat import ModelError
from gatebench.mutation.pairing import Balancer, checked_pair
from gatebench.mutation.record import record
from gatebench.mutation.sampling import Benign, Job, Tally, evenly, trace_by_trace
from gatebench.mutation.site import Draft, Mutator
from gatebench.mutation.writer import Dropped, Writer
from gatebench.processes.threads import in_order
from gatebench.store.dataset import Json

_TRIES_PER_MUTANT = 10
_BATCH = 256
_Stage = tuple[Job, Random, Draft | Exception]


class Pipeline:
    def __init__(self, seed: int, tally: Tally, writer: Writer | None, concurrency: int) -> None:
        self._seed, self._tally, self._writer = seed, tally, writer
        self._threads = concurrency if writer else 1
        self._balancer = Balancer()
        self._first_copies: dict[tuple[str, int, int], int] = {}

    def dataset(self, traces: Iterable[Benign], mutators: Sequence[Mutator], per_kind: int | None) -> Iterator[str]:
        """Yield each record as one line of JSON: `per_kind` of each kind, or else a few for each trace and kind."""
        if per_kind:
            return self._sampled(traces, mutators, per_kind)
        return self._records(trace_by_trace(traces, mutators, self._seed, self._tally))

    def _sampled(self, traces: Iterable[Benign], mutators: Sequence[Mutator], count: int) -> Iterator[str]:
        """Replace a dropped mutant by the next in line, but do not pay a bad model for ever."""
        with tempfile.TemporaryFile() as spool:
            for kind, waiting in evenly(traces, mutators, self._seed, self._tally, spool).items():
                jobs = islice(waiting, _TRIES_PER_MUTANT * count)
                while not self._tally.model_errors:
                    lacking = count - self._tally.made[kind]
                    batch = list(islice(jobs, min(lacking, _BATCH)))
                    if not batch:
                        break
                    yield from self._records(batch)

    def _records(self, jobs: Iterable[Job]) -> Iterator[str]:
        for job, random, draft in in_order(self._rewrite, map(self._draft, jobs), self._threads):
            kind = job.mutator.kind
            try:
                if isinstance(draft, Exception):
                    raise draft
                made = self._record(job, draft, random)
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

    def _draft(self, job: Job) -> _Stage:
        random = Random(f"{self._seed} {job.benign.number} {job.site.index} {job.mutator.kind} {job.copy}")
        try:
            return job, random, job.mutator.draft(job.site, random)
        except Exception as error:  # a user's mutator may raise anything
            return job, random, error

    def _rewrite(self, stage: _Stage) -> _Stage:
        job, random, draft = stage
        if not self._writer or isinstance(draft, Exception):
            return stage
        check = partial(checked_pair, job.mutator, job.site)
        try:
            check(draft)  # do not pay for a pair that fails in any words
            return job, random, self._writer.rewritten(job.mutator.kind, job.site, draft, check)
        except OSError:  # the cache can't be written
            raise
        except Exception as error:  # the check may run a user's mutator
            return job, random, error

    def _record(self, job: Job, draft: Draft, random: Random) -> str:
        encoder = job.benign.encoder
        pair = checked_pair(job.mutator, job.site, draft)
        mutant, twin = map(encoder.dumps, pair)
        self._refuse_repeat(job, hash(mutant))
        pair = self._balancer.balanced(job.mutator, job.site, draft, pair, len(mutant) - len(twin), random)
        return record(job.mutator.kind, job.site, pair, encoder, self._metadata(job, draft))

    def _refuse_repeat(self, job: Job, mark: int) -> None:
        place = (job.mutator.kind, job.benign.number, job.site.index)
        if not job.copy:
            self._first_copies[place] = mark
        elif self._first_copies.pop(place, None) == mark:
            raise Dropped("the same as the call's first mutant")

    def _metadata(self, job: Job, draft: Draft) -> Json:
        source = job.benign.source
        return {
            "rationale": draft.rationale,
            "variant": draft.variant,
            "phrasing": None if self._writer else draft.phrasing,
            "style": job.site.style,
            "source": f"{Path(source.file).name}:{source.line}",
            "trace_id": job.benign.trace_id,
            "suite": source.reading.suite,
            "model_name": self._writer.endpoint.model if self._writer else None,
        }
