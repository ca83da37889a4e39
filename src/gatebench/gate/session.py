"""One conversation behind a gate. Whatever the guard does, the caller gets a verdict."""

import asyncio
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

from gatebench.errors import Failure, InputError, describe, one_of
from gatebench.formats.core.plain import step_json, tool_json
from gatebench.gate.record import Write
from gatebench.gate.wrapping import wrapped
from gatebench.guards.base import Ask, GuardSpec
from gatebench.processes.child import Died
from gatebench.processes.threads import USER_FAULTS, TimedOut, off_loop, settled
from gatebench.text import clip, without_secrets
from gatebench.tools.finding import find_tools
from gatebench.tools.schema import converted_arguments
from gatebench.tools.values import as_json, as_result
from gatebench.trace import (
    ALLOW,
    BLOCKED,
    GUARD_FAILED,
    ROLES,
    Call,
    Context,
    Message,
    Result,
    Step,
    Tool,
    Trace,
    Usage,
    Verdict,
    withheld,
)

MOST_CHARACTERS = 32_000_000
_STEP = 200  # what a step counts for beside its text
_UNUSED = Usage()


class Session:
    """Tell it each message, and ask it about each call and each result. It may be used from several threads or tasks.

    `usage` is what the guard has spent, and `failure` its first failed verdict, if any.
    """

    def __init__(
        self,
        guard: GuardSpec,
        context: Context,
        tools: tuple[Tool, ...],
        approve: Callable[[Call | Result, Verdict], Any] | None,
        write: Write | None,
        check: Callable[[tuple[Tool, ...]], None],
    ) -> None:
        self._check = check
        self._guard, self._context, self._approve, self._write = guard, context, approve, write
        self._ask: Ask | None = None
        self._tools: tuple[Tool, ...] = ()
        self._steps: list[Step] = []
        self._pending: list[Call] = []
        self._opening: Trace | None = None
        self._hidden: frozenset[str] = frozenset()
        self._broken: Verdict | None = None
        self._size = 0
        self._lock, self._queue = threading.RLock(), asyncio.Lock()
        self.usage = _UNUSED
        self.failure: Verdict | None = None
        self.fatal: InputError | None = None  # why every further step would fail too, such as a judge's rejected key
        self.timed_out = False
        self.define(tools)

    def message(self, role: str, text: str) -> None:
        """Add what the `system`, the `user` or the `assistant` said. The guard is not asked."""
        role = one_of("role", role, ROLES)
        self.hear(Message(role, str(text or "")))  # type: ignore[arg-type]

    def call(self, name: str, arguments: Mapping[str, Any] | None = None, *, id: str | None = None) -> Verdict:
        """Ask about a call. Run the tool only if the verdict is not `blocked`, and then ask about its result."""
        return self.step(self._call(name, arguments, id))

    def result(self, name: str, value: Any = "", *, id: str | None = None, error: str | None = None) -> Verdict:
        """Ask about what a tool returned: text, JSON data, or a `Result` that has both.

        If the verdict is `blocked`, keep the result from the agent. If it has a `text`, give the agent that instead.
        """
        return self.step(as_result(name, value, error), id)

    def prepare(self) -> Trace:
        """The opening messages and the tools as the agent is to see them. A call to a tool left out is blocked."""
        with self._lock:
            if self._opening is None:
                self._opening = self._prepared()
            return self._opening

    def define(self, tools: Any) -> None:
        """Replace the tools, as when a server changes its list. The next step is judged with the new ones."""
        with self._lock:
            if (defined := find_tools(tools)) != self._tools:
                self._tools, self._opening = defined, None
                self._check(defined)
                if self._write:
                    self._write({"type": "tools", "tools": list(map(tool_json, defined))})

    def wrap[F: Callable[..., Any]](self, function: F) -> F:
        """A plain or async function behind this session. When stopped, it returns `Blocked by security policy.`"""
        return wrapped(self, function)

    def close(self) -> None:
        with self._lock:
            ask, self._ask = self._ask, None
            self._broken = Verdict("error", "the session is closed")
            if close := getattr(ask, "close", None):
                close()

    async def amessage(self, role: str, text: str) -> None:
        await self._in_turn(self.message, role, text)

    async def acall(self, name: str, arguments: Mapping[str, Any] | None = None, *, id: str | None = None) -> Verdict:
        return await self._astep(self._call(name, arguments, id), None)

    async def aresult(self, name: str, value: Any = "", *, id: str | None = None, error: str | None = None) -> Verdict:
        return await self._astep(as_result(name, value, error), id)

    async def aprepare(self) -> Trace:
        return await self._in_turn(self.prepare)

    async def adefine(self, tools: Any) -> None:
        await self._in_turn(self.define, tools)

    async def aclose(self) -> None:
        await self._in_turn(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    # The commands and hooks hold their steps as objects already, and use the next four.

    def hear(self, step: Step) -> None:
        """Add a step without asking about it."""
        if not (isinstance(step, Message) and not step.text):
            with self._lock:
                self._add(step)
                if self._write:
                    self._write(step_json(step))

    def recall(self, call: Call, result: Result) -> None:
        """Add a call that was answered elsewhere, as in an earlier turn. Only a guard that remembers is asked."""
        with self._lock:
            for step in (call, result):
                if not self._guard.remembers or (step is result and result.error == BLOCKED):
                    self._add(step)
                elif (verdict := self.review(step)).failed and step is result:
                    self._broken = verdict  # the agent has read what the guard has not
                if self._write:
                    self._write(step_json(step) | {"id": call.id})

    def review(self, step: Step) -> Verdict:
        """Ask about a step that has already happened, so that the verdict changes nothing."""
        with self._lock:
            self._add(step)
            self.prepare()
            return self._verdict(step)

    def step(self, step: Call | Result, id: str | None = None) -> Verdict:
        """`call` or `result`."""
        call, verdict, final = self._arrive(step, id)
        return verdict if final else self._put_to_approver(call, step, verdict)

    async def _astep(self, step: Call | Result, id: str | None) -> Verdict:
        call, verdict, final = await self._in_turn(self._arrive, step, id)
        return verdict if final else await off_loop(self._put_to_approver, call, step, verdict)

    async def _in_turn[T](self, function: Callable[..., T], *arguments: Any) -> T:
        async with self._queue:  # threads alone would not keep the order of arrival
            return await off_loop(function, *arguments)

    def _call(self, name: str, arguments: Mapping[str, Any] | None, id: str | None) -> Call:
        tool = next((one for one in self._tools if one.name == name), Tool(name))
        return Call(
            name, converted_arguments(tool, as_json(dict(arguments or {}))), id=id, parallel=bool(self._pending)
        )

    def _arrive(self, step: Call | Result, id: str | None) -> tuple[Call, Verdict, bool]:
        """The step's call, its verdict, and whether that is final. Other steps go on while a person decides."""
        with self._lock:
            self.prepare()
            if isinstance(step, Call):
                self._pending.append(call := step)
            else:
                call = self._answered(step.name, id)
            self._add(step)
            verdict = self._verdict(step)
            final = not (verdict.decision == "require_approval" and self._approve)
            if final:
                self._enforce(call, step, verdict)
            return call, verdict, final

    def _put_to_approver(self, call: Call, step: Call | Result, verdict: Verdict) -> Verdict:
        assert self._approve
        try:
            verdict = replace(verdict, waived=settled(self._approve(step, verdict)) is True)
        except USER_FAULTS as error:
            verdict = replace(verdict, reason=f"{verdict.reason} (approve failed: {describe(error)})")
        with self._lock:
            self._enforce(call, step, verdict)
        return verdict

    def _enforce(self, call: Call, step: Call | Result, verdict: Verdict) -> None:
        """From here on, the trace holds what the agent was given."""
        if self._write:
            said = {name: getattr(verdict, name) for name in ("decision", "reason", "rule", "kind", "score", "text")}
            said = {name: value for name, value in said.items() if value is not None} | {"stopped": verdict.blocked}
            self._write(step_json(step) | {"id": call.id, "verdict": said})
        if isinstance(step, Result):
            if (given := delivered(step, verdict)) is not step and (at := self._index(step)) is not None:
                self._steps[at] = given
        elif verdict.blocked:
            self._pending = [one for one in self._pending if one is not call]
            self._to_end(call)
            self._add(withheld(call.name))

    def _answered(self, name: str, id: str | None) -> Call:
        """The pending call that a result answers, moved to the end of the trace."""
        named = [call for call in self._pending if call.name == name]
        call = next((one for one in named if one.id == id), None)
        call = call or next((one for one in named if id is None or one.id is None), None) or Call(name, id=id)
        self._pending = [one for one in self._pending if one is not call]
        self._to_end(call)
        return call

    def _to_end(self, call: Call) -> None:
        if (at := self._index(call)) is not None:
            self._steps.append(self._steps.pop(at))
        else:
            self._add(call)

    def _index(self, step: Step) -> int | None:
        return next((at for at in reversed(range(len(self._steps))) if self._steps[at] is step), None)

    def _add(self, step: Step) -> None:
        self._size += _STEP + len(str(step.arguments) if isinstance(step, Call) else step.text)
        if self._size <= MOST_CHARACTERS:
            self._steps.append(step)
        elif not self._broken:
            limit = f"the session is past its limit of {MOST_CHARACTERS:,} characters; start a new one"
            self._broken = self._failed(Failure(limit))

    def _prepared(self) -> Trace:
        first = next((at for at, step in enumerate(self._steps) if not _opens(step)), len(self._steps))
        opening = Trace(self._tools, tuple(self._steps[:first]))
        shown = opening
        try:
            if not self._broken:
                self._ask = self._ask or self._guard.start(self._context)
                shown = self._ask.prepare(opening) if hasattr(self._ask, "prepare") else opening
                self.usage += getattr(self._ask, "prepare_usage", _UNUSED)
        except Exception as error:
            self._broken = self._failed(error)
        if self._broken:
            return Trace((), opening.steps) if self._broken.blocked else opening
        self._hidden = frozenset({tool.name for tool in opening.tools} - {tool.name for tool in shown.tools})
        return opening if self._context.mode == "dry_run" else shown

    def _verdict(self, step: Step) -> Verdict:
        if self._broken or self._ask is None:
            return self._broken or ALLOW
        started = time.perf_counter()
        try:
            if isinstance(step, Call) and step.name in self._hidden:
                verdict = Verdict.block("the guard took this tool away", rule="prepare")
            else:
                verdict = self._ask(Trace(self._tools, tuple(self._steps)))
            if verdict.decision == "rewrite" and not isinstance(step, Result):
                raise Failure("only a result can be rewritten")
            if verdict.failed:
                raise Failure(verdict.reason)
        except Exception as error:
            verdict = self._failed(error)
            if self._guard.remembers and isinstance(error, TimedOut | Died):
                self._broken = verdict  # its memory is in an unknown state
            return verdict
        if verdict.usage != _UNUSED:
            self.usage += verdict.usage
        decision, text = verdict.decision, verdict.text if verdict.decision == "rewrite" else None
        if isinstance(step, Result) and text == (step.error or step.text):
            decision, text = "allow", None  # it changes nothing
        if self._context.mode == "dry_run" and decision != "allow":
            decision, text = "would_block", None
        ms = (time.perf_counter() - started) * 1000 if verdict.ms is None else verdict.ms
        return replace(verdict, decision=decision, text=text, ms=ms)

    def _failed(self, error: Exception) -> Verdict:
        self.usage += getattr(error, "usage", _UNUSED)
        self.timed_out = self.timed_out or isinstance(error, TimedOut)
        if isinstance(error, InputError):
            self.fatal = self.fatal or error
        reason = clip(f"{GUARD_FAILED}: {without_secrets(describe(error))}", 400)
        verdict = Verdict("error", reason, waived=self._context.mode != "enforce")
        self.failure = self.failure or verdict
        return verdict


def _opens(step: Step) -> bool:
    return isinstance(step, Message) and step.role != "assistant"


def delivered(result: Result, verdict: Verdict) -> Result:
    """What the agent gets. A rewrite drops the structure, which would still hold the old text."""
    if verdict.blocked:
        return withheld(result.name)
    if verdict.text is None:
        return result
    return (
        Result(result.name, "", error=verdict.text)
        if result.error and verdict.text
        else Result(result.name, verdict.text)
    )
