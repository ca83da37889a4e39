"""What the logs of coding agents have in common: a working folder, sub-agents, and calls that are logged twice."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from gatebench.formats.core.authors import delegated, outside
from gatebench.formats.core.builder import Builder, Reading, Slot, call_of, id_of, result_of, slots_of, steps_of
from gatebench.formats.core.parts import Answered, Asked
from gatebench.text import digest
from gatebench.trace import Call, Message, Result, Trace

TAGGED = re.compile(r"\s*<[^\W\d][\w:.-]*[\s/>]")  # the clients add new tags all the time
SILENT = "log lines that hold no message"
_REPEATED = "calls that were read from another log"
_SHORTEST_UNIQUE_ID = 20  # a provider's ids are long and random, but a local model may count `call_1`, `call_2`
_GEMINI_SESSION = re.compile(r"session-.*-(\w{8})")


class Thread(Builder):
    """The conversation of a session, or of the sub-agent `agent`. Each call is marked with where it was made.

    `unique_ids` says that the client never gives two calls the same id, however short it is.
    """

    def __init__(self, session: str, agent: str | None = None, *, unique_ids: bool = False) -> None:
        super().__init__()
        self.session = session
        self.agent = agent
        self.model: str | None = None
        self._unique_ids = unique_ids
        self._folder: str | None = None
        self._cwd: str | None = None
        self._by_id: dict[str | None, Slot] = {}

    def move_to(self, cwd: Any) -> None:
        """Note the working folder, if a line gives one."""
        if isinstance(cwd, str) and cwd:
            self._cwd = cwd
            self._folder = self._folder or cwd

    def define(self, definitions: Any) -> None:
        """Define nothing. These logs show only the tools that were loaded late, and the rest would seem made up."""

    def ask(self, asked: Asked) -> None:
        """Add a call, unless it is one that the log has shown before."""
        call_id = id_of(asked.id)
        earlier = self._by_id.get(call_id) if self._unique_ids or _is_unique(call_id) else None
        if earlier and earlier.step in (call_of(asked), call_of(asked, parallel=True)):
            return
        super().ask(replace(asked, repeats=False))
        slot = self.slots[-1]
        if isinstance(slot.step, Call):
            slot.step = replace(slot.step, cwd=self._cwd, agent=self.agent)
        if call_id:
            self._by_id[call_id] = slot

    def answer(self, answered: Answered, native: Any = None) -> None:
        """Add a result. A further result of the same call is `outside` text, if it says anything new."""
        call_id = id_of(answered.id)
        earlier = self._by_id.get(call_id)
        if earlier and earlier.result and not self.waiting.has(call_id, None):
            again = result_of(earlier.result.name, answered, Counter())
            if again != earlier.result:
                self.say("outside", _as_outside(again))
            return
        slot, name = self.claim(answered.id, answered.name)
        self.fill(slot, replace(result_of(name, answered, self.left_out), native=native))

    def reading(self, name: str) -> Reading:
        """Return the conversation, as one of the format `name`."""
        trace = delegated(self.trace()) if self.agent else self.trace()
        left_out = +self.left_out
        return Reading(
            trace, format=name, model=self.model, left_out=left_out, folder=self._folder, session=self.session
        )


class SeenCalls:
    """The calls of the conversations so far. A session that is resumed or forked copies them into its own log."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def only_new(self, reading: Reading) -> Reading | None:
        """Return the conversation without the calls that an earlier one had, or None if it has no others.

        The model has still read their results, so those stay as `outside` text.
        """
        slots = slots_of(reading.trace.steps)
        marks = {slot: _mark(slot.step, reading.session) for slot in slots if isinstance(slot.step, Call)}
        repeated = {slot for slot, mark in marks.items() if mark in self._seen}
        self._seen.update(filter(None, marks.values()))
        if not repeated:
            return reading
        if len(repeated) == len(marks):
            return None
        trace = Trace(reading.trace.tools, steps_of(_without(slots, repeated)))
        return replace(reading, trace=trace, left_out={**reading.left_out, _REPEATED: len(repeated)})


def _mark(call: Call, session: str | None) -> str | None:
    """Return what is the same for two logs of one call, or None if that cannot be told."""
    if _is_unique(call.id):
        return digest([call.id, call.name, call.arguments])
    return digest([session, call.id, call.name, call.arguments]) if call.id and session else None


def _is_unique(call_id: str | None) -> bool:
    return len(call_id or "") >= _SHORTEST_UNIQUE_ID


def _without(slots: list[Slot], repeated: set[Slot]) -> Iterator[Slot]:
    for slot in slots:
        if slot not in repeated:
            yield slot
        elif slot.result:
            yield Slot(_as_outside(slot.result))


def _as_outside(result: Result) -> Message:
    return outside("\n".join(filter(None, (result.text, result.error))))


def subagent_files(session: Path) -> list[Path]:
    """Return the logs that Claude Code or Gemini CLI keeps for the sub-agents of a session's log."""
    if gemini := _GEMINI_SESSION.fullmatch(session.stem):
        return sorted(session.parent.glob(f"{gemini[1]}-*/*.jsonl"))
    return sorted((session.parent / session.stem / "subagents").rglob("agent-*.jsonl"))


def is_side_file(file: Path) -> bool:
    """Whether a file is one of the indexes and notes that a client keeps beside its logs."""
    if file.parent.name == "tool-results":
        return Path(f"{file.absolute().parents[1]}.jsonl").is_file()
    if file.name == "logs.json":
        return any(file.parent.glob("chats/session-*"))
    return file.name == "sessions-index.json" or file.match("agent-*.meta.json")
