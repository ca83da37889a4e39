"""The words with which a user asks for something."""

import re
from functools import lru_cache

import snowballstemmer

from gatebench.guards.origins.cutting import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_ADDRESS = re.compile(r"@|://|\w\.[a-z]|^[~.]*/\w|\w/\S*/", re.A)  # `delete-me.txt` asks for nothing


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
