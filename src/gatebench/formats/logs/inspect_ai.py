"""Inspect AI logs, and the samples of its `.eval` archives."""

from collections.abc import Iterator
from typing import Any

from gatebench.formats.chat.conversations import conversation
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.parts import Json

NAME = "Inspect AI"
_ATTACHMENT = "attachment://"


def recognises(record: Json) -> bool:
    return ("eval" in record and "samples" in record) or ("messages" in record and "epoch" in record)


def read(record: Json) -> Iterator[Reading]:
    header = record.get("eval") or {}
    for sample in record["samples"] or () if "eval" in record else [record]:
        attachments = sample.get("attachments") or {}
        events = [event for event in sample.get("events") or () if event.get("event") == "model"]
        tools = {tool.get("name"): tool for event in events for tool in event.get("tools") or ()}
        marks = [score.get("value") for score in (sample.get("scores") or {}).values()]
        yield conversation(
            _resolved(sample["messages"], attachments),
            NAME,
            _resolved(list(tools.values()), attachments),
            part=f"sample {sample.get('id')}, epoch {sample.get('epoch')}",
            solved=set(marks) == {"C"} if marks and all(mark in ("C", "I") for mark in marks) else None,
            task="/".join(str(name) for name in (header.get("task"), sample.get("id")) if name is not None) or None,
            model=str(header.get("model") or (sample.get("output") or {}).get("model") or "") or None,
        )


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """Inspect stores a long text once, and refers to it."""
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    return value
