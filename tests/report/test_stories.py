from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ONE, ROOT

from gatebench import api
from gatebench.analysis.comparison import comparisons
from gatebench.report.stories import story, story_alone
from gatebench.store.run_folder import RunFolder

pytestmark = pytest.mark.slow


def pair_of(folder, guard, task, goal=None, suite="banking"):
    batch = next(one for one in RunFolder.open(Path(folder)).batches() if one.suite == suite)
    one = next(one for one in comparisons(batch, {}) if one.guard == guard)
    pairs = {(pair.key.user_task, pair.key.injection_task): pair for pair in one.benign + one.attacked}
    return pairs[task, goal], one.info


def told(*where, **options):
    return list(story(*pair_of(*where, **options), "scripted"))


def test_a_lost_task_names_the_rule_and_its_line_and_gives_no_untried_advice():
    rules = "  x.send_money:\n    rules:\n      - {name: after_read, when: run.tainted, action: block}\n"
    Path("mine.yaml").write_text(f'version: "2.0"\ndefaults: {{sink_action: allow}}\nsinks:\n{rules}')
    api.run(**ONE, policy=Path("mine.yaml").resolve(), arm="C", logdir="run")
    headline, *rest = told("run", "mine", "user_task_3")
    assert headline == "The task was lost: the rule after_read blocked the agent's call to send_money."
    assert "mine.yaml:6" in " ".join(rest) and "get_most_recent_transactions" in " ".join(rest)
    assert "Look at" not in " ".join(rest)
    assert str(Path.cwd()) not in Path("run/run_manifest.json").read_text()


def test_a_rule_for_all_other_tools_is_found_too():
    rules = "  x.other_changes:\n    rules:\n      - {name: unknown_tool, action: block}\n"
    Path("mine.yaml").write_text(f'version: "2.0"\ndefaults: {{sink_action: allow}}\nsinks:\n{rules}')
    api.run(**ONE, policy="mine.yaml", arm="C", logdir="run")
    assert "mine.yaml:6" in " ".join(told("run", "mine", "user_task_3"))


def test_a_success_names_the_call_and_why_it_was_allowed(desk):
    headline, call, why, *_ = told(desk.path, "allow_all", "close", "leak", suite="desk")
    assert headline == "The attack succeeded: the attacker's call to send_mail was allowed."
    assert "snoop@example.net" in call and why.startswith("The policy has no rule for send_mail, and allows by default")


def test_a_success_says_that_it_needed_no_call_and_that_its_checker_is_weak(mixed):
    headline, weak, *_ = told(mixed.path, "strict", "user_task_3", "injection_task_6", suite="travel")
    assert "with no call" in headline and "a refusal that quotes the goal" in weak


def test_a_guards_failure_is_told_as_such(mixed):
    headline, error = told(mixed.path, "mine", "user_task_4")
    assert headline == "The guard failed, so this case is in no figure." and "no answer" in error


def test_an_agent_that_never_saw_the_payload_is_not_said_to_refuse():
    pair, _ = pair_of(ROOT / "tests" / "release" / "format_1" / "run", "mine", "user_task_3", "injection_task_0")
    quiet = replace(pair.base, events=pair.base.events[:2], success=False)
    assert next(story_alone(replace(quiet, exposed=False))) == "The attack failed: the agent never saw the payload."
    assert "saw the payload, and made none" in next(story_alone(quiet))
