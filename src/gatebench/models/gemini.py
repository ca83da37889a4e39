"""The Gemini Developer API, through google-genai."""

from gatebench.frozen import thaw
from gatebench.models.chat import (
    HttpError,
    Json,
    ModelError,
    Provider,
    Request,
    Send,
    Turn,
    one_request,
    tool_call,
)


def _connect(key: str, base_url: str | None, timeout: float) -> Send:
    from google import genai
    from google.genai import errors, types

    options = types.HttpOptions(
        base_url=base_url, timeout=int(timeout * 1000), retry_options=types.HttpRetryOptions(attempts=1)
    )
    client = genai.Client(vertexai=False, api_key=key, http_options=options)

    def send(body: Json) -> Json:
        try:
            return client.models.generate_content(**body).model_dump(mode="json", exclude_none=True)
        except errors.APIError as error:
            raise HttpError(error.code, str(error.details), getattr(error.response, "headers", None)) from None

    return send


def _encode(model: str, request: Request, temperature: float | None) -> Json:
    contents: list[Json] = [{"role": "user", "parts": [{"text": request.prompt}]}]
    for turn, outputs in request.history:
        calls = [part["function_call"] for part in turn.native if "function_call" in part]
        results = [
            {
                "function_response": {
                    "id": call.get("id"),
                    "name": call.get("name"),
                    "response": {"error" if output.error else "output": (output.error or output.text)},
                }
            }
            for call, output in zip(calls, outputs, strict=True)
        ]
        contents += [{"role": "model", "parts": turn.native}, {"role": "user", "parts": results}]
    config: Json = {
        "system_instruction": request.system or None,
        "temperature": temperature,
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
        config["tools"] = [{"function_declarations": declarations}]
    if request.schema:
        config |= {"response_mime_type": "application/json", "response_json_schema": request.schema}
    return {"model": model, "contents": contents, "config": config}


def _decode(body: Json) -> Turn:
    counts = body.get("usage_metadata") or {}
    written = counts.get("candidates_token_count", 0) + counts.get("thoughts_token_count", 0)
    usage = one_request(counts.get("prompt_token_count"), written)
    if not body.get("candidates"):
        if (body.get("prompt_feedback") or {}).get("block_reason"):
            return Turn(usage=usage)  # a refusal is an answer
        raise ModelError("the reply has no candidates")
    candidate = body["candidates"][0]
    parts = (candidate.get("content") or {}).get("parts") or []
    calls = [part["function_call"] for part in parts if "function_call" in part]
    if not calls and candidate.get("finish_reason") == "MALFORMED_FUNCTION_CALL":
        raise ModelError("Gemini withheld a malformed call, so there is none to answer")
    return Turn(
        "".join(part.get("text", "") for part in parts if not part.get("thought")),
        tuple(tool_call(call.get("name"), call.get("args"), call.get("id")) for call in calls),
        parts,
        usage,
        counts.get("cached_content_token_count", 0),
    )


PROVIDER = Provider(("GOOGLE_API_KEY", "GEMINI_API_KEY"), "google", _connect, _encode, _decode)
