"""OpenAI chat: fine-tuning files, request bodies, and logged `{request, response}` pairs."""

from collections.abc import Iterator
from typing import Any

from gatebench.formats.builder import Builder, Reading, embedded, exchange, tools_of


def recognises(record: dict[str, Any]) -> bool:
    return "messages" in exchange(record)[0]


def read(record: dict[str, Any]) -> Iterator[Reading]:
    request, response, paired = exchange(record)
    builder = Builder()
    replies = [choice["message"] for choice in (response.get("choices") or [])[:1]]
    for message in [*embedded(request["messages"]), *replies]:
        if message["role"] in ("tool", "function"):
            builder.result(message.get("tool_call_id"), message.get("content"), name=message.get("name"))
            continue
        builder.say(message["role"], message.get("content") or message.get("refusal"))
        legacy = [message["function_call"]] if message.get("function_call") else []
        for index, call in enumerate(message.get("tool_calls") or legacy):
            function = call.get("function", call)
            builder.call(function.get("name"), function.get("arguments"), call.get("id"), parallel=index > 0)
    yield Reading(builder.trace(tools_of(request.get("tools") or request.get("functions"))), grows=paired)
