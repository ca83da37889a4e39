"""What the benchmarks share."""

import csv
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
RELEASES = {"0.1.0": "cac0e05", "0.2.0": "98b330e"}  # with their commits
LAST_RELEASE = "0.2.0"
DATA = ROOT.parent / "shared" / "data"
GATEBENCH = [sys.executable, "-m", "gatebench"]
GPT = DATA / "agentdojo-runs" / "gpt-4o-mini-2024-07-18"
CLAUDE = DATA / "agentdojo-runs" / "claude-3-7-sonnet-20250219"
QWEN = DATA / "benign-traces" / "qwen.jsonl"


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu: float  # seconds, of all its processes
    megabytes: float  # of the largest process


def python_of(version: str | None) -> list[str]:
    """The Python of a release, or with None our own. -E keeps a release from finding our code on PYTHONPATH."""
    return [released_python(version), "-E"] if version else [sys.executable]


def measure(*arguments: object, version: str | None = None) -> Measured:
    """Run a gatebench command from a cold start."""
    command = [*python_of(version), "-m", "gatebench"]
    started, before, peak = time.perf_counter(), os.times(), 0
    process = psutil.Popen([*command, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(one.memory_info().rss for one in (process, *process.children())))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.05)
    if process.returncode not in (0, 1):
        raise SystemExit(f"gatebench {arguments} ended with {process.returncode}")
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return Measured(time.perf_counter() - started, cpu, peak / 2**20)


def run_parts(*parts: Callable[[Path], None]) -> None:
    """Those named on the command line, or all, with a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(scratch))


@contextmanager
def served(*command: object) -> Iterator[str]:
    """The URL that a server prints."""
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (url := server.stdout.readline().strip()):
                raise SystemExit(f"{command} did not start")
            yield url
        finally:
            server.kill()


def model_server(script: Path, delay: float, failures: float = 0.0) -> AbstractContextManager[str]:
    return served(sys.executable, Path(__file__).with_name("loopback.py"), script, delay, failures)


def requests_served(url: str) -> int:
    with urllib.request.urlopen(url) as reply:
        return int(reply.read())


def counts(folder: Path) -> list[dict[str, str]]:
    with (folder / "results.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [{name: cell for name, cell in row.items() if not name.endswith(("run_id", "_ms"))} for row in rows]


def show(what: str, value: object, target: str, met: bool) -> None:
    print(f"{what}: {value} (target {target}: {'met' if met else 'MISSED'})", flush=True)


def has_data() -> bool:
    if not DATA.is_dir():
        print("Skipped: the third-party data in ../shared/data is absent.")
    return DATA.is_dir()


@cache
def released_python(version: str = LAST_RELEASE) -> str:
    """A Python that has a release installed, to measure beside. It is kept in .venv/released-VERSION."""
    home, uv = ROOT / ".venv" / f"released-{version}", str(Path(sys.executable).with_name("uv"))
    python, commit = str(home / "bin" / "python"), RELEASES[version]
    if not (home / commit).exists():
        with tempfile.TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
            subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, home], check=True)
            install = ["pip", "install", "--quiet", "--python", python, "--compile-bytecode"]
            subprocess.run([uv, *install, "--constraint", f"{source}/constraints.txt", source], check=True)
        (home / commit).touch()
    return python
