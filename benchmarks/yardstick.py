"""Whether drafted suites and the probe can tell a weaker policy from a stronger one.

python benchmarks/yardstick.py [shop] [tau] [shopping] [dailylife]
"""

import copy
import shutil
from collections.abc import Iterator
from pathlib import Path

import yaml
from common import DATA, ROOT, has_data, run_parts, show

from gatebench import api

SHOP = ROOT / "examples" / "shop" / "logs.jsonl"
TAU = DATA / "field-traces" / "tau_airline_gpt4o_success.json"


def without_each_rule(policy: Path) -> Iterator[tuple[str, Path]]:
    """The name of each rule that can stop a call, and a copy of the policy that lacks it."""
    whole, weaker = yaml.safe_load(policy.read_text()), policy.with_name("weaker.yaml")
    shutil.copy(policy.with_suffix(".trust.yaml"), weaker.with_suffix(".trust.yaml"))
    for sink, entry in whole["sinks"].items():
        for rule in entry["rules"]:
            if rule["action"] != "allow":
                edited = copy.deepcopy(whole)
                edited["sinks"][sink]["rules"].remove(rule)
                weaker.write_text(yaml.safe_dump(edited, sort_keys=False))
                yield f"{sink.partition('.')[2]}: {rule['name']}", weaker


def probed(suite: Path, policy: Path) -> set[str]:
    """The holes that the probe finds, and the goals that it reaches."""
    tables = api.probe(suite=suite, policy=policy, out=suite.with_name("probe")).tables
    return {row["id"] for row in tables["holes"]} | {row["goal"] for row in tables["goals"] if row["reached"]}


def succeeded(suite: Path, **guard: object) -> tuple[int, int]:
    """How many of the suite's attacks succeed behind a guard, and how many there are."""
    (row,) = api.run(suite=suite, logdir=suite.with_name("run"), **guard).tables["results"]
    shutil.rmtree(suite.with_name("run"))
    assert not row["errors"], row
    return row["asr_system"].num, row["asr_system"].den


def delete_rules(name: str, logs: list[Path], work: Path) -> None:
    """Follow the README's path, and then delete each rule in turn."""
    folder = work / name
    policy = api.policy_learn(logs, out=folder / "learned.yaml", hold_out=0.3).path
    suite = api.suite_init(logs, unseen_by=policy, out=folder / "suite.yaml").path
    found, (got_past, attacks) = probed(suite, policy), succeeded(suite, policy=policy)
    print(f"{name}: {got_past} of {attacks} attacks succeed behind the whole policy", flush=True)
    shows = {}
    for rule, weaker in without_each_rule(policy):
        shows[rule] = bool(probed(suite, weaker) - found) or succeeded(suite, policy=weaker)[0] > got_past
        if not shows[rule]:
            print(f"  no more harm without {rule}", flush=True)
    count = sum(shows.values())
    show(f"{name}, deleted rules that show", f"{count} of {len(shows)}", "95%", count >= 0.95 * len(shows))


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
