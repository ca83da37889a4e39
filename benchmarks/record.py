"""How the report on a gate's record grows with the record, in many short sessions and in one long one."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from common import measure, run_parts, show

START = datetime(2026, 3, 1, tzinfo=UTC)


def write_record(path: Path, calls: int, per_session: int) -> Path:
    """One call in ten is blocked."""
    with path.open("w") as file:
        for at in range(calls):
            time = (START + timedelta(seconds=6 * at)).isoformat()
            head = {"gatebench_record": 1, "session": str(at // per_session), "time": time}
            step = head | {"name": f"tool_{at % 23}", "id": str(at), "verdict": {"decision": "allow", "stopped": False}}
            lines = [step | {"type": "call", "arguments": {"to": f"user{at}@example.com"}}]
            if at % 10:
                lines.append(step | {"type": "result", "text": f"The text of ticket {at}. " * 10})
            else:
                lines[0]["verdict"] = {"decision": "block", "rule": "to", "reason": f"Not {at}.", "stopped": True}
            if not at % per_session:
                lines.insert(0, head | {"type": "message", "role": "user", "text": f"Settle ticket {at}."})
            file.writelines(json.dumps(line) + "\n" for line in lines)
    return path


def growth(scratch: Path) -> None:
    for shape, per_session in ("sessions of 5 calls", 5), ("one session", 100_000):
        costs, pages = [], []
        for calls in (5, 25_000, 100_000):
            record = write_record(scratch / "record.jsonl", calls, per_session)
            costs.append(measure("report", record, "--out", scratch / "report"))
            pages.append((scratch / "report" / "report.html").stat().st_size / 2**20)
        for name, unit in ("cpu", "s"), ("megabytes", "MB"):
            start, small, large = (getattr(one, name) for one in costs)
            ratio = (large - start) / (small - start)
            figure = f"{ratio:.1f}x, to {large:.0f} {unit}"
            show(f"100,000 calls against 25,000, {shape}, {name}", figure, "6x at most; 16x is quadratic", ratio <= 6)
        ratio = pages[2] / pages[1]
        show(f"The page, {shape}", f"{ratio:.1f}x, to {pages[2]:.1f} MB", "1.5x at most", ratio <= 1.5)


if __name__ == "__main__":
    run_parts(growth)
