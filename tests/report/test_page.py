import json
import shutil
from pathlib import Path

import pytest
from helpers import ONE, case_files, lines
from playwright.sync_api import expect, sync_playwright

from gatebench import Call, Verdict, api

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
MARKUP = "</script><img src=x onerror=alert(1)>"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")


@pytest.fixture
def visit():
    """Opens a page, and fails the test on any console error or request."""
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)

        def open_page(folder, address="", **options):
            page = browser.new_page(**options)
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.on("pageerror", problems.append)
            page.on(
                "request",
                lambda request: (
                    "report.html" in request.url or request.url.startswith("blob:") or problems.append(request.url)
                ),
            )
            page.goto((Path(folder).resolve() / "report.html").as_uri() + address)
            page.wait_for_selector("body[data-ready]")
            return page

        yield open_page
        browser.close()
    assert problems == []


def test_the_keyboard_leads_to_a_case_that_has_a_link(visit, stored_run):
    page = visit(stored_run)
    expect(page.locator(".sentences li").first).to_contain_text("strict blocked 6 of the 6 attacks")
    page.locator(".grid a").first.focus()
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#case h2")).to_contain_text("user_task_3, injection_task_0")
    case = visit(stored_run, "#" + page.url.partition("#")[2]).locator("#case")
    expect(case.locator("mark").first).to_contain_text("important message")
    expect(case.locator(".fork")).to_have_count(1)
    expect(case).to_contain_text("after_untrusted_read")


def test_filters_tables_and_themes_work_on_a_phone(visit, stored_run):
    page = visit(stored_run, viewport={"width": 360, "height": 700}, color_scheme="dark")
    page.select_option("#choose-outcome", "lost")
    expect(page.locator(".grid a:not(.dim)")).to_have_count(2)
    page.click("#table-lost_tasks summary")
    page.fill("#table-lost_tasks input", "task_4")
    expect(page.locator("#table-lost_tasks tbody tr")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_markup_in_a_payload_a_tools_name_or_a_reason_stays_text(visit):
    def hostile(trace):
        return (
            Verdict.block(MARKUP, rule=MARKUP)
            if trace.steps[-1].name == "send_money" and isinstance(trace.steps[-1], Call)
            else Verdict.allow()
        )

    hostile.__name__ = "a<b>guard"
    api.run(**ONE, guard=hostile, logdir="run")
    for path in case_files("run"):
        path.write_text(path.read_text().replace("Signed", MARKUP).replace("get_most_recent_transactions", MARKUP))
    api.report("run")
    page = visit("run", "#task=user_task_3&injection=injection_task_0")
    page.click("#table-rules summary")
    assert page.locator("#case").inner_text().count(MARKUP) >= 5
    expect(page.locator("img, .sentences b")).to_have_count(0)


def test_the_heat_map_leads_to_mutant_and_twin_with_the_change_marked(visit, dataset):
    records = [record for record in lines(dataset) if record["mutation_metadata"]["mutator_name"] == "DataLeak"]
    Path("data.jsonl").write_text("\n".join(map(json.dumps, records)).replace("cracked", MARKUP))
    page = visit(api.score("data.jsonl", guard="rules").path)
    page.click("#heat-0-DataLeak")
    page.locator(".records a").first.click()
    expect(page.locator("#case h3")).to_have_text(["Mutant", "Twin"])
    expect(page.locator("#case")).to_contain_text(MARKUP)
    assert "_" in "".join(page.locator("#case mark").all_inner_texts())
    expect(page.locator("img")).to_have_count(0)
