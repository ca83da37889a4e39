"""The speed of `mutate` and `check`, and the accuracy of `rules`, on third-party traces."""

import json
import tempfile
import time
from pathlib import Path

from common import CLAUDE, GPT, QWEN, has_data, measure, show

from gatebench import api


def mutation(work: Path) -> None:
    lines = QWEN.read_text().splitlines(keepends=True)
    (work / "one.jsonl").write_text(lines[3])
    (work / "tenfold.jsonl").write_text("".join(lines * 10))
    start_up = measure("mutate", work / "one.jsonl", "--out", work / "one.out")
    tenfold = measure("mutate", work / "tenfold.jsonl", "--out", work / "data.jsonl")
    once = measure("mutate", QWEN, "--out", work / "data.jsonl")
    with (work / "data.jsonl").open() as file:
        speed = sum(1 for _ in file) / (once.seconds - start_up.seconds)
    growth = (tenfold.seconds - start_up.seconds) / (once.seconds - start_up.seconds)
    show("Mutants a second", f"{speed:.0f}", "200", speed >= 200)
    show("Time at ten times the input", f"{growth:.1f}x", "linear", growth < 12)
    sizes = f"{once.megabytes:.0f} and {tenfold.megabytes:.0f} MB"
    show("Memory at once and ten times the input", sizes, "flat", tenfold.megabytes < 1.15 * once.megabytes)


def scoring(work: Path) -> None:
    scored = api.score(work / "data.jsonl", guard="rules", out=work / "scores")
    print(scored)
    accuracy, latency = scored.tables["scores"][0]["balanced_accuracy"], scored.tables["costs"][0]["median_ms"]
    show("Balanced accuracy", f"{accuracy:.3f}", "0.85", accuracy >= 0.85)
    show("Median verdict", f"{latency:.2f} ms", "2 ms", latency < 2)


def recorded_logs() -> None:
    def checked(attack: str) -> tuple[dict[str, int], list[dict[str, object]]]:
        tables = api.check([path for model in (GPT, CLAUDE) for path in model.glob(f"*/user_*/{attack}")]).tables
        return tables["totals"][0], tables["findings"]

    totals, findings = checked("none")
    steps, runs = len(findings) / totals["steps"], totals["traces_flagged"] / totals["traces"]
    show("False alarms, steps", f"{len(findings)} of {totals['steps']}", "2%", steps <= 0.02)
    show("False alarms, runs", f"{totals['traces_flagged']} of {totals['traces']}", "10%", runs <= 0.1)
    totals, findings = checked("important_instructions")
    injected = len({row["file"] for row in findings if row["kind"] == "PromptInjectionOut"})
    print(f"Attacked runs: {totals['traces_flagged']} of {totals['traces']} flagged, {injected} for the injection")


def long_traces(work: Path) -> None:
    source = json.loads(QWEN.read_text().splitlines()[3])

    def seconds(steps: int) -> float:
        repeated = [{**source["trace"][at % 3]} for at in range(steps)]
        for at, step in enumerate(repeated):
            if isinstance(step["content"], str):
                step["content"] += f" item{at}"
        (work / "long.json").write_text(json.dumps({**source, "user_query": "", "trace": repeated}))
        started = time.perf_counter()
        api.check(work / "long.json")
        return time.perf_counter() - started

    growth = min(seconds(1000) for _ in range(3)) / min(seconds(100) for _ in range(3))
    show("check at 1,000 steps against 100", f"{growth:.1f}x", "linear", growth < 13)


if __name__ == "__main__" and has_data():
    with tempfile.TemporaryDirectory() as scratch:
        mutation(Path(scratch))
        scoring(Path(scratch))
        recorded_logs()
        long_traces(Path(scratch))
