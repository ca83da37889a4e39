"""OpenTelemetry GenAI spans, flat or as OTLP JSON. Each model call's span holds a conversation so far."""

from collections.abc import Iterator, Sequence
from typing import Any

from gatebench.formats.builder import Builder, Reading, embedded, tools_of

Span = dict[str, Any]


def recognises(record: dict[str, Any]) -> bool:
    named = any(key in record for key in ("span_id", "spanId", "context"))
    return "resourceSpans" in record or isinstance(record.get("spans"), list) or (named and "attributes" in record)


def spans_of(record: dict[str, Any]) -> Iterator[Span]:
    """Each span's attributes, with its trace and its start."""
    scopes = [scope for resource in record.get("resourceSpans", ()) for scope in resource.get("scopeSpans", ())]
    for span in [span for scope in scopes for span in scope.get("spans", ())] or record.get("spans") or [record]:
        attributes = span.get("attributes") or {}
        if isinstance(attributes, list):
            attributes = _otlp({"kvlistValue": {"values": attributes}})
        yield {
            **{key: value for key, value in attributes.items() if key.startswith("gen_ai.")},
            "trace": str(span.get("trace_id") or span.get("traceId") or (span.get("context") or {}).get("trace_id")),
            "start": str(span.get("start_time") or span.get("startTimeUnixNano") or "").rjust(40),
        }


def _otlp(value: dict[str, Any]) -> Any:
    if "kvlistValue" in value:
        return {item["key"]: _otlp(item["value"]) for item in value["kvlistValue"].get("values", ())}
    if "arrayValue" in value:
        return [_otlp(item) for item in value["arrayValue"].get("values", ())]
    return int(value["intValue"]) if "intValue" in value else next(iter(value.values()), None)


def is_conversation(span: Span) -> bool:
    return "gen_ai.input.messages" in span and span.get("gen_ai.operation.name") != "invoke_agent"


def read_span(span: Span, siblings: Sequence[Span]) -> Reading:
    builder = Builder()
    builder.say("system", _parts(span.get("gen_ai.system_instructions")))
    for message in [
        *embedded(span["gen_ai.input.messages"]),
        *(embedded(span.get("gen_ai.output.messages")) or ()),
    ]:
        parts = message.get("parts") or []
        for part in parts:
            if part.get("type") == "tool_call_response":
                builder.result(part.get("id"), part.get("response", part.get("result")), name=part.get("name"))
        if message["role"] != "tool":
            builder.say(message["role"], parts or message.get("content"))
        for index, part in enumerate(part for part in parts if part.get("type") == "tool_call"):
            builder.call(part.get("name"), part.get("arguments"), part.get("id"), parallel=index > 0)
    # A result that no later model call was given is still in the tool's own span.
    later = [one for one in siblings if "gen_ai.tool.call.result" in one and one["start"] >= span["start"]]
    for call in builder.unanswered():
        for one in later:
            if one.get("gen_ai.tool.name") == call.name and one.get("gen_ai.tool.call.id", call.id) == call.id:
                builder.result(call.id, one["gen_ai.tool.call.result"], name=call.name)
                later.remove(one)
                break
    return Reading(builder.trace(tools_of(span.get("gen_ai.tool.definitions"))), grows=True)


def _parts(instructions: Any) -> Any:
    return embedded(instructions) if str(instructions).startswith("[{") else instructions
