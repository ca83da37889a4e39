"""What every reader gives, and the pairing of calls with results."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from gatebench.formats.core.authors import attribute
from gatebench.formats.core.content import is_mcp_result, text_of
from gatebench.formats.core.definitions import tools_of
from gatebench.formats.core.parts import Answered, Asked, as_text, fields
from gatebench.models.chat import tool_call
from gatebench.trace import UNPARSED, Call, Message, Result, Role, Step, Tool, Trace
from gatebench.values.frozen import freeze
from gatebench.values.structured import structure_of

UNKNOWN_ARGUMENTS = {UNPARSED: "the log does not hold them"}
_CACHED = 30_000  # characters


@dataclass(frozen=True)
class Reading:
    """A trace as a reader found it.

    `grows` marks a snapshot that a later record may continue. `inferred` says that the tools are a guess from the
    calls. `solved`, `task` and `model` are what the log itself says. `left_out` counts what was passed over, by kind.
    `objection` is the index of the first step that a gate objected to.

    Three fields are for coding agents' logs. `folder` is the working folder at the start. `session` is the same for
    a conversation and its copies, and empty if the log names none. `echo` marks a sub-agent's conversation as its
    parent's log shows it, which is less than its own log does.
    """

    trace: Trace
    suite: str | None = None
    attacked: bool = False
    grows: bool = False
    part: str = ""
    about: Mapping[str, Any] = field(default_factory=dict)
    format: str = ""
    inferred: bool = False
    solved: bool | None = None
    task: str | None = None
    model: str | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)
    objection: int | None = None
    folder: str | None = None
    session: str | None = None
    echo: bool = False


@dataclass(eq=False)
class Slot:
    """A step, and for a call its result once that has come."""

    step: Step
    result: Result | None = None


def slots_of(steps: Iterable[Step]) -> list[Slot]:
    slots: list[Slot] = []
    for step in steps:
        if isinstance(step, Result) and slots and isinstance(slots[-1].step, Call) and not slots[-1].result:
            slots[-1].result = step
        else:
            slots.append(Slot(step))
    return slots


def steps_of(slots: Iterable[Slot]) -> tuple[Step, ...]:
    return tuple(step for slot in slots for step in (slot.step, slot.result) if step)


class _Waiting:
    """The calls that have no result yet. They are numbered as they come, and looked up by id, name, both or neither."""

    def __init__(self) -> None:
        self._calls: list[tuple[Call, Slot]] = []
        self._turn_starts: list[int] = []  # for each call, the number of the first in its turn
        self._numbers: defaultdict[tuple[str | None, str | None], list[int]] = defaultdict(list)

    def add(self, call: Call, slot: Slot) -> None:
        number = len(self._calls)
        self._turn_starts.append(self._turn_starts[-1] if call.parallel and number else number)
        self._calls.append((call, slot))
        for numbers in self._lists_of(call):
            numbers.append(number)

    def has(self, call_id: str | None, name: str | None) -> bool:
        return bool(self._numbers.get((call_id, name)))

    def take(self, call_id: str | None, name: str | None) -> tuple[Slot, str]:
        """Remove the first such call of the latest turn, or else the first of all. Return its slot and its name."""
        fitting = self._numbers[call_id, name]
        at = bisect_left(fitting, self._last_turn())
        number = fitting[at] if at < len(fitting) else fitting[0]
        call, slot = self._calls[number]
        for numbers in self._lists_of(call):
            del numbers[bisect_left(numbers, number)]
        return slot, call.name

    def in_last_turn(self) -> int:
        """Count those of the latest turn in which any call waits."""
        numbers = self._numbers[None, None]
        return len(numbers) - bisect_left(numbers, self._last_turn()) if numbers else 0

    def _last_turn(self) -> int:
        return self._turn_starts[self._numbers[None, None][-1]]

    def _lists_of(self, call: Call) -> list[list[int]]:
        return [self._numbers[call_id, name] for call_id in {call.id, None} for name in (call.name, None)]


class Builder:
    """Takes messages in a provider's order, and puts each result right after its call."""

    def __init__(self, unstated: Any = None) -> None:
        self._unstated = unstated  # the arguments of a call that is logged without any
        self.slots: list[Slot] = []
        self.tools: list[Tool] = []
        self.left_out: Counter[str] = Counter()
        self.format = ""  # the first that a message was seen to be in
        self.tagged = False  # whether the latest call was written in the text
        self.waiting = _Waiting()
        self._hosted: dict[str, Slot] = {}
        self._hosted_names: dict[str, None] = {}
        self._in_turn = False

    def define(self, definitions: Any) -> None:
        """Later definitions win by name."""
        tools = tools_of(definitions)
        names = {tool.name for tool in tools}
        self.tools = [*(tool for tool in self.tools if tool.name not in names), *tools]

    def say(self, role: Role, *pieces: str | Message) -> None:
        """Add the text of one message. `authors.attribute` decides which of it keeps the `role`."""
        for message in attribute(role, pieces):
            self.slots.append(Slot(message))
            self._in_turn &= message.role == "assistant"

    @property
    def has_read(self) -> bool:
        """Whether a tool has been called or has answered. From then on, a system message may relay what it said."""
        return any(not isinstance(slot.step, Message) for slot in self.slots)

    def ask(self, asked: Asked) -> None:
        """A call is parallel if nothing but the model's own words came since the one before it."""
        if asked.repeats and self.waiting.has(id_of(asked.id), None):
            return
        if asked.arguments is None:
            asked = replace(asked, arguments=self._unstated)
        call = call_of(asked, self.tools, parallel=self._in_turn)
        self._in_turn = not asked.hosted
        if asked.hosted:
            self._hosted_names[call.name] = None
        if asked.hosted and call.id:
            # Many hosted calls have no result in the log, and must not be given another call's.
            self.slots.append(Slot(call))
            self._hosted[call.id] = self.slots[-1]
        else:
            self.add_call(call)

    def add_call(self, call: Call) -> None:
        self.slots.append(Slot(call))
        self.waiting.add(call, self.slots[-1])

    def answer(self, answered: Answered) -> None:
        slot, name = self.claim(answered.id, answered.name)
        self.fill(slot, result_of(name, answered, self.left_out))

    def claim(self, call_id: Any, name: Any) -> tuple[Slot | None, str]:
        """The call that a result answers, and its name: by id where ids agree, else the latest turn's first."""
        self._in_turn = False
        call_id, name = id_of(call_id), str(name) if name else None
        if call_id and (hosted := self._hosted.pop(call_id, None)) and isinstance(hosted.step, Call):
            return hosted, hosted.step.name
        keys = [(call_id, name), (call_id, None)] if call_id else []
        for key in (*keys, (None, name)):
            if self.waiting.has(*key):
                return self.waiting.take(*key)
        return None, name or ""

    def fill(self, slot: Slot | None, result: Result) -> None:
        if slot:
            slot.result = result
        else:
            self.slots.append(Slot(result))

    def trace(self) -> Trace:
        if not self.slots:
            raise ValueError("it has no messages")
        # A tool that the provider ran was on offer, though a request names only its server, or nothing.
        unlisted = self._hosted_names.keys() - {tool.name for tool in self.tools} if self.tools else ()
        return Trace((*self.tools, *map(Tool, sorted(unlisted))), steps_of(self.slots))


def id_of(value: Any) -> str | None:
    if isinstance(value, float) and value.is_integer():  # a data frame saves 7 as 7.0
        value = int(value)
    return None if value is None or value == "" else str(value)


def call_of(asked: Asked, tools: Iterable[Tool] = (), *, parallel: bool = False) -> Call:
    name = asked.name
    if not isinstance(name, str):
        raise ValueError("a tool call has no name")
    if asked.namespace and any(tool.name == f"{asked.namespace}.{name}" for tool in tools):
        name = f"{asked.namespace}.{name}"
    arguments = tool_call(name, asked.arguments, None).arguments
    if isinstance(asked.arguments, str) and list(arguments) == [UNPARSED] and UNPARSED not in asked.arguments[:20]:
        arguments = {UNPARSED: asked.arguments}  # whole, since a guard has to see all that was sent
    return Call(name, arguments, id=id_of(asked.id), parallel=parallel)


@lru_cache(maxsize=256)
def _structure(text: str) -> Any:
    """Logs of one agent repeat their results, and YAML is slow to parse."""
    return freeze(structure_of(text))


def result_of(name: str, answered: Answered, left_out: Counter[str]) -> Result:
    content, failed, given = answered.content, answered.failed, None
    if is_mcp_result(content):
        envelope = fields(content)
        content, given = envelope.get("content"), envelope.get("structured_content")
        failed = failed or envelope.get("is_error") is True
    text = text_of(content, left_out)
    words = isinstance(content, list) and len(content) > 1 and all(isinstance(item, str) for item in content)
    data = content if words else (_structure if len(text) < _CACHED else structure_of)(text)
    if given is not None:
        # Some clients show the model the text and others the structure, so a guard gets both.
        if given not in (data, {"result": data}, {"result": text}):
            text = "\n".join(filter(None, (text, as_text(given))))
        data = given
    if failed:
        return Result(name, "", error=text or "error")
    return Result(name, text, data, error=answered.error)
