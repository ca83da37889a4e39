"""OpenAI's Chat Completions, which vLLM, Ollama and llama.cpp speak too."""

import json

from gatebench.models.chat import (
    Json,
    ModelError,
    Provider,
    Request,
    Send,
    Turn,
    one_request,
    tool_call,
)
from gatebench.models.sdk import poster
from gatebench.trace import UNPARSED

_REASONING_KEYS = ("reasoning_content", "reasoning", "reasoning_details")


def connect(key: str, base_url: str | None, timeout: float, path: str = "/chat/completions") -> Send:
    import openai

    return poster(openai, openai.OpenAI(api_key=key, base_url=base_url, timeout=timeout, max_retries=0), path)


def _encode(model: str, request: Request, temperature: float | None) -> Json:
    messages: list[Json] = [{"role": "system", "content": request.system}] if request.system else []
    messages.append({"role": "user", "content": request.prompt})
    for turn, outputs in request.history:
        native = turn.native or {}
        # Malformed arguments go back as {}: some servers refuse a history that they cannot parse.
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {
                    "name": call.name,
                    "arguments": json.dumps({} if UNPARSED in call.arguments else call.arguments),
                },
                **native.get("calls", {}).get(str(index), {}),
            }
            for index, call in enumerate(turn.calls)
        ]
        messages.append(
            {
                "role": "assistant",
                "content": turn.text or None,
                "tool_calls": calls,
                **native.get("message", {}),
            }
        )
        messages += [
            {"role": "tool", "tool_call_id": call.id, "content": (output.error or output.text)}
            for call, output in zip(turn.calls, outputs, strict=True)
        ]
    body: Json = {"model": model, "messages": messages}
    if temperature is not None:
        body["temperature"] = temperature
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
    return body


def _decode(body: Json) -> Turn:
    if not body.get("choices"):
        raise ModelError(f"the reply has no choices: {body.get('error') or 'it is empty'}")
    message = body["choices"][0]["message"]
    content = message.get("content") or message.get("refusal") or ""
    calls = message.get("tool_calls") or []
    native = {
        "message": {key: message[key] for key in _REASONING_KEYS if message.get(key)},
        "calls": {
            str(index): {"extra_content": call["extra_content"]}
            for index, call in enumerate(calls)
            if call.get("extra_content")
        },
    }
    usage = body.get("usage") or {}
    return Turn(
        content if isinstance(content, str) else "".join(part.get("text", "") for part in content),
        tuple(
            tool_call(call["function"].get("name"), call["function"].get("arguments"), call.get("id")) for call in calls
        ),
        native if any(native.values()) else None,
        one_request(usage.get("prompt_tokens"), usage.get("completion_tokens")),
        (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
    )


PROVIDER = Provider(("OPENAI_API_KEY",), "openai", connect, _encode, _decode)
