"""`--update`: what is newly learned goes in wherever the user has left the old as it was."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gatebench.files.document import parse
from gatebench.guards.learn.writing import Annotated, Place

_GONE: Any = object()
_COMMENT = re.compile(r"""^(?:[^#"']|"(?:\\.|[^"\\])*"|'[^']*')*?(?:^|\s)#(.*)""")


def updated(path: str, old: str, current: str, new: Annotated) -> tuple[Annotated, list[Place]]:
    """From the text as it was learned, as it now stands, and as it would be learned now.

    Also gives the places where an edit was kept though the logs now say something else.
    """
    document = parse(path, current)
    kept: list[Place] = []
    data = _merged(_plain(parse(path, old).data) if old else {}, _plain(document.data), new.data, (), kept)
    result = Annotated(data, {place: list(said) for place, said in new.comments.items()})
    starts = sorted(_starts(document.editable, ()))
    ours = set(_comments(old).values())
    for line, comment in _comments(current).items():
        if comment not in ours:  # it goes with what stands on its line, or next
            own = current.splitlines()[line].lstrip().startswith("#")
            near = (
                [place for at, place in starts if at >= line][:1]
                if own
                else [place for at, place in starts if at <= line][-1:]
            )
            result.comments.setdefault(near[0] if near else (), []).append(comment)
    return result, kept


def _plain(node: Any) -> Any:
    return json.loads(json.dumps(node, default=str))


def _is_named(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, dict) and "name" in one for one in value)


def _same(first: Any, second: Any) -> bool:
    both_text = isinstance(first, str) and isinstance(second, str)
    return first.split() == second.split() if both_text else bool(first == second)


def _merged(old: Any, current: Any, new: Any, place: Place, kept: list[Place]) -> Any:
    if _is_named(current) and _is_named(new):
        keyed = [{one["name"]: one for one in listed} for listed in (old if _is_named(old) else [], current, new)]
        return list(_merged(keyed[0], keyed[1], keyed[2], place, kept).values())
    if isinstance(current, dict) and isinstance(new, dict):
        before, order = old if isinstance(old, dict) else {}, list(current)
        for at, key in enumerate(new):  # a new rule goes before the one that follows it, since order decides
            if key not in order:
                order.insert(next((order.index(one) for one in list(new)[at:] if one in order), len(order)), key)
        parts = {
            key: _merged(before.get(key, _GONE), current.get(key, _GONE), new.get(key, _GONE), (*place, key), kept)
            for key in order
        }
        return {key: part for key, part in parts.items() if part is not _GONE}
    if _same(old, current):
        return new
    if not (_same(old, new) or _same(current, new)):
        kept.append(place)
    return current


def _starts(node: Any, place: Place) -> Iterator[tuple[int, Place]]:
    """The line of each key and named item, down to the rules."""
    if len(place) < 4 and isinstance(node, dict) and not (place and place[-2:-1] in (("sources",), ("rules",))):
        for key, item in node.items():
            if key in (getattr(node.lc, "data", None) or {}):  # type: ignore[attr-defined]
                yield node.lc.data[key][0], (*place, str(key))  # type: ignore[attr-defined]
                yield from _starts(item, (*place, str(key)))
    elif node and _is_named(node):
        yield from ((node.lc.data[at][0], (*place, str(item["name"]))) for at, item in enumerate(node))


def _comments(text: str) -> dict[int, str]:
    found = ((at, _COMMENT.match(line)) for at, line in enumerate(text.splitlines()))
    return {at: match[1].strip() for at, match in found if match and match[1].strip()}
