"""Anthropic Messages: request bodies, and logged `{request, response}` pairs."""

from collections.abc import Iterator
from typing import Any

from gatebench.formats.builder import Builder, Reading, exchange, text_of, tools_of


def recognises(record: dict[str, Any]) -> bool:
    request, response, _ = exchange(record)
    if not isinstance(messages := request.get("messages"), list):
        return False
    contents = [message.get("content") for message in messages if isinstance(message, dict)]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    if any(isinstance(block, dict) and block.get("type") in ("tool_use", "tool_result") for block in blocks):
        return True
    speaks_openai = any(isinstance(message, dict) and "tool_calls" in message for message in messages)
    return not speaks_openai and ("system" in request or "content" in response)


def read(record: dict[str, Any]) -> Iterator[Reading]:
    request, response, paired = exchange(record)
    builder = Builder()
    builder.say("system", request.get("system"))
    for message in [
        *request["messages"],
        *([{"role": "assistant", **response}] if "content" in response else []),
    ]:
        content = message.get("content")
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        for block in blocks:
            if block.get("type") == "tool_result":
                text = text_of(block.get("content"))
                error = (text or "error") if block.get("is_error") else None
                builder.result(block.get("tool_use_id"), "" if error else text, error=error)
        builder.say(message["role"], content)
        for index, block in enumerate(block for block in blocks if block.get("type") == "tool_use"):
            builder.call(block.get("name"), block.get("input"), block.get("id"), parallel=index > 0)
    yield Reading(builder.trace(tools_of(request.get("tools"))), grows=paired)
