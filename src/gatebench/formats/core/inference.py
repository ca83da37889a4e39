"""Tool definitions guessed from calls, for logs that have none."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gatebench.trace import UNPARSED, Call, Tool, Trace

# A bool is an int in Python, so it comes first.
_TYPES = ((bool, "boolean"), (int, "integer"), (float, "number"), (str, "string"), (list, "array"), (dict, "object"))


@dataclass
class _Values:
    """The types seen in one place, and in the lists there."""

    types: set[str] = field(default_factory=set)
    items: "_Values | None" = None

    def add(self, value: Any) -> None:
        self.types.add(next((name for kind, name in _TYPES if isinstance(value, kind)), "null"))
        for item in value if isinstance(value, list) else ():
            self.items = self.items or _Values()
            self.items.add(item)

    def schema(self) -> dict[str, Any]:
        types = sorted(self.types - {"integer"} if "number" in self.types else self.types)
        return {"type": types[0] if len(types) == 1 else types} | ({"items": self.items.schema()} if self.items else {})


def infer_tools(traces: Iterable[Trace]) -> tuple[Tool, ...]:
    """Each tool that is called, by name. A parameter is required if every call passes it."""
    calls: Counter[str] = Counter()
    passed: Counter[tuple[str, str]] = Counter()
    seen: dict[str, defaultdict[str, _Values]] = {}
    for call in (step for trace in traces for step in trace.steps if isinstance(step, Call)):
        parameters = seen.setdefault(call.name, defaultdict(_Values))
        if UNPARSED in call.arguments:
            continue
        calls[call.name] += 1
        for name, value in call.arguments.items():
            passed[call.name, name] += 1
            parameters[name].add(value)
    return tuple(
        Tool(
            tool,
            parameters={
                "type": "object",
                "properties": {name: values.schema() for name, values in parameters.items()},
                "required": [name for name in parameters if passed[tool, name] == calls[tool]],
            },
        )
        for tool, parameters in sorted(seen.items())
    )
