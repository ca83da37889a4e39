"""The Gemini Developer API, through google-genai."""

import json
from collections.abc import Sequence
from functools import partial

from gatebench.errors import InputError
from gatebench.models.chat import (
    Filtered,
    HttpError,
    Json,
    ModelError,
    Options,
    Provider,
    Request,
    Send,
    Tokens,
    Turn,
    sent_arguments,
    tool_call,
    unfinished,
)
from gatebench.models.params import merged, snake_case
from gatebench.trace import Call, Result
from gatebench.values.frozen import thaw

_SAFETY = (
    *("SAFETY", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "MODEL_ARMOR", "ESCALATION"),
)
_NOT_GEMINIS = "skip_thought_signature_validator"  # Google's stand-in signature for a call that Gemini did not make


def _connect(key: str, base_url: str | None, timeout: float) -> Send:
    import httpx2
    from google import genai
    from google.genai import errors, types
    from pydantic import ValidationError

    from gatebench.models.http import TimedClient, certificates

    options = types.HttpOptions(
        base_url=base_url,
        timeout=int(timeout * 1000),
        retry_options=types.HttpRetryOptions(attempts=1),
        httpx_client=TimedClient(timeout, partial(httpx2.AsyncClient, follow_redirects=True)),
        client_args={"verify": certificates()},  # for the other clients that the SDK makes
    )
    client = genai.Client(vertexai=False, api_key=key, http_options=options)

    def send(body: Json) -> Json:
        try:
            # The SDK's own reading of a reply drops the errors and the parts that it does not know.
            config = types.GenerateContentConfig(**body["config"], should_return_http_response=True)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"Gemini takes no such --param {problem['loc'][0]!r}: {problem['msg']}") from None
        try:
            response = client.models.generate_content(model=body["model"], contents=body["contents"], config=config)
        except errors.APIError as error:
            raise HttpError(error.code, str(error.details), getattr(error.response, "headers", None)) from None
        reply: Json = json.loads((response.sdk_http_response and response.sdk_http_response.body) or "")
        return reply

    return send


def _function_call(call: Call) -> Json:
    return {"name": call.name, "args": thaw(sent_arguments(call)), **({"id": call.id} if call.id else {})}


def _parts(turn: Turn) -> list[Json]:
    calls: list[Json] = [
        {"function_call": _function_call(call), "thought_signature": _NOT_GEMINIS} for call in turn.calls
    ]
    return [{"text": turn.text}, *calls] if turn.text else calls


def _exchange(turn: Turn, results: Sequence[Result]) -> list[Json]:
    parts = turn.native or _parts(turn)
    calls = [part["function_call"] for part in parts if "function_call" in part]
    answers = [
        {
            "function_response": {
                "id": call.get("id"),
                "name": call.get("name"),
                "response": {"error" if result.error else "output": result.error or result.text},
            }
        }
        for call, result in zip(calls, results, strict=True)
    ]
    said = {"role": "model", "parts": parts}
    return [said, {"role": "user", "parts": answers}] if answers else [said]


def _encode(request: Request, options: Options) -> Json:
    contents = request.messages(_exchange, lambda text: {"role": "user", "parts": [{"text": text}]})
    config: Json = {
        "system_instruction": request.system or None,
        "temperature": options.temperature,
        "max_output_tokens": options.max_tokens,
        "automatic_function_calling": {"disable": True},
    }
    if request.tools:
        declarations = [
            {
                "name": tool.name,
                "description": tool.description,
                "parameters_json_schema": thaw(tool.parameters),
            }
            for tool in request.tools
        ]
        # As `tools` they would be sent alike, but checked again for each request, at a third of the SDK's CPU time.
        config["http_options"] = {"extra_body": {"tools": [{"functionDeclarations": declarations}]}}
    if request.schema:
        config |= {"response_mime_type": "application/json", "response_json_schema": request.schema}
    params = {snake_case(key): thaw(value) for key, value in options.params.items() if key != "stream"}
    return {"model": options.model, "contents": contents, "config": merged(config, params)}


def _decode(body: Json) -> Turn:
    if blocked := (body.get("promptFeedback") or {}).get("blockReason"):
        raise Filtered(f"the provider filtered this request ({blocked})")
    if not body.get("candidates"):
        raise ModelError("the reply has no candidates")
    candidate = body["candidates"][0]
    reason = candidate.get("finishReason")
    if reason in _SAFETY:
        raise Filtered(f"the provider filtered the reply ({reason})")
    if reason and reason != "STOP":
        raise unfinished("finishReason", reason)
    calls, native = [], []
    for part in (candidate.get("content") or {}).get("parts") or []:
        kept = {snake_case(key): part[key] for key in ("text", "thought", "thoughtSignature") if key in part}
        if called := part.get("functionCall"):
            calls.append(tool_call(called.get("name"), called.get("args"), called.get("id")))
            kept["function_call"] = _function_call(calls[-1])
        elif "text" not in part and len(kept) < len(part):
            raise ModelError(f"the reply holds an unknown part: {', '.join(part)}")
        native += [kept] if kept else []
    return Turn("".join(part.get("text", "") for part in native if not part.get("thought")), tuple(calls), native)


def _count(body: Json) -> Tokens | None:
    counts = body.get("usageMetadata") or {}
    if counts.get("promptTokenCount") is None:
        return None
    written = (counts.get("candidatesTokenCount") or 0) + (counts.get("thoughtsTokenCount") or 0)
    return Tokens(counts["promptTokenCount"], written, counts.get("cachedContentTokenCount") or 0)


PROVIDER = Provider(("GOOGLE_API_KEY", "GEMINI_API_KEY"), "google", _connect, _encode, _decode, _count)
