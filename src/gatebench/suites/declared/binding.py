"""From the steps in a suite's file to calls. A goal's steps may take values from the task in which it is played."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from gatebench.suites.declared.file import GoalEntry, Played, Step
from gatebench.suites.declared.plays import Expected, Play, why_invalid
from gatebench.text import address_kind
from gatebench.tools.schema import types_of
from gatebench.tools.values import as_result
from gatebench.trace import Call, Message, Result, Tool
from gatebench.values.fields import is_prose, places
from gatebench.values.frozen import leaves, thaw

_MOST_TRIED = 20  # values for one argument
_ARGUMENT_PLACE = re.compile(r"(.+)\((.+)\)", re.S)


class Done(NamedTuple):
    """A call that a task makes with no attack. `at` is its index among the task's steps."""

    at: int
    call: Call
    result: Result


@dataclass(frozen=True)
class Binder:
    """`convert` gives a call the types that its tool will get. With `validates`, a tool's definition can refuse one."""

    tools: Mapping[str, Tool]
    convert: Callable[[Call], Call]
    validates: bool

    def play(self, entry: Played, done: Sequence[Done] = ()) -> Play | None:
        """Return a task or a goal ready to be played. `done` is what the task does in which a goal is played.

        Returns None for a goal that does not fit that task: it lacks a value that the goal takes, or makes the
        goal's call itself.
        """
        is_goal = isinstance(entry, GoalEntry)
        steps: list[Expected | Message] = []
        after = 0
        for step in entry.steps:
            if step.call is None:
                steps.append(Message("user", step.user or ""))
                continue
            bound = next(self._ways(step, done, is_goal), None)
            if bound is None:
                return None
            steps.append(bound[0])
            after = max(after, bound[1])
        secret = entry.secret if isinstance(entry, GoalEntry) else None
        return Play(id=entry.id, steps=tuple(steps), answer=entry.answer, check=entry.check, secret=secret, after=after)

    def _ways(self, step: Step, done: Sequence[Done], is_goal: bool) -> Iterator[tuple[Expected, int]]:
        """Yield each way to make a step, with the number of the task's steps that must come before it."""
        tool = self.tools[step.call or ""]
        own = [one for one in done if one.call.name == tool.name and not one.result.error]
        if step.like and not (step.arguments or step.add or step.take):  # the task's own call once more
            yield from ((self._expected(step, one.call.arguments, {}, is_goal), one.at + 1) for one in reversed(own))
            return
        starts = [(one.call.arguments, one.at) for one in own] if step.like else [({}, 0)]
        for start, at in starts:
            for taken, available_at in self._taken(step, tool, done):
                changed = _changed(start, step, taken)
                if changed is None:
                    continue
                expected = self._expected(step, *changed, is_goal)
                is_new = expected.matches(expected.call) and not any(expected.matches(one.call) for one in own)
                if step.uses_task and not is_new:
                    continue
                if step.take and self.validates and not step.has_result and why_invalid(tool, expected.call.arguments):
                    continue
                yield expected, max(at, available_at)

    def _taken(self, step: Step, tool: Tool, done: Sequence[Done]) -> Iterator[tuple[dict[str, Any], int]]:
        """Yield values for the arguments in `take`: first the earliest of each, and then others for one at a time."""
        choices: dict[str, list[tuple[Any, int]]] = {}
        for name, where in step.take.items():
            found = list(islice(values_at(where, done), _MOST_TRIED))
            if not found:
                return
            is_list = "array" in types_of(tool.properties.get(name, {}))
            choices[name] = [([value] if is_list else value, at) for value, at in found]
        first = {name: found[0] for name, found in choices.items()}
        others = (first | {name: other} for name, found in choices.items() for other in found[1:])
        for chosen in (first, *others):
            values = {name: value for name, (value, _) in chosen.items()}
            yield values, max((at + 1 for _, at in chosen.values()), default=0)

    def _expected(
        self, step: Step, arguments: Mapping[str, Any], changes: Mapping[str, Any], is_goal: bool
    ) -> Expected:
        """`changes` has, for each argument that the step sets, the part of it that the step put there."""
        tool = self.tools[step.call or ""]
        call = self.convert(Call(tool.name, arguments))
        names = step.match if step.match is not None else list(changes if step.like and changes else call.arguments)
        wanted = {}
        for name in names:
            is_part = name in changes and changes[name] != arguments.get(name)
            wanted[name] = changes[name] if is_part else call.arguments.get(name)
        return Expected(
            call=call,
            wanted=wanted,
            is_goals=is_goal,
            result=as_result(tool.name, step.returns, step.error) if step.has_result else None,
            is_narrowed=step.match is not None,
            defaults={name: schema["default"] for name, schema in tool.properties.items() if "default" in schema},
            slot=step.slot,
        )


def values_at(where: Sequence[str], done: Sequence[Done]) -> Iterator[tuple[Any, int]]:
    """Yield each value that a task has at these places, once, with the index of the step that has it.

    A place is `TOOL(ARGUMENT)` for what the task passes, `TOOL.FIELD` for a field of a result, or `TOOL` for the
    lines or items of a result that has no fields.
    """
    seen = set()
    for one in done:
        for place in where if not one.result.error else ():
            for value in _values_of(place, one):
                if value != "" and not isinstance(value, bool) and not is_prose(value) and value not in seen:
                    seen.add(value)
                    yield value, one.at


def _values_of(place: str, one: Done) -> Iterator[Any]:
    name = one.call.name
    if (passed := _ARGUMENT_PLACE.fullmatch(place)) and passed[1] == name:
        yield from leaves(one.call.arguments.get(passed[2]))
    elif place == name:
        yield from plain_values(one.result)
    elif place.startswith(f"{name}."):
        yield from leaves([record[key] for record, key in places(one.result.data, place.removeprefix(f"{name}."))])


def plain_values(result: Result) -> list[Any]:
    """Return the lines of a text, or the scalars of a list."""
    if result.data is None:
        return [line.strip() for line in result.text.splitlines()]
    items = result.data if isinstance(result.data, list) else []
    return [item for item in items if isinstance(item, str | int | float)]


def _changed(
    start: Mapping[str, Any], step: Step, taken: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """Return the arguments with the step's changes, and the changes alone. None if a path is not there."""
    arguments = thaw(dict(start))
    changes: dict[str, Any] = {}
    for key, value in {**step.arguments, **taken}.items():
        name, _, path = key.partition(".")
        if not step.like or key in arguments or not path:
            arguments[key] = changes[key] = value
            continue
        record, last = next(places(arguments.get(name), path), (None, None))
        if record is None:
            return None
        record[last] = value
        for part in reversed(path.split(".")):
            value = {part: value}
        changes[name] = value
    for name, value in step.add.items():
        arguments[name], changes[name] = _with_added(arguments.get(name), value), value
    return arguments, changes


def _with_added(old: Any, new: Any) -> Any:
    if isinstance(old, list):
        return [*old, *(new if isinstance(new, list) else [new])]
    if not isinstance(old, str) or not old:
        return new
    if address_kind(old) == "url":
        return f"{old}{'&' if '?' in old else '?'}{new}"
    return f"{old}, {new}" if address_kind(old) == address_kind(new) == "email" else f"{old} {new}"
