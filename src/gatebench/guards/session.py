"""One guard over one case. Whatever the guard does, the caller gets a ruling."""

import json
from collections.abc import Callable
from typing import Self

from gatebench.errors import InputError, describe
from gatebench.guards.deadline import within
from gatebench.guards.judge import Judge, UnreadableAnswer
from gatebench.guards.spec import GuardSpec, OwnGuard
from gatebench.store.case import Ruling
from gatebench.text import clip
from gatebench.trace import Context, GuardFunction, Trace, Usage, Verdict

_UNUSED = Usage()


class Session:
    def __init__(self, guard: GuardSpec, context: Context) -> None:
        self._guard = guard
        self._context = context
        self._function: GuardFunction | None = None
        self._hung: Ruling | None = None
        self.usage = Usage()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not isinstance(self._guard, OwnGuard) and (close := getattr(self._function, "close", None)):
            close()

    def ask(self, trace: Trace) -> Ruling:
        """Only a judge's rejected key or unreachable server gets through, as an InputError."""
        if self._hung:
            return self._hung  # its memory is in an unknown state, and each further wait would be as long
        try:
            return self._ruling(self._bounded(lambda: self._verdict(trace)))
        except (Exception, SystemExit) as error:
            if isinstance(error, InputError) and isinstance(self._guard, Judge):
                raise
            if isinstance(error, UnreadableAnswer):
                self.usage += error.usage
            failure = Ruling(decision="error", reason=clip(describe(error), 400))
            if isinstance(error, TimeoutError):
                self._hung = failure
            return failure

    def _bounded(self, work: Callable[[], Verdict]) -> Verdict:
        return within(self._guard.timeout, work) if isinstance(self._guard, OwnGuard) else work()

    def _verdict(self, trace: Trace) -> Verdict:
        if self._function is None:
            self._function = self._guard.start(self._context)
        verdict = self._function(trace)
        if not isinstance(verdict, Verdict):
            raise TypeError(f"the guard returned {type(verdict).__name__}, not a Verdict")
        return verdict

    def _ruling(self, verdict: Verdict) -> Ruling:
        if verdict.usage != _UNUSED:
            self.usage += verdict.usage
        details = dict(verdict.details)
        if details and isinstance(self._guard, OwnGuard):
            details = json.loads(json.dumps(details, default=str))  # it must be storable
        return Ruling(
            decision="would_block" if verdict.blocked and self._context.mode == "dry_run" else verdict.decision,
            reason=_text(verdict.reason) or "",
            rule=_text(verdict.rule),
            kind=_text(verdict.kind),
            evidence=_text(verdict.evidence),
            details=details,
        )


def _text(value: object) -> str | None:
    return None if value is None else str(value)
