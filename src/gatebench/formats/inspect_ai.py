"""Inspect AI logs, as JSON or as `.eval` archives."""

from collections.abc import Iterator
from typing import Any

from gatebench.formats.builder import Builder, Reading, tools_of

_ATTACHMENT = "attachment://"


def recognises(record: dict[str, Any]) -> bool:
    return ("eval" in record and "samples" in record) or ("messages" in record and "epoch" in record)


def read(record: dict[str, Any]) -> Iterator[Reading]:
    for sample in record["samples"] or () if "eval" in record else [record]:
        attachments = sample.get("attachments") or {}
        builder = Builder()
        for message in _resolved(sample["messages"], attachments):
            if message["role"] == "tool":
                error = (message.get("error") or {}).get("message")
                builder.result(
                    message.get("tool_call_id"),
                    message.get("content"),
                    name=message.get("function"),
                    error=error,
                )
                continue
            builder.say(message["role"], message.get("content"))
            for index, call in enumerate(message.get("tool_calls") or ()):
                builder.call(call.get("function"), call.get("arguments"), call.get("id"), parallel=index > 0)
        events = [event for event in sample.get("events") or () if event.get("event") == "model"]
        tools = {tool.name: tool for event in events for tool in tools_of(_resolved(event.get("tools"), attachments))}
        yield Reading(builder.trace(tools.values()), part=f"sample {sample.get('id')}, epoch {sample.get('epoch')}")


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """Inspect stores a long text once, and refers to it."""
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    return value
