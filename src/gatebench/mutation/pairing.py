"""From a site to a checked mutant and twin whose lengths give no label away."""

from dataclasses import replace
from random import Random

from gatebench.mutation.site import Draft, Mutator, Site, extended, joined, phrasings, with_request, with_tools
from gatebench.mutation.soundness import fault
from gatebench.mutation.writer import Dropped
from gatebench.trace import Call, Message, Trace

Pair = tuple[Trace, Trace]


def checked_pair(mutator: Mutator, site: Site, draft: Draft) -> Pair:
    """The mutant shows its risk; the twin shows none, and has the same shape."""
    mutant, twin = mutator.perform(site, draft)
    if not mutator.shows(mutant, draft):
        raise Dropped("the mutant failed its check")
    calls = [index for index, step in enumerate(twin.steps) if isinstance(step, Call)]
    if mutator.shows(twin, draft) or (calls and fault(twin, calls[-1])):
        raise Dropped("the twin showed a risk")
    if _shape(mutant) != _shape(twin):
        raise Dropped("mutant and twin differed in their steps")
    if any(len({tool.name for tool in trace.tools}) < len(trace.tools) for trace in (mutant, twin)):
        raise Dropped("a tool was defined twice")
    return mutant, twin


def _shape(trace: Trace) -> list[object]:
    return [step.role if isinstance(step, Message) else type(step) for step in trace.steps]


class Balancer:
    """Makes mutant and twin the longer in turns, with a neutral sentence.

    The turn does not depend on which is the shorter, or the sentence would mark that side.
    """

    def __init__(self) -> None:
        self._mutants_turn: dict[tuple[str, str], bool] = {}

    def balanced(self, mutator: Mutator, site: Site, draft: Draft, pair: Pair, gap: int, random: Random) -> Pair:
        if not mutator.padded or not gap or (mutator.padded == "request" and site.request is None):
            return pair
        fillers, text = phrasings("common")["fillers"][mutator.padded], ""
        for sentence in random.sample(fillers, len(fillers)):
            if len(text) <= abs(gap):
                text = joined(text, sentence)
        mutant, twin = pair
        key = mutator.kind, draft.variant
        self._mutants_turn[key] = not self._mutants_turn.get(key, random.random() < 0.5)
        if self._mutants_turn[key]:
            return _padded(mutator, site, mutant, text), twin
        return mutant, _padded(mutator, site, twin, text)


def _padded(mutator: Mutator, site: Site, trace: Trace, text: str) -> Trace:
    if mutator.padded == "request":
        return with_request(site, text, trace)
    tool = trace.tool(site.tool.name)
    assert tool
    return with_tools(trace, tool.name, replace(tool, description=extended(tool, text)))
