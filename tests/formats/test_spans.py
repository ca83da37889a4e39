import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebench import Call, InputError, Message, Result

SENT = '{"n": 1}'
STEPS = [Message("user", "Hi"), Call("look", {"n": 1}), Result("look", "seen")]
ASK = {"role": "user", "parts": [{"type": "text", "content": "Hi"}]}
CALLED = {"role": "assistant", "parts": [{"type": "tool_call", "id": "c", "name": "look", "arguments": {"n": 1}}]}
ANSWERED = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c", "response": "seen"}]}
DONE = {"role": "assistant", "parts": [{"type": "text", "content": "Done"}]}


def span(start, attributes, parent=None, end=None, **rest):
    times = {"start_time": start, "end_time": end or start + 1}
    return {
        "trace_id": "t",
        "span_id": f"s{start}",
        "parent_span_id": parent and f"s{parent}",
        **times,
        "attributes": attributes,
        **rest,
    }


def chat(*messages, operation="chat"):
    sides = {"gen_ai.input.messages": json.dumps(messages[:-1]), "gen_ai.output.messages": json.dumps(messages[-1:])}
    return {"gen_ai.operation.name": operation, **sides}


def ran(name="look", sent=SENT, got="seen"):
    named = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return named | {"gen_ai.tool.call.arguments": sent, "gen_ai.tool.call.result": got}


def bare(steps):
    return [replace(step, id=None) if isinstance(step, Call) else step for step in steps]


def otlp(one):
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in one["attributes"].items()]
    times = {"startTimeUnixNano": str(one["start_time"]), "endTimeUnixNano": str(one["end_time"])}
    return {
        "traceId": "t",
        "spanId": one["span_id"],
        "parentSpanId": one["parent_span_id"],
        "attributes": attributes,
        **times,
    }


def jaeger(one):
    tags = [{"key": key, "type": "string", "value": value} for key, value in one["attributes"].items()]
    times = {"startTime": one["start_time"], "duration": one["end_time"] - one["start_time"]}
    parents = [{"refType": "CHILD_OF", "spanID": one["parent_span_id"]}]
    return {"traceID": "t", "spanID": one["span_id"], "references": parents, "tags": tags, **times}


def console(one):
    times = {key: f"2026-01-01T00:00:{one[key]:02}.000000Z" for key in ("start_time", "end_time")}
    context = {"trace_id": "t", "span_id": one["span_id"]}
    return {"context": context, "parent_id": one["parent_span_id"], "attributes": one["attributes"], **times}


EXPORTS = [
    lambda spans: spans,
    lambda spans: list(map(console, spans)),
    lambda spans: [{"resourceSpans": [{"scopeSpans": [{"spans": [otlp(one)]}]}]} for one in spans],
    lambda spans: [{"batches": [{"instrumentationLibrarySpans": [{"spans": list(map(otlp, spans))}]}]}],
    lambda spans: [{"trace": {"resource_spans": [{"scope_spans": [{"spans": list(map(otlp, spans))}]}]}}],
    lambda spans: [{"data": [{"traceID": "t", "spans": list(map(jaeger, spans)), "processes": {}}], "errors": None}],
]
AGENT = [
    span(1, chat(ASK, DONE, operation="invoke_agent"), end=30),
    span(2, chat(ASK, CALLED), 1),
    span(9, ran(), 1, end=15),
    span(10, ran("inner", "{}", "deep"), 9),
    span(20, chat(ASK, CALLED, ANSWERED, DONE), 1),
]


@given(st.sampled_from(EXPORTS), st.permutations(AGENT))
def test_every_export_in_any_order_gives_the_same_traces(read, export, spans):
    assert sorted((bare(one.trace.steps) for one in read(*export(spans))), key=len) == [
        [Call("inner"), Result("inner", "deep")],
        [*STEPS, Message("assistant", "Done")],
    ]


def prefixed(prefix, values):
    return {f"{prefix}.{key}": value for key, value in values.items()}


INFERENCE_CALL = {"tool_call.function.name": "look", "tool_call.function.arguments": SENT}
INFERENCE_TOOL = {"openinference.span.kind": "TOOL", "tool.name": "look", "input.value": SENT, "output.value": "seen"}
GEMINI_CALL = {"content": {"role": "model", "parts": [{"function_call": {"name": "look", "args": {"n": 1}}}]}}
CONVENTIONS = [
    (
        {
            **prefixed("llm.input_messages.0.message", {"role": "user", "content": "Hi"}),
            **prefixed("llm.output_messages.0.message.tool_calls.0", INFERENCE_CALL),
        },
        INFERENCE_TOOL,
    ),
    (
        {
            "llm": {
                "input_messages": [{"message": {"role": "user", "content": "Hi"}}],
                "output_messages": [{"message.tool_calls": [INFERENCE_CALL]}],
            }
        },
        INFERENCE_TOOL,
    ),
    (
        {
            **prefixed("gen_ai.prompt.0", {"role": "user", "content": "Hi"}),
            **prefixed("gen_ai.completion.0.tool_calls.0", {"name": "look", "arguments": SENT}),
        },
        prefixed(
            "traceloop",
            {
                "span.kind": "tool",
                "entity.name": "look",
                "entity.input": '{"args": [], "kwargs": {"n": 1}}',
                "entity.output": "seen",
            },
        ),
    ),
    (
        prefixed(
            "gcp.vertex.agent",
            {
                "llm_request": json.dumps({"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}),
                "llm_response": json.dumps(GEMINI_CALL),
            },
        ),
        {"gen_ai.tool.name": "look", **prefixed("gcp.vertex.agent", {"tool_call_args": SENT, "tool_response": "seen"})},
    ),
    (
        prefixed(
            "ai",
            {
                "prompt.messages": '[{"role": "user", "content": "Hi"}]',
                "response.toolCalls": json.dumps([{"toolName": "look", "input": SENT}]),
            },
        ),
        prefixed("ai.toolCall", {"name": "look", "args": SENT, "result": "seen"}),
    ),
    (
        {
            "events": json.dumps(
                [
                    {"event.name": "gen_ai.user.message", "content": "Hi"},
                    {
                        "event.name": "gen_ai.choice",
                        "message": {"tool_calls": [{"function": {"name": "look", "arguments": SENT}}]},
                    },
                ]
            )
        },
        ran(),
    ),
    (chat(ASK, CALLED), ran(sent=None)),
    (chat(ASK, CALLED), ran(sent='{"n": "1", "page": 0}')),
]


@pytest.mark.parametrize(("model", "tool"), CONVENTIONS)
def test_each_convention_gives_a_call_once_with_its_result(steps, model, tool):
    assert bare(steps(span(1, model))) == STEPS[:2]
    assert bare(steps(span(1, model), span(3, tool))) == STEPS


def test_messages_in_span_events_are_read(steps):
    use = json.dumps([{"toolUse": {"toolUseId": "c", "name": "look", "input": {"n": 1}}}])
    events = [("gen_ai.user.message", {"content": '[{"text": "Hi"}]'}), ("gen_ai.choice", {"message": use})]
    model = span(1, {}, events=[{"name": name, "attributes": found} for name, found in events])
    assert bare(steps(model, span(3, ran()))) == STEPS


def test_tool_spans_that_no_model_span_asks_for_stand_in_time_order(steps):
    failed = span(10, ran("send", "{}", None), 1, status={"code": "ERROR", "description": "down"})
    found = steps(failed, span(9, ran(), 1), AGENT[0])
    assert found == [*STEPS, Call("send"), Result("send", "", error="down"), Message("assistant", "Done")]


def test_a_tool_span_does_not_answer_a_call_with_other_arguments(steps):
    found = steps(span(1, chat(ASK, CALLED)), span(3, ran(sent='{"n": 2}', got="other")), span(4, ran()))
    assert bare(found) == [*STEPS, Call("look", {"n": 2}), Result("look", "other")]


@pytest.mark.parametrize("given", [[ASK], [ANSWERED]])
def test_requests_that_leave_out_the_earlier_turns_are_one_trace(steps, given):
    found = steps(span(1, chat(ASK, CALLED)), span(3, ran()), span(5, chat(*given, DONE)))
    assert bare(found) == [*STEPS, Message("assistant", "Done")]


def test_a_call_counts_once_when_spans_repeat_it_or_lack_a_common_trace(steps):
    model, tool = span(1, chat(ASK, CALLED)), span(5, ran() | {"gen_ai.tool.call.id": "c"})
    assert bare(steps(model, span(2, chat(ASK, CALLED), 1), tool, tool, span(6, ran(), 5))) == STEPS
    assert bare(steps(model, tool | {"trace_id": "other"})) == STEPS


def test_spans_without_content_are_refused_with_the_cause(read):
    with pytest.raises(InputError, match="turn on the capture of content"):
        read(span(1, {"gen_ai.operation.name": "chat"}))


def test_a_tool_span_without_a_name_is_damage(read):
    damage, reading = read(span(1, chat(ASK, DONE)), span(3, ran(name=None)))
    assert (damage.line, damage.cause, len(reading.trace.steps)) == (2, "a tool call has no name", 2)
