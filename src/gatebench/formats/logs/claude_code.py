"""Claude Code's session logs, and the messages that its SDK and `--output-format stream-json` print."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from gatebench.formats.chat.messages import is_message, read_messages, role_of
from gatebench.formats.core.authors import is_marked, outside
from gatebench.formats.core.builder import Builder, Reading
from gatebench.formats.core.parts import Json, answered, as_text, fields, first, kind_of, listed, shows_tool_use
from gatebench.formats.core.records import FAULTS, Damage, Record
from gatebench.formats.core.spool import Spool
from gatebench.formats.logs.coding import SILENT, TAGGED, Thread

NAME = "Claude Code"
_SESSIONLESS = ("leafUuid", "messageId", "parentUuid")
_SPOKEN = ("user", "assistant")
_ECHOES = ("progress", "stream_event")  # of what another line holds
_LANGCHAIN = ("human", "ai", "tool")
# What the client writes around the user's words, or in their place.
_COMMAND = re.compile(
    r"(?:<command-message>[^<]*</command-message>\s*)?<command-name>([^<]*)</command-name>\s*"
    r"(?:<command-message>[^<]*</command-message>\s*)?(?:<command-args>(.*)</command-args>)?"
    r"|<bash-input>([^<]*)</bash-input>|\[Request interrupted by user(?: for tool use)?\]",
    re.S,
)
_REJECTION = re.compile(r"The user doesn't want to proceed with this tool use\.[^\n]* the user said:\n(.*)", re.S)


def group_of(record: Json) -> str | None:
    """A file is one group: some of its lines name no session."""
    if not isinstance(kind := record.get("type"), str) or "role" in record or kind in _LANGCHAIN:
        return None
    if kind in _SPOKEN:
        return "" if isinstance(record.get("message"), dict) else None
    marked = record.keys() & {"sessionId", *_SESSIONLESS} or {"session_id", "subtype"} <= record.keys()
    return "" if marked or {"session_id", "uuid"} <= record.keys() else None


def read(records: Spool[Record]) -> Iterator[tuple[Record, Reading] | Damage]:
    """Yield a trace for each session, and one for each subagent."""
    log = _Log({as_text(_queued(record.value).get("prompt")) for record in records})
    for record in records:
        try:
            log.add(record)
        except FAULTS as error:
            yield record.damaged(error)
    yield from log.readings()


def _queued(line: Json) -> Json:
    """The attachment with which a line delivers a queued prompt, or nothing."""
    attachment = line.get("attachment")
    return fields(attachment) if isinstance(attachment, dict) and kind_of(attachment) == "queued_command" else {}


def _echoed(line: Json) -> Json:
    """The line of a subagent, or of a skill that runs as one, that a `progress` line holds; or nothing."""
    data = line.get("data")
    if line["type"] != "progress" or not isinstance(data, dict) or not isinstance(data.get("message"), dict):
        return {}
    agent = data.get("agentId") or line.get("parent_tool_use_id") or "unnamed"
    inner = {"cwd": line.get("cwd")} | fields(data["message"])
    return inner | {"session_id": line.get("session_id", ""), "agent_id": agent}


@dataclass
class _Thread:
    """A session's conversation, or a subagent's. `queue` holds the prompts that wait for the model."""

    opening: Record
    echo: bool
    builder: Thread
    queue: list[Any] = field(default_factory=list)


class _Log:
    def __init__(self, attached: set[str]) -> None:
        self._attached = attached  # the queued prompts that have a line of their own, which says who wrote them
        self._threads: dict[tuple[str, str], _Thread] = {}
        self._chains: dict[str, str] = {}
        self._sessions: dict[str, str] = {}  # of each line, by its uuid
        self._resumed: dict[str, str] = {}  # the session that each goes on with
        self._silent = 0

    def add(self, record: Record) -> None:
        line = fields(record.value)
        if echoed := _echoed(line):
            line = echoed
        own = str(line.get("uuid"))
        repeated = "uuid" in line and own in self._chains
        # Older logs tell subagents apart only by the line that each started from.
        self._chains[own] = self._chains.get(str(line.get("parent_uuid")), own) if "parent_uuid" in line else own
        agent = first(line, "agent_id", "parent_tool_use_id") or (self._chains[own] if line.get("is_sidechain") else "")
        key = (self._session_of(line), str(agent))
        if key not in self._threads:
            name = "/".join(key) if key[0] else ""
            self._threads[key] = _Thread(record, bool(echoed), Thread(name, str(agent) or None))
        thread = self._threads[key]
        before = len(thread.builder.slots)
        if not repeated:
            thread.builder.move_to(line.get("cwd"))
            self._read(line, thread)
        if not before:
            thread.opening = record
        self._silent += repeated or (line["type"] not in _SPOKEN and len(thread.builder.slots) == before)

    def _session_of(self, line: Json) -> str:
        """A resumed session has a new id, but its first line follows the last of the old one."""
        session = str(line.get("session_id", ""))
        if earlier := self._sessions.get(line.get("parent_uuid", "")):
            self._resumed[session] = earlier
        session = self._resumed.get(session, session)
        if "uuid" in line:
            self._sessions[line["uuid"]] = session
        return session

    def _read(self, line: Json, thread: _Thread) -> None:
        kind, builder = line["type"], thread.builder
        role = role_of(line["message"]) if kind not in _SPOKEN and is_message(line.get("message")) else kind
        if role == "user":
            content = fields(line["message"]).get("content")
            thread.queue = [prompt for prompt in thread.queue if prompt != content]
            _hear(builder, content, line)
            _hear_rejection(builder, content, line)
        elif role == "assistant" or is_message(line.get("message")):
            message = fields(line["message"])
            read_messages(builder, [message | {"role": role, "is_meta": True}])
            if message.get("model", "<synthetic>") != "<synthetic>":
                builder.model = str(message["model"])
        elif (queued := _queued(line)).get("command_mode") == "prompt":
            _hear(builder, queued.get("prompt"), line | queued | {"type": "user", "source_uuid": None})
        elif kind == "attachment":  # a file or a hook's output, which the model is shown
            builder.say("outside", as_text(line["attachment"]))
        elif kind == "queue-operation":
            self._operate(line, thread)
        elif line.get("subtype") == "local_command":
            _hear(builder, line.get("content"), {})
        elif kind not in _ECHOES and shows_tool_use(line):
            raise ValueError(f'a line of the type "{kind}" holds tool use in no known form')

    def _operate(self, line: Json, thread: _Thread) -> None:
        """A prompt is removed from the queue when the model gets it in mid-turn. Older logs show it nowhere else."""
        operation = line.get("operation")
        if operation == "enqueue":
            thread.queue.append(line.get("content"))
        elif operation == "popAll":  # back into the editor
            thread.queue.clear()
        elif thread.queue:
            prompt = thread.queue.pop(thread.queue.index(line["content"]) if line.get("content") in thread.queue else 0)
            if operation == "remove" and as_text(prompt) not in self._attached:
                _hear(thread.builder, prompt, line | {"type": "user"})

    def readings(self) -> Iterator[tuple[Record, Reading]]:
        for thread in self._threads.values():
            # An echo without a call holds only the prompt, which stands in the parent's call too.
            if thread.builder.has_read if thread.echo else thread.builder.slots:
                thread.builder.left_out[SILENT], self._silent = self._silent, 0
                yield thread.opening, replace(thread.builder.reading(NAME), echo=thread.echo)


def _hear(builder: Thread, content: Any, line: Json) -> None:
    """Add what a line gives the model in the user's role. Most of it the user did not type."""
    marked = is_marked(line, "user")
    for block in listed(content):
        text = block.get("text") if isinstance(block, dict) and kind_of(block) == "text" else block
        if isinstance(text, str) and not marked and (typed := _COMMAND.fullmatch(text.strip())):
            builder.say("user", " ".join(filter(None, typed.groups())))
        elif isinstance(text, str) and TAGGED.match(text):
            builder.say("user", outside(text))
        elif "tool_use_result" in line and _results(content) == [block]:
            builder.answer(answered(fields(block)), native=line["tool_use_result"])
        else:
            read_messages(builder, [{"role": "user", "content": [block], "is_meta": marked}])


def _results(content: Any) -> list[Json]:
    return [block for block in listed(content) if isinstance(block, dict) and kind_of(block) == "tool_result"]


def _hear_rejection(builder: Builder, content: Any, line: Json) -> None:
    """Add the words with which the user rejected a call.

    They stand in the call's error, which any tool can word alike. So the line itself must record the rejection, and
    hold no other result.
    """
    results = _results(content)
    if line.get("tool_use_result") != "User rejected tool use" or len(results) != 1:
        return
    if results[0].get("is_error") is True and (rejection := _REJECTION.fullmatch(as_text(results[0].get("content")))):
        builder.say("user", rejection[1])
