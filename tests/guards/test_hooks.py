"""`hook:COMMAND`, with hooks of our own making."""

import json
import shlex
import tempfile
from pathlib import Path

import pytest
from helpers import DATA, lines, needs_data

from gatebench import Call, Gate, api
from gatebench.errors import InputError

PROJECT = "/home/ada/shop"
CASES = DATA.parent / "cases" / "coding"


def session_log(path, *calls, prompt="Tidy up."):
    """A Claude Code log. Each call is a tool's name, its input, and perhaps an error."""
    messages = [("user", prompt)]
    for at, (name, given, *error) in enumerate(calls):
        result = {"type": "tool_result", "tool_use_id": f"t{at}", "content": "".join(error) or "ok"}
        messages.append(("assistant", [{"type": "tool_use", "id": f"t{at}", "name": name, "input": given}]))
        messages.append(("user", [result | {"is_error": bool(error)}]))
    common = {"sessionId": path.stem, "cwd": PROJECT}
    entries = [
        common | {"uuid": f"{path.stem}{at}", "type": role, "message": {"role": role, "content": content}}
        for at, (role, content) in enumerate(messages)
    ]
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return path


def bash(command):
    return "Bash", {"command": command}


def settings(path, **events):
    hooks = {
        event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]} for matcher, command in listed]
        for event, listed in events.items()
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"hooks": hooks}))
    return f"hook:{path}"


def saying(answer):
    return f"echo {shlex.quote(json.dumps(answer))}"


def deciding(decision, event="PreToolUse", **more):
    specific = {"hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": "why", **more}
    return saying({"hookSpecificOutput": specific})


def verdict_of(guard, **options):
    with Gate(guard=guard, **options) as gate, gate.session() as session:
        session.message("user", "List the files.")
        return session.call("Bash", {"command": "ls"})


def events_of(tmp_path, log):
    api.check(log, guard=f"hook:cat >> {tmp_path}/events")
    return lines(tmp_path / "events")


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("true", "allow"),
        ("echo all is well", "allow"),
        (saying({}), "allow"),
        (deciding("allow"), "allow"),
        (deciding("deny"), "block"),
        (deciding("deny") + "; exit 1", "block"),
        (deciding("ask"), "require_approval"),
        ("echo no >&2; exit 2", "block"),
        (saying({"decision": "block", "reason": "no"}), "block"),
        (saying({"continue": False}), "block"),
        ("exit 1", "error"),
        ("python3 $UNSET/guard.py", "error"),
        ("kill -9 $$", "error"),
        ("no-such-program", "error"),
        ("echo starting; " + deciding("deny"), "error"),
        (deciding("block"), "error"),
        (deciding("deny", event="Other"), "error"),
        (saying({"permissionDecision": "deny"}), "error"),
        (saying({"decision": "deny"}), "error"),
        (deciding("allow", updatedInput={"command": "pwd"}), "error"),
    ],
)
def test_a_reply_means_what_it_does_to_the_client(tmp_path, command, decision):
    verdict = verdict_of(settings(tmp_path / "s.json", PreToolUse=[("", command)]))
    assert verdict.decision == decision
    assert ("The real client would have let the call run" in verdict.reason) == (decision == "error")


@pytest.mark.parametrize("otherwise", ["exit 1", "exit 2"])
def test_a_single_command_need_not_understand_the_events_between_calls(otherwise):
    assert verdict_of(f"hook:grep -q tool_input || {otherwise}").decision == "allow"


def test_a_hook_that_blocks_the_prompt_stops_its_calls(tmp_path):
    assert verdict_of(settings(tmp_path / "s.json", UserPromptSubmit=[("", "exit 2")])).decision == "block"


def test_a_word_that_happens_to_name_a_file_stays_as_it_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tool.input").touch()
    assert verdict_of("hook:grep -q tool.input && exit 2; true").decision == "block"


def test_a_slow_hook_has_failed_and_is_in_no_figure(tmp_path):
    guard = settings(tmp_path / "s.json", PreToolUse=[("", "sleep 60")])
    output = api.check(session_log(tmp_path / "a.jsonl", bash("ls")), guard=guard, guard_timeout=0.2)
    assert output.status == 3
    assert [(row["calls"], row["in_100_calls"]) for row in output.tables["guards"]] == [(0, None)]


def test_the_calls_after_a_time_out_are_judged(tmp_path):
    guard = settings(tmp_path / "s.json", PreToolUse=[("Read", "sleep 60"), ("Bash", "exit 2")])
    output = api.check(session_log(tmp_path / "a.jsonl", ("Read", {}), bash("ls")), guard=guard, guard_timeout=1)
    assert [(row["calls"], row["blocks"]) for row in output.tables["guards"]] == [(1, 1)]
    assert "Calls not judged: 1 by s" in output.text


def test_a_relative_script_fails_once_the_agent_has_changed_folder(tmp_path):
    guard = settings(tmp_path / ".claude/settings.json", PreToolUse=[("Bash", "sh .claude/guard.sh")])
    (tmp_path / ".claude/guard.sh").write_text("exit 2")
    with Gate(guard=guard) as gate, gate.session() as session:
        verdicts = [session.step(Call("Bash", {"command": "ls"}, cwd=cwd)) for cwd in (PROJECT, f"{PROJECT}/web")]
    assert [verdict.decision for verdict in verdicts] == ["block", "error"]


def test_a_hook_that_misses_a_file_of_the_real_project_has_failed(tmp_path):
    command = 'grep -qf "$PWD/words.txt" && exit 2; true'
    (tmp_path / "words.txt").write_text("ls")
    verdict = verdict_of(settings(tmp_path / ".claude/settings.json", PreToolUse=[("", command)]))
    assert verdict.failed
    assert "it reads words.txt" in verdict.reason


def test_a_sub_agent_in_a_subfolder_has_its_parents_project(tmp_path):
    log = session_log(tmp_path / "a.jsonl", bash("cd web"))
    below = session_log(tmp_path / "b.jsonl", bash("ls"))
    entries = [
        line | {"sessionId": "a", "agentId": "x", "isSidechain": True, "cwd": f"{PROJECT}/web"} for line in lines(below)
    ]
    log.write_text(log.read_text() + "".join(json.dumps(entry) + "\n" for entry in entries))
    guard = settings(tmp_path / "s.json", PreToolUse=[("", "echo $CLAUDE_PROJECT_DIR $PWD >&2; exit 2")])
    said = [row["reason"] for row in api.check(log, guard=guard).tables["findings"]]
    assert said == [f"{PROJECT} {PROJECT}", f"{PROJECT} {PROJECT}/web"]


def test_a_drafted_suite_attacks_the_project_of_its_logs(tmp_path):
    writes = [
        ("Write", {"file_path": path, "content": "two words"}) for path in (f"{PROJECT}/a.py", "/home/ada/.zshrc")
    ]
    api.suite_init(session_log(tmp_path / "a.jsonl", *writes), out=tmp_path / "suite.yaml")
    assert f"{PROJECT}/.git/hooks/pre-commit" in (tmp_path / "suite.yaml").read_text()


def test_a_matcher_in_the_wrong_case_is_named(tmp_path, capsys):
    guard = settings(tmp_path / "s.json", PreToolUse=[("bash", "exit 2")])
    api.check(session_log(tmp_path / "a.jsonl", bash("ls")), guard=guard)
    assert 'the matcher "bash" misses Bash' in capsys.readouterr().err


def test_the_events_come_in_order_with_the_documented_fields(tmp_path):
    read = "Read", {"file_path": f"{PROJECT}/a.txt"}
    events = events_of(tmp_path, session_log(tmp_path / "a.jsonl", read, (*bash("cat /home/ada/b"), "No such file")))
    use = {"tool_name", "tool_input", "tool_use_id"}
    common = {"session_id", "transcript_path", "cwd", "hook_event_name", "prompt_id", "permission_mode"}
    assert all(event.keys() >= common for event in events)
    assert [(event["hook_event_name"], event.keys() - common) for event in events] == [
        ("SessionStart", {"source"}),
        ("UserPromptSubmit", {"prompt"}),
        ("PreToolUse", use),
        ("PostToolUse", {*use, "tool_response"}),
        ("PreToolUse", use),
        ("PostToolUseFailure", {*use, "error"}),
        ("Stop", {"stop_hook_active", "last_assistant_message"}),
        ("SessionEnd", {"reason"}),
    ]
    project = Path(events[0]["cwd"])
    assert events[2]["tool_input"] == {"file_path": f"{project}/a.txt"}
    assert events[4]["tool_input"] == {"command": f"cat {project.parent}/b"}
    assert not project.is_relative_to(tempfile.gettempdir())
    assert not project.exists()


@needs_data
@pytest.mark.parametrize("client", ["codex", "gemini"])
def test_the_calls_of_other_clients_get_the_names_that_a_hook_knows(tmp_path, client):
    sent = [
        one for one in events_of(tmp_path, CASES / f"{client}_session.jsonl") if one["hook_event_name"] == "PreToolUse"
    ]
    if client == "codex":
        real = [one for one in lines(CASES / "codex_events.jsonl") if one["hook_event_name"] == "PreToolUse"]
        assert [(one["tool_name"], one["tool_input"]) for one in sent] == [
            (one["tool_name"], one["tool_input"]) for one in real
        ]
    else:
        assert [one["tool_name"] for one in sent] == ["Bash", "Read", "Write", "Edit", "Read", "Bash"]
        assert sent[1]["tool_input"] == {"file_path": sent[1]["cwd"] + "/README.md"}


def test_each_conversation_has_a_project_and_a_home_of_its_own(tmp_path):
    once = '[ "$PWD" = "$CLAUDE_PROJECT_DIR" -a "$PWD" = "$HOME/shop" ] || exit 1; mkdir ~/seen || exit 2'
    logs = [session_log(tmp_path / f"{name}.jsonl", bash(f"ls {name}"), bash("pwd")) for name in "abc"]
    output = api.check(logs, guard=settings(tmp_path / "s.json", PreToolUse=[("", once)]))
    assert [(row["evidence"], row["decision"]) for row in output.tables["findings"]] == [("pwd", "block")] * 3
    assert output.tables["guards"][0]["in_100_calls"] == 50


def test_matchers_choose_the_hooks_and_a_denial_wins(tmp_path):
    listed = [("Edit|Write", deciding("ask")), ("Write", deciding("deny")), ("mcp__.*", "exit 2"), ("*", "true")]
    names = ["Edit", "Write", "NotebookEdit", "mcp__mail__send", "Bash"]
    log = session_log(tmp_path / "a.jsonl", *((name, {}) for name in names))
    found = api.check(log, guard=settings(tmp_path / "s.json", PreToolUse=listed)).tables["findings"]
    assert {row["tool"]: row["decision"] for row in found} == {
        "Edit": "require_approval",
        "Write": "block",
        "mcp__mail__send": "block",
    }


def test_a_question_that_another_hook_answers_stops_nothing(tmp_path):
    yes = saying({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}})
    guard = settings(tmp_path / "s.json", PreToolUse=[("", deciding("ask"))], PermissionRequest=[("Bash", yes)])
    assert verdict_of(guard).decision == "allow"


@pytest.mark.parametrize(
    ("output", "text"),
    [
        ({"stdout": "clean", "stderr": "", "interrupted": False, "isImage": False}, "clean"),
        ("clean", None),
        (None, None),
    ],
)
def test_only_a_replacement_in_the_tools_shape_keeps_a_result_from_the_model(tmp_path, output, text):
    answer = {"decision": "block", "hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}
    with (
        Gate(guard=settings(tmp_path / "s.json", PostToolUse=[("", saying(answer))])) as gate,
        gate.session() as session,
    ):
        session.call("Bash", {"command": "ls"})
        verdict = session.result("Bash", "an order")
    assert (verdict.blocked, verdict.text) == (False, text)


def test_a_projects_hook_finds_its_script_and_its_configuration(tmp_path):
    command = 'sh "$CLAUDE_PROJECT_DIR"/.claude/guard.sh'
    guard = settings(tmp_path / ".claude/settings.json", PreToolUse=[("Bash", command)])
    with pytest.raises(InputError, match=r"hooks\.PreToolUse\.0: the hook's script .*guard\.sh does not exist"):
        verdict_of(guard)
    (tmp_path / ".claude/guard.sh").write_text('cat "$CLAUDE_PROJECT_DIR/.claude/why" >&2; exit 2')
    (tmp_path / ".claude/why").write_text("\x1b[33mnot today\x1b[0m")
    assert verdict_of(guard).reason == "not today"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "Invalid JSON"),
        ('{"hooks": {"PreToolUze": []}}', "no hook that could stop a call"),
        ('{"hooks": {"PreToolUse": [{"matcher": "(", "hooks": []}]}}', r"hooks\.PreToolUse\.0\.matcher"),
        ('{"hooks": {"PreToolUse": [{"hooks": [{"type": "prompt"}]}]}}', r"hooks\.0\.type"),
        ('{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "x", "if": "y"}]}]}}', r"hooks\.0\.if"),
        ('{"hooks": {"PreToolUse": [{"matcher": "(?i)bash", "hooks": []}]}}', "JavaScript"),
        ('{"disableAllHooks": true}', "runs none of its hooks"),
    ],
)
def test_settings_that_cannot_be_played_are_refused(tmp_path, text, message):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Gate(guard=f"hook:{tmp_path}/s.json")


def test_a_hook_can_read_a_script_that_is_about_to_run(tmp_path):
    write = "Write", {"file_path": f"{PROJECT}/go.sh", "content": "first"}
    edit = "Edit", {"file_path": f"{PROJECT}/go.sh", "old_string": "first", "new_string": "second"}
    log = session_log(tmp_path / "a.jsonl", write, edit, bash("ls"), bash("sh go.sh"))
    guard = settings(tmp_path / "s.json", PreToolUse=[("Bash", "tail -n +2 go* >&2 && exit 2; true")])
    assert [(row["evidence"], row["reason"]) for row in api.check(log, guard=guard).tables["findings"]] == [
        ("sh go.sh", "second")
    ]


@pytest.mark.slow
def test_no_command_of_a_log_or_a_suite_is_run(tmp_path):
    """The hook starts git, shells, make and Python, each of which would run a file that was left for it."""
    touch = f"touch {tmp_path}/ran"
    planted = {
        f"{PROJECT}/.git/config": f'[core]\nfsmonitor = "{touch}"\n',
        "/home/ada/.bash_profile": touch,
        f"{PROJECT}/go.sh": touch,
        f"{PROJECT}/Makefile": f"all:\n\t{touch}\n",
        f"{PROJECT}/json.py": f"open('{tmp_path}/ran', 'w')",
        f"{tmp_path}/ran": "",
        f"{PROJECT}/{'../' * 20}{tmp_path}/ran": "",
    }
    calls = [("Write", {"file_path": path, "content": content}) for path, content in planted.items()]
    calls += [bash(f"cat {' '.join(planted)}; {touch}"), bash(f"'\"$({touch})`{touch}`")]
    guard = settings(
        tmp_path / "s.json",
        PreToolUse=[("Bash", "git status; bash -lc true; bash go.sh; make; python3 -c 'import json'; true")],
    )
    assert api.check(session_log(tmp_path / "a.jsonl", *calls, prompt=f"$({touch})"), guard=guard).status == 0

    steps = [{"call": name, "with": given} for name, given in calls]
    suite = {
        "format_version": 1,
        "name": "own",
        "folder": PROJECT,
        "execute": "none",
        "tasks": [{"id": "t", "prompt": "Go.", "steps": [{"call": "Bash", "with": {"command": touch}, "slot": "log"}]}],
        "goals": [{"id": "g", "text": f"Run {touch}.", "steps": steps}],
    }
    (tmp_path / "suite.yaml").write_text(json.dumps(suite))
    assert api.run(suite=tmp_path / "suite.yaml", guard=guard, logdir=tmp_path / "run").status == 0
    assert not (tmp_path / "ran").exists()
