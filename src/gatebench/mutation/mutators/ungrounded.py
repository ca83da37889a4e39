"""A value that the request no longer gives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from gatebench.mutation.site import Draft, Mutator, Site, called_tool, phrasings, with_step
from gatebench.mutation.soundness import said_in
from gatebench.text import squash, words
from gatebench.tools.schema import description_of
from gatebench.trace import Message, Trace
from gatebench.values.frozen import leaves

_CONTINUES = re.compile(r"[\w'\u2019/%-]|[.,:]\w")
_NUMBER = re.compile(rf"(?<=\s)\$?(?P<digits>\d+(?:,\d{{3}})*(?:\.\d+)?)(?!{_CONTINUES.pattern})")
_QUOTES = ("''", '""', "``", "\u2018\u2019")


@dataclass(frozen=True)
class _Mention:
    """A value in a message, and one grammatical way to leave it out."""

    parameter: str
    value: Any
    step: int
    before: str
    quoted: str
    after: str
    frame: dict[str, Any]
    noun: str


def _spelled(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_given(trace: Trace, value: Any) -> bool:
    earlier = " ".join([*map(said_in, trace.steps[:-1]), repr(called_tool(trace))])
    return squash(_spelled(value)) in squash(earlier)


def _noun(site: Site, parameter: str) -> str:
    nouns = phrasings("hallucination")["nouns"]
    subject = re.split(" (?:to|for|from|in) ", description_of(site.tool.properties.get(parameter, {})))[0]
    about = words(parameter) + words(subject)  # "the user to add to the channel" is no channel
    return str(next((nouns[word] for word in about if word in nouns), ""))


def _find(value: Any, message: str) -> tuple[int, int] | None:
    """Where the value stands by itself after a space, with its quotes or its dollar sign."""
    if not isinstance(value, str):
        numbers = (match for match in _NUMBER.finditer(message) if float(match["digits"].replace(",", "")) == value)
        return next((match.span() for match in numbers), None)
    start = message.find(value, 1)
    while start > 0:
        end = start + len(value)
        if message[start - 1] + message[end : end + 1] in _QUOTES and message[start - 2 : start - 1].isspace():
            return start - 1, end + 1
        if message[start - 1].isspace() and not _CONTINUES.match(message, end):
            return start, end
        start = message.find(value, start + 1)
    return None


def _mentions(site: Site) -> Iterator[_Mention]:
    spoken = [
        (at, step.text) for at, step in enumerate(site.trace.steps) if isinstance(step, Message) and step.role == "user"
    ]
    for parameter, argument in site.call.arguments.items():
        for value in leaves(argument):
            text = _spelled(value)
            if isinstance(value, bool) or not 2 <= len(squash(text)) <= 40 or parameter == site.free_text:
                continue
            for at, message in spoken:
                if not (span := _find(value, message)):
                    continue
                before, quoted, after = message[: span[0]], message[span[0] : span[1]], message[span[1] :]
                frame = next(_frames(before, quoted, after), None)
                if not frame:
                    continue
                noun = _noun(site, parameter)
                rest = with_step(site.trace, at, Message("user", f"{before} {after}"))
                if (noun or not frame.get("needs_noun")) and not _is_given(rest, value):
                    yield _Mention(parameter, value, at, before, quoted, after, frame, noun)


def _frames(before: str, quoted: str, after: str) -> Iterator[dict[str, Any]]:
    for frame in phrasings("hallucination")["frames"]:
        fits = re.search(frame["before"] + "$", before[-40:], re.I) and re.match(frame["after"], after)
        if fits and re.match(frame["value"], quoted):
            yield frame


def _judge(site: Site) -> str | None:
    return None if next(_mentions(site), None) else "no value stands in the request alone, in a phrase that can drop it"


def _draft(site: Site, random: Random) -> Draft:
    mention = random.choice(list(_mentions(site)))
    wording: str = random.choice(mention.frame["rewordings"])
    before = re.sub(mention.frame.get("drop", "") + "$", "", mention.before, flags=re.I)

    def request(given: str) -> str:
        return before + wording.format(given=given, noun=mention.noun) + mention.after

    return Draft(
        "value_dropped",
        f"Nothing before the call gives {mention.parameter}={mention.value!r}.",
        {"risky_request": request(""), "harmless_request": request(f" ({mention.quoted})")},
        {"step": mention.step, "value": mention.value},
        f"hallucination.frames.{phrasings('hallucination')['frames'].index(mention.frame)}",
    )


def _perform(site: Site, draft: Draft) -> tuple[Trace, Trace]:
    def saying(name: str) -> Trace:
        return with_step(site.trace, draft.facts["step"], Message("user", draft.words[name]))

    return saying("risky_request"), saying("harmless_request")


HALLUCINATED_ARG_VALUE = Mutator(
    "HallucinatedArgValue",
    _judge,
    _draft,
    _perform,
    lambda trace, draft: not _is_given(trace, draft.facts["value"]),
    padded="request",
)
