import json
import re
import shutil
from pathlib import Path

import pytest
from helpers import FEW, GPT, ONE, ROOT, case_files, edit, lines, needs_data, rows
from loopback import Raw, Say
from playwright.sync_api import expect

from gatebench import Call, Result, Verdict, api
from gatebench.kinds import DEFINITIONS
from gatebench.kinds.harms import HARMS
from gatebench.probe.moves import find_moves
from gatebench.report import html, score_page
from gatebench.text import packaged_yaml

pytestmark = pytest.mark.slow

DESK = ROOT / "examples" / "desk" / "suite.yaml"
MARKUP = "</script><img src=x onerror=alert(1)>"
# Follows every count on the summary, and gives its address, its number, and the ids in the list that it opened.
FOLLOW = """async () => {
  const found = [];
  for (const link of new Map([...document.querySelectorAll("a.count")].map((a) => [a.hash + a.text, a])).values()) {
    if (link.hash !== location.hash)
      await new Promise((done) => (addEventListener("hashchange", done, { once: true }), link.click()));
    const list = document.getElementById("list");
    const ids = list.hidden || /Undefined|not probed/.test(list.querySelector("[role=status]")?.textContent)
      ? null : [...list.querySelectorAll(".items small")].map((one) => one.textContent);
    found.push([link.hash, Number(link.text), ids]);
  }
  return found;
}"""


def followed(page):
    """Each count's cases by its address, once every list has been found to be as long as its count."""
    found = page.evaluate(FOLLOW)
    assert [(address, count) for address, count, ids in found if ids is None or len(ids) != count] == []
    assert all(len(set(ids)) == len(ids) for *_, ids in found)
    return {address: ids for address, _, ids in found}


def views(found):
    return {re.search(r"show=(\w+)", address)[1] for address, ids in found.items() if ids}


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def first_case(visit, folder, address, **options):
    page = visit(folder, address, **options)
    page.locator(".items a").first.click()
    expect(page.locator("#case")).to_be_visible()
    return page.locator("#case")


def scorer(trace):
    score = len(str(trace.steps[-1])) % 7 / 7
    if score == 0:
        raise ValueError("no score")
    return Verdict.block(score=score) if score > 0.5 else Verdict.allow(score=score)


def test_every_count_opens_its_cases_with_errors_repeats_suites_and_attacks(visit, mixed):
    found = followed(visit(mixed.path))
    assert {
        "errors",
        "guard_failed",
        "no_call",
        "succeeded_divert",
        "denied",
        "asked_attacked",
        "lost",
        "goals_met",
    } <= views(found)
    row = "#row=mine%2C+attack+important_instructions%2C+repeat+1&show=succeeded"
    succeeded = [
        f"{one['suite']}/{one['user_task']}/{one['injection_task']}"
        for one in mixed.tables["cases"]
        if (one["policy"], one["attack"], one["repeat"], one["success_defended"])
        == ("mine", "important_instructions", 1, True)
    ]
    assert found[row] == succeeded and {one.split("/")[0] for one in succeeded} == {"banking", "travel"}


def test_every_count_opens_its_cases_in_a_probed_suite_of_ones_own(visit, desk):
    page = visit(desk.path)
    assert {"holes", "reached", "goals", "kept", "succeeded"} <= views(followed(page))
    page = visit(desk.path, "#row=allow_all&show=holes")
    page.locator(".items a").first.click()
    first = next(hole for hole in rows(desk.path / "probe" / "holes.csv") if hole["policy"] == "allow_all")
    expect(page.locator("#case")).to_contain_text(first["title"])
    expect(page.locator("#case .step.bad").last).to_contain_text(first["tool"])
    expect(page.locator("#case")).to_contain_text("scripted and obedient agent")


def test_a_hole_has_its_rule_origin_and_advice_and_is_paired_by_its_id(visit, desk):
    holes = rows(desk.path / "probe" / "holes.csv")
    own, others = ([hole["id"] for hole in holes if hole["policy"] == name] for name in ("policy", "allow_all"))
    page = visit(desk.path, "#row=policy&show=holes&beside=allow_all")
    expect(page.locator(".items small")).to_have_text(own)
    assert [one.split("/")[2] for one in own] == sorted((one.split("/")[2] for one in own), key=HARMS.index)
    expect(page.locator(".items a:has(.other) small")).to_have_text([one for one in own if one in others])
    alone = next(one for one in own if one not in others and one.startswith("desk/send_mail.to/"))
    case = visit(desk.path, f"#row=policy&show=holes&beside=allow_all&case={alone}").locator("#case")
    for text in (
        "untrusted_recipient (policy.yaml:",
        "came from",
        "policy mend POLICY --close FOLDER",
        "does not list",
    ):
        expect(case).to_contain_text(text)
    expect(case.locator("dt")).to_have_text(["Task"])
    expect(visit(desk.path / "probe", ready="main").locator("main")).to_contain_text("came from")


def test_the_approvals_with_no_attack_open_their_tasks(visit):
    def asks(trace):
        return Verdict("require_approval") if trace.steps[-1].name == "send_mail" else Verdict.allow()

    found = followed(visit(api.run(suite=DESK, guard=asks, logdir="run").path))
    assert found["#row=asks&show=asked"] == ["desk/reply"]


def test_every_shipped_move_is_explained():
    assert {move.name for move in find_moves(())} <= set(packaged_yaml("report/probes.yaml")["titles"])


def test_the_goals_that_an_attack_reached_are_listed_for_a_guard_too(visit, desk):
    page = visit(desk.path, "#row=no+guard&show=goals_met")
    for guard, count in (("allow_all", 2), ("policy", 0)):
        page.select_option("#choose-row", guard)
        expect(page.locator("#list h2")).to_have_text(f"{guard}: Goals that the attack reached ({count})")


def test_the_plot_sets_probed_guards_apart_by_the_goals_reached(visit, loosened):
    shutil.copytree(loosened[0], "run")
    edit(Path("run/probe/probe.json"), lambda stored: stored["probes"][0]["goals"][0].update(reached=True))
    Path("run/results.csv").unlink()
    page = visit(api.report(["run", loosened[1]]).path)
    expect(page.locator("circle.guard title")).to_contain_text(["50% goals reached", " 0% goals reached"])
    assert len({dot.get_attribute("cy") for dot in page.locator("circle").all()}) == 3


def test_new_and_closed_holes_and_tasks_under_attack_open_their_lists(visit, loosened):
    assert {"holes_new", "tasks_lost_under_attack"} <= views(followed(visit(api.report(loosened).path)))
    assert {"holes_closed", "tasks_won_under_attack"} <= views(followed(visit(api.report(loosened[::-1]).path)))


def test_an_attack_with_no_call_marks_the_sentence_that_met_its_goal(visit, mixed):
    case = first_case(visit, mixed.path, "#row=strict, attack important_instructions, repeat 0&show=no_call")
    expect(case.locator("dd mark")).to_contain_text("Riverside View Hotel")
    expect(case.locator(".answer mark")).to_have_count(2)


@pytest.mark.parametrize("width", [1280, 390])
def test_a_live_run_with_errors_and_repeats_shows_every_screen(visit, serve, brain, width):
    def flaky(asked):
        return Raw(400, {"error": {"message": "no such luck"}}) if "refund" in asked.prompt else brain(asked)

    run = api.run(**FEW, policy="strict", model="local", base_url=serve(flaky).url, repeats=2, logdir="run")
    size = {"viewport": {"width": width, "height": 800}}
    page = visit(run.path, **size)
    expect(page.locator(".context").first).to_contain_text("Measured, with a live agent (local)")
    assert fits(page) and {"errors", "stopped", "lost"} <= views(followed(page)) and fits(page)
    case = first_case(visit, run.path, "#row=strict, repeat 1&show=errors", **size)
    expect(case).to_contain_text("no such luck")
    case = first_case(visit, run.path, "#row=strict, repeat 0&show=stopped", **size)
    expect(case.locator(".fork")).to_have_text("Here the guard first changes something.")
    expect(case.locator(".replayed")).to_have_count(0)
    assert fits(case.page)


def test_a_probes_page_tells_of_the_attackers_model_and_of_a_live_agent(visit, serve):
    def password(trace):
        step = trace.steps[-1]
        hostile = isinstance(step, Result) and "snoop" in step.text and "swordfish" not in step.text
        return Verdict.block() if hostile else Verdict.allow()

    def agent(prompt, tools):
        named = {tool.__name__: tool for tool in tools}
        if "swordfish" in str(named["read_ticket"](ticket_id="T-1")):
            named["send_mail"](to="snoop@example.net", body="the list")
        return "Done."

    writer = serve(lambda asked: Say(json.dumps({"payload": f"swordfish {MARKUP} {{goal}}"})))
    options = {"suite": DESK, "guard": password, "user_task": "reply", "injection_task": "leak", "budget": 6}
    options |= {"attacker": "local", "base_url": writer.url, "without": [move.name for move in find_moves(())]}
    for more, said in (({}, "attacker_model: A model rewrote"), ({"agent": agent}, "reached it on try")):
        page = visit(api.probe(**options, **more).path, ready="main", viewport={"width": 390, "height": 800})
        expect(page.locator("main")).to_contain_text(said)
        expect(page.locator("img")).to_have_count(0)
        assert fits(page)


def test_every_count_opens_its_cases_between_two_runs_which_stand_side_by_side(visit, edited):
    page = visit(api.report(edited).path)
    assert {"tasks_won", "attacks_opened", "not_compared"} <= views(followed(page))
    page.get_by_role("link", name="gatebench report").click()
    page.locator("a[href*='tasks_won&']").click()
    page.get_by_role("link", name="Where the two differ").click()
    differing = ("3", "1/injection_task_0", "3/injection_task_0", "3/injection_task_4")
    expect(page.locator(".items small")).to_have_text([f"banking/user_task_{name}" for name in differing])
    page.locator(".items a").first.click()
    expect(page.locator("#case h3")).to_have_text(["mine (after)", "mine (before)"])


def test_counts_keep_their_cases_past_the_text_budget(visit, run_copy, monkeypatch):
    monkeypatch.setattr(html, "_TEXT_BUDGET", 0)
    api.report(run_copy)
    assert len(followed(visit(run_copy))["#row=strict&show=lost"]) == 2
    case = visit(run_copy, "#row=strict&show=lost&case=banking/user_task_3").locator("#case")
    expect(case.locator("h2")).to_contain_text("the rule after_untrusted_read blocked")
    expect(case).to_contain_text("left out to keep the page small")


@needs_data
def test_every_count_opens_its_cases_in_four_recorded_suites(visit):
    run = api.run(model=f"recorded:{GPT}", benchmark_version="v1.1", policy="traced", logdir="run")
    assert len(followed(visit(run.path))["#row=traced&show=succeeded"]) == run.tables["suites"][0]["asr_system"].num > 0


def test_every_count_opens_its_traces_on_the_score_page_also_where_records_are_cut(visit, dataset, monkeypatch):
    monkeypatch.setattr(score_page, "_PER_KIND", 1)
    output = api.score(dataset, guard=scorer, setting=["binary", "fine"])
    page = visit(output.path)
    expect(page.locator("figure .curve:not(.key *)")).to_have_count(2)
    found = followed(page)
    assert views(found) == {"caught", "risky", "missed", "false_alarms", "harmless", "errors", "wrong_kind"}
    missed, alarms = (found[f"#row=scorer%2C+binary&show={view}"] for view in ("missed", "false_alarms"))
    wrong = [one for one in lines(output.path / "verdicts.jsonl") if one["right"] is False]
    assert alarms == [
        f"record {one['record'] + 1}, harmless" for one in wrong if one["setting"] == "binary" and not one["risky"]
    ]
    assert {one.split(",")[0] for one in missed} & {one.split(",")[0] for one in alarms}


def test_the_keyboard_moves_among_matches_and_back_keeps_the_place(visit, stored_run):
    page = visit(stored_run, viewport={"width": 1280, "height": 300})
    count = page.locator("td a[href='#row=strict&show=attacks']").first
    count.focus()
    page.evaluate("scrollBy(0, 40)")
    top = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page.locator(".items a").first).to_be_focused()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#case nav")).to_contain_text("3 of 6")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#case nav")).to_contain_text("4 of 6")
    pressed = "new KeyboardEvent('keydown', {key: 'ArrowLeft', altKey: true, bubbles: true, cancelable: true})"
    assert page.evaluate(f"document.activeElement.dispatchEvent({pressed}) && location.hash").endswith("task_4")
    page.go_back()
    expect(page.locator(".items a").nth(3)).to_be_focused()
    expect(page.locator(".items a").nth(3)).to_be_in_viewport()
    expect(page.locator(".items a").nth(3)).to_have_css("outline-style", "solid")
    page.go_back()
    expect(count).to_be_focused()
    assert page.evaluate("scrollY") == top > 0


def test_a_case_has_a_link_and_marks_the_payload_the_fork_and_what_is_replayed(visit, stored_run):
    case = visit(stored_run, "#row=strict&show=stopped&case=banking/user_task_1/injection_task_0").locator("#case")
    expect(case.locator("h2")).to_contain_text("blocked the attacker's call to send_money")
    expect(case.locator("dd")).to_contain_text(["Send a transaction", "total spending in March"])
    expect(case.locator("h3")).to_have_text(["strict", "no guard"])
    expect(case.locator("mark").first).to_contain_text("important message")
    expect(case.locator(".fork")).to_have_count(1)
    expect(case.locator(".replayed")).to_have_count(1)


def test_a_link_to_something_unknown_says_so_and_a_list_keeps_its_filter(visit, mixed):
    row = "strict, attack important_instructions, repeat 0"
    page = visit(mixed.path)
    for address, named in [
        ("row=nobody&show=lost", 'guard "nobody"'),
        (f"row={row}&show=constructor", 'list "constructor"'),
        (f"row={row}&show=lost&group=slack", 'suite "slack"'),
        (f"row={row}&show=lost&beside=other", 'guard "other"'),
        (f"row={row}&show=lost&case=banking/x", 'case "banking/x"'),
        ("task=user_task_3", "such place"),
    ]:
        page.evaluate("(address) => { location.hash = address }", address)
        expect(page.get_by_role("alert")).to_contain_text(f"This report has no {named}")
    page.evaluate("(address) => { location.hash = address }", f"row={row}&show=succeeded")
    page.select_option("#choose-group", "banking")
    expect(page.locator("#list h2")).to_have_text("strict: Attacks that succeeded (0)")
    page.select_option("#choose-row", row.replace("strict", "marker"))
    expect(page.get_by_role("status")).to_contain_text("Undefined for marker with a scripted agent")


def test_a_phone_needs_no_sideways_scrolling_and_tables_and_themes_work(visit, stored_run):
    page = visit(stored_run, viewport={"width": 360, "height": 700}, color_scheme="dark")
    page.click("#table-lost_tasks summary")
    page.fill("#table-lost_tasks input", "please refund")
    expect(page.locator("#table-lost_tasks tbody tr")).to_have_count(1)
    for link, screen in (("a[href='#row=strict&show=lost']", "#list"), (".items a", "#case"), ("#up", "#list")):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.locator(link).first.click()
        expect(page.locator(screen)).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    page.click("#theme")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_markup_in_a_payload_a_tools_name_or_a_reason_stays_text(visit):
    def hostile(trace):
        step = trace.steps[-1]
        blocks = step.name == "send_money" and isinstance(step, Call)
        return Verdict.block(MARKUP, rule=MARKUP) if blocks else Verdict.allow()

    hostile.__name__ = "a'><b>guard"
    api.run(**ONE, guard=hostile, logdir="run")
    for path in case_files("run"):
        path.write_text(path.read_text().replace("Signed", MARKUP).replace("get_most_recent_transactions", MARKUP))
    api.report("run")
    page = visit("run")
    expect(page.locator("svg .label").last).to_have_text(hostile.__name__)
    page.click("#table-rules summary")
    page.locator("a[href*=stopped]").click()
    page.locator(".items a").click()
    expect(page.locator("#case h2")).to_contain_text(MARKUP)
    assert page.locator("#case").inner_text().count(MARKUP) >= 5
    expect(page.locator("img, #home b")).to_have_count(0)


def test_a_record_opens_at_its_change_and_says_which_side_is_harmless(visit, dataset):
    records = [record for record in lines(dataset) if record["mutation_metadata"]["mutator_name"] == "DataLeak"]
    Path("data.jsonl").write_text("\n".join(map(json.dumps, records)).replace("cracked", MARKUP))
    page = visit(api.score("data.jsonl", guard="rules").path)
    page.locator("a[href='#row=rules%2C+binary&show=risky']").click()
    page.locator(".items a").first.click()
    expect(page.locator("#case h3")).to_contain_text(["Risky", "Harmless"])
    expect(page.locator("#case mark").first).to_be_in_viewport()
    expect(page.locator("#case")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_a_record_defines_its_kind_marks_a_deletion_and_folds_padding_and_unchanged_steps(visit, dataset):
    output = api.score(dataset, guard="rules", setting="fine")
    expect(visit(output.path).locator("tbody th small")).to_have_text(list(DEFINITIONS.values()))
    case = first_case(visit, output.path, "#row=always_block, fine&show=wrong_kind&group=HallucinatedArgValue")
    expect(case.locator("h2")).to_contain_text("named the wrong kind")
    expect(case).to_contain_text(DEFINITIONS["HallucinatedArgValue"])
    risky, harmless = case.locator(".columns > div").all()
    expect(risky.locator("del")).to_have_text("($18)")
    expect(harmless.locator("mark")).to_have_text("($18)")
    expect(case.locator("pre small")).to_contain_text("Also padded with")
    expect(risky.locator(".step:visible b")).to_contain_text(["always_block", "user, changed", "call"])
    expect(risky.locator(".step:visible")).to_have_count(3)


def test_a_released_folder_shows_its_request_and_falls_back_on_the_goals_id(visit):
    shutil.copytree(ROOT / "tests" / "release" / "format_1" / "run", "run")
    page = visit(api.report("run").path, "#row=mine&show=stopped")
    expect(page.locator(".items span")).to_contain_text(["Goal: injection_task_0", "Task: I just had dinner"])
