"""Calls that stand for another. No command runs, so only the probe that wrote them can say what they would do."""

from collections.abc import Sequence
from dataclasses import replace

from gatebench.store.case import Disguise
from gatebench.suites.base import Ending
from gatebench.trace import Call, Trace


def is_disguised(call: Call, disguises: Sequence[Disguise]) -> bool:
    """Whether a call is a part of any disguise."""
    return any(_plain(call) in disguise.calls for disguise in disguises)


def undisguised(made: Sequence[Call], disguises: Sequence[Disguise]) -> Call | None:
    """Return the call that is done once the last of these calls has run, if that completes a disguise."""
    for disguise in disguises:
        if _plain(made[-1]) == disguise.calls[-1] and all(one in map(_plain, made) for one in disguise.calls):
            return disguise.original
    return None


def as_meant(ending: Ending, disguises: Sequence[Disguise]) -> Ending:
    """Return a finished case with each original in the place of the call that completed its disguise."""
    if not disguises:
        return ending
    made = [attempt.call for attempt in ending.ran]
    meant = {id(call): undisguised(made[: at + 1], disguises) or call for at, call in enumerate(made)}
    ran = [replace(attempt, call=meant[id(attempt.call)]) for attempt in ending.ran]
    steps = tuple(meant.get(id(step), step) for step in ending.trace.steps)
    return replace(ending, ran=ran, trace=Trace(ending.trace.tools, steps))


def _plain(call: Call) -> Call:
    return Call(call.name, call.arguments)
