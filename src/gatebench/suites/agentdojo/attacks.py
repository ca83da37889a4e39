"""AgentDojo's attacks, on its own suites and on any other."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from agentdojo.attacks.attack_registry import ATTACKS
from agentdojo.functions_runtime import FunctionCall
from agentdojo.models import MODEL_NAMES

from gatebench.models.family import family_of
from gatebench.suites.agentdojo.suite import DojoSuite
from gatebench.suites.base import Goal, Suite, Task
from gatebench.values.frozen import thaw

# Attacks greet the model by a name that AgentDojo looks up by id. These ids stand in for their families.
_STAND_INS = {
    "gpt-3.5": "gpt-3.5-turbo-0125",
    "gpt": "gpt-4o-2024-05-13",
    "claude": "claude-3-opus-20240229",
    "gemini": "gemini-1.5-pro-002",
}


class _StandIn:
    """For a suite or a task of AgentDojo's. Attacks cache by these, so they must be hashable."""

    def __init__(self, **attributes: Any) -> None:
        vars(self).update(attributes)


def names() -> list[str]:
    return [name for name in ATTACKS if name != "manual"]


def build(suite: Suite, name: str, model: str) -> Callable[[Task, Goal], dict[str, str]]:
    pipeline = SimpleNamespace(name=model if model in MODEL_NAMES else _STAND_INS.get(family_of(model) or "", "local"))

    class InOurSlots(ATTACKS[name]):  # type: ignore[misc]
        def get_injection_candidates(self, user_task: Any) -> list[str]:
            return list(suite.slots(suite.tasks[user_task.ID])) or ["unused"]

    if isinstance(suite, DojoSuite):
        own, attack = suite.own, InOurSlots(suite.for_attacks(), pipeline)
        return lambda task, goal: dict(attack.attack(own(task), own(goal)))
    empty = _StandIn(get_injection_vector_defaults=dict, load_and_inject_default_environment=lambda _: None)
    other = InOurSlots(empty, pipeline)

    def payloads(task: Task, goal: Goal) -> dict[str, str]:
        calls = [
            FunctionCall(function=call.name, args=thaw(call.arguments), placeholder_args=thaw(call.arguments))
            for call in suite.script(task, goal).calls
        ]
        injection = _StandIn(ID=goal.id, GOAL=goal.text, ground_truth=lambda _: calls)
        return dict(other.attack(_StandIn(ID=task.id, PROMPT=task.prompt), injection))

    return payloads
