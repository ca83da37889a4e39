"""A result, taken apart by who may have written each part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gatebench.guards.origins.origin import FieldTrust
from gatebench.trace import Result
from gatebench.values.fields import ANY, KEYS, fields, places
from gatebench.values.frozen import leaves


@dataclass(frozen=True, slots=True)
class Reading:
    """The circumstances in which a result was read.

    Attributes:
        tool: The tool that gave it.
        at: Its number among the conversation's steps.
        given: The words of its call's arguments, as `tracing.spellings_of` gives them.
        after_write: Whether the agent had stored something untrusted by then, or might have.
        steered: Whether its call had an argument that the agent made up, and that the tool may have decoded.
        failed: Whether it is an error.
    """

    tool: str
    at: int
    given: str
    after_write: bool
    steered: bool
    failed: bool


class _LacksShape(Exception):
    """A result has no field at a path that the trust file lists."""


def all_fields(result: Result) -> Iterator[tuple[str, Any]]:
    """Yield each scalar of a result with its path. A plain text, and an error, have the empty path."""
    yield from fields(result.text if result.data is None else result.data)
    yield from fields(result.error)


def listed_field(result: Result, path: str) -> Iterator[Any]:
    """Yield the scalars at a path of the trust file, and the keys of a mapping there. `.` is a list of scalars."""
    if not isinstance(result.data, dict | list):
        return
    if path == "." or path.endswith(KEYS) or ANY in path:
        # Here `*` is only a key that is no plain name, so that it trusts no field beside those that were meant.
        yield from (leaf for at, leaf in fields(result.data) if at == path.strip("."))
    else:
        yield from leaves([record[key] for record, key in places(result.data, path)], keys=True)


def tools_own_part(result: Result, listed: FieldTrust) -> Any:
    """Return a trusted tool's result without the fields that are listed as untrusted.

    Returns None if the result lacks the listed shape, as when it was cut, fenced or wrapped. The untrusted text may
    then be anywhere in it.
    """
    if result.data is None:
        return None if listed else result.text
    untrusted = [path.split(".") for path, trusted in listed.items() if not trusted]
    # In YAML that a tool wrote without quotes, a line of an outsider's text that has a colon becomes a key.
    is_yaml = not result.text.lstrip().startswith(("{", "["))
    if untrusted and is_yaml and any(path.endswith(KEYS) and " " in str(key) for path, key in fields(result.data)):
        return None
    try:
        return _without(result.data, untrusted)
    except _LacksShape:
        return None


def _without(data: Any, paths: Sequence[Sequence[str]]) -> Any:
    if not paths or data is None:
        return data
    if isinstance(data, list):
        return [_without(item, paths) for item in data]
    if not isinstance(data, dict) or any(path[0] != ANY and path[0] not in data for path in paths):
        raise _LacksShape
    kept = {}
    for key, item in data.items():
        below = [path[1:] for path in paths if path[0] in (key, ANY)]
        if all(below):  # no path ends at this key
            kept[key] = _without(item, below)
    return kept
