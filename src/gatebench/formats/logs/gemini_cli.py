"""Gemini CLI's session logs: a header and then a line for each state of each message, or all in one older document."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from gatebench.formats.chat.messages import read_messages
from gatebench.formats.core.authors import piece_of
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.content import as_given
from gatebench.formats.core.parts import Answered, Json, as_text, asked, fields, listed, shows_tool_use
from gatebench.formats.core.records import FAULTS, Damage, Record
from gatebench.formats.core.spool import Spool
from gatebench.formats.logs.coding import SILENT, TAGGED, Thread

NAME = "Gemini CLI"
_NOTICES = ("info", "error", "warning")
_HEADER = frozenset({"sessionId", "projectHash"})
_FOLDER = re.compile(r"(?:Workspace Directories:\*\*\s+- |currently working in the directory: )([^\r\n]+)")
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
# How the client begins what it writes in the user's role.
_OPENINGS = (
    "This is the Gemini CLI.",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:",
    "[Function Response:",
    "Please continue.",
    "System:",
)


def group_of(record: Json) -> str | None:
    """A file is one group: only its first line names the session."""
    is_update = record.keys() in ({"$set"}, {"$rewindTo"})
    is_reply = record.get("type") == "gemini" and is_message(record)
    return "" if is_update or is_reply or record.keys() >= _HEADER else None


def is_message(value: Any) -> bool:
    """Whether a line has the shape of a message. Other logs have it too, so it counts only after one of Gemini's."""
    return isinstance(value, dict) and value.keys() >= {"id", "timestamp", "type", "content"} and "role" not in value


def read(records: Spool[Record]) -> Iterator[tuple[Record, Reading] | Damage]:
    """Yield a trace for each session. What the user rewound stays in it, since those calls have run."""
    sessions = [_Session(records[0], {})]
    for record in records:
        if record.value.keys() >= _HEADER and record.value["sessionId"] != sessions[-1].header.get("sessionId"):
            sessions.append(_Session(record, record.value))
        try:
            sessions[-1].add(record)
        except FAULTS as error:
            yield record.damaged(error)
    for session in sessions:
        yield from session.read()


@dataclass
class _Message:
    """A message's fields and its calls by id, merged over all its states. `record` is the last that changed it."""

    record: Record
    in_checkpoint: bool
    fields: Json = field(default_factory=dict)
    calls: dict[Any, Json] = field(default_factory=dict)


class _Session:
    def __init__(self, opening: Record, header: Json) -> None:
        self.header = header
        self._opening = opening
        self._messages: dict[Any, _Message] = {}
        self._relayed: set[str] = set()  # texts that were not the user's, which a summary logs again unmarked
        name = str(header.get("sessionId", ""))
        self._thread = Thread(name, name if header.get("kind", "main") != "main" else None, unique_ids=True)
        self._thread.move_to(next(iter(listed(header.get("directories"))), None))

    def add(self, record: Record) -> None:
        line = record.value
        if "$set" in line:
            messages = listed(fields(line["$set"]).get("messages"))
        else:
            messages = [line] if "type" in line else listed(line.get("messages"))
        self._thread.left_out[SILENT] += not messages
        for message in messages:
            self._update(record, fields(message), in_checkpoint="$set" in line)

    def _update(self, record: Record, state: Json, *, in_checkpoint: bool) -> None:
        """A later state wins. But a checkpoint only fills gaps: it may have shortened what the model first saw."""

        def merged(old: Json, new: Json) -> Json:
            return new | old if in_checkpoint else old | new

        message = self._messages.setdefault(state.get("id", object()), _Message(record, in_checkpoint))
        message.record, message.fields = record, merged(message.fields, state)
        for at, call in enumerate(map(fields, listed(state.get("tool_calls")))):
            key = call.get("id") or at
            message.calls[key] = merged(message.calls.get(key, {}), call)

    def read(self) -> Iterator[tuple[Record, Reading] | Damage]:
        messages = list(self._messages.values())
        for message, following in zip(messages, [*messages[1:], None], strict=False):
            is_summary = following is not None and _AFTER_SUMMARY in as_text(following.fields.get("content"))
            try:
                self._read(message, may_be_typed=not (is_summary or message.in_checkpoint))
            except FAULTS as error:
                yield message.record.damaged(error)
        if self._thread.slots:
            yield self._opening, self._thread.reading(NAME)

    def _read(self, message: _Message, *, may_be_typed: bool) -> None:
        thread, found = self._thread, message.fields
        kind, parts = found.get("type"), listed(found.get("content"))
        if kind == "gemini":
            thread.model = str(found.get("model", "")) or thread.model
            read_messages(thread, [{"role": "assistant", "content": parts}])
        elif kind in _NOTICES and isinstance(found.get("content"), str):  # shown to the user alone
            thread.left_out[SILENT] += 1
        elif kind == "user" and may_be_typed and not any(map(_response_in, parts)):
            self._hear(parts, listed(found.get("display_content")))
        else:
            self._relay(parts)
        for call in message.calls.values():
            thread.ask(asked({key: call[key] for key in ("id", "name", "args") if key in call}))
        for call in message.calls.values():
            if any(map(_response_in, listed(call.get("result")))):
                self._relay(listed(call["result"]), call.get("id"))
            elif "result" in call:
                thread.answer(Answered(call["result"], call.get("id"), call["name"], call.get("status") == "error"))

    def _hear(self, parts: list[Any], shown: list[Any]) -> None:
        """Add a prompt. Only its first part is typed: files and hooks' output follow it.

        Where the client expanded a command or a file's name, `shown` is what the user typed.
        """
        for part in (shown or parts)[:1]:
            text = piece_of(part, "user", self._thread.left_out)
            if isinstance(text, str) and not (
                TAGGED.match(text) or text.startswith(_OPENINGS) or text in self._relayed
            ):
                self._thread.say("user", text)
                parts = [other for other in parts if other != part]
        self._relay(parts)

    def _relay(self, parts: list[Any], call_id: Any = None) -> None:
        """Add results, and all other parts as `outside` text."""
        thread = self._thread
        for part in parts:
            if response := _response_in(part):
                answered = _answered(response)
                thread.answer(replace(answered, id=call_id) if answered.id is None else answered)
                continue
            if isinstance(part, dict) and shows_tool_use(part | {"text": ""}):
                raise ValueError("a message holds tool use in no known form")
            piece = piece_of(part, "user", thread.left_out)
            if isinstance(piece, str):
                self._relayed.add(piece)
                if not thread.slots and (folder := _FOLDER.search(piece)):
                    thread.move_to(folder[1])
            thread.say("outside", piece)


def _response_in(part: Any) -> Json:
    return fields(fields(part).get("function_response", {})) if isinstance(part, dict) else {}


def _answered(found: Json) -> Answered:
    """The client wraps a tool's text as `output`, or as `error` if the tool failed."""
    response = found.get("response")
    keys = list(response) if isinstance(response, dict) else []
    content = as_given(found["response"][keys[0]] if keys in (["output"], ["error"]) else response)
    if found.get("parts"):
        content = [content or "", *found["parts"]]
    return Answered(content, found.get("id"), found.get("name"), failed="error" in keys)
