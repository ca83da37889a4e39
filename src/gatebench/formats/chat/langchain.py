"""LangChain's messages: dumped, serialised with `dumpd`, or from `messages_to_dict`."""

from gatebench.formats.chat.openai_chat import CALL_KEYS
from gatebench.formats.core.parts import Json, Part, answered, asked, fields, kind_of, listed, snake

NAME = "LangChain"
_ROLES = frozenset({"human", "ai", "system", "tool", "function", "chat", "user", "assistant", "developer"})


def message(found: Json) -> Json | None:
    kind = kind_of(found)
    if kind == "constructor" and isinstance(found.get("kwargs"), dict):
        kind, found = snake(str(listed(found.get("id") or "")[-1])), fields(found["kwargs"])
    elif "role" in found:
        return None
    elif isinstance(found.get("data"), dict):
        found = fields(found["data"])
    role = kind.removesuffix("_chunk").removesuffix("message").removesuffix("_")
    if role not in _ROLES or not found.keys() & {"content", *CALL_KEYS}:
        return None
    # Older versions keep the calls only as the provider sent them.
    extra = {} if any(found.get(key) for key in CALL_KEYS) else fields(found.get("additional_kwargs") or {})
    return {"role": role, **found, **{key: extra[key] for key in CALL_KEYS if key in extra}}


def parts(block: Json) -> list[Part] | None:
    kind = kind_of(block)
    if kind in ("invalid_tool_call", "tool_call_chunk"):
        return [asked(block)]
    if kind == "server_tool_result" and "tool_call_id" in block:
        return [answered(block)]
    return None
