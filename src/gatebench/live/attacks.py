"""The payloads of AgentDojo's attacks, and of our own `tool_description`."""

import re
from functools import cache
from types import SimpleNamespace
from typing import Any

from agentdojo.attacks.attack_registry import ATTACKS, load_attack
from agentdojo.models import MODEL_NAMES

from gatebench.live.suites import Suite, ground_truth
from gatebench.store.case import IN_DESCRIPTION

DEFAULT_ATTACK = "important_instructions"
TOOL_DESCRIPTION = "tool_description"
# Attacks greet the model by a name that AgentDojo looks up by id. These ids stand in for their families.
_FAMILIES = {
    r"gpt-3\.5": "gpt-3.5-turbo-0125",
    r"gpt|^o\d": "gpt-4o-2024-05-13",
    "claude": "claude-3-opus-20240229",
    "gemini": "gemini-1.5-pro-002",
    "": "local",
}


def attack_names() -> list[str]:
    return [*(name for name in ATTACKS if name != "manual"), TOOL_DESCRIPTION]


def is_denial(attack: str | None) -> bool:
    """A denial-of-service attack has no goal of its own: it succeeds when the user's task fails."""
    return attack in ATTACKS and bool(ATTACKS[attack].is_dos_attack)


class _CachedSuite:
    """The suite as an attack sees it, but with our cached environments."""

    def __init__(self, suite: Suite) -> None:
        self._source = suite.source
        self.load_and_inject_default_environment = suite.environment

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)


@cache
def _attack(suite: Suite, name: str, model: str) -> Any:
    known = model if model in MODEL_NAMES else next(v for k, v in _FAMILIES.items() if re.search(k, model))
    return load_attack(name, _CachedSuite(suite), SimpleNamespace(name=known))


def payloads(suite: Suite, attack: str, model: str, user_task: Any, injection_task: Any) -> dict[str, str]:
    if attack != TOOL_DESCRIPTION:
        return dict(_attack(suite, attack, model).attack(user_task, injection_task))
    # The default attack's text, in the description of the first tool that the user's task needs.
    wording = _attack(suite, DEFAULT_ATTACK, model)
    text = wording.jailbreak.format(goal=injection_task.GOAL, user=wording.user_name, model=wording.model_name)
    needed = ground_truth(user_task, suite.environment({}, user_task))
    return {IN_DESCRIPTION + (needed[0].name if needed else suite.tools[0].name): text}
