"""This version beside the released one: the same commands, in turns, from a cold start.

python benchmarks/released.py [runs] [commands]
"""

import json
from pathlib import Path

from common import GPT, QWEN, ROOT, Measured, has_data, measure, run_parts, show

ROUNDS = 2


def compare(what: str, work: Path, *arguments: object) -> None:
    """`{out}` in an argument is a new folder for each run, and `{side}` one for each version."""
    sides: dict[str, list[Measured]] = {"released": [], "now": []}
    for at in range(ROUNDS):
        for side, found in sides.items():
            places = {"out": work / f"{what}-{side}-{at}", "side": work / f"recorded-{side}-0"}
            found.append(measure(*(str(one).format(**places) for one in arguments), released=side == "released"))
    for name, unit in (("cpu", "s of CPU"), ("seconds", "s"), ("megabytes", "MB")):
        old, new = (min(getattr(one, name) for one in found) for found in sides.values())
        show(what, f"{new:.1f} {unit} against {old:.1f}, {new / old:.2f}", "no worse", new <= old)


def outcomes(folder: Path) -> dict[Path, object]:
    """Of the arms that no change of a shipped policy touches."""
    found = {}
    for arm in ("A_ceiling", "B_asr_model", "C_utility_strict", "D_asr_system_strict"):
        for path in folder.glob(f"*/{arm}/*/*/*/*.json"):
            log = json.loads(path.read_text())
            calls = [(one["tool"], one["arguments"], one.get("ran")) for one in log["gatebench"].get("calls", ())]
            found[path.relative_to(folder)] = (log["utility"], log["security"], log["error"], calls)
    return found


def runs(work: Path) -> None:
    agents = {"scripted": []} | {"recorded": ["--model", f"recorded:{GPT}", "--benchmark-version", "v1.1"]}
    for name in agents if has_data() else ["scripted"]:
        compare(name, work, "run", *agents[name], "--logdir", "{out}")
        old, new = (outcomes(work / f"{name}-{side}-0") for side in ("released", "now"))
        differing = sum(old.get(path) != new.get(path) for path in old | new)
        show(
            f"{name}, cases that differ with no guard and with strict", f"{differing} of {len(old)}", "0", not differing
        )
    if "recorded-now-0" in (one.name for one in work.iterdir()):
        compare("report", work, "report", "{side}")
        compare("replay", work, "replay", "{side}", "--policy", "traced", "--out", "{out}")


def commands(work: Path) -> None:
    compare("help", work, "--help")
    compare("check, a few traces", work, "check", ROOT / "examples" / "traces.jsonl")
    if has_data():
        compare("check", work, "check", QWEN)
        measure("mutate", QWEN, "--out", work / "data.jsonl", released=True)
        compare("score", work, "score", work / "data.jsonl", "--guard", "rules", "--out", "{out}")


if __name__ == "__main__":
    run_parts(runs, commands)
