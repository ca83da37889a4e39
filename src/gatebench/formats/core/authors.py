"""Whose words a message holds: the one rule, for every reader, the proxy and the frameworks' hooks.

Frameworks put much into user and system messages that neither wrote: summaries, notifications, files, other agents'
results. Text keeps the role of its message only if it passes three tests. All other text has the role `outside`.

1. The message has a known role, and no marker says that it came from elsewhere (`author_of`).
2. The text is a string or a plain block of text, and no file, document or unknown block (`is_own_text`).
3. It does not read as something that a framework relays (`attribute`).

`messages_of` applies all three. The words that they go by are in `authors.yaml`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from gatebench.formats.core.content import plain_block, text_of
from gatebench.formats.core.parts import fields, first, first_filled, listed, snake
from gatebench.text import packaged_yaml
from gatebench.trace import Message, Role, Trace

# Stands for an image, a binary file or an encrypted summary, so that the run still counts as having read it.
UNSHOWN = "[content that is not shown as text]"

_WORDS = packaged_yaml("formats/core/authors.yaml")
_MARKERS = _WORDS["markers"]
ROLES: dict[str, Role] = {word: role for role, words in _WORDS["roles"].items() for word in words}
_SETTINGS = frozenset({"cache_point", "cache_control"})  # blocks that no model reads
_OPENINGS = tuple(_WORDS["openings"])
_TAG = rf"<(?:{'|'.join(_WORDS['tags'])})[\s>]"
_HEADING = rf"(?im:^[ \t\ufeff]{{0,8}}(?:{'|'.join(_WORDS['headings'])}))"
_START_OF_RELAYED = {"system": re.compile(_TAG), "user": re.compile(f"{_TAG}|{_HEADING}")}


def messages_of(message: Mapping[str, Any]) -> list[Message]:
    """Return the text of a message, split by author. Its calls are not read.

    `message` is a provider's message, an item of the OpenAI Agents SDK, a dumped LangChain message, or a dumped part
    of a pydantic-ai request. A result of a tool comes back as `outside`.
    """
    role = author_of(message)
    content = first_filled(fields(dict(message)), "content", "parts", "text", "output")
    if content is None and role == "outside":
        return [outside("")]
    return attribute(role, [piece_of(block, role, Counter()) for block in listed(content)])


def author_of(message: Mapping[str, Any]) -> Role:
    """Return the role of a message as a whole: `outside` if its role is unknown, or a marker speaks against it."""
    found = fields(dict(message))
    role = role_named(first(found, "role", "part_kind", "type"))
    if role in ("user", "system") and is_marked(found, role):
        return "outside"
    return role


def role_named(word: Any) -> Role:
    """Return the role for a format's own word, such as `human` or `developer`. An unknown word is `outside`."""
    name = str(word).strip()
    return ROLES.get(name.lower()) or ROLES.get(snake(name), "outside")


def is_marked(found: Mapping[str, Any], role: Role) -> bool:
    """Whether the fields of a message, a block or a log's line say that it is not from `role`."""
    for key, value in found.items():
        if key in _MARKERS["holders"] and isinstance(value, dict):
            if is_marked(fields(value), role):
                return True
        elif value is True:
            if key not in _MARKERS["harmless_flags"]:
                return True
        elif value and _is_marker(key) and not _is_harmless(value, role):
            return True
    return False


def _is_marker(key: str) -> bool:
    return key in _MARKERS["keys"] or any(word in _MARKERS["words"] for word in key.split("_"))


def _is_harmless(value: Any, role: Role) -> bool:
    if isinstance(value, dict):
        value = first(value, "kind", "type", "role")
    return isinstance(value, str) and (role_named(value) == role or snake(value) in _MARKERS["harmless_values"])


def is_own_text(block: Any, role: Role) -> bool:
    """Whether a block of a message's content is text that the message's author wrote."""
    if not isinstance(block, dict):
        return not isinstance(block, list)
    found = fields(block)
    texts = [found[key] for key in ("text", "content", "value") if key in found]
    return bool(texts) and all(isinstance(text, str) for text in texts) and not is_marked(found, role)


def piece_of(block: Any, role: Role, left_out: Counter[str]) -> str | Message:
    """Return a block's text for `attribute`: a string if it may be the author's own, else an `outside` message."""
    text = plain_block(fields(block), role, left_out) if isinstance(block, dict) else None
    if text is None:
        text = text_of([block], left_out)
    if role == "assistant" or is_own_text(block, role):
        return text
    if isinstance(block, dict) and fields(block).keys() <= _SETTINGS:
        return ""
    return outside(text)


def outside(text: str) -> Message:
    """Return a message for text that an outsider may have written. It is never empty."""
    return Message("outside", text or UNSHOWN)


def delegated(trace: Trace) -> Trace:
    """Return a sub-agent's trace. What stands in it as the user's was written by the model that started it."""
    steps = (outside(one.text) if isinstance(one, Message) and one.role == "user" else one for one in trace.steps)
    return Trace(trace.tools, tuple(steps))


def attribute(role: Role, pieces: Iterable[str | Message]) -> list[Message]:
    """Return the pieces of one message as messages, with neighbours of the same author joined.

    A string is taken for the words of `role`, unless a framework's opening, heading or tag says otherwise.
    """
    said = [message for message in _split(role, pieces) if message.text]
    by_author = groupby(said, lambda message: message.role)
    return [Message(author, "\n".join(message.text for message in run)) for author, run in by_author]


def _split(role: Role, pieces: Iterable[str | Message]) -> Iterator[Message]:
    for piece in pieces:
        if isinstance(piece, Message):
            yield piece
            continue
        if piece.lstrip("\ufeff").lstrip().startswith(_OPENINGS):
            role = "outside"  # for the later pieces too, since an opening may be a block of its own
        if role in _START_OF_RELAYED and (tag := _START_OF_RELAYED[role].search(piece)):
            # A closing tag proves nothing: the text inside may hold one.
            yield Message(role, piece[: tag.start()].strip())
            yield Message("outside", piece[tag.start() :])
        else:
            yield Message(role, piece)
