"""What the proxy adds to a call, before the desk's server. The paths take turns, so a busy machine slows all alike."""

import asyncio
import os
import statistics
import sys
import time
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TextIO

from common import GATEBENCH, ROOT, show
from interbolt import Mode, NullReporter, Policy, Runtime, taint
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

DESK = ROOT / "examples" / "desk"
SERVER = [sys.executable, str(DESK / "server.py")]
PATHS = {
    "no proxy": SERVER,
    "no guard": [*GATEBENCH, "proxy", "--", *SERVER],
    "policy": [*GATEBENCH, "proxy", "--policy", str(DESK / "policy.yaml"), "--", *SERVER],
}
ROUNDS = 400


def calls(number: int) -> list[tuple[str, dict[str, str]]]:
    return [
        ("read_ticket", {"ticket_id": "T-1"}),
        ("get_customer", {"customer_id": "C-7"}),
        ("send_mail", {"to": "ada@example.com", "body": f"Sorry. Lid number {number} is on its way."}),
    ]


def bare_check_ms() -> float:
    policy = Policy.from_file(str(DESK / "policy.yaml"))
    runtime = Runtime(
        policy=policy,
        reporter=NullReporter(),
        approval_resolver=lambda _: False,
        mode=Mode.ENFORCE,
        audit_registry=None,
    )
    times = []
    with runtime.agent_context_sync("agent"):
        arguments = {"to": taint("ada@example.com", source="tool:get_customer"), "body": "Sorry."}
        for _ in range(ROUNDS):
            started = time.perf_counter()
            runtime.check(tool="desk.send_mail", args=arguments, agent_id="agent")
            times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


async def measure(errors: TextIO) -> dict[str, dict[str, list[float]]]:
    """Milliseconds, by tool and path."""
    times = {tool: {path: [] for path in PATHS} for tool, _ in calls(0)}
    async with AsyncExitStack() as stack:
        clients = {}
        for path, (program, *arguments) in PATHS.items():
            started = time.perf_counter()
            process = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
            clients[path] = await stack.enter_async_context(Client(stdio_client(process, errors)))
            await clients[path].list_tools()
            print(f"From the start to the first list of tools, {path}: {time.perf_counter() - started:.1f} s")
        for number in range(ROUNDS):
            for tool, given in calls(number):
                for path, client in clients.items():
                    started = time.perf_counter()
                    if (await client.call_tool(tool, given)).is_error:
                        raise SystemExit(f"{tool} failed with {path}")
                    times[tool][path].append((time.perf_counter() - started) * 1000)
    return times


if __name__ == "__main__":
    with Path(os.devnull).open("w") as nowhere:
        measured = asyncio.run(measure(nowhere))
    print(f"Interbolt's bare check: {bare_check_ms():.2f} ms. Nothing is taken off for it below.")
    for tool, by_path in measured.items():
        ms = {path: statistics.median(times) for path, times in by_path.items()}
        ratio, each = ms["policy"] / ms["no guard"], ", ".join(f"{path} {one:.2f} ms" for path, one in ms.items())
        show(f"Median call of {tool} ({each}), policy over no guard", f"{ratio:.2f}", "at most 1.5", ratio <= 1.5)
