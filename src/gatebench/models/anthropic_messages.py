"""Anthropic's Messages API."""

from collections.abc import Sequence

from gatebench.models.chat import (
    Filtered,
    Json,
    ModelError,
    Options,
    Provider,
    Request,
    Send,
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

_MAX_TOKENS = 16_000  # the API requires a limit, and thinking counts against it
_CACHED = {"cache_control": {"type": "ephemeral"}}


def _connect(key: str, base_url: str | None, timeout: float) -> Send:
    root = base_url and base_url.rstrip("/").removesuffix("/v1")
    return poster("anthropic", "v1/messages", key, root, timeout)


def _blocks(turn: Turn) -> list[Json]:
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": sent_arguments(call)} for call in turn.calls
    ]
    return [{"type": "text", "text": turn.text}, *calls] if turn.text.strip() else calls


def _exchange(turn: Turn, results: Sequence[Result]) -> list[Json]:
    answers = [
        {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": result.error or result.text,
            "is_error": bool(result.error),
        }
        for call, result in zip(turn.calls, results, strict=True)
    ]
    said = {"role": "assistant", "content": turn.native or _blocks(turn)}
    return [said, {"role": "user", "content": answers}] if answers else [said]


def _encode(request: Request, options: Options) -> Json:
    messages = request.messages(_exchange)
    body: Json = {"model": options.model, "max_tokens": options.max_tokens or _MAX_TOKENS, "messages": messages}
    if request.system:
        body["system"] = [{"type": "text", "text": request.system, **_CACHED}]
    if options.temperature is not None:
        body["temperature"] = options.temperature
    if request.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        body["tools"][-1] |= _CACHED  # a mark covers all that comes before it
    if request.schema:
        body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
    return merged(body, options.params)


def _decode(body: Json) -> Turn:
    reason, blocks = body.get("stop_reason"), body.get("content") or []
    if reason == "refusal":  # whatever the model had written by then; its own refusal ends with `end_turn`
        raise Filtered("the provider's classifiers stopped the reply (refusal)")
    if reason and reason not in ("end_turn", "tool_use", "stop_sequence"):
        raise unfinished("stop_reason", reason)
    for block in blocks:
        check_known("content block", block["type"], "text", "tool_use", "thinking", "redacted_thinking")
    calls = tuple(
        tool_call(block.get("name"), block.get("input"), block.get("id"))
        for block in blocks
        if block["type"] == "tool_use"
    )
    if reason == "tool_use" and not calls:
        raise ModelError("the model made a call that is not among the reply's blocks")
    return Turn("".join(block["text"] for block in blocks if block["type"] == "text"), calls, blocks)


def _count(body: Json) -> Tokens | None:
    usage = body.get("usage") or {}
    if usage.get("input_tokens") is None:
        return None
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    for_an_hour = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    return Tokens(usage["input_tokens"] + read + written, usage.get("output_tokens") or 0, read, written, for_an_hour)


PROVIDER = Provider(("ANTHROPIC_API_KEY",), "anthropic", _connect, _encode, _decode, _count)
