"""Bad input, bad servers, and the proxy's end."""

import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import gatebench, lines
from integrations.proxying import DESK, GUARDS, PROXY, config, plain_server, proxy, soon
from mcp import MCPError

from gatebench import InputError, api

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def request(id, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n"


def running(processes):
    found = []
    for process in processes:
        try:
            found += [process] if process.status() != psutil.STATUS_ZOMBIE else []
        except psutil.NoSuchProcess:
            continue
    return found


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"command": []}, "give either a server's command"),
        ({"config": "servers.json"}, "give either a server's command"),
        ({"policy": "strict"}, "ships for"),
        ({"mode": "dryrun"}, 'did you mean "dry_run"'),
        ({"request_timeout": 0}, "above 0"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        api.proxy(**{"command": ["server"]} | options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--policy", "strict", "--policy", "traced", "--", "server"], "give --policy once"),
        (["--policy", "strict", "--suite", "banking", "--", *plain_server()], "names no tool of the servers"),
        pytest.param(["--guard", "rules", "--", "no-such-server"], "no such program", marks=pytest.mark.slow),
        pytest.param(["--guard", "rules", "--", "true"], "did not start: it has ended", marks=pytest.mark.slow),
    ],
)
def test_a_refusal_at_the_start_has_status_2_and_serves_nothing(arguments, message):
    done = gatebench("proxy", *arguments, input=request(1, "initialize", **HELLO), timeout=60)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and len(done.stderr.splitlines()) == 1


@pytest.mark.slow
def test_a_server_that_dies_hangs_or_writes_junk_gives_errors_on_its_own_tools_alone():
    servers = config(a=plain_server("a"), b=plain_server("b"), mute=plain_server("c", "mute"), none=["no-such-server"])
    with proxy("--request-timeout", 2, *servers) as client:
        hanging = client.portal.start_task_soon(client.client.call_tool, "a__hang")
        assert not client.call("b__echo")[0] and not hanging.done()
        assert hanging.result().content[0].text == 'the server "a" failed: no answer within 2 s'
        assert not client.call("a__junk")[0]
        assert client.call("a__garble") == (True, 'the server "a" failed: its answer is not valid MCP')
        assert client.call("a__die") == (True, 'the server "a" failed: it has ended, or closed the connection')
        assert not client.call("a__echo")[0]
        assert client.served("a").count("die") == 1
        assert "a__echo" in client.tools() and not client.call("b__echo")[0]
        for warning in ('"mute" did not start', '"none" did not start', "not MCP", "only passes through"):
            assert warning in client.stderr()
        assert "Traceback" not in client.stderr()


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    servers = config(folder, **{name: plain_server(name, "odd") for name in ("a", "another server")})
    with proxy("--request-timeout", 600, *servers, folder=folder, mode="legacy") as client:
        yield client


@pytest.mark.slow
def test_odd_tools_behind_an_empty_cursor_are_mended_or_left_out_alone(odd):
    tools = odd.tools()
    assert tools["a__bare"].description.endswith("\ufffd")
    assert not odd.call("a__untyped", text="hello")[0]
    assert "a__broken" not in tools and '"broken" of its tools is not valid MCP' in odd.stderr()


def test_merged_names_stay_within_64_characters_and_reach_their_own_servers(odd):
    long = [name for name in odd.tools() if "long_" in name]
    assert max(map(len, odd.tools())) == 64
    assert [json.loads(odd.call(name)[1])["server"] for name in long] == ["a", "another server"]


@pytest.mark.parametrize(("reply", "text"), [("half a pair", "a \ufffd"), ("noise", "a"), ("noise after", "a")])
def test_a_reply_that_can_be_mended_arrives(odd, reply, text):
    assert odd.call("a__echo", key=reply) == (False, text)


@pytest.mark.slow
@pytest.mark.parametrize("reply", ["null message", "null result", "cut", "deep", "unfinished"])
def test_a_broken_reply_fails_its_own_call_without_waiting(odd, reply):
    try:
        text = odd.call("a__echo", key=reply)[1]
    except MCPError as error:
        text = error.message
    assert "not valid MCP" in text
    assert not odd.call("a__echo")[0]


@pytest.mark.slow
def test_a_server_that_keeps_dying_is_started_less_and_less_often():
    command = f"echo >> starts; [ -e dead ] || exec {shlex.join(plain_server())}"
    with proxy("--", "sh", "-c", command) as client:
        Path("dead").touch()
        client.call("die")
        assert soon(lambda: "is not running" in client.call("echo")[1])
        starts = Path("starts").read_text()
        assert all("is not running" in client.call("echo")[1] for _ in range(20))
        assert len(Path("starts").read_text()) <= len(starts) + 4
        Path("dead").unlink()
        assert soon(lambda: not client.call("echo")[0], 60)


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments", [["--token", "k3y9x2b7"], ["--api-key=k3y9x2b7"], ["--header", "Authorization: Bearer k3y9x2b7"]]
)
def test_a_token_in_a_servers_arguments_is_not_logged(arguments):
    done = gatebench("proxy", "--", *plain_server("a", "chatty", *arguments), input="", timeout=60)
    assert "started with" in done.stderr and "k3y9x2b7" not in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("end", ["closed input", signal.SIGTERM, signal.SIGKILL])
def test_however_the_proxy_ends_no_child_is_left_the_record_is_whole_and_the_output_is_protocol(end):
    command = [*PROXY, "--guard", f"{GUARDS}:Sanitize", "--record", "record", "--", *plain_server("a", "stubborn")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        for id, line in enumerate([request(0, "initialize", **HELLO), request(1, "tools/call", name="junk")]):
            print(line, end="", file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["id"] == id
        children = psutil.Process(process.pid).children(recursive=True)
        assert len(children) == 5  # the guard and the server, their keepers, and the server's own child
        process.stdin.close() if end == "closed input" else process.send_signal(end)
        assert process.wait(30) == (-end if end == signal.SIGKILL else 0)
        assert soon(lambda: not running(children))
        assert process.stdout.read() == "" and "Traceback" not in process.stderr.read()
    assert [line["type"] for line in lines("record")] == ["tools", "call", "result"]


@pytest.mark.slow
def test_the_proxy_loads_no_suite_and_no_framework():
    command = [sys.executable, "-X", "importtime", *PROXY[1:], "--policy", DESK / "policy.yaml", "--", *plain_server()]
    done = subprocess.run(command, input="", capture_output=True, text=True, check=True, timeout=60)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "gatebench.gate" in loaded
    assert not loaded & {"gatebench.api", "agentdojo", "scipy", "openai", "langchain", "pydantic_ai", "agents"}
