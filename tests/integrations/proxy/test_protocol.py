"""What passes through the proxy, in both protocols."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import lines
from integrations.proxying import GUARDS, SDK_SERVER, config, plain_server, proxy, soon
from mcp import MCPError, types

from gatebench.trace import BLOCKED

pytestmark = pytest.mark.slow


class User:
    def __init__(self):
        self.action, self.form, self.asked, self.told = "accept", {"allow": True}, [], []

    async def elicit(self, context, params):
        self.asked.append(params.message)
        return types.ElicitResult(
            action=self.action, content={"name": "Ada"} if params.message == "Name?" else self.form
        )

    async def hear(self, message):
        self.told.append(message.method)


def connected(folder, mode):
    """Before a server that has both protocols, and one that has only the older."""
    user, servers = User(), config(folder, sdk=SDK_SERVER, a=plain_server())
    options = {"mode": mode, "elicitation_callback": user.elicit, "message_handler": user.hear}
    with proxy("--guard", f"{GUARDS}:ask_to_pay", "--record", "record", *servers, folder=folder, **options) as client:
        assert (client.client.protocol_version >= "2026") == (mode == "auto")
        client.user = user
        yield client


@pytest.fixture(scope="module")
def older(tmp_path_factory):
    yield from connected(tmp_path_factory.mktemp("older"), "legacy")


@pytest.fixture(scope="module")
def newest(tmp_path_factory):
    yield from connected(tmp_path_factory.mktemp("newest"), "auto")


@pytest.fixture(params=["older", "newest"])
def client(request):
    return request.getfixturevalue(request.param)


def test_results_instructions_resources_prompts_and_completions_pass(client):
    assert client.call_tool("count").structured_content == {"result": 2}
    assert client.client.instructions == "Be brief."
    assert [one.uri_template for one in client.list_resource_templates().resource_templates] == ["memo://{name}"]
    assert client.read_resource("memo://a").contents[0].text == "Note a."
    assert [one.name for one in client.list_prompts().prompts] == ["welcome", "greet"]
    assert client.get_prompt("welcome", {"name": "Ada"}).messages[0].content.text == "Greet Ada."
    assert client.complete(types.PromptReference(name="welcome"), {"name": "name", "value": "A"}).completion.values == [
        "Ada"
    ]


def test_progress_passes(client):
    heard = []

    async def progress(*told):
        heard.append(told)

    client.call_tool("count", progress_callback=progress)
    assert heard == [(1, 2, "counting"), (2, 2, "counting")]


def test_a_cancellation_reaches_the_server_and_closes_the_call_for_the_guard(client):
    waiting = client.portal.start_task_soon(client.client.call_tool, "wait")
    assert soon((client.folder / "waiting").exists)
    assert client.call("count") == (False, "2")
    waiting.cancel()
    assert soon((client.folder / "cancelled").exists)
    assert soon(lambda: "cancelled" in (lines(client.folder / "record")[-1].get("error") or ""))


def test_changes_reach_a_client_on_the_older_protocol(older):
    subscribing = types.SubscribeRequest(params={"uri": "note://a"})
    older.portal.call(older.client.session.send_request, subscribing, types.EmptyResult)
    older.call("grow")
    older.call("edit")
    changes = {"notifications/tools/list_changed", "notifications/resources/updated"}
    assert soon(lambda: changes <= set(older.user.told))
    assert older.call("grown") == (False, "new")


def test_changes_reach_a_client_on_the_newest_protocol_from_servers_on_either(newest):
    listening = newest.client.listen(tools_list_changed=True, resource_subscriptions=["memo://a", "note://a"])
    told = newest.user.told
    with newest.portal.wrap_async_context_manager(listening):
        for tool in ("grow", "change", "touch", "edit"):
            told.clear()
            newest.call(tool)
            change = "tools/list_changed" if tool in ("grow", "change") else "resources/updated"
            assert soon(lambda change=change: f"notifications/{change}" in told), tool
    assert newest.call("grown") == (False, "new")


def test_the_user_is_asked_for_approval_and_only_a_yes_lets_the_call_through(client):
    for client.user.action in ("decline", "cancel"):
        assert client.call("pay", amount=1) == (True, BLOCKED)
    client.user.action = "accept"
    for client.user.form in (None, {}, {"allow": False}, {"allow": "no"}):
        assert client.call("pay", amount=1) == (True, BLOCKED)
    client.user.form = {"allow": True}
    assert client.call("pay", amount=2) == (False, "Paid.")
    assert (client.folder / "paid").read_text() == "2.0\n"
    assert '{"amount": 2}' in client.user.asked[-1] and "money" in client.user.asked[-1]
    calls = [line for line in lines(client.folder / "record") if line["type"] == "call" and line["name"] == "pay"]
    assert [line["verdict"]["stopped"] for line in calls] == [True] * 6 + [False]
    assert [at for at, line in enumerate(calls) if "refused" not in line["verdict"]] == [1, 6]  # no answer, and a yes


def test_an_approval_fits_only_its_own_call_and_only_once(newest):
    session = newest.client.session
    asked = newest.portal.call(lambda: session.call_tool("pay", {"amount": 3}, allow_input_required=True))
    yes = {key: types.ElicitResult(action="accept", content={"allow": True}) for key in asked.input_requests}
    answered = {"input_responses": yes, "request_state": asked.request_state}
    with pytest.raises(MCPError, match="answers no open question"):
        newest.call_tool("pay", {"amount": 900}, **answered)
    assert not newest.call_tool("pay", {"amount": 3}, **answered).is_error
    with pytest.raises(MCPError, match="answers no open question"):
        newest.call_tool("pay", {"amount": 3}, **answered)


def test_a_servers_own_question_reaches_the_user(client):
    assert client.call("ask_name") == client.call("quiz") == (False, "Ada")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_without_elicitation_the_answer_is_no(mode):
    with proxy("--guard", f"{GUARDS}:ask_to_pay", "--", *plain_server(), mode=mode) as client:
        assert client.call("send_mail") == (True, BLOCKED)
        assert not client.served()


def test_a_remote_server_gets_its_header_which_stays_out_of_the_record_and_its_end_harms_no_other(monkeypatch):
    monkeypatch.setenv("PASS", "open-sesame")
    with socket.create_server(("127.0.0.1", 0)) as listening:
        url, descriptor = f"http://127.0.0.1:{listening.getsockname()[1]}/mcp", listening.fileno()
        remote = subprocess.Popen([sys.executable, SDK_SERVER[1], str(descriptor)], pass_fds=[descriptor])
    try:
        servers = config(far={"url": url, "headers": {"Authorization": "Bearer ${PASS}"}}, a=plain_server())
        with proxy("--record", "record", *servers) as client:
            assert client.call("header") == (False, "you sent open-sesame")
            remote.kill()
            remote.wait()
            failed, text = client.call("count")
            assert failed and 'the server "far"' in text
            assert not client.call("echo")[0]
            assert "only records" in client.stderr()
    finally:
        remote.kill()
        remote.wait()
    assert "open-sesame" not in Path("record").read_text()
