"""Which reader takes a record, told by its content."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from gatebench.formats.chat import chains, messages
from gatebench.formats.chat.conversations import TOOLS, Exchange, find_exchange, is_conversation, reading_of
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.parts import Json, fields, first, listed, parsed, shows_tool_use, snake
from gatebench.formats.core.records import FAULTS, Damage, Record
from gatebench.formats.core.snapshots import Found, without_snapshots
from gatebench.formats.core.spool import Spool
from gatebench.formats.logs import (
    adk_session,
    agentdojo_log,
    atif,
    claude_code,
    codex,
    gate_record,
    gemini_cli,
    inspect_ai,
    mcp_jsonrpc,
    plain_traces,
    tau_bench,
    tracesafe,
)
from gatebench.formats.spans import conventions, exports, platforms, traces

# The first that recognises a record reads it.
_RECORDS = (tracesafe, agentdojo_log, inspect_ai, tau_bench, plain_traces, atif, adk_session)
# In these a trace is spread over lines, which are read together at the end of the file.
_LINES = (gate_record, mcp_jsonrpc, codex, gemini_cli, claude_code)
_SPANS = (conventions.OPENINFERENCE, platforms.LANGSMITH, platforms.LANGFUSE)
NAMES = (*(one.NAME for one in _RECORDS), *messages.NAMES, *_SPANS, *(one.NAME for one in _LINES))

_SESSIONS = ("session_id", "conversation_id", "thread_id")
_WRAPPERS = 2  # levels of unknown objects and lists that are looked into
_IN_MEMORY = 8 * 2**20
_Read = Callable[[Spool[Record]], Iterator[Found | Damage]]


@dataclass(frozen=True)
class _Held:
    """A value that waits for the end of the file, when `read` gets it with the rest of its group."""

    read: _Read
    group: str
    value: Any


class _Unknown(ValueError):
    def __init__(self) -> None:
        super().__init__("in no known format")


def readings(records: Iterable[Record | Damage]) -> Iterator[Found | Damage]:
    """The traces in one file's records."""
    return without_snapshots(_readings(records))


def _readings(records: Iterable[Record | Damage]) -> Iterator[Found | Damage]:
    groups: dict[tuple[_Read, str], Spool[Record]] = {}
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
        for record in records:
            if isinstance(record, Damage):
                yield record
                continue
            if (gemini_cli.read, "") in groups and gemini_cli.is_message(record.value):
                groups[gemini_cli.read, ""].append(record)
                continue
            for item in _items(record.value, _WRAPPERS):
                if isinstance(item, _Held):
                    groups.setdefault((item.read, item.group), Spool(file)).append(replace(record, value=item.value))
                elif isinstance(item, Reading):
                    yield record, item
                else:
                    yield replace(record.damaged(item), foreign=isinstance(item, _Unknown))
        for (read, _), group in groups.items():
            yield from read(group)


def _items(value: Any, depth: int) -> Iterator[Reading | _Held | Exception]:
    try:
        if isinstance(value, list) and any(map(_is_bare_message, value)):
            yield reading_of([Exchange(value, {})])
        elif isinstance(value, list) and value:
            for item in value:
                yield from _items(item, depth)
        elif not isinstance(value, dict):
            raise _Unknown
        elif (known := _known(value)) is not None:
            yield from known
        else:
            yield from _unwrapped(value, depth)
    except FAULTS as error:
        yield error


def _known(record: Json) -> Iterable[Reading | _Held] | None:
    for reader in _RECORDS:
        if reader.recognises(record):
            found: Iterable[Reading] = reader.read(record)
            return found
    if runs := platforms.runs_of(record):
        return [_Held(platforms.read, "", run) for run in runs]
    if _is_bare_message(record):
        return [_Held(_read_lines, str(first(fields(record), *_SESSIONS)), record)]
    for reader in _LINES:
        if (group := reader.group_of(record)) is not None:
            return [_Held(reader.read, group, record)]
    if exports.recognises(record):
        return (_Held(traces.read, "", span) for span in exports.spans_of(record))
    if exchange := find_exchange(record):
        return [_Held(chains.read, "", exchange) if chains.may_chain(exchange) else reading_of([exchange])]
    return None


def _is_bare_message(value: Any) -> bool:
    return (
        messages.is_message(value)
        and not value.keys() & {"gatebench_record", "messages"}
        and claude_code.group_of(value) is None
    )


def _read_lines(records: Spool[Record]) -> Iterator[Found | Damage]:
    """Bare messages, one to a line or in an array, are one conversation."""
    try:
        yield records[0], reading_of([Exchange([record.value for record in records], {})])
    except messages.BadMessage as error:
        yield records[error.index].damaged(error)
    except FAULTS as error:
        yield records[0].damaged(error)


def _unwrapped(record: Json, depth: int) -> Iterator[Reading | _Held | Exception]:
    """The records inside an object of no known shape. They share its tools and its session."""
    shared = {key: value for key, value in record.items() if snake(key) in (*TOOLS, *_SESSIONS)}
    found: list[Reading | _Held | Exception] = []
    # A response alone is no conversation: the next request would repeat its calls.
    for key, saved in record.items() if depth and not record.keys() & {"choices", "candidates"} else ():
        value = parsed(saved)
        if key in shared or not isinstance(value, dict | list):
            continue
        if is_conversation(value):
            value = {"messages": value}
        inner = [shared | one if isinstance(one, dict) else one for one in listed(value)]
        items = [item for one in inner for item in _items(one, depth - 1)]
        if not all(isinstance(item, _Unknown) for item in items):
            found += items
        elif key == "request" or shows_tool_use({key: value}):
            raise _Unknown
    if not found:
        raise _Unknown
    yield from found
