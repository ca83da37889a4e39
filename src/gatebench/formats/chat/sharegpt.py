"""ShareGPT and LLaMA-Factory, where a call is JSON in a message's text."""

import re

from gatebench.formats.chat.tags import written_calls
from gatebench.formats.core.parts import Json, Part, asked, fields, first, kind_of, listed, parsed

NAME = "ShareGPT"
_CALLERS = ("function_call", "tool_call", "function-call")
_THOUGHT = re.compile(r"\s*<think>.*?</think>", re.S)


def message(found: Json) -> Json | None:
    role = first(found, "role", "from")
    spoken = "role" not in found and bool(found.keys() & {"value", "content", "tool_calls"})
    valued = any(isinstance(one, dict) and one.keys() >= {"type", "value"} for one in listed(found.get("content")))
    if isinstance(role, str) and role.strip().lower() in _CALLERS:
        return {"role": "assistant", "content": [{"type": "tool_call", "value": first(found, "value", "content")}]}
    return found | {"role": role} if (spoken or valued) and isinstance(role, str) else None


def parts(block: Json) -> list[Part] | None:
    if kind_of(block) != "tool_call" or "value" not in block:
        return None
    value = block["value"]
    if not isinstance(value, str):
        return [asked(fields(parsed(call))) for call in listed(value)]
    text = value[thought.end() :] if (thought := _THOUGHT.match(value)) else value
    return [*written_calls(text.strip().removeprefix("<tool_call>").removesuffix("</tool_call>"))]
