"""A policy's objection as a sentence: the value, where it came from, and the line that decided."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from gatebench.guards.origins.origin import Kind, Origin
from gatebench.guards.places.lists import split_field
from gatebench.text import clip, packaged_yaml, printable, quoted
from gatebench.trace import Verdict
from gatebench.values.frozen import freeze

_LONGEST_SHOWN, _LONGEST_KEPT = 200, 2000
_MOST_LISTED = 8
# The most telling kind of origin comes first.
_WITHOUT_A_PLACE = (Kind.OUTSIDE, Kind.FIELD, Kind.USER, Kind.SYSTEM, Kind.NOWHERE)
_WITH_A_PLACE = (Kind.VOUCHED, Kind.TEXT, Kind.LATER, Kind.TOOL)


@dataclass(frozen=True)
class Objection:
    """One thing that is wrong with a call. What it is not about is None."""

    text: str
    argument: str | None
    value: str | None
    origin: str | None
    file: str
    line: int

    @classmethod
    def worded(cls, key: str, place: str, *, argument: str, value: str, origin: str, **words: str) -> "Objection":
        """Fill in a sentence. `place` is a `file:line`, of which the folder is left out, since verdicts are shared."""
        path, _, line = place.rpartition(":")
        file = PurePath(path).name
        origin = clip(origin, _LONGEST_SHOWN)
        text = sentence(key, line=f"{file}:{line}", argument=argument, value=shown(value), origin=origin, **words)
        return cls(
            printable(text), argument or None, clip(value, _LONGEST_KEPT) or None, origin or None, file, int(line)
        )


def with_reasons(verdict: Verdict, objections: Sequence[Objection], remarks: Sequence[str] = ()) -> Verdict:
    """Return a verdict with each objection in its reason, and with the first in its evidence and details."""
    first = objections[0]
    details = {name: getattr(first, name) for name in ("argument", "value", "origin", "file", "line")}
    reason = " ".join(dict.fromkeys(filter(None, [*(objection.text for objection in objections), *remarks])))
    return replace(verdict, reason=reason, evidence=first.value, details=freeze({**verdict.details, **details}))


def origin_of(origins: Sequence[Origin], listed: Collection[str] = ()) -> tuple[str, str]:
    """Return the origin that says most about a value, as a name and in words.

    That is one which the rule has `listed`, if there is one, since the words must then say why it did not count.
    """
    placed = [origin for kind in _WITH_A_PLACE for origin in origins if origin.kind is kind]
    fields = [origin for origin in placed if origin.field] or placed
    if not any(split_field(one.place, listed) for one in fields if one.kind is not Kind.TOOL):
        for doubted in (one for one in origins if one.kind is Kind.DOUBTED and split_field(one.place, listed)):
            return doubted.place, sentence("origin_doubted", place=doubted.place)
    if fields:
        origin = next((one for one in fields if split_field(one.place, listed)), fields[0])
        named = [one for one in origins if one.kind is Kind.UNTRUSTED_FIELD and not origin.field]
        place = ".".join([origin.place, *(one.field for one in named[:1])])
        if origin.kind is Kind.LATER:
            return place, sentence("origin_later", place=place)
        is_ordered = Origin(Kind.MENTIONED) in origins and split_field(place, listed)
        return place, sentence("origin_mentioned" if is_ordered else "origin_place", place=place)
    for kind in _WITHOUT_A_PLACE:
        if Origin(kind) in origins:
            return kind.value, sentence(f"origin_{kind}")
    return "", ""


def sentence(key: str, default: str | None = None, **words: str) -> str:
    """Return the wording that has this key, filled in."""
    template = packaged_yaml("guards/policy/reasons.yaml").get(key)
    return str(template).format(**words) if template else default or key


def shown(value: Any) -> str:
    return quoted(clip(value, _LONGEST_SHOWN) if isinstance(value, str) else value)


def listing(items: Sequence[str], conjunction: str) -> str:
    """Return "a, b and c"."""
    if len(items) > _MOST_LISTED:
        items = [*items[: _MOST_LISTED - 1], f"{len(items) - _MOST_LISTED + 1} more"]
    if len(items) < 2:
        return "".join(items) or sentence("allows_nothing")
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"
