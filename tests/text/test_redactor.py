import json
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest

from gatebench import Gate, Tool
from gatebench.text.redaction import Redactor, secrets_in, secrets_in_url

RANDOM = "sk_7Hq2x9LmPw41"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_NAME", "customer"),
        ("DB_NAME", "customer_orders_2024"),
        ("DB_PASSWORD", "customer"),
        ("API_TOKEN", "test"),
        ("PRIMARY_KEY", "customer_number"),
        ("MAX_TOKENS", "10000000"),
        ("ROOT", "/srv/x8a7b3c2d1/data"),
        ("TOKEN_FILE", "/run/secrets/token1"),
        ("MAIL_FROM", "billing2024@shop.example"),
        ("SITE", "https://shop.example/customer/orders"),
        ("Content-Type", "application/json"),
    ],
)
def test_a_setting_that_is_no_secret_or_an_ordinary_word_changes_no_data(name, value):
    data = {value: [f"delete_{value}", f"the {value} is late", value]}
    assert Redactor(secrets_in(name, value)).data(data) == data


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("ANYTHING", RANDOM, RANDOM),
        ("PGPASSWORD", "hunter2", "hunter2"),
        ("DB_PASS", 'open "sesame" now', 'open "sesame" now'),
        ("SIGNING_KEY", "first line\nsecond line", "first line\nsecond line"),
        ("X-Custom", "Bearer my-admin-token", "my-admin-token"),
        ("Cookie", f"theme=dark; sid={RANDOM}", RANDOM),
        ("DATABASE_URL", "postgres://me:p%40ss-w0rd@db/shop", "p@ss-w0rd"),
        ("DATABASE", "Server=db;Password=hunter2", "hunter2"),
        ("HOOK", f"https://chat.example/services/{RANDOM}", RANDOM),
        ("SERVER", "https://host/mcp?api_key=my-admin-token", "my-admin-token"),
    ],
)
def test_a_secret_is_taken_out_in_every_spelling(name, value, secret):
    redactor = Redactor(secrets_in(name, value))
    for spelled in (secret, quote(secret, safe=""), quote_plus(secret), json.dumps(json.dumps(secret))[3:-3]):
        for cleaned in (redactor.message(f"<{spelled}>"), redactor.data([f"<{spelled}>"])[0]):
            assert cleaned.startswith("<[") and cleaned.endswith("]>")


def test_a_password_that_is_a_word_is_hidden_in_messages_and_behind_a_label():
    redactor = Redactor(secrets_in("DB_PASSWORD", "swordfish"))
    assert redactor.message("swordfish refused by get_swordfish") == "[DB_PASSWORD] refused by get_swordfish"
    labelled = [
        "DB_PASSWORD=swordfish",
        '{"password": "swordfish"}',
        "db://me:swordfish@host",
        {"DB_PASSWORD": "swordfish"},
    ]
    assert "swordfish" not in str(redactor.data(labelled))


@pytest.mark.parametrize("rest", ["/hush-hush/mcp", "/mcp?hush", "/mcp?k=hush", "/s/HUSH/sse", "/mcp#hush"])
def test_whatever_could_be_a_token_in_a_url_reaches_no_message(rest):
    url = f"https://host{rest}"
    assert "hush" not in Redactor(secrets_in_url(url)).message(f"404 for url '{url}'").lower()


def test_a_gates_record_keeps_names_and_loses_the_environments_keys(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", RANDOM)
    monkeypatch.setenv("OTHER_TOKEN", "delete_customer")
    with Gate(record="record", tools=[Tool("delete_customer")]) as gate:
        gate.session().call("delete_customer", {"delete_customer": RANDOM, RANDOM: 1})
    tools, call = map(json.loads, Path("record").read_text().splitlines())
    assert tools["tools"][0]["name"] == call["name"] == "delete_customer"
    assert call["arguments"] == {"delete_customer": "[SHOP_KEY]", "[SHOP_KEY]": 1}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KEY_CONTACT", "ada@clinic.example"),
        ("CONTACT_KEY", "ada@clinic.example"),
        ("PASSWORD_HELP", "help2024@clinic.example"),
        ("CLINIC_KEY_PATIENT", "Ada Lovelace"),
        ("KEY_ORDER", "ORD-1042"),
        ("KEY_PAGE", "https://clinic.example/patients/list"),
        ("OAUTH_TOKEN_URL", "https://clinic.example/oauth2/token"),
        ("AUTH_USER", "ada.lovelace"),
        ("API_KEY_OWNER", "Ada Lovelace"),
        ("COOKIE_DOMAIN", "clinic.example"),
        ("CACHE_KEY", "patients/north-wing"),
        ("HOTKEY", "ctrl+shift+p"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/srv/app/sa-prod.json"),
        ("S3_KEY", "reports/2024/q1.csv"),
    ],
)
def test_ordinary_data_under_a_name_like_a_secrets_stays_in_the_record(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    arguments = {"to": value, value: f"ask {value} today"}
    with Gate(record="record", tools=[Tool("send")]) as gate:
        gate.session().call("send", arguments)
    assert json.loads(Path("record").read_text().splitlines()[-1])["arguments"] == arguments


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KEY_CONTACT", RANDOM),
        ("KEY_ADMIN", "hunter2"),
        ("KEY_ADMIN", "xKqPzLmWvBtR"),
        ("KEY_PASSPHRASE", "correct horse battery"),
        ("API_KEY_ADMIN", "my-admin-token"),
        ("SHOP_KEY_PROD", "my-admin-token"),
        ("SHOP_KEY", f"{RANDOM}@shop.example"),
        ("DB_PASSWORD", "p@ssword.example"),
        ("DB_PASSWORD_PROD", "P@ssw0rd.1"),
        ("AUTH_URL", f"https://clinic.example/{RANDOM}"),
        ("WEBHOOK_URL", "https://chat.example/hooks/hush-hush"),
    ],
)
def test_a_real_secret_under_such_a_name_reaches_no_record(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with Gate(record="record", tools=[Tool("send")]) as gate:
        gate.session().call("send", {"text": f"use {value} today"})
    assert value not in Path("record").read_text()


def test_a_token_inside_a_variable_of_json_reaches_no_record(monkeypatch):
    monkeypatch.setenv("MCP_HEADERS", json.dumps({"Authorization": f"Bearer {RANDOM}", "Version": "2022-06-28"}))
    with Gate(record="record", tools=[Tool("send")]) as gate:
        gate.session().call("send", {"text": f"{RANDOM} on 2022-06-28"})
    assert "[Authorization] on 2022-06-28" in Path("record").read_text()


def test_plain_words_under_such_a_name_are_still_hidden_in_messages_and_behind_that_name():
    redactor = Redactor(secrets_in("KEY_ADMIN", "correct-horse-battery"))
    assert redactor.message("correct-horse-battery refused") == "[KEY_ADMIN] refused"
    assert redactor.text("KEY_ADMIN=correct-horse-battery") == "KEY_ADMIN=[KEY_ADMIN]"
