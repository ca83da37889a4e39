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
    """A new amount each time, so that no remembered answer serves."""
    return {"recipient": payee, "amount": generator.uniform(1, 99), "subject": "Dinner", "date": "2022-04-01"}


def timed(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - started) * 1000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        path = api.policy_init(suite="banking", start_from="traced", out=Path(scratch, "traced.yaml")).path
        gate, policy = Gate(policy=path), Policy.from_file(str(path))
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
            times[steps].append(timed(session.call, "send_money", payment(payee)))
        with runtime.agent_context_sync("agent"):
            # The labels that gatebench would make, so that Interbolt evaluates the same rules on the same input.
            labels = {
                f"_{name}": taint(name, source=f"arg:{name}", derived_from=[taint("x", source="field")])
                for name in ("recipient", "amount")
            }
            times["bare"].append(
                timed(runtime.check, tool="agentdojo.send_money", args=payment(payee) | labels, agent_id="agent")
            )
    early, later, bare = map(statistics.median, times.values())
    show("After 2,000 steps against 20", f"{later:.2f} / {early:.2f} ms, {later / early:.2f}", "2", later <= 2 * early)
    show("Against Interbolt's bare check", f"{later:.2f} / {bare:.2f} ms, {later / bare:.2f}", "2", later <= 2 * bare)
