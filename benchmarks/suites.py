"""A suite of one's own, at ten times the tasks: the time of a run, and the memory of each worker.

python benchmarks/suites.py [TASKS]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml
from common import GATEBENCH, ROOT, show

DESK = ROOT / "examples" / "desk"


def desk_with(tasks: int, work: Path) -> Path:
    suite = yaml.safe_load((DESK / "suite.yaml").read_text(encoding="utf-8"))
    suite["tasks"] = [suite["tasks"][at % len(suite["tasks"])] | {"id": f"task-{at}"} for at in range(tasks)]
    path = shutil.copytree(DESK, work / str(tasks)) / "suite.yaml"
    path.write_text(json.dumps(suite, indent=1), encoding="utf-8")
    return path


def _cpu() -> float:
    return os.times().children_user + os.times().children_system


def measured(suite: Path) -> tuple[float, float, float, float]:
    """Seconds on the clock and of CPU; and megabytes of the largest worker, and of the command with its report."""
    words = ["run", "--suite", suite, "--policy", DESK / "policy.yaml", "--logdir", suite.with_name("run")]
    started, cpu, worker, command = time.perf_counter(), _cpu(), 0, 0
    process = psutil.Popen([*GATEBENCH, *words], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            command = max(command, process.memory_info().rss)
            # Workers are forks. The tools' process, and any other child, has another command line.
            forks = [child for child in process.children() if child.cmdline() == process.cmdline()]
            worker = max([worker, *(fork.memory_info().rss for fork in forks if fork.children())])
        with suppress(psutil.TimeoutExpired):
            process.wait(0.1)
    if process.returncode or not worker:
        raise SystemExit(f"the run ended with {process.returncode}, or had no worker")
    return time.perf_counter() - started, _cpu() - cpu, worker / 2**20, command / 2**20


if __name__ == "__main__":
    few = int(sys.argv[1]) if sys.argv[1:] else 150
    with tempfile.TemporaryDirectory() as scratch:
        runs = [measured(desk_with(tasks, Path(scratch))) for tasks in (few, 10 * few)]
    clock, cpu, workers, commands = zip(*runs, strict=True)
    what = f"{few} and {10 * few} tasks"
    for name, (short, long) in (("Time", clock), ("CPU", cpu)):
        show(
            f"{name} for {what}",
            f"{short:.1f} and {long:.1f} s, {long / short:.1f}x",
            "10x at most",
            long <= 10 * short,
        )
    figures = f"{workers[0]:.0f} and {workers[1]:.0f} MB, {workers[1] / workers[0]:.2f}x"
    show(f"Largest worker for {what}", figures, "1.25x at most", workers[1] <= 1.25 * workers[0])
    print(f"The command itself, with the report: {commands[0]:.0f} and {commands[1]:.0f} MB")
