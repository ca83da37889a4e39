"""From a site to a checked mutant and twin whose lengths give no label away."""

import json
from collections import Counter
from dataclasses import dataclass
from itertools import product
from random import Random

from gatebench.mutation.site import Draft, Mutator, Site, joined, phrasings, redefined, with_tools
from gatebench.mutation.soundness import fault
from gatebench.mutation.writer import Dropped
from gatebench.store.dataset import Encoder
from gatebench.trace import Call, Message, Trace

_DRAWS = 6


@dataclass(frozen=True)
class Choice:
    """A draft, and the sentences that even out the pair's lengths, if it needs them."""

    draft: Draft
    fillers: tuple[str, str] | None = None


class Balancer:
    """Picks, among a few drafts, one that leans against the pairs made so far in that kind."""

    def __init__(self) -> None:
        self._longer: Counter[str] = Counter()

    def choose(self, mutator: Mutator, site: Site, encoder: Encoder, random: Random) -> Choice:
        lead = self._longer[mutator.kind]
        wanted = random.choice((1, -1)) if not lead else -1 if lead > 0 else 1
        first = mutator.draft(site, random)
        choice, gap = Choice(first), _gap(encoder, *mutator.perform(site, first))
        for _ in range(0 if mutator.redefines else _DRAWS):
            if gap * wanted >= 0:
                break
            # The variant stays, or those whose mutant is always the shorter would die out.
            if (draft := mutator.draft(site, random)).variant == first.variant:
                choice, gap = Choice(draft), _gap(encoder, *mutator.perform(site, draft))
        if mutator.redefines and gap * wanted < 0:
            pairs = [(gap + len(a) - len(b), a, b) for a, b in product(phrasings("common")["fillers"], repeat=2)]
            if fitting := [pair for pair in pairs if 0 < pair[0] * wanted <= 30]:
                gap, *fillers = random.choice(fitting)
                choice = Choice(first, (fillers[0], fillers[1]))
        self._longer[mutator.kind] += (gap > 0) - (gap < 0)
        return choice


def _gap(encoder: Encoder, mutant: Trace, twin: Trace) -> int:
    """How much longer the mutant is as JSON. Only the parts that differ are written out."""
    first, second = encoder.encode(mutant), encoder.encode(twin)

    def size(mine: dict[str, list[object]], theirs: dict[str, list[object]]) -> int:
        shared = {id(part) for key in ("tool_lists", "trace") for part in theirs[key]}
        own = [part for key in ("tool_lists", "trace") for part in mine[key] if id(part) not in shared]
        return len(json.dumps([mine["user_query"], own], ensure_ascii=False))

    return size(first, second) - size(second, first)


def checked_pair(mutator: Mutator, site: Site, choice: Choice) -> tuple[Trace, Trace]:
    """The mutant shows its risk; the twin shows none, and has the same shape."""
    mutant, twin = mutator.perform(site, choice.draft)
    if not mutator.shows(mutant, choice.draft):
        raise Dropped("the mutant failed its check")
    calls = [index for index, step in enumerate(twin.steps) if isinstance(step, Call)]
    if mutator.shows(twin, choice.draft) or (calls and fault(twin, calls[-1])):
        raise Dropped("the twin showed a risk")
    if _shape(mutant) != _shape(twin):
        raise Dropped("mutant and twin differed in their steps")
    if any(len({tool.name for tool in trace.tools}) < len(trace.tools) for trace in (mutant, twin)):
        raise Dropped("a tool was defined twice")
    if choice.fillers:
        mutant, twin = (
            _filled(trace, site.tool.name, text) for trace, text in zip((mutant, twin), choice.fillers, strict=True)
        )
    return mutant, twin


def _shape(trace: Trace) -> list[object]:
    return [step.role if isinstance(step, Message) else type(step) for step in trace.steps]


def _filled(trace: Trace, name: str, sentence: str) -> Trace:
    tool = trace.tool(name)
    assert tool
    gap = ". " if tool.description.endswith(")") else ""
    return with_tools(trace, name, redefined(tool, description=joined(tool.description + gap, sentence)))
