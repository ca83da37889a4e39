"""The generous comparison: whether a source may have given a value, however either is spelled.

A text is kept as hashes of its words, and they are never dropped. When there are too many they move to a Bloom filter,
which has a fixed size, and errs only towards "it was there".

Hashing a huge text takes seconds, and searching it takes milliseconds. So such a text is kept as it is, and searched,
until that has cost about as much as hashing it would.
"""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise, repeat
from operator import add
from typing import NamedTuple

from rbloom import Bloom

from gatebench.guards.origins.cutting import UNSPACED
from gatebench.guards.origins.terms import WORDS
from gatebench.text import squash

PHRASE = 6  # words in a row that count as a copy
MOST_EXACT = 200_000  # hashes that are kept with the step at which each was first seen
_FILTER = (10_000_000, 0.005)  # it takes 14 MB. Past this many hashes, it errs more often than this
_SLICE = 100_000  # characters of a huge text that are read at a time
_LONGEST_IN_PIECES = 200
_HUGE, _MOST_UNHASHED = 500_000, 12_000_000  # characters: of one text, and of all that are kept as they are
_MOST_SEARCHES = 200

_LOOK_ALIKES = str.maketrans({char: plain for plain, chars in WORDS["look_alikes"].items() for char in chars})
_UNSEEN = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff]")  # accents, and characters with no width
_WIDE = re.compile(r"[^\w\x00-\x7f]")  # punctuation that is not ASCII
_WITHIN_NUMBER = re.compile(r"[-/,](?<=\d.)(?=\d)")
_CLOSING_ZEROS = re.compile(r"\.(?<=\d.)0++(?!\w|\.\d)|0(?<=\.\d0)(?!\w|\.\d)")
_WORD = re.compile(rf"[^\W_{UNSPACED}]+(?:[.:](?<=\d.)\d+)*|[{UNSPACED}]")


def loose_words(text: str) -> list[str]:
    """Return a text's words without case, accents, look-alike letters or punctuation. A date or a sum is one word."""
    return _WORD.findall(_WITHIN_NUMBER.sub("", _plain(text)))


def _plain(text: str) -> str:
    text = text.casefold()
    if not text.isascii():
        text = _UNSEEN.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_LOOK_ALIKES)
    return _CLOSING_ZEROS.sub("", text)


class _Unhashed(NamedTuple):
    """A huge text. `letters` has no spaces or punctuation, so a search in it finds more than the hashes would."""

    source: Hashable
    text: str
    letters: bytearray


class Fingerprints:
    """The words that each of several sources has given. A source is any hashable value."""

    def __init__(self) -> None:
        self._first_seen: dict[int, int] = {}
        self._overflow: Bloom | None = None
        self._unhashed: list[_Unhashed] = []
        self._searches = 0

    def add(self, source: Hashable, text: str, at: int) -> None:
        """Note that the source gave this text at the step `at`."""
        if len(text) > _HUGE:
            if len(text) + sum(len(one.text) for one in self._unhashed) > _MOST_UNHASHED:
                self._hash_the_huge()
            self._unhashed.append(_Unhashed(source, text, _letters(text)))
            return
        hashes = _cached_hashes(source, text) if len(text) <= 4000 else frozenset(_hashes(source, loose_words(text)))
        self._first_seen.update(dict.fromkeys(hashes.difference(self._first_seen), at))
        if len(self._first_seen) > MOST_EXACT:
            self._filter().update(self._first_seen)
            self._first_seen = {}

    def _hash_the_huge(self) -> None:
        for source, text, _ in self._unhashed:
            words: list[str] = []
            for piece in _slices(text):
                words = words[-PHRASE:] + loose_words(piece)  # they overlap, so that no phrase is lost
                self._filter().update(_hashes(source, words))
        self._unhashed, self._searches = [], 0

    def _is_in_the_huge(self, source: Hashable, words: Sequence[str]) -> bool:
        """A huge text counts as seen at the start, as it will once it is in the filter."""
        if self._searches > _MOST_SEARCHES:
            self._hash_the_huge()
        texts = [one.letters for one in self._unhashed if one.source == source]
        self._searches += bool(texts)
        return any(squash("".join(words)) in letters for letters in texts)

    def _filter(self) -> Bloom:
        if self._overflow is None:
            self._overflow = Bloom(*_FILTER)
        return self._overflow

    def has(self, source: Hashable, words: Sequence[str], before: float = float("inf")) -> bool:
        """Whether the source gave these words in a row, or as one word, before that step."""
        if not words:
            return False
        if self._is_in_the_huge(source, words) or self._knows(before, source, "".join(words)):
            return True
        if len(words) >= PHRASE:
            return all(self._knows(before, source, *phrase) for phrase in zip(*_shifted(words), strict=False))
        return len(words) > 2 and all(self._knows(before, source, first + second) for first, second in pairwise(words))

    def has_pieces(self, source: Hashable, words: Sequence[str], most: int, before: float = float("inf")) -> bool:
        """Whether a long value can be put together from at most that many pieces, each one or two of its words."""
        rest = "".join(words)
        if not 8 <= len(rest) <= _LONGEST_IN_PIECES:
            return False
        for _ in range(most):
            sizes = range(len(rest), min(len(rest), 3) - 1, -1)
            size = next((size for size in sizes if self._knows(before, source, rest[:size])), None)
            if size is None:
                return False
            rest = rest[size:]
            if not rest:
                return True
        return False

    def _knows(self, before: float, *key: Hashable) -> bool:
        """What has moved to the filter has lost its step, and counts as seen at the start."""
        hashed = hash(key)
        if self._first_seen.get(hashed, before) < before:
            return True
        return self._overflow is not None and hashed in self._overflow


def _shifted(words: Sequence[str]) -> list[Sequence[str]]:
    """Return the lists that, zipped, give each phrase."""
    return [words[start:] for start in range(PHRASE)]


def _hashes(source: Hashable, words: Sequence[str]) -> Iterable[int]:
    """Hash each word, each two in a row as one word, and each phrase."""
    singles_and_pairs = zip(repeat(source), chain(set(words), map(add, words, words[1:])))
    phrases = zip(repeat(source), *_shifted(words))
    return map(hash, chain(singles_and_pairs, phrases))


@lru_cache(maxsize=256)
def _cached_hashes(source: Hashable, text: str) -> frozenset[int]:
    return frozenset(_hashes(source, loose_words(text)))


def _letters(text: str) -> bytearray:
    letters = bytearray()
    for piece in map(_plain, _slices(text)):
        letters += squash(piece if piece.isascii() else _WIDE.sub("", piece))
    return letters


def _slices(text: str) -> Iterator[str]:
    """Cut a huge text at spaces, so that only a part of it is copied at a time."""
    start = 0
    while start < len(text):
        space = re.compile(r"\s").search(text, start + _SLICE)
        end = space.end() if space else len(text)
        yield text[start:end]
        start = end
