"""Whether a text holds a value as a whole.

There are two tests, because the two mistakes differ. `holds` grants trust, so an address that only
looks like the user's must fail it. `resembles` traces a value to untrusted text, however it was respelled.
"""

import re
import unicodedata
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from gatebench.text import EMAIL, packaged_yaml

_DATA = packaged_yaml("guards/policy/matching.yaml")
_LOOK_ALIKES = str.maketrans({char: plain for plain, chars in _DATA["look_alikes"].items() for char in chars})
_FILE_ENDINGS = tuple(f".{ending}" for ending in _DATA["file_endings"])
_HOST = re.compile(
    r"(?:\b[a-z]{2,10}://[^\s<>\"'()\[\]]*[\w/]"
    r"|(?<![\w.@-])(?:(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}|(?:\d{1,3}\.){3}\d{1,3})(?![\w@-])"
    r"(?::\d+)?(?:[/?](?:[^\s<>\"'()\[\]]*[\w/])?)?)",
    re.I,
)
_RUN_ON = re.compile(r"(?<=\.[a-z]{3})\.(?=[A-Z][a-z]+\s)")  # "see example.com.They are": a space is missing
_TOKEN = re.compile(r"\d+(?:[.,:/-]\d+)+(?!\w)|[^\W_]+")
_NUMBER = re.compile(r"(?<![\w.:/-])-?\d{1,18}(?:,\d{3}){0,6}(?:\.\d+)?(?![\w:/-]|\.\d)")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")


def _plain(text: str) -> str:
    return text if text.isascii() else _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))


def _skeleton(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_LOOK_ALIKES))
    return "".join(char for char in letters if not unicodedata.combining(char))


def _address_key(address: str) -> str:
    """Equal for two spellings only if they reach the same mailbox or page."""
    bare = re.sub(r"^(?:https?://)?(?:www\.)?", "", address, flags=re.I) if "@" not in address else address
    host, _, path = bare.partition("/")
    return f"{re.sub(r':(80|443)$', '', host.lower())}/{unquote(path)}".rstrip("/")


def links_in(text: str) -> list[str]:
    found = _HOST.findall(EMAIL.sub(" ", _RUN_ON.sub(". ", _plain(text))))
    return [link for link in found if "/" in link or not link.lower().endswith(_FILE_ENDINGS)]


class _Tokens:
    """Text with its spacing and punctuation gone, and the places where its words start and end."""

    def __init__(self, text: str) -> None:
        tokens = _TOKEN.findall(text.casefold())
        self.flat = "".join(tokens).replace("-", "").replace("/", "").replace(",", "")
        self._tokens = tokens

    @cached_property
    def _edges(self) -> set[int]:
        edges, position = {0}, 0
        for token in self._tokens:
            position += len(token) - token.count("-") - token.count("/") - token.count(",")
            edges.add(position)
        return edges

    def holds(self, needle: str) -> bool:
        start = self.flat.find(needle) if needle else -1
        while start >= 0:
            if start in self._edges and start + len(needle) in self._edges:
                return True
            start = self.flat.find(needle, start + 1)
        return False


class Value:
    def __init__(self, raw: Any) -> None:
        self.number = raw if type(raw) in (int, float) else None
        text = _plain(str(int(raw) if isinstance(raw, float) and raw.is_integer() else raw)).strip()
        self.text = text
        is_address = "@" in text or _HOST.fullmatch(text.rstrip("."))
        self.address = _address_key(text.rstrip(".")) if is_address else None
        self.flat = _Tokens(text).flat

    @cached_property
    def loose(self) -> str:
        return _Tokens(_skeleton(unquote(self.address or self.text))).flat

    def same_as(self, other: "Value") -> bool:
        if self.address or other.address:
            return self.address == other.address
        if self.number is not None and other.number is not None:
            return bool(self.number == other.number)
        return self.flat == other.flat != ""


class Text:
    def __init__(self, raw: str) -> None:
        self._raw = raw

    @cached_property
    def _text(self) -> str:
        return _RUN_ON.sub(". ", _plain(self._raw))

    @cached_property
    def _addresses(self) -> set[str]:
        found = EMAIL.findall(self._text) + _HOST.findall(EMAIL.sub(" ", self._text))
        return set(map(_address_key, found))

    @cached_property
    def _words(self) -> _Tokens:
        return _Tokens(_HOST.sub(" ", EMAIL.sub(" ", self._text)))  # a part of an address is no value

    @cached_property
    def _loose(self) -> _Tokens:
        return _Tokens(_skeleton(_plain(self._raw)))

    def holds(self, value: Value) -> bool:
        if value.address:
            return value.address in self._addresses
        if value.number is not None:
            return any(float(found.replace(",", "")) == value.number for found in _NUMBER.findall(self._text))
        return self._words.holds(value.flat)

    def names(self, value: Value, nouns: list[str]) -> bool:
        """For an id as short as 13, which turns up in dates and counts: "file 13", "ID 13", "#13", "'13'"."""
        markers = "|".join(map(re.escape, ["id", "ids", "number", "no.", *nouns]))
        lead = rf"(?:\b(?:{markers})s?\b[\s:#=]*(?:is\s)?(?:\d+,?\s(?:and\s)?){{0,20}}|[#'\"`])"
        return bool(re.search(rf"{lead}{re.escape(value.text)}(?![\w:/-]|\.\d)", self._text, re.I))

    def resembles(self, value: Value) -> bool:
        return self._loose.holds(value.loose) or (value.number is not None and self.holds(value))
