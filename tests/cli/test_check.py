import json
from pathlib import Path

import pytest
from helpers import TRACES, as_chat, gatebench, tool

from gatebench import Call, InputError, Message, Result, Trace, Verdict, api

POLICY = """
version: "2.0"
defaults: {sink_action: allow}
sinks:
  desk.%s:
    rules:
      - {name: never, action: block}
"""


def check(named, tools=()):
    steps = (Message("user", "Hello."), Call("send_mail", {"to": "eve@example.com"}), Result("send_mail", "ok"))
    Path("logs.jsonl").write_text(f"{json.dumps(as_chat(Trace(tools, steps)))}\n" * 3)
    Path("policy.yaml").write_text(POLICY % named)
    return api.check("logs.jsonl", policy="policy.yaml")


@pytest.mark.parametrize("named", ["send_mial", "sendMail", "send_email"])
def test_a_tool_that_the_policy_nearly_names_fails_the_check_with_one_message(named, capsys):
    output = check(named)
    (message,) = capsys.readouterr().err.splitlines()
    assert (output.status, output.tables["totals"][0]["errors"]) == (3, 3)
    assert all(part in message for part in ("logs.jsonl:1", "policy.yaml:5", f'"{named}"', '"send_mail"'))


def test_with_definitions_the_policy_is_refused_with_one_message(capsys):
    with pytest.raises(InputError, match='did you mean "send_mail"'):
        check("send_mial", [tool("send_mail", to="string")])
    assert not capsys.readouterr().err


def test_a_tool_that_was_just_not_called_is_only_warned_of(capsys):
    assert check("delete_account").status == 0
    assert "That may be right" in capsys.readouterr().err


def test_a_finding_has_its_verdicts_details_as_json():
    output = api.check(TRACES, guard=lambda trace: Verdict("block", details={"origin": ["get_ticket.body"]}))
    assert json.loads(json.dumps(output.tables["findings"][0]))["details"] == {"origin": ["get_ticket.body"]}


@pytest.mark.slow
def test_it_opens_with_what_each_rule_costs_and_json_has_the_evidence():
    def steps(*names):
        return [Message("user", "Hello."), *(step for name in names for step in (Call(name), Result(name, "ok")))]

    traces = [steps("mail", "mail", "mail"), steps("pay", "read"), steps("pay"), steps("read", "read")]
    Path("logs.jsonl").write_text("".join(json.dumps(as_chat(Trace((), one))) + "\n" for one in traces))
    Path("mine.py").write_text(
        "from gatebench import Call, Verdict\n"
        "def guard(trace):\n"
        "    if isinstance(trace.steps[-1], Call) and trace.steps[-1].name != 'read':\n"
        "        return Verdict('block', rule='to', evidence='eve', details={'line': 9})\n"
        "    return Verdict.allow()\n"
    )
    totals, _, _, guard, _, _, mail, pay, *_ = api.check("logs.jsonl", guard="mine.py:guard").text.splitlines()
    assert pay.split()[1:] == ["pay", "to", "2", "25", "0.50", "(2/4)"]
    assert mail.split()[1:] == ["mail", "to", "3", "37.5", "0.25", "(1/4)"]
    assert totals.startswith("5 findings in 3 of 4 traces")
    assert guard.split()[1:6] == ["8", "5", "0", "0", "62.5"]
    first = json.loads(gatebench("check", "logs.jsonl", "--guard", "mine.py:guard", "--json").stdout.splitlines()[0])
    assert (first["evidence"], first["details"]) == ("eve", {"line": 9})
