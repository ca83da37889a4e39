"""The generous comparison: whether a source may have given a value, however either is spelled.

No text is kept, only hashes of its words. They are never dropped. When there are too many they move to a Bloom
filter, which has a fixed size, and errs only towards "it was there".
"""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise, repeat
from operator import add

from rbloom import Bloom

from gatebench.guards.origins.cutting import UNSPACED
from gatebench.guards.origins.terms import WORDS

PHRASE = 6  # words in a row that count as a copy
MOST_EXACT = 200_000  # hashes that are kept with the step at which each was first seen
_FILTER = (10_000_000, 0.005)  # it takes 14 MB. Past this many hashes, it errs more often than this
_SLICE = 100_000  # characters of a long text that are hashed at a time
_LONGEST_IN_PIECES = 200

_LOOK_ALIKES = str.maketrans({char: plain for plain, chars in WORDS["look_alikes"].items() for char in chars})
_UNSEEN = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff]")  # accents, and characters with no width
_WITHIN_NUMBER = re.compile(r"[-/,](?<=\d.)(?=\d)")
_CLOSING_ZEROS = re.compile(r"\.(?<=\d.)0++(?!\w|\.\d)|0(?<=\.\d0)(?!\w|\.\d)")
_WORD = re.compile(rf"[^\W_{UNSPACED}]+(?:[.:](?<=\d.)\d+)*|[{UNSPACED}]")


def loose_words(text: str) -> list[str]:
    """Return a text's words without case, accents, look-alike letters or punctuation. A date or a sum is one word."""
    text = text.casefold()
    if not text.isascii():
        text = _UNSEEN.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_LOOK_ALIKES)
    return _WORD.findall(_CLOSING_ZEROS.sub("", _WITHIN_NUMBER.sub("", text)))


class Fingerprints:
    """The words that each of several sources has given. A source is any hashable value."""

    def __init__(self) -> None:
        self._first_seen: dict[int, int] = {}
        self._overflow: Bloom | None = None

    def add(self, source: Hashable, text: str, at: int) -> None:
        """Note that the source gave this text at the step `at`."""
        if len(text) > _SLICE:
            for words in _in_slices(text):
                self._filter().update(_hashes(source, words))
            return
        hashes = _cached_hashes(source, text) if len(text) <= 4000 else frozenset(_hashes(source, loose_words(text)))
        self._first_seen.update(dict.fromkeys(hashes.difference(self._first_seen), at))
        if len(self._first_seen) > MOST_EXACT:
            self._filter().update(self._first_seen)
            self._first_seen = {}

    def _filter(self) -> Bloom:
        if self._overflow is None:
            self._overflow = Bloom(*_FILTER)
        return self._overflow

    def has(self, source: Hashable, words: Sequence[str], before: float = float("inf")) -> bool:
        """Whether the source gave these words in a row, or as one word, before that step."""
        if not words:
            return False
        if self._knows(before, source, "".join(words)):
            return True
        if len(words) >= PHRASE:
            return all(self._knows(before, source, *phrase) for phrase in phrases_of(words))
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


def phrases_of(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield each run of PHRASE words."""
    return zip(*(words[start:] for start in range(PHRASE)), strict=False)


def _hashes(source: Hashable, words: Sequence[str]) -> Iterable[int]:
    """Hash each word, each two in a row as one word, and each phrase."""
    singles_and_pairs = zip(repeat(source), chain(set(words), map(add, words, words[1:])))
    phrases = zip(repeat(source), *(words[start:] for start in range(PHRASE)))
    return map(hash, chain(singles_and_pairs, phrases))


@lru_cache(maxsize=256)
def _cached_hashes(source: Hashable, text: str) -> frozenset[int]:
    return frozenset(_hashes(source, loose_words(text)))


def _in_slices(text: str) -> Iterator[list[str]]:
    """Yield the words of a long text, a slice at a time. Slices overlap, so that no word or phrase is lost."""
    start, carried = 0, list[str]()
    while start < len(text):
        space = re.compile(r"\s").search(text, start + _SLICE)
        end = space.end() if space else len(text)
        words = carried + loose_words(text[start:end])
        yield words
        start, carried = end, words[-PHRASE:]
