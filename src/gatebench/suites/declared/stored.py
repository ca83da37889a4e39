"""What a tool that does not really run gives back of the things that other calls have stored.

Without this, a value could not be laundered: written with one tool, and read with another as if it were the user's.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gatebench.trace import Call, Result
from gatebench.values.fields import is_prose
from gatebench.values.frozen import leaves, thaw


def read_back(read: Call, logged: Result | None, writes: Sequence[Call]) -> Result | None:
    """Return the result of a reading call after these writes. `logged` is what it was without them, if that is known.

    A write shows where it names the same thing as the read does (an id, a path), or as a record in the result does.
    It also shows in a list of records, or in a tool's only record, that have its arguments as their fields.
    """
    result = logged
    for write in writes:
        result = _after(write, read, result)
    return result


def _after(write: Call, read: Call, result: Result | None) -> Result | None:
    asked = {leaf for leaf in leaves(read.arguments) if _is_key(leaf)}
    new = {name: value for name, value in write.arguments.items() if not (_is_key(value) and value in asked)}
    names_the_same = len(new) < len(write.arguments)
    if result is None or result.data is None:
        if not (names_the_same and new):
            return result
        earlier = [result.text] if result and not result.error else []
        return Result(read.name, "\n".join([*earlier, *map(str, leaves(new))]))

    data = thaw(result.data)
    same = [record for record in _records(data) if _is_about(write, record)]
    if same:
        same[0].update({name: value for name, value in write.arguments.items() if value not in same[0].values()})
    elif isinstance(data, dict) and (names_the_same or (not read.arguments and new.keys() <= data.keys())):
        data.update(new)
    elif isinstance(data, list) and data and isinstance(data[-1], dict) and _has_its_fields(write, data[-1]):
        data.append(data[-1] | thaw(write.arguments))
    if data == result.data:
        return result
    return Result(read.name, json.dumps(data, ensure_ascii=False), data)


def _is_key(value: Any) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool) and value != "" and not is_prose(value)


def _records(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict):
        yield data
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _records(item)


def _is_about(write: Call, record: Mapping[str, Any]) -> bool:
    """Whether the write has the record's own id."""
    ids = [value for name, value in write.arguments.items() if _is_id(name) and _is_key(value)]
    own = next((value for name, value in record.items() if _is_id(name)), None)
    return own is not None and own in ids


def _is_id(name: Any) -> bool:
    return str(name).strip("_").lower().endswith("id")


def _has_its_fields(write: Call, record: Mapping[str, Any]) -> bool:
    shared = write.arguments.keys() & record.keys()
    return bool(shared) and 2 * len(shared) >= len(write.arguments)
