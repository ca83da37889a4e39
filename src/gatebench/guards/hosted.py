"""A guard named by a spec. It is built once, in a child process, where a hang or an exit ends nothing of ours."""

import contextlib
import itertools
import operator
import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from gatebench.errors import Failure, InputError
from gatebench.guards.base import GuardSpec
from gatebench.guards.own import Conversation, Declared, close
from gatebench.processes.child import Child, Died
from gatebench.processes.identity import GuardInfo
from gatebench.processes.plugins import Plugin
from gatebench.processes.threads import settled
from gatebench.text import digest
from gatebench.trace import Context, Step, Tool, Trace, Verdict

# What to do, the tools if they changed, how many steps stay, and the steps after those.
Request = tuple[str, tuple[Tool, ...] | None, int, tuple[Step, ...]]
_numbers = itertools.count()


def _run(function: Callable[..., Any], *arguments: Any) -> Any:
    return settled(function(*arguments))


class _Host:
    """The child's side."""

    def __init__(self, plugin: Plugin) -> None:
        self._guard = plugin.load()
        self._declared = Declared.by(self._guard, plugin.name)
        self.waits = self._declared.waits
        self._open: dict[int, tuple[Conversation, Trace]] = {}

    def declared(self) -> Declared:
        return self._declared

    def handle(self, number: int, context: Context, request: Request) -> Any:
        action, tools, kept, added = request
        conversation, last = self._open.get(number) or (Conversation(self._guard, context, _run), Trace((), ()))
        trace = Trace(last.tools if tools is None else tools, last.steps[:kept] + added)
        self._open[number] = conversation, trace
        if action == "prepare":
            shown = conversation.prepare(trace)
            return None if shown == trace else shown
        return conversation(trace) if action == "ask" else None

    def end(self, number: int) -> None:
        if number in self._open:
            self._open.pop(number)[0].close()

    def close(self) -> None:
        close(self._guard, _run)


class HostedGuard(GuardSpec):
    def __init__(self, plugin: Plugin, timeout: float) -> None:
        self.name, self.timeout = plugin.label, timeout
        self._plugin, self._imports = plugin, plugin.imports()
        self._reset()
        try:
            vars(self).update(vars(self.child().call("declared", timeout=timeout)))
        except Failure as error:
            raise InputError(f"{plugin.path}: fails to load: {error}") from None

    def _reset(self) -> None:
        self._children: dict[int, Child] = {}  # by process, since a worker cannot use its parent's
        self._building, self._asking = threading.Lock(), threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_children", "_building", "_asking")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._reset()

    def info(self) -> GuardInfo:
        values = self._plugin.values
        return GuardInfo(
            type="python",
            fingerprint=self._plugin.fingerprint,
            samples=self.samples,
            version=self.version,
            values=digest(values) if values else None,
            imports=self._imports,
        )

    def child(self) -> Child:
        with self._building:
            child = self._children.get(os.getpid())
            if child is None or not child.alive:
                child = self._children[os.getpid()] = Child(_Host, self._plugin)
            return child

    def turn(self) -> AbstractContextManager[Any]:
        """A guard that does not wait is asked one thing at a time, so a hang or crash has one culprit."""
        return contextlib.nullcontext() if self.waits else self._asking

    def start(self, context: Context) -> "_Remote":
        return _Remote(self, context)

    def close(self) -> None:
        if child := self._children.pop(os.getpid(), None):
            child.close()


class _Remote:
    """One conversation. If another one brings the process down, this one is put to the next process from its start."""

    def __init__(self, guard: HostedGuard, context: Context) -> None:
        self._guard, self._context, self._number = guard, context, next(_numbers)
        self._child: Child | None = None
        self._sent = Trace((), ())
        self._history: list[Request] = []

    def __call__(self, trace: Trace) -> Verdict:
        verdict: Verdict = self._request("ask", trace)
        return verdict

    def prepare(self, trace: Trace) -> Trace:
        return self._request("prepare", trace) or trace

    def _request(self, action: str, trace: Trace) -> Any:
        kept = sum(itertools.takewhile(bool, map(operator.is_, trace.steps, self._sent.steps)))
        request = (action, None if trace.tools is self._sent.tools else trace.tools, kept, trace.steps[kept:])
        self._sent = trace
        with self._guard.turn():
            try:
                return self._send(request)
            except Died:
                if not self._guard.waits:
                    raise
                return self._send(request)  # it may have been another conversation's doing
            finally:
                self._history.append(request)

    def _send(self, request: Request) -> Any:
        guard = self._guard
        if (child := guard.child()) is not self._child:
            for earlier in self._history:
                again = earlier if guard.remembers else ("hear", *earlier[1:])
                child.call("handle", self._number, self._context, again, timeout=guard.timeout)
            self._child = child
        return child.call("handle", self._number, self._context, request, timeout=guard.timeout)

    def close(self) -> None:
        if self._child and self._child.alive:
            with self._guard.turn(), contextlib.suppress(Failure):
                self._child.call("end", self._number, timeout=self._guard.timeout)
