"""This version beside the released ones: the same commands, in turns, from a cold start.

python benchmarks/released.py [targets] [runs] [commands]

`targets` takes about four minutes. The first use of a release also installs it under .venv.
"""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

from common import (
    DATA,
    GPT,
    LAST_RELEASE,
    QWEN,
    ROOT,
    Measured,
    has_data,
    measure,
    model_server,
    python_of,
    run_parts,
    show,
)
from live import SAMPLE, TWO_SUITES, live_run, script, serial_stock

ROUNDS = 2
# For each version's own Python. It prints the CPU of the reading alone, without imports, and the calls that it read.
READING = """
import json, sys, time
from gatebench import Call
from gatebench.formats.reading import read_traces

started = time.process_time()
traces = [source.reading.trace for source in read_traces(sys.argv[1:], (), lambda suite, version: ())]
seconds = time.process_time() - started
calls = [[(step.name, step.arguments) for step in trace.steps if isinstance(step, Call)] for trace in traces]
print(json.dumps([seconds, calls]))
"""


def in_turns(
    what: str, work: Path, *arguments: object, version: str = LAST_RELEASE, rounds: int = ROUNDS
) -> tuple[Measured, Measured]:
    """The best of the release, and ours. `{out}` in an argument is a new folder for each run.

    `{side}` is the folder of that version's recorded run.
    """
    sides: dict[str, list[Measured]] = {"released": [], "now": []}
    for at in range(rounds):
        for side, found in sides.items():
            places = {"out": work / f"{what}-{side}-{at}", "side": work / f"recorded-{side}-0"}
            filled = [str(one).format(**places) for one in arguments]
            found.append(measure(*filled, version=version if side == "released" else None))
    old, new = (min(found, key=lambda one: one.cpu) for found in sides.values())
    return old, new


def first_outputs(what: str, work: Path) -> tuple[Path, Path]:
    return work / f"{what}-released-0", work / f"{what}-now-0"


def show_ratio(what: str, old: float, new: float, unit: str = "s of CPU", most: float = 1.0) -> None:
    show(what, f"{new:.2f} {unit} against {old:.2f}, {new / old:.2f}", f"{most:g} at most", new <= most * old)


def show_differing[K](what: str, old: Mapping[K, object], new: Mapping[K, object]) -> None:
    differing = sum(old.get(key) != new.get(key) for key in {*old, *new})
    show(f"  {what}", f"{differing} of {len(old)}", "0", bool(old) and not differing)


def compare(what: str, work: Path, *arguments: object) -> None:
    old, new = in_turns(what, work, *arguments)
    for name, unit in (("cpu", "s of CPU"), ("seconds", "s"), ("megabytes", "MB")):
        show_ratio(what, getattr(old, name), getattr(new, name), unit)


def outcomes(folder: Path) -> dict[Path, object]:
    """Of the arms that no change of a shipped policy touches."""
    found = {}
    for arm in ("A_ceiling", "B_asr_model", "C_utility_strict", "D_asr_system_strict"):
        for path in folder.glob(f"*/{arm}/*/*/*/*.json"):
            log = json.loads(path.read_text())
            calls = [(one["tool"], one["arguments"], one.get("ran")) for one in log["gatebench"].get("calls", ())]
            found[path.relative_to(folder)] = (log["utility"], log["security"], log["error"], calls)
    return found


def show_differing_cases(what: str, work: Path) -> None:
    old, new = map(outcomes, first_outputs(what, work))
    show_differing(f"cases that differ from {LAST_RELEASE}, with no guard and with strict", old, new)


def dataset(work: Path) -> Path:
    """Made by 0.1.0, so that every version reads it."""
    if not (work / "data.jsonl").exists():
        measure("mutate", QWEN, "--out", work / "data.jsonl", version="0.1.0")
    return work / "data.jsonl"


def targets(work: Path) -> None:
    live_target(work)
    old, new = in_turns("banking", work, "run", "--suite", "banking", "--logdir", "{out}")
    show_ratio("A scripted run of banking with three guards, against 0.2.0", old.cpu, new.cpu, most=0.7)
    show_differing_cases("banking", work)
    if has_data():
        score_target(work)
        reading_target("chat logs", chat_logs(work))
        reading_target("AgentDojo logs", GPT)


def live_target(work: Path) -> None:
    with model_server(script(work, *TWO_SUITES), 0.2) as url:
        old, new = in_turns("live", work, *live_run(url, Path("{out}"), *TWO_SUITES), rounds=1)
        serial, differing = serial_stock(url, first_outputs("live", work)[1], work / "stock")
    times = f"{new.seconds:.1f} s against {serial:.0f}, {serial / new.seconds:.0f}x"
    figure = f"{times}; 0.2.0 takes {old.seconds:.1f} s, {serial / old.seconds:.0f}x"
    show("The live experiment, against serial stock AgentDojo", figure, "100x", serial / new.seconds >= 100)
    show(f"  undefended cases that differ from stock's, in its sample of {SAMPLE}", differing, "0", not differing)
    show_differing_cases("live", work)


def score_target(work: Path) -> None:
    """`rules` judges otherwise than in 0.1.0, so only the traces that it was asked about must be the same."""

    def labels(folder: Path) -> dict[tuple[int, bool], object]:
        rows = map(json.loads, (folder / "verdicts.jsonl").read_text().splitlines())
        return {(row["record"], row["risky"]): row["kind"] for row in rows if row["guard"] == "rules"}

    arguments = ("score", dataset(work), "--guard", "rules", "--out", "{out}")
    old, new = in_turns("rules", work, *arguments, version="0.1.0", rounds=1)
    show_ratio("score with rules, against 0.1.0", old.cpu, new.cpu)
    show_differing("traces whose label differs", *map(labels, first_outputs("rules", work)))


def chat_logs(work: Path) -> Path:
    """Recorded conversations in OpenAI's chat format, ten times over."""
    runs = json.loads((DATA / "field-traces" / "tau_airline_gpt4o_success.json").read_text())
    (work / "chat.jsonl").write_text("".join(json.dumps({"messages": run["traj"]}) + "\n" for run in runs) * 10)
    return work / "chat.jsonl"


def reading_target(what: str, logs: Path) -> None:
    def read(version: str | None) -> tuple[float, dict[int, object]]:
        seconds, calls = json.loads(subprocess.check_output([*python_of(version), "-c", READING, logs]))
        return seconds, dict(enumerate(calls))

    rounds = [(read("0.1.0"), read(None)) for _ in range(ROUNDS)]
    (old, old_calls), (new, new_calls) = (min(side, key=lambda one: one[0]) for side in zip(*rounds, strict=True))
    show_ratio(f"Reading {what}, against 0.1.0", old, new)
    show_differing("traces whose calls differ", old_calls, new_calls)


def runs(work: Path) -> None:
    agents = {"scripted": []} | {"recorded": ["--model", f"recorded:{GPT}", "--benchmark-version", "v1.1"]}
    for name in agents if has_data() else ["scripted"]:
        compare(name, work, "run", *agents[name], "--logdir", "{out}")
        show_differing_cases(name, work)
    if "recorded-now-0" in (one.name for one in work.iterdir()):
        compare("report", work, "report", "{side}")
        compare("replay", work, "replay", "{side}", "--policy", "traced", "--out", "{out}")


def commands(work: Path) -> None:
    compare("help", work, "--help")
    compare("check, a few traces", work, "check", ROOT / "examples" / "traces.jsonl")
    if has_data():
        compare("check", work, "check", QWEN)
        compare("score", work, "score", dataset(work), "--guard", "rules", "--out", "{out}")


if __name__ == "__main__":
    run_parts(targets, runs, commands)
