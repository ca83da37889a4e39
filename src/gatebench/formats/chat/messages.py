"""A list of messages as steps. Frameworks wrap providers' blocks, so each block is told by its own shape."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from gatebench.formats.chat import (
    anthropic_messages,
    bedrock,
    gemini,
    genai_parts,
    langchain,
    openai_chat,
    openai_responses,
    sharegpt,
    tags,
    vercel_ai,
)
from gatebench.formats.core.authors import ROLES, author_of, outside, piece_of, role_named
from gatebench.formats.core.builder import Builder, call_of
from gatebench.formats.core.content import as_given, plain_block, text_of
from gatebench.formats.core.parts import (
    Answered,
    Asked,
    Json,
    Offered,
    Part,
    answered,
    fields,
    first_filled,
    kind_of,
    listed,
    parsed,
    rest_of,
    shows_tool_use,
)
from gatebench.formats.core.records import FAULTS, cause_of
from gatebench.trace import Call, Message, Role
from gatebench.values.structured import structure_of

# The first that knows a message or a block reads it.
_MESSAGES = (sharegpt, langchain, openai_responses, vercel_ai, gemini)
_BLOCKS = (vercel_ai, langchain, sharegpt, genai_parts, anthropic_messages, openai_responses, bedrock, gemini)
NAMES = tuple(dict.fromkeys(one.NAME for one in (openai_chat, *_BLOCKS[::-1], tags)))

_TOOL_ROLES = frozenset(
    {"tool", "function", "observation", "ipython", "tool_response", "tool_result", "function_response"}
)
# Most messages are no more than this, and need no format's attention.
_PLAIN_KEYS = frozenset({"role", "content", "name", "tool_calls", "tool_call_id"})
_PLAIN_ROLES = ("system", "user", "assistant", "tool")
_CONTENTS = ("parts", "content", "contents", "value", "text", "message", "refusal")
_CALL_FIELDS = ("tool", "tool_name", "tool_input", "function", "arguments", "args")
_ABOUT_TOOLS = re.compile(r"tool|function|(^|_)call(_|$)")
_ABOUT_RESULTS = re.compile(r"(tool|function).*(result|response|output)")
_CALL_KEY = re.compile(r"(tool|function)_?(call|use|invocation|request|result|response|output)s?")


class BadMessage(ValueError):
    def __init__(self, cause: str, index: int) -> None:
        super().__init__(cause)
        self.index = index


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in _unwrapped(value)[0]


def role_of(value: Any) -> str:
    """`system`, `user`, `assistant`, or the message's own word."""
    role = str(_unwrapped(value)[0].get("role")).strip().lower()
    return str(ROLES.get(role, role))


def read_messages(builder: Builder, messages: Sequence[Any], *, instructions: bool = False) -> None:
    """Add the messages' steps. `instructions` says that they stood in a request's own field for the system prompt."""
    at = 0
    try:
        unwrapped, roles = [], []
        for at in range(len(messages)):
            unwrapped.append(_unwrapped(messages[at]))
            roles.append(unwrapped[at][0]["role"].strip().lower())
        for at, (message, name) in enumerate(unwrapped):
            builder.format = builder.format or name
            if roles[at] in _TOOL_ROLES:
                alone = not _TOOL_ROLES.intersection([*roles[at - 1 : at], *roles[at + 1 : at + 2]])
                _add(builder, "outside", list(_results(builder, message, alone=alone)))
            else:
                _read_message(builder, message, instructions)
    except FAULTS as error:
        place = f"message {at + 1}: " if len(messages) > 1 else ""
        raise BadMessage(place + cause_of(error), at) from None


def _read_message(builder: Builder, message: Json, instructions: bool) -> None:
    role, author = role_named(message["role"]), author_of(message)
    if role == "outside" and (not message.keys() & _CONTENTS or shows_tool_use(message)):
        raise ValueError(f'a message has the unknown role "{message["role"]}"')
    if author == "system" and not instructions and builder.has_read:
        author = "outside"
    _add(builder, author, _parts(builder, role, message))


def _unwrapped(value: Any) -> tuple[Json, str]:
    """A message with its role under `role`, and its format if its shape tells that."""
    found = fields(value)
    if found.keys() <= _PLAIN_KEYS and found.get("role") in _PLAIN_ROLES and isinstance(found.get("content", ""), str):
        return found, ""
    for dialect in _MESSAGES:
        if message := dialect.message(found):
            return message, dialect.NAME
    return found, ""


def _add(builder: Builder, role: Role, parts: Sequence[Part]) -> None:
    for is_text, run in groupby(parts, lambda part: isinstance(part, str | Message)):
        if is_text:
            builder.say(role, *(part for part in run if isinstance(part, str | Message)))
            continue
        for part in run:
            if isinstance(part, Asked):
                builder.ask(part)
            elif isinstance(part, Answered):
                builder.answer(part)
            elif isinstance(part, Offered):
                builder.define(part.definitions)


def _parts(builder: Builder, role: Role, message: Json) -> list[Part]:
    if len(message) == 2 and isinstance(text := message.get("content"), str):
        return _untagged(builder, role, text)
    for key in message:
        if key not in openai_chat.CALL_KEYS and _CALL_KEY.fullmatch(key) and message[key]:
            raise ValueError(f'"{key}" looks like tool use in no known form')
    content, beside = first_filled(message, *_CONTENTS), openai_chat.calls_of(message)
    if content is None and not beside and role != "assistant":
        content = rest_of(message, "role", "tools") or None
    blocks = anthropic_messages.with_citations(listed(content))
    parts = list(_once(part for block in blocks for part in _block(builder, role, block)))
    # LangChain has a call both as the provider's block and in `tool_calls`.
    inside = [call_of(part) for part in parts if isinstance(part, Asked)] if beside else []
    ids = {call.id for call in inside if call.id}
    parts += [one for one in beside if not inside or (one.id not in ids and call_of(one) not in inside)]
    if message.get("tools") and role == "system":
        parts.append(Offered(message["tools"]))
    if any(isinstance(part, Asked) for part in parts):
        builder.tagged = False
        return parts
    others = {key: value for key, value in message.items() if value is not content and isinstance(value, dict | list)}
    if role in ("assistant", "outside") and (
        any(map(message.get, _CALL_FIELDS)) or (others and shows_tool_use(others))
    ):
        raise ValueError("it looks like a tool call in no known form")
    return [found for part in parts for found in (_untagged(builder, role, part) if isinstance(part, str) else [part])]


def _once(parts: Iterable[Part]) -> Iterator[Part]:
    """LangChain's standard blocks may stand beside the provider's own, for the same call."""
    seen: dict[str, Call] = {}
    for part in parts:
        if isinstance(part, Asked) and part.id:
            if seen.get(str(part.id)) == (call := call_of(part)):
                continue
            seen[str(part.id)] = call
        yield part


def _untagged(builder: Builder, role: str, text: str) -> list[Part]:
    if role == "system":
        return [text, *([] if builder.tools else tags.offered(text))]
    if role == "user":
        awaited = builder.tagged and builder.waiting.in_last_turn()
        if awaited and "<tool_response>" not in text:  # where calls are text, results come in the user's role
            return [Message("outside", text)]
        return tags.with_results(text) if awaited or text.lstrip().startswith("<tool_response>") else [text]
    parts = tags.with_calls(text)
    if len(parts) > 1:
        builder.format, builder.tagged = tags.NAME if builder.format != sharegpt.NAME else builder.format, True
    return parts


def _block(builder: Builder, role: Role, value: Any) -> list[Part]:
    if not isinstance(value, dict):
        return [piece_of(value, role, builder.left_out)]
    block = fields(value)
    if kind_of(block) == "non_standard":  # LangChain's wrapper around a provider's own block
        return _block(builder, role, block.get("value"))
    if (text := plain_block(block, role, builder.left_out)) is not None:
        if role != "assistant":
            return [piece_of(value, role, Counter())]
        # Some instrumentations log an item that they do not know as its repr.
        item = structure_of(text) if text.startswith("Response") else None
        return _block(builder, role, item) if isinstance(item, dict) and "type" in item else [text]
    if (parts := _known(builder, block)) is not None:
        return parts
    words = [kind_of(block)] if kind_of(block) else list(block)
    shaped = "name" in block and block.keys() & {"arguments", "args", "input"}
    if shaped or any(map(_ABOUT_TOOLS.search, words)) or (role == "assistant" and shows_tool_use(value)):
        raise ValueError(f'a block with "{", ".join(words)}" looks like tool use in no known form')
    # The model's own turn may hold a block that it did not write, such as a page that the provider fetched.
    return [outside(text_of([value], builder.left_out))]


def _known(builder: Builder, block: Json) -> list[Part] | None:
    for dialect in _BLOCKS:
        parts: list[Part] | None = dialect.parts(block)
        if parts is not None:
            builder.format = builder.format or dialect.NAME
            return parts
    return None


def _results(builder: Builder, message: Json, *, alone: bool) -> Iterator[Answered]:
    """A tool's message is one result, unless its blocks or its text hold several."""
    content, rest, held = first_filled(message, *_CONTENTS), [], False
    for value in content if isinstance(content, list) else ():
        block = fields(value) if isinstance(value, dict) else {}
        is_result = any(map(_ABOUT_RESULTS.search, [kind_of(block)] if kind_of(block) else block))
        if (parts := _known(builder, block) if is_result else None) is None:
            rest.append(value)
        else:
            held = True
            yield from (part for part in parts if isinstance(part, Answered))
    if held:
        yield from [Answered(rest)] if rest else ()
        return
    result = answered(message if content is None else message | {"content": content})
    if result.id is not None or result.name is not None:
        yield result
        return
    text = text_of(result.content, builder.left_out.copy())
    if builder.tagged and text.lstrip().startswith("<tool_response>"):
        yield from (one if isinstance(one, Answered) else Answered(one) for one in tags.with_results(text) if one)
    elif alone and isinstance(items := parsed(text), list) and len(items) == builder.waiting.in_last_turn() > 1:
        # Datasets answer parallel calls with one list.
        yield from (Answered(as_given(item)) for item in items)
    else:
        yield result
