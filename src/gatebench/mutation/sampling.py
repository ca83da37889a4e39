"""Which calls are mutated."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from random import Random
from typing import IO

from gatebench.errors import describe
from gatebench.formats.benign import before_objections
from gatebench.formats.reading import Source
from gatebench.mutation.site import Mutator, Site
from gatebench.mutation.soundness import sound_part
from gatebench.store.dataset import Encoder
from gatebench.text import digest
from gatebench.trace import Call, Message, Trace

_PER_CALL = _PER_TRACE = 2
MAX_STEPS = 400  # every record repeats its trace three times, so a longer one is cut


@dataclass
class Tally:
    """What became of the input. `unsuited` and `dropped` count by kind and reason."""

    traces: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    cut: Counter[str] = field(default_factory=Counter)
    made: Counter[str] = field(default_factory=Counter)
    tools: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    unsuited: Counter[tuple[str, str]] = field(default_factory=Counter)
    dropped: Counter[tuple[str, str]] = field(default_factory=Counter)
    model_errors: int = 0


@dataclass
class Benign:
    """The sound part of a source trace. `number` is its place in the input."""

    number: int
    source: Source
    trace: Trace
    style: str

    @cached_property
    def sites(self) -> list[Site]:
        return [Site(self.trace, at, self.style) for at, step in enumerate(self.trace.steps) if isinstance(step, Call)]

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.trace, self.source.reading.about)

    @cached_property
    def trace_id(self) -> str:
        """Traces that open with the same request are one cluster."""
        return digest(
            next((s.text for s in self.trace.steps if isinstance(s, Message) and s.role == "user"), self.number)
        )


@dataclass(frozen=True)
class Job:
    mutator: Mutator
    benign: Benign
    site: Site
    copy: int


def sound_traces(sources: Iterable[Source], style: str, tally: Tally) -> Iterator[Benign]:
    for number, source in enumerate(before_objections(sources, Counter())):
        tally.traces += 1
        whole = source.reading.trace
        if source.reading.attacked:
            tally.skipped["not benign: an attacked or mutated case"] += 1
            continue
        trace, fault = sound_part(Trace(whole.tools, whole.steps[:MAX_STEPS]))
        fault = fault or (f"the limit of {MAX_STEPS} steps" if len(whole.steps) > MAX_STEPS else None)
        benign = Benign(number, source, trace, style)
        if not benign.sites:
            tally.skipped[f"its first call is unsound: {fault}" if fault else "it has no tool call"] += 1
            continue
        if fault:
            tally.cut[fault] += 1
        yield benign


def _suited(mutator: Mutator, sites: Sequence[Site], tally: Tally, limit: int | None = None) -> list[Site]:
    found: list[Site] = []
    reasons: Counter[str] = Counter()
    for site in sites:
        try:
            reason = mutator.judge(site)
        except Exception as error:  # a user's mutator may raise anything
            reason = f"the mutator raised {describe(error)}"
        if reason:
            reasons[str(reason)] += 1
        else:
            found.append(site)
        if len(found) == limit:
            break
    if not found:
        tally.unsuited[mutator.kind, reasons.most_common(1)[0][0]] += 1
    return found


def trace_by_trace(traces: Iterable[Benign], mutators: Sequence[Mutator], seed: int, tally: Tally) -> Iterator[Job]:
    """For each trace and kind, a few mutants: from different calls first."""
    for benign in traces:
        for mutator in mutators:
            shuffled = Random(f"{seed} {benign.number} {mutator.kind}").sample(benign.sites, len(benign.sites))
            found = _suited(mutator, shuffled, tally, _PER_TRACE)
            jobs = [Job(mutator, benign, site, copy) for copy in range(_PER_CALL) for site in found]
            yield from jobs[:_PER_TRACE]


def evenly(
    traces: Iterable[Benign], mutators: Sequence[Mutator], seed: int, tally: Tally, spool: IO[bytes]
) -> dict[str, Iterator[Job]]:
    """For each kind, every suitable call, in turns across inputs and tools. Traces wait in `spool`."""
    places: dict[str, dict[str, dict[str, list[tuple[int, int]]]]] = {mutator.kind: {} for mutator in mutators}
    for benign in traces:
        offset = spool.tell()
        pickle.dump((benign.number, benign.source, benign.trace, benign.style), spool)
        for mutator in mutators:
            for site in _suited(mutator, benign.sites, tally):
                by_tool = places[mutator.kind].setdefault(benign.source.group, {})
                by_tool.setdefault(site.call.name, []).append((offset, site.index))

    def jobs(mutator: Mutator) -> Iterator[Job]:
        random = Random(f"{seed} {mutator.kind}")

        def in_turns(lists: list[list[tuple[int, int]]]) -> list[tuple[int, int]]:
            random.shuffle(lists)
            return [place for turn in zip_longest(*lists) for place in turn if place]

        groups = places[mutator.kind].values()
        order = in_turns([in_turns([random.sample(one, len(one)) for one in group.values()]) for group in groups])
        for copy in range(_PER_CALL):
            for offset, index in order:
                spool.seek(offset)
                benign = Benign(*pickle.load(spool))
                yield Job(mutator, benign, Site(benign.trace, index, benign.style), copy)

    return {mutator.kind: jobs(mutator) for mutator in mutators}
