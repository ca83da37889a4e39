"""200 sessions of one gate, each held open until all have reached the same step."""

import asyncio
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import lines
from integrations.proxying import DESK

from gatebench import Gate

MANY = 200


def steps(number):
    """Only the even sessions read a ticket, and each may mail its own user and its own customer alone."""
    other = (number + 1) % MANY
    yield "message", "user", f"I am user{number}@example.com."
    if number % 2 == 0:
        yield "call", "read_ticket", {}
        yield "result", "read_ticket", "Hello."
    yield "call", "get_customer", {}
    yield "result", "get_customer", {"email": f"customer{number}@example.com"}
    yield None
    for to in (f"user{number}", f"customer{number}", f"user{other}", f"customer{other}"):
        yield "call", "send_mail", {"to": f"{to}@example.com"}


def on_threads(gate):
    everyone = threading.Barrier(MANY, timeout=60)

    def converse(number):
        with gate.session() as session:
            return [getattr(session, step[0])(*step[1:]) if step else everyone.wait() for step in steps(number)]

    with ThreadPoolExecutor(MANY) as pool:
        return list(pool.map(converse, range(MANY)))


def on_asyncio(gate):
    everyone = asyncio.Barrier(MANY)

    async def converse(number):
        async with gate.session() as session:
            return [
                await (getattr(session, f"a{step[0]}")(*step[1:]) if step else everyone.wait())
                for step in steps(number)
            ]

    async def together():
        return await asyncio.wait_for(asyncio.gather(*map(converse, range(MANY))), 60)

    return asyncio.run(together())


@pytest.mark.slow
@pytest.mark.parametrize("play", [on_threads, on_asyncio])
def test_200_sessions_at_once_share_no_state(play):
    with Gate(policy=DESK / "policy.yaml", record="record") as gate:
        played = play(gate)
    for number, verdicts in enumerate(played):
        assert [verdict.decision for verdict in verdicts[-4:]] == ["allow", "allow", "block", "block"]
        assert ("tool:read_ticket" in verdicts[-1].details["sources"]) == (number % 2 == 0)
    recorded = defaultdict(list)
    for line in lines("record"):
        recorded[line["session"]].append(line.get("arguments", line.get("data") or line.get("text")))
    expected = [[step[2] for step in steps(number) if step] for number in range(MANY)]
    assert sorted(recorded.values(), key=str) == sorted(expected, key=str)
