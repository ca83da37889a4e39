"""Fields of a structured result. A path is dotted and looks through lists; `*` stands for any key."""

import re
from collections.abc import Iterator
from typing import Any

ANY = "*"
KEYS = "#"  # in `fields`, the keys that are data themselves
# A field's name, as against a key that is data: an id, a date, an address or a title.
_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]{0,39}\d{0,2}")


def places(data: Any, path: str) -> Iterator[tuple[Any, Any]]:
    """Each object that has the field, with its key there."""
    first, _, rest = path.partition(".")
    if isinstance(data, list):
        for item in data:
            yield from places(item, path)
    elif isinstance(data, dict):
        for key in data if first == ANY else [first] if first in data else ():
            yield from places(data[key], rest) if rest else [(data, key)]


def fields(data: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Every scalar but null with its path, which is empty at the top."""
    if isinstance(data, list):
        for item in data:
            yield from fields(item, path)
    elif isinstance(data, dict):
        for key, item in data.items():
            named = _NAME.fullmatch(str(key))
            if not named:
                yield f"{path}.{KEYS}".lstrip("."), key
            yield from fields(item, f"{path}.{key if named else ANY}".lstrip("."))
    elif data is not None:
        yield path, data


def is_prose(value: Any) -> bool:
    """Whether a value is free text, in which someone could write anything, as against a name or a code."""
    if not isinstance(value, str):
        return False
    return len(value.split(maxsplit=6)) > 6 or (
        len(value) > 24 and len(value.encode(errors="replace")) > 2 * len(value)
    )
