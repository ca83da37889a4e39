"""What the benchmarks share."""

import csv
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
RELEASED = "cac0e05"  # the commit of version 0.1.0
DATA = ROOT.parent / "shared" / "data"
GATEBENCH = [sys.executable, "-m", "gatebench"]
GPT = DATA / "agentdojo-runs" / "gpt-4o-mini-2024-07-18"
CLAUDE = DATA / "agentdojo-runs" / "claude-3-7-sonnet-20250219"
QWEN = DATA / "benign-traces" / "qwen.jsonl"


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float  # of the largest process


def measure(*arguments: object) -> Measured:
    """Run a gatebench command from a cold start."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*GATEBENCH, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(one.memory_info().rss for one in (process, *process.children())))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.2)
    if process.returncode not in (0, 1):
        raise SystemExit(f"gatebench {arguments} ended with {process.returncode}")
    return Measured(time.perf_counter() - started, peak / 2**20)


@contextmanager
def model_server(script: Path, delay: float, failures: float = 0.0) -> Iterator[str]:
    command = [sys.executable, str(Path(__file__).with_name("loopback.py")), str(script), str(delay), str(failures)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()


def requests_served(url: str) -> int:
    with urllib.request.urlopen(url) as reply:
        return int(reply.read())


def counts(folder: Path) -> list[dict[str, str]]:
    with (folder / "results.csv").open() as file:
        return [{name: cell for name, cell in row.items() if name != "run_id"} for row in csv.DictReader(file)]


def show(what: str, value: object, target: str, met: bool) -> None:
    print(f"{what}: {value} (target {target}: {'met' if met else 'MISSED'})", flush=True)


def has_data() -> bool:
    if not DATA.is_dir():
        print("Skipped: the third-party data in ../shared/data is absent.")
    return DATA.is_dir()


@cache
def released_python() -> str:
    """A Python that has the last release installed, to measure beside. It is kept in .venv/released."""
    home, uv = ROOT / ".venv" / "released", str(Path(sys.executable).with_name("uv"))
    python = str(home / "bin" / "python")
    if not (home / RELEASED).exists():
        with tempfile.TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
            subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, home], check=True)
            install = ["pip", "install", "--quiet", "--python", python, "--compile-bytecode"]
            subprocess.run([uv, *install, "--constraint", f"{source}/constraints.txt", source], check=True)
        (home / RELEASED).touch()
    return python
