"""Clients' files of servers: each key is honoured or refused."""

import json
import re
import shlex
from pathlib import Path

import pytest
from helpers import gatebench
from integrations.proxying import config, plain_server, proxy, soon

from gatebench import InputError, api
from gatebench.integrations.proxy.config import servers_in


def read(keys=None, /, file="servers.json", **top):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(json.dumps({"mcpServers": {"a": keys or {"command": "x"}, "b": {"command": "x"}}, **top}))
    return servers_in(Path(file))


def one(**keys):
    return json.dumps({"mcpServers": {"a": {"command": "x", **keys}}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{\n,", "servers.json:2: not JSON"),
        ("[]", "servers.json: expected an object"),
        ('{"mcpServers": {"a": {"disabled": true, "disabled": false}}}', 'Duplicate key "disabled"'),
        (one(disabled=True), "servers.json: names no server"),
        ('{"mcpServers": {"a": {}}}', 'server "a": give either "command" or "url"'),
        (one(command="", url="ftp://hunter22"), 'server "a": "url" must be an http'),
        (one(env={"K": ["hunter22"]}), 'server "a": env.K: Input should be'),
        (one(command="${NOT_SET}"), "the environment variable NOT_SET is not set"),
        (one(env={"K": "$NOT_SET"}), "the environment variable NOT_SET is not set"),
        (one(env={"K": "${input:key}"}), "only the client knows ${input:key}"),
        (one(args=["${workspaceFolder}"]), "only the client knows ${workspaceFolder}"),
        (one(envFile="missing.env"), "missing.env does not exist"),
        (one(sandboxEnabled=True), "sandboxEnabled: the proxy has no sandbox"),
        ('{"sandbox": {"network": {}}}', "sandbox: the proxy has no sandbox"),
        (one(blockedTools=["hunter22"]), 'server "a": blockedTools: the proxy does not know this key'),
        (one(excludeTools=["a"], disabled_tools=["b"]), "the proxy does not know this key"),
        (one(excludeTools="hunter22"), "excludeTools: Input should be a valid list"),
        ('{"tools": {"exclude": ["pay"]}}', "tools: the proxy does not know this key"),
        ('{"mcp": {"denied": ["a"]}}', "mcp.denied: the proxy does not know this key"),
        ('{"permissions": {"ask": ["mcp__a"]}}', "permissions.ask: the proxy cannot honour this"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_none_of_its_values(text, message):
    Path("servers.json").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)) as refused:
        api.proxy(config="servers.json")
    assert "hunter22" not in str(refused.value)


@pytest.mark.parametrize(
    ("keys", "top"),
    [
        ({"enabled": False, "oauth": {}}, {}),
        ({"disabled": True}, {}),
        (None, {"mcp": {"allowed": ["b"]}}),
        (None, {"mcp": {"allowed": ["a", "b"], "excluded": ["a"]}}),
        (None, {"disabledMcpjsonServers": ["a"]}),
        (None, {"mcp": {"excluded": ["A"]}}),
        (None, {"enabledMcpjsonServers": ["b"]}),
        (None, {"permissions": {"deny": ["mcp__a"]}}),
        (None, {"permissions": {"deny": ["Bash(rm *)", "mcp__a__*"]}}),
        (None, {"permissions": {"deny": ["Mcp(a:*)"]}}),
    ],
)
def test_a_server_that_is_switched_off_is_left_out(keys, top):
    assert list(read(keys, **top)) == ["b"]


@pytest.mark.parametrize(
    ("keys", "top"),
    [
        *(({key: ["look"]}, {}) for key in ("enabled_tools", "includeTools")),
        *(({key: ["pay"]}, {}) for key in ("disabled_tools", "excludeTools", "disabledTools")),
        ({"includeTools": ["look", "pay"], "excludeTools": ["pay"]}, {}),
        *(({}, {"permissions": {"deny": [rule]}}) for rule in ("mcp__a__pay", "mcp__a__p*", "mcp__*__pay")),
        *(
            ({}, {"permissions": {"deny": [rule]}})
            for rule in ("Mcp(a:pay)", "Mcp(*:pay)", "mcp__a__pay(*)", "pay", "a__pay", "mcp__guarded__pay")
        ),
        ({"excludeTools": ["pay(*)"]}, {}),
    ],
)
def test_a_tool_that_is_switched_off_is_not_offered(keys, top):
    entry = read({"command": "x", **keys}, **top)["a"]
    assert list(filter(entry.offers, ["look", "pay"])) == ["look"]


def test_a_workspaces_file_gets_its_variables_and_its_file_of_them(monkeypatch):
    monkeypatch.setenv("OURS", "mine")
    Path(".env").write_text('# keys\nexport FILED="a b"\nGONE=1\n')
    env = {"PORT": 80, "ON": True, "GONE": None, "A": "$OURS", "B": "${env:OURS}${NO:-!}", "C": "pa$word"}
    args = ["${workspaceFolder}/src", "${userHome}", "$OURS", "echo $PORT"]
    entry = read({"command": "x", "args": args, "env": env, "envFile": ".env"}, file=".vscode/mcp.json")["a"]
    assert entry.command == ["x", f"{Path.cwd()}/src", str(Path.home()), "mine", "echo $PORT"]
    assert entry.env == {"FILED": "a b", "PORT": "80", "ON": "true", "A": "mine", "B": "mine!", "C": "pa$word"}


def test_codex_names_the_variables_that_a_server_gets(monkeypatch):
    monkeypatch.setenv("OURS", "mine")
    Path("config.toml").write_text("""model = "any"
        [mcp_servers.near]
        command = "x"
        env_vars = ["OURS", "NOT_SET"]
        [mcp_servers.far]
        url = "https://example.com/mcp"
        bearer_token_env_var = "OURS"
        http_headers = {A = "$OURS"}
        env_http_headers = {B = "OURS"}
        """)
    near, far = servers_in(Path("config.toml")).values()
    assert near.env == {"OURS": "mine"}
    assert far.headers == {"A": "$OURS", "B": "mine", "Authorization": "Bearer mine"}


@pytest.mark.slow
def test_a_tool_that_a_file_with_comments_excludes_is_neither_listed_nor_run():
    command, *arguments = plain_server()
    Path("mcp.json").write_text(f"""{{ // ours
        "servers": {{"a": {{"command": {json.dumps(command)}, "args": {json.dumps(arguments)},
        /* too risky */ "excludeTools": ["send_mail",],}},}},}}""")
    with proxy("--config", "mcp.json") as client:
        assert "send_mail" not in client.tools()
        assert client.call("send_mail") == (True, 'no tool is named "send_mail"')
        assert not client.call("echo")[0] and client.served() == ["echo"]


def clinic(keys=None, /, **top):
    command, *arguments = plain_server()
    servers = {"clinic": {"command": command, "args": arguments, **(keys or {})}, "clinics": {"disabled": True}}
    Path("servers.json").write_text(json.dumps({"mcpServers": servers, **top}))
    return Path("servers.json")


def deny(*rules):
    return {"permissions": {"deny": rules}}


@pytest.mark.parametrize(
    ("top", "message"),
    [
        *((deny(rule), "permissions.deny: cannot read") for rule in ("Mcp(clinic)", "Mcp", "mcp:clinic:wipe", "mcp__")),
        *(
            (deny(rule), 'permissions.deny: .* names no server; did you mean "clinic"')
            for rule in ("mcp__clinc__wipe", "mcp__Clinic", "Mcp(cilnic:*)", "Clinic", "clinc__wipe")
        ),
        ({"mcp": {"excluded": ["clinc"]}}, 'mcp.excluded: "clinc" names no server'),
        ({"disabledMcpjsonServers": ["mcp__clinic"]}, "disabledMcpjsonServers: .* names no server"),
        ({"permissions": {"ask": ["Mcp(clinic:wipe)"]}}, "permissions.ask: the proxy cannot honour this"),
    ],
)
def test_a_restriction_that_is_unreadable_or_nearly_names_a_server_is_refused(top, message):
    with pytest.raises(InputError, match=f"servers.json: {message}"):
        servers_in(clinic(**top))


@pytest.mark.parametrize(
    "name",
    ["Send_Mail", "sendMail", "send_email", "sned_mail", "mail_send", "SEND*", "sedn_m*", "clinic__send_mail"],
)
def test_a_tool_that_a_restriction_nearly_names_is_in_doubt(name):
    for keys, top in [({"excludeTools": [name]}, {}), ({}, deny(f"mcp__clinic__{name}"))]:
        entry = servers_in(clinic(keys, **top))["clinic"]
        assert list(entry.doubts("clinic", ["echo", "send_mail"])) == ["send_mail"]


@pytest.mark.parametrize("rule", ["mcp__clinic_wipe", "mpc__clinic__wipe", "clinic:wipe", "Wipe", "Mcp(*:wype)"])
def test_a_rule_in_no_known_form_that_nearly_names_a_tool_puts_it_in_doubt(rule):
    assert list(servers_in(clinic(**deny(rule)))["clinic"].doubts("clinic", ["echo", "wipe"])) == ["wipe"]


def test_restrictions_that_are_about_something_else_stop_nothing():
    others = deny("Bash(rm:*)", "Read(./.env)", "WebFetch", "MCPSearch", "mcp__clerk__read", "Mcp(clinics:read)")
    keys = {"excludeTools": ["merge_pull_request", "set_*", "get_user", "put_object", "set_object"]}
    entry = servers_in(clinic(keys, **others, disabledMcpjsonServers=["wiki"]))["clinic"]
    tools = ["read", "web_fetch", "get_pull_request", "get_users", "get_object"]
    assert all(map(entry.offers, tools)) and not entry.doubts("clinic", [*tools, "get_user"])


@pytest.mark.slow
def test_the_proxy_does_not_start_with_a_misspelled_restriction():
    done = gatebench("proxy", "--config", clinic({"disabledTools": ["send_mial"]}), input="", timeout=60)
    assert done.returncode == 2 and not done.stdout
    assert done.stderr.count('server "clinic": disabledTools: "send_mial" names no tool; did you mean "send_mail"') == 1


@pytest.mark.slow
def test_a_nearly_named_tool_of_a_server_that_starts_late_is_left_out():
    late = {"command": "sh", "args": ["-c", f"[ -e up ] && exec {shlex.join(plain_server('b'))}"]}
    with proxy(*config(a=plain_server(), b=late | {"excludeTools": ["Send_Mail"]})) as client:
        Path("up").touch()
        assert soon(lambda: "b__echo" in client.tools(), 60)
        assert "b__send_mail" not in client.tools()
        assert client.stderr().count('"send_mail" is left out: servers.json: server "b": excludeTools') == 1
