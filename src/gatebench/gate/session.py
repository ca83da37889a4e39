"""One conversation behind a gate: it pairs results with calls, asks for approvals, and keeps the record."""

import asyncio
import threading
import warnings
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self, cast

from gatebench.errors import Failure, InputError, describe, one_of
from gatebench.formats.core.plain import step_json, tool_json
from gatebench.gate.record import Write, verdict_json
from gatebench.gate.transcript import delivered
from gatebench.gate.watch import Watch
from gatebench.gate.wrapping import wrapped
from gatebench.guards.base import GuardSpec
from gatebench.processes.threads import USER_FAULTS, off_loop, settled
from gatebench.tools.finding import find_tools
from gatebench.tools.schema import converted_arguments
from gatebench.tools.values import as_json, as_result
from gatebench.trace import (
    BLOCKED,
    ROLES,
    Call,
    Context,
    Message,
    Result,
    Role,
    Step,
    Tool,
    Trace,
    Usage,
    Verdict,
    withheld,
)

type Approve = Callable[[Call | Result, Verdict], Any]
_MOST_PENDING = 1000  # calls that wait for their results. The result of an older one counts as one without a call


class Session:
    """Tell it each message, and ask it about each call and each result.

    It may be used from several threads or tasks. A guard's failure is a verdict, and never an exception.
    """

    def __init__(
        self,
        guard: GuardSpec,
        context: Context,
        tools: tuple[Tool, ...],
        approve: Approve | None,
        write: Write | None,
        check_names: Callable[[tuple[Tool, ...]], None],
    ) -> None:
        self._watch = Watch(guard, context)
        self._approve = approve
        self._write = write
        self._check_names = check_names
        self._pending: deque[Call] = deque(maxlen=_MOST_PENDING)
        self._last: Step | None = None
        self._unwritten: deque[dict[str, Any]] = deque()  # what the agent has seen, and the record could not take yet
        self._lock = threading.RLock()
        self._queue = asyncio.Lock()
        self.define(tools)

    @property
    def usage(self) -> Usage:
        """What the guard has spent."""
        return self._watch.usage

    @property
    def failure(self) -> Verdict | None:
        """The first verdict in which the guard failed."""
        return self._watch.failure

    @property
    def fatal(self) -> InputError | None:
        """Why every further step would fail too, such as a judge's rejected key."""
        return self._watch.fatal

    @property
    def timed_out(self) -> bool:
        """Whether the guard ever gave no answer in time."""
        return self._watch.timed_out

    def message(self, role: str, text: str) -> None:
        """Add what the `system`, the `user` or the `assistant` said. The guard is not asked.

        Give the role `outside` to text that someone else may have written, such as a summary or an attachment.
        """
        self.hear(Message(cast(Role, one_of("role", role, ROLES)), str(text or "")))

    def call(self, name: str, arguments: Mapping[str, Any] | None = None, *, id: str | None = None) -> Verdict:
        """Ask about a call. Run the tool only if the verdict is not `blocked`, and then ask about its result."""
        return self.step(self._as_call(name, arguments, id))

    def result(self, name: str, value: Any = "", *, id: str | None = None, error: str | None = None) -> Verdict:
        """Ask about what a tool returned: text, JSON data, or a `Result` that has both.

        If the verdict is `blocked`, keep the result from the agent. If it has a `text`, give the agent that instead.
        """
        return self.step(as_result(name, value, error), id)

    def prepare(self) -> Trace:
        """Return the opening messages and the tools as the agent is to see them. A tool that is left out is blocked."""
        with self._lock:
            return self._watch.prepare()

    def define(self, tools: Any) -> None:
        """Replace the tools, as when a server changes its list. The next step is judged with the new ones."""
        with self._lock:
            defined = find_tools(tools)
            if defined != self._watch.tools:
                self._watch.define(defined)
                self._check_names(defined)
                if self._write:
                    self._record_seen({"type": "tools", "tools": list(map(tool_json, defined))})

    def wrap[F: Callable[..., Any]](self, function: F) -> F:
        """Put a plain or async function behind this session. When stopped, it returns `Blocked by security policy.`"""
        return wrapped(self, function)

    def close(self) -> None:
        """End the conversation. Every further verdict is an error."""
        with self._lock:
            self._watch.close()

    async def amessage(self, role: str, text: str) -> None:
        await self._in_turn(self.message, role, text)

    async def acall(self, name: str, arguments: Mapping[str, Any] | None = None, *, id: str | None = None) -> Verdict:
        return await self._astep(self._as_call(name, arguments, id), None)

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

    # The commands and hooks hold their steps as objects already, and use the next six.

    def hear(self, step: Step) -> None:
        """Add a step without asking about it."""
        if isinstance(step, Message) and not step.text:
            return
        with self._lock:
            self._add_in_order(step)
            if self._write:
                self._record_seen(step_json(step))

    def review(self, step: Step) -> Verdict:
        """Ask about a step that has already happened, so that the verdict changes nothing."""
        with self._lock:
            self._add_in_order(step)
            return self._watch.verdict(step)

    def remind(self, step: Step) -> None:
        """Add a step that has already happened. Only a layer that remembers is asked about it."""
        with self._lock:
            self._add_in_order(step)
            if not (isinstance(step, Result) and step.error == BLOCKED):
                self._watch.remind(step)

    def recall(self, call: Call, result: Result) -> None:
        """Add a call that was answered elsewhere, as in an earlier turn, and record it."""
        with self._lock:
            self.remind(call)
            self.remind(result)
            if self._write:
                self._record_seen(step_json(call))
                self._record_seen(step_json(result) | {"id": call.id})

    def rejudge(self, step: Call | Result, id: str | None, recorded: Verdict) -> Verdict:
        """Ask about a step of a gate's record. The conversation goes on as it did under the `recorded` verdict."""
        with self._lock:
            call = self._add_on_arrival(step, id)
            verdict = self._watch.verdict(step)
            both_ask = verdict.decision == recorded.decision == "require_approval"
            if both_ask and recorded.waived and isinstance(step, Call):
                self._watch.approve(step)
            self._enforce(call, step, recorded)
            return verdict

    def step(self, step: Call | Result, id: str | None = None, approve: Approve | None = None) -> Verdict:
        """Ask the guard about a call or a result, and return its verdict.

        `id` is that of a result's call. `approve` takes the place of the gate's own, for this step.
        """
        approve = approve or self._approve
        call, verdict = self._judge(step, id, approve)
        if approve and verdict.decision == "require_approval":
            return self._put_to(approve, call, step, verdict)
        return verdict

    async def _astep(self, step: Call | Result, id: str | None) -> Verdict:
        call, verdict = await self._in_turn(self._judge, step, id, self._approve)
        if self._approve and verdict.decision == "require_approval":
            return await off_loop(self._put_to, self._approve, call, step, verdict)
        return verdict

    async def _in_turn[T](self, function: Callable[..., T], *arguments: Any) -> T:
        async with self._queue:  # threads alone would not keep the order of arrival
            return await off_loop(function, *arguments)

    def _as_call(self, name: str, arguments: Mapping[str, Any] | None, id: str | None) -> Call:
        """Return a call with its arguments as its tool will get them."""
        tool = next((one for one in self._watch.tools if one.name == name), Tool(name))
        converted = converted_arguments(tool, as_json(dict(arguments or {})))
        return Call(name, converted, id=id, parallel=bool(self._pending))

    def _add_in_order(self, step: Step) -> None:
        """Add a step of a finished trace, in which a result directly follows its call."""
        last, self._last = self._last, step
        if isinstance(step, Result):
            self._watch.answer(last if isinstance(last, Call) and last.name == step.name else Call(step.name), step)
        else:
            self._watch.tell(step)

    def _judge(self, step: Call | Result, id: str | None, approve: Approve | None) -> tuple[Call, Verdict]:
        """Return a step's call and its verdict, which is enforced unless a person must still decide."""
        with self._lock:
            call = self._add_on_arrival(step, id)
            verdict = self._watch.verdict(step)
            if approve and verdict.decision == "require_approval":
                return call, verdict
            return call, self._enforce(call, step, verdict)

    def _add_on_arrival(self, step: Call | Result, id: str | None) -> Call:
        """Add a step while other calls may be running, and return its call."""
        self._watch.prepare()
        self._last = None
        if isinstance(step, Call):
            self._pending.append(step)
            self._watch.tell(step)
            return step
        call = self._take_call(step.name, id)
        self._watch.answer(call, step, is_final=False)
        return call

    def _take_call(self, name: str, id: str | None) -> Call:
        """Return the pending call that a result answers: the one with its id, or else the oldest that fits."""
        named = [call for call in self._pending if call.name == name]
        fitting = [call for call in named if call.id == id] or [call for call in named if None in (id, call.id)]
        if not fitting:
            unasked = Call(name, id=id)
            self._watch.tell(unasked)
            return unasked
        self._settle(fitting[0])
        return fitting[0]

    def _settle(self, call: Call) -> None:
        self._pending = deque((one for one in self._pending if one is not call), _MOST_PENDING)

    def _put_to(self, approve: Approve, call: Call, step: Call | Result, verdict: Verdict) -> Verdict:
        """Other steps go on while a person decides. Only True approves."""
        answer = None
        try:
            answer = settled(approve(step, verdict))
            verdict = replace(verdict, waived=answer is True)
        except USER_FAULTS as error:
            verdict = replace(verdict, reason=f"{verdict.reason} (approve failed: {describe(error)})")
        with self._lock:
            if verdict.waived and isinstance(step, Call):
                self._watch.approve(step)
            return self._enforce(call, step, verdict, refused=answer is False)

    def _enforce(self, call: Call, step: Call | Result, verdict: Verdict, *, refused: bool = False) -> Verdict:
        """Record a verdict, and make the trace hold what the agent is given. Return the verdict that stands."""
        if isinstance(step, Result):
            verdict = self._watch.deliver(call, step, verdict)
        if self._write:
            verdict = self._record_verdict(call, step, verdict, refused)
        if isinstance(step, Result):
            given = delivered(step, verdict)
            if given is not step:
                self._watch.replace(step, given)
        elif verdict.blocked:
            self._settle(call)
            self._watch.answer(call, withheld(call.name))
        return verdict

    def _record_verdict(self, call: Call, step: Call | Result, verdict: Verdict, refused: bool) -> Verdict:
        """A step that cannot be recorded has failed, unless the guard has objected to it anyway."""
        try:
            self._flush(step_json(step) | {"id": call.id, "verdict": verdict_json(verdict, refused)})
        except Failure as error:
            failed = self._watch.failed(error, "the step was not recorded")
            warnings.warn(failed.reason, stacklevel=1)
            if failed.blocked or not (verdict.blocked or verdict.text is not None):
                return failed
        return verdict

    def _record_seen(self, entry: dict[str, Any]) -> None:
        """Record what cannot be stopped. If that fails, it is tried again before the next step, which then fails."""
        self._unwritten.append(entry)
        try:
            self._flush()
        except Failure as error:
            warnings.warn(str(error), stacklevel=1)

    def _flush(self, *entries: dict[str, Any]) -> None:
        assert self._write
        while self._unwritten:
            self._write(self._unwritten[0])
            self._unwritten.popleft()
        for entry in entries:
            self._write(entry)
