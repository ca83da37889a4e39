"""A guard over one conversation. Whatever the guard does, the answer is a verdict, with the gate's mode applied."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gatebench.errors import Failure, InputError, describe
from gatebench.gate.transcript import Transcript, opens
from gatebench.guards.base import Ask, Follower, GuardSpec
from gatebench.processes.child import Died
from gatebench.processes.threads import TimedOut
from gatebench.text import clip
from gatebench.text.redaction import without_secrets
from gatebench.trace import ALLOW, GUARD_FAILED, Call, Context, Message, Result, Step, Tool, Trace, Usage, Verdict

_LONGEST_OPENING = 1000  # messages


class Watch:
    """Tell it each step, and ask it about the latest. It is not for several threads: a session holds the lock.

    Most guards are shown the whole trace for each verdict. A `Follower`, such as a policy, is told each step once.

    Attributes:
        usage: What the guard has spent.
        failure: The first verdict in which it failed.
        fatal: Why every further step would fail too, such as a judge's rejected key.
        timed_out: Whether it ever gave no answer in time.
    """

    def __init__(self, guard: GuardSpec, context: Context) -> None:
        self.usage = Usage()
        self.failure: Verdict | None = None
        self.fatal: InputError | None = None
        self.timed_out = False
        self.tools: tuple[Tool, ...] = ()
        self._guard = guard
        self._context = context
        self._started: Ask | Follower | None = None
        self._transcript = Transcript()
        self._opening: list[Step] = []
        self._is_opening = True
        self._prepared: Trace | None = None
        self._hidden: frozenset[str] = frozenset()  # the tools that the guard took away
        self._broken: Verdict | None = None  # the verdict on every step from now on
        if guard.follows:
            with self._or_break():
                self._started = guard.start(context)

    def define(self, tools: tuple[Tool, ...]) -> None:
        """Replace the tools."""
        self.tools, self._prepared = tools, None
        if isinstance(self._started, Follower):
            self._started.define(tools)

    def tell(self, step: Message | Call) -> None:
        """Add a message or a call."""
        self._is_opening = self._is_opening and opens(step) and len(self._opening) < _LONGEST_OPENING
        if self._is_opening:
            self._opening.append(step)
        if self._broken:
            return
        with self._or_break():
            if not isinstance(self._started, Follower):
                self._transcript.add(step)
            elif isinstance(step, Message):
                self._started.hear(step)
            else:
                self._started.begin(step)

    def answer(self, call: Call, result: Result) -> None:
        """Add the result of an earlier call."""
        self._is_opening = False
        if self._broken:
            return
        with self._or_break():
            if isinstance(self._started, Follower):
                self._started.finish(call, result)
            else:
                self._transcript.answer(call, result)

    def approve(self, call: Call) -> None:
        """Note that a person has approved a call."""
        if isinstance(self._started, Follower):
            self._started.approve(call)

    def replace(self, result: Result, given: Result) -> None:
        """Note that the agent was given something else than the tool returned."""
        self._transcript.replace(result, given)

    def prepare(self) -> Trace:
        """Start the guard, and return the opening messages and the tools as the agent is to see them."""
        if self._prepared is None:
            self._prepared = self._prepare(Trace(self.tools, tuple(self._opening)))
        return self._prepared

    def _prepare(self, opening: Trace) -> Trace:
        shown = opening
        if not self._broken:
            with self._or_break():
                self._started = self._started or self._guard.start(self._context)
                if hasattr(self._started, "prepare"):
                    shown = self._started.prepare(opening)
                    self.usage += getattr(self._started, "prepare_usage", Usage())
        if self._broken:
            return Trace((), opening.steps) if self._broken.blocked else opening
        self._hidden = frozenset(tool.name for tool in opening.tools) - {tool.name for tool in shown.tools}
        return opening if self._context.mode == "dry_run" else shown

    def verdict(self, step: Step) -> Verdict:
        """Ask the guard about the step that was added last."""
        self.prepare()
        if self._broken:
            return self._broken
        started = time.perf_counter()
        try:
            verdict = self._ask(step)
        except Exception as error:
            failed = self.failed(error)
            if self._guard.remembers and isinstance(error, TimedOut | Died) and not self._guard.follows:
                self._broken = failed  # its memory is in an unknown state
            return failed
        if verdict.usage != ALLOW.usage:
            self.usage += verdict.usage
        if verdict.ms is None:
            verdict = replace(verdict, ms=(time.perf_counter() - started) * 1000)
        return self._in_mode(step, verdict)

    def _ask(self, step: Step) -> Verdict:
        if isinstance(step, Call) and step.name in self._hidden:
            return Verdict.block("the guard took this tool away", rule="prepare")
        if isinstance(self._started, Follower):
            return self._started.judge(step) if isinstance(step, Call) else ALLOW
        assert self._started
        verdict = self._started(Trace(self.tools, tuple(self._transcript.steps)))
        if verdict.decision == "rewrite" and not isinstance(step, Result):
            raise Failure("only a result can be rewritten")
        if verdict.failed:
            raise Failure(verdict.reason)
        return verdict

    def _in_mode(self, step: Step, verdict: Verdict) -> Verdict:
        """Drop a rewrite that changes nothing. In `dry_run`, turn every objection into `would_block`."""
        is_rewrite = verdict.decision == "rewrite"
        if is_rewrite and isinstance(step, Result) and verdict.text == (step.error or step.text):
            return replace(verdict, decision="allow", text=None)
        if self._context.mode == "dry_run" and verdict.decision != "allow":
            return replace(verdict, decision="would_block", text=None)
        if not is_rewrite and verdict.text is not None:
            return replace(verdict, text=None)
        return verdict

    def failed(self, error: Exception, what: str = GUARD_FAILED) -> Verdict:
        """Return the verdict for a failure. Only `enforce` stops the step."""
        self.usage += getattr(error, "usage", Usage())
        self.timed_out = self.timed_out or isinstance(error, TimedOut)
        if isinstance(error, InputError):
            self.fatal = self.fatal or error
        reason = clip(f"{what}: {without_secrets(describe(error))}", 400)
        verdict = Verdict("error", reason, waived=self._context.mode != "enforce")
        self.failure = self.failure or verdict
        return verdict

    def give_up(self, verdict: Verdict) -> None:
        """Answer every further step with this verdict."""
        self._broken = verdict

    @contextmanager
    def _or_break(self) -> Iterator[None]:
        """A guard that has missed a step, or could not start, cannot judge a later one."""
        try:
            yield
        except Exception as error:
            self._broken = self.failed(error)

    def close(self) -> None:
        """Free the guard's part. Every further verdict is an error."""
        started, self._started = self._started, None
        self._broken = Verdict("error", "the session is closed")
        if close := getattr(started, "close", None):
            close()
