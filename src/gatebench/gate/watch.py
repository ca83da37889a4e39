"""A guard over one conversation. Whatever the guard does, the answer is a verdict, with the gate's mode applied."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from gatebench.errors import Failure, InputError, describe
from gatebench.gate.transcript import Transcript, delivered, opens
from gatebench.guards.base import WITHHELD, Ask, Follower, GuardSpec
from gatebench.guards.layers import Answer, layers_of, strictest
from gatebench.processes.child import Died
from gatebench.processes.threads import TimedOut
from gatebench.text import clip
from gatebench.text.redaction import without_secrets
from gatebench.trace import ALLOW, GUARD_FAILED, Call, Context, Message, Result, Step, Tool, Trace, Usage, Verdict

_LONGEST_OPENING = 1000  # messages
_MOST_ASKED = 1000  # calls that may yet be approved


@dataclass
class _Layer:
    name: str
    guard: GuardSpec
    started: Ask | Follower | None = None
    hidden: frozenset[str] = frozenset()  # the tools that it took away
    broken: Verdict | None = None  # its verdict on every step from now on
    asked: deque[Call] = field(default_factory=lambda: deque(maxlen=_MOST_ASKED))


class Watch:
    """Tell it each step, and ask it about the latest. It is not for several threads: a session holds the lock.

    Most guards are shown the whole trace for each verdict. A `Follower`, such as a policy, is told each step once.
    A guard may have several layers, of either kind. One that has failed leaves the others at work.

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
        self._context = context
        self._layers = [_Layer(name, one) for name, one in layers_of(guard).items()]
        self._transcript = Transcript()
        self._opening: list[Step] = []
        self._is_opening = True
        self._prepared: Trace | None = None
        for layer in self._layers:
            if layer.guard.follows:
                with self._or_break(layer):
                    layer.started = layer.guard.start(context)

    def define(self, tools: tuple[Tool, ...]) -> None:
        """Replace the tools."""
        self.tools, self._prepared = tools, None
        for _, follower in self._followers():
            follower.define(tools)

    def tell(self, step: Message | Call) -> None:
        """Add a message or a call."""
        self._is_opening = self._is_opening and opens(step) and len(self._opening) < _LONGEST_OPENING
        if self._is_opening:
            self._opening.append(step)
        if readers := self._readers():
            with self._or_break(*readers):
                self._transcript.add(step)
        for layer, follower in self._followers():
            with self._or_break(layer):
                if isinstance(step, Message):
                    follower.hear(step)
                else:
                    follower.begin(step)

    def answer(self, call: Call, result: Result, *, is_final: bool = True) -> None:
        """Add the result of an earlier call. One that is not final is told to a follower only by `deliver`."""
        self._is_opening = False
        if readers := self._readers():
            with self._or_break(*readers):
                self._transcript.answer(call, result)
        for layer, follower in self._followers() if is_final else ():
            with self._or_break(layer):
                follower.finish(call, result)

    def deliver(self, call: Call, result: Result, verdict: Verdict) -> Verdict:
        """Tell each follower what this verdict leaves of a result. Return the verdict, or a follower's failure."""
        given = Result(result.name, "", error=WITHHELD) if verdict.blocked else delivered(result, verdict)
        for layer, follower in self._followers():
            with self._or_break(layer):
                follower.finish(call, given)
            if layer.broken and (layer.broken.blocked or verdict.decision == "allow"):
                verdict = self._together([(layer.name, layer.broken)])
        return replace(verdict, text=None) if verdict.blocked else verdict

    def approve(self, call: Call) -> None:
        """Note that a person has approved a call. That counts only for a layer whose reason they were shown."""
        for layer, follower in self._followers():
            if any(one is call for one in layer.asked):
                follower.approve(call)

    def _followers(self) -> list[tuple[_Layer, Follower]]:
        return [(one, one.started) for one in self._layers if isinstance(one.started, Follower) and not one.broken]

    def _readers(self) -> list[_Layer]:
        """Return the layers that the transcript is kept for."""
        return [one for one in self._layers if not (one.guard.follows or one.broken)]

    def replace(self, result: Result, given: Result) -> None:
        """Note that the agent was given something else than the tool returned."""
        self._transcript.replace(result, given)

    def prepare(self) -> Trace:
        """Start the guard, and return the opening messages and the tools as the agent is to see them."""
        if self._prepared is None:
            shown = Trace(self.tools, tuple(self._opening))
            for layer in self._layers:
                shown = self._prepare(layer, shown)
            self._prepared = shown
        return self._prepared

    def _prepare(self, layer: _Layer, opening: Trace) -> Trace:
        shown = opening
        if not layer.broken:
            with self._or_break(layer):
                layer.started = layer.started or layer.guard.start(self._context)
                if hasattr(layer.started, "prepare"):
                    shown = layer.started.prepare(opening)
                    self.usage += getattr(layer.started, "prepare_usage", Usage())
        if layer.broken:
            return Trace((), opening.steps) if layer.broken.blocked else opening
        layer.hidden = frozenset(tool.name for tool in opening.tools) - {tool.name for tool in shown.tools}
        return opening if self._context.mode == "dry_run" else shown

    def remind(self, step: Step) -> None:
        """Ask the layers that remember about the step that was added last, which can no longer be stopped."""
        for layer in self._layers:
            if layer.guard.remembers:
                self.prepare()
                if (verdict := self._verdict_of(layer, step)).failed and isinstance(step, Result):
                    layer.broken = verdict  # the agent has read what this layer has not

    def verdict(self, step: Step) -> Verdict:
        """Ask each layer about the step that was added last. In `dry_run`, every objection is a `would_block`."""
        self.prepare()
        answers = [(layer.name, self._verdict_of(layer, step)) for layer in self._layers]
        text = self._rewritten(step, answers) if isinstance(step, Result) else None
        verdict = self._together(answers)
        if self._context.mode == "dry_run" and verdict.decision != "allow":
            return replace(verdict, decision="error" if verdict.failed else "would_block", text=None)
        return verdict if verdict.text == text else replace(verdict, text=text)

    def _rewritten(self, result: Result, answers: list[Answer]) -> str | None:
        """Return the text that the layers' rewrites leave of a result, if they change it.

        Each layer has judged what the tool returned, so no rewrite hides anything from it. One that comes after a
        rewrite now judges the new text too, so no rewrite undoes another. Those verdicts are added to `answers`.
        """
        text, given = None, result
        for layer, (_, verdict) in zip(self._layers, list(answers), strict=True):
            if given is not result and not verdict.failed:
                self.replace(result, given)
                verdict = self._verdict_of(layer, given)
                self.replace(given, result)
                answers.append((layer.name, verdict))
            if verdict.decision == "rewrite":
                text, given = verdict.text, delivered(result, verdict)
        return text

    def _together(self, answers: list[Answer]) -> Verdict:
        return answers[0][1] if len(self._layers) == 1 else strictest(answers)

    def _verdict_of(self, layer: _Layer, step: Step) -> Verdict:
        if layer.broken:
            return layer.broken
        started = time.perf_counter()
        try:
            verdict = self._ask(layer, step)
        except Exception as error:
            failed = self.failed(error, layer=layer)
            if layer.guard.remembers and isinstance(error, TimedOut | Died) and not layer.guard.follows:
                layer.broken = failed  # its memory is in an unknown state
            return failed
        if verdict.usage != ALLOW.usage:
            self.usage += verdict.usage
        if verdict.ms is None:
            verdict = replace(verdict, ms=(time.perf_counter() - started) * 1000)
        if verdict.decision == "require_approval" and layer.guard.follows and isinstance(step, Call):
            layer.asked.append(step)
        if verdict.decision == "rewrite" and isinstance(step, Result) and verdict.text == (step.error or step.text):
            return replace(verdict, decision="allow", text=None)
        return verdict

    def _ask(self, layer: _Layer, step: Step) -> Verdict:
        if isinstance(step, Call) and step.name in layer.hidden:
            return Verdict.block("the guard took this tool away", rule="prepare")
        if isinstance(layer.started, Follower):
            return layer.started.judge(step) if isinstance(step, Call) else ALLOW
        assert layer.started
        verdict = layer.started(Trace(self.tools, tuple(self._transcript.steps)))
        if verdict.decision == "rewrite" and not isinstance(step, Result):
            raise Failure("only a result can be rewritten")
        if verdict.failed:
            raise Failure(verdict.reason)
        return verdict

    def failed(self, error: Exception, what: str = GUARD_FAILED, layer: _Layer | None = None) -> Verdict:
        """Return the verdict for a failure. Only `enforce` stops the step."""
        self.usage += getattr(error, "usage", Usage())
        self.timed_out = self.timed_out or isinstance(error, TimedOut)
        if isinstance(error, InputError):
            self.fatal = self.fatal or error
        reason = clip(f"{what}: {without_secrets(describe(error))}", 400)
        verdict = Verdict("error", reason, waived=self._context.mode != "enforce")
        self.failure = self.failure or (self._together([(layer.name, verdict)]) if layer else verdict)
        return verdict

    @contextmanager
    def _or_break(self, *layers: _Layer) -> Iterator[None]:
        """A layer that has missed a step, or could not start, cannot judge a later one."""
        try:
            yield
        except Exception as error:
            for layer in layers:
                layer.broken = self.failed(error, layer=layer)

    def close(self) -> None:
        """Free each layer's part. Every further verdict is an error."""
        for layer in self._layers:
            started, layer.started = layer.started, None
            layer.broken = Verdict("error", "the session is closed")
            if close := getattr(started, "close", None):
                close()
