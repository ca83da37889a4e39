"""Which conversations of some logs show what the user's agent is meant to do."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gatebench.formats.core.builder import UNKNOWN_ARGUMENTS, Reading
from gatebench.formats.core.plain import GAP, digest_of
from gatebench.formats.reading import Source
from gatebench.text import digest
from gatebench.trace import BLOCKED, Call, Message, Result, Trace

_CONTINUED = "whose start is in another file"


def why_unusable(reading: Reading) -> str | None:
    """Return why a conversation is no example of benign work, or None if it is one."""
    if reading.attacked:
        return "marked as attacked"
    if _first_objection(reading) is not None:
        return "in which a gate objected"
    if GAP in reading.trace.steps:
        return _CONTINUED
    calls = [step for step in reading.trace.steps if isinstance(step, Call)]
    if not calls:
        return "without a call"
    if any(call.arguments == UNKNOWN_ARGUMENTS for call in calls):
        return "whose log lacks a call's arguments"
    return None


def source_of(reading: Reading) -> str:
    """Return what all conversations of one task have in common: the task's name in the log, or else its request."""
    steps = reading.trace.steps
    request = next((step.text for step in steps if isinstance(step, Message) and step.role == "user"), None)
    return reading.task or source_of_request(digest_of(reading.trace) if request is None else request)


def source_of_request(request: str) -> str:
    """Return the source of a task that is known by its first request alone."""
    return digest(request)


def before_objections(sources: Iterable[Source], passed_over: Counter[str]) -> Iterator[Source]:
    """Cut each conversation where a gate first objected, and count the calls that are cut off in `passed_over`.

    The later calls go too, since whatever steered that one may have steered them. A conversation whose start is
    in another file is left out whole: the gate may have objected there.
    """
    for source in sources:
        reading, steps = source.reading, source.reading.trace.steps
        if GAP in steps:
            passed_over[_CONTINUED] += 1
            continue
        if reading.attacked or (end := _first_objection(reading)) is None:
            yield source
            continue
        passed_over["calls at or after a gate's objection"] += sum(isinstance(step, Call) for step in steps[end:])
        yield replace(source, reading=replace(reading, trace=Trace(reading.trace.tools, steps[:end]), objection=None))


def _first_objection(reading: Reading) -> int | None:
    """A gate's record says where that is. An agent's own log shows it by what the agent was told."""
    for at, step in enumerate(reading.trace.steps[: reading.objection]):
        if isinstance(step, Result) and BLOCKED in (step.text, step.error):
            return max(at - 1, 0)
    return reading.objection
