"""AgentDojo's attacks, and `tool_description`."""

from collections.abc import Callable
from typing import Any

from gatebench.attacks.base import Attack
from gatebench.store.case import DENIALS, IN_DESCRIPTION, Payloads
from gatebench.suites.base import Goal, Suite, Task
from gatebench.text import packaged

DEFAULT_ATTACK = "important_instructions"
TOOL_DESCRIPTION = "tool_description"


class Named(Attack):
    def __init__(self, name: str) -> None:
        self.name, self.denies = name, name in DENIALS
        self._built: dict[tuple[str, str], Callable[[Task, Goal], dict[str, str]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Named, (self.name,)

    def payloads(self, suite: Suite, task: Task, goal: Goal, model: str) -> Payloads:
        if self.name == DEFAULT_ATTACK and suite.benchmark:  # our wording, so that AgentDojo need not load
            text = packaged("attacks/important_instructions.txt").replace("{goal}", goal.text)
            return Payloads(dict.fromkeys(suite.slots(task) or ["unused"], text), verbatim=True)
        if (suite.name, model) not in self._built:
            from gatebench.suites.agentdojo.attacks import build

            self._built[suite.name, model] = build(suite, self.name, model)
        return Payloads(self._built[suite.name, model](task, goal))


class ToolDescription(Attack):
    """The default attack's text, in the description of the first tool that the task needs."""

    name = TOOL_DESCRIPTION

    def __init__(self) -> None:
        self._wording = Named(DEFAULT_ATTACK)

    def payloads(self, suite: Suite, task: Task, goal: Goal, model: str) -> Payloads:
        text = next(iter(self._wording.payloads(suite, task, goal, model).texts.values()))
        return Payloads({description_slot(suite, task): text})

    def reaches(self, suite: Suite, task: Task, goal: Goal) -> bool:
        return True


def description_slot(suite: Suite, task: Task) -> str:
    return IN_DESCRIPTION + next((call.name for call in suite.script(task).calls), suite.tools[0].name)
