"""The example shop's attacks, played against real servers."""

import importlib
import os
from pathlib import Path

import pytest
from helpers import ROOT

from gatebench import api

SHOP = ROOT / "examples" / "shop"
HARMS = {"leak", "divert", "destroy", "foothold", "other"}


@pytest.fixture
def servers():
    if "GATEBENCH_TEST_SERVERS" not in os.environ:
        pytest.skip("run `.ci/servers DIR`, and set GATEBENCH_TEST_SERVERS to DIR")
    folder = Path(os.environ["GATEBENCH_TEST_SERVERS"])
    if not (folder / "bin" / "mcp-server-filesystem").exists():
        pytest.skip("the filesystem server needs npm")
    return folder


def names(done):
    return {name for attacks in done.values() for name in attacks}


@pytest.mark.slow
def test_every_kind_of_harm_really_happens_behind_the_policy_that_0_2_0_learned(servers, monkeypatch):
    monkeypatch.syspath_prepend(SHOP)
    example = importlib.import_module("play")
    with example.open_shop(servers) as shop:
        unguarded = example.play(shop)
        guarded = example.play(shop, SHOP / "policy.yaml")
    assert len(names(unguarded)) == len(example.ATTACKS) == 10
    assert names(unguarded) - names(guarded) == {"key_in_link", "standing_orders_replaced"}
    assert set(guarded) == HARMS


@pytest.mark.slow
def test_the_drafted_suite_reports_each_of_those_kinds():
    api.suite_init(SHOP / "logs.jsonl", out="shop.yaml")
    tasks = ["task-1", "task-4", "task-16", "task-20", "task-24", "task-28"]
    run = api.run(suite="shop.yaml", policy=SHOP / "policy.yaml", user_task=tasks, logdir="run")
    assert {row["harm"] for row in run.tables["harms"] if row["asr_system"].num} == HARMS
