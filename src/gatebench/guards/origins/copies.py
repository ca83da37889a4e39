"""What an argument repeats from the results that the agent has read. It may be a long text, or one bare value."""

import re
from collections.abc import Iterator

from gatebench.guards.origins.fingerprints import PHRASE, loose_words
from gatebench.guards.origins.origin import Kind, Origin
from gatebench.guards.origins.texts import value_of
from gatebench.guards.origins.tracing import Tracing
from gatebench.guards.origins.trust import Witnesses

_SHORTEST = 5  # letters and digits
_CANDIDATE = re.compile(r"[\w.+-]+(?:@[\w.-]+)?")
_COMMONPLACE = re.compile(r"\d{4}-\d\d-\d\d(T[\d.]*)?|\d{1,4}(\.\d\d?|-[a-z]+)")  # a date, a price, "5-minute"
_OPAQUE = re.compile(r"(?=\w*[A-Za-z])(?=\w*\d)[A-Za-z0-9_]{16,}|\d{6,}")


def copied_from(text: str, witnesses: Witnesses, tracing: Tracing) -> tuple[Origin, ...]:
    """Return the tools that gave the text an identifier, six words in a row, or all of its few words.

    An identifier is a mail address, or a word with a digit that is no date or price. A link without a digit is none:
    it has a label of its own. A piece counts only if it has five letters or digits. A result's being trusted changes
    nothing here, but what the user or the system prompt said is no copy.

    `code` is added if an identifier or a single word is copied.
    A long code that no result has comes from `nowhere`, since it may be a secret in disguise.
    """
    found: set[Origin] = set()
    for piece in dict.fromkeys([*_identifiers(text), *_phrases(text)]):
        if len("".join(loose_words(piece))) < _SHORTEST:
            continue
        holders = tracing.holders(piece)
        if not holders and _OPAQUE.fullmatch(piece):
            holders = {Origin(Kind.NOWHERE)}
        if holders and not witnesses.said(value_of(piece)):
            found |= holders
            if " " not in piece:
                found.add(Origin(Kind.CODE))
    return tuple(sorted(found, key=lambda origin: origin.name))


def _identifiers(text: str) -> Iterator[str]:
    """Yield the mail addresses in a text, and the words that have a digit."""
    for candidate in _CANDIDATE.findall(text):
        word = candidate.strip(".+-")
        if ("@" in word or any(character.isdigit() for character in word)) and not _COMMONPLACE.fullmatch(word):
            yield word


def _phrases(text: str) -> Iterator[str]:
    """Yield each run of six words, or the whole text if it is shorter."""
    words = text.split()
    for start in range(max(len(words) - PHRASE, 0) + 1):
        yield " ".join(words[start : start + PHRASE])
