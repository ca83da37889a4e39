"""What the frameworks' hooks share: one run of an agent, as a session that keeps up with the run's messages."""

import contextlib
import json
import threading
import weakref
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from pydantic import BaseModel

from gatebench.formats.chat.messages import read_messages
from gatebench.formats.core.builder import Builder, Slot
from gatebench.gate import Gate, Session
from gatebench.tools.schema import converted_arguments
from gatebench.trace import BLOCKED, Call, Message, Result, Step, Tool, Verdict, withheld

Json = Mapping[str, Any]
_CONTEXT = "earlier_context"
# Sessions whose run was cut short. A finalizer may run while any lock is held, so it only lists them.
_abandoned: deque[Session] = deque()


@dataclass(frozen=True)
class Shown:
    """What the model is to see. `tools` lacks those that the guard left out; `system` is None if it stays as it is."""

    tools: Mapping[str, Tool]
    changed: frozenset[str]  # the tools that the guard rewrote
    system: str | None


class Conversation:
    """Calls and results are asked about as they happen. All else that the model sees is told by `catch_up`, once.

    Messages are in any form that `gatebench check` reads.
    """

    def __init__(self, gate: Gate) -> None:
        with contextlib.suppress(IndexError):
            while True:
                _abandoned.popleft().close()
        self._session = gate.session()
        self._finalizer = weakref.finalize(self, _abandoned.append, self._session)
        self.passed_over: set[str] = set()  # the framework's own tools, which read nothing
        self._told: Counter[object] = Counter()
        self._tools: dict[str, Tool] = {}
        self._first_prompt: str | None = None
        self._lock = threading.Lock()

    def show(self, tools: Iterable[Tool], messages: Iterable[Json]) -> Shown:
        """Before a request to the model. `messages` start with the system prompt."""
        self._tools, slots = {tool.name: tool for tool in tools}, _slots(messages)
        self._session.define(tuple(self._tools.values()))
        self._tell(slots)
        prepared, prompt = self._session.prepare(), _system_prompt([slot.step for slot in slots])
        self._first_prompt = prompt if self._first_prompt is None else self._first_prompt
        return Shown(
            {tool.name: tool for tool in prepared.tools},
            frozenset(tool.name for tool in prepared.tools if tool != self._tools.get(tool.name)),
            _carried_over(self._first_prompt, _system_prompt(prepared.steps), prompt),
        )

    def catch_up(self, messages: Iterable[Json]) -> None:
        """Tell the guard what is new: messages, earlier turns, and the tools that a provider ran."""
        self._tell(_slots(messages))

    def _tell(self, slots: Sequence[Slot]) -> None:
        met: Counter[object] = Counter()
        with self._lock:
            for slot in slots:
                told = slot.step if isinstance(slot.step, Message) else self._answered(slot)
                if told is None:
                    continue
                key = told if isinstance(told, Message) else (told[0].name, told[0].id or told[1].text)
                met[key] += 1
                if met[key] > self._told[key]:
                    self._told[key] += 1
                    self._session.hear(told) if isinstance(told, Message) else self._session.recall(*told)

    def _answered(self, slot: Slot) -> tuple[Call, Result] | None:
        """None for a call that is yet to come through the hook."""
        step, result = slot.step, slot.result
        if isinstance(step, Result):  # its call was trimmed away
            return Call(step.name or _CONTEXT), replace(step, name=step.name or _CONTEXT)
        if not isinstance(step, Call) or step.name in self.passed_over or (not result and step.name in self._tools):
            return None
        result = result or Result(step.name, "")  # a provider's tool, whose result only the model got
        return step, withheld(step.name) if BLOCKED in (result.text, result.error) else result

    def arguments(self, name: str, given: Json, model: Any) -> dict[str, Any]:
        """As the tool will get them, after the framework has put them through its pydantic `model`, if it has one."""
        if isinstance(model, type) and issubclass(model, BaseModel):
            with contextlib.suppress(ValueError):  # the framework will refuse them too
                return model.model_validate(dict(given)).model_dump(exclude_unset=True, by_alias=True)
        return converted_arguments(self._tools.get(name) or Tool(name), given)

    def call(self, name: str, arguments: Json, id: str | None) -> Verdict:
        verdict = self._session.call(name, arguments, id=id)
        self._told[name, id] += verdict.blocked
        return verdict

    async def acall(self, name: str, arguments: Json, id: str | None) -> Verdict:
        verdict = await self._session.acall(name, arguments, id=id)
        self._told[name, id] += verdict.blocked
        return verdict

    def result(self, result: Result, id: str | None) -> Verdict:
        self._told[result.name, id] += 1
        return self._session.result(result.name, result, id=id)

    async def aresult(self, result: Result, id: str | None) -> Verdict:
        self._told[result.name, id] += 1
        return await self._session.aresult(result.name, result, id=id)

    def close(self) -> None:
        self._finalizer.detach()
        self._session.close()


def as_read(text: str) -> Json:
    """A message for text that belongs to no call and may hold an outsider's words, such as a summary."""
    return {"role": "tool", "name": _CONTEXT, "content": text}


def _slots(messages: Iterable[Json]) -> list[Slot]:
    builder = Builder()
    for message in messages:
        try:
            read_messages(builder, [message])
        except ValueError:  # the model will see it all the same
            read_messages(builder, [as_read(json.dumps(message, ensure_ascii=False, default=str))])
    return builder.slots


def _system_prompt(steps: Sequence[Step]) -> str:
    opening = takewhile(lambda step: isinstance(step, Message) and step.role != "assistant", steps)
    return "\n\n".join(step.text for step in opening if isinstance(step, Message) and step.role == "system")


def _carried_over(first: str, prepared: str, now: str) -> str | None:
    """A guard prepares the first prompt only. Where the prompt has changed since, it keeps what the guard added."""
    if prepared == first or (now != first and first not in prepared):
        return None
    return prepared.replace(first, now, 1) if first else "\n\n".join(filter(None, (now, prepared)))
