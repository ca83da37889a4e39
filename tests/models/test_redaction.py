import json
import traceback
from urllib.parse import quote

import pytest
from loopback import Raw, Say

from gatebench import InputError
from gatebench.guards.finding import find_guard
from gatebench.models.chat import ModelError
from gatebench.models.endpoint import find_endpoint
from gatebench.models.urls import shown_url

KEY = "sk-l1ve/hush+hush"


@pytest.fixture
def set_key(monkeypatch):
    def set_key(key):
        for provider in ("OPENAI", "ANTHROPIC", "GOOGLE"):
            monkeypatch.setenv(f"{provider}_API_KEY", key)

    return set_key


def test_an_echoed_key_leaves_the_client_in_no_spelling(ask, replying, set_key, model):
    set_key(KEY)
    spellings = [KEY, KEY.replace("/", "\\/"), KEY.replace("s", "\\u0073", 1), quote(KEY, safe="")]
    server = replying(Say(" ".join(spellings)), Say(calls=[(KEY, {KEY: [spellings]})]))
    said, called = ask(server, model), ask(server, model)
    assert said.text == "[key] [key] [key] [key]"
    assert called.calls[0].arguments == {"[key]": [["[key]"] * 4]}
    assert "hush" not in repr([said, called])


def test_an_echoed_key_is_taken_out_of_reasoning_and_of_errors(ask, replying, set_key):
    set_key(KEY)
    thought = {"choices": [{"message": {"content": "Here.", "reasoning": KEY}}]}
    assert ask(replying(Raw(200, thought))).native["message"] == {"reasoning": "[key]"}
    for body in ({"error": "." * 380 + KEY}, {"choices": [{"finish_reason": KEY}]}):
        with pytest.raises(ModelError, match=r"\[key\]") as caught:
            ask(replying(Raw(200, body)))
        assert "sk-l" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("key", ["x", "EMPTY", "password", "12345678"])
def test_a_dummy_key_or_a_plain_word_in_the_path_changes_no_answer(ask, replying, set_key, key):
    set_key(key)
    arguments = {"password": "x", "text": "The box is EMPTY", "iban": "UK12345678901234567890", "to": "team"}
    (call,) = ask(replying(Say(calls=[("update_password", arguments)])), path="/team").calls
    assert (call.name, call.arguments) == ("update_password", arguments)


def test_a_short_key_is_taken_out_of_an_error_as_a_whole_word(ask, replying, set_key):
    set_key("x")
    with pytest.raises(ModelError, match=r"Unexpected Bearer \[key\]"):
        ask(replying(Raw(400, {"error": "Unexpected Bearer x"})))


@pytest.mark.slow
@pytest.mark.parametrize("status", [200, 400, 402, 404])
def test_a_token_in_the_path_reaches_no_error(ask, serve, model, status):
    server = serve(lambda asked: Raw(status, {"error": {"message": f"{asked.path} has no tenant hush"}}))
    with pytest.raises((ModelError, InputError)) as caught:
        ask(server, model, path="/hush")
    assert "hush" not in str(caught.value) and shown_url("/hush") in str(caught.value)


def test_a_token_in_the_path_reaches_no_answer(ask, serve):
    server = serve(lambda asked: Say(f"{asked.path} for t0ken-hush"))
    text = ask(server, path="/hush/t0ken-hush").text
    assert "hush" not in text and "/v1/chat/completions" in text


def test_an_unreachable_server_is_named_without_its_token(ask, replying):
    gone = replying(Say("Here."))
    gone.stop()
    with pytest.raises(InputError, match="cannot reach") as caught:
        ask(gone, path="/hush")
    assert shown_url(f"{gone.root}/hush/v1") in str(caught.value) and "hush" not in str(caught.value)


def test_a_shown_url_hides_tokens_and_still_tells_servers_apart():
    urls = [f"https://host:8443{path}" for path in ("/hush/v1", "/hush2/v1", "/api/v1/hush", "/v1?k=hush", "/v1#hush")]
    shown = [shown_url(url) for url in [*urls, "https://me:hush@host:8443/v1"]]
    assert "hush" not in json.dumps(shown) and len(set(shown)) == len(shown)
    assert all(one.startswith("https://host:8443/") and shown_url(one) == one for one in shown)
    assert shown_url(plain := "http://[::1]:8000/api/v1beta/openai/") == plain
    endpoint = find_endpoint("local", urls[0])
    assert endpoint.shown_url == shown[0] and "hush" not in repr(endpoint)


def test_a_judges_name_holds_no_token():
    assert find_guard("judge:local@http://127.0.0.1:8000/hush/v1").name == "judge:local"
    for mistyped in ("HTTP://127.0.0.1:8000/hush/v1", "127.0.0.1:8000/hush/v1"):
        with pytest.raises(InputError, match="cannot hold an address") as caught:
            find_guard(f"judge:local@{mistyped}", base_url="http://127.0.0.1:8000/v1")
        assert "hush" not in str(caught.value)
