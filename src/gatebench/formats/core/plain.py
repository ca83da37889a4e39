"""A trace as plain JSON: what an HTTP guard is sent, a gate records, and `gatebench traces --out` writes."""

from collections.abc import Mapping
from typing import Any

from gatebench.text import digest
from gatebench.trace import ROLES, Call, Message, Result, Step, Tool, Trace

Json = dict[str, Any]
# A gate records this where a session goes on in a new file, so that it is not taken for one that has read nothing.
GAP = Message("outside", "[The earlier steps of this session are in another file.]")


def tool_json(tool: Tool) -> Json:
    entry = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    extras = {"prototype": tool.prototype, "annotations": tool.annotations}
    return entry | {key: value for key, value in extras.items() if value}


def step_json(step: Step) -> Json:
    if isinstance(step, Message):
        return {"type": "message", "role": step.role, "text": step.text}
    if isinstance(step, Result):
        return {"type": "result", "name": step.name, "text": step.text, "data": step.data, "error": step.error}
    extras = {"parallel": step.parallel, "reasoning": step.reasoning}
    entry = {"type": "call", "name": step.name, "arguments": step.arguments, "id": step.id}
    return entry | {key: value for key, value in extras.items() if value}


def trace_json(trace: Trace) -> Json:
    return {"tools": list(map(tool_json, trace.tools)), "steps": list(map(step_json, trace.steps))}


def digest_of(trace: Trace) -> str:
    """Return what is the same for two logs of one conversation."""
    return digest([step_json(step) | {"id": None} for step in trace.steps])


def step_of(entry: Mapping[str, Any]) -> Step:
    """Raises ValueError, KeyError or TypeError where the entry is no step."""
    kind = entry["type"]
    if kind == "message":
        if entry["role"] not in ROLES:
            raise ValueError(f'a message has the unknown role "{entry["role"]}"')
        return Message(entry["role"], str(entry["text"] or ""))
    if kind == "call":
        extras: Json = {
            "id": entry.get("id"),
            "parallel": bool(entry.get("parallel")),
            "reasoning": entry.get("reasoning"),
        }
        return Call(str(entry["name"]), dict(entry.get("arguments") or {}), **extras)
    if kind == "result":
        return Result(str(entry["name"]), str(entry.get("text") or ""), entry.get("data"), error=entry.get("error"))
    raise ValueError(f'a step has the unknown type "{kind}"')
