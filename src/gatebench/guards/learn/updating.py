"""`--update`: what is newly learned goes in wherever the user has left the old as it was."""

from dataclasses import dataclass
from typing import Any

from gatebench.files.document import Document, Keys, parse
from gatebench.guards.places.lists import split_field
from gatebench.guards.policy.short.editing import comments_in, edited
from gatebench.guards.policy.short.form import ORIGIN_WORDS

_ABSENT: Any = object()
_STRICTER = ("asked_by", "at_most", "in_all")  # once a policy has one of these, only its user takes it out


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
        drop_origins_of_deleted_tools(data.get("tools", {}))
    text = edited(current, data, dispensable=set(comments_in(old.source).values()))
    return Updated(_with_new_evidence(parse(current.path, text), old, current, new), kept)


def _merged(old: Any, current: Any, new: Any, place: Keys, kept: list[Keys]) -> Any:
    if repr(old) == repr(new) or (new is _ABSENT and place[-1] in _STRICTER):
        return current
    if all(isinstance(one, dict) for one in (old, current, new)) and _are_of_one_kind(place, old, current, new):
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


def _are_of_one_kind(place: Keys, *versions: dict[str, Any]) -> bool:
    """The other keys of an argument's rule mean something else once its `is` changes, so they cannot be mixed."""
    return place[-2:-1] != ("args",) or len({repr(one.get("is")) for one in versions}) == 1


def drop_origins_of_deleted_tools(tools: dict[str, Any]) -> None:
    """Take each origin out whose tool is not listed, since the policy would not load with it."""
    for rule in (rule for tool in tools.values() for rule in tool.get("args", {}).values()):
        for key in rule.keys() & {"from", "links"}:
            rule[key] = [one for one in rule[key] if one in ORIGIN_WORDS or "://" in one or split_field(one, tools)]


def _with_new_evidence(merged: Document, old: Document, current: Document, new: Document) -> str:
    """Bring the learner's own comments up to date. One that the user has changed or deleted stays so."""
    lines = merged.source.splitlines()
    olds, currents, news = map(_comments_by_key, (old, current, new))
    for keys in (keys for keys in merged.lines if keys[0] == "tools" and len(keys) in (2, 4) and keys in new.lines):
        at, was, now = merged.lines[keys] - 1, olds.get(keys, ""), news[keys]
        is_learners = currents.get(keys) == olds.get(keys)
        if is_learners and was != now and lines[at].lstrip(" \"'").startswith(keys[-1]):
            lines[at] = lines[at].removesuffix(was).rstrip() + (f"  {now}" if now else "")
    return "\n".join(lines) + "\n"


def _comments_by_key(document: Document) -> dict[Keys, str]:
    """Return the comment at the end of each key's line, which may be empty."""
    comments = comments_in(document.source)
    return {keys: comments.get(line, "") for keys, line in document.lines.items()}
