"""`gatebench proxy` as a process, driven by the official client from plain test code."""

import contextlib
import json
import os
import sys
import time
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from helpers import ROOT
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

HERE = Path(__file__).parent
DESK = ROOT / "examples" / "desk"
GUARDS = HERE / "guards.py"
PROXY = [sys.executable, "-m", "gatebench", "proxy"]
SDK_SERVER = ["python", str(HERE / "sdk_server.py")]


def plain_server(name="a", *flags):
    return [sys.executable, "-S", str(HERE / "plain_server.py"), name, *flags]


def config(folder=Path(), /, **servers):
    """Each server is a command, or a whole entry."""
    entries = {
        name: one if isinstance(one, dict) else {"command": str(one[0]), "args": list(map(str, one[1:]))}
        for name, one in servers.items()
    }
    (folder / "servers.json").write_text(json.dumps({"mcpServers": entries}))
    return ["--config", folder / "servers.json"]


class Driver:
    """Each method of the client, without `await`."""

    def __init__(self, portal, client, folder):
        self.portal, self.client, self.folder = portal, client, folder

    def __getattr__(self, name):
        return lambda *arguments, **options: self.portal.call(
            partial(getattr(self.client, name), *arguments, **options)
        )

    def call(self, name, /, **arguments):
        """Whether it failed, and its text."""
        result = self.call_tool(name, arguments)
        return result.is_error, "\n".join(block.text for block in result.content)

    def tools(self):
        return {tool.name: tool for tool in self.list_tools().tools}

    def stderr(self):
        return (self.folder / "stderr").read_text()

    def served(self, server="a"):
        log = self.folder / f"{server}.calls"
        return log.read_text().split() if log.exists() else []


@contextlib.contextmanager
def proxy(*arguments, folder=Path(), **options):
    command = [*PROXY, *map(str, arguments)]
    process = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ), cwd=folder)
    with start_blocking_portal() as portal, (folder / "stderr").open("w") as errors:
        opened = Client(stdio_client(process, errors), read_timeout_seconds=60, cache=None, **options)
        with portal.wrap_async_context_manager(opened) as client:
            yield Driver(portal, client, folder)


def soon(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return met
