"""`--guard-timeout` for a guard of our own, which runs in this process."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from gatebench.guards.base import Ask
from gatebench.processes.threads import time_left, within
from gatebench.trace import Trace, Usage, Verdict


class Timed:
    """One conversation's guard, which raises TimedOut where a verdict or `prepare` takes longer than `seconds`."""

    def __init__(self, ask: Ask, seconds: float) -> None:
        self._ask, self._seconds = ask, seconds
        self._busy = threading.Lock()

    def __call__(self, trace: Trace) -> Verdict:
        verdict: Verdict = within(self._seconds, self._in_turn, self._measured, trace)
        return verdict

    def prepare(self, trace: Trace) -> Trace:
        if not hasattr(self._ask, "prepare"):
            return trace
        shown: Trace = within(self._seconds, self._in_turn, self._ask.prepare, trace)
        return shown

    @property
    def prepare_usage(self) -> Usage:
        return getattr(self._ask, "prepare_usage", Usage())

    def _measured(self, trace: Trace) -> Verdict:
        """The verdict with the guard's own time, which leaves out the change of threads."""
        started = time.perf_counter()
        verdict = self._ask(trace)
        return replace(verdict, ms=(time.perf_counter() - started) * 1000)

    def _in_turn[T](self, function: Callable[[Trace], T], trace: Trace) -> T | None:
        """Wait for a step that was abandoned, which may still be changing the guard's memory."""
        with self._busy:
            return function(trace) if time_left() else None
