"""MCP's JSON-RPC messages, in the order in which they were sent."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from gatebench.formats.core.builder import Builder, Reading, Slot, call_of, result_of
from gatebench.formats.core.content import is_mcp_result
from gatebench.formats.core.parts import Answered, Asked, Json, as_text, fields
from gatebench.formats.core.records import FAULTS, Damage, Record
from gatebench.trace import Call

NAME = "MCP JSON-RPC"
_SHOWN = ("resources/read", "prompts/get", "tasks/result")  # no tool calls, yet a model reads their answers


def group_of(record: Json) -> str | None:
    return str(record.get("session_id") or record.get("sessionId") or "") if "jsonrpc" in record else None


def read(records: Iterable[Record]) -> Iterator[tuple[Record, Reading] | Damage]:
    """Yield a trace for each session."""
    session = None
    for record in records:
        if session and session.is_ended_by(record.value):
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
        self._suspended: list[Slot] = []  # calls for which the server asked for input

    def is_ended_by(self, message: Json) -> bool:
        """Whether a message opens another session. A client may discover at any time, but uses no id twice."""
        method = message.get("method")
        return method == "initialize" or (method == "server/discover" and str(message.get("id")) in self._open)

    def add(self, message: Json) -> None:
        if message.get("method"):
            self._request(message)
        else:
            self._response(message)

    def _request(self, message: Json) -> None:
        name, slot = message["method"], None
        self._builder.left_out["protocol messages"] += name not in ("tools/call", "tools/list", *_SHOWN)
        if name == "tools/call":
            params = fields(message["params"])
            name, slot = params.get("name"), self._slot_for(params, message.get("id"))
        if "id" in message:
            self._open.setdefault(str(message["id"]), []).append((name, slot))

    def _slot_for(self, params: Json, request_id: Any) -> Slot:
        """A call that is sent again, with the input that the server asked for, is still one call."""
        call = call_of(Asked(params.get("name"), params.get("arguments"), request_id))
        for slot in self._suspended if params.keys() & {"input_responses", "request_state"} else ():
            if isinstance(slot.step, Call) and replace(slot.step, id=call.id) == call:
                self._suspended.remove(slot)
                return slot
        self._builder.slots.append(slot := Slot(call))
        return slot

    def _response(self, message: Json) -> None:
        builder, result = self._builder, message.get("result")
        waiting = self._open.get(str(message.get("id"))) or [("", None)]
        calls = (at for at in reversed(range(len(waiting))) if waiting[at][1])
        name, slot = waiting.pop(next(calls, -1) if is_mcp_result(result) else -1)
        if isinstance(result, dict) and result.get("resultType") == "input_required":
            self._suspended += [slot] if slot else []
        elif slot or name in _SHOWN or (not name and is_mcp_result(result)):
            builder.fill(slot, result_of(name, _answered(message, result), builder.left_out))
        elif isinstance(result, dict):
            builder.define(result.get("tools"))
            builder.say("outside", as_text(result.get("instructions") or ""))

    def finished(self) -> Iterator[tuple[Record, Reading]]:
        if self._builder.slots:
            yield self._opening, Reading(self._builder.trace(), format=NAME, left_out=+self._builder.left_out)


def _answered(message: Json, result: Any) -> Answered:
    if "error" not in message:
        return Answered(result)
    error = fields(message["error"])
    return Answered("\n".join(as_text(error[key]) for key in ("message", "data") if key in error), failed=True)
