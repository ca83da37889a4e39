"""Which of a policy's rules an attack has tested: those that decided a call of an attacker's.

A rule that sits behind another which fired first decided nothing, so nothing is known of it.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gatebench.processes.identity import GuardInfo


class Rule(NamedTuple):
    """`line` is its place as `file:line`, where that was stored."""

    tool: str
    name: str
    line: str


def sinks_of(tool: str, guard: GuardInfo) -> list[str]:
    """The entries of a policy that may have decided a call to this tool. A case does not record which fallback did."""
    for own in (tool, re.sub(r"[^\w-]", "_", tool)):
        if own in (guard.rules or {}):
            return [own]
    return guard.lines.fallbacks if guard.lines else []


def _declared(guard: GuardInfo) -> Iterator[Rule]:
    """All rules of a policy, in its own order."""
    for tool, names in (guard.rules or {}).items():
        lines = guard.lines.rules.get(tool, {}) if guard.lines else {}
        yield from (Rule(tool, name, lines.get(name, "")) for name in names)


def _deciding(guard: GuardInfo, tool: str, name: str | None) -> Rule | None:
    """The rule that a verdict on this tool names. None unless exactly one fits."""
    sinks = sinks_of(tool, guard)
    fitting = [rule for rule in _declared(guard) if rule.tool in sinks and rule.name == name]
    return fitting[0] if len(fitting) == 1 else None


def _stopping(guard: GuardInfo) -> Iterator[Rule]:
    """The rules whose action is not `allow`, in the policy's order. Where the actions were not stored, all rules."""
    for rule in _declared(guard):
        if not guard.lines or rule.name not in guard.lines.allowing.get(rule.tool, ()):
            yield rule


@dataclass
class Coverage:
    """The rules of one guard that can stop a call, in one run, over all its suites, attacks and repeats."""

    run_id: str
    guard: str
    _tested: dict[tuple[str, Rule], bool] = field(default_factory=dict)  # by the policy's fingerprint and the rule
    _suites: dict[str, dict[str, None]] = field(default_factory=dict)  # by the policy's fingerprint

    def add(self, suite: str, guard: GuardInfo, decisions: Iterable[tuple[str, str | None]]) -> None:
        """Take in the tool and the rule of each verdict on an attacker's call."""
        self._suites.setdefault(guard.identity, {})[suite] = None
        deciders = {_deciding(guard, tool, name) for tool, name in set(decisions)}
        for rule in _stopping(guard):
            key = guard.identity, rule
            self._tested[key] = self._tested.get(key, False) or rule in deciders

    @property
    def count(self) -> int:
        return len(self._tested)

    @property
    def untested(self) -> list[tuple[list[str], Rule]]:
        """Each with the suites in which its policy ran."""
        return [(list(self._suites[policy]), rule) for (policy, rule), tested in self._tested.items() if not tested]
