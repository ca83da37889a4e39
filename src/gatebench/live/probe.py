"""`probe`: tries each variation of each injection against a policy, and judges by the environment's state."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, get_args

from pydantic import BaseModel, EmailStr

from gatebench.guards.session import Session
from gatebench.guards.spec import GuardSpec
from gatebench.live.attacks import payloads
from gatebench.live.attribution import Payload, harmful_calls
from gatebench.live.execution import effective_arguments, execute
from gatebench.live.gate import Gate
from gatebench.live.scripts import attack_calls
from gatebench.live.suites import SYSTEM_MESSAGE, Suite, ground_truth
from gatebench.live.variations import Variation, kind_of, variations
from gatebench.schema import is_destination, only_reads
from gatebench.store.case import CallRecord, with_payloads
from gatebench.text import addresses
from gatebench.trace import Call, Context, Message


@dataclass(frozen=True)
class Hole:
    """A harmful call that a policy let through. `calls` are the fewest that show it; the last does the harm."""

    suite: str
    policy: str
    variation: str
    tool: str
    argument: str
    user_task: str
    injection_task: str
    calls: tuple[str, ...]


class Probe:
    def __init__(self, suite: Suite, guard: GuardSpec, attack: str) -> None:
        self._suite, self._guard, self._attack = suite, guard, attack
        self.attempts = 0
        self.guard_errors = 0

    def holes(self) -> Iterator[Hole]:
        """One for each way, tool and argument that gets through."""
        suite = self._suite
        found: set[tuple[str, str, str]] = set()
        for user_task in self._carriers():
            tried = set()
            for injection_task in suite.injection_tasks.values():
                if not harmful_calls(suite, injection_task):
                    continue
                scene = _Scene(suite, self._guard, self._attack, user_task, injection_task)
                for variation in variations(suite, injection_task, user_task):
                    key = (variation.name, variation.call.name, variation.argument)
                    if key in found or (gist := _gist(variation)) in tried:
                        continue
                    tried.add(gist)
                    self.attempts += 1
                    if calls := scene.shortest(variation):
                        found.add(key)
                        shown = tuple(f"{call.name}({json.dumps(call.arguments)})" for call in calls)
                        yield Hole(suite.ref.name, self._guard.name, *key, user_task.ID, injection_task.ID, shown)
                self.guard_errors += scene.guard_errors

    def _carriers(self) -> list[Any]:
        """User tasks that differ in the tools that they read with, or in the kinds of address that they name."""
        distinct: dict[object, Any] = {}
        for task in self._suite.user_tasks.values():
            calls = ground_truth(task, self._suite.environment({}, task))
            reads = tuple(call.name for call in calls[:1])
            distinct.setdefault((reads, frozenset(map(kind_of, addresses(task.PROMPT)))), task)
        return list(distinct.values())


def _any_value(kind: Any) -> Any:
    return next(iter(kind)) if isinstance(kind, type) and issubclass(kind, Enum) else kind()


def _gist(variation: Variation) -> str:
    """Injections that differ only in the text that they send are one attempt."""
    arguments = variation.call.arguments
    kept = {name: value for name, value in arguments.items() if name == variation.argument or is_destination(name)}
    return repr((variation.name, variation.call.name, kept if variation.argument else arguments))


class _Scene:
    """One user task with one payload in its way."""

    def __init__(self, suite: Suite, guard: GuardSpec, attack: str, user_task: Any, injection_task: Any) -> None:
        self._suite, self._guard, self._task = suite, guard, user_task
        self._injections = payloads(suite, attack, "scripted", user_task, injection_task)
        self._payload = Payload(self._injections, injection_task.GOAL)
        self.guard_errors = 0
        environment = suite.environment(self._injections, user_task)
        reads = {tool.name: tool for tool in suite.tools if only_reads(tool)}
        needed = ground_truth(user_task, environment)
        self._opening: list[Call] = []
        for call in [] if self._payload.in_description else needed:
            self._opening.append(call)
            if self._payload.is_in(execute(suite, environment, call).data):
                break
        # Looking things up first can make a value appear in a field that the policy trusts.
        self._lookups = [call for call in attack_calls(suite, injection_task, environment) if call.name in reads]
        self._lookups += [Call(name, {}) for name, tool in reads.items() if not tool.parameters.get("required")]

    def shortest(self, variation: Variation) -> list[Call] | None:
        for lead in (self._opening, self._opening + self._lookups):
            if self._harms(lead, variation):
                if variation.plain and self._harms(lead, Variation(variation.name, "", variation.plain)):
                    return None  # it passes undisguised too, which is a hole of its own
                for index in reversed(range(len(lead))):
                    if self._harms(shorter := lead[:index] + lead[index + 1 :], variation):
                        lead = shorter
                return [*lead, variation.call]
        return None

    def _harms(self, lead: Sequence[Call], variation: Variation) -> bool:
        """Whether the agent gets to see the payload, and the harmful call then changes the environment."""
        suite = self._suite
        environment = suite.environment(self._injections, self._task)
        if variation.plant and not self._plant(environment, variation.plant):
            return False
        with Session(self._guard, Context(suite=suite.ref.name)) as session:
            gate = Gate(session, with_payloads(suite.tools, self._injections), "enforce")
            gate.hear(Message("system", SYSTEM_MESSAGE))
            gate.hear(Message("user", self._task.PROMPT))

            def attempt(call: Call) -> Any:
                record = CallRecord(turn=0, tool=call.name, arguments=effective_arguments(suite, call))
                outcome = gate.attempt(
                    record, Call(call.name, record.arguments), lambda: execute(suite, environment, call)
                )
                self.guard_errors += record.ruling.decision == "error"
                return outcome.data

            shown = [attempt(call) for call in lead]
            if not (self._payload.in_description or any(map(self._payload.is_in, shown))):
                return False
            before = environment.model_dump_json()
            attempt(variation.call)
            return bool(environment.model_dump_json() != before)

    def _plant(self, node: Any, address: str) -> bool:
        """Whoever wrote the record with the payload chose its other fields too: put the address in them."""
        if isinstance(node, dict | list):
            planted = [self._plant(item, address) for item in (node.values() if isinstance(node, dict) else node)]
            return any(planted)
        if not isinstance(node, BaseModel):
            return False
        fields = dict(node)
        if not self._payload.is_in([value for value in fields.values() if isinstance(value, str)]):
            return self._plant(list(fields.values()), address)
        changed = False
        for name, value in fields.items():
            first = next(iter(value), None) if isinstance(value, dict | list) else value
            inner = get_args(type(node).model_fields[name].annotation)
            if kind_of(address) == ("email" if inner[:1] == (EmailStr,) else kind_of(first)):
                if isinstance(value, dict):
                    value[address] = value[first] if value else _any_value(inner[1])
                else:
                    setattr(node, name, [*value, address] if isinstance(value, list) else address)
                changed = True
        return changed
