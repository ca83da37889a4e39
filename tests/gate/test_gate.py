import asyncio
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import ROOT, allow_everything, block_everything, lines

from gatebench import Gate, InputError, Message, Result, Tool, Trace, Verdict, api

POLICY = ROOT / "examples" / "desk" / "policy.yaml"


def send_mail(to: str, body: str = "") -> str:
    """Send a mail."""
    return f"sent to {to}"


def shape(trace):
    return [(type(step).__name__, getattr(step, "id", None) or step.text) for step in trace.steps]


@pytest.mark.slow
def test_a_gate_loads_neither_agentdojo_nor_a_providers_sdk():
    code = (
        f"import sys, gatebench\nwith gatebench.Gate(policy={str(POLICY)!r}) as gate:\n"
        "    assert gate.session().call('send_mail', {'to': 'a@b.co'}).blocked\n"
        "print(*{'agentdojo', 'openai', 'anthropic', 'google.genai'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.slow
def test_a_session_that_is_never_closed_goes_quietly():
    code = f"import gatebench\ngatebench.Gate(policy={str(POLICY)!r}).session().call('look')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr == ""


def test_a_result_follows_its_own_call_and_the_pair_being_judged_comes_last():
    seen = []
    with Gate(guard=lambda trace: seen.append(shape(trace)) or Verdict.allow()) as gate, gate.session() as session:
        for id_ in "abc":
            session.call("look", id=id_)
        session.result("look", "for b", id="b")
        session.result("look", "for a", id="a")
    assert len(seen) == 5
    assert seen[-1] == [("Call", "c"), ("Call", "b"), ("Result", "for b"), ("Call", "a"), ("Result", "for a")]


def test_an_async_guard_works_from_plain_and_async_code():
    async def guard(trace):
        await asyncio.sleep(0)
        return Verdict.block(score=0.9) if trace.steps[-1].name == "bad" else Verdict.allow(score=0.1)

    async def conversation():
        async with Gate(guard=guard) as gate, gate.session() as session:
            await session.amessage("user", "Go.")
            assert session.call("bad").blocked  # a plain call inside a running loop
            return await asyncio.gather(session.acall("good", id="1"), session.acall("bad", id="2"))

    assert [(one.blocked, one.score) for one in asyncio.run(conversation())] == [(False, 0.1), (True, 0.9)]


@pytest.mark.parametrize(("mode", "stopped"), [("enforce", True), ("monitor", False), ("dry_run", False)])
def test_a_failure_is_a_verdict_that_says_so(mode, stopped):
    verdict = Gate(guard=lambda trace: 1 / 0, mode=mode).session().call("look")
    assert (verdict.failed, verdict.blocked) == (True, stopped) and "ZeroDivisionError" in verdict.reason


def test_an_object_that_hangs_times_out_and_the_next_step_is_judged():
    gate = Gate(
        guard=lambda trace: time.sleep(2 * (trace.steps[-1].name == "slow")) or Verdict.allow(), guard_timeout=0.5
    )
    session = gate.session()
    assert session.call("slow").failed and not session.call("quick").blocked


@pytest.mark.parametrize(
    ("approve", "blocked"), [(None, True), (lambda *_: True, False), (lambda *_: "no", True), (lambda *_: 1 / 0, True)]
)
def test_only_a_plain_yes_approves(approve, blocked):
    assert Gate(guard=lambda trace: Verdict("require_approval"), approve=approve).session().call("x").blocked == blocked


def test_a_block_is_never_put_to_the_approver():
    assert Gate(guard=block_everything, approve=lambda *_: True).session().call("x").blocked


def test_wrap_guards_plain_and_async_functions():
    async def fetch(url: str) -> dict:
        return {"text": "secret"}

    with Gate(policy=POLICY) as gate, gate.session() as session:
        session.message("user", "Write to ada@example.com.")
        mail = session.wrap(send_mail)
        assert [mail("ada@example.com"), mail(to="eve@example.net")] == [
            "sent to ada@example.com",
            "Blocked by security policy.",
        ]
    cutting = Gate(
        guard=lambda trace: Verdict.rewrite("[cut]") if isinstance(trace.steps[-1], Result) else Verdict.allow()
    )
    assert asyncio.run(cutting.session().wrap(fetch)("x")) == "[cut]"


def test_a_rewrite_drops_the_data_and_a_call_cannot_be_rewritten():
    seen = []
    session = Gate(guard=lambda trace: seen.append(trace) or Verdict.rewrite("clean")).session()
    assert session.result("look", {"a": "dirty"}).text == "clean"
    assert session.call("look").failed
    assert seen[-1].steps[1] == Result("look", "clean")


def test_prepare_gives_what_the_agent_is_to_see_and_a_tool_left_out_is_blocked():
    class Filter:
        def __call__(self, trace):
            return Verdict.allow()

        def prepare(self, trace):
            return Trace(trace.tools[1:], (*trace.steps, Message("system", "Take care.")))

    session = Gate(guard=Filter, tools=[send_mail, Tool("look")]).session()
    session.message("user", "Go.")
    assert session.prepare() == Trace([Tool("look")], [Message("user", "Go."), Message("system", "Take care.")])
    assert [session.call(name).blocked for name in ("look", "send_mail")] == [False, True]


COUNTING = """
from gatebench import Verdict

def note(what):
    print(what, file=open("log.txt", "a"), flush=True)

class Model:
    def __init__(self, limit=0, *, mode=""):
        note(f"built {limit}{mode}")

    def start(self, context):
        note("started")
        return lambda trace: Verdict.allow()

    def close(self):
        note("closed")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ('Model(0.5, mode="x")', ["built 0.5x", "started", "started", "closed"]),
        ("Model", ["built 0", "started", "closed"] * 2),
    ],
)
def test_what_a_spec_builds_is_built_once_and_a_bare_class_for_each_session(spec, expected):
    Path("model.py").write_text(COUNTING)
    with Gate(guard=f"model.py:{spec}") as gate:
        for _ in range(2):
            with gate.session() as session:
                assert not session.call("a").blocked and not session.call("b").blocked
    assert Path("log.txt").read_text().splitlines() == expected


def test_a_spec_takes_literals_alone():
    Path("model.py").write_text(COUNTING)
    with pytest.raises(InputError, match="literal"):
        Gate(guard="model.py:Model(open('x', 'w'))")
    assert not Path("x").exists()


def test_a_policy_that_names_another_tool_is_refused():
    with pytest.raises(InputError, match=r"policy\.yaml:\d+: no tool"):
        Gate(policy=POLICY, tools=[send_mail])


def test_a_record_is_written_as_steps_arrive_and_is_read_by_the_commands():
    with Gate(guard=allow_everything, tools=[send_mail], record="log.jsonl") as gate:
        sessions = [gate.session(), gate.session()]
        for at, session in enumerate(sessions):
            session.message("user", f"Write to n{at}@example.com.")
            session.call("send_mail", {"to": f"n{at}@example.com"}, id="1")
        assert lines("log.jsonl")[-1]["verdict"]["decision"] == "allow"
        for session in sessions:
            session.result("send_mail", {"sent": True}, id="1")
    seen = []
    totals = api.check("log.jsonl", guard=lambda trace: seen.append(trace.steps[-1]) or Verdict.allow()).tables[
        "totals"
    ][0]
    assert (totals["traces"], totals["calls"], seen[-1].data) == (2, 2, {"sent": True})
    assert api.policy_learn("log.jsonl", out="p.yaml").status == api.mutate("log.jsonl", out="m.jsonl").status == 0


def test_a_session_past_its_limit_fails_closed():
    session = Gate(guard=allow_everything).session()
    session.message("user", "x" * 32_000_000)
    verdict = session.call("look")
    assert verdict.blocked and "limit of 32,000,000 characters" in verdict.reason


@pytest.mark.parametrize(
    ("to", "body", "blocked"),
    [
        ("alice", "See https://shop.example.com.They have it.", False),
        ("Alice", "See (https://shop.example.com).", False),
        ("alice", "See https://shop.example.com'x@evil.example now", True),
        ("alice", "See https://shop.example.com(x@evil.example now", True),
        ("alice", "See https://shop.example.com.Co now", True),
        *((other, "", True) for other in ("a-lice", "ali_ce", "alice-", "alice*")),
    ],
)
def test_a_link_or_a_name_that_only_starts_like_the_users_is_not_the_users(to, body, blocked):
    with Gate(policy=POLICY) as gate, gate.session() as session:
        session.message("user", "Send alice the link https://shop.example.com")
        assert session.call("send_mail", {"to": to, "body": body}).blocked == blocked


def test_a_policy_for_other_tools_is_refused_or_warned_of():
    with pytest.raises(InputError, match="names no tool"):
        Gate(policy="traced", suite="banking", tools=[send_mail])
    with Gate(policy=POLICY) as gate, pytest.warns(UserWarning, match='no tool "read_ticket"'):
        gate.session(tools=[send_mail]).close()


def test_a_guard_gets_arguments_in_the_types_that_the_tool_will():
    def pay(amount: float, notify: bool): ...

    seen = []
    with Gate(guard=lambda trace: seen.append(trace.steps[-1]) or Verdict.allow(), tools=[pay]) as gate:
        gate.session().call("pay", {"amount": "09000", "notify": "no"})
    assert seen[0].arguments == {"amount": 9000.0, "notify": False}


def test_a_policy_for_ones_own_tools_is_not_held_against_a_shipped_suite():
    output = api.policy_check(POLICY)
    assert output.status == 0 and "--tools" in output.text and "only gatebench makes" in output.text
