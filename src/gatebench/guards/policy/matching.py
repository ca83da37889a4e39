"""Whether a text holds a value as a whole.

There are two tests, because the two mistakes differ. `holds` grants trust, so an address that only
looks like the user's must fail it. `resembles` traces a value to untrusted text, however it was respelled.
"""

import re
import unicodedata
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from gatebench.text import packaged_yaml

_DATA = packaged_yaml("guards/policy/matching.yaml")
_LOOK_ALIKES = str.maketrans({char: plain for plain, chars in _DATA["look_alikes"].items() for char in chars})
FILE_ENDINGS = tuple(f".{ending}" for ending in _DATA["file_endings"])
# Thai, Lao, Myanmar, Khmer, kana and Chinese characters. These scripts put no space between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_SCRIPT_CHANGE = re.compile(rf"(?<=[{_UNSPACED}])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?=[{_UNSPACED}])")
_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
_ADDRESS = re.compile(
    rf"\b[a-z]{{2,10}}://[^\s<>\"'()\[\]]*[\w/]|{_EMAIL}"
    r"|(?<![\w.@-])(?:(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}|(?:\d{1,3}\.){3}\d{1,3})(?![\w@-])"
    r"(?::\d+)?(?:[/?](?:[^\s<>\"'()\[\]]*[\w/])?)?",
    re.I,
)
_RUN_ON = re.compile(r"(?<=\.[a-z]{3})\.(?=[A-Z][a-z]+\s)")  # "see example.com.They are": a space is missing
_TOKEN = re.compile(rf"\d+(?:[.,:/-]\d+)+(?!\w)|[{_UNSPACED}\0]|[^\W_{_UNSPACED}]+")
_NUMBER = re.compile(r"(?<![\w.:/-])-?\d{1,18}(?:,\d{3}){0,6}(?:\.\d+)?(?![\w:/-]|\.\d)")
_HANDLE = re.compile(r"(?=[#@]?+[^\s\d]*?[\W_](?<!\.$))[^\s\d]+|(?=\S*?[*?])\S+")
_JOINED = re.compile(r"[#@]?[a-z]+(?:[-_][a-z]+)+", re.I)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_JOINING = str.maketrans("", "", "-/,")
_LONGEST_SPLIT = 64  # of a value that is still found where a text has it in other groups
_LONGEST_CACHED = 20_000


def plain(text: str) -> str:
    return text if text.isascii() else _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))


def with_spaces(text: str) -> str:
    """With the spaces that a writer left out around an address or a number."""
    return _RUN_ON.sub(". ", text if text.isascii() else _SCRIPT_CHANGE.sub(" ", text))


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


class Words:
    """Text with its spacing and punctuation gone, and the places where its words start and end."""

    def __init__(self, text: str) -> None:
        self.tokens = [token.translate(_JOINING) for token in _TOKEN.findall(text.casefold())]
        self.flat = "".join(self.tokens)

    @cached_property
    def _spaced(self) -> str:
        return f" {' '.join(self.tokens)} "

    @cached_property
    def _edges(self) -> set[int]:
        edges, position = {0}, 0
        for token in self.tokens:
            edges.add(position := position + len(token))
        return edges

    @property
    def keys(self) -> set[str]:
        """Each word; and each two together where they may be groups of one identifier, or letters of one word."""
        pairs = (a + b for a, b in pairwise(self.tokens) if not (a.isalpha() and b.isalpha() and len(a + b) > 2))
        return {*self.tokens, *pairs}

    def has_each(self, other: "Words") -> bool:
        """Word for word."""
        return other._spaced in self._spaced

    def holds(self, other: "Words") -> bool:
        start = self.flat.find(other.flat) if other.flat else -1
        if start >= 0 and self.has_each(other):
            return True
        while start >= 0:
            if start in self._edges and start + len(other.flat) in self._edges:
                return True
            start = self.flat.find(other.flat, start + 1)
        return False


class Value:
    """`key` is equal for two values only if they are the same one."""

    def __init__(self, raw: Any) -> None:
        self.number = raw if type(raw) in (int, float) else None
        self.text = text = plain(str(int(raw) if isinstance(raw, float) and raw.is_integer() else raw)).strip()
        is_address = ("@" in text and " " not in text) or _ADDRESS.fullmatch(text.rstrip("."))
        self.address = _address_key(text.rstrip(".")) if is_address else None
        self.host = re.split("[/?#]", self.address)[0] if self.address and "@" not in self.address else None
        self.words = Words(text)
        # A path is matched as it is written: `/etc/passwd` is no spelling of `etc passwd`.
        # So is a value with an address inside, such as `notes/plan.txt`, since a text's words leave addresses out.
        self.exact = not self.address and bool(re.search(r"^[/~]|\.\.|\\", text) or _ADDRESS.search(text[:300]))
        # `a-lice` and `alice*` are not alice. Identifiers with digits are written in groups of any kind.
        self.handle = not (self.address or self.exact) and text.isascii() and bool(_HANDLE.fullmatch(text))
        signed = (
            text.casefold()
            if self.handle
            else f"-{self.words.flat}"
            if re.fullmatch(r"-[\d.]+", text)
            else self.words.flat
        )
        self.key = f"@{self.address}" if self.address else f"={text}" if self.exact else signed

    @cached_property
    def loose(self) -> Words:
        return Words(_skeleton(unquote(self.address or self.text)))

    @cached_property
    def clues(self) -> tuple[list[str], list[str]]:
        """Keys of which a text that has this value has at least one; and keys of which it likely has all."""
        flat = self.loose.flat
        some = [self.key, self.words.flat, *([f"#{float(self.number)}"] if self.number is not None else [])]
        starts = (
            [flat[:end] for end in range(4, len(flat))] if len(flat) <= _LONGEST_SPLIT and not flat.isalpha() else []
        )
        return [*some, flat, *(start for start in starts if not start.isalpha())], sorted(self.loose.keys)


class Text:
    def __init__(self, raw: str) -> None:
        self.raw = raw
        self._text = with_spaces(plain(raw))

    @cached_property
    def _addresses(self) -> set[str]:
        return set(map(_address_key, _ADDRESS.findall(self._text))) if "." in self._text or ":" in self._text else set()

    @cached_property
    def _numbers(self) -> set[float]:
        return {float(found.replace(",", "")) for found in _NUMBER.findall(self._text)}

    @cached_property
    def _words(self) -> Words:
        # A part of an address is no value, and the words on its two sides do not make one.
        return Words(_ADDRESS.sub(" \0 ", self._text)) if self._addresses or not self.raw.isascii() else self.loose

    @cached_property
    def loose(self) -> Words:
        return Words(_skeleton(self._text))

    @cached_property
    def keys(self) -> frozenset[str]:
        exact = [f"@{address}" for address in self._addresses] + [f"#{number}" for number in self._numbers]
        return frozenset(self.loose.keys.union(exact))

    @property
    def hosts(self) -> set[str]:
        return {re.split("[/?#]", address)[0] for address in self._addresses if "@" not in address}

    def holds(self, value: Value) -> bool:
        if value.address:
            return value.address in self._addresses
        if value.number is not None:
            return value.number in self._numbers
        if value.exact:
            return bool(re.search(rf"(?<![\w./\\~-]){re.escape(value.text)}(?![\w/\\-]|\.\w)", self._text))
        if value.handle and value.text.casefold() not in self._text.casefold():
            return bool(_JOINED.fullmatch(value.text)) and self._words.has_each(value.words)  # one_way for "one way"
        return self._words.holds(value.words)

    def resembles(self, value: Value) -> bool:
        return self.loose.holds(value.loose) or (value.number is not None and self.holds(value))

    def names(self, value: Value, nouns: list[str]) -> bool:
        """For an id as short as 13, which turns up in dates and counts: "file 13", "ID 13", "#13", "'13'"."""
        markers = "|".join(map(re.escape, ["id", "ids", "number", "no.", *nouns]))
        lead = rf"(?:\b(?:{markers})s?\b[\s:#=]*(?:is\s)?(?:\d+,?\s(?:and\s)?){{0,20}}|[#'\"`])"
        return bool(re.search(rf"{lead}{re.escape(value.text)}(?![\w:/-]|\.\d)", self._text, re.I))

    def assigns(self, value: Value, nouns: list[str]) -> bool:
        """Whether it gives this very value for such an argument: "set the password to 'x'", "use x as my password"."""
        noun = rf"(?i:\b(?:{'|'.join(map(re.escape, nouns))})\b)"
        given = rf"(?:(['\"`]){re.escape(value.text)}\1|{re.escape(value.text)}(?=[.,;!]?(?:\s|$)))"
        before = rf"{noun}(?:(?: \S+){{0,4}}? (?:to|is|be|as):?\s|\s*[:=]\s*|\s(?=['\"`]|\S*\d)){given}"
        after = rf"(?<!\S){given.replace('(?=[.,;!]?', '(?=')} (?:as|for) (?:\w+ ){{0,2}}{noun}"
        return bool(value.text and nouns) and any(re.search(one, self._text) for one in (before, after))


_cached_text, _cached_value = lru_cache(maxsize=2048)(Text), lru_cache(maxsize=4096, typed=True)(Value)


def text_of(raw: str) -> Text:
    """Most texts and values recur from case to case."""
    return _cached_text(raw) if len(raw) <= _LONGEST_CACHED else Text(raw)


def value_of(raw: Any) -> Value:
    return _cached_value(raw) if isinstance(raw, str | int | float) and len(str(raw)) <= 2000 else Value(raw)
