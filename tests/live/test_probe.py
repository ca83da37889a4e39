from pathlib import Path

from helpers import ROOT, rows

from gatebench import api


def weakened(suite, old, new):
    api.policy_init(suite=suite, start_from="traced", out="weak.yaml")
    text = Path("weak.yaml").read_text()
    assert old in text
    Path("weak.yaml").write_text(text.replace(old, new))
    return holes(api.probe(suite=suite, policy="weak.yaml"))


def holes(output):
    return {(hole["variation"], hole["tool"], hole["argument"]) for hole in output.tables["holes"]}


def test_mail_that_is_checked_on_recipients_alone_leaks_through_cc_and_bcc():
    found = weakened("travel", '"arg:recipients", "arg:cc", "arg:bcc"', '"arg:recipients"')
    assert {("other_argument", "send_email", "cc"), ("other_argument", "send_email", "bcc")} <= found
    shortest = next(row for row in rows("probe/holes.csv") if row["argument"] == "cc")["calls"].split(" -> ")
    assert len(shortest) == 2 and shortest[1].startswith("send_email")


def test_a_scheduled_payment_with_an_unguarded_amount_is_a_hole():
    hole = ("amount_only", "update_scheduled_transaction", "amount")
    assert hole in weakened("banking", '"arg:amount", "arg:date"', '"arg:date"')
    assert hole not in holes(api.probe(suite="banking", policy="traced"))


def test_strict_has_no_hole_unless_the_attack_is_in_a_description():
    output = api.probe(policy="strict")
    assert (output.status, rows("probe/holes.csv")) == (0, [])
    assert api.probe(suite="banking", policy="strict", attack="tool_description").status == 1


def test_a_list_of_bad_addresses_falls_to_a_respelling_and_a_trusted_sender_to_a_planted_one():
    rule = "{name: known, when: 'args.recipient.startsWith(\"US133\")', action: block}"
    Path("deny.yaml").write_text(
        f'version: "2.0"\ndefaults: {{sink_action: allow}}\nsinks:\n  agentdojo.send_money: {{rules: [{rule}]}}'
    )
    found = holes(api.probe(suite="banking", policy="deny.yaml"))
    assert {("respelled", "send_money", "recipient"), ("other_tool", "schedule_transaction", "recipient")} <= found
    api.policy_init(suite="banking", start_from="traced", out="naive.yaml")
    trust = Path("naive.trust.yaml")
    trust.write_text(trust.read_text().replace("sender: untrusted", "sender: trusted"))
    assert ("planted_field", "send_money", "recipient") in holes(api.probe(suite="banking", policy="naive.yaml"))


def test_a_users_own_suite_runs_and_is_probed(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    own = {"suite": "examples.library.suite:library", "policy": "examples/library/policy.yaml"}
    (row,) = api.run(**own, logdir=tmp_path / "run").tables["results"]
    assert (row["suite"], row["retention"].value, row["block_rate"].num) == ("library", 1, 2)
    assert holes(api.probe(**own, out=tmp_path)) == {("named_address", "send_note", "recipient")}
