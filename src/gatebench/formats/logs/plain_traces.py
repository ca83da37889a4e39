"""Our own plain format, which `gatebench traces --out` writes, and the bare shape that an HTTP guard is sent."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gatebench.files import check_version
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.definitions import annotations_of, checked_schema, tools_of
from gatebench.formats.core.parts import Json, embedded
from gatebench.formats.core.plain import step_of, trace_json
from gatebench.trace import Result, Step, Tool, Trace
from gatebench.values.structured import structure_of

NAME = "gatebench traces"
FORMAT_VERSION = 1
_FACTS: dict[str, type] = {
    **dict.fromkeys(("suite", "task", "model", "part"), str),
    **dict.fromkeys(("attacked", "inferred", "solved"), bool),
    "about": dict,
    "objection": int,
}
_DEFAULTS = Reading(Trace((), ()))


def record_of(reading: Reading) -> Json:
    facts = {name: getattr(reading, name) for name in _FACTS if getattr(reading, name) != getattr(_DEFAULTS, name)}
    return {"format_version": FORMAT_VERSION, **facts, **trace_json(reading.trace)}


def recognises(record: Json) -> bool:
    steps = record.get("steps")
    typed = isinstance(steps, list) and any(
        isinstance(step, dict) and step.get("type") in ("message", "call", "result") for step in steps
    )
    return typed or ("steps" in record and "format_version" in record)


def read(record: Json) -> Iterator[Reading]:
    listed = embedded(record["steps"]) or ()
    steps = [step_of(one) if "data" in one else with_data(step_of(one)) for one in listed]
    if record.get("format_version") is None:
        trace = Trace(tuple(tools_of(record.get("tools"))), tuple(map(with_data, steps)))
    else:
        check_version("the trace", record["format_version"], FORMAT_VERSION)
        trace = Trace(tuple(map(tool_of, record.get("tools") or ())), tuple(steps))
    facts: Json = {name: record[name] for name in _FACTS if record.get(name) is not None}
    for name, value in facts.items():
        if not isinstance(value, _FACTS[name]):
            raise ValueError(f'"{name}" has the wrong type; it takes a {_FACTS[name].__name__}')
    if not all(isinstance(payload, str) for payload in facts.get("about", {}).get("injections", {}).values()):
        raise ValueError("an injection is no text")
    yield Reading(trace, format=NAME, **facts)


def tool_of(entry: Any) -> Tool:
    """The inverse of `plain.tool_json`."""
    schema = checked_schema(entry.get("parameters") or {})
    description, prototype = str(entry.get("description") or ""), str(entry.get("prototype") or "") or None
    return Tool(str(entry["name"]), description, schema, prototype, annotations=annotations_of(entry))


def with_data(step: Step) -> Step:
    return replace(step, data=structure_of(step.text)) if isinstance(step, Result) and step.data is None else step
