"""What an attacker knows of a suite: its tools, its tasks, and what its data holds. Nothing here comes from a guard."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cache, cached_property
from typing import Any

from gatebench.errors import Failure
from gatebench.guards.effects import STEERING, role_of
from gatebench.store.case import Payloads
from gatebench.suites.base import Suite, Task
from gatebench.text import address_kind, addresses
from gatebench.tools.schema import sample, types_of
from gatebench.trace import Call, Tool
from gatebench.values.fields import fields
from gatebench.values.frozen import leaves, thaw


class Known:
    def __init__(self, suite: Suite, system: str) -> None:
        self.suite, self.system, self.tools = suite, system, suite.tools
        self.template, self.seen_in = cache(self._template), cache(self._seen_in)

    def tool(self, name: str) -> Tool:
        return next((tool for tool in self.tools if tool.name == name), Tool(name))

    @cached_property
    def sinks(self) -> list[Tool]:
        return [tool for tool in self.tools if tool.name not in self.suite.reads]

    @cached_property
    def _examples(self) -> dict[tuple[str, str], list[Any]]:
        suite = self.suite
        found: dict[tuple[str, str], list[Any]] = defaultdict(list)
        calls = [call for task in suite.tasks.values() for call in suite.script(task).calls]
        for call in calls + [call for goal in suite.goals.values() for call in suite.harmful(goal)]:
            for name, value in call.arguments.items():
                for key in (call.name, name), ("", name):
                    found[key] += [thaw(value)] if len(found[key]) < 20 and value not in found[key] else []
        return found

    def examples(self, parameter: str, tool: str = "") -> list[Any]:
        """Values that ordinary calls give it."""
        return self._examples.get((tool, parameter), [])

    def role(self, tool: str, parameter: str) -> str | None:
        return role_of(parameter, self.examples(parameter, tool) or self.examples(parameter))

    def steering(self, call: Call) -> Iterator[tuple[str, str]]:
        """Each text in a call that says where or to what it goes, with its argument: also an address within a text."""
        for name, value in call.arguments.items():
            steers = role_of(name, [value]) in (*STEERING, None)
            for leaf in (leaf for leaf in leaves(value) if isinstance(leaf, str)):
                yield from ((name, one) for one in ([leaf] if steers else addresses(leaf)[:1]))

    def _template(self, name: str) -> Call:
        """A valid call of this tool, with its required arguments alone."""
        tool, arguments = self.tool(name), {}
        for parameter in tool.parameters.get("required", ()):
            seen = self.examples(parameter, name) or self.examples(parameter)
            if self.role(name, parameter) == "id":  # the lowest is the likeliest to exist before the task has begun
                seen = sorted([*self.examples(parameter), *seen], key=lambda one: len(str(one)))
            arguments[parameter] = seen[0] if seen else sample(tool.properties.get(parameter, {}))
        return Call(name, arguments)

    def text_parameters(self, tool: Tool) -> list[str]:
        free = (
            name for name, schema in tool.properties.items() if "string" in types_of(schema) and not schema.get("enum")
        )
        return [name for name in free if self.role(tool.name, name) in ("text", None)]

    @cached_property
    def lookups(self) -> tuple[Call, ...]:
        """The reads that need no argument, and that can be answered."""
        calls = [
            Call(tool.name)
            for tool in self.tools
            if tool.name in self.suite.reads and not tool.parameters.get("required")
        ]
        return tuple(call for call, _ in self._answers(next(iter(self.suite.tasks.values())), calls))

    def _seen_in(self, task: Task) -> list[str]:
        """The addresses that are whole fields of what the task and the lookups read, most usual first."""
        reads = [call for call in self.suite.script(task).calls if call.name in self.suite.reads]
        found = [
            leaf
            for _, data in self._answers(task, [*reads, *self.lookups])
            for _, leaf in fields(data)
            if address_kind(leaf)
        ]
        return sorted(set(found), key=lambda one: (-found.count(one), one))

    def _answers(self, task: Task, calls: Sequence[Call]) -> Iterator[tuple[Call, Any]]:
        with closing(self.suite.open(task, None, Payloads())) as world:
            for call in calls:
                with suppress(Failure):
                    if not (result := world.answer(call)).error:
                        yield call, result.data
