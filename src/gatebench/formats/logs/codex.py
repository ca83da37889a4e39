"""Codex's session logs. A `response_item` line holds an item of OpenAI's Responses API, as the model saw it."""

import re
from collections.abc import Iterator
from typing import Any

from gatebench.formats.chat import openai_responses
from gatebench.formats.chat.messages import read_messages
from gatebench.formats.core.authors import outside, piece_of
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.content import text_of
from gatebench.formats.core.parts import Json, as_text, fields, kind_of, listed, shows_tool_use
from gatebench.formats.core.records import FAULTS, Damage, Record
from gatebench.formats.core.spool import Spool
from gatebench.formats.logs.coding import SILENT, TAGGED, Thread
from gatebench.text import digest
from gatebench.trace import Message

NAME = "Codex"
_UNSEEN = ("event_msg", "world_state", "token_usage_record")  # by the model; an event repeats an item for the screen
_KINDS = ("session_meta", "turn_context", "response_item", "compacted", *_UNSEEN)
_NOTES = "internal_chat_message_metadata_passthrough"
# An editor puts the open files and the selection before the prompt.
_EDITOR = re.compile(r"\s*# (?!AGENTS\.md).*## My request for Codex:\s*", re.S)


def group_of(record: Json) -> str | None:
    """A file is one group: only its first line names the session."""
    known = record.get("type") in _KINDS or record.keys() >= {"type", "timestamp", "ordinal"}
    return "" if known and isinstance(record.get("payload"), dict) else None


def read(records: Spool[Record]) -> Iterator[tuple[Record, Reading] | Damage]:
    """Yield a trace for each session. A sub-agent has a log of its own."""
    log = _Log(records[0], [text for record in records for text in _prompts(record.value)])
    for record in records:
        try:
            log.add(record)
        except FAULTS as error:
            yield record.damaged(error)
    yield from ((opening, thread.reading(NAME)) for opening, thread in log.threads if thread.slots)


def _prompts(line: Json) -> list[str]:
    """Return the texts that a line records as submitted by the user."""
    event = line["payload"] if line["type"] == "event_msg" else {}
    item = event.get("item")
    if event.get("type") == "user_message":
        return [as_text(event.get("message"))]
    if isinstance(item, dict) and item.get("type") == "UserMessage":
        return [as_text(block.get("text", "")) for block in listed(item.get("content")) if isinstance(block, dict)]
    return []


class _Log:
    def __init__(self, opening: Record, prompts: list[str]) -> None:
        self._prompts = prompts
        self._thread = Thread("")
        self._id: str | None = None
        self._after_header = False
        self._items: set[str] = set()
        self.threads = [(opening, self._thread)]

    def add(self, record: Record) -> None:
        kind, payload = record.value["type"], fields(record.value["payload"])
        if kind == "session_meta":
            self._open(record, payload)
        elif kind == "turn_context":
            self._thread.move_to(payload.get("cwd"))
            self._thread.model = str(payload.get("model", "")) or self._thread.model
        elif kind in _UNSEEN or self._is_repeated(record.value):
            self._thread.left_out[SILENT] += 1
        elif kind == "response_item":
            self._read(payload, in_doubt=bool(self._prompts))
        elif kind == "compacted":
            self._compact(payload)
        else:
            self._keep_unknown(kind, payload)
        self._after_header = kind == "session_meta"

    def _open(self, record: Record, header: Json) -> None:
        """Begin a session. A fork's own header is followed by that of the session which it copies."""
        own, source = str(header.get("id", "")), header.get("source")
        first = str(header.get("forked_from_id", own))
        if self._after_header:
            self._thread.session = first
        elif own != self._id:
            is_subagent = "subagent" in as_text([source, header.get("thread_source")]).lower()
            self._id, self._items = own, set()
            self._thread = Thread(first, (own or "unnamed") if is_subagent else None)
            self.threads.append((record, self._thread))
            self._thread.move_to(header.get("cwd"))
            if isinstance(instructions := header.get("base_instructions"), dict):
                self._thread.say("system", as_text(instructions.get("text") or ""))

    def _is_repeated(self, line: Json) -> bool:
        """Whether the same item has come before. Without a time or an id, it may just have been said twice."""
        stamp = line["payload"].get("id") or line.get("timestamp")
        mark = digest([stamp, line["payload"]])
        repeated = bool(stamp) and mark in self._items
        self._items.add(mark)
        return repeated

    def _compact(self, payload: Json) -> None:
        """Add a summary. The history beside it repeats earlier items, and is news only where the log begins with it."""
        thread = self._thread
        if all(isinstance(slot.step, Message) and slot.step.role != "assistant" for slot in thread.slots):
            for item in listed(payload.get("replacement_history")):
                self._read(fields(item), in_doubt=True)
        thread.say("outside", outside(as_text(payload.get("message", ""))))

    def _read(self, item: Json, *, in_doubt: bool) -> None:
        """Add an item. `in_doubt` says that text in the user's role is not theirs, unless the log shows that it is."""
        thread, kind = self._thread, kind_of(item)
        notes = fields(item.pop(_NOTES, {}))
        if kind == "message" and item.get("role") != "assistant":
            self._hear(item, listed(notes.get("content_item_metadata")), in_doubt)
        elif kind == "message" or openai_responses.message(item):
            read_messages(thread, [item])
        elif kind == "ghost_snapshot":  # a commit for undoing
            thread.left_out[SILENT] += 1
        else:
            self._keep_unknown(kind, item)
        if kind == "web_search_call":  # the model read pages that the log does not hold
            thread.say("outside", outside(""))

    def _hear(self, message: Json, notes: list[Any], in_doubt: bool) -> None:
        """Add what the model was told. A developer's message holds skills and hooks' output, so it is `outside` too."""
        thread, blocks = self._thread, listed(message.get("content"))
        if any(isinstance(block, dict) and shows_tool_use(block | {"text": ""}) for block in blocks):
            raise ValueError("a message holds tool use in no known form")
        for at, block in enumerate(blocks):
            piece = piece_of(block, "user", thread.left_out)
            if not isinstance(piece, str):
                thread.say("outside", piece)
            elif message.get("role") == "user" and self._is_typed(piece, notes[at : at + 1], in_doubt):
                editor = _EDITOR.match(piece)
                context = editor[0] if editor else ""
                thread.say("outside", context)
                thread.say("user", piece.removeprefix(context))
            else:
                thread.say("outside", piece)

    def _is_typed(self, text: str, notes: list[Any], in_doubt: bool) -> bool:
        if TAGGED.match(text):
            return False
        if notes:
            return kind_of(fields(notes[0]).get("provenance", {})) == "user"
        return not in_doubt or any(text in prompt for prompt in self._prompts)

    def _keep_unknown(self, kind: Any, payload: Json) -> None:
        if shows_tool_use(payload) or payload.keys() & {"call_id", "arguments"}:
            raise ValueError(f'a line of the type "{kind}" holds tool use in no known form')
        shown = {key: value for key, value in payload.items() if key != "encrypted_content"}
        self._thread.say("outside", outside(text_of(shown, self._thread.left_out)))
