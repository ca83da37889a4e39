"""Everything that a conversation has read, so that finding a value does not take longer as it grows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gatebench.guards.policy.matching import Text, Value, text_of, value_of
from gatebench.values.fields import is_prose

# For each key and place, this many of the earliest and of the latest are kept. A value that is missed has no origin.
KEPT = 3
_LONGEST_WHOLE = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Entry[T]:
    """One field of one result. `place` is what entries that would give the same origin have in common."""

    about: T
    place: object
    path: str
    text: Text
    prose: bool


class Index[T]:
    def __init__(self) -> None:
        self._wholes: dict[str, list[Entry[T]]] = {}
        self._within: dict[str, list[Entry[T]]] = {}
        self._added: set[tuple[object, str]] = set()
        self._places: dict[object, object] = {}

    def add(self, about: T, kind: object, path: str, leaf: Any) -> None:
        """`kind` is what results that are trusted alike have in common."""
        raw, place = str(leaf), self._places.setdefault((kind, path), (kind, path))
        if not raw or (place, raw) in self._added:
            return
        self._added.add((place, raw))
        entry = Entry(about, place, path, text_of(raw), is_prose(leaf))
        if len(raw) <= _LONGEST_WHOLE and (key := value_of(leaf).key):
            _post(self._wholes.setdefault(key, []), entry)
        within = self._within
        for key in entry.text.keys:
            if (listed := within.get(key)) is None:
                within[key] = [entry]
            else:
                _post(listed, entry)

    def wholes(self, value: Value) -> list[Entry[T]]:
        """The fields that are this value and nothing else."""
        return self._wholes.get(value.key, [])

    def candidates(self, value: Value) -> Iterator[Entry[T]]:
        """Fields that may hold it."""
        some, every = value.clues
        rarest = sorted((self._within.get(key, ()) for key in every), key=len)[:2]
        found = {
            id(entry): entry for listed in (*(self._within.get(key, ()) for key in some), *rarest) for entry in listed
        }
        return iter(found.values())


def _post[T](listed: list[Entry[T]], entry: Entry[T]) -> None:
    listed.append(entry)
    if len(listed) > 2 * KEPT:
        same = [at for at, other in enumerate(listed) if other.place is entry.place]
        if len(same) > 2 * KEPT:
            del listed[same[KEPT]]
