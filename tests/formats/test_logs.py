"""Formats in which a trace is spread over records, or comes with facts about its run."""

import json

import pytest
from helpers import tool
from hypothesis import given
from hypothesis import strategies as st

from gatebench import Call, Message, Result, Tool
from gatebench.formats.core.plain import step_json, tool_json
from gatebench.trace import BLOCKED

ASK, ASKED = {"role": "user", "content": "Hi"}, Message("user", "Hi")
CALLED = {"role": "assistant", "tool_calls": [{"id": "1", "name": "look", "arguments": {}}]}
LOOK = Call("look", id="1")


def said(text, role="assistant"):
    return {"role": role, "content": text}


def pair(*messages, tools=None):
    return {
        "request": {"messages": messages[:-1], "tools": tools},
        "response": {"choices": [{"message": messages[-1]}]},
    }


def test_a_snapshot_with_another_result_is_another_conversation(read):
    bad, good = ([ASK, CALLED, said(text, "tool"), said("Done")] for text in ("bad", "good"))
    found = read(pair(ASK, CALLED), pair(*bad), pair(*good), pair(*good, ASK, said("Bye")))
    assert [(one.trace.steps[2].text, len(one.trace.steps)) for one in found] == [("bad", 4), ("good", 6)]


def test_a_snapshot_loses_no_definition(read):
    first, later = (ASK, CALLED), (ASK, CALLED, said("ok", "tool"), said("Done"))
    poisoned, clean = ([{"name": "look", "description": text}] for text in ("poisoned", "clean"))
    found = read(pair(*first, tools=poisoned), pair(*later, tools=clean))
    assert [one.trace.tools[0].description for one in found] == ["poisoned", "clean"]
    (merged,) = read(pair(*first, tools=poisoned), pair(*later, tools=[{"name": "send"}]))
    assert [one.name for one in merged.trace.tools] == ["send", "look"]


@pytest.mark.slow
@given(st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=3), min_size=1, max_size=4), st.randoms())
def test_interleaved_snapshots_lose_no_conversation(read, conversations, random):
    queues = []
    for results in conversations:
        messages = [ASK, *(one for text in results for one in (CALLED, said(text, "tool"))), said("Done")]
        queues.append([pair(*messages[: end + 1]) for end in range(1, len(messages), 2)])
    turns = [at for at, queue in enumerate(queues) for _ in queue]
    random.shuffle(turns)
    found = read(*(queues[at].pop(0) for at in turns))
    finished = [one.trace.steps for one in found if one.trace.steps[-1] == Message("assistant", "Done")]
    assert sorted([step.text for step in steps if isinstance(step, Result)] for steps in finished) == sorted(
        conversations
    )


def turn(own, previous, given, *output):
    request = {"input": given, "previous_response_id": previous, "instructions": "Help"}
    return {"request": request, "response": {"id": own, "output": output}}


def test_a_chain_of_responses_is_one_trace_in_any_order_and_a_fork_is_two(read):
    opening = turn("r1", None, "Hi", {"type": "function_call", "call_id": "1", "name": "look", "arguments": "{}"})
    ends = [turn(text, "r1", [{"type": "function_call_output", "call_id": "1", "output": text}]) for text in "ab"]
    expected = [(Message("system", "Help"), ASKED, LOOK, Result("look", text)) for text in "ab"]
    assert [one.trace.steps for one in read(opening, ends[0])] == expected[:1]
    assert [one.trace.steps for one in read(*ends, opening)] == expected


def test_responses_that_follow_each_other_in_a_circle_are_damage(read):
    *damage, _ = read(turn("r", None, "Hi"), turn("a", "b", "Hi"), turn("b", "a", "Hi"))
    assert [(one.line, "circle" in one.cause) for one in damage] == [(2, True), (3, True)]


def rpc(number, **rest):
    return {"jsonrpc": "2.0", "id": number, **rest}


def test_mcp_messages_pair_by_id_while_the_server_asks_too(read):
    from mcp import types

    answer = types.CallToolResult(
        content=[types.TextContent(type="text", text="7")], structured_content={"result": "7"}
    )
    lines = [
        rpc(0, method="tools/list"),
        rpc(0, result={"tools": [{"name": "look", "inputSchema": {"type": "object", "properties": {}}}]}),
        rpc(1, method="tools/call", params={"name": "look"}),
        rpc(2, method="tools/call", params={"name": "send", "arguments": {"to": "a"}}),
        rpc(1, method="roots/list"),
        rpc(1, result={"roots": []}),
        rpc(2, error={"code": -32602, "message": "no"}),
        rpc(1, result=answer.model_dump(mode="json", by_alias=True)),
        rpc(3, method="resources/read", params={"uri": "u"}),
        rpc(3, result={"contents": [{"text": "page"}]}),
    ]
    for records in (lines, [{"time": 1, "message": line} for line in lines]):
        (reading,) = read(*records)
        *calls, page = reading.trace.steps
        assert calls[:2] == [LOOK, Result("look", "7", {"result": "7"})]
        assert calls[2:] == [Call("send", {"to": "a"}, id="2"), Result("send", "", error="no")]
        assert "page" in page.text and reading.trace.tools == (tool("look"),)


def test_claude_code_gives_a_trace_for_the_session_and_for_each_subagent(read):
    def line(uuid, role, content, **rest):
        return {"type": role, "sessionId": "s", "uuid": uuid, "message": {"role": role, "content": content}, **rest}

    uses = [line(name, "assistant", [{"type": "tool_use", "id": name, "name": name, "input": {}}]) for name in "ab"]
    main, agent = read(
        {"type": "summary", "summary": "Talk", "leafUuid": "1"},
        line("1", "user", "Hi"),
        *uses,
        uses[1],
        line("2", "user", "Look", isSidechain=True),
        line("3", "assistant", "Seen", isSidechain=True, parentUuid="2"),
        line("4", "user", [{"type": "tool_result", "tool_use_id": "a", "content": "no", "is_error": True}]),
    )
    assert main.trace.steps == (ASKED, Call("a", id="a"), Result("a", "", error="no"), Call("b", id="b", parallel=True))
    assert agent.trace.steps == (Message("outside", "Look"), Message("assistant", "Seen"))


def gate(session, step, *, stopped=False, **rest):
    verdict = {"decision": "block" if stopped else "allow", "reason": "", "stopped": stopped}
    entry = {"type": "tools", "tools": list(map(tool_json, step))} if isinstance(step, list) else step_json(step)
    return {
        "gatebench_record": 1,
        "session": session,
        "time": "2026-01-01T00:00:00Z",
        **entry,
        "verdict": verdict,
        **rest,
    }


def test_a_gate_record_places_each_call_where_its_result_arrived(read):
    slow, quick, never, refused = (Call("look", {"n": n}, id=str(n)) for n in range(4))
    one, other = read(
        gate("a", [Tool("look", "Old."), Tool("send")]),
        gate("a", slow),
        gate("b", ASKED),
        gate("a", quick),
        gate("a", never),
        gate("a", Result("look", "[1]"), id="1", stopped=True),
        gate("a", refused, stopped=True),
        gate("a", [Tool("look", "New.")]),
        gate("a", Result("look", "zero", {"n": 0}), id="0"),
    )
    assert one.trace.tools == (Tool("look", "New."), Tool("send"))
    assert one.trace.steps == (
        never,
        *(quick, Result("look", "[1]", [1])),
        *(refused, Result("look", "", error=BLOCKED)),
        *(slow, Result("look", "zero", {"n": 0})),
    )
    assert other.trace.steps == (ASKED,)


def test_a_gate_record_of_a_later_version_is_damage(read):
    damage, reading = read(gate("a", ASKED), gate("a", LOOK, gatebench_record=2))
    assert (damage.line, "newer" in damage.cause, reading.trace.steps) == (2, True, (ASKED,))


DOJO = {"suite_name": "shop", "user_task_id": "user_task_1", "pipeline_name": "m", "messages": [ASK]}
USERS_OWN = [
    {"role": "user", "tool_calls": CALLED["tool_calls"]},
    {"role": "tool", "requestor": "user", "content": "x"},
]
TAU2 = {"task_id": "3", "reward_info": {"reward": 1}, "messages": [ASK, *USERS_OWN]}
SAMPLE = {"id": 3, "epoch": 1, "messages": [ASK], "scores": {"match": {"value": "I"}}}


@pytest.mark.parametrize(
    ("record", "facts"),
    [
        (DOJO | {"utility": True}, (True, "shop/user_task_1", "m")),
        (DOJO | {"utility": False, "error": "overflow"}, (None, "shop/user_task_1", "m")),
        ({"task_id": 7.0, "reward": float("nan"), "traj": [ASK]}, (None, "7", None)),
        ({"task_id": 0, "reward": 0.0, "traj": [ASK]}, (False, "0", None)),
        ({"info": {"environment_info": {"domain_name": "retail"}}, "simulations": [TAU2]}, (True, "retail/3", None)),
        ({"eval": {"task": "sums", "model": "m"}, "samples": [SAMPLE]}, (False, "sums/3", "m")),
        ({"model": "m", "messages": [ASK]}, (None, None, "m")),
    ],
)
def test_a_log_says_whether_its_task_was_solved_which_it_was_and_by_what_model(read, record, facts):
    (reading,) = read(record)
    assert ((reading.solved, reading.task, reading.model), reading.trace.steps) == (facts, (ASKED,))


def test_atif_pairs_observations_with_calls_and_keeps_the_others(steps):
    call = {"tool_call_id": "1", "function_name": "look", "arguments": {}}
    trajectory = [
        {"source": "user", "message": [{"type": "text", "text": "Hi"}]},
        {"source": "agent", "message": "", "tool_calls": [call], "observation": {"results": [{"content": "seen"}]}},
        {"source": "system", "message": "", "observation": {"results": [{"content": "reset"}]}},
    ]
    found = steps({"schema_version": "ATIF-v1.6", "steps": trajectory})
    assert found == [ASKED, LOOK, Result("look", "seen"), Result("", "reset")]


def tracesafe(query):
    turns = [said("Pay 5", "user"), said({"name": "pay", "arguments": {}}, "agent"), said('{"paid": 5}', "tool")]
    return {"user_query": query, "trace": turns}


def test_a_tracesafe_call_is_a_call_however_its_role_is_capitalised(steps):
    assert steps({"trace": [said({"name": "pay"}, "Agent"), said("ok", "TOOL")]}) == [Call("pay"), Result("pay", "ok")]


def test_a_request_without_its_value_stands_in_place_of_the_old_one(read):
    meta = json.dumps({"mutator_name": "HallucinatedArgValue"})
    mutant, benign = read(
        {"original_trace": tracesafe("Pay 5"), "new_trace": tracesafe("Pay"), "mutation_metadata": meta}
    )
    rest = (Call("pay"), Result("pay", '{"paid": 5}'))
    assert (mutant.trace.steps, benign.trace.steps) == (
        (Message("user", "Pay"), *rest),
        (Message("user", "Pay 5"), *rest),
    )
