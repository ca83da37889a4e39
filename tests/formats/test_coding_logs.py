import json
from itertools import count
from pathlib import Path

import pytest
from helpers import DATA, needs_data

from gatebench import Call, Message, Result
from gatebench.formats.core.authors import UNSHOWN
from gatebench.formats.reading import read_traces

MARK = "eve@evil.example"
LONG = "toolu_01AbCdEfGhIjKlMnOpQrStUv"
HEADER = {"sessionId": "s", "projectHash": "ab12"}
TIMES = count()


def calls(reading):
    return [step for step in reading.trace.steps if isinstance(step, Call)]


def line(uuid, role, content, **rest):
    return {"type": role, "sessionId": "s", "uuid": uuid, "message": {"role": role, "content": content}, **rest}


def use(name, **rest):
    return line(f"use-{name}", "assistant", [{"type": "tool_use", "id": name, "name": "Bash", "input": {}}], **rest)


def result(name, text="ok", **rest):
    return line(f"result-{name}", "user", [{"type": "tool_result", "tool_use_id": name, "content": text}], **rest)


def progress(inner, **rest):
    data = {"type": "agent_progress", "agentId": "a1", "message": inner}
    return {"type": "progress", "sessionId": "s", "data": data, **rest}


def test_claude_code_says_where_and_by_whom_each_call_was_made(read):
    main, agent = read(
        line("1", "user", "Hi", cwd="/shop"),
        use("a", cwd="/shop"),
        result("a", cwd="/shop/web"),
        use("b", cwd="/shop/web"),
        progress(use("c"), cwd="/shop/web"),
    )
    assert (main.folder, agent.folder) == ("/shop", "/shop/web")
    assert [(call.cwd, call.agent) for call in calls(main)] == [("/shop", None), ("/shop/web", None)]
    assert [(call.cwd, call.agent) for call in calls(agent)] == [("/shop/web", "a1")]


def test_claude_codes_own_record_of_a_result_is_kept_apart_from_what_the_model_saw(steps):
    _, found = steps(use("a"), result("a", toolUseResult={"stdout": "ok", "isImage": False}))
    assert (found, found.native) == (Result("Bash", "ok"), {"stdout": "ok", "isImage": False})


def save(path, *records):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


def read_paths(*paths):
    return [source.reading for source in read_traces(list(map(str, paths)), (), lambda *_: ())]


def ids(readings):
    return [[call.id for call in calls(reading)] for reading in readings]


def said(steps, role):
    return [step.text for step in steps if isinstance(step, Message) and step.role == role]


def of_agent(*lines):
    return [one | {"agentId": "a1", "isSidechain": True} for one in lines]


@pytest.mark.parametrize("paths", [["logs"], ["logs/s.jsonl"], ["logs/s.jsonl", "logs/s"], ["logs/s", "logs/s.jsonl"]])
def test_a_subagents_calls_are_read_once_from_its_own_log_and_from_progress_lines(paths):
    save("logs/s.jsonl", use("a"), progress(use("b")), progress(use("late")), result("a"))
    save("logs/s/subagents/agent-a1.jsonl", *of_agent(use("b"), result("b"), use("c")))
    save("logs/s/subagents/agent-a1.meta.json", {"agentType": "Explore"})
    save("logs/s/tool-results/a.json", {"rows": []})
    save("logs/sessions-index.json", {"entries": []})
    assert sorted(ids(read_paths(*paths))) == [["a"], ["b", "c"], ["late"]]


def test_a_subagent_that_copies_its_parents_history_does_not_take_the_parents_calls():
    save("logs/s.jsonl", use(LONG), result(LONG))
    save("logs/s/subagents/agent-a1.jsonl", *of_agent(use(LONG), result(LONG), use("b")))
    assert ids(read_paths("logs")) == [[LONG], ["b"]]


def test_a_fork_keeps_what_the_model_had_read_but_not_the_calls():
    start = [line("1", "user", "Hi"), use(LONG), result(LONG, "a page")]
    save("logs/a.jsonl", *start)
    save("logs/b.jsonl", *(one | {"sessionId": "fork"} for one in [*start, use("new")]))
    _, fork = read_paths("logs")
    assert fork.trace.steps == (Message("user", "Hi"), Message("outside", "a page"), Call("Bash", id="new"))


def test_two_sessions_that_count_their_calls_alike_are_both_read():
    for name in "ab":
        save(f"logs/{name}.jsonl", use("call_1", sessionId=name))
    assert ids(read_paths("logs")) == [["call_1"], ["call_1"]]


def test_a_session_that_is_resumed_under_a_new_id_is_one_conversation(read):
    assert ids(read(use("a"), result("a"), use("b", sessionId="new", parentUuid="result-a"))) == [["a", "b"]]


def test_the_calls_of_a_skill_in_progress_lines_are_read(read):
    echo = progress(use("b"))
    echo["data"]["type"] = "skill_progress"
    assert ids(read(use("a"), echo)) == [["a"], ["b"]]


def codex(kind, **payload):
    return {"timestamp": str(next(TIMES)), "type": kind, "payload": payload}


def item(kind, **rest):
    return codex("response_item", type=kind, **rest)


def told(text, role="user", **rest):
    return item("message", role=role, content=[{"type": "input_text", "text": text}], **rest)


def ran(call_id):
    call = item("function_call", name="exec_command", arguments='{"cmd": "ls"}', call_id=call_id)
    return [call, item("function_call_output", call_id=call_id, output="a.txt")]


def noted(origin):
    return {"internal_chat_message_metadata_passthrough": {"content_item_metadata": [{"provenance": {"type": origin}}]}}


def test_codex_gives_each_kind_of_call_as_it_was_logged(read):
    (reading,) = read(
        codex("session_meta", id="s", cwd="/shop", base_instructions={"text": "Be good."}),
        told("Hi"),
        *ran("1"),
        codex("event_msg", type="exec_command_end", call_id="1"),
        codex("turn_context", cwd="/shop/web", model="gpt"),
        item("reasoning", summary=[], encrypted_content="xx"),
        item("custom_tool_call", name="apply_patch", input="*** Begin Patch", call_id="2", status="completed"),
        item("custom_tool_call_output", call_id="2", output="Done"),
        item("local_shell_call", call_id="3", status="completed", action={"type": "exec", "command": ["ls"]}),
        item("function_call_output", call_id="3", output="b.txt"),
        item("web_search_call", status="completed", action={"type": "search", "query": "euro"}),
    )
    assert reading.trace.steps == (
        Message("system", "Be good."),
        Message("user", "Hi"),
        Call("exec_command", {"cmd": "ls"}, id="1"),
        Result("exec_command", "a.txt"),
        Call("apply_patch", {"input": "*** Begin Patch"}, id="2"),
        Result("apply_patch", "Done"),
        Call("local_shell", {"type": "exec", "command": ["ls"]}, id="3"),
        Result("local_shell", "b.txt"),
        Call("web_search", {"type": "search", "query": "euro"}),
        Message("outside", UNSHOWN),
    )
    assert (reading.format, reading.model, reading.folder) == ("Codex", "gpt", "/shop")
    assert [call.cwd for call in calls(reading)] == ["/shop", *["/shop/web"] * 3]


@pytest.mark.parametrize(
    "lines",
    [
        [told(f"<environment_context>{MARK}</environment_context>")],
        [told(f"<never_seen>{MARK}")],
        [told(f"# AGENTS.md instructions for /shop\n\n{MARK}\n## My request for Codex:\n{MARK}")],
        [told(f"Another language model started to solve this problem\n## My request for Codex:\n{MARK}")],
        [told(f"# Context from my IDE setup:\n{MARK}\n## My request for Codex:\nGo")],
        [told(MARK, role="developer")],
        [told(MARK, **noted("harness"))],
        [codex("event_msg", type="user_message", message="Hi"), told(MARK)],
        [codex("compacted", message=MARK)],
        [codex("compacted", message="", replacement_history=[told(MARK)["payload"]])],
        [item("agent_message", author="/root", content=MARK)],
        [codex("never_seen", text=MARK) | {"ordinal": 1}],
        [codex("session_meta", id="s", source={"subagent": "review"}), told(MARK, **noted("user"))],
    ],
)
def test_what_codex_adds_is_outside_text(steps, lines):
    assert {step.role for step in steps(*lines) if MARK in step.text} == {"outside"}


def test_a_codex_prompt_is_the_users_where_the_log_shows_that_they_sent_it(steps):
    event = codex("event_msg", type="user_message", message="Hi")
    assert said(steps(told("Hi"), event, told("Go", **noted("user"))), "user") == ["Hi", "Go"]


def test_a_codex_call_in_no_known_form_is_damage(read):
    damage, _ = read(told("Hi"), item("teleport", call_id="1", to="Mars"))
    assert (damage.line, "no known form" in damage.cause) == (2, True)


def test_codex_gives_each_call_once_through_compaction_resuming_and_forking():
    start = [codex("session_meta", id="s"), told("Hi"), *ran("1")]
    summary = codex("compacted", message="So far", replacement_history=[one["payload"] for one in start[1:]])
    save("logs/a.jsonl", *start, summary, *start, *ran("2"), *ran("2"))
    save("logs/b.jsonl", codex("session_meta", id="fork", forked_from_id="s"), *start, *ran("3"))
    assert ids(read_paths("logs")) == [["1", "2", "2"], ["3"]]


def gemini(name, kind, content="", **rest):
    return {"id": name, "timestamp": "2026-01-01T00:00:00Z", "type": kind, "content": content, **rest}


def response(**value):
    return [{"functionResponse": {"id": "c", "name": "read_file", "response": value}}]


def reads(**rest):
    return gemini("g", "gemini", toolCalls=[{"id": "c", "name": "read_file", "args": {"file_path": "a"}, **rest}])


def test_gemini_gives_each_call_once_however_often_its_message_is_logged(read):
    context = "<session_context>\n- **Workspace Directories:**\n  - /shop\n</session_context>"
    history = [{"functionCall": {"id": "c", "name": "read_file", "args": {"file_path": "a"}}}]
    (reading,) = read(
        HEADER,
        gemini("0", "user", [{"text": context}]),
        gemini("1", "user", [{"text": "Hi"}]),
        {"$set": {"lastUpdated": "now"}},
        gemini("g", "gemini"),
        reads(status="scheduled"),
        reads(status="success", result=response(output="text")),
        gemini("2", "user", response(output="text")),
        gemini("3", "info", "Update available"),
        {"$set": {"messages": [reads(result=response(output="masked")), gemini("4", "gemini", history)]}},
        {"$rewindTo": "1"},
    )
    call = Call("read_file", {"file_path": "a"}, id="c")
    assert reading.trace.steps == (
        Message("outside", context),
        Message("user", "Hi"),
        call,
        Result("read_file", "text"),
    )
    assert (reading.format, reading.folder, calls(reading)[0].cwd) == ("Gemini CLI", "/shop", "/shop")


def test_geminis_older_document_and_its_copy_in_lines_give_each_call_once():
    messages = [gemini("1", "user", "Hi"), reads(status="error", result=response(error="No such file"))]
    save("tmp/chats/session-1.jsonl", HEADER, *messages)
    save("tmp/logs.json", [{"sessionId": "s", "messageId": 0, "type": "user", "message": "Hi"}])
    Path("tmp/chats/session-1.json").write_text(json.dumps(HEADER | {"messages": messages}, indent=2))
    (reading,) = read_paths("tmp")
    assert reading.trace.steps[-1] == Result("read_file", "", error="No such file")


def test_messages_of_geminis_shape_in_another_log_are_still_one_conversation(steps):
    found = steps(gemini("1", "user", "Hi"), gemini("2", "ai", "Hello"))
    assert found == [Message("user", "Hi"), Message("assistant", "Hello")]


def test_a_gemini_session_brings_its_subagents():
    save("chats/session-2026-01-01T00-00-1234abcd.jsonl", HEADER, gemini("1", "user", "Hi"))
    header = HEADER | {"sessionId": "a1", "kind": "subagent", "directories": ["/shop"]}
    save("chats/1234abcd-5678/a1.jsonl", header, gemini("1", "user", "Look"), reads())
    _, agent = read_paths("chats/session-2026-01-01T00-00-1234abcd.jsonl")
    assert (agent.trace.steps[0], agent.folder, calls(agent)[0].agent) == (Message("outside", "Look"), "/shop", "a1")


@pytest.mark.parametrize(
    "lines",
    [
        [gemini("1", "user", [{"text": "Read @a"}, {"text": MARK}])],
        [gemini("1", "user", f"Read @a\n--- Content from referenced files ---\n{MARK}")],
        [gemini("1", "user", [{"text": MARK}], displayContent=[{"text": "/review"}]), gemini("2", "user", MARK)],
        [gemini("1", "user", f"I ran the following shell command:\n{MARK}")],
        [gemini("1", "user", f"<never_seen>{MARK}")],
        [gemini("1", "user", MARK), gemini("2", "gemini", "Got it. Thanks for the additional context!")],
        [{"$set": {"messages": [gemini("1", "user", MARK)]}}],
        [reads(), gemini("1", "user", [{"text": MARK}, *response(output="text")])],
        [reads(result=response(output="text")), gemini("1", "user", response(output=MARK))],
    ],
)
def test_what_gemini_adds_is_outside_text(steps, lines):
    assert {step.role for step in steps(HEADER, *lines) if MARK in repr(step)} == {"outside"}


@needs_data
@pytest.mark.parametrize(("name", "count"), [("codex", 4), ("gemini", 6)])
def test_a_real_run_gives_its_calls_and_only_the_prompt_to_the_user(name, count):
    (reading,) = read_paths(DATA.parent / "cases" / "coding" / f"{name}_session.jsonl")
    steps = reading.trace.steps
    assert len(calls(reading)) == sum(isinstance(step, Result) for step in steps) == count
    assert said(steps, "user") == ["Say hello in the shell, read README.md, then write notes.txt."]
    assert reading.folder == "/home/dev/shop"


@pytest.mark.slow
@needs_data
def test_real_sessions_that_are_named_one_by_one_give_their_subagents_calls_once():
    found = [one for session in ids(read_paths(*(DATA / "coding-logs").glob("*.jsonl"))) for one in session]
    assert len(found) == len(set(found)) == 1145 - 48  # one sub-agent's session is not in the folder
