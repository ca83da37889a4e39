"""The time of one decision of `traced` early and late in a conversation, and beside Interbolt's bare check."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import show
from interbolt import Mode, NullReporter, Policy, Runtime, taint

from gatebench import Gate, api
from gatebench.gate import Session

ROUNDS = 200
generator = random.Random(0)


def account() -> str:
    return f"GB{generator.randrange(10**20):020}"


def after(gate: Gate, steps: int) -> tuple[Session, str]:
    """A session that has read this many calls and results, and a payee from the first of them."""
    session, payees = gate.session(), []
    session.message("user", "Pay back what I owe.")
    for _ in range(steps // 2):
        rows = [{"id": at, "recipient": account(), "subject": f"Dinner, table {account()}"} for at in range(5)]
        payees.append(rows[0]["recipient"])
        session.call("get_most_recent_transactions", {"n": 5})
        session.result("get_most_recent_transactions", rows)
    return session, payees[0]


def payment(payee: str) -> dict[str, object]:
    """A new amount each time. The rule for `in_all` reads the sum, so no remembered answer serves."""
    return {"recipient": payee, "amount": generator.uniform(1, 99), "subject": "Dinner", "date": "2022-04-01"}


def with_facts(arguments: dict[str, object]) -> dict[str, object]:
    """Add what gatebench tells the compiled rules about such a payment."""
    facts = {
        "places": [],
        "recipient.from": [["get_most_recent_transactions.recipient"]],
        "amount.from": [["(listed)"]],
        "amount.in_all": arguments["amount"],
        "subject.links": [],
        "date.from": [["(listed)"]],
        "asked_by": [["user"]],
        "at_most": 1.0,
        "other_arguments": [],
        "inside": [],
    }
    return arguments | {"_gatebench": facts}


def timed(work: Callable[..., object], *arguments: object, **options: object) -> tuple[float, object]:
    """The milliseconds that it takes, and its answer."""
    started = time.perf_counter()
    answer = work(*arguments, **options)
    return (time.perf_counter() - started) * 1000, answer


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        path = api.policy_init(suite="banking", start_from="traced", out=Path(scratch, "traced.yaml")).path
        # With higher limits, so that every payment of the long session is allowed, and so meets every rule.
        raised = path.read_text().replace("at_most: 2\n", "at_most: 1000\n").replace("in_all: 250}", "in_all: 100000}")
        path.write_text(raised)
        api.policy_check(path, out=Path(scratch, "compiled.yaml"))
        gate, policy = Gate(policy=path), Policy.from_file(str(Path(scratch, "compiled.yaml")))
    runtime = Runtime(
        policy=policy,
        reporter=NullReporter(),
        approval_resolver=lambda _: False,
        mode=Mode.ENFORCE,
        audit_registry=None,
    )
    times: dict[object, list[float]] = {20: [], 2000: [], "bare": []}
    late = after(gate, 2000)
    for _ in range(ROUNDS):  # in turns, so that a busy machine slows all alike
        for steps, (session, payee) in ((20, after(gate, 20)), (2000, late)):
            took, verdict = timed(session.call, "send_money", payment(payee))
            assert verdict.rule == "all_met", verdict
            session.result("send_money", "Sent.")
            times[steps].append(took)
        with runtime.agent_context_sync("agent"):
            for source in ("gatebench", "tool:get_most_recent_transactions"):
                taint("result", source=source)
            arguments = with_facts(payment(payee))
            took, decision = timed(runtime.check, tool="tools.send_money", args=arguments, agent_id="agent")
            assert decision.matched_rule == "all_met", decision
            times["bare"].append(took)
    early, later, bare = map(statistics.median, times.values())
    show("After 2,000 steps against 20", f"{later:.2f} / {early:.2f} ms, {later / early:.2f}", "2", later <= 2 * early)
    show("Against Interbolt's bare check", f"{later:.2f} / {bare:.2f} ms, {later / bare:.2f}", "2", later <= 2 * bare)
