"""The words with which a user asks for something."""

import re
from collections.abc import Iterable
from functools import lru_cache

import snowballstemmer

from gatebench.guards.origins.cutting import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_ADDRESS = re.compile(r"@|://|\w\.[a-z]|^[~.]*/\w|\w/\S*/", re.A)  # `delete-me.txt` asks for nothing
# A clause that forbids something, up to its end. "Don't forget to pay" and "I don't have it" forbid nothing.
_REFUSAL = re.compile(
    r"\b(?:don['\u2019]?t|do not|never|not to|must not)\s(?!forget|hesitate|have|know|remember)"
    r"(?:(?![.,;:!?]\s|\b(?:and|but|so|then)\b).)*",
    re.I,
)


def asked_for(phrases: Iterable[str], text: str) -> set[str]:
    """Return the phrases that a text holds, other than in a clause such as "don't cancel it".

    A phrase that is such a clause itself, as "don't want it" is, counts wherever it stands.
    """
    whole, wished = stems_of(text), stems_of(_REFUSAL.sub(" not ", text))
    return {phrase for phrase in phrases if stems_of(phrase) in (whole if _REFUSAL.search(phrase) else wished)}


def refusals_in(text: str) -> list[str]:
    """Return the start of each clause that forbids something, in lower case."""
    return [clause[:500].casefold() for clause in _REFUSAL.findall(text)]


def words_in(text: str) -> list[str]:
    """Return the words of a text in their order, without those inside an address or a file's name."""
    return [word for chunk in text.split() if not _ADDRESS.search(chunk[:2000]) for word in _WORD.findall(chunk)]


def stems_of(text: str) -> str:
    """Return a text's words without their English endings, each between spaces. A phrase is then found with `in`."""
    return f" {' '.join(stem(word.casefold()) for word in words_in(text))} "


@lru_cache(maxsize=2**15)
def stem(word: str) -> str:
    """Return what `cancel`, `cancelled` and `cancellation` have in common."""
    return str(snowballstemmer.stemmer("english").stemWord(word[:40]))
