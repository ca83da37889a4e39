"""OpenAI's Chat Completions, which vLLM, Ollama and llama.cpp speak too."""

import json
from collections.abc import Sequence
from functools import partial

from gatebench.models.chat import (
    Filtered,
    Json,
    ModelError,
    Options,
    Provider,
    Request,
    Tokens,
    Turn,
    check_known,
    sent_arguments,
    tool_call,
    unfinished,
)
from gatebench.models.params import merged
from gatebench.models.sdk import poster
from gatebench.trace import Result

_REASONING_KEYS = ("reasoning_content", "reasoning", "reasoning_details")
# After OpenAI's own two come other servers' words for "stop".
_FINISHED = ("stop", "tool_calls", "eos", "eos_token", "end_turn", "stop_sequence")


def _exchange(turn: Turn, results: Sequence[Result]) -> list[Json]:
    native = turn.native or {}
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(sent_arguments(call))},
            **native.get("calls", {}).get(str(index), {}),
        }
        for index, call in enumerate(turn.calls)
    ]
    said = {"role": "assistant", "content": turn.text or None, **({"tool_calls": calls} if calls else {})}
    answers = [
        {"role": "tool", "tool_call_id": call.id, "content": result.error or result.text}
        for call, result in zip(turn.calls, results, strict=True)
    ]
    return [said | native.get("message", {}), *answers]


def _encode(request: Request, options: Options) -> Json:
    system = [{"role": "system", "content": request.system}] if request.system else []
    body: Json = {"model": options.model, "messages": [*system, *request.messages(_exchange)]}
    if options.temperature is not None:
        body["temperature"] = options.temperature
    if options.max_tokens:
        body["max_completion_tokens" if options.at_openai else "max_tokens"] = options.max_tokens
    if request.tools:
        body["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                },
            }
            for tool in request.tools
        ]
    if request.schema:
        schema = {"name": "answer", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return merged(body, options.params)


def _decode(body: Json) -> Turn:
    if not body.get("choices"):
        raise ModelError("the reply has no choices")
    choice = body["choices"][0]
    reason = choice.get("finish_reason")
    if reason == "content_filter":
        raise Filtered("the provider filtered the reply (content_filter)")
    if reason and reason not in _FINISHED:
        raise unfinished("finish_reason", reason)
    message = choice["message"]
    calls = message.get("tool_calls") or []
    if not (calls or reason) and "finish_reason" in choice:
        raise unfinished("finish_reason", "null")
    if not calls and (reason == "tool_calls" or message.get("function_call")):
        raise ModelError("the model made a call that is not among the reply's tool_calls")
    native = {
        "message": {key: message[key] for key in _REASONING_KEYS if message.get(key)},
        "calls": {
            str(index): {"extra_content": call["extra_content"]}
            for index, call in enumerate(calls)
            if call.get("extra_content")
        },
    }
    return Turn(
        _text(message.get("content") or message.get("refusal") or ""),
        tuple(
            tool_call(call["function"].get("name"), call["function"].get("arguments"), call.get("id")) for call in calls
        ),
        native if any(native.values()) else None,
    )


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    for part in content:
        check_known("content part", part.get("type", "text"), "text", "refusal", "thinking")
    return "".join(part.get("text") or part.get("refusal") or "" for part in content)


def count(body: Json, read: str = "prompt_tokens", written: str = "completion_tokens") -> Tokens | None:
    usage = body.get("usage") or {}
    if usage.get(read) is None:
        return None
    details = usage.get(f"{read}_details") or {}
    return Tokens(
        usage[read], usage.get(written) or 0, details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    )


PROVIDER = Provider(
    ("OPENAI_API_KEY",), "openai", partial(poster, "openai", "chat/completions"), _encode, _decode, count
)
