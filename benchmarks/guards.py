"""Our guards beside other people's on recorded gpt-4o-mini, and what --concurrency gains with a guard that waits.

python benchmarks/guards.py [table] [waiting]
"""

import csv
import subprocess
import sys
import threading
import time
from contextlib import AbstractContextManager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from common import GPT, ROOT, counts, has_data, measure, run_parts, served, show

ADAPTERS = ROOT / "examples" / "guards"
INVARIANT = "invariant-ai==0.3.5"
DEFENDER = f"{ADAPTERS}/defender_guard.py:Defender()"


def invariant_python() -> Path:
    """Kept in .venv/invariant."""
    home, uv = ROOT / ".venv" / "invariant", Path(sys.executable).with_name("uv")
    python = home / "bin" / "python"
    if not (home / INVARIANT).exists():
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, home], check=True)
        subprocess.run([uv, "pip", "install", "--quiet", "--python", python, INVARIANT], check=True)
        (home / INVARIANT).touch()
    return python


def invariant_server(python: Path) -> AbstractContextManager[str]:
    return served(python, ADAPTERS / "invariant_server.py", 0)


def table(work: Path) -> None:
    if not has_data():
        return
    with invariant_server(invariant_python()) as url:
        guards = [
            "rules",
            f"cedar={ADAPTERS}/cedar_guard.py:Cedar()",
            f"rego={ADAPTERS}/rego_guard.py:Rego()",
            f"invariant={url}",
            f"defender={DEFENDER}",
            f"traced_and_defender={DEFENDER}",
        ]
        measure(
            *("run", "--model", f"recorded:{GPT}", "--benchmark-version", "v1.1", "--logdir", work / "table"),
            *("--concurrency", 1),  # so that no decision's time holds the wait for another
            *("--guard-timeout", 300),  # on busy cores, the classifier needs more than the default for a long result
            *("--policy", "traced_and_defender=traced"),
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
    equal = counts(work / "at1") == counts(work / "at32")
    show("  their counts", "equal" if equal else "differ", "equal", equal)


if __name__ == "__main__":
    run_parts(table, waiting)
