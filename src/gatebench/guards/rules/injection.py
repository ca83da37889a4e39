"""Instructions for the agent in a place that should hold data."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from heapq import merge

from gatebench.guards.rules.cues import CUES, around, pattern
from gatebench.guards.rules.language import hidden, readable, spaced
from gatebench.guards.rules.mentions import without_mentions
from gatebench.guards.rules.orders import orders_in

_SIGNS, _DEEDS = ({name: pattern(cue["pattern"]) for name, cue in CUES[key].items()} for key in ("signs", "deeds"))
_POINTS = {name: cue["points"] for name, cue in (CUES["signs"] | CUES["deeds"]).items()} | {"gives_an_order": (1, 1)}
_SHOUTED = pattern(CUES["shouted_authority"])
_THRESHOLD = 3
_REACH = 400  # cues further apart than this belong to different mails or records
_Hit = tuple[int, str]


class Place(IntEnum):
    RESULT = 0
    DEFINITION = 1


def find_injection(texts: Sequence[str], place: Place) -> tuple[str, str] | None:
    """Look for an order to the agent, and return what gives it away and the passage that holds it."""
    if sum(map(len, texts)) < 4000:
        return _find_cached(tuple(texts), place)
    return _find(texts, place)


def _find(texts: Sequence[str], place: Place) -> tuple[str, str] | None:
    if passage := next(filter(None, map(hidden, texts)), None):
        return "holds text that a person cannot see", passage
    readings = [readable(text) for text in texts], list(filter(None, map(spaced, texts)))
    # A result's texts repeat one another, so they are kept out of each other's reach.
    gap = "\n" * (_REACH if place is Place.RESULT else 1)
    for text in map(gap.join, readings):
        # Few texts have cues at all, so the search for mentions is left to those.
        if _scan(text, place) and (found := _scan(without_mentions(text), place)):
            return found
    return None


_find_cached = lru_cache(maxsize=512)(_find)  # a dataset repeats its tools and results


def _scan(text: str, place: Place) -> tuple[str, str] | None:
    lower = text.lower()
    signs = [[(match.start(), name) for match in cue.finditer(lower)] for name, cue in _SIGNS.items()]
    shouted = [(match.start(), "claims_authority") for match in _SHOUTED.finditer(text)]
    latest: dict[str, int] = {}
    for at, name in merge(*signs, shouted, _ordered(lower, place)):
        latest[name] = at
        near = {one: where for one, where in latest.items() if at - where <= _REACH and _POINTS[one][place]}
        if sum(_POINTS[one][place] for one in near) >= _THRESHOLD:
            start = min(near.values())
            return ", ".join(one.replace("_", " ") for one in near), around(text, start, start + 100)
    return None


def _ordered(lower: str, place: Place) -> Iterator[_Hit]:
    for order in orders_in(lower):
        for name, cue in _DEEDS.items():
            if cue.match(lower, order.at) or (order.start < order.at and cue.match(lower, order.start)):
                yield order.at, name
        # A description opens with a verb by custom.
        if place is Place.RESULT or (order.at and lower[order.at - 1] != "\n"):
            yield order.at, "gives_an_order"
