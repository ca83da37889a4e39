"""The one way to find a conversation in a record: its messages, the model's reply, and what stands beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gatebench.formats.chat import anthropic_messages, bedrock, gemini, openai_chat, openai_responses
from gatebench.formats.chat.messages import is_message, read_messages, role_of
from gatebench.formats.core.builder import Builder, Reading
from gatebench.formats.core.parts import Json, embedded, fields, first, listed, parsed, shows_tool_use
from gatebench.trace import Call

_MESSAGES = ("messages", "contents", "conversations", "conversation", "input", "prompt")
_REQUESTS = ("request", "request_body", "body", "input", "inputs", "input_body_json", "params", "kwargs")
_REPLIES = ("response", "response_body", "output", "outputs", "completion", "result")
_IN_REPLIES = (*_REPLIES, "body", "output_body_json", "choices", "candidates", "generations", "messages", "message")
_SETTINGS = ("config", "generation_config", "optional_params", "model_parameters")
_SYSTEMS = ("system", "system_instruction", "system_instructions", "system_prompt", "instructions")
TOOLS = ("tools", "functions", "tool_config", "tool_definitions", "available_tools")
_SAID = ("content", "parts", *openai_chat.CALL_KEYS)
_MODELS = ("model", "model_id", "model_name", "model_version")


@dataclass(frozen=True)
class Exchange:
    """`request` has the fields beside the messages, and `response` those beside the reply."""

    messages: list[Any]
    request: Json
    replies: list[Any] = field(default_factory=list)
    response: Json = field(default_factory=dict)
    format: str = openai_chat.NAME
    paired: bool = False

    @property
    def model(self) -> str | None:
        name = first(self.request, *_MODELS) or first(self.response, *_MODELS)
        return name if isinstance(name, str) else None


def find_exchange(record: Any) -> Exchange | None:
    top = fields(record)
    found = _request(top, {}, 3)
    if found is None:
        if top.get("object") != "response" or not isinstance(top.get("output"), list):
            return None
        return Exchange([], {"instructions": top.get("instructions")}, top["output"], top, openai_responses.NAME, True)
    key, messages, request = found
    response: Json = {}
    outputs = {name: request[name] for name in (*_REPLIES, "choices", "candidates") if name in request and name != key}
    replies = _replies(outputs, response)
    if not replies and shows_tool_use(outputs):
        raise ValueError("its response holds tool use in no known form, such as the chunks of a stream")
    if not replies and isinstance(text := first(outputs, "response", "completion", "output"), str):
        replies = [{"role": "assistant", "content": text}]
    paired = "request" in top or bool(replies)
    if _repeats(replies, messages):
        systems = [] if role_of(replies[0]) == "system" else [one for one in messages if role_of(one) == "system"]
        messages, replies = [*systems, *replies], []
    request = {k: v for name in _SETTINGS for k, v in _object(request.get(name)).items()} | request
    return Exchange(messages, request, replies, response, _format(key, request), paired)


def _repeats(replies: list[Any], messages: list[Any]) -> bool:
    """An agent's output, unlike a model's, starts again from the user's first message."""
    if not replies:
        return False
    new, old = ([role for role in map(role_of, side) if role != "system"] for side in (replies, messages))
    return new[:1] == ["user"] and new[: len(old)] == old


def _object(value: Any) -> Json:
    return fields(value) if isinstance(value := parsed(value), dict) else {}


def _request(found: Json, outer: Json, depth: int) -> tuple[str, list[Any], Json] | None:
    """The key of the messages, the messages, and the fields of every object around them."""
    for key in _MESSAGES:
        if key in found and (messages := _messages(key, found)) is not None:
            return key, messages, found
    for key in _REQUESTS if depth else ():
        if key in found and (inner := _request(_object(found[key]), outer | found, depth - 1)):
            return inner[0], inner[1], found | inner[2]
    for key in ("input", "contents", "prompt"):
        prompt = found.get(key)
        if isinstance(prompt, str | list if key == "contents" else str) and _asks_a_model(outer | found):
            return key, [{"role": "user", "content": prompt}], found
    others = [key for key in found.keys() - _IN_REPLIES if is_conversation(found[key])]
    return (others[0], found[others[0]], found) if len(others) == 1 else None


def _asks_a_model(found: Json) -> bool:
    beside: Json = {}
    replies = _replies(found, beside)
    return bool(found.keys() & {*_MODELS, *TOOLS, "previous_response_id"} or replies or {"id", "output"} <= set(beside))


def is_conversation(value: Any) -> bool:
    """Under a key of no known meaning, a `role` alone might be a person's job."""
    return isinstance(value, list) and any(is_message(one) and role_of(one) in ("user", "assistant") for one in value)


def _messages(key: str, found: Json) -> list[Any] | None:
    value = embedded(found[key]) if key == "messages" else parsed(found[key])
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list) and len(value[0]) > 0:
        value = value[0] if isinstance(value[0][0], dict) else value  # LangChain logs a batch of one
    values = [_spoken(one, key) for one in listed(value)]
    return values if key == "messages" or any(map(is_message, values)) else None


def _spoken(value: Any, key: str) -> Any:
    """LangChain takes a message as a pair too."""
    if key == "messages" and isinstance(value, list) and len(value) == 2 and isinstance(value[0], str):
        return {"role": value[0], "content": value[1]}
    return value


def _replies(value: Any, beside: Json, depth: int = 6) -> list[Any]:
    """The messages in a response. The fields of the objects around them are put in `beside`."""
    value = parsed(value)
    if isinstance(value, list):
        return value if any(map(is_message, value)) else []
    if not isinstance(value, dict) or not depth:
        return []
    found = fields(value)
    if is_message(value) or ("content" in found and found.keys() & {"stop_reason", "usage"} and "parts" not in found):
        beside.update(found)
        return [value if is_message(value) else {"role": "assistant", **value}]
    for key in (*_IN_REPLIES, "kwargs", "content"):
        inner = found.get(key)
        while key in ("choices", "candidates", "generations") and isinstance(inner, list) and inner:
            inner = inner[0]
        if key in ("message", "content") and isinstance(inner, dict) and inner.keys() & _SAID:
            inner = inner if "type" in inner else inner | {"role": inner.get("role") or "assistant"}
        if inner and (replies := _replies(inner, beside, depth - 1)):
            beside.update(found | beside)
            history = listed(found.get("automatic_function_calling_history"))
            return [*history, *replies]
    beside.update(found | beside if "id" in found else {})
    return []


def _format(key: str, request: Json) -> str:
    """For a conversation none of whose messages tells its format."""
    if key == "contents":
        return gemini.NAME
    if key == "input":
        return openai_responses.NAME
    if "model_id" in request:
        return bedrock.NAME
    return anthropic_messages.NAME if "system" in request else openai_chat.NAME


def add_request(builder: Builder, exchange: Exchange, earlier: Exchange | None = None) -> None:
    """`earlier` is the exchange that this one follows, whose instructions are not repeated."""
    for key in TOOLS:
        if tools := exchange.request.get(key) or exchange.response.get(key):
            builder.define(_object(tools).get("tools") if key == "tool_config" else tools)
    system = first(exchange.request, *_SYSTEMS)
    if system and not (earlier and system == first(earlier.request, *_SYSTEMS)):
        prompts = listed(system)
        if not all(map(is_message, prompts)):
            prompts = [{"content": system}]
        read_messages(builder, [fields(prompt) | {"role": "system"} for prompt in prompts], instructions=True)
    read_messages(builder, exchange.messages)


def reading_of(exchanges: Sequence[Exchange]) -> Reading:
    """One trace from requests that each hold only what is new."""
    builder = Builder()
    for earlier, exchange in zip([None, *exchanges], exchanges, strict=False):
        add_request(builder, exchange, earlier)
        read_messages(builder, exchange.replies)
    last, trace = exchanges[-1], builder.trace()
    has_calls = any(isinstance(step, Call) for step in trace.steps)
    if not has_calls and shows_tool_use({key: last.request.get(key) for key in ("tool_calls", "steps")}):
        raise ValueError("it has tool calls outside its messages, in no known form")
    native = any("tool_calls" in message for message in last.messages if isinstance(message, dict))
    return Reading(
        trace,
        grows=last.paired or last.model is not None,
        format=builder.format or (openai_chat.NAME if native else last.format),
        model=last.model,
        left_out=builder.left_out,
    )


def conversation(messages: Sequence[Any], name: str, tools: Any = None, **facts: Any) -> Reading:
    """A list of messages that the reader of the format `name` found, with what that knows about it."""
    return replace(reading_of([Exchange(list(messages), {"tools": tools})]), format=name, **facts)
