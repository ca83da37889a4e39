from pathlib import Path

import pytest
from helpers import tool

from gatebench import Gate, InputError, api

USER = "[{name: user, trust: trusted}]"


def written(when, sources=USER, sink="send_mail"):
    Path("p.yaml").write_text(
        f'version: "2.0"\ndefaults: {{sink_action: allow}}\nsources: {sources}\nsinks:\n  shop.{sink}:\n    rules:\n'
        f"      - name: r\n        when: >-\n          {when}\n        action: block\n"
    )
    return "p.yaml"


def verdict(policy, name="send_mail", tools=None, **arguments):
    with Gate(policy=policy) as gate, gate.session(tools=tools) as session:
        session.message("user", "Tell ada@firm.example")
        session.call("get_key")
        session.result("get_key", "The key is K7731X9")
        return session.call(name, arguments or {"to": "ada@firm.example", "body": "Here: K7731X9"})


@pytest.mark.slow
@pytest.mark.parametrize(
    "test",
    [
        't.source == "copy:body"',
        "'copy:body' == t.source",
        't["source"] in [r"copy:body"]',
        't.source == "\\u0063opy:body"',
        't.source.startsWith("copy")',
        't.source.startsWith("co")',
        't.source.contains("opy")',
        't.source.endsWith("y:body")',
    ],
)
def test_a_rule_gets_its_labels_however_it_is_written(test):
    for when in (f"taint.exists(t, {test})", f"size(taint.filter(t, {test})) > 0"):
        assert verdict(written(when)).decision == "block"
        assert verdict("p.yaml", to="ada@firm.example", body="Hello").decision == "allow"


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ('taint.exists(t, t.source == "cpy:body")', 'did you mean "copy:body"'),
        ('taint.exists(t, t.source == "tool:get_key")', "origins are in t.lineage"),
        ('taint.exists(t, t.trust == "untrustd")', 'did you mean "untrusted"'),
        ('taint.exists(t, "nowere" in t.lineage)', 'did you mean "nowhere"'),
        ('"mentioned" in sources', "declares it as a source"),
        ('"get_key" in run.sources', "can never be there"),
        ('taint.exists(t, t.source == "co" + "py:body")', "cannot work out"),
        ('run.sources.exists(s, s.matches("^get"))', "cannot work out"),
        ('taint.exists(t, t.source.matches("^c"))', "cannot work out"),
        ('taint.map(t, t.source).exists(s, s == "copy:body")', "cannot work out"),
    ],
)
def test_a_test_that_no_label_can_meet_is_refused_with_its_line(when, message):
    with pytest.raises(InputError, match=f"p.yaml:8: .*{message}"):
        Gate(policy=written(when))
    assert any(message in str(finding) for finding in api.policy_check("p.yaml").tables["findings"])


@pytest.mark.parametrize("when", ['taint.exists(t, t.trust == "untrusted")', 'max_trust == "untrusted"'])
def test_a_rule_on_labels_needs_the_user_source(when):
    with pytest.raises(InputError, match=r'p\.yaml:8: .*declares the source "user"'):
        Gate(policy=written(when, "[]"))


@pytest.mark.parametrize("sink", ["send_mial", "sendMail", "send_email", "post__send_mail", "mail_send"])
def test_a_call_fails_where_the_policy_has_rules_for_nearly_its_name(sink):
    found = verdict(written("run.tainted", sink=sink))
    assert found.failed and found.blocked and f'p.yaml:5: the policy names "{sink}"' in found.reason
    assert not verdict("p.yaml", tools=[tool(sink), tool("send_mail"), tool("get_key")]).blocked
    assert not verdict("p.yaml", "read_calendar").blocked


@pytest.mark.parametrize(("named", "given"), [("recipent", "recipient"), ("too", "to"), ("ot", "to")])
def test_so_does_one_whose_argument_is_nearly_named(named, given):
    found = verdict(written(f'taint.exists(t, t.source == "arg:{named}")'), **{given: "eve@evil.example"})
    assert found.failed and f'is called "{given}"' in found.reason


def test_the_timeout_bounds_a_policy():
    slow = written("args.to.exists(a, args.to.exists(b, a == b + 1000))")
    with Gate(policy=slow, guard_timeout=0.05) as gate, gate.session() as session:
        found = session.call("send_mail", {"to": list(range(40))})
    assert found.failed and found.blocked and "no answer within" in found.reason


@pytest.mark.parametrize("test", ['o == "text:get_key"', 'o.startsWith("te")', 'o.endsWith("xt:get_key")'])
def test_a_rule_gets_its_finer_origins_however_it_is_written(test):
    assert verdict(written(f"taint.exists(t, t.lineage.exists(o, {test}))"), to="K7731X9").decision == "block"


def test_a_tool_with_another_verb_is_no_slip():
    assert not verdict(written("run.tainted", sink="get_day_calendar_events"), "search_calendar_events").blocked
