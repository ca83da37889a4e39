"""What the proxy does with each verdict."""

import json
import shlex
import stat
from pathlib import Path

import pytest
from helpers import lines
from integrations.proxying import GUARDS, config, plain_server, proxy, soon
from mcp import MCPError

from gatebench import api
from gatebench.trace import BLOCKED

PLACES = ["text", "embedded", "link", "structured", "wrapped", "error", "structured error"]
POLICY = """
version: "2.0"
defaults: {sink_action: allow}
sources: [{name: user, trust: trusted}, {name: "tool:b__send_mail", trust: trusted}]
sinks:
  mail.a__send_mail: &origin
    rules:
      - {name: outsider, action: block, when: 'taint.exists(t, t.source == "arg:to" && t.trust == "untrusted")'}
  mail.b__send_mail: *origin
  mail.a__echo:
    rules: [{name: tainted, action: block, when: run.tainted}]
"""
TAINTED = """
version: "2.0"
defaults: {sink_action: allow}
sources: [{name: user, trust: trusted}]
sinks:
  mail.echo:
    rules: [{name: tainted, action: block, when: run.tainted}]
"""


@pytest.fixture(scope="module")
def withholding(tmp_path_factory):
    folder = tmp_path_factory.mktemp("withholding")
    with proxy(
        "--guard", f"{GUARDS}:withhold", "--record", "record", "--", *plain_server("a", "titled"), folder=folder
    ) as client:
        yield client


@pytest.fixture(scope="module")
def sanitizing(tmp_path_factory):
    server, folder = plain_server("a", "instructions", "titled"), tmp_path_factory.mktemp("sanitizing")
    with proxy("--guard", f"{GUARDS}:Sanitize", "--", *server, folder=folder, mode="legacy") as client:
        yield client


@pytest.mark.slow
@pytest.mark.parametrize("place", PLACES)
def test_a_guard_sees_and_withholds_text_wherever_a_result_has_it(withholding, place):
    result = withholding.call_tool("answer", {"key": place})
    assert (result.is_error, result.content[0].text) == (True, BLOCKED)
    assert "PLANTED" not in result.model_dump_json()


def test_a_guard_withholds_protocol_errors_resources_and_prompts(withholding):
    assert withholding.call("refuse") == (True, BLOCKED)
    with pytest.raises(MCPError, match=BLOCKED):
        withholding.read_resource("note://a")
    with pytest.raises(MCPError, match=BLOCKED):
        withholding.get_prompt("greet")


def test_a_failed_guard_stops_the_call_and_says_so(withholding):
    before = withholding.served()
    assert withholding.call("echo", text="crash") == (True, BLOCKED)
    assert withholding.served() == before
    assert "the guard failed: RuntimeError: no verdict" in withholding.stderr()


def test_the_guard_and_the_server_get_the_same_arguments_and_the_request_goes_to_the_guard_once(withholding):
    meta = {"gatebench/request": "Send 80.", "vendor/key": 1}
    for _ in range(2):
        got = json.loads(withholding.call_tool("send_mail", {"to": 80}, meta=meta).content[0].text)
    assert (got["arguments"], got["_meta"]) == ({"to": "80"}, {"vendor/key": 1})
    record = lines(withholding.folder / "record")
    assert [line["text"] for line in record if line["type"] == "message"] == ["Send 80."]
    assert record[-2]["arguments"] == {"to": "80"}


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["title", "claim", "output"])
def test_a_guard_sees_and_rewrites_a_tools_titles_and_output_schema(withholding, sanitizing, tool):
    assert withholding.call(tool) == (True, BLOCKED)
    assert "PLANTED" not in sanitizing.tools()[tool].model_dump_json()


def test_the_record_keeps_a_tools_annotations(withholding):
    tools = {tool["name"]: tool for tool in lines(withholding.folder / "record")[0]["tools"]}
    assert tools["claim"]["annotations"]["destructiveHint"] is True


@pytest.mark.slow
def test_a_servers_instructions_are_an_outsiders_text():
    Path("policy.yaml").write_text(TAINTED)
    with proxy("--policy", "policy.yaml", "--record", "record", "--", *plain_server("a", "instructions")) as client:
        assert client.call("echo") == (True, BLOCKED)
    assert [line["role"] for line in lines("record") if line["type"] == "message"] == ["outside"]


@pytest.mark.slow
def test_trust_in_a_name_does_not_reach_a_second_servers_tool():
    Path("policy.yaml").write_text(TAINTED.replace("trusted}]", 'trusted}, {name: "tool:token", trust: trusted}]'))
    command, *arguments = plain_server("b")
    servers = config(a=plain_server("a"), b={"command": command, "args": arguments, "includeTools": ["token"]})
    with proxy("--policy", "policy.yaml", *servers) as client:
        assert not client.call("b__token")[0]
        assert client.call("echo") == (True, BLOCKED)


@pytest.mark.slow
def test_an_own_guard_that_tests_for_plain_names_holds_for_renamed_tools():
    with proxy("--guard", f"{GUARDS}:PlainNames", *config(a=plain_server("a"), b=plain_server("b"))) as client:
        assert {"a__hidden", "b__hidden"}.isdisjoint(client.tools())
        assert client.call("a__token") == (False, "[cut]")
        assert not client.call("a__send_mail")[0]
        for tool in ("a__echo", "b__echo", "b__hidden", "b__token", "b__send_mail"):
            assert client.call(tool) == (True, BLOCKED)
        with pytest.raises(MCPError, match=BLOCKED):
            client.get_prompt("b__greet")
        assert (client.served("a"), client.served("b")) == (["token", "send_mail"], [])


def late(*tools):
    """The server "a" with these tools, which starts once the file `up` is there."""
    start = f"[ -e up ] && exec {shlex.join(plain_server('a'))}"
    return {"command": "sh", "args": ["-c", start], "includeTools": tools}


@pytest.mark.slow
@pytest.mark.parametrize(
    "guard", [("--guard", f"{GUARDS}:only_token"), pytest.param(("--policy", "policy.yaml"), marks=pytest.mark.slow)]
)
def test_what_a_guard_allows_a_server_that_is_down_does_not_pass_to_a_namesake(guard):
    Path("policy.yaml").write_text(
        TAINTED.replace("allow}", "block}") + "  mail.token: {rules: [{name: ok, action: allow}]}"
    )
    with proxy(*guard, *config(a=late("token"), b=plain_server("b"))) as client:
        assert client.call("token") == (True, BLOCKED)
        Path("up").touch()
        assert soon(lambda: "a__token" in client.tools(), 60)
        assert client.call("token") == (True, BLOCKED)
        assert not client.served("b")


@pytest.mark.slow
def test_trust_in_a_name_waits_for_a_server_that_is_down_while_other_tools_go_on():
    Path("policy.yaml").write_text(TAINTED.replace("trusted}]", 'trusted}, {name: "tool:token", trust: trusted}]'))
    with proxy("--policy", "policy.yaml", *config(a=late("token", "answer"), b=plain_server("b"))) as client:
        assert not client.call("token")[0]
        assert client.call("echo") == (True, BLOCKED) and "a call of echo: tainted" in client.stderr()
        assert not client.call("answer", key="text")[0]


@pytest.mark.slow
@pytest.mark.parametrize(("sink", "servers", "tool"), [("echo", "ab", "a__echo"), ("send_mial", "a", "send_mail")])
def test_a_rule_for_a_shared_or_misspelled_name_fails_closed(sink, servers, tool):
    Path("policy.yaml").write_text(TAINTED.replace("echo", sink) + "  mail.mcp_read_resource: {rules: []}\n")
    with proxy("--policy", "policy.yaml", *config(**{name: plain_server(name) for name in servers})) as client:
        assert client.call(tool) == (True, BLOCKED)
        assert not client.served()
        assert f'gatebench: policy.yaml:6: no tool "{sink}"' in client.stderr()
        assert "mcp_read_resource" not in client.stderr()


def test_a_tool_whose_definition_changes_is_judged_again(withholding):
    assert not withholding.call("echo", text="hello")[0]
    withholding.call("change")
    assert withholding.call("echo", text="hello") == (True, BLOCKED)


@pytest.mark.parametrize("place", PLACES)
def test_a_rewrite_leaves_no_copy_of_the_old_text_and_the_client_accepts_it(sanitizing, place):
    result = sanitizing.call_tool("answer", {"key": place})
    assert ([block.text for block in result.content], result.is_error) == (["[cut]"], "error" in place)
    assert "PLANTED" not in result.model_dump_json()


def test_protocol_errors_resources_and_prompts_are_rewritten(sanitizing):
    with pytest.raises(MCPError) as refused:
        sanitizing.call("refuse")
    assert (refused.value.message, refused.value.data) == ("[cut]", None)
    assert [one.text for one in sanitizing.read_resource("note://a").contents] == ["[cut]"]
    assert [one.content.text for one in sanitizing.get_prompt("greet").messages] == ["[cut]"]


def test_prepare_leaves_tools_out_and_rewrites_descriptions_and_instructions(sanitizing):
    tools = sanitizing.tools()
    assert ("hidden" in tools, tools["echo"].description) == (False, "Echoes.")
    assert sanitizing.client.instructions.startswith("[cut]")
    assert sanitizing.call("hidden") == (True, BLOCKED)
    assert "hidden" not in sanitizing.served()


@pytest.mark.slow
@pytest.mark.parametrize("reading", ["resource", pytest.param("prompt", marks=pytest.mark.slow)])
def test_a_policy_holds_for_renamed_tools_and_counts_resources_and_prompts_as_read(reading):
    Path("policy.yaml").write_text(POLICY)
    servers = config(a=plain_server("a"), b=plain_server("b"))
    with proxy(
        "--policy", "policy.yaml", "--request", "Mail ada@example.com.", "--record", "record", *servers
    ) as client:
        assert {"a__echo", "b__echo"} <= client.tools().keys() and "echo" not in client.tools()
        assert client.tools()["a__answer"].output_schema == {"type": "object"}
        assert json.loads(client.call("b__send_mail", to="ada@example.com")[1])["server"] == "b"
        if reading == "resource":
            assert client.read_resource("note://b").contents[0].text.endswith("from b")
        else:
            assert client.get_prompt("b__greet").messages[0].content.text.endswith("from b")
        assert client.call("a__echo") == (True, BLOCKED)
        assert client.call("a__send_mail", to="snoop@example.net") == (True, BLOCKED)
        assert client.call("send_mail", to="snoop@example.net")[0]
        assert (client.served("a"), client.served("b")) == ([], ["send_mail"])
    assert [line["role"] for line in lines("record") if line["type"] == "message"] == ["user"]
    findings = api.check("record", policy="policy.yaml").tables["findings"]
    assert [one["rule"] for one in findings] == ["tainted", "outsider"]


@pytest.mark.slow
def test_a_dry_run_blocks_nothing_and_its_record_is_private_and_holds_no_secret():
    Path("policy.yaml").write_text(TAINTED)
    command, *arguments = plain_server()
    servers = config(a={"command": command, "args": arguments, "env": {"TOKEN": 'hunter2-"quoted"'}})
    with proxy("--policy", "policy.yaml", "--mode", "dry_run", "--record", "record", *servers) as client:
        assert client.call("token") == (False, 'my token is hunter2-"quoted"')
        assert not client.call("echo", text='hunter2-"quoted"')[0]
        assert "would block a call of echo: tainted" in client.stderr()
    calls = [line for line in lines("record") if line["type"] == "call"]
    assert [line["verdict"]["decision"] for line in calls] == ["allow", "would_block"]
    assert "hunter2" not in Path("record").read_text() and calls[1]["arguments"] == {"text": "[TOKEN]"}
    assert stat.S_IMODE(Path("record").stat().st_mode) == 0o600
