import json
import threading

import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from google.genai import types
from helpers import DATA, needs_data, tool
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from gatebench import Call, Message, Result
from gatebench.models.chat import Options, Request, Turn
from gatebench.models.endpoint import PROVIDERS
from gatebench.models.throttle import Throttle

CALL = {"name": "look", "arguments": '{"where": "here"}'}
REPLIES = {
    "openai": {"choices": [{"message": {"tool_calls": [{"id": "1", "function": CALL}]}}]},
    "openai-responses": {"output": [{"type": "function_call", "call_id": "1", **CALL}]},
    "anthropic": {"content": [{"type": "tool_use", "id": "1", "name": "look", "input": {"where": "here"}}]},
    "google": {"candidates": [{"content": {"parts": [{"functionCall": {"name": "look", "args": {"where": "here"}}}]}}]},
}


def later_request(provider):
    wire = PROVIDERS[provider]
    history = [
        (wire.decode(REPLIES[provider]), [Result("look", "nothing")]),
        (Turn("There is nothing."), []),
        Message("user", "Look again."),
        (Turn("I will.", (Call("look", {"where": "there"}),)), [Result("look", "", error="too dark")]),
    ]
    request = Request("Be good.", "Look.", history, [tool("look", "Look.", where="string")], {"type": "object"})
    return json.loads(json.dumps(wire.encode(request, Options("model", 0.0, 100, at_openai=True))))


def consumed(value):
    """pydantic validates an Iterable only as it is read."""
    if isinstance(value, dict):
        return {key: consumed(item) for key, item in value.items()}
    return value if isinstance(value, str | int | float | None) else [consumed(item) for item in value]


@pytest.mark.parametrize(
    ("provider", "declared"),
    [
        ("openai", CompletionCreateParamsNonStreaming),
        ("openai-responses", ResponseCreateParamsNonStreaming),
        ("anthropic", MessageCreateParamsNonStreaming),
    ],
)
def test_requests_fit_their_sdks_types(provider, declared):
    body = later_request(provider)
    if provider == "anthropic":
        del body["temperature"]  # its SDK's types have dropped it; older models still take it
    adapter = TypeAdapter(declared)
    assert consumed(adapter.validate_python(body)) == body


def test_gemini_requests_fit_its_sdks_types():
    body = later_request("google")
    assert types.GenerateContentConfig.model_validate(body["config"]).temperature == 0
    (tools,) = body["config"]["http_options"]["extra_body"]["tools"]
    assert types.Tool.model_validate(tools).function_declarations[0].name == "look"
    contents = [types.Content.model_validate(content) for content in body["contents"]]
    assert contents[-1].parts[0].function_response.name == "look"


@needs_data
@pytest.mark.parametrize(("provider", "folder"), [("anthropic", "anthropic"), ("openai-responses", "openai_responses")])
def test_real_replies_decode_and_their_reasoning_goes_back_unchanged(provider, folder):
    wire = PROVIDERS[provider]
    for path in (DATA / "formats" / folder).glob("*.json"):
        reply = json.loads(path.read_text())[0]["response"]
        turn = wire.decode(reply)
        assert turn.calls and all(call.id and "_unparsed" not in call.arguments for call in turn.calls)
        assert wire.count(reply).output == reply["usage"]["output_tokens"]
        body = json.dumps(wire.encode(Request("", "Hi", [(turn, [Result("x", "x")] * len(turn.calls))]), Options("m")))
        assert all(json.dumps(block) in body for block in reply.get("output") or reply["content"])


def test_after_a_429_fewer_requests_are_let_through():
    throttle, entered = Throttle(), threading.Event()

    def enter():
        with throttle.slot():
            entered.set()

    with throttle.slot():
        throttle.slow_down(0)
        threading.Thread(target=enter).start()
        assert not entered.wait(0.2)
    assert entered.wait(5)
