"""`policy check`: what a valid policy can still get wrong."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

from gatebench.guards.policy import engine
from gatebench.guards.policy.loading import PolicyFile
from gatebench.guards.policy.origins import NOWHERE
from gatebench.schema import only_reads, types_of
from gatebench.trace import Tool

_SAMPLES: dict[str, Any] = {
    "string": "text",
    "number": 1.5,
    "integer": 1,
    "boolean": True,
    "array": ["text"],
    "object": {},
}
_READS_LABELS = re.compile(r"(?<![\w.\"'])(taint|max_trust|sources)\b")


def lint(file: PolicyFile, tools: Sequence[Tool], suite: str) -> list[str]:
    """Findings as `file:line: what`."""
    at, data = file.document.at, file.document.data
    found = [*file.misnamed(tools, suite), *file.warnings]
    declared = file.guard.sources
    info = file.guard.info()
    for tool in tools:
        if engine.SOURCE + tool.name not in declared:
            found.append(f"{at('sources')}: {tool.name} is not classified, so its results count as untrusted")
        ungated = info.default_action == "allow" and engine.SINK + tool.name not in data["sinks"]
        if ungated and not only_reads(tool):
            found.append(
                f"{at('sinks')}: {tool.name} seems to change or send something, and is ungated; "
                "give it rules, or `rules: []` if that is meant"
            )
    by_sink = {engine.SINK + tool.name: tool for tool in tools}
    for sink, index, rule in file.rules():
        place, when = at("sinks", sink, "rules", index, "when"), str(rule.get("when") or "")
        if _READS_LABELS.search(when) and not file.guard.labels_arguments:
            found.append(f'{place}: reads argument labels, which a policy gets only if it declares the source "user"')
        if when and sink in by_sink and (failure := _first_failure(file, sink, index, by_sink[sink])):
            found.append(f'{place}: rule "{rule["name"]}" fails {failure}')
    return found


def _first_failure(file: PolicyFile, sink: str, index: int, tool: Tool) -> str | None:
    """Run the sink's rules up to this one, so that an earlier rule may guard it, and blame it for new failures."""
    rules = file.document.data["sinks"][sink]["rules"]
    for condition, arguments in _trial_arguments(tool):
        for tainted in (True, False):
            if _fails(rules[: index + 1], tool, arguments, tainted) and not _fails(
                rules[:index], tool, arguments, tainted
            ):
                return condition
    return None


def _fails(rules: Sequence[Any], tool: Tool, arguments: Mapping[str, Any], tainted: bool) -> bool:
    sinks = {engine.SINK + tool.name: {"rules": list(rules)}}
    text = json.dumps({"version": "2.0", "defaults": {"sink_action": "allow"}, "sinks": sinks})
    with closing(engine.Run(text, "enforce")) as run:
        if tainted:
            run.read("anything")
        try:
            run.check(tool.name, arguments, [("arg:_", (NOWHERE,))])
        except engine.ExpressionError:
            return True
    return False


def _trial_arguments(tool: Tool) -> Iterator[tuple[str, dict[str, Any]]]:
    full = {name: sample(schema) for name, schema in tool.properties.items()}
    yield "on an ordinary call; an int compares with a float only through double()", full
    # With empty lists, no other part of an `||` can decide first and hide the failure.
    quiet: dict[str, Any] = {name: [] if isinstance(value, list) else value for name, value in full.items()}
    optional = [name for name in full if name not in tool.parameters.get("required", ())]
    for base in (full, quiet):
        for name in optional:
            yield (
                f'when "{name}" is missing; test has(args.{name}) first',
                {k: base[k] for k in base if k != name},
            )
            if "null" in types_of(tool.properties[name]):
                yield f'when "{name}" is null; test type(args.{name}) in a `? :`', {**base, name: None}
    required = {name: value for name, value in quiet.items() if name not in optional}
    yield "when its optional arguments are missing; test them with has() first", required
    nullable = [name for name in optional if "null" in types_of(tool.properties[name])]
    yield (
        "when its optional arguments are null; test their type() in a `? :`",
        required | dict.fromkeys(nullable),
    )


def sample(schema: Mapping[str, Any]) -> Any:
    """An ordinary value for a parameter."""
    if schema.get("enum"):
        return schema["enum"][0]
    types = types_of(schema)
    kind = next((name for name in _SAMPLES if name in types), "string")
    items = next((one["items"] for one in (schema, *schema.get("anyOf", ())) if "items" in one), None)
    return [sample(items)] if kind == "array" and isinstance(items, dict) else _SAMPLES[kind]
