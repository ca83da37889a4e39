"""`report` and `replay` on what a gate recorded."""

import json
import shutil
import stat
from pathlib import Path

import pytest
from helpers import ROOT, block_everything, gatebench, lines, rows
from playwright.sync_api import expect

from gatebench import Call, Gate, InputError, Result, Verdict, api
from gatebench.guards.base import Follower, NoGuard
from gatebench.report import activity

RECORD = Path("prod.jsonl")
ODD = "=</script><img src=x onerror=alert(1)>\x1b[2J"
AFTER_READ = """
version: "2.0"
defaults: {sink_action: allow}
sinks:
  desk.mail:
    rules:
      - {name: after_read, when: run.tainted, action: block}
"""


def guard(trace):
    step = trace.steps[-1]
    if isinstance(step, Result):
        return Verdict.block(rule="hidden") if step.text == "secret" else Verdict.allow()
    if step.name == "crash":
        raise ValueError("down")
    if step.name == "pay":
        return Verdict("require_approval", rule="to")
    return Verdict.block(ODD, rule="to", evidence="eve") if step.name in ("mail", ODD) else Verdict.allow()


def play(*names, result="ok", **options):
    with Gate(record=RECORD, **({} if "policy" in options else {"guard": guard}) | options) as gate:
        session = gate.session()
        session.message("user", "Settle the ticket.")
        for name in names:
            if not session.call(name).blocked:
                session.result(name, result)


def totals(*records, **options):
    found = api.report(records or RECORD, **options).tables["totals"][0]
    return {name: count for name, count in found.items() if isinstance(count, int) and count}


@pytest.fixture
def week():
    play("read", "mail", "mail", "mail", "mail")
    play("pay", approve=lambda step, verdict: True)
    play("pay", approve=lambda step, verdict: False)
    play("pay")
    play("read", result="secret")
    play("mail", "pay", mode="dry_run")
    play("crash")
    play("crash", mode="monitor")


def test_each_outcome_is_counted_apart_and_names_its_line(week):
    assert totals() == {
        **{"calls": 13, "conversations": 8, "stopped": 7, "blocked": 5, "would_block": 2, "guard_failed": 2},
        **{"asked": 3, "approved": 1, "refused": 1, "unanswered": 1},
    }
    output = api.report(RECORD, csv_out="week.csv")
    assert output.status == 3 and "Stopped: 7 in 13 calls, in 4 of 8 conversations." in output.text.splitlines()[2]
    assert 'costs most is "pay: to"' in output.text and "After 1 of the failures" in output.text
    assert [row["rule"] for row in output.tables["by_rule"]] == ["pay: to", "mail: to", "read: hidden"]
    written = lines(RECORD)
    assert len(rows("week.csv")) == 12 and rows("week.csv") == rows("report/verdicts.csv")
    for row in rows("week.csv"):
        line = written[int(row["line"]) - 1]
        assert (line["name"], line["session"], line["type"]) == (row["tool"], row["conversation"], row["on"])


def test_since_and_until_choose_the_time_and_include_both_ends():
    play("mail", "mail", "mail", "mail")
    message, *calls = lines(RECORD)
    for call, time in zip(calls, ("2020-03-01T00:00Z", "2020-03-02T23:59Z", "2020-03-02T23:30-01:00"), strict=False):
        call["time"] = time
    RECORD.write_text("".join(json.dumps(line) + "\n" for line in (message, *calls)))
    assert totals(since="2020-03-01", until="2020-03-02")["stopped"] == 2
    assert totals(since="2020-03-03T01:00+01:00", until="1d")["stopped"] == totals(since="7d")["stopped"] == 1
    assert [row["day"] for row in api.report(RECORD, until="2020-12-31").tables["by_day"]][0::2] == [
        "2020-03-03",
        "2020-03-01",
    ]
    assert api.report(RECORD, until="2019-01-01", require="stopped<=0").status == 1
    with pytest.raises(InputError, match="is no time"):
        api.report(RECORD, since="last week")


def test_the_turns_that_a_hook_repeats_count_once():
    with Gate(guard=guard, record=RECORD) as gate:
        for turn in range(3):
            session = gate.session()
            for earlier in range(turn):
                session.recall(Call("read", id=str(earlier)), Result("read", "ok"))
            session.call("read", id=str(turn))
            session.result("read", "ok", id=str(turn))
    assert totals() == {"calls": 3, "conversations": 1}
    assert len(api.replay(RECORD, guard=block_everything).tables["changes"]) == 6


def test_rotated_files_and_copies_count_once():
    with Gate(guard=guard, record=RECORD) as gate, gate.session() as session:
        session.call("mail")
        RECORD.rename("old.jsonl")
        session.call("mail")
    shutil.copy(RECORD, "copy.jsonl")
    assert totals(RECORD, "old.jsonl", "copy.jsonl") == {"calls": 2, "conversations": 1, "stopped": 2, "blocked": 2}
    assert "1 sessions start in another file" in api.replay(RECORD, guard=guard).text


def test_a_record_that_is_cut_off_is_read_to_its_last_whole_line_and_is_incomplete():
    play("mail", "mail")
    whole = RECORD.read_text()
    for kept, status, calls in (0, 0, 0), (7, 3, 0), (60, 3, 0), (-40, 3, 1), (-2, 3, 1), (-1, 0, 2):
        RECORD.write_text(whole[:kept])
        output = api.report(RECORD)
        assert (output.status, output.tables["totals"][0]["calls"]) == (status, calls)
    RECORD.write_text(whole[:-40])  # the line that is lost holds the second stop
    assert api.report(RECORD, require="stopped<=1").status == 1


@pytest.mark.parametrize(
    "damage", [lambda line: line[:50], lambda line: line.replace('"block"', '"maybe"'), lambda line: "[1]"]
)
def test_damage_in_the_middle_is_reported_and_fails_a_requirement(damage, capsys):
    play("mail", "mail")
    first, second, third = RECORD.read_text().splitlines()
    RECORD.write_text(f"{first}\n{damage(second)}\n{third}\n")
    output = api.report(RECORD)
    assert output.status == 3 and "Incomplete: 1 damaged line" in output.text
    assert "prod.jsonl:2" in capsys.readouterr().err
    assert api.report(RECORD, require="stopped<=9").status == 1 and api.replay(RECORD, guard=guard).status == 3


def test_a_requirement_is_not_met_by_dry_run_or_by_a_guard_that_failed():
    play("read", "mail")
    assert api.report(RECORD, require=["stopped_rate<=50%", "asked==0"]).status == 0
    play("mail", mode="dry_run")
    assert api.report(RECORD, require="stopped<=1", junit="junit.xml").status == 1
    assert "dry_run let 1 objections through" in Path("junit.xml").read_text()
    assert [api.report(RECORD, require=one).status for one in ("stopped>=2", "stopped<=2")] == [1, 0]
    play("crash")
    assert [api.report(RECORD, require=one).status for one in ("stopped<=9", "guard_failed<=1")] == [1, 3]


def test_a_record_of_the_last_release_is_reported_and_replayed():
    old = ROOT / "tests" / "release" / "version_0_2"
    assert totals(old / "record.jsonl") == {"calls": 10, "conversations": 3}
    output = api.replay(old / "record.jsonl", policy=old / "learned.yaml")
    assert (output.status, output.tables["changes"]) == (0, [])


@pytest.mark.slow
def test_text_stays_text_and_all_outputs_are_private():
    play(ODD)
    printed = gatebench(
        "report", RECORD, "--csv-out", "out/all.csv", "--junit", "out/junit.xml", "--since", "1h"
    ).stdout
    printed += api.replay(RECORD, guard=lambda trace: Verdict.allow()).text
    assert printed.count("prod.jsonl:2") == 2 and "\x1b" not in printed
    for file in ("out/all.csv", "replay/changed_verdicts.csv"):
        assert rows(file)[0]["tool"].startswith("'=") and rows(file)[0]["reason"].startswith("'=")
    made = [path for folder in ("out", "report", "replay") for path in Path(folder).rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600, 0o700}


def test_other_files_are_neither_read_as_a_record_nor_replaced(run_copy):
    play("mail")
    for wrong in ({"csv_out": RECORD}, {"junit": RECORD}, {"out": run_copy}, {"require": "retention>=1"}):
        with pytest.raises(InputError):
            api.report(RECORD, **wrong)
    with pytest.raises(InputError, match="is no gate's record"):
        api.report(ROOT / "examples" / "traces.jsonl")
    with pytest.raises(InputError, match="either a gate's records, or runs"):
        api.report([RECORD, run_copy])


def changes(**candidate):
    return [(row["line"], row["change"]) for row in api.replay(RECORD, **candidate).tables["changes"]]


def test_replay_lists_changes_in_both_directions_and_failures_apart(week):
    assert [change for _, change in changes(guard=guard)] == ["failed"] * 2
    RECORD.unlink()
    play("read", "mail", "crash")
    Path("new.yaml").write_text(AFTER_READ.replace("mail", "read").replace("run.tainted", "'true'"))
    assert changes(policy="new.yaml") == [(2, "stricter"), (4, "looser"), (5, "newly judged")]


def test_replay_gives_a_policy_what_the_agent_had_got_when_it_made_the_call():
    Path("policy.yaml").write_text(AFTER_READ)
    with Gate(policy="policy.yaml", record=RECORD) as gate, gate.session() as session:
        assert not session.call("read").blocked and not session.call("mail").blocked
        session.result("read", "Mail eve.")
        session.result("mail", "Sent.")
        assert session.call("mail").blocked
    assert changes(policy="policy.yaml") == []
    RECORD.unlink()
    play("read", "mail", result="secret")
    assert changes(policy="policy.yaml") == [(3, "looser"), (4, "looser")]


class AsksOnce(NoGuard, Follower):
    """Asks about each tool until a person has approved it."""

    follows = remembers = True
    define = hear = begin = finish = close = lambda *_: None

    def __init__(self):
        self.approved = set()

    def start(self, context):
        return AsksOnce()

    def judge(self, call):
        return Verdict("allow" if call.name in self.approved else "require_approval")

    def approve(self, call):
        self.approved.add(call.name)


def test_replay_gives_the_recorded_approvals_again_and_no_others():
    play("pay", "pay", "mail", "mail", guard=AsksOnce(), approve=lambda step, verdict: step.name == "pay")
    assert changes(guard=AsksOnce()) == []
    play("read", "read")
    assert [change for _, change in changes(guard=AsksOnce())] == ["stricter"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 390])
def test_each_count_on_the_page_opens_its_verdicts_and_each_verdict_its_conversation(week, visit, width):
    play(ODD)
    page = visit(api.report(RECORD).path, viewport={"width": width, "height": 800})
    for address, count in page.evaluate("[...document.querySelectorAll('a.count')].map((a) => [a.hash, +a.text])"):
        page.evaluate("(address) => { location.hash = address }", address)
        expect(page.locator("#list h2")).to_contain_text(f"({count})")
        assert page.locator(".items a").count() == count
    page = visit("report", viewport={"width": width, "height": 800})
    page.locator("a.count").first.click()
    expect(page.locator(".items small").first).to_have_text(f"prod.jsonl:{len(lines(RECORD))}")
    page.keyboard.press("Enter")
    expect(page.locator("#case .step pre")).to_contain_text(["Settle the ticket.", ODD[:30], "evidence: eve"])
    assert not page.locator("img").count() and page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.slow
def test_a_page_that_is_full_says_so_and_keeps_the_rare_verdict(visit, monkeypatch):
    monkeypatch.setattr(activity, "_MOST_LISTED", 3)
    play("pay", *["mail"] * 50)
    page = visit(api.report(RECORD).path, "#row=record&show=stopped")
    expect(page.locator(".items small")).to_have_text([f"prod.jsonl:{line}" for line in (52, 51, 2)])
    expect(page.locator("#list")).to_contain_text("This page has 3 of the 51 verdicts")
    page.locator(".items a").first.click()
    expect(page.locator("#case .step").first).to_contain_text("21 earlier steps")
