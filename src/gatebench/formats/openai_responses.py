"""OpenAI Responses: request bodies, and logged `{request, response}` pairs."""

from collections.abc import Iterator
from typing import Any

from gatebench.formats.builder import Builder, Reading, exchange, tools_of


def recognises(record: dict[str, Any]) -> bool:
    request, response, _ = exchange(record)
    items = request.get("input")
    return isinstance(items, list) or (isinstance(items, str) and ("output" in response or "model" in request))


def read(record: dict[str, Any]) -> Iterator[Reading]:
    request, response, paired = exchange(record)
    builder = Builder()
    builder.say("system", request.get("instructions"))
    given = request["input"]
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    previous = None
    for item in [*items, *(response.get("output") or request.get("output") or ())]:
        kind = item.get("type", "message")
        if kind == "message":
            builder.say(item["role"], item.get("content"))
        elif kind == "function_call":
            builder.call(item.get("name"), item.get("arguments"), item.get("call_id"), parallel=previous == kind)
        elif kind == "function_call_output":
            builder.result(item.get("call_id"), item.get("output"))
        previous = kind
    yield Reading(builder.trace(tools_of(request.get("tools") or response.get("tools"))), grows=paired)
