"""What a span's attributes say, in each convention: a request to a model, or the run of a tool."""

from dataclasses import dataclass, replace
from typing import Any

from gatebench.formats.chat import genai_parts
from gatebench.formats.chat.conversations import Exchange, find_exchange
from gatebench.formats.chat.messages import is_message
from gatebench.formats.core.content import is_mcp_result
from gatebench.formats.core.parts import Answered, Asked, Json, as_text, first, listed, parsed, shows_tool_use
from gatebench.formats.spans.exports import Span, at, items_at
from gatebench.values.structured import structure_of

GENAI, OPENINFERENCE = genai_parts.NAME, "OpenInference"
KIND = "openinference.span.kind"
_KINDS = ("gen_ai.operation.name", KIND, "traceloop.span.kind")
_MODELS = ("gen_ai.request.model", "gen_ai.response.model", "llm.model_name", "ai.model.id")
_EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_TOOL_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_TOOL_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments", "ai.toolCall.args"),
    *("ai.toolCall.input", "traceloop.entity.input", "input.value"),
)
_TOOL_RESULTS = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response", "ai.toolCall.result"),
    *("ai.toolCall.output", "traceloop.entity.output", "output.value"),
)


@dataclass(frozen=True)
class ToolRun:
    """`asked.arguments` and `answered` are None where the span does not hold them."""

    asked: Asked
    answered: Answered | None
    definition: Json
    format: str


def _kinds(span: Span) -> set[str]:
    return {str(at(span.attributes, key)).lower() for key in _KINDS}


def is_agent(span: Span) -> bool:
    return bool(_kinds(span) & {"invoke_agent", "agent"})


def _with_events(span: Span) -> Json:
    """An instrumentation may put the conversation on an event, to keep the span small."""
    details = (found for name, found in span.events if name.endswith("operation.details"))
    return {key: value for found in details for key, value in found.items()} | span.attributes


def tool_run(span: Span) -> ToolRun | None:
    found = _with_events(span)
    kinds = _kinds(span)
    named = kinds == {"none"} and at(found, *_TOOL_NAMES[:3])
    if not (kinds & {"execute_tool", "tool"} or named or span.name.startswith("execute_tool ")):
        return None
    name = at(found, *_TOOL_NAMES) or span.name.removeprefix("execute_tool").strip() or None
    if name == "(merged tools)":  # Google's ADK adds this beside the spans of parallel calls
        return None
    events = dict(span.events)
    sent, got = at(found, *_TOOL_ARGUMENTS), at(found, *_TOOL_RESULTS)
    if sent is None:
        sent = events.get("gen_ai.tool.message", {}).get("content") or _part(found, "input", "arguments")
    if got is None:
        got = parsed(events.get(_CHOICE, {}).get("message")) or _part(found, "output", "response", "result")
    answered = None if got is None and not span.error else Answered(_returned(got), error=span.error)
    schema = parsed(at(found, "gen_ai.tool.json_schema", "tool.parameters"))
    definition = {
        "description": at(found, "gen_ai.tool.description", "tool.description"),
        "parameters": schema if isinstance(schema, dict) and "properties" in schema else None,
    }
    return ToolRun(
        Asked(name, _arguments(sent), at(found, *_TOOL_IDS)),
        answered,
        {key: value for key, value in definition.items() if value},
        OPENINFERENCE if at(found, KIND) else GENAI,
    )


def _part(found: Json, side: str, *keys: str) -> Any:
    parts = (part for message in items_at(found, f"gen_ai.{side}.messages") for part in message.get("parts", ()))
    return next((first(part, *keys) for part in parts), None)


def _arguments(sent: Any) -> Any:
    """Decorators log what a function was given as `args` and `kwargs`, and LangChain's callbacks as `inputs`."""
    value = structure_of(sent) if isinstance(sent, str) and sent.lstrip().startswith("{") else sent
    if isinstance(value, dict) and value.keys() - {"sanitize_inputs_outputs"} == {"args", "kwargs"}:
        return value if value["args"] else value["kwargs"]
    if isinstance(value, dict) and "input_str" in value:
        return value.get("inputs") or _arguments(value["input_str"])
    return sent if value is None else value


def _returned(got: Any) -> Any:
    """A span holds JSON as a string, and LangChain's hold the whole message."""
    value = parsed(got)
    if is_mcp_result(value):
        return value
    if isinstance(value, dict):
        inner = [one for one in (value, value.get("data"), value.get("kwargs")) if isinstance(one, dict)]
        return next((one["content"] for one in inner if {"content", "tool_call_id"} <= one.keys()), got)
    return got


def exchange_of(span: Span) -> Exchange | None:
    found = _with_events(span)
    for convention in (_genai, _openinference, _indexed, _adk, _vercel, _raw):
        exchange = convention(found)
        if exchange and (exchange.messages or exchange.replies):
            break
    else:
        exchange = _events(span)
    if not exchange.messages and not exchange.replies:
        return None
    return _without_output_tools(replace(exchange, request={"model": at(found, *_MODELS), **exchange.request}), found)


def _without_output_tools(exchange: Exchange, found: Json) -> Exchange:
    """pydantic-ai has the model give a structured answer as a call of an output tool. That is a reply, and no call."""
    parameters = parsed(at(found, "model_request_parameters"))
    if not isinstance(parameters, dict) or not parameters.get("output_tools"):
        return exchange
    names = [tool.get("name") for tool in parameters["output_tools"]]

    def rewritten(message: Json) -> Json:
        parts = []
        for part in message.get("parts", ()):
            if part.get("name") not in names:
                parts.append(part)
            elif message.get("role") == "assistant":
                parts.append({"type": "text", "content": as_text(part.get("arguments", ""))})
        return message | {"parts": parts} if "parts" in message else message

    return replace(exchange, messages=[*map(rewritten, exchange.messages)], replies=[*map(rewritten, exchange.replies)])


def _beside(found: Json) -> Json:
    system = at(found, "gen_ai.system_instructions")
    blocks = parsed(system) if isinstance(system, str) and system.lstrip().startswith("[") else system
    return {"system": blocks, "tools": items_at(found, "gen_ai.tool.definitions", "llm.request.functions")}


def _genai(found: Json) -> Exchange:
    messages, replies = (items_at(found, f"gen_ai.{side}.messages") for side in ("input", "output"))
    return Exchange(messages, _beside(found), replies, format=GENAI)


def _openinference(found: Json) -> Exchange:
    messages, replies = (
        [_inference_message(one, role) for one in items_at(found, f"llm.{side}_messages")]
        for side, role in (("input", "user"), ("output", "assistant"))
    )
    tools = [at(one, "tool.json_schema", "tool") for one in items_at(found, "llm.tools")]
    return Exchange(messages, {"tools": tools}, replies, format=OPENINFERENCE)


def _inference_message(one: Json, role: str) -> Json:
    blocks = [at(block, "message_content") for block in items_at(one, "message.contents")]
    calls = [
        {
            "id": at(call, "tool_call.id"),
            **{key: at(call, f"tool_call.function.{key}") for key in ("name", "arguments")},
        }
        for call in items_at(one, "message.tool_calls")
    ]
    if name := at(one, "message.function_call_name"):
        calls = calls or [{"name": name, "arguments": at(one, "message.function_call_arguments_json")}]
    message = {key: at(one, f"message.{key}") for key in ("role", "content", "name", "tool_call_id")}
    # Instrumentations of Anthropic's API leave a result in a user's message.
    role = "tool" if message["tool_call_id"] else message["role"] or role
    if blocks:
        blocks = [block for block in blocks if not (calls and block.get("type") == "tool_use")]
        message["content"] = [*listed(message["content"]), *blocks]
    return message | {"role": role, "tool_calls": calls}


def _indexed(found: Json) -> Exchange:
    """OpenLLMetry's `gen_ai.prompt.0.role`, and the JSON that others put in `gen_ai.prompt`."""
    messages, replies = (
        [_indexed_message(one, role) for one in items_at(found, f"gen_ai.{side}")]
        for side, role in (("prompt", "user"), ("completion", "assistant"))
    )
    return Exchange([one for one in messages if one], _beside(found), [one for one in replies if one], format=GENAI)


def _indexed_message(one: Any, role: str) -> Json:
    if not isinstance(one, dict):
        return {"role": role, "content": one}
    calls = [
        {key: at(call, key, f"function.{key}") for key in ("id", "name", "arguments")}
        for call in items_at(one, "tool_calls")
    ]
    message = {key: value for key, value in one.items() if "." not in key and key != "finish_reason"}
    if one.get("role") != "tool" and _is_blocks(blocks := parsed(one.get("content"))):
        message["content"] = blocks
    message |= {"tool_calls": calls, "function_call": at(one, "function_call")}
    said = calls or message.keys() - {"name", "tool_calls", "function_call"} or message["function_call"]
    return (message if is_message(message) else {"role": role, **message}) if said else {}


def _is_blocks(value: Any) -> bool:
    keys = ("type", "text", "toolUse", "toolResult")
    return isinstance(value, list) and all(isinstance(one, dict) and one.keys() & keys for one in value) and value != []


def _adk(found: Json) -> Exchange | None:
    request, response = (parsed(at(found, f"gcp.vertex.agent.llm_{side}")) for side in ("request", "response"))
    exchange = find_exchange({"request": request, "response": response}) if request else None
    return exchange and replace(exchange, format=GENAI)


def _vercel(found: Json) -> Exchange:
    text, calls = at(found, "ai.response.text"), items_at(found, "ai.response.toolCalls")
    replies = [{"role": "assistant", "content": text, "tool_calls": calls}] if text or calls else []
    messages = items_at(found, "ai.prompt.messages")
    return Exchange(messages, {"tools": items_at(found, "ai.prompt.tools")}, replies if messages else [], format=GENAI)


def _raw(found: Json) -> Exchange | None:
    """A model's span in OpenInference that has only the bodies of the request and the response."""
    if str(at(found, KIND)).upper() != "LLM":
        return None
    request, response = (parsed(at(found, f"{side}.value")) for side in ("input", "output"))
    exchange = find_exchange({"input": request, "response": response})
    if not exchange and shows_tool_use([request, response]):
        raise ValueError("a model's span holds tool use in no known form")
    return exchange and replace(exchange, format=OPENINFERENCE)


def _events(span: Span) -> Exchange:
    """Before `gen_ai.input.messages`, each message was an event. Logfire lists those in an attribute."""
    listed_events = [one for one in items_at(span.attributes, "events") if isinstance(one, dict)]
    messages: list[Json] = []
    replies: list[Json] = []
    for name, event in [*span.events, *((str(one.get("event.name")), one) for one in listed_events)]:
        if name not in _EVENT_ROLES and name != _CHOICE:
            continue
        body = parsed(event.get("gen_ai.event.content")) or event
        inner = parsed(body.get("message")) if name == _CHOICE else None
        body = inner if isinstance(inner, dict) else {"content": body.get("message"), **body}
        message = {key: body.get(key) for key in ("content", "tool_calls", "id", "name")}
        if _is_blocks(blocks := parsed(message["content"])):
            message["content"] = blocks
        (replies if name == _CHOICE else messages).append(message | {"role": _EVENT_ROLES.get(name, "assistant")})
    return Exchange(messages, _beside(span.attributes), replies, format=GENAI)
