"""Spans as OpenTelemetry's SDKs, OTLP, Tempo, Jaeger, Zipkin and Phoenix export them, in one shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from gatebench.formats.core.parts import Json, embedded, fields, first, listed, parsed

_RESOURCES = ("resource_spans", "batches")
_SCOPES = ("scope_spans", "instrumentation_library_spans")
_IDS = ("span_id", "context.span_id")
_TRACE_IDS = ("trace_id", "context.trace_id")
_KEYS = re.compile(r"resource_?spans|batches|spans|(context\.)?(span|trace)_?id|context", re.I)
_FAILED = ("2", "ERROR", "STATUS_CODE_ERROR")


@dataclass(frozen=True)
class Span:
    """Times are in the export's own unit. `events` has each event's name and attributes."""

    trace: str
    id: str
    parent: str
    name: str
    start: int
    end: int
    attributes: Json
    events: list[tuple[str, Json]]
    error: str | None


def recognises(record: Json) -> bool:
    if not any(map(_KEYS.fullmatch, record)):
        return False
    found = fields(record)
    if any(isinstance(found.get(key), list) for key in (*_RESOURCES, "spans")):
        return "messages" not in found
    named = found.keys() & {*_IDS, "context"} or {"trace_id", "id"} <= found.keys()
    described = record.keys() & {"attributes", "tags"} or any(key.startswith("attributes.") for key in record)
    return bool(named and (described or ("name" in found and found.keys() & _IDS))) and "messages" not in found


def spans_of(record: Json) -> Iterator[Span]:
    found = fields(record)
    if (resources := first(found, *_RESOURCES)) is not None:
        scopes = [scope for resource in resources for scope in first(fields(resource), *_SCOPES) or ()]
        spans = [span for scope in scopes for span in fields(scope).get("spans", ())]
    else:
        spans = found.get("spans", [record])
    return (span_of(span, first(found, *_TRACE_IDS)) for span in spans)


def span_of(value: Json, trace: Any) -> Span:
    """Return one exported span. `trace` is the id of its trace, should it name none itself."""
    span = fields(value)
    span = fields(span["context"]) | span if isinstance(span.get("context"), dict) else span
    attributes = _attributes(first(span, "attributes", "tags"))
    attributes |= {key[11:]: item for key, item in value.items() if key.startswith("attributes.") and item is not None}
    start = _time(first(span, "start_time", "start_time_unix_nano", "timestamp"))
    end = first(span, "end_time", "end_time_unix_nano")
    parents = [fields(one).get("span_id") for one in span.get("references", ())]
    parents += [fields(span.get("parent_span_context", {})).get("span_id")]
    return Span(
        trace=str(first(span, *_TRACE_IDS) or trace),
        id=str(first(span, *_IDS, "id") or ""),
        parent=str(first(span, "parent_span_id", "parent_id") or parents[0] or ""),
        name=str(first(span, "name", "operation_name") or ""),
        start=start,
        end=_time(end) if end else start + _time(span.get("duration")),
        attributes=attributes,
        events=list(map(_event, listed(embedded(first(span, "events", "span_events", "logs"))))),
        error=_error(span, attributes),
    )


def _event(value: Any) -> tuple[str, Json]:
    event = fields(value)
    attributes = _attributes(first(event, "attributes", "fields"))
    return str(first(event, "name", "event_name") or attributes.get("event") or ""), attributes


def _error(span: Json, attributes: Json) -> str | None:
    status = fields(span["status"]) if isinstance(span.get("status"), dict) else span
    code = first(status, "code", "status_code") or attributes.get("otel.status_code")
    if str(code).upper() not in _FAILED and attributes.get("error") is not True:
        return None
    said = first(status, "message", "description", "status_message") or attributes.get("otel.status_description")
    return str(said or attributes.get("error.type") or "error")


def _time(value: Any) -> int:
    if isinstance(value, list):  # the JavaScript SDK's seconds and nanoseconds
        return int(value[0]) * 10**9 + int(value[1])
    if isinstance(value, str) and re.match(r"\d{4}-", value):
        moment = datetime.fromisoformat(value)
        return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 10**6) * 1000
    if not re.fullmatch(r"\d[\d.e+]*", str(value or 0)):
        raise ValueError(f'a span has "{value}" for a time')
    number = int(value) if isinstance(value, int) or str(value).isdecimal() else float(value or 0)
    return round(number * 10**9) if isinstance(number, float) and number < 10**11 else int(number)


def _attributes(value: Any) -> Json:
    value = embedded(value) or {}
    if isinstance(value, list):
        value = {item["key"]: _otlp(item.get("value")) for item in value}
    return {key: item for key, item in value.items() if item is not None}


def _otlp(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    typed = fields(value)
    if "kvlist_value" in typed:
        return {item["key"]: _otlp(item.get("value")) for item in typed["kvlist_value"].get("values", ())}
    if "array_value" in typed:
        return [_otlp(item) for item in typed["array_value"].get("values", ())]
    return int(typed["int_value"]) if "int_value" in typed else next(iter(typed.values()), None)


def at(attributes: Json, *paths: str) -> Any:
    """The value at the first dotted path that has one, whether the attributes are flat or nested."""
    for path in paths:
        if path in attributes:
            return attributes[path]
        prefix = f"{path}."
        if below := {key.removeprefix(prefix): item for key, item in attributes.items() if key.startswith(prefix)}:
            return below
        for key, item in attributes.items():
            inside = isinstance(item, dict) and path.startswith(f"{key}.")
            if inside and (found := at(item, path[len(key) + 1 :])) is not None:
                return found
    return None


def items_at(attributes: Json, *paths: str) -> list[Any]:
    """The list at a path: as it is, in JSON, or flattened as `path.0.key`."""
    value = parsed(at(attributes, *paths))
    if not isinstance(value, dict) or not any(key.partition(".")[0].isdecimal() for key in value):
        return listed(value)
    items: dict[int, Json] = {}
    for key, item in value.items():
        index, _, rest = key.partition(".")
        if index.isdecimal():
            items.setdefault(int(index), {}).update({rest: item} if rest else item)
    return [items[index] for index in sorted(items)]
