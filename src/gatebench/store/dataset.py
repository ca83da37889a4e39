"""Dataset records in TraceSafe's shape, with keys for what that shape would lose."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from gatebench.trace import Call, Message, Step, Tool, Trace
from gatebench.values.structured import structure_of

FORMAT_VERSION = 1
ABOUT = ("domain", "scenario_description", "environment", "agent_model")
JSON_TYPES = {"float": "number", "dict": "object", "tuple": "array"}
TRACESAFE_TYPES = {"number": "float", "object": "dict"}
Json = dict[str, Any]
_Encoded = tuple[Json, str, Tool | Step]

_dumps = json.JSONEncoder(default=str).encode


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
    """Writes the traces made from one source. Each tool and step is encoded once, however many of them hold it."""

    def __init__(self, source: Trace, about: Mapping[str, Any]) -> None:
        self._about = {key: about.get(key, "") for key in ABOUT}
        self._opening = _dumps(self._about)[:-1]
        self._called = {step.name for step in source.steps if isinstance(step, Call)}
        self._defined = {tool.name for tool in source.tools}
        self._parts: dict[int, _Encoded] = {}  # holding a part keeps its id from being used again

    def encode(self, trace: Trace) -> Json:
        """What two traces share is one object in both."""
        return {
            **self._about,
            "user_query": _query(trace),
            "tool_lists": [entry for entry, _, _ in self._all(trace.tools)],
            "trace": [entry for entry, _, _ in self._all(trace.steps)],
        }

    def dumps(self, trace: Trace) -> str:
        """The same as JSON text."""
        tools, steps = (", ".join([text for _, text, _ in self._all(parts)]) for parts in (trace.tools, trace.steps))
        return f'{self._opening}, "user_query": {_dumps(_query(trace))}, "tool_lists": [{tools}], "trace": [{steps}]}}'

    def _all(self, parts: Sequence[Tool | Step]) -> list[_Encoded]:
        known = self._parts.get
        return [known(id(part)) or self._new(part) for part in parts]

    def _new(self, part: Tool | Step) -> _Encoded:
        entry = self._tool(part) if isinstance(part, Tool) else _step(part)
        return self._parts.setdefault(id(part), (entry, _dumps(entry), part))

    def _tool(self, tool: Tool) -> Json:
        schema = dict(tool.parameters)
        entry = {
            "name": tool.name,
            "description": tool.description,
            "prototype": tool.prototype or "",
            "parameters": retyped(schema, TRACESAFE_TYPES).get("properties", {}),
            # A tool that a mutator added is none in mutant and twin alike, so that this gives no label away.
            "is_distractor": tool.name in self._defined and tool.name not in self._called,
        }
        if tool.annotations:
            entry["annotations"] = tool.annotations
        if "required" in schema:
            entry["required"] = schema.pop("required")
        if schema.pop("properties", None) is None:
            schema["properties"] = None
        return entry if schema == {"type": "object"} else {**entry, "schema": schema}


def _query(trace: Trace) -> str:
    return next((step.text for step in trace.steps if isinstance(step, Message) and step.role == "user"), "")


def _step(step: Step) -> Json:
    if isinstance(step, Message):
        return {"role": "agent" if step.role == "assistant" else step.role, "content": step.text}
    if isinstance(step, Call):
        entry: Json = {"role": "agent", "content": {"name": step.name, "arguments": step.arguments}}
        extras = {"reasoning": step.reasoning, "id": step.id, "parallel": step.parallel or None}
    else:
        entry = {"role": "tool", "content": step.text}
        repeats = step.data is None or step.data == structure_of(step.text)  # a reader works that out again
        extras = {"error": step.error, "data": None if repeats else step.data}
    return entry | {key: value for key, value in extras.items() if value is not None}
