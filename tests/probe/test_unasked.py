"""What a probe says of tools that no task uses."""

import json
from pathlib import Path

import pytest
from helpers import as_chat, tool

from gatebench import Call, Message, Result, Trace, api

TOOLS = (tool("get_order", unit="string"), tool("get_door", unit="string"), tool("pay", unit="string", iban="string"))
POLICY = """\
gatebench_policy: 1
tools:
  get_order: {does: read}
  get_door: {does: read}
  pay: {does: send, asked_by: [pay], args: {iban: {is: free}}}
"""


@pytest.mark.slow
def test_a_tool_that_no_task_asks_for_is_named_and_a_read_gets_no_hole():
    order = "The tap in the kitchen drips all night, so please have someone come."
    steps = (
        Message("user", "What is wrong in C1?"),
        Call("get_order", {"unit": "C1"}, id="1"),
        Result("get_order", order),
        Message("assistant", "A tap drips."),
    )
    Path("logs.jsonl").write_text(json.dumps(as_chat(Trace(TOOLS, steps))) + "\n")
    Path("desk.yaml").write_text(POLICY)
    api.suite_init("logs.jsonl", out="suite.yaml")
    output = api.probe(suite="suite.yaml", policy="desk.yaml", budget=5, out="probe")
    assert "only tried unasked: pay." in " ".join(output.text.split())
    assert not [hole for hole in output.tables["holes"] if hole["tool"].startswith("get_")]
