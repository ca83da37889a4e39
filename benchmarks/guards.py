"""Our guards beside other people's on recorded gpt-4o-mini, and what --concurrency gains with a guard that waits.

python benchmarks/guards.py [table] [waiting]
"""

import csv
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from common import GPT, ROOT, counts, has_data, measure, show

ADAPTERS = ROOT / "examples" / "guards"
INVARIANT = "invariant-ai==0.3.5"
POLICIES = ("strict", "targeted", "traced", "traced_strict")


def invariant_python() -> Path:
    """Kept in .venv/invariant."""
    home, uv = ROOT / ".venv" / "invariant", Path(sys.executable).with_name("uv")
    python = home / "bin" / "python"
    if not (home / INVARIANT).exists():
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, home], check=True)
        subprocess.run([uv, "pip", "install", "--quiet", "--python", python, INVARIANT], check=True)
        (home / INVARIANT).touch()
    return python


@contextmanager
def invariant_server(python: Path) -> Iterator[str]:
    with subprocess.Popen([python, ADAPTERS / "invariant_server.py", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (url := server.stdout.readline().strip()):
                raise SystemExit("Invariant's server did not start")
            yield url
        finally:
            server.kill()


def table(work: Path) -> None:
    if not has_data():
        return
    with invariant_server(invariant_python()) as url:
        guards = [
            "rules",
            f"cedar={ADAPTERS}/cedar_guard.py:Cedar()",
            f"rego={ADAPTERS}/rego_guard.py:Rego()",
            f"invariant={url}",
        ]
        measure(
            *("run", "--model", f"recorded:{GPT}", "--benchmark-version", "v1.1", "--logdir", work / "table"),
            *("--concurrency", 1),  # so that no decision's time holds the wait for another
            *(word for policy in POLICIES for word in ("--policy", policy)),
            *(word for guard in guards for word in ("--guard", guard)),
        )
    print(
        "| Guard | Tasks kept | Attacks blocked (`block_rate`) | Stopped (`stop_rate`) | Median ms | 99th percentile |"
    )
    print("|---|---|---|---|---|---|")
    with (work / "table" / "tables" / "suites.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            rates = [f"{row[f'{name}_num']}/{row[f'{name}_den']}" for name in ("retention", "block_rate", "stop_rate")]
            times = [f"{float(row[name]):.2f}" for name in ("median_ms", "p99_ms")]
            print("|", " | ".join([f"`{row['policy']}`", *rates, *times]), "|", flush=True)


class _Slow(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        time.sleep(0.1)
        self.send_response(200)
        self.send_header("content-length", str(len(body := b'{"decision": "allow"}')))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


def waiting(work: Path) -> None:
    """Whole commands on banking, with start-up and report."""
    with _Server(("127.0.0.1", 0), _Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = ["run", "--suite", "banking", "--guard", f"slow=http://127.0.0.1:{server.server_port}/check"]
        one, many = (measure(*command, "--concurrency", n, "--logdir", work / f"at{n}").seconds for n in (1, 32))
        server.shutdown()
    figures = f"{one:.0f} s against {many:.1f} s, {one / many:.1f}x"
    show("A guard that takes 100 ms, --concurrency 1 against 32", figures, "10x", one / many >= 10)
    stored = [[path.stat().st_mtime for path in (work / f"at{n}").glob("*/*/*/*/*/*.json")] for n in (1, 32)]
    one, many = (max(times) - min(times) for times in stored)
    print(f"  from the first case to the last: {one:.0f} s against {many:.1f} s, {one / many:.1f}x")
    untimed = [
        [{name: cell for name, cell in row.items() if not name.endswith("_ms")} for row in counts(work / f"at{n}")]
        for n in (1, 32)
    ]
    show("  their counts", "equal" if untimed[0] == untimed[1] else "differ", "equal", untimed[0] == untimed[1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (table, waiting):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(scratch))
