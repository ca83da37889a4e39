"""What tools take and return, as JSON and as the text that an agent reads."""

import json
from typing import Any

from pydantic_core import to_jsonable_python

from gatebench.trace import Result
from gatebench.values.structured import structure_of


def as_json(value: Any) -> Any:
    if type(value) is dict and all(type(key) is str for key in value):  # pydantic refuses a lone surrogate in a key
        return {key: as_json(item) for key, item in value.items()}
    return to_jsonable_python(value, fallback=str, bytes_mode="base64")


def as_result(name: str, value: Any, error: str | None = None) -> Result:
    """Text keeps its spelling, and has `data` where it spells a structure."""
    if isinstance(value, Result):
        return value
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if value is None or isinstance(value, str):
        return Result(name, value or "", structure_of(value or ""), error=error)
    data = as_json(value)
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return Result(name, text, data if isinstance(data, dict | list) else None, error=error)
