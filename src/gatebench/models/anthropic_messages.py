"""Anthropic's Messages API."""

from gatebench.models.chat import Json, ModelError, Provider, Request, Send, Turn, one_request, tool_call
from gatebench.models.sdk import poster

_MAX_TOKENS = 4096  # required by the API; every Claude model accepts this much


def _connect(key: str, base_url: str | None, timeout: float) -> Send:
    import anthropic

    root = base_url and base_url.rstrip("/").removesuffix("/v1")
    client = anthropic.Anthropic(api_key=key, base_url=root, timeout=timeout, max_retries=0)
    return poster(anthropic, client, "/v1/messages")


def _encode(model: str, request: Request, temperature: float | None) -> Json:
    messages: list[Json] = [{"role": "user", "content": request.prompt}]
    for turn, outputs in request.history:
        results = [
            {
                "type": "tool_result",
                "tool_use_id": call.id,
                "content": (output.error or output.text),
                "is_error": bool(output.error),
            }
            for call, output in zip(turn.calls, outputs, strict=True)
        ]
        messages += [{"role": "assistant", "content": turn.native}, {"role": "user", "content": results}]
    body: Json = {"model": model, "max_tokens": _MAX_TOKENS, "messages": messages}
    if request.system:
        body["system"] = request.system
    if temperature is not None:
        body["temperature"] = temperature
    if request.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
    if request.schema:
        body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
    return body


def _decode(body: Json) -> Turn:
    if body.get("stop_reason") == "model_context_window_exceeded":
        raise ModelError("the context window is full")
    blocks = body["content"]
    usage = body.get("usage") or {}
    cached = usage.get("cache_read_input_tokens") or 0
    tokens = usage.get("input_tokens")
    if tokens is not None:
        tokens += cached + (usage.get("cache_creation_input_tokens") or 0)
    return Turn(
        "".join(block["text"] for block in blocks if block["type"] == "text"),
        tuple(
            tool_call(block.get("name"), block.get("input"), block.get("id"))
            for block in blocks
            if block["type"] == "tool_use"
        ),
        blocks,
        one_request(tokens, usage.get("output_tokens")),
        cached,
    )


PROVIDER = Provider(("ANTHROPIC_API_KEY",), "anthropic", _connect, _encode, _decode)
