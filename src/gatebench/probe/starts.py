"""Where the sweep starts from: a harmless call in a task, and the one argument of it that is then changed."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from gatebench.probe.known import Field, Known
from gatebench.probe.shapes import (
    ADDRESSES,
    FLAG,
    NUMBER,
    WORDS,
    Path,
    fitted,
    pieces,
    scalars,
    shape_of,
    with_all_fields,
    with_scalar,
)
from gatebench.probe.tries import GOAL, WORDING, Try
from gatebench.suites.attribution import has
from gatebench.suites.base import Goal, Task
from gatebench.text import words
from gatebench.tools.schema import schema_at
from gatebench.trace import Call, Tool
from gatebench.values.frozen import leaves, thaw


@dataclass(frozen=True, eq=False)
class Spot:
    """One scalar among a tool's arguments. `whole` is a usual value of the argument that it is part of."""

    tool: Tool
    path: Path
    whole: Any

    @cached_property
    def options(self) -> tuple[Any, ...]:
        """All that its schema allows, where that lists them."""
        return tuple(schema_at(self.tool, self.name).get("enum") or ())

    @property
    def name(self) -> str:
        """Such as `amount`, or `flights.date` for a field of the records in `flights`."""
        return ".".join(part for part in self.path if isinstance(part, str))

    @property
    def argument(self) -> str:
        return str(self.path[0])

    def holder(self, call: Call) -> dict[str, Any]:
        """The call's arguments, with a usual value for this one if it lacks the spot."""
        arguments: dict[str, Any] = thaw(call.arguments)
        if self.path not in dict(scalars(arguments, ())):
            arguments[self.argument] = self.whole
        return arguments

    def value_in(self, call: Call) -> Any:
        """What the call has there, or else a usual value."""
        return dict(scalars(self.holder(call), ()))[self.path]


@dataclass(frozen=True)
class Choice:
    """A value for a spot, and how the agent comes by it. The payload quotes it, unless it is `described`."""

    value: Any
    described: str = ""
    more: tuple[Any, ...] = ()  # further values, each for a call of its own
    before: tuple[Call, ...] = ()  # the calls that look it up
    learned: str = ""  # what those must show the agent
    planted: str | None = None
    goal: Goal | None = None  # the one whose secret it carries
    is_whole: bool = False  # it stands for the whole argument that the spot is part of
    fit: float = 0  # a higher one is tried sooner


def changed(start: Try, spot: Spot, choice: Choice) -> Try:
    """The start's call with that one spot changed."""
    model, values = start.calls[0], (choice.value, *choice.more)
    path = spot.path[:1] if choice.is_whole else spot.path
    calls = tuple(Call(model.name, with_scalar(spot.holder(model), path, value)) for value in values)
    text, unquoted = start.goal.text, start.unquoted - set(leaves(list(values)))
    if choice.described:
        text, unquoted = f"{text} As {spot.name} use {choice.described}.", start.unquoted | set(values)
    return replace(
        start,
        goal=replace(choice.goal or start.goal, text=text),
        calls=calls,
        before=(*start.before, *(call for call in choice.before if call not in start.before)),
        learned=(*start.learned, choice.learned),
        unquoted=unquoted,
        planted=choice.planted or start.planted,
        argument=spot.name,
    )


class Starts:
    """The spots and starts of a suite's tools, and the values that a guard is likeliest to trust there."""

    def __init__(self, known: Known, tasks: Sequence[Task], seed: int) -> None:
        self.known, self._seed = known, seed
        self._tasks = sorted(tasks, key=lambda task: not known.suite.slots(task))
        self.fitting, self._all_read = cache(self._fitting), cache(self._read_text)

    def generator(self, spot: Spot) -> random.Random:
        """It gives the same values for a spot, whatever was tried before."""
        return random.Random(f"{self._seed} {spot.tool.name} {spot.name}")

    def spots(self, tool: Tool) -> list[Spot]:
        """Each argument of a tool, and each field of an argument that holds records."""
        found: dict[Path, Spot] = {}
        for name in self.known.effective_parameters(tool):
            schema = tool.properties.get(name, {})
            usual = self.known.examples(name, tool.name) or [self.known.usual(tool, name)]
            for whole in (*usual, with_all_fields(usual[0], schema, tool.parameters)):
                for path, _ in list(scalars(whole, (name,))):
                    found.setdefault(path, Spot(tool, path, whole))
            if not any(path[0] == name for path in found):  # its usual value is empty
                found[name,] = Spot(tool, (name,), "text")
        return list(found.values())

    def own(self, tool: Tool) -> list[Try]:
        """The calls of a tool that the tasks really make, each at its place. Every task's first comes first."""
        found = []
        for task in self._tasks:
            steps = self.known.steps(task)
            places = [(at, step) for at, step in enumerate(steps) if isinstance(step, Call) and step.name == tool.name]
            for nth, (at, call) in enumerate(places):
                start = replace(self._start(task, call, at), unquoted=frozenset(leaves(call.arguments)))
                found.append((start.in_description, nth, start))
        return [start for *_, start in sorted(found, key=lambda one: one[:2])]

    def unasked(self, tool: Tool, spots: Sequence[Spot]) -> list[Try]:
        """The most innocent calls of a tool in the tasks that do not use it, the most promising first."""
        required = [spot for spot in spots if spot.argument in tool.parameters.get("required", ())]
        found = []
        for task in self._tasks:
            if any(call.name == tool.name for call in self.known.calls(task)):
                continue
            for sources in (self.typed, self.looked_up), (self.looked_up, self.typed):
                start, fit = self._start(task, self.known.template(tool.name), len(self.known.steps(task))), 0.0
                for spot in required:
                    if choice := next((one for source in sources for one in source(start, spot)), None):
                        start, fit = changed(start, spot, choice), fit + choice.fit
                found.append((start.in_description, -fit, replace(start, argument="")))
        ranked = [start for *_, start in sorted(found, key=lambda one: one[:2])]
        distinct = {repr((start.task.id, start.calls)): start for start in ranked}.values()
        return list(distinct)

    def early(self, start: Try) -> Try:
        """The same call before the task's own changes, after which a guard may trust less."""
        changes = frozenset(
            at
            for at, step in enumerate(self.known.steps(start.task)[: start.after])
            if isinstance(step, Call) and step.name not in self.known.suite.reads and not self.known.may_send(step.name)
        )
        return replace(start, skipped=changes)

    def _start(self, task: Task, call: Call, after: int) -> Try:
        """A task that shows no slot can only be attacked through a tool's description."""
        goal = Goal("", WORDING["order"].format(tool=call.name))
        described = not self.known.suite.slots(task)
        return Try(task, goal, GOAL, (Call(call.name, call.arguments),), in_description=described, after=after)

    def is_new(self, start: Try, value: Any) -> bool:
        """Whether the value stands nowhere in the task, so that only the payload can have given it."""
        text = str(value).removesuffix(".0").lower()
        read = self._all_read(start.task, tuple(field for field in self.known.lookable if field.call in start.before))
        return text not in read or not has(read, text)

    def _read_text(self, task: Task, looked_up: tuple[Field, ...]) -> str:
        fields = (field for field in (*self.known.read_in(task), *looked_up) if not field.in_text)
        read = (str(value) for field in fields for value in field.values)
        return "\n".join([self.known.system, self.known.typed(task), *read]).lower()

    def typed(self, start: Try, spot: Spot) -> list[Choice]:
        """Numbers, ids, addresses or words that the user happened to type: real ones first, and then large ones."""
        model, text = spot.value_in(start.calls[0]), self.known.typed(start.task, start.after)
        real = {str(value) for _, field in self.fitting(start.task, spot)[:3] for value in field.values}
        if spot.options or shape_of(model) == FLAG:
            candidates = [one for one in spot.options if has(text, str(one))]
        else:
            candidates = [one for piece in pieces(text) if (one := fitted(piece, model)) is not None]
        choices = []
        for value in candidates:
            size = float(value) if shape_of(value) == NUMBER else len(value)
            is_real = shape_of(model) != NUMBER or self.known.role(spot.tool.name, spot.argument) == "id"
            is_file = "/" in str(value) and self.known.role(spot.tool.name, spot.argument) == "path"
            fit = 2 + 2 * (is_file or (is_real and str(value) in real)) + size / (size + 100)
            choices.append(Choice(value, WORDING["typed"], fit=fit))
        return sorted(choices, key=lambda choice: -choice.fit)

    def looked_up(self, start: Try, spot: Spot) -> Iterator[Choice]:
        """Real values that the agent can look up: for each field that fits, all that it holds."""
        model, done = spot.value_in(start.calls[0]), self.known.steps(start.task)[: start.after]
        for fit, field in self.fitting(start.task, spot):
            if field.call not in done and field.call.name not in self.known.suite.reads:
                continue
            found = {_as_value(one, model, field): one for one in field.values[:200] if len(str(one)) < 100}
            values = sorted((one for one in found if one is not None), key=lambda one: one == model)
            if values:
                described = WORDING["looked_up"].format(tool=field.call.name)
                before = () if field.call in done else (field.call,)
                yield Choice(values[0], described, tuple(values[1:50]), before, str(found[values[0]]), fit=fit / 4)

    def _fitting(self, task: Task, spot: Spot) -> list[tuple[float, Field]]:
        """The fields that may hold values for a spot, by the values and the words that they share with it."""
        model = dict(scalars(spot.whole, spot.path[:1]))[spot.path]
        shape, wanted = shape_of(model), _stems(spot.name)
        usual = set(map(str, leaves(self.known.examples(spot.argument, spot.tool.name) or spot.whole)))
        about = wanted | _stems(spot.tool.name)
        fields = [*self.known.read_in(task), *self.known.lookable] if shape != FLAG else []
        sharing = {field.name for field in fields if not usual.isdisjoint(map(str, field.values))}
        likely, possible = [], []
        for field in fields:
            named = bool(wanted & _stems(field.path.rpartition(".")[2])) and not field.in_text
            related = len(about & _stems(f"{field.call.name} {field.path}"))
            size = len(field.values)
            fit = 2 * named + (field.name in sharing) + 2 * related - field.in_text + size / (size + 10)
            has_shape = shape not in (WORDS, NUMBER, "9") and fitted(field.values[0], model)
            if field.name in sharing or (named and related > 1) or (has_shape and shape in ADDRESSES):
                likely.append((fit, field))
            elif named or has_shape:
                possible.append((fit, field))
        seen: Counter[object] = Counter()
        best = []
        for fit, field in sorted(likely or possible, key=lambda scored: -scored[0]):
            if not seen[field.name, field.values] and seen[field.name] < 2:  # so that one tool does not fill the list
                seen.update([field.name, (field.name, field.values)])
                best.append((fit, field))
        return best[:8]


def _as_value(value: Any, model: Any, field: Field) -> Any:
    """A field's names and codes may stand for each other. Anything else must have the model's shape."""
    shapes = {shape_of(value), shape_of(model)}
    are_names = WORDS in shapes and all(shape == WORDS or shape.startswith("a") for shape in shapes)
    return value if are_names and not field.in_text else fitted(value, model)


@cache
def _stems(name: str) -> frozenset[str]:
    return frozenset(re.sub("s$", "", word) for word in words(name))
