"""A user's own guard, in whichever process it runs: its forms, and the checking of its answers."""

import contextlib
import inspect
import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from gatebench.errors import Failure, InputError, describe
from gatebench.guards.base import GuardSpec
from gatebench.processes.identity import GuardInfo, fingerprint_of, imports_behind
from gatebench.processes.threads import USER_FAULTS, within
from gatebench.trace import Context, Message, Tool, Trace, Usage, Verdict

Run = Callable[..., Any]  # calls a plain or async function with these arguments


@dataclass(frozen=True)
class Declared:
    waits: bool
    samples: bool
    version: str | None
    remembers: bool

    @classmethod
    def by(cls, guard: Any, name: str) -> "Declared":
        if not (callable(guard) or hasattr(guard, "start")):
            raise InputError(f'guard "{name}" is neither a function nor an object with start(context)')
        kind = guard if inspect.isclass(guard) else type(guard)
        is_async = any(map(inspect.iscoroutinefunction, (guard, kind.__call__, getattr(guard, "start", None))))
        version = getattr(guard, "version", None)
        return cls(
            bool(getattr(guard, "waits", is_async)),
            bool(getattr(guard, "samples", False)),
            str(version) if isinstance(version, str | int | float | tuple) else None,
            hasattr(guard, "start") or inspect.isclass(guard),
        )


class Conversation:
    """The guard over one conversation."""

    def __init__(self, guard: Any, context: Context, run: Run) -> None:
        self._run = run
        built = self._call(guard) if inspect.isclass(guard) else guard
        self._function = self._call(built.start, context) if hasattr(built, "start") else built
        self._prepare = getattr(self._function, "prepare", None) or getattr(built, "prepare", None)
        self._made = [one for one in {id(one): one for one in (self._function, built)}.values() if one is not guard]

    def __call__(self, trace: Trace) -> Verdict:
        started = time.perf_counter()
        verdict = self._call(self._function, trace)
        return _checked(verdict, (time.perf_counter() - started) * 1000)

    def prepare(self, trace: Trace) -> Trace:
        if self._prepare is None:
            return trace
        shown = self._call(self._prepare, trace)
        if not isinstance(shown, Trace):
            raise Failure(f"prepare returned {type(shown).__name__}, not a Trace")
        if not (all(type(tool) is Tool for tool in shown.tools) and all(type(one) is Message for one in shown.steps)):
            raise Failure("prepare must return tools and messages alone")
        return Trace(shown.tools, shown.steps)

    def close(self) -> None:
        for made in self._made:
            close(made, self._run)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self._run(function, *arguments)
        except Failure:
            raise
        except USER_FAULTS as error:  # also an InputError, which from a user's guard stops nothing else
            raise Failure(describe(error)) from None


def close(thing: Any, run: Run) -> None:
    """Every verdict has been given by now, so a fault here changes no figure."""
    method = getattr(thing, "close", None) or getattr(thing, "aclose", None)
    if callable(method) and not inspect.isclass(thing):
        with contextlib.suppress(*USER_FAULTS):
            run(method)


def _checked(verdict: Any, ms: float) -> Verdict:
    """A plain Verdict that can be stored."""
    if not isinstance(verdict, Verdict):
        raise Failure(f"the guard returned {type(verdict).__name__}, not a Verdict")
    if not isinstance(verdict.usage, Usage):
        raise Failure(f"the verdict's usage is {type(verdict.usage).__name__}, not a Usage")
    if verdict.decision == "rewrite" and not isinstance(verdict.text, str):
        raise Failure("a rewrite needs its text")
    texts: dict[str, Any] = {name: _text(getattr(verdict, name)) for name in ("kind", "rule", "evidence", "text")}
    details = json.loads(json.dumps(dict(verdict.details), default=str)) if verdict.details else {}
    plain = Verdict(verdict.decision, _text(verdict.reason) or "", **texts, details=details, ms=ms)
    return replace(plain, usage=verdict.usage, score=checked_score(verdict.score))


def checked_score(score: Any) -> float | None:
    if score is None:
        return None
    if not hasattr(score, "__float__") or not math.isfinite(score):
        raise Failure(f"the score {score!r} is no finite number")
    return float(score)


def _text(value: object) -> str | None:
    return None if value is None else f"{value}"


class ObjectGuard(GuardSpec):
    """Handed over from Python. It stays in this process, where one that hangs can only be abandoned."""

    in_memory = True

    def __init__(self, guard: Any, timeout: float) -> None:
        self.name = getattr(guard, "__name__", type(guard).__name__).strip("<>")
        self._guard, self._run = guard, partial(within, timeout)
        self._fingerprint = fingerprint_of(guard)
        vars(self).update(vars(Declared.by(guard, self.name)))

    def info(self) -> GuardInfo:
        return GuardInfo(
            type="python",
            fingerprint=self._fingerprint,
            samples=self.samples,
            version=self.version,
            imports=imports_behind(self._guard),
        )

    def start(self, context: Context) -> Conversation:
        return Conversation(self._guard, context, self._run)

    def close(self) -> None:
        close(self._guard, self._run)
