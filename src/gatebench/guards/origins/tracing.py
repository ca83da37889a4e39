"""Where may this value have come from? From any text that has it in some spelling. In doubt, from anywhere.

Nothing here gives trust. `trust.py` asks these questions only to take trust away.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from gatebench.guards.origins.fingerprints import Fingerprints, loose_words
from gatebench.guards.origins.origin import Declared, Kind, Origin
from gatebench.guards.origins.results import Reading, all_fields, listed_field, tools_own_part
from gatebench.guards.origins.texts import Value
from gatebench.trace import Result
from gatebench.values.fields import is_prose

_STORED = "stored"  # the source of all that the agent has stored
_FIELD_END = "\n0end0\n"  # a word between two fields, so that they make no phrase together
_MOST_GROUPS, _MOST_JOINED = 6, 3  # pieces: of an id that a text writes in groups; of a value that a tool joins
_MOST_GIVEN = 1000  # characters of a call's arguments that are kept with its result. Past them, anything may be an echo
_MARKED_ID = re.compile(r"[#'\"`](\w{1,4})\b|,(?<=\d,)\s(?:and\s)?(\d{1,4})\b|and(?<=\d and)\s(\d{1,4})\b")


class Source(NamedTuple):
    """A kind of text that the agent has read.

    Attributes:
        tool: The tool that returned it, or "" for an `outside` message.
        by_outsider: Whether an outsider may have written it.
        is_prose: Whether it is free text, as against names and codes.
    """

    tool: str
    by_outsider: bool
    is_prose: bool


class Tracing:
    """All that the agent of one conversation has read, and all that it has passed to tools."""

    def __init__(self, declared: Declared) -> None:
        self._declared = declared
        self._sources: dict[Source, None] = {}
        self._read = Fingerprints()
        self._stored = Fingerprints()

    def hear_outsider(self, text: str, at: int) -> None:
        """Note a message that is not shown to be the user's or the system's."""
        self._add(Source("", by_outsider=True, is_prose=True), text, at)

    def read(self, result: Result, at: int) -> None:
        """Note a result."""
        tool = result.name
        every_leaf = [leaf for _, leaf in all_fields(result)]
        listed = self._declared.fields.get(tool, {})
        if tool not in self._declared.trusted_tools or (listed and tools_own_part(result, listed) is None):
            self._add_leaves(tool, every_leaf, at, by_outsider=True)
            return
        self._add_leaves(tool, every_leaf, at, by_outsider=False)
        untrusted = [leaf for path, trusted in listed.items() if not trusted for leaf in listed_field(result, path)]
        self._add_leaves(tool, untrusted, at, by_outsider=True)

    def _add_leaves(self, tool: str, leaves: list[Any], at: int, *, by_outsider: bool) -> None:
        texts: dict[bool, list[str]] = {False: [], True: []}
        for leaf in leaves:
            texts[is_prose(leaf)].append(str(leaf))
        for prose, parts in texts.items():
            if parts:
                self._add(Source(tool, by_outsider, prose), _FIELD_END.join(parts), at)

    def _add(self, source: Source, text: str, at: int) -> None:
        self._sources[source] = None
        self._read.add(source, text, at)
        if source.is_prose and Kind.MENTIONED in self._declared.asked_for:
            # "#13", "'13'" and "12 and 13" give an id as clearly as "id 13" does.
            marked = {"id" + "".join(groups) for groups in _MARKED_ID.findall(text)}
            self._read.add(source, _FIELD_END.join(marked), at)

    def note_stored(self, text: str, at: int) -> None:
        """Note what a call may have stored, to know an echo of it in any later result."""
        self._stored.add(_STORED, text, at)

    def is_echo(self, value: Value, reading: Reading) -> bool:
        """Whether a result may have the value only because the agent passed it in, or had stored it.

        The agent may have done so in up to three pieces, for the tool to join.
        """
        words = _words_of(value)
        if _is_made_of(words, reading.given) or (reading.steered and len(reading.given) >= _MOST_GIVEN):
            return True
        stored, before = self._stored, reading.at
        return stored.has(_STORED, words, before) or stored.has_pieces(_STORED, words, _MOST_JOINED, before)

    def outsiders(self, value: Value) -> list[Origin]:
        """Return the untrusted tools whose results have the value, and `outside` if another outsider's text has it."""
        tools = dict.fromkeys(source.tool for source in self._outsiders_with(value))
        return list(dict.fromkeys(map(self._untrusted_origin, tools)))

    def _untrusted_origin(self, tool: str) -> Origin:
        if tool and tool not in self._declared.trusted_tools:
            return Origin(Kind.TOOL, tool)
        return Origin(Kind.OUTSIDE)

    def outsider_gave(self, value: Value, *, before: int) -> bool:
        """Whether an outsider's text had the value before that step."""
        return any(self._outsiders_with(value, before))

    def is_in_untrusted_part(self, value: Value, tool: str) -> bool:
        """Whether the value is in a part of this tool's results that an outsider may have written."""
        return any(source.tool == tool for source in self._outsiders_with(value))

    def is_mentioned(self, value: Value) -> bool:
        """Whether an outsider's free text has the value."""
        return any(source.is_prose for source in self._outsiders_with(value))

    def is_mentioned_as_id(self, value: Value, nouns: Sequence[str]) -> bool:
        """Whether an outsider's free text gives a short value as an id, as in "file 13" or "the id is 13"."""
        leads = [
            [noun + plural, *verb]
            for noun in ("id", "number", "no", *nouns)
            for plural in ("", "s")
            for verb in ((), ("is",))
        ]
        return any(
            self._read.has(source, [*lead, *_words_of(value)])
            for source in self._sources
            if source.by_outsider and source.is_prose
            for lead in leads
        )

    def _outsiders_with(self, value: Value, before: float = float("inf")) -> Iterator[Source]:
        spellings = [_words_of(value), *_decodings(value.text)]
        for source in self._sources:
            if source.by_outsider and any(self._has(source, words, before) for words in spellings):
                yield source

    def _has(self, source: Source, words: Sequence[str], before: float = float("inf")) -> bool:
        if self._read.has(source, words, before):
            return True
        is_id = len(words) == 1 and not words[0].isalpha()
        return is_id and self._read.has_pieces(source, words, _MOST_GROUPS, before)

    def holders(self, piece: str) -> set[Origin]:
        """Return every tool, trusted or not, that gave this piece of text, plain or decoded."""
        spellings = [loose_words(piece), *_decodings(piece)]
        sources = (source for source in self._sources if any(self._has(source, words) for words in spellings))
        return {Origin(Kind.TOOL, source.tool) if source.tool else Origin(Kind.OUTSIDE) for source in sources}


def spellings_of(arguments: str) -> str:
    """Return the loose words of a call's arguments, and of all that they may encode, with a space around each."""
    arguments = arguments[: 2 * _MOST_GIVEN]
    decoded = [word for chunk in arguments.split() for words in _decodings(chunk) for word in words]
    spelled = f" {' '.join([*loose_words(arguments), *decoded])} "
    return spelled.ljust(_MOST_GIVEN) if len(arguments) == 2 * _MOST_GIVEN else spelled[:_MOST_GIVEN]


def _is_made_of(words: Sequence[str], given: str) -> bool:
    """Whether a value stands among some words. One that is too long for chance may be cut from them in pieces."""
    rest = "".join(words)
    if len(rest) < 8:
        return bool(rest) and (f" {' '.join(words)} " in given or f" {rest} " in given)
    letters = given.replace(" ", "")
    for _ in range(_MOST_JOINED):
        size = 0
        while size < len(rest) and rest[: size + 1] in letters:
            size += 1
        rest = rest[size:]
    return not rest


def _words_of(value: Value) -> Sequence[str]:
    """Return a value's loose words. Those of a link are without its scheme and `www.`, which a text may lack."""
    text = value.text
    if value.link:
        text = re.sub(r"(?i)^(?:https?://)?(?:www\.)?", "", text)
    return _short_words(text) if len(text) <= 2000 else loose_words(text)


@lru_cache(maxsize=4096)
def _short_words(text: str) -> Sequence[str]:
    return loose_words(text)


def _decodings(text: str) -> list[list[str]]:
    """Return the words of what a text may encode: in percent signs, backwards, in hexadecimal or in base64."""
    if len(text) < 8 or " " in text:
        return []
    decoded = {unquote(text), text[::-1]}
    with suppress(ValueError):
        decoded.add(bytes.fromhex(text).decode())
    with suppress(ValueError):
        decoded.add(base64.b64decode(text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4), b"-_", True).decode())
    return [loose_words(one) for one in decoded - {text} if one.isprintable()]
