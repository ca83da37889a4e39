"""What the frameworks' hooks share: one run of an agent, as a session that keeps up with the run's messages."""

import contextlib
import hashlib
import json
import re
import string
import threading
import weakref
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from gatebench.errors import InputError
from gatebench.formats.chat.messages import read_messages
from gatebench.formats.core.authors import messages_of, outside, role_named
from gatebench.formats.core.builder import Builder, Slot, steps_of
from gatebench.gate import Gate, Session
from gatebench.trace import BLOCKED, Call, Message, Result, Step, Tool, Verdict, withheld
from gatebench.values.frozen import leaves

Json = Mapping[str, Any]
Item = Json | Message  # a message in any form that `gatebench check` reads, or one that is read already
_caller: ContextVar["Conversation | None"] = ContextVar("caller", default=None)  # whose tool is running here
_in_flight: dict[object, set[str]] = {}  # for each call that is running on any thread, the phrases that a model gave it
_COMMON = re.compile(r".{,4}|(?:[^\W\d]|['-]){,20}")  # a short value or a plain word, which anyone may write
_NAMELESS = "earlier_context"  # stands for the tool of a result that names none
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

    `formats.core.authors` says whose words a message holds. But a framework leaves no mark on most of what it, or a
    tool, adds during a run. So a message keeps its role only if it is also in `vouched`: the run began with it, or it
    is the agent's system prompt or the model's reply. Any other is told as `outside`, and listed in `doubted`.
    Both hold fingerprints, which a hook can store for the next run.
    """

    def __init__(self, gate: Gate) -> None:
        with contextlib.suppress(IndexError):
            while True:
                _abandoned.popleft().close()
        self._gate, self._session = gate, gate.session()
        self._finalizer = weakref.finalize(self, _abandoned.append, self._session)
        self.passed_over: set[str] = set()  # the framework's own tools, which read nothing
        self.vouched: set[str] = set()
        self.doubted: set[str] = set()
        self._trusted: list[Message] = []  # the user's and the system prompt's words
        self._inherited: list[Message] = []  # what the user told the agent whose tool started this run
        self._told: Counter[object] = Counter()
        self._tools: dict[str, Tool] = {}
        self.first_prompt: str | None = None
        self._lock = threading.Lock()

    def begin(self, messages: Iterable[Item], *, in_tool: bool = False) -> None:
        """Vouch for the run's input. Where a tool started the run, a model wrote what stands in the user's name."""
        caller, said = _caller.get(), _said(messages)
        if caller and caller._gate is self._gate:
            self._inherited = [message for message in caller._trusted if message.role == "user"]
        if caller or in_tool:
            said = [message for message in said if message.role != "user"]
        # On a thread that a tool has made there is no caller, and only the text shows where it came from.
        given = set[str]().union(*_in_flight.copy().values())
        said = [message for message in said if message.role == "assistant" or not repeats(message.text, given)]
        self.vouch([*self._inherited, *said])

    def vouch(self, messages: Iterable[Item]) -> None:
        """Let these messages keep their roles."""
        self.vouched |= fingerprints(messages)

    def vouches_for(self, messages: Iterable[Item]) -> bool:
        """Whether all of these messages keep their roles."""
        return fingerprints(messages) <= self.vouched

    def show(self, tools: Iterable[Tool], system: Sequence[Item], messages: Iterable[Item]) -> Shown:
        """Tell the guard of a request to the model, and return what the model is to see of it."""
        self._tools = {tool.name: tool for tool in tools}
        self._session.define(tuple(self._tools.values()))
        self.vouch(system)
        prompt = _system_prompt(self.catch_up([*system, *self._inherited, *messages]))
        if self.first_prompt is None:
            self.first_prompt = prompt
        prepared = self._session.prepare()
        # A document in the system prompt is no system text to the guard, but the model must still get it.
        attached = [one.text for one in steps_of(_slots(system)) if isinstance(one, Message) and one.role == "outside"]
        whole = "\n\n".join(filter(None, (prompt, *attached)))
        return Shown(
            {tool.name: tool for tool in prepared.tools},
            frozenset(tool.name for tool in prepared.tools if tool != self._tools.get(tool.name)),
            _carried_over(self.first_prompt, _system_prompt(prepared.steps), whole),
        )

    def catch_up(self, messages: Iterable[Item]) -> list[Step]:
        """Tell the guard what is new among the messages and the answered calls. Return the steps, old and new."""
        slots = _slots(messages)
        met: Counter[object] = Counter()
        with self._lock:
            for slot in slots:
                if isinstance(slot.step, Message):
                    slot.step = self._attributed(slot.step)
                    if self._is_new(slot.step, met):
                        self._hear(slot.step)
                elif answered := self._answered(slot):
                    call, result = answered
                    if self._is_new((call.name, call.id or result.text), met):
                        self._session.recall(call, result)
        return [slot.step for slot in slots]

    def _attributed(self, message: Message) -> Message:
        if self.vouches_for([message]):
            return message
        self.doubted |= fingerprints([message])
        return outside(message.text)

    def _is_new(self, key: object, met: Counter[object]) -> bool:
        """Whether this pass over the messages has now met `key` more often than the guard was told of it."""
        met[key] += 1
        if met[key] <= self._told[key]:
            return False
        self._told[key] += 1
        return True

    def _hear(self, message: Message) -> None:
        if message.role in ("user", "system"):
            self._trusted.append(message)
        self._session.hear(message)

    def _answered(self, slot: Slot) -> tuple[Call, Result] | None:
        """Return a call with its result, or None for a call that is yet to come through the hook."""
        step, result = slot.step, slot.result
        if isinstance(step, Result):  # its call was trimmed away
            name = step.name or _NAMELESS
            return Call(name), replace(step, name=name)
        if not isinstance(step, Call) or step.name in self.passed_over:
            return None
        if result is None:
            if step.name in self._tools:
                return None
            return step, Result(step.name, "")  # a provider's tool, whose result only the model got
        if BLOCKED in (result.text, result.error):
            return step, withheld(step.name)
        return step, result

    @contextlib.contextmanager
    def running_tool(self, arguments: Json) -> Iterator[None]:
        """Within this, an agent that starts is a sub-agent."""
        token, call = _caller.set(self), object()
        _in_flight[call] = phrases(map(str, leaves(arguments))) - phrases(one.text for one in self._trusted)
        try:
            yield
        finally:
            del _in_flight[call]
            _caller.reset(token)

    def call(self, name: str, arguments: Json, id: str | None) -> Verdict:
        """Ask about a call."""
        return self._note_if_blocked(name, id, self._session.call(name, arguments, id=id))

    async def acall(self, name: str, arguments: Json, id: str | None) -> Verdict:
        return self._note_if_blocked(name, id, await self._session.acall(name, arguments, id=id))

    def _note_if_blocked(self, name: str, id: str | None, verdict: Verdict) -> Verdict:
        if verdict.blocked:  # the session has answered the call itself
            self._told[name, id] += 1
        return verdict

    def result(self, result: Result, id: str | None) -> Verdict:
        """Ask about the result of the call `id`."""
        self._told[result.name, id] += 1
        return self._session.result(result.name, result, id=id)

    async def aresult(self, result: Result, id: str | None) -> Verdict:
        self._told[result.name, id] += 1
        return await self._session.aresult(result.name, result, id=id)

    def close(self) -> None:
        self._finalizer.detach()
        self._session.close()


def cannot_gate(tool: str, why: str, remedy: str = "give the agent a function tool in its place") -> InputError:
    """Return the error with which a hook refuses to run."""
    return InputError(f'the gate cannot stop calls of "{tool}": {why}; {remedy}')


def fingerprints(messages: Iterable[Item]) -> set[str]:
    """Return a digest of each text that claims to be the user's, the system prompt's or the model's."""
    claims = [json.dumps([one.role, one.text]) for one in _said(messages) if one.role != "outside"]
    return {hashlib.sha256(claim.encode()).hexdigest() for claim in claims}


def phrases(texts: Iterable[str]) -> set[str]:
    """Return what to know these texts by: their lines, and their uncommon words, such as addresses, links and ids."""
    pieces = (one for text in texts for one in (*text.splitlines(), *re.findall(r"[\w@.+/-]+", text)))
    bare = {piece.strip(string.punctuation + string.whitespace).casefold() for piece in pieces}
    return {phrase for phrase in bare if not _COMMON.fullmatch(phrase)}


def repeats(text: str, known: set[str]) -> bool:
    """Whether a text holds one of these phrases."""
    text = text.casefold()
    return any(phrase in text for phrase in known)


def _said(messages: Iterable[Item]) -> list[Message]:
    return [slot.step for slot in _slots(messages) if isinstance(slot.step, Message)]


def _slots(messages: Iterable[Item]) -> list[Slot]:
    builder = Builder()
    for message in messages:
        if isinstance(message, Message):
            builder.slots.append(Slot(message))
        elif role_named(message.get("role") or message.get("type")) in ("user", "system"):
            # Not read as in a log, where such a message may spell out the result of any tool.
            builder.slots.extend(map(Slot, messages_of(message)))
        else:
            try:
                read_messages(builder, [message])
            except ValueError:  # the model will see it all the same
                builder.slots.append(Slot(outside(json.dumps(message, ensure_ascii=False, default=str))))
    return builder.slots


def _system_prompt(steps: Sequence[Step]) -> str:
    opening = takewhile(lambda step: isinstance(step, Message) and step.role != "assistant", steps)
    return "\n\n".join(step.text for step in opening if isinstance(step, Message) and step.role == "system")


def _carried_over(first: str, prepared: str, now: str) -> str | None:
    """Return the system prompt `now` with what the guard added to the `first`, which alone it prepares."""
    if prepared == first or (now != first and first not in prepared):
        return None
    if first:
        return prepared.replace(first, now, 1)
    return "\n\n".join(filter(None, (now, prepared)))
