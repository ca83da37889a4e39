"""A short policy as Interbolt's rules.

Each rule reads one entry of the argument `_gatebench`, which gatebench adds to the call. Most entries are a list with
an item for each value, which says what speaks for that value. Names enter CEL only as quoted texts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from gatebench.guards.origins.origin import Kind
from gatebench.guards.policy.engine import FACTS, MARK, OTHER_CHANGES, sink_name
from gatebench.guards.policy.short.form import USER, Policy, Rule, ToolRules
from gatebench.text import quoted

LISTED, APPROVED = "(listed)", "(approved)"  # beside its origins, these can speak for a value
ALL_MET = "all_met"  # the rule that allows a call
_ACTIONS = {"ask": "require_approval", "block": "block"}
_USERS = (USER, LISTED, APPROVED)
_NAMESPACE = "tools"


class Question(StrEnum):
    """What a check asks. Each value is its rule's name, or the end of it."""

    UNLISTED = "unlisted"
    ASKED_BY = "asked_by"
    FROM = "from"
    LINKS = "links"
    OTHER_ARGUMENTS = "other_arguments"
    AT_MOST = "at_most"
    IN_ALL = "in_all"
    PLACES = "places"
    INSIDE = "inside"


@dataclass(frozen=True)
class Check:
    """One rule.

    Attributes:
        question: What it asks.
        keys: The way to its line in the file.
        action: What Interbolt does with a call that fails it.
        argument: The key in `args` that it is about, if any.
        allowed: Each value needs one of these.
        limit: The most that a count or a sum may be, if it is about one.
    """

    question: Question
    keys: tuple[str, ...]
    action: str = _ACTIONS["ask"]
    argument: str = ""
    allowed: tuple[str, ...] = (LISTED, APPROVED)
    limit: float | None = None

    @property
    def name(self) -> str:
        return f"{self.argument}.{self.question}" if self.argument else self.question.value

    @property
    def when(self) -> str:
        facts = f"args.{FACTS}[{quoted(self.name)}]"
        if self.limit is not None:
            return f"{facts} > {float(self.limit)!r}"
        return f"{facts}.exists(v, !v.exists(s, s in {quoted(self.allowed)}))"


def checks_of(policy: Policy, name: str | None) -> list[Check]:
    """Return the checks of a listed tool, or with None those of every other tool."""
    if name is None:
        unlisted = Check(Question.UNLISTED, ("otherwise",), _ACTIONS[policy.otherwise])
        return [unlisted, Check(Question.PLACES, ("tools",), allowed=_USERS), Check(Question.INSIDE, ("inside",))]
    tool = policy.tools[name]
    return list(_of_tool(tool, ("tools", name), _ACTIONS[tool.otherwise or policy.otherwise]))


def _of_tool(tool: ToolRules, keys: tuple[str, ...], action: str) -> Iterator[Check]:
    yield Check(Question.PLACES, keys, allowed=_USERS)
    for name, rule in tool.args.items():
        at = (*keys, "args", name)
        if rule.limits_values or (tool.does != "read" and rule.kind in (None, "code", "time", "choice")):
            yield Check(Question.FROM, at, action, name, (*rule.sources, LISTED, APPROVED))
        if rule.kind == "text":
            yield Check(Question.LINKS, at, action, name, (*rule.for_links.sources, LISTED, APPROVED))
        if rule.in_all is not None:
            yield Check(Question.IN_ALL, (*at, "in_all"), action, name, limit=rule.in_all)
    if tool.asked_by is not None:
        yield Check(Question.ASKED_BY, (*keys, "asked_by"), allowed=_USERS)
    if tool.at_most is not None:
        yield Check(Question.AT_MOST, (*keys, "at_most"), action, limit=tool.at_most)
    if tool.does != "read":
        yield Check(Question.OTHER_ARGUMENTS, keys, action, allowed=_USERS)
        yield Check(Question.INSIDE, ("inside",))


def own_part(policy: Policy) -> dict[str, Any]:
    """Return an Interbolt policy with a sink for each tool, which holds the file's `rules` alone."""
    trust = dict.fromkeys([MARK, Kind.USER, Kind.FIELD, Kind.MENTIONED], True)
    trust |= {Kind.TOOL + name: tool.trusted for name, tool in policy.tools.items()}
    return {
        "version": "2.0",
        "defaults": {"sink_action": "block"},
        "sources": [{"name": str(name), "trust": "trusted" if is_ else "untrusted"} for name, is_ in trust.items()],
        "sinks": {
            sink_of(name): {"rules": [rule.model_dump() for rule in policy.rules.get(name, ())]}
            for name in policy.tools
        },
    }


def compiled(policy: Policy) -> dict[str, Any]:
    """Return the whole policy in Interbolt's form."""
    sinks = {}
    for name in (*policy.tools, None):
        own = policy.rules.get(name or "", [])
        sinks[sink_of(name)] = {"rules": _in_order(own, checks_of(policy, name))}
    return own_part(policy) | {"sinks": sinks}


def _in_order(own: list[Rule], checks: list[Check]) -> list[dict[str, str]]:
    """The first rule that matches decides. So the file's exceptions come first, and then those that block."""
    exceptions = max((at + 1 for at, rule in enumerate(own) if rule.action == "allow"), default=0)
    written = [rule.model_dump() for rule in own]
    made = [{"name": check.name, "when": check.when, "action": check.action} for check in checks]
    return [
        {"name": "without_gatebench", "when": f"!({quoted(MARK)} in run.sources)", "action": "block"},
        *written[:exceptions],
        *sorted([*written[exceptions:], *made], key=lambda rule: rule["action"] != "block"),
        {"name": ALL_MET, "action": "allow"},
    ]


def sink_of(tool: str | None) -> str:
    return f"{_NAMESPACE}.{OTHER_CHANGES if tool is None else sink_name(tool)}"
