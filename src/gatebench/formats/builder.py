"""What every reader shares: text from content, tool definitions, and the pairing of calls with results."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gatebench.models.chat import tool_call
from gatebench.trace import Call, Message, Result, Step, Tool, Trace

_ROLES: dict[str, Any] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "agent": "assistant",
    "model": "assistant",
}
_TEXT_BLOCKS = (None, "text", "input_text", "output_text", "refusal")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")


@dataclass(frozen=True)
class Reading:
    """A trace as a reader found it. `grows` marks a snapshot that a later record may continue."""

    trace: Trace
    suite: str | None = None
    attacked: bool = False
    grows: bool = False
    part: str = ""
    about: Mapping[str, Any] = field(default_factory=dict)


def text_of(content: Any) -> str:
    """Content as a string, as blocks or as null. Reasoning and images are left out."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(block, str) or _is_block(block) for block in content):
        texts = (block if isinstance(block, str) else _block_text(block) for block in content)
        return "\n".join(filter(None, texts))
    return (
        _block_text(content) if _is_block(content) and _block_text(content) else json.dumps(content, ensure_ascii=False)
    )


def _is_block(value: Any) -> bool:
    return isinstance(value, dict) and (isinstance(value.get("type"), str) or set(value) == {"text"})


def _block_text(block: Mapping[str, Any]) -> str:
    if block.get("type") in _TEXT_BLOCKS:
        return str(block.get("text") or block.get("content") or block.get("refusal") or "")
    return ""


def embedded(value: Any) -> Any:
    """A value that may have been saved as a JSON string."""
    return json.loads(value) if isinstance(value, str) and value.strip() else value or None


def tool_of(definition: Mapping[str, Any]) -> Tool:
    """A definition as OpenAI, Anthropic, MCP, Inspect or OpenTelemetry write it."""
    inner = definition["function"] if isinstance(definition.get("function"), dict) else definition
    name = inner.get("name") or (inner["type"] if inner.get("type", "function") != "function" else inner["name"])
    schema = next((embedded(inner[key]) for key in _SCHEMA_KEYS if inner.get(key)), None) or {}
    return Tool(str(name), str(inner.get("description") or ""), checked_schema(schema))


def checked_schema(schema: Any) -> dict[str, Any]:
    if not isinstance(schema, dict) or not isinstance(schema.get("properties") or {}, dict):
        raise ValueError("a tool's parameters are not a JSON Schema")
    clean = {key: value for key, value in schema.items() if value is not None}
    if not isinstance(clean.get("required", []), list):
        del clean["required"]
    if "properties" in clean:
        clean["properties"] = {k: v if isinstance(v, dict) else {} for k, v in (clean["properties"] or {}).items()}
    return clean


def tools_of(definitions: Any) -> list[Tool]:
    return [tool_of(definition) for definition in embedded(definitions) or ()]


class Builder:
    """Takes messages in a provider's order, and puts each result right after its call."""

    def __init__(self) -> None:
        self._slots: list[list[Step]] = []
        self._waiting: list[tuple[Call, list[Step]]] = []

    def say(self, role: str, content: Any) -> None:
        if (role := role.strip().lower()) not in _ROLES:
            raise ValueError(f'a message has the unknown role "{role}"')
        if text := text_of(content):
            self._slots.append([Message(_ROLES[role], text)])

    def call(self, name: Any, arguments: Any, call_id: Any, *, parallel: bool, reasoning: Any = None) -> None:
        if not isinstance(name, str):
            raise ValueError("a tool call has no name")
        values = tool_call(name, arguments, call_id).arguments
        call = Call(
            name,
            values,
            id=str(call_id) if call_id else None,
            parallel=parallel,
            reasoning=reasoning and str(reasoning),
        )
        self._slots.append([call])
        self._waiting.append((call, self._slots[-1]))

    def result(self, call_id: Any, content: Any, *, name: Any = None, error: Any = None, data: Any = None) -> None:
        """By id where ids agree; else it answers the latest turn's first unanswered call."""
        turn = max((at for at, (call, _) in enumerate(self._waiting) if not call.parallel), default=0)
        order = [*range(turn, len(self._waiting)), *range(turn)]
        index = next((at for at in order if call_id and self._waiting[at][0].id == str(call_id)), None)
        if index is None:
            index = next((at for at in order if not name or self._waiting[at][0].name == name), None)
        if index is None:
            self._slots.append([])
        call, slot = (Call(str(name or "")), self._slots[-1]) if index is None else self._waiting.pop(index)
        slot.append(Result(call.name, text_of(content), data, error=str(error) if error else None))

    def unanswered(self) -> list[Call]:
        return [call for call, _ in self._waiting]

    def trace(self, tools: Iterable[Tool]) -> Trace:
        if not self._slots:
            raise ValueError("it has no messages")
        return Trace(tuple(tools), tuple(step for slot in self._slots for step in slot))


def exchange(record: Mapping[str, Any]) -> tuple[Mapping[str, Any], Mapping[str, Any], bool]:
    """The request and response of a logged pair, or a bare request; and whether it was a pair."""
    if isinstance(record.get("request"), dict):
        response = record.get("response")
        return record["request"], response if isinstance(response, dict) else {}, True
    return (record["body"] if isinstance(record.get("body"), dict) else record), {}, False
