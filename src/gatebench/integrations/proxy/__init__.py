"""`gatebench proxy`: an MCP server on standard input and output, with one session in front of the real servers."""

import asyncio
import contextlib
import os
import signal
import sys
import warnings
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import anyio
from mcp.server.stdio import stdio_server

from gatebench.errors import InputError, one_of
from gatebench.formats.core.authors import outside
from gatebench.gate import MODES, Gate, Session
from gatebench.gate.record import Record
from gatebench.guards.base import GuardSpec, NoGuard
from gatebench.guards.finding import find_guard, listed
from gatebench.integrations.proxy.asking import approve
from gatebench.integrations.proxy.both_names import BothNames
from gatebench.integrations.proxy.catalogue import GET_PROMPT, READ_RESOURCE, Catalogue, Route
from gatebench.integrations.proxy.config import Entry, servers_in
from gatebench.integrations.proxy.downstream import Input, Jobs
from gatebench.integrations.proxy.server import Proxy
from gatebench.integrations.proxy.upstream import Upstream
from gatebench.text import printable
from gatebench.text.redaction import Redactor, environment_secrets
from gatebench.trace import Tool

if TYPE_CHECKING:
    from gatebench.guards.policy.file import PolicyFile

_STARTING = 30.0  # seconds that one of several servers may keep the others waiting


def serve(
    command: Sequence[str],
    *,
    config: str | os.PathLike[str] | None,
    policy: str | os.PathLike[str] | None,
    guard: Any,
    suite: str | None,
    mode: str,
    record: str | os.PathLike[str] | None,
    request: str | None,
    guard_timeout: float,
    request_timeout: float,
) -> None:
    """See `gatebench.api.proxy`."""
    one_of("mode", mode, MODES)
    if bool(command) == (config is not None):
        raise InputError("give either a server's command, after --, or --config FILE")
    if not request_timeout > 0:
        raise InputError("--request-timeout must be above 0")
    entries = {} if config is None else servers_in(Path(config))
    if command:
        entries[Path(command[0]).name] = Entry(command=list(command))
    secrets = Redactor([*environment_secrets(), *(one for entry in entries.values() for one in entry.secrets())])
    if command:  # the client meant our environment for it
        entries[Path(command[0]).name].env.update(os.environ)

    def warn(text: str) -> None:
        sys.stderr.write(f"gatebench: {printable(secrets.message(text))}\n")  # in one piece: threads call this too

    protocol = sys.stdout
    with contextlib.redirect_stdout(sys.stderr), warnings.catch_warnings(), contextlib.ExitStack() as opened:
        warnings.showwarning = lambda message, *_, **__: warn(str(message))  # the gate's, about a policy's names
        servers = [Upstream(name, entry, request_timeout, warn, secrets) for name, entry in entries.items()]
        serving = _Serving(servers, request or "", request_timeout, warn)
        recording = None if record is None else Record(Path(record), secrets)
        if policy is not None:
            from gatebench.guards.policy.guard import for_suite  # Interbolt takes a second to import

            serving.policy = for_suite(os.fspath(policy), suite).file
            serving.trusts = serving.policy.favours
        guards: list[GuardSpec] = []
        for one in listed(guard):
            found = opened.enter_context(contextlib.closing(find_guard(one, timeout=guard_timeout)))
            if found.info().type in ("python", "http"):  # the user's own
                found, serving.trusts = BothNames(found, serving.own_names), lambda name: True
            guards.append(found)
        serving.rewrites = bool(guards) and mode != "dry_run"
        if policy is None and not guards:
            warn(f"no --policy or --guard, so nothing is blocked: it only {'records' if record else 'passes through'}")
            guards, mode = [NoGuard()], "dry_run"  # which also lets a session go on past its limit
        options: dict[str, Any] = {"mode": mode, "suite": suite, "guard_timeout": guard_timeout}
        with Gate(policy=policy, guard=guards, approve=approve, record=recording, **options) as gate:
            opened.pop_all()  # the gate closes them from now on
            try:
                asyncio.run(serving.run(gate, protocol))
            except* (BrokenPipeError, anyio.BrokenResourceError):  # the client has gone
                pass
            except* InputError as refused:
                raise InputError(str(refused.exceptions[0])) from None


@dataclass
class _Serving:
    servers: list[Upstream]
    request: str
    timeout: float
    warn: Callable[[str], None]
    policy: "PolicyFile | None" = None
    # `Catalogue` explains these three.
    rewrites: bool = False
    trusts: Callable[[str], bool] = lambda name: False
    own_names: dict[str, str] = field(default_factory=dict)

    async def run(self, gate: Gate, protocol: TextIO) -> None:
        async with gate.session() as session, anyio.create_task_group() as tasks:
            with contextlib.suppress(NotImplementedError, RuntimeError):  # on Windows, or off the main thread
                for number in (signal.SIGTERM, signal.SIGINT):
                    asyncio.get_running_loop().add_signal_handler(number, tasks.cancel_scope.cancel)
            lines = Input()
            newest = await lines.opens_without_handshake()
            patience = min(self.timeout, _STARTING) if len(self.servers) > 1 else self.timeout
            for server in self.servers:
                tasks.start_soon(server.run, newest, patience)
            await self._check_servers()
            async with self._proxy(session) as proxy, contextlib.AsyncExitStack() as stack:
                with contextlib.redirect_stdout(protocol):
                    streams = await stack.enter_async_context(stdio_server(lines))
                await proxy.serve(*streams)
            tasks.cancel_scope.cancel()

    async def _check_servers(self) -> None:
        for server in self.servers:
            await server.started.wait()
            if server.doubts:
                raise InputError(next(iter(server.doubts.values())))
        problems = [f'the server "{one.name}" did not start: {one.problem}' for one in self.servers if one.problem]
        if len(problems) == len(self.servers):
            raise InputError("; ".join(problems))
        for problem in problems:
            self.warn(problem)

    @contextlib.asynccontextmanager
    async def _proxy(self, session: Session) -> AsyncIterator[Proxy]:
        catalogue = Catalogue(
            self.servers, session, self.warn, rewrites=self.rewrites, trusts=self.trusts, own_names=self.own_names
        )
        jobs = Jobs(self.timeout)
        proxy = Proxy(catalogue, session, jobs, self.warn)
        if self.policy:
            _check_policy(self.policy, list(catalogue.routed("tools").values()))
        await proxy.hear(self.request)
        named = [one for one in (READ_RESOURCE, GET_PROMPT) if self.policy and one.name in self.policy.text]
        await catalogue.use(*named)  # or the gate would take their names for mistakes
        await catalogue.update()
        if catalogue.instructions:  # what the guard has left of them, which is what the model reads
            said = outside(catalogue.instructions)
            await session.amessage(said.role, said.text)
        if session.failure:
            self.warn(session.failure.reason)
        try:
            yield proxy
        finally:
            await jobs.close()


def _check_policy(policy: "PolicyFile", routes: list[Route]) -> None:
    """Raise InputError for a policy that was written for other servers."""
    names = {name for route in routes for name in (route.name, route.item.name)}
    if not policy.covers([*map(Tool, names), READ_RESOURCE, GET_PROMPT]):
        offered = ", ".join(route.name for route in routes) or "none"
        raise InputError(f"{policy.document.at('sinks')}: names no tool of the servers, which offer: {offered}")
    for route in routes:
        # A user's policy fails such a call itself, as it does for any name that is nearly a rule's.
        if policy.shipped and route.name != route.item.name and route.item.name in policy.sinks:
            raise InputError(f'two servers may offer "{route.item.name}", and a shipped policy cannot tell them apart')
