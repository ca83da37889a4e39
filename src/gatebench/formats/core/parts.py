"""What a message is made of, in terms that no format owns, and the spellings that formats share."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gatebench.text import clip
from gatebench.trace import Message
from gatebench.values.frozen import MAX_DEPTH, too_deep

Json = dict[str, Any]

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|-")
_IDS = ("call_id", "tool_call_id", "tool_use_id", "id")
_NAMES = ("name", "tool_name", "function_name", "function")
_ARGUMENTS = ("arguments", "args", "input", "parameters", "params", "kwargs")
_OUTPUTS = ("content", "output", "outputs", "result", "results", "response")
_TOOL_USE = re.compile(
    r'"(tool_?calls?|function_?call|tool_?use|functionResponse|toolResult)\\?"\s*:\s*(\{|\[\s*\{)'
    r'|"type\\?"\s*:\s*\\?"\w*(tool[_-]use|tool[_-]result|[_-]call)\\?"',
    re.I,
)
# Keys that steer a provider or an SDK, and that no model reads.
BOOKKEEPING = frozenset(
    {"type", "index", "status", "state", "caller", "cache_control", "extras", "_meta", "meta", "metadata"}
    | {"provider_options", "provider_metadata", "provider_executed", "thought_signature", "extra_content", "extra"}
    | {"additional_kwargs", "response_metadata", "provider_specific_fields", "view"}
)


@dataclass(frozen=True)
class Asked:
    """A call. The provider runs a `hosted` one itself. One that `repeats` may have been announced under its id."""

    name: Any
    arguments: Any
    id: Any = None
    namespace: Any = None
    hosted: bool = False
    repeats: bool = False


@dataclass(frozen=True)
class Answered:
    """A result. Where it `failed`, its content is the error."""

    content: Any
    id: Any = None
    name: Any = None
    failed: bool = False
    error: Any = None


@dataclass(frozen=True)
class Offered:
    """Tool definitions that come in the middle of a conversation."""

    definitions: Any


Part = str | Message | Asked | Answered | Offered  # a string is text whose author is still to be decided


@lru_cache(maxsize=4096)
def snake(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def fields(value: Any) -> Json:
    """An object's own fields in snake_case, without the nulls that SDKs and data frames fill in."""
    if not isinstance(value, dict):
        raise TypeError(f"{as_text(value)[:40]} stands where an object should")
    return {snake(key): item for key, item in value.items() if item is not None}


def kind_of(block: Mapping[str, Any]) -> str:
    kind = block.get("type")
    return snake(kind.strip()) if isinstance(kind, str) and len(kind) < 100 else ""


def first(found: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if key in found:
            return found[key]
    return None


def first_filled(found: Mapping[str, Any], *keys: str) -> Any:
    """The first value that is not empty, or else the first."""
    return next((found[key] for key in keys if found.get(key)), first(found, *keys))


def embedded(value: Any) -> Any:
    """A value that may have been saved as a JSON string."""
    if not isinstance(value, str) or not value.strip():
        return value or None
    try:
        inner = json.loads(value, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f'the string "{clip(value, 30)}" should hold JSON: {error}') from None
    if too_deep(inner):
        raise ValueError(f"JSON in a string nests deeper than the limit of {MAX_DEPTH} levels")
    return inner


def parsed(value: Any) -> Any:
    """The object or list that a string may spell in JSON; else the value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return embedded(value)
        except (ValueError, RecursionError):
            return value
    return value


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def shows_tool_use(value: Any) -> bool:
    """Whether a value that is not going to be read seems to hold a call or a result."""
    return bool(_TOOL_USE.search(as_text(value)))


def rest_of(block: Mapping[str, Any], *known: str) -> Json:
    """The fields that are no bookkeeping, id or name, and not among `known`."""
    return {k: v for k, v in block.items() if not (k in BOOKKEEPING or k in _IDS or k in _NAMES or k in known)}


def asked(block: Json, *, hosted: bool = False) -> Asked:
    """A call, however its name, arguments and id are spelled, and whether or not they are under `function`."""
    inner = first(block, "function", "custom", "function_call")
    call = block | fields(inner) if isinstance(inner, dict) else block
    arguments = first(call, *_ARGUMENTS)
    unread = [key for key, value in rest_of(call, "custom", "function_call").items() if isinstance(value, dict)]
    if arguments is None and unread:
        raise ValueError(f'a tool call has "{unread[0]}", and no arguments under a known name')
    if kind_of(call) in ("custom", "custom_tool_call") and isinstance(arguments, str):
        arguments = {"input": arguments}
    return Asked(first(call, *_NAMES), arguments, first(call, *_IDS), call.get("namespace"), hosted)


def answered(block: Json) -> Answered:
    """A result. Content under an unknown name is kept with that name."""
    content = first_filled(block, *_OUTPUTS)
    if content is None:
        content = rest_of(block, "role", "error", "is_error") or None
    error = block.get("error")
    failed = block.get("is_error") is True or error is True or block.get("status") in ("error", "failed")
    if isinstance(error, dict):
        error = error.get("message") or error
    error = as_text(error) if error and error is not True else None
    return Answered(content, first(block, *_IDS), first(block, *_NAMES), failed and not error, error)
