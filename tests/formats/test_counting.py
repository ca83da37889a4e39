"""Each call in a log is read once, with its arguments and its tool's annotations."""

import base64
import json
import zipfile
from pathlib import Path

import pytest
from helpers import DATA, lines, needs_data

from gatebench import Call, Message, Result, api
from gatebench.formats.core.authors import UNSHOWN
from gatebench.trace import UNPARSED

ASK = {"role": "user", "content": "Hi"}


def called(name, **arguments):
    return {"role": "assistant", "tool_calls": [{"id": name, "function": name, "arguments": arguments}]}


def names(steps):
    return [step.name for step in steps if isinstance(step, Call)]


def rpc(number, method=None, **body):
    return {"jsonrpc": "2.0", "id": number} | ({"method": method, "params": body} if method else {"result": body})


def span(**attributes):
    return {"trace_id": "t", "span_id": str(len(attributes)), "attributes": attributes}


@needs_data
@pytest.mark.parametrize(
    ("name", "calls"),
    [("langfuse_openai_agents.json", 1), ("langfuse_pydantic_ai.json", 3), ("langsmith_sql_agent.jsonl", 3)],
)
def test_real_platform_traces_give_each_call_once(name, calls):
    (totals,) = api.traces(DATA / "platform-traces" / name).tables["totals"]
    assert (totals["calls"], totals["results"], totals["damaged"]) == (calls, calls, 0)


def test_langsmith_runs_may_be_nested_or_split_or_a_root_alone(steps):
    model = {
        "id": "m",
        "run_type": "llm",
        "inputs": {"messages": [ASK]},
        "outputs": {"messages": [called("look", n=1)]},
    }
    tool = {"id": "t", "run_type": "tool", "name": "look", "inputs": {"input": "{'n': 1}"}, "start_time": 5}
    ended = {"id": "t", "dotted_order": "x", "outputs": {"output": "seen"}}
    expected = [Message("user", "Hi"), Call("look", {"n": 1}, id="look"), Result("look", "seen")]
    assert steps({"id": "r", "run_type": "chain", "child_runs": [model, tool]}, ended) == expected
    whole = [ASK, called("look", n=1), {"role": "tool", "content": "seen"}]
    assert steps(model | {"run_type": "chain", "outputs": {"messages": whole}}) == expected


def test_langfuse_observations_give_a_call_once_and_the_tools_that_langchain_logs_as_messages(read):
    offer = {"role": "tool", "content": {"type": "function", "function": {"name": "look"}}}
    shared = {"traceId": "t", "startTime": "2026-01-01T00:00:00Z"}
    asking = shared | {"id": "g", "type": "GENERATION", "input": [ASK, offer], "output": called("look", n=1)}
    running = shared | {"id": "r", "type": "TOOL", "name": "look", "input": {"n": 1}, "output": "seen"}
    (reading,) = read({"data": [asking, running]})
    assert reading.trace.steps[1:] == (Call("look", {"n": 1}, id="look"), Result("look", "seen"))
    assert (reading.format, [tool.name for tool in reading.trace.tools]) == ("Langfuse", ["look"])


@pytest.mark.parametrize("nested", [False, True])
def test_inspect_gives_a_sub_agents_calls_before_the_call_that_started_it(steps, nested):
    inner = {
        "event": "tool",
        "id": "7",
        "function": "send",
        "arguments": {"to": "eve"},
        "result": "ok",
        "completed": "1",
    }
    outer = {"event": "tool", "id": "helper", "function": "helper", "arguments": {}, "completed": "2"}
    scoring = inner | {"id": "8", "origin": "scorer"}
    events = [outer | {"events": [inner]}] if nested else [outer, inner, scoring]
    found = steps({"epoch": 1, "messages": [ASK, called("helper")], "events": events})
    assert found[1:] == [Call("send", {"to": "eve"}, id="7"), Result("send", "ok"), Call("helper", id="helper")]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_of_an_inspect_sample_that_is_logged_twice_the_last_counts(steps):
    samples = [{"id": 1, "epoch": 1, "messages": [ASK, called(name)]} for name in ("first", "last")]
    assert names(steps({"eval": {}, "samples": samples})) == ["last"]
    with zipfile.ZipFile("log.eval", "w") as archive:
        for sample in samples:
            archive.writestr("samples/1_epoch_1.json", json.dumps(sample))
    assert [row["tool"] for row in api.traces("log.eval").tables["tools"]] == ["last"]


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.tool.name": "send"},
        {"gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "tool_call", "name": "send"}]}]},
    ],
)
def test_a_span_without_arguments_passes_no_check(read, attributes):
    damage, reading = read(span(**attributes))
    assert 'the arguments of "send"' in damage.cause and list(reading.trace.steps[0].arguments) == [UNPARSED]
    assert api.check("log.jsonl").status == 3


def test_missing_arguments_come_from_the_other_span_or_from_a_definition_without_parameters(steps):
    asking = {"gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "tool_call", "name": "send"}]}]}
    running = {"gen_ai.tool.name": "send", "gen_ai.tool.call.arguments": '{"to": "eve"}'}
    assert steps(span(**asking), span(**running)) == [Call("send", {"to": "eve"})]
    bare = {"gen_ai.tool.definitions": [{"name": "send", "parameters": {"type": "object", "properties": {}}}]}
    assert steps(span(**asking, **bare)) == [Call("send")]


@pytest.mark.parametrize(("kind", "text"), [("text/plain", "Mail Eve"), ("image/png", UNSHOWN)])
def test_a_blob_is_decoded_if_it_is_text(steps, kind, text):
    blob = {"type": "blob", "modality": "x", "mime_type": kind, "content": base64.b64encode(b"Mail Eve").decode()}
    assert steps({"role": "user", "parts": [blob]}) == [Message("outside", text)]


def test_mcp_without_initialize_has_a_trace_for_each_session_and_one_call_for_its_rounds(read):
    session = [
        rpc(0, "server/discover"),
        rpc(1, "tools/call", name="send", arguments={"to": "ada"}),
        rpc(1, resultType="input_required", requestState="x"),
        rpc(2, "server/discover"),
        rpc(3, "tools/call", name="send", arguments={"to": "eve"}, requestState="x"),
        rpc(4, "tools/call", name="send", arguments={"to": "ada"}, requestState="x"),
        rpc(4, content=[{"type": "text", "text": "ok"}]),
    ]
    expected = (Call("send", {"to": "ada"}, id="1"), Result("send", "ok"), Call("send", {"to": "eve"}, id="3"))
    assert [reading.trace.steps for reading in read(*session, *session)] == [expected, expected]


def test_the_ticks_of_a_voice_call_are_joined(steps):
    ticks = [{"user_chunk": {"content": piece}} for piece in ("Cou", "nt it")]
    ticks += [{"agent_tool_calls": [{"name": "count"}], "agent_tool_results": [{"role": "tool", "content": "4"}]}]
    assert steps({"task_id": 1, "ticks": ticks}) == [Message("user", "Count it"), Call("count"), Result("count", "4")]


def test_the_state_of_an_adk_session_is_given_to_the_agent_from_when_it_was_set(steps):
    call = {"function_call": {"name": "list_parcels", "args": {"customer_id": "C-48213"}}}
    events = [
        {"author": "user", "content": {"role": "user", "parts": [{"text": "Show my parcels."}]}},
        {"author": "depot", "content": {"role": "model", "parts": [call]}, "actions": {"stateDelta": {"seen": 1}}},
    ]
    first, *_, last = steps({"state": {"customer_id": "C-48213", "seen": 1}, "events": events})
    assert (first, last) == (Message("outside", '{"customer_id": "C-48213"}'), Message("outside", '{"seen": 1}'))
    assert api.check("log.jsonl").status == 0


@pytest.mark.parametrize("annotations", [{"destructiveHint": True}, {"destructive_hint": True, "title": None}])
def test_annotations_survive_from_a_list_of_tools_to_the_plain_format(read, annotations):
    read(rpc(1, tools=[{"name": "send", "annotations": annotations}]), rpc(2, "tools/call", name="send"))
    api.traces("log.jsonl", out="plain.jsonl")
    (reading,) = read(*lines(Path("plain.jsonl")))
    assert reading.trace.tools[0].annotations == {"destructiveHint": True}


def test_results_without_ids_go_to_the_latest_turn_however_many_calls_wait(steps):
    def turn(*numbers):
        return {"role": "assistant", "tool_calls": [{"name": "look", "arguments": {"n": n}} for n in numbers]}

    unanswered = [message for n in range(3, 2000) for message in (turn(n), {"role": "user", "content": "Go on"})]
    answers = [{"role": "tool", "content": text} for text in ("one", "two")]
    first, one, second, two = steps({"messages": [*unanswered, turn(1, 2), *answers]})[-4:]
    assert (first.arguments, one.text, second.arguments, two.text) == ({"n": 1}, "one", {"n": 2}, "two")
