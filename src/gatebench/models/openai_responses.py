"""OpenAI's Responses API, used statelessly so that a fork can start from stored messages."""

from functools import partial

from gatebench.models.chat import Json, ModelError, Provider, Request, Turn, one_request, tool_call
from gatebench.models.openai_chat import connect


def _encode(model: str, request: Request, temperature: float | None) -> Json:
    items: list[Json] = [{"role": "user", "content": request.prompt}]
    for turn, outputs in request.history:
        items += turn.native
        items += [
            {"type": "function_call_output", "call_id": call.id, "output": (output.error or output.text)}
            for call, output in zip(turn.calls, outputs, strict=True)
        ]
    body: Json = {"model": model, "input": items, "store": False, "include": ["reasoning.encrypted_content"]}
    if request.system:
        body["instructions"] = request.system
    if temperature is not None:
        body["temperature"] = temperature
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
    return body


def _decode(body: Json) -> Turn:
    if body.get("error") or not body.get("output"):
        raise ModelError(f"the reply has no output: {body.get('error') or body.get('incomplete_details')}")
    items = body["output"]
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    usage = body.get("usage") or {}
    return Turn(
        "".join(part.get("text") or part.get("refusal") or "" for part in parts),
        tuple(
            tool_call(item.get("name"), item.get("arguments"), item.get("call_id"))
            for item in items
            if item["type"] == "function_call"
        ),
        items,
        one_request(usage.get("input_tokens"), usage.get("output_tokens")),
        (usage.get("input_tokens_details") or {}).get("cached_tokens") or 0,
    )


PROVIDER = Provider(("OPENAI_API_KEY",), "openai", partial(connect, path="/responses"), _encode, _decode)
