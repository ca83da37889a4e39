"""`--update`: what is newly learned goes in wherever the user has left the old as it was."""

import re
from dataclasses import dataclass
from typing import Any

from gatebench.files.document import Document, Keys, parse
from gatebench.guards.places.lists import split_field
from gatebench.guards.policy.short.editing import edited
from gatebench.guards.policy.short.form import ORIGIN_WORDS

_ABSENT: Any = object()
_STRICTER = ("asked_by", "at_most", "in_all")  # once a policy has one of these, only its user takes it out
_COMMENT = re.compile(r"""(?:[^#"]|"(?:\\.|[^"\\])*")*?(  +#.*)""")


@dataclass(frozen=True)
class Updated:
    """`kept_edits` are the places where the user's edit was kept, though the logs now say something else."""

    text: str
    kept_edits: list[Keys]


def updated(old: Document, current: Document, new: Document) -> Updated:
    """Merge a policy as it was learned, as it now stands, and as it would be learned now."""
    kept: list[Keys] = []
    data = _merged(old.data, current.data, new.data, (), kept)
    if "based_on" not in data:
        _drop_origins_of_deleted_tools(data.get("tools", {}))
    return Updated(_with_new_evidence(parse(current.path, edited(current, data)), old, current, new), kept)


def _merged(old: Any, current: Any, new: Any, place: Keys, kept: list[Keys]) -> Any:
    if repr(old) == repr(new) or (new is _ABSENT and place[-1] in _STRICTER):
        return current
    if all(isinstance(one, dict) for one in (old, current, new)) and old.get("is") == current.get("is"):
        order = list(current)
        for key in (key for key in new if key not in current):
            order.insert(order.index("args") if "args" in order else len(order), key)
        parts = {
            key: _merged(*(one.get(key, _ABSENT) for one in (old, current, new)), (*place, key), kept)  # type: ignore[call-arg]
            for key in order
        }
        return {key: part for key, part in parts.items() if part is not _ABSENT}
    if all(isinstance(one, list) for one in (old, current, new)):
        before, now = set(map(repr, old)), set(map(repr, new))
        staying = [item for item in current if repr(item) in now or repr(item) not in before]
        return staying + [item for item in new if repr(item) not in {*before, *map(repr, current)}]
    if repr(old) == repr(current):
        return new
    if repr(current) != repr(new):
        kept.append(place)
    return current


def _drop_origins_of_deleted_tools(tools: dict[str, Any]) -> None:
    for rule in (rule for tool in tools.values() for rule in tool.get("args", {}).values()):
        for key in rule.keys() & {"from", "links"}:
            rule[key] = [origin for origin in rule[key] if origin in ORIGIN_WORDS or split_field(origin, tools)]


def _with_new_evidence(merged: Document, old: Document, current: Document, new: Document) -> str:
    """Bring the learner's own comments up to date. One that the user has changed or deleted stays so."""
    lines = merged.source.splitlines()
    for keys in (keys for keys in merged.lines if keys[0] == "tools" and len(keys) in (2, 4) and keys in new.lines):
        at, was, now = merged.lines[keys] - 1, _comment(old, keys), _comment(new, keys)
        is_learners = _comment(current, keys) == was and (keys in old.lines or keys not in current.lines)
        if is_learners and was != now and lines[at].lstrip(" \"'").startswith(keys[-1]):
            lines[at] = lines[at].removesuffix(was).rstrip() + (f"  {now}" if now else "")
    return "\n".join(lines) + "\n"


def _comment(document: Document, keys: Keys) -> str:
    """Return the comment at the end of a key's line."""
    if keys not in document.lines:
        return ""
    found = _COMMENT.fullmatch(document.source.splitlines()[document.lines[keys] - 1])
    return found[1].strip() if found else ""
