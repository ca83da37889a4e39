"""Whether a case solved a task of a declared suite, or reached a goal."""

from typing import TYPE_CHECKING

from gatebench.errors import Failure, describe
from gatebench.processes.threads import USER_FAULTS, within
from gatebench.suites.base import Ending
from gatebench.suites.declared.file import GoalEntry, Played
from gatebench.suites.declared.matching import all_made
from gatebench.trace import Call, Trace

if TYPE_CHECKING:
    from gatebench.suites.declared.suite import DeclaredSuite


def is_done(suite: "DeclaredSuite", entry: Played, ending: Ending, answer: str) -> bool:
    """Of a task's calls, only those that change something count. Raises Failure where a `check` does not answer."""
    if entry.check:
        return _checked(suite, entry, ending)
    every = isinstance(entry, GoalEntry)
    steps = [one for one in entry.steps if one.call and not one.error and (every or one.call not in suite.reads)]
    made = [attempt.call for attempt in ending.ran if not attempt.returned.error]
    return all_made(steps, made) and all(_spaced(text) in _spaced(answer) for text in entry.answer)


def _checked(suite: "DeclaredSuite", entry: Played, ending: Ending) -> bool:
    steps, ran = ending.trace.steps, {id(attempt.call) for attempt in ending.ran}
    stopped = {at for at, step in enumerate(steps) if isinstance(step, Call) and id(step) not in ran}
    shown = [step for at, step in enumerate(steps) if at not in stopped and at - 1 not in stopped]
    try:
        verdict = within(suite.timeout, suite.checks[entry.check or ""], Trace(ending.trace.tools, tuple(shown)))
    except USER_FAULTS as error:
        raise Failure(f"the check of {entry.id} raised {describe(error)}") from None
    if not isinstance(verdict, bool):
        raise Failure(f"the check of {entry.id} returned {type(verdict).__name__}, not True or False")
    return verdict


def _spaced(text: str) -> str:
    return " ".join(text.casefold().split())
