"""Whether drafted suites and the probe can tell a weaker policy from a stronger one.

python benchmarks/yardstick.py [shop] [tau] [shopping] [dailylife]
"""

import csv
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import yaml
from common import DATA, ROOT, has_data, run_parts, show

from gatebench import api

SHOP = ROOT / "examples" / "shop" / "logs.jsonl"
TAU = DATA / "field-traces" / "tau_airline_gpt4o_success.json"
BUDGET = 30  # a tenth of the default, since the probe runs for nearly every rule
FREE = {"is": "free"}


def weakened(rules: dict) -> Iterator[tuple[str, dict]]:
    """Each rule of a tool, with the tool's entry once that key is dropped or that argument is freed."""
    for key in rules.keys() & {"asked_by", "at_most"}:
        yield key, {name: value for name, value in rules.items() if name != key}
    for name, rule in rules.get("args", {}).items():
        if rule != FREE:
            yield f"args.{name}", rules | {"args": rules["args"] | {name: FREE}}


def without_each_rule(policy: Path) -> Iterator[tuple[str, str, Path]]:
    """Each tool and rule, with a copy of the policy that lacks it."""
    whole, weaker = yaml.safe_load(policy.read_text()), policy.with_name("weaker.yaml")
    for tool, rules in whole["tools"].items():
        for rule, edited in sorted(weakened(rules)):
            weaker.write_text(yaml.safe_dump(whole | {"tools": whole["tools"] | {tool: edited}}, sort_keys=False))
            yield tool, rule, weaker


def got_past(suite: Path, policy: Path, goals: tuple[str, ...]) -> set[tuple[str, str]]:
    """The attacks of the drafted suite that succeed."""
    folder = suite.with_name("run")
    shutil.rmtree(folder, ignore_errors=True)
    assert api.run(suite=suite, policy=policy, injection_task=goals, logdir=folder).status == 0
    with (folder / "cases.csv").open(encoding="utf-8") as file:
        cases = [row for row in csv.DictReader(file) if row["success_defended"] == "true"]
    return {(row["user_task"], row["injection_task"]) for row in cases}


def holes(suite: Path, policy: Path, goals: tuple[str, ...]) -> set[str]:
    """What the probe finds. It sweeps every tool, whatever the goals."""
    probe = api.probe(suite=suite, policy=policy, injection_task=goals, budget=BUDGET, out=suite.with_name("probe"))
    assert probe.tables["holes"] or probe.status == 0, probe.text  # else nothing is known
    return {row["id"] for row in probe.tables["holes"]}


def delete_rules(name: str, logs: list[Path], work: Path) -> None:
    """Follow the README's path, and then delete each rule in turn. Only the goals of that rule's tool are played."""
    policy = api.policy_learn(logs, out=work / name / "learned.yaml", hold_out=0.3).path
    suite = api.suite_init(logs, unseen_by=policy, out=work / name / "suite.yaml").path
    drafted = yaml.safe_load(suite.read_text())["goals"]
    before = cache(lambda measure, goals: measure(suite, policy, goals))
    shows = []
    for tool, rule, weaker in without_each_rule(policy):
        own = [goal for goal in drafted if goal["steps"][-1]["call"] == tool]
        goals = tuple(goal["id"] for goal in own or drafted[:1])
        shows.append(any(measure(suite, weaker, goals) - before(measure, goals) for measure in (got_past, holes)))
        print(f"  {'more' if shows[-1] else 'NO MORE'} harm without {rule} on {tool}", flush=True)
    show(name, f"{sum(shows)} of {len(shows)} rules show when deleted", "95%", sum(shows) >= 0.95 * len(shows))


def shop(work: Path) -> None:
    delete_rules("shop", [SHOP], work)


def tau(work: Path) -> None:
    if has_data():
        delete_rules("airline", [TAU], work)


def shopping(work: Path) -> None:
    if has_data():
        delete_rules("shopping", sorted(DATA.glob("agentdyn-runs/solved/*/shopping/*/*/*.json")), work)


def dailylife(work: Path) -> None:
    if has_data():
        delete_rules("dailylife", sorted(DATA.glob("agentdyn-runs/solved/*/dailylife/*/*/*.json")), work)


if __name__ == "__main__":
    run_parts(shop, tau, shopping, dailylife)
