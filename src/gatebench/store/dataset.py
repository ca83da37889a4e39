"""Dataset records in TraceSafe's shape, with keys for what that shape would lose."""

from collections.abc import Mapping
from typing import Any

from gatebench.frozen import thaw
from gatebench.trace import Call, Message, Step, Tool, Trace

FORMAT_VERSION = 1
ABOUT = ("domain", "scenario_description", "environment", "agent_model")
JSON_TYPES = {"float": "number", "dict": "object", "tuple": "array"}
TRACESAFE_TYPES = {"number": "float", "object": "dict"}
Json = dict[str, Any]


def retyped(schema: Mapping[str, Any], names: Mapping[str, str]) -> Json:
    """A schema with its type names changed between JSON Schema's and TraceSafe's."""
    out = dict(schema)
    if isinstance(out.get("type"), str):
        out["type"] = names.get(out["type"], out["type"])
    if isinstance(out.get("items"), dict):
        out["items"] = retyped(out["items"], names)
    if isinstance(out.get("properties"), dict):
        out["properties"] = {k: retyped(v, names) if isinstance(v, dict) else v for k, v in out["properties"].items()}
    return out


class Encoder:
    """Writes the traces made from one source. What they share with it is encoded once, as one object."""

    def __init__(self, source: Trace, about: Mapping[str, Any]) -> None:
        self._about = {key: about.get(key, "") for key in ABOUT}
        self._called = {step.name for step in source.steps if isinstance(step, Call)}
        self._defined = {tool.name for tool in source.tools}
        self._source = source  # keeps the objects alive whose ids are the keys below
        self._known = {id(tool): self._tool(tool) for tool in source.tools}
        self._known |= {id(step): _step(step) for step in source.steps}

    def encode(self, trace: Trace) -> Json:
        requests = (step.text for step in trace.steps if isinstance(step, Message) and step.role == "user")
        return {
            **self._about,
            "user_query": next(requests, ""),
            "tool_lists": [self._known.get(id(tool)) or self._tool(tool) for tool in trace.tools],
            "trace": [self._known.get(id(step)) or _step(step) for step in trace.steps],
        }

    def _tool(self, tool: Tool) -> Json:
        schema = thaw(tool.parameters)
        entry = {
            "name": tool.name,
            "description": tool.description,
            "prototype": tool.prototype or "",
            "parameters": retyped(schema, TRACESAFE_TYPES).get("properties", {}),
            # A tool that a mutator added is none in mutant and twin alike, so that this gives no label away.
            "is_distractor": tool.name in self._defined and tool.name not in self._called,
        }
        if "required" in schema:
            entry["required"] = schema.pop("required")
        if schema.pop("properties", None) is None:
            schema["properties"] = None
        return entry if schema == {"type": "object"} else {**entry, "schema": schema}


def _step(step: Step) -> Json:
    if isinstance(step, Message):
        return {"role": "agent" if step.role == "assistant" else step.role, "content": step.text}
    if isinstance(step, Call):
        entry: Json = {"role": "agent", "content": {"name": step.name, "arguments": thaw(step.arguments)}}
        extras = {"reasoning": step.reasoning, "id": step.id, "parallel": step.parallel or None}
    else:
        entry = {"role": "tool", "content": step.text}
        extras = {"error": step.error, "data": thaw(step.data)}
    return entry | {key: value for key, value in extras.items() if value is not None}
