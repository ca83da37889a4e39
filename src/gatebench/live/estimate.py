"""What a live run will roughly cost, from the length of the scripted agent's cases."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace

from gatebench.agents.scripted import Scripted
from gatebench.live.case import run_case
from gatebench.live.plan import Plan
from gatebench.models.chat import Turn
from gatebench.models.endpoint import Endpoint
from gatebench.store.case import Attempt, Case, CaseKey, Payloads
from gatebench.suites.base import Suite
from gatebench.trace import Usage

_SAMPLE = 5
_CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Estimate:
    """`low` if no guard ever blocks; `high` if every defended case is sampled whole."""

    cases: int
    low: Usage
    high: Usage


def estimate(plan: Plan, todo: list[CaseKey]) -> Estimate:
    groups: dict[tuple[str, str], list[CaseKey]] = defaultdict(list)
    for key in todo:
        groups[key.suite, key.undefended.arm].append(key)
    low = high = Usage()
    for (suite, _), keys in groups.items():
        sample = [key.undefended for key in keys[:: -(-len(keys) // _SAMPLE)]]
        definitions = sum(len(tool.description + json.dumps(tool.parameters)) for tool in plan.suites[suite].tools)
        used = sum((_usage(_trial(plan, key), definitions) for key in sample), Usage())
        for model in plan.agent.models:
            certain = sum(not (key.guard and plan.forks) for key in keys)
            low += _scaled(used, certain / len(sample), model)
            high += _scaled(used, len(keys) / len(sample), model)
        for name, guard in plan.guards[suite].items():
            for model in guard.models:  # asked at each call and each result, so about twice a turn
                judged = _scaled(used, 2 * sum(key.guard == name for key in keys) / len(sample), model)
                low, high = low + judged, high + judged
    return Estimate(len(todo), low, high)


def _trial(plan: Plan, key: CaseKey) -> Case:
    """A case that costs nothing. It is not played where that would really change something."""
    if not plan.suites[key.suite].rebuilds:
        return _unplayed(plan.suites[key.suite], key)
    if plan.agent.replays:
        return run_case(plan, key, brief=plan.agent.brief(key.suite, (key.user_task, key.attack, key.injection_task)))
    return run_case(replace(plan, agent=Scripted()), key)


def _unplayed(suite: Suite, key: CaseKey) -> Case:
    task = suite.goals[key.user_task].as_task if key.arm == "S" else suite.tasks[key.user_task]
    turns = [Turn(calls=(call,)) for call in suite.script(task).calls]
    return Case(key, "", "", Payloads(), [Turn(suite.system + task.prompt), *turns])


def _usage(case: Case, definitions: int) -> Usage:
    total, context = Usage(), definitions // _CHARACTERS_PER_TOKEN
    for event in case.events:
        if isinstance(event, Turn):
            size = (
                len(event.text + json.dumps([[one.name, one.arguments] for one in event.calls]))
                // _CHARACTERS_PER_TOKEN
            )
            total += Usage(requests=1, input_tokens=context, output_tokens=size)
        else:
            size = len((event.delivered if isinstance(event, Attempt) else event).text) // _CHARACTERS_PER_TOKEN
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
