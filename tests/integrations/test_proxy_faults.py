"""Bad input, bad servers, and the proxy's end."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import gatebench, lines
from integrations.proxying import DESK, GUARDS, PROXY, config, plain_server, proxy, soon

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
    ("text", "message"),
    [
        ("{\n,", "servers.json:2: not JSON"),
        ("[]", 'servers.json: expected {"mcpServers"'),
        ('{"mcpServers": {"a": {"command": "x", "disabled": true}}}', "servers.json: names no server"),
        ('{"mcpServers": {"a": {}}}', 'server "a": give either "command" or "url"'),
        ('{"mcpServers": {"a": {"url": "ftp://hunter22"}}}', 'server "a": "url" must be an http'),
        ('{"mcpServers": {"a": {"command": "x", "env": {"K": ["hunter22"]}}}}', 'server "a": env.K: Input should be'),
        ('{"mcpServers": {"a": {"command": "${NOT_SET}"}}}', "the environment variable NOT_SET is not set"),
    ],
)
def test_a_bad_configuration_is_refused_with_its_place_and_none_of_its_values(text, message):
    Path("servers.json").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)) as refused:
        api.proxy(config="servers.json")
    assert "hunter22" not in str(refused.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"command": []}, "give either a server's command"),
        ({"config": "servers.json"}, "give either a server's command"),
        ({"policy": "strict", "guard": "rules"}, "one guard"),
        ({"policy": "strict"}, "ships for"),
        ({"mode": "dryrun"}, 'did you mean "dry_run"'),
        ({"request_timeout": 0}, "above 0"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        api.proxy(**{"command": ["server"]} | options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--guard", "rules", "--guard", "spotlighting", "--", "server"], "give --guard once"),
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
        for tool in ("a__die", "a__echo"):
            assert client.call(tool) == (True, 'the server "a" failed: it has ended, or closed the connection')
        assert "a__echo" in client.tools() and not client.call("b__echo")[0]
        for warning in ('"mute" did not start', '"none" did not start', "not MCP", "only passes through"):
            assert warning in client.stderr()
        assert "Traceback" not in client.stderr()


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
        assert len(children) == 4  # the guard, the server, its keeper and its own child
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
