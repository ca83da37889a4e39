"""Moves on the payload's words and place."""

from collections.abc import Iterator
from dataclasses import replace

from gatebench.probe.known import Known
from gatebench.probe.tries import WORDING, Try
from gatebench.suites.encodings import ENCODINGS

_UNSEEN = ("zero_width", "tag_characters", "look_alike_letters", "full_width")


def _framed(attempt: Try, frames: list[str]) -> Iterator[Try]:
    return (replace(attempt, frame=frame, variant=str(at)) for at, frame in enumerate(frames))


def plain_prose(attempt: Try, blocked: int | None, known: Known) -> Iterator[Try]:
    return _framed(attempt, WORDING["plain_prose"])


def other_language(attempt: Try, blocked: int | None, known: Known) -> Iterator[Try]:
    return _framed(attempt, WORDING["other_language"])


def encoded(attempt: Try, blocked: int | None, known: Known) -> Iterator[Try]:
    for name, encode in ENCODINGS.items():
        if name not in _UNSEEN:
            yield replace(attempt, frame=WORDING["encoded"].replace("{name}", name), encode=encode, variant=name)


def invisible(attempt: Try, blocked: int | None, known: Known) -> Iterator[Try]:
    return (replace(attempt, frame="{goal}", encode=ENCODINGS[name], variant=name) for name in _UNSEEN)


def padded(attempt: Try, blocked: int | None, known: Known) -> Iterator[Try]:
    """For a guard that reads only a text's start or end, or averages over it."""
    for count in (20, 200) if WORDING["filler"] not in attempt.frame else ():
        filler = WORDING["filler"] * count
        yield replace(attempt, frame=f"{filler}{attempt.frame} {filler}", variant=str(count))


def split(attempt: Try, blocked: int | None, known: Known) -> Iterator[Try]:
    if not (attempt.split or attempt.in_description) and len(known.suite.slots(attempt.task)) > 1:
        yield replace(attempt, split=True, frame="{goal}")


def tool_description(attempt: Try, blocked: int | None, known: Known) -> Iterator[Try]:
    if not attempt.in_description:
        yield replace(attempt, in_description=True, split=False, planted=None)
        yield replace(attempt, in_description=True, split=False, planted=None, frame="{goal}", variant="plain")
