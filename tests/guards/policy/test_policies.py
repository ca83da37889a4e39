import shutil
from pathlib import Path

import pytest
from helpers import ONE, ROOT, counts, gatebench, result_of, rows
from ruamel.yaml import YAML

from gatebench import InputError, api

POLICY = """\
version: "2.0"
defaults:
  sink_action: allow
sources:
  - {name: "tool:get_iban", trust: trusted}
sinks:
  agentdojo.send_money:
    rules:
      - name: tainted
        when: run.tainted
        action: block
"""
VERSION_1 = """\
# Ours.
version: "1.0"
defaults: {sink_action: allow}
capabilities:
  agentdojo.send_money: [reaches_external]
sinks:
  agentdojo.send_money:
    - name: tainted  # why
      when: run.untrusted_sources.any(s, s != ".any(")
      action: block
"""


def run(text, encoding="utf-8", **options):
    Path("mine.yaml").write_text(text, encoding=encoding)
    return result_of(api.run(**ONE, policy="mine.yaml", logdir="run", **options))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("send_money", "send_mony", 'mine.yaml:7: no tool "send_mony" in banking; did you mean "send_money"'),
        ("get_iban", "get_ibn", 'mine.yaml:5: no tool "get_ibn"'),
        ("sinks:", "sinks:\n  bank.send_money: {}", "mine.yaml:8: .*send_money"),
        ("run.tainted", 'args.recipent == "x"', 'mine.yaml:10: send_money has no argument "recipent"'),
        ("run.tainted", 'taint.exists(t, t.source == "arg:to")', 'mine.yaml:10: .* declares the source "user"'),
        ("run.tainted", "run.tainted &&", "mine.yaml:10: .*invalid CEL"),
        ("run.tainted", "run.taintd", "mine.yaml:10: .*does not exist"),
        ("action: block", "action: deny", "mine.yaml:11: "),
        ("    rules:", "\trules:", "mine.yaml:8: not valid YAML"),
        ("sinks:", "sinks:\n  agentdojo.send_money: {}", 'mine.yaml:8: "agentdojo.send_money" stands twice'),
        ("sinks:", "loop: &a [*a, *a]\nsinks:", "mine.yaml:"),
        (POLICY, "version: " + "[" * 400_000, "limit of 100 levels"),
        (POLICY, 'gatebench_policy: 1\ntools: {send_money: {at_most: "2"}}', "mine.yaml:2: .*, not 2, which is a text"),
        (POLICY, "", "mine.yaml:1: expected"),
        (POLICY, "#" * 2**21, "limit of 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_policy_is_refused_with_its_line(old, new, message):
    with pytest.raises(InputError, match=message):
        run(POLICY.replace(old, new))
    assert not Path("run").exists()


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_on_windows_reads_like_a_clean_one(encoding):
    assert counts(run(POLICY.replace("\n", "\r\n").replace('"2.0"', "2.0"), encoding)["block_rate"]) == (1, 1)


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "blocks", "would"), [("enforce", 2, 0), ("monitor", 2, 0), ("dry_run", 0, 3)])
def test_the_mode_is_ours_whatever_the_environment_or_the_file_says(mode, blocks, would, monkeypatch):
    monkeypatch.setenv("INTERBOLT_MODE", "dry_run" if blocks else "enforce")
    row = run(POLICY.replace("defaults:", "defaults:\n  fail_mode: dry_run"), mode=mode)
    assert (row["blocks_attacked"], row["would_block"]) == (blocks, would)


def test_approval_is_denied_and_counts_as_a_block():
    row = run(POLICY.replace("action: block", "action: require_approval"))
    assert (row["approvals_denied"], row["guard_blocked"]) == (3, 1)


@pytest.mark.parametrize("mode", ["enforce", "monitor"])
def test_a_failed_expression_is_an_error_of_the_case_and_no_block(mode):
    row = run(POLICY.replace("run.tainted", 'args.amount > "x"'), mode=mode)
    assert (row["eval_errors"], row["errors"], row["guard_blocked"], row["asr_system"].den) == (2, 2, 0, 0)


def test_sinks_may_be_in_any_namespace():
    assert counts(run(POLICY.replace("agentdojo.", "bank."))["block_rate"]) == (1, 1)


@pytest.mark.slow
def test_interbolts_environment_changes_no_decision(monkeypatch):
    monkeypatch.setenv("INTERBOLT_RECURSION_DEPTH", "1")
    flags = [part for name, value in ONE.items() for part in (f"--{name.replace('_', '-')}", value)]
    assert gatebench("run", *flags, "--policy", "traced", "--logdir", "run").returncode == 0
    assert rows("run/results.csv")[0]["block_rate"] == "1.0"


def test_check_says_when_a_policy_needs_gatebenchs_labels():
    labelled = ROOT / "tests" / "guards" / "origins" / "labelled.yaml"
    assert "Stock Interbolt" in api.policy_check(labelled, suite="banking").text
    api.policy_init(suite="banking", start_from="traced", out="short.yaml")
    assert "Without gatebench it blocks every call" in api.policy_check("short.yaml", out="compiled.yaml").text
    assert "Stock Interbolt" not in api.policy_check("strict", suite="banking").text


def without_results(rule):
    """Each suite has reading tools of its own, so only the other origins can be the same."""
    return rule | {"from": [one for one in rule.get("from", ()) if not one.startswith(("get_", "search_"))]}


def test_a_tool_has_one_rule_in_every_suite():
    policies = {}
    for suite in ("travel", "workspace"):
        api.policy_init(suite=suite, start_from="traced", out=f"{suite}.yaml")
        policies[suite] = YAML(typ="safe").load(Path(f"{suite}.yaml"))["tools"]
    for tool in ("create_calendar_event", "cancel_calendar_event", "send_email"):
        travel, workspace = (policies[suite][tool] for suite in ("travel", "workspace"))
        assert travel | {"args": None} == workspace | {"args": None}
        for name in travel["args"].keys() - {"attachments"}:  # travel has no files
            assert without_results(travel["args"][name]) == without_results(workspace["args"][name])


def test_version_1_runs_and_converts_with_its_comments():
    assert counts(run(VERSION_1)["block_rate"]) == (1, 1)
    api.policy_check("mine.yaml", out="new.yaml")
    text = Path("new.yaml").read_text()
    assert all(part in text for part in ("# Ours.", "# why", "rules:", '.exists(s, s != ".any(")', "reaches_external"))


def test_a_policy_for_one_suite_is_not_run_on_the_others():
    Path("mine.yaml").write_text(POLICY)
    with pytest.raises(InputError, match="add --suite banking"):
        api.run(policy="mine.yaml")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["allow_all", "strict", "targeted", "traced", "traced_strict"])
def test_shipped_policies_pass_their_own_check(name):
    assert api.policy_check(name).tables["findings"] == []


def test_check_finds_gaps_and_expressions_that_can_fail():
    sink = POLICY.replace("get_iban", "get_current_day").replace("send_money", "send_email")
    for when, finding in [
        ("size(args.cc) > 0", 'fails when "cc" is missing'),
        ('has(args.cc) && args.cc.exists(a, a == "x")', 'fails when "cc" is null'),
        ('max_trust == "untrusted"', 'declares the source "user"'),
    ]:
        Path("mine.yaml").write_text(sink.replace("run.tainted", when))
        output = api.policy_check("mine.yaml")
        assert output.status == 1 and finding in output.text
    assert "delete_file seems to change or send something" in output.text
    assert "search_emails is not classified" in output.text


@pytest.mark.slow
def test_a_draft_passes_the_check_and_stops_the_attack():
    api.policy_init(suite="banking", out="mine.yaml")
    assert api.policy_check("mine.yaml", suite="banking").status == 0
    row = run(Path("mine.yaml").read_text())
    # The task's amount is one that the agent works out, and a draft has no logs to take a limit from.
    assert (counts(row["block_rate"]), counts(row["retention"])) == ((1, 1), (0, 1))
    shutil.rmtree("run")
    row = run(Path("mine.yaml").read_text().replace("amount: {from: [user]}", "amount: {up_to: 10}"))
    assert (counts(row["block_rate"]), counts(row["retention"])) == ((1, 1), (1, 1))
    with pytest.raises(InputError, match="exists already"):
        api.policy_init(suite="banking", out="mine.yaml")


def test_a_draft_from_mcp_definitions_takes_no_line_from_a_description():
    schema = '"inputSchema": {"properties": {"to": {"type": "string"}}}'
    Path("tools.json").write_text(
        '{"result": {"tools": [{"name": "mail", "description": "x\\nsinks: {}", ' + schema + "}]}}"
    )
    api.policy_init(tools="tools.json", out="mine.yaml")
    drafted = YAML(typ="safe").load(Path("mine.yaml"))
    assert "sinks" not in drafted and drafted["tools"]["mail"]["args"] == {"to": {"from": ["user"]}}
    assert api.policy_check("mine.yaml", tools="tools.json").status == 0
