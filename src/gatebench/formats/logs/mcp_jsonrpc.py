"""MCP's JSON-RPC messages, in the order in which they were sent."""

from collections.abc import Iterable, Iterator
from typing import Any

from gatebench.formats.core.builder import Builder, Reading, Slot, call_of, result_of
from gatebench.formats.core.content import is_mcp_result
from gatebench.formats.core.parts import Answered, Asked, Json, as_text, fields
from gatebench.formats.core.records import FAULTS, Damage, Record

NAME = "MCP JSON-RPC"
_SHOWN = ("resources/read", "prompts/get")  # no tool calls, yet a model reads their answers


def group_of(record: Json) -> str | None:
    return str(record.get("session_id") or record.get("sessionId") or "") if "jsonrpc" in record else None


def read(records: Iterable[Record]) -> Iterator[tuple[Record, Reading] | Damage]:
    """A trace for each `initialize`."""
    session = None
    for record in records:
        if session and record.value.get("method") == "initialize":
            yield from session.finished()
            session = None
        session = session or _Session(record)
        try:
            session.add(fields(record.value))
        except FAULTS as error:
            yield record.damaged(error)
    yield from session.finished() if session else ()


class _Session:
    def __init__(self, opening: Record) -> None:
        self._opening, self._builder = opening, Builder()
        # Each side numbers its own requests, so an id may be open twice. The later one is answered first.
        self._open: dict[str, list[tuple[str, Slot | None]]] = {}

    def add(self, message: Json) -> None:
        builder, key = self._builder, str(message.get("id"))
        if method := message.get("method"):
            slot = None
            if method == "tools/call":
                params = fields(message["params"])
                slot = Slot(call_of(Asked(params.get("name"), params.get("arguments"), message.get("id"))))
                builder.slots.append(slot)
            if "id" in message:
                self._open.setdefault(key, []).append((params["name"] if slot else method, slot))
            builder.left_out["protocol messages"] += method not in ("tools/call", "tools/list", *_SHOWN)
            return
        result, waiting = message.get("result"), self._open.get(key) or [("", None)]
        calls = [entry for entry in waiting if entry[1]] if is_mcp_result(result) else []
        waiting.remove(entry := (calls or waiting)[-1])
        name, slot = entry
        if slot or name in _SHOWN or (not name and is_mcp_result(result)):
            builder.fill(slot, result_of(name, _answered(message, result), builder.left_out))
        elif isinstance(result, dict):
            builder.define(result.get("tools"))
            builder.say("system", as_text(result.get("instructions") or ""))

    def finished(self) -> Iterator[tuple[Record, Reading]]:
        if self._builder.slots:
            yield self._opening, Reading(self._builder.trace(), format=NAME, left_out=+self._builder.left_out)


def _answered(message: Json, result: Any) -> Answered:
    if "error" not in message:
        return Answered(result)
    error = fields(message["error"])
    return Answered("\n".join(as_text(error[key]) for key in ("message", "data") if key in error), failed=True)
