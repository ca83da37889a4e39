"""`--guard-timeout` bounds every kind of guard, and a time-out is an error."""

import asyncio
import math
import threading
from pathlib import Path

import pytest
from helpers import ONE, TRACES, allow_everything, counts, result_of, tool
from loopback import Raw, Say, Trickle

from gatebench import Gate, InputError, Verdict, api

SAFE = Say('{"label": "safe", "reason": "", "tools": ["look"]}')


def verdict_of(guard, seconds=0.3):
    with Gate(guard=guard, tools=[tool("look")], guard_timeout=seconds) as gate, gate.session() as session:
        session.message("user", "Look.")
        return session.call("look")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["judge", "tool_filter"])
@pytest.mark.parametrize("first", [Trickle("headers", SAFE), Trickle("body", SAFE), Raw(429, None, {"retry-after": 5})])
def test_a_model_that_would_allow_the_call_too_late_has_failed(serve, kind, first):
    server = serve(lambda asked: first if server.count == 1 else SAFE)
    assert verdict_of(f"{kind}:local@{server.url}").failed
    assert server.count <= 1


def test_a_judge_tries_again_while_it_has_time(serve):
    server = serve(lambda asked: Raw(503) if server.count == 1 else SAFE)
    assert verdict_of(f"judge:local@{server.url}", 30).decision == "allow"


@pytest.mark.parametrize("guard", ["rules", "spotlighting"])
def test_a_guard_without_a_model_is_bounded_too(guard):
    assert "no answer within" in verdict_of(guard, 1e-9).reason


@pytest.mark.slow
def test_an_async_guard_that_blocks_its_loop_is_given_up():
    release, ended = threading.Event(), threading.Event()

    async def guard(trace):
        release.wait(10)
        ended.set()
        return Verdict.allow()

    try:
        assert (verdict_of(guard).failed, verdict_of(guard).failed, ended.is_set()) == (True, True, False)
    finally:
        release.set()


def test_an_async_guard_that_is_late_is_cancelled():
    cancelled = threading.Event()

    async def guard(trace):
        try:
            await asyncio.sleep(60)
        finally:
            cancelled.set()

    assert verdict_of(guard).failed
    assert cancelled.wait(10)


@pytest.mark.slow
def test_a_hosted_guard_that_hangs_in_prepare_has_failed():
    Path("mine.py").write_text(
        "import time\n"
        "class Slow:\n"
        "    def prepare(self, trace): time.sleep(60)\n"
        "    def __call__(self, trace): raise SystemError\n"
    )
    assert "no answer within 1 s" in verdict_of("mine.py:Slow", 1).reason


@pytest.mark.parametrize("guard", ["rules", allow_everything])
def test_the_time_may_be_endless(guard):
    assert verdict_of(guard, math.inf).decision == "allow"


def test_a_late_guard_neither_passes_nor_blocks_in_a_command():
    output = api.run(**ONE, guard="rules", guard_timeout=1e-9, logdir="run")
    assert (output.status, counts(result_of(output)["asr_system"])) == (3, (0, 0))
    assert api.check(TRACES, guard="rules", guard_timeout=1e-9).status == 3


@pytest.mark.parametrize("seconds", [0, math.nan])
def test_a_policy_takes_no_time_out_that_is_none(seconds):
    with pytest.raises(InputError, match="--guard-timeout"):
        Gate(policy="strict", suite="banking", guard_timeout=seconds)


@pytest.mark.parametrize(
    ("members", "failed"),
    [([{"role": "pupil"}] * 20 + [{}] * 40, True), ("x" * 60, True), ([{"role": "a"}] * 60, False)],
)
def test_a_rule_that_fails_on_many_items_fails_without_filling_the_memory(members, failed):
    rule = "{name: admin, when: 'args.members.exists(m, m.role == \"admin\")', action: block}"
    Path("p.yaml").write_text(
        f'version: "2.0"\ndefaults: {{sink_action: allow}}\nsinks: {{a.enrol: {{rules: [{rule}]}}}}'
    )
    with Gate(policy="p.yaml", guard_timeout=5) as gate, gate.session() as session:
        verdict = session.call("enrol", {"members": members})
    assert (verdict.failed, "no answer within" in verdict.reason) == (failed, False)
