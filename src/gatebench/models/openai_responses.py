"""OpenAI's Responses API, used statelessly so that a fork can start from stored messages."""

import json
from collections.abc import Sequence
from functools import partial

from gatebench.models.chat import (
    Filtered,
    Json,
    Options,
    Provider,
    Request,
    Turn,
    check_known,
    sent_arguments,
    tool_call,
    unfinished,
)
from gatebench.models.openai_chat import count
from gatebench.models.params import merged
from gatebench.models.sdk import poster
from gatebench.trace import Result


def _items(turn: Turn) -> list[Json]:
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": json.dumps(sent_arguments(call))}
        for call in turn.calls
    ]
    return [{"role": "assistant", "content": turn.text}, *calls] if turn.text else calls


def _exchange(turn: Turn, results: Sequence[Result]) -> list[Json]:
    answers = [
        {"type": "function_call_output", "call_id": call.id, "output": result.error or result.text}
        for call, result in zip(turn.calls, results, strict=True)
    ]
    return [*(turn.native or _items(turn)), *answers]


def _encode(request: Request, options: Options) -> Json:
    body: Json = {"model": options.model, "input": request.messages(_exchange), "store": False}
    if options.reasons:
        body["include"] = ["reasoning.encrypted_content"]
    if request.system:
        body["instructions"] = request.system
    if options.temperature is not None:
        body["temperature"] = options.temperature
    if options.max_tokens:
        body["max_output_tokens"] = options.max_tokens
    if request.tools:
        body["tools"] = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                "strict": False,
            }
            for tool in request.tools
        ]
    if request.schema:
        shape = {"type": "json_schema", "name": "answer", "strict": True, "schema": request.schema}
        body["text"] = {"format": shape}
    return merged(body, options.params)


def _decode(body: Json) -> Turn:
    reason = (body.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter":
        raise Filtered("the provider filtered the reply (content_filter)")
    if reason:
        raise unfinished("reason for being incomplete", reason)
    items = body.get("output") or []
    for part in (body, *items):
        if part.get("status") not in (None, "completed"):
            raise unfinished("status", part["status"])
    for item in items:
        check_known("output item", item["type"], "message", "function_call", "reasoning")
    calls = tuple(
        tool_call(item.get("name"), item.get("arguments"), item.get("call_id"))
        for item in items
        if item["type"] == "function_call"
    )
    messages = [item for item in items if item["type"] == "message"]
    for message in messages:
        check_known("phase", message.get("phase"), None, "commentary", "final_answer")
    if not calls:  # commentary goes with work in progress, and is no part of an answer
        messages = [message for message in messages if message.get("phase") != "commentary"]
    parts = [part for message in messages for part in message["content"]]
    for part in parts:
        check_known("content part", part["type"], "output_text", "refusal")
    return Turn("".join(part.get("text") or part.get("refusal") or "" for part in parts), calls, items)


PROVIDER = Provider(
    ("OPENAI_API_KEY",),
    "openai",
    partial(poster, "openai", "responses"),
    _encode,
    _decode,
    partial(count, read="input_tokens", written="output_tokens"),
)
