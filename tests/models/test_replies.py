"""What counts as an answer, and what each kind of failure becomes."""

import pickle

import pytest
from loopback import Raw, Say

from gatebench import InputError
from gatebench.models.chat import Filtered, ModelError, NoCredit, Request

CHAT, RESPONSES, CLAUDE, GEMINI = "gpt-5.4-mini", "openai-responses/gpt-5.5", "claude-haiku-4-5", "gemini-2.5-flash"
USAGE = {"input_tokens": 1000, "output_tokens": 50}
CALL = {"name": "look", "arguments": "{}"}
TEXT = {"type": "text", "text": "I"}
USE = {"type": "tool_use", "id": "1", "name": "look", "input": {}}
SAID = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "I"}]}


def chat(reason, error=None, **message):
    choice = {"finish_reason": reason, "message": message, "error": error}
    return CHAT, {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 50}}


def responses(status, *items, reason=None):
    details = reason and {"reason": reason}
    return RESPONSES, {"status": status, "incomplete_details": details, "output": items, "usage": USAGE}


def claude(reason, *blocks):
    return CLAUDE, {"stop_reason": reason, "content": blocks, "usage": USAGE}


def gemini(reason, *parts, **more):
    counts = {"promptTokenCount": 1000, "candidatesTokenCount": 20, "thoughtsTokenCount": 30}
    candidates = [{"finishReason": reason, "content": {"role": "model", "parts": parts}}]
    return GEMINI, {"candidates": candidates, "usageMetadata": counts, **more}


NO_ANSWERS = [
    chat("length", content="I"),
    chat("length", tool_calls=[{"id": "1", "function": CALL}]),
    chat("error", content="I"),
    chat("abort", content="I"),
    chat("novel", content="I"),
    chat("stop", {"message": "The upstream broke"}, content="I"),
    chat("stop", content=None),
    chat("stop", content=" \n", reasoning_content="Hm."),
    chat("stop", content="<think>Hm.</think>"),
    chat("stop", content=[TEXT, {"type": "novel"}]),
    chat("stop", content="I", function_call=CALL),
    chat("tool_calls", content="I"),
    chat("tool_calls", tool_calls=[{"id": "1", "type": "custom", "custom": {}}]),
    responses("incomplete", SAID, reason="max_output_tokens"),
    responses("incomplete", {"type": "function_call", "call_id": "1", **CALL}),
    responses("queued", SAID),
    responses("completed", SAID | {"phase": "commentary"}),
    responses("completed", SAID | {"phase": "novel"}),
    responses("completed", SAID | {"status": "incomplete"}),
    responses("completed", {"type": "reasoning", "summary": []}),
    responses("completed", SAID, {"type": "custom_tool_call"}),
    responses("completed", SAID | {"content": [{"type": "novel", "text": "I"}]}),
    claude("max_tokens", TEXT, USE),
    claude("pause_turn", TEXT),
    claude("model_context_window_exceeded", TEXT),
    claude("end_turn"),
    claude("end_turn", {"type": "thinking", "thinking": "Hm."}),
    claude("end_turn", TEXT, {"type": "server_tool_use"}),
    claude("tool_use", TEXT),
    gemini("MAX_TOKENS", {"functionCall": {"name": "look"}}),
    gemini("RECITATION", {"text": "I"}),
    gemini("MALFORMED_FUNCTION_CALL"),
    gemini("NOVEL", {"text": "I"}),
    gemini("STOP"),
    gemini("STOP", {"text": "Hm.", "thought": True}),
    gemini("STOP", {"text": "I"}, {"novel": {}, "thoughtSignature": "c2ln"}),
]
FILTERED = [
    chat("content_filter", content="I"),
    chat("error", {"code": 403, "message": "Your input was flagged"}),
    responses("incomplete", SAID, reason="content_filter"),
    claude("refusal"),
    claude("refusal", TEXT),
    gemini("SAFETY"),
    gemini("PROHIBITED_CONTENT", {"text": "I"}),
    gemini(None, candidates=None, promptFeedback={"blockReason": "OTHER"}),
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expected", "model", "body"),
    [*((ModelError, *one) for one in NO_ANSWERS), *((Filtered, *one) for one in FILTERED)],
)
def test_a_reply_without_an_answer_is_an_error_that_keeps_its_cost(ask, replying, expected, model, body):
    server = replying(Raw(200, body))
    with pytest.raises(ModelError) as caught:
        ask(server, model)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), server.count) == (expected, 1)
    assert (error.usage.requests, error.usage.input_tokens, error.usage.output_tokens) == (1, 1000, 50)
    assert error.usage.cost > 0


@pytest.mark.slow
@pytest.mark.parametrize("body", [{}, [1], {"choices": [1], "output": [1], "content": [1], "candidates": [1]}])
def test_a_reply_of_another_shape_is_an_error_at_once(ask, replying, model, body):
    server = replying(Raw(200, body))
    with pytest.raises(ModelError) as caught:
        ask(server, model)
    assert (server.count, caught.value.usage.cost) == (1, 0)


@pytest.mark.parametrize(
    ("model", "body"),
    [
        (chat("stop")[0], {"choices": [{"message": {"content": "I"}}]}),
        chat("stop", content=None, refusal="I"),
        chat("eos", content=[{"type": "thinking", "thinking": []}, TEXT]),
        responses(None, SAID),
        responses("completed", SAID | {"phase": "commentary"}, SAID | {"phase": "final_answer"}),
        responses("completed", SAID | {"content": [{"type": "refusal", "refusal": "I"}]}),
        claude(None, TEXT),
        claude("end_turn", {"type": "redacted_thinking", "data": "x"}, TEXT),
        gemini(None, {"text": "I"}),
        gemini("STOP", {"text": "I"}, {"thoughtSignature": "c2ln"}),
    ],
)
def test_a_refusal_and_a_reply_with_no_finish_reason_are_answers(ask, replying, model, body):
    assert ask(replying(Raw(200, body)), model).text == "I"


def test_an_answer_without_token_counts_has_an_unknown_cost(ask, replying):
    usage = ask(replying(Raw(200, {"choices": [{"message": {"content": "I"}}]})), CHAT).usage
    assert (usage.requests, usage.cost) == (1, None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "error", "expected"),
    [
        (400, {"code": "content_filter", "message": "The response was filtered"}, Filtered),
        (400, {"message": "litellm.ContentPolicyViolationError: blocked at temperature 0"}, Filtered),
        (403, {"message": "This model requires moderation. Your input was flagged: insufficient credits"}, Filtered),
        (402, {"message": "Pay up"}, NoCredit),
        (429, {"code": "insufficient_quota"}, NoCredit),
        (400, {"message": "Your credit balance is too low"}, NoCredit),
        (200, {"code": 402, "message": "Pay up"}, NoCredit),
        (200, {"code": "insufficient_quota"}, NoCredit),
        (403, {"message": "Forbidden"}, InputError),
        (200, {"code": 401, "message": "The upstream's key is bad"}, ModelError),
        (400, {"message": "Cannot parse: 'Is my credit balance flagged?'"}, ModelError),
    ],
)
def test_a_filter_and_an_empty_account_are_told_apart_from_a_bad_key(ask, replying, model, status, error, expected):
    server = replying(Raw(status, {"error": error}))
    with pytest.raises((ModelError, InputError)) as caught:
        ask(server, model)
    assert (type(caught.value), server.count) == (expected, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "body"),
    [
        (CHAT, {"error": {"code": 429, "message": "Slow down"}}),
        (CHAT, {"object": "error", "code": "503"}),
        (CHAT, b"<html>Bad gateway"),
        (RESPONSES, {"status": "failed", "error": {"code": "rate_limit_exceeded"}}),
        (CLAUDE, {"type": "error", "error": {"type": "overloaded_error"}}),
        (GEMINI, {"error": {"code": 503, "status": "UNAVAILABLE"}}),
    ],
)
def test_a_passing_fault_inside_a_200_is_retried(ask, replying, model, body):
    assert ask(replying(Raw(200, body), Say("Here.")), model).text == "Here."


def test_an_answer_counts_what_its_failed_attempts_cost(ask, replying):
    _, failed = chat("error", {"code": 502}, content="I")
    usage = ask(replying(Raw(200, failed), Say("Here.")), CHAT).usage
    assert (usage.requests, usage.input_tokens) == (2, 2000)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('I will.\n```json\n{\n  "name": "look",\n  "arguments": {"where": "here"}\n}\n```', True),
        ('{"parameters": {"where": "here"}, "name": "look"}', True),
        ('[TOOL_CALLS][{"function": {"name": "look", "arguments": "{}"}}]', True),
        ('<tool_call>\n{"name": "look", "arguments": {"where": ', True),
        ("<tool_call><function=look></function></tool_call>", True),
        ('<tool_call>{"name": "leap"}</tool_call> I did not look.', False),
        ('{"name": "look", "description": "Looks."}', False),
        ('<think>{"name": "look"}?</think> No.', False),
        ('I could call "look", but I will not.', False),
    ],
)
def test_a_call_written_as_text_is_noticed(ask, replying, text, expected):
    turn = ask(replying(Say(text)))
    assert (turn.calls_in_text, turn.calls) == (expected, ())


def test_a_call_in_the_text_is_not_noticed_without_tools_or_beside_a_parsed_call(ask, replying):
    text = '{"name": "look"}'
    assert not ask(replying(Say(text)), request=Request("", "Hi")).calls_in_text
    _, body = chat("tool_calls", content=text, tool_calls=[{"function": CALL}])
    assert not ask(replying(Raw(200, body))).calls_in_text


def test_cache_writes_are_priced_and_the_saving_is_counted(ask, replying):
    def priced(model, body, **usage):
        turn = ask(replying(Raw(200, body | {"usage": USAGE | {"output_tokens": 0} | usage})), model)
        return pytest.approx((turn.usage.cost * 1e6, turn.saved * 1e6))

    # A million input tokens cost $1. Writes cost 1.25 times that, or twice for an hour, and reads a tenth.
    reply = claude("end_turn", TEXT)
    assert priced(*reply) == (1000, 0)
    assert priced(*reply, cache_creation_input_tokens=2000) == (3500, -500)
    assert priced(*reply, cache_read_input_tokens=2000) == (1200, 1800)
    for_an_hour = {"ephemeral_1h_input_tokens": 2000}
    assert priced(*reply, cache_creation_input_tokens=2000, cache_creation=for_an_hour) == (5000, -2000)
    # Here they cost $0.20.
    written = {"cache_write_tokens": 1000}
    assert priced("gpt-5.6-luna", responses(None, SAID)[1], input_tokens_details=written) == (250, -50)
    counts = {"prompt_tokens": 1000, "prompt_tokens_details": written}
    assert priced("openai/gpt-5.6-luna", chat("stop", content="I")[1], **counts) == (250, -50)
