"""`--param`: a user's own fields in a request."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from gatebench.errors import InputError
from gatebench.text import words
from gatebench.values.frozen import freeze, too_deep

_RESERVED = {
    "replace the model": {"model", "models"},
    "replace the messages": {
        *("messages", "input", "contents", "prompt", "system", "instructions", "system_instruction"),
        *("previous_response_id", "conversation", "cached_content"),
    },
    "replace the tools": {"tools", "functions", "automatic_function_calling"},
    "change how the reply arrives": {
        *("stream", "stream_options", "background", "http_options", "should_return_http_response"),
    },
    "make the stored temperature untrue; use --temperature": {"temperature"},
}


def parse_params(texts: Sequence[str]) -> dict[str, Any]:
    """From each KEY=JSON to its key and value. Raises InputError."""
    params: dict[str, Any] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise InputError(f"--param {text!r} is not KEY=JSON; write it like --param seed=7")
        if key in params:
            raise InputError(f"--param {key!r} is given twice; keep one")
        try:
            params[key] = json.loads(value)
        except (ValueError, RecursionError):
            raise InputError(
                f"the value of --param {key!r} is not JSON; "
                "text needs quotes that the shell keeps, as in --param 'reasoning_effort=\"low\"'"
            ) from None
    return dict(checked_params(params))


def checked_params(params: Mapping[str, Any]) -> Mapping[str, Any]:
    """A frozen copy. Raises InputError for one that is not JSON, or would change what is being measured."""
    for key, value in params.items():
        if not (isinstance(key, str) and _is_json(value)):
            raise InputError(f"the value of --param {key!r} is not JSON; give plain text, numbers, lists and objects")
        harm = next((harm for harm, keys in _RESERVED.items() if snake_case(key) in keys), None)
        if harm and not (key == "stream" and value is False):
            raise InputError(f"--param {key!r} is not allowed: it would {harm}")
    frozen: Mapping[str, Any] = freeze(params)
    return frozen


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value, allow_nan=False, sort_keys=True)
    except (TypeError, ValueError, RecursionError):
        return False
    return not too_deep(value)


def snake_case(key: str) -> str:
    """Gemini takes each key in two spellings."""
    return "_".join(words(key))


def merged(body: Mapping[str, Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """Objects are merged too, so that `text={"verbosity": "low"}` leaves the answer's schema in place."""
    return dict(body) | {
        key: merged(body[key], value) if isinstance(value, dict) and isinstance(body.get(key), dict) else value
        for key, value in params.items()
    }
