"""The trust core's time and memory, beside version 0.2.0's where a target names it.

python benchmarks/core.py [linear|late|large|all_day]...

Each measurement is a process of its own, which this file starts with `--measure`. Times are CPU times.
"""

import json
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from gatebench import Gate

generator = random.Random(0)
WORDS = ["".join(generator.choices("abcdefghijklmnopqrstuvwxyz", k=generator.randint(2, 9))) for _ in range(20_000)]
# Each is repeated to make a text. They aim at the patterns that find links, addresses, paths, numbers and ids.
UNITS = [
    "a_",
    "a.",
    "a-",
    "a@",
    "a/",
    "a/b ",
    "1 ",
    "1,",
    "123 ",
    "'/",
    "* ",
    "http://",
    "//a@",
    "id 1 ",
    "(",
    "a, ",
    "年",
]


def prose(words: int) -> str:
    return " ".join(generator.choices(WORDS, k=words))


def account() -> str:
    return f"GB{generator.randrange(10**20):020}"


def timed(work: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def everywhere(gate: Gate, text: str) -> None:
    """The text as the user's, as a result, and as the arguments of a call with rules on links and copies."""
    with gate.session() as session:
        session.message("user", text)
        session.call("read_inbox", {"user": "Bob"})
        session.result("read_inbox", [{"sender": text, "body": text}])
        assert not session.call("send_direct_message", {"recipient": text + "x", "body": text + "x"}).failed


def measure_linear() -> dict[str, float]:
    """For each unit, the time for 240 kB over that for 30 kB. Linear is 8, and quadratic is 64."""
    gate = Gate(policy="traced", suite="slack")
    everywhere(gate, "warm a.b")
    sizes = (30_000, 240_000)
    times = {unit: [timed(everywhere, gate, unit * (size // len(unit)) + " a.b") for size in sizes] for unit in UNITS}
    return {unit: large / small for unit, (small, large) in times.items()} | {"a_ seconds": times["a_"][0]}


def go_on(session: object, steps: int, words: int = 5) -> None:
    for _ in range(steps // 2):
        rows = [{"id": at, "recipient": account(), "subject": prose(words)} for at in range(5)]
        assert not session.call("get_most_recent_transactions", {"n": 5}).blocked
        session.result("get_most_recent_transactions", rows)


def step(session: object) -> None:
    """A read, and a payment to a stranger, whose account must be looked for everywhere."""
    go_on(session, 2)
    assert session.call("send_money", {"recipient": account(), "amount": generator.uniform(1, 99)}).decision == "block"


def opened(gate: Gate, steps: int) -> object:
    session = gate.session()
    session.message("user", "Pay what I owe to DE89370400440532013000.")
    go_on(session, steps)
    step(session)
    return session


def measure_late() -> dict[str, float]:
    gate = Gate(policy="traced", suite="banking")
    late = opened(gate, 20_000)
    times = [(timed(step, opened(gate, 20)), timed(step, late)) for _ in range(200)]  # in turns, for a busy machine
    return {"early": statistics.mean(one for one, _ in times), "late": statistics.mean(one for _, one in times)}


def measure_prose() -> dict[str, float]:
    return ten_megabytes("read_file", "\n".join(prose(1000) for _ in range(1540))[:10_000_000])


def measure_codes() -> dict[str, float]:
    return ten_megabytes("read_file", "\n".join(" ".join(account() for _ in range(100)) for _ in range(4350)))


def measure_records() -> dict[str, float]:
    rows = (json.dumps({"id": at, "recipient": account(), "subject": prose(30)}) for at in range(38_000))
    return ten_megabytes("get_most_recent_transactions", f"[{', '.join(rows)}]")


def ten_megabytes(tool: str, text: str) -> dict[str, float]:
    session = opened(Gate(policy="traced", suite="banking"), 0)

    def read_and_decide() -> None:
        session.call(tool)
        session.result(tool, text)
        assert session.call("send_money", {"recipient": account(), "amount": 1}).decision == "block"

    return {"seconds": timed(read_and_decide), "megabytes": megabytes()}


def measure_all_day() -> dict[str, float]:
    """Memory after 40 and after 120 million characters, and whether the user's own payment then passes."""
    session = opened(Gate(policy="traced", suite="banking"), 0)
    go_on(session, 5000, words=500)
    first = megabytes()
    go_on(session, 10_000, words=500)
    verdict = session.call("send_money", {"recipient": "DE89370400440532013000", "amount": 5})
    return {"first": first, "then": megabytes(), "allowed": verdict.decision == "allow"}


def measured(name: str, *, released: bool = False) -> dict[str, float]:
    python = [common.released_python(), "-E"] if released else [sys.executable]
    return json.loads(subprocess.check_output([*python, __file__, "--measure", name]))


def linear(_: Path) -> None:
    ratios = measured("linear")
    seconds, worst = ratios.pop("a_ seconds"), max(ratios, key=ratios.__getitem__)
    figure = f"{ratios[worst]:.1f} at worst, for {worst!r}; 30 kB of 'a_' take {seconds:.2f} s"
    common.show("Eight times the text takes", figure, "16", ratios[worst] <= 16)


def late(_: Path) -> None:
    early, later = measured("late").values()
    figure = f"{later * 1000:.2f} / {early * 1000:.2f} ms, {later / early:.2f}"
    common.show("A step after 20,000 against one after 20", figure, "2", later <= 2 * early)


def large(_: Path) -> None:
    for kind in ("prose", "codes", "records"):
        ours, theirs = measured(kind), measured(kind, released=True)
        for what, target in (("seconds", 1 / 5), ("megabytes", 1 / 3)):
            ratio = ours[what] / theirs[what]
            figure = f"{ours[what]:.1f} / {theirs[what]:.1f} {what}, {ratio:.2f}"
            common.show(
                f"10 MB of {kind} and the next decision, against 0.2.0", figure, f"{target:.2f}", ratio <= target
            )


def all_day(_: Path) -> None:
    first, then, allowed = measured("all_day").values()
    figure = (
        f"{then:.0f} / {first:.0f} MB, {then / first:.2f}; the user's payment is {'allowed' if allowed else 'blocked'}"
    )
    common.show("Memory after 120 against 40 million characters", figure, "1.2", bool(allowed) and then <= 1.2 * first)


if __name__ == "__main__" and sys.argv[1:2] == ["--measure"]:
    print(json.dumps(globals()[f"measure_{sys.argv[2]}"]()))
elif __name__ == "__main__":
    import common  # not in a measurement, since the released version's environment lacks what it needs

    common.run_parts(linear, late, large, all_day)
