"""Texts that a conversation has seen, indexed so that finding a value takes no longer as the conversation grows.

It serves trust alone, so it may miss: a value that it does not find is simply not trusted.
"""

from collections.abc import Callable, Hashable, Iterator
from itertools import chain

from gatebench.guards.origins.texts import BETWEEN, Text, Value

CAPACITY = 2_000_000  # characters. Between one and two times as many of the latest are remembered
_OVERHEAD = 20  # what a text counts for beside its characters
_LOOKED_AT = 32  # of the texts in one place that share a term, this many of the earliest and of the latest

type _Shelf[Note] = dict[str, list[tuple[Text, Note]]]  # the texts of one place, by each term's form


class Memory[Place: Hashable, Note]:
    """Each text is kept in a place, such as one field of one tool, with a note on how it got there."""

    def __init__(self) -> None:
        self._older: dict[Place, _Shelf[Note]] = {}
        self._newer: dict[Place, _Shelf[Note]] = {}
        self._size = 0

    def add(self, place: Place, text: Text, note: Note) -> None:
        """Remember a text. When the memory is full, its older half is forgotten."""
        if self._size > CAPACITY:
            self._older, self._newer, self._size = self._newer, {}, 0
        self._size += len(text.raw) + _OVERHEAD
        shelf, entry = self._newer.setdefault(place, {}), (text, note)
        for form in text.forms:
            shelf.setdefault(form, []).append(entry)

    def places(self, value: Value, accept: Callable[[Place, Text, Note], bool]) -> list[Place]:
        """Return the places that have a text which holds the value, and which `accept` agrees to."""
        runs = [set(form.split(BETWEEN)) for form in value.forms]
        found: dict[Place, None] = {}
        for place, shelf in chain(self._older.items(), self._newer.items()):
            if any(text.holds(value) and accept(place, text, note) for text, note in _candidates(shelf, runs)):
                found[place] = None
        return list(found)


def _candidates[Note](shelf: _Shelf[Note], runs: list[set[str]]) -> Iterator[tuple[Text, Note]]:
    """Yield, for each run of terms, the texts that have its rarest term."""
    for terms in runs:
        if shelf.keys() >= terms:
            entries = min((shelf[term] for term in terms), key=len)
            yield from entries[:_LOOKED_AT]
            yield from entries[max(_LOOKED_AT, len(entries) - _LOOKED_AT) :]
