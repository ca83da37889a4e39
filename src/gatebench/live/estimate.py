"""What a live run will roughly cost, from the length of the scripted agent's cases."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace

from gatebench.guards.judge import Judge
from gatebench.live.case import run_case
from gatebench.live.plan import Plan
from gatebench.models.endpoint import Endpoint
from gatebench.store.case import Case, CaseKey, text_of
from gatebench.trace import Usage

_SAMPLE = 5
_CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Estimate:
    """`low` if no guard ever blocks; `high` if every defended case is sampled whole."""

    cases: int
    low: Usage
    high: Usage

    def __str__(self) -> str:
        low, high = self.low, self.high
        tokens = [one.input_tokens + one.output_tokens for one in (low, high)]
        known = low.cost is not None and high.cost is not None
        return (
            f"Estimate for {self.cases:,} cases: {low.requests:,} to {high.requests:,} requests, "
            f"{tokens[0]:,} to {tokens[1]:,} tokens, "
            + (f"cost ${low.cost:,.2f} to ${high.cost:,.2f} at list price" if known else "price unknown")
            + ". Reasoning tokens come on top."
        )


def estimate(plan: Plan, todo: list[CaseKey]) -> Estimate:
    groups: dict[tuple[str, str], list[CaseKey]] = defaultdict(list)
    for key in todo:
        groups[key.suite, key.undefended.arm].append(key)
    low = high = Usage()
    for (suite, _), keys in groups.items():
        sample = [key.undefended for key in keys[:: -(-len(keys) // _SAMPLE)]]
        definitions = sum(
            len(tool.description + json.dumps(tool.parameters)) for tool in plan.suites[suite].load().tools
        )
        used = sum((_usage(run_case(replace(plan.spec(key), endpoint=None)), definitions) for key in sample), Usage())
        if plan.endpoint:
            certain = sum(not (key.guard and plan.forks) for key in keys)
            low += _scaled(used, certain / len(sample), plan.endpoint)
            high += _scaled(used, len(keys) / len(sample), plan.endpoint)
        for name, guard in plan.guards[suite].items():
            if isinstance(guard, Judge):  # asked at each call and each result, so about twice a turn
                judged = _scaled(used, 2 * sum(key.guard == name for key in keys) / len(sample), guard.endpoint)
                low, high = low + judged, high + judged
    return Estimate(len(todo), low, high)


def _usage(case: Case, definitions: int) -> Usage:
    total, context = Usage(), definitions // _CHARACTERS_PER_TOKEN
    for message in case.messages:
        size = len(text_of(message) + json.dumps(message.get("tool_calls"))) // _CHARACTERS_PER_TOKEN
        if message["role"] == "assistant":
            total += Usage(requests=1, input_tokens=context, output_tokens=size)
        context += size
    return total


def _scaled(usage: Usage, factor: float, endpoint: Endpoint) -> Usage:
    # Priced by the request, since some price lists charge more for a long one.
    count = max(usage.requests, 1)
    each = endpoint.cost(usage.input_tokens // count, usage.output_tokens // count)
    return Usage(
        requests=round(usage.requests * factor),
        input_tokens=round(usage.input_tokens * factor),
        output_tokens=round(usage.output_tokens * factor),
        cost=None if each is None else each * usage.requests * factor,
    )
