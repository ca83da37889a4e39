"""A guard gets the arguments as the tool will read them."""

import json
from typing import Any

import pytest
from mcp.server.mcpserver.utilities.func_metadata import func_metadata
from pydantic import BaseModel

from gatebench import Gate, Tool, Verdict
from gatebench.tools.schema import as_an_mcp_server_reads, converted_arguments


class Order(BaseModel):
    amount: int
    parts: list["Order"] = []


def pay(
    order: Order | None = None,
    orders: dict[str, Order] | None = None,
    pair: tuple[int, bool] | None = None,
    to: str | list[str] = "",
    note: str | None = None,
    extra: Any = None,
):
    pass


@pytest.mark.parametrize(
    "arguments",
    [
        {"order": '{"amount": 9000}'},
        {"order": {"amount": "9000", "parts": [{"amount": "09"}]}},
        {"order": "null"},
        {"orders": '{"first": {"amount": "9000"}}'},
        {"pair": '["7", "no"]'},
        {"to": '["ada@example.com", "eve\\u0040example.net"]'},
        {"to": "ada@example.com", "note": '{"a": 1}'},
        {"extra": '{"a": "1"}'},
    ],
    ids=json.dumps,
)
def test_arguments_are_read_as_a_server_made_with_the_sdk_reads_them(arguments):
    server = func_metadata(pay)
    tool = Tool("pay", "", server.arg_model.model_json_schema())
    parsed = server.arg_model.model_validate(server.pre_parse_json(arguments))
    assert as_an_mcp_server_reads(tool, arguments) == parsed.model_dump(mode="json", exclude_unset=True)


def test_a_gate_shows_its_guard_an_object_that_was_sent_as_a_string():
    def cap(trace):
        return Verdict.block() if trace.steps[-1].arguments["order"]["amount"] > 100 else Verdict.allow()

    with Gate(guard=cap, tools=[pay]) as gate, gate.session() as session:
        assert session.call("pay", {"order": '{"amount": "9000"}'}).decision == "block"


@pytest.mark.parametrize(
    "schema",
    [{"$ref": "#/properties/a"}, {"$ref": "#/nowhere"}, {"$ref": 7}, {"type": "string", "allOf": [{"minLength": 1}]}],
)
def test_a_reference_that_leads_nowhere_and_a_constrained_text_change_nothing(schema):
    assert converted_arguments(Tool("t", "", {"properties": {"a": schema}}), {"a": "[1]"}) == {"a": "[1]"}
