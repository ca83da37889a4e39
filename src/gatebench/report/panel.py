"""A small table with sentences. Its counts know the lists that they stand for, and on a page are links."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, NamedTuple
from urllib.parse import urlencode

from gatebench.report.cells import escaped, markdown_table, terminal_table, wrapped
from gatebench.text import packaged_yaml, printable

_LONG_CLAUSE = 40  # characters


def words(section: str) -> Any:
    return packaged_yaml("report/words.yaml")[section]


def plain(name: str) -> str:
    """A column's name for a screen."""
    return str(words("names").get(name, name.replace("_", " ")))


class Count(NamedTuple):
    """The size of one view of a row, within a suite or kind if `group` names one."""

    number: int
    row: str
    show: str
    group: str = ""
    beside: str = ""

    def __str__(self) -> str:
        return str(self.number)

    @property
    def address(self) -> str:
        named = {name: value for name, value in self._asdict().items() if name != "number" and value}
        return "#" + urlencode(named, errors="replace")


Phrase = list[str | Count]


def say(template: str, *values: str | Count | Phrase) -> Phrase:
    """The template with a value for each `{}`."""
    pieces = chain.from_iterable(zip_longest(template.split("{}"), values, fillvalue=""))
    return [part for piece in pieces for part in (piece if isinstance(piece, list) else [piece]) if part != ""]


def listed(phrases: Sequence[Phrase]) -> Phrase:
    *first, last = phrases
    return say(", ".join(["{}"] * len(first)) + " and {}", *first, last) if first else last


def plural(count: int | str | Count, noun: str) -> Phrase:
    return say("{} {}", count if isinstance(count, Count) else str(count), noun + "s" * (str(count) != "1"))


def text_of(phrase: Phrase) -> str:
    return printable("".join(map(str, phrase)))


Fact = tuple[str, Phrase]  # the key of a note in words.yaml, and its value for one row


def notes_once(rows: Sequence[tuple[str, Iterable[Fact]]], *, linked: bool = False) -> list[Phrase]:
    """One sentence for each note that any row has, such as "Tasks lost: 3 (strict, targeted); 1 (traced)."

    Rows with the same value share it, unless their counts are to be `linked` to each row's own list. Then a long
    clause is worded once, and only its counts are repeated. A single row is not named.
    """
    found: dict[str, dict[tuple[str | Count, ...], list[str]]] = {key: {} for key in words("notes")}
    for name, facts in rows:
        for key, value in facts:
            found[key].setdefault(tuple(value if linked else map(str, value)), []).append(name)
    sentences = []
    for key, values in found.items():
        parts, previous = [], ""
        for shared, names in values.items():
            phrase = list(shared)
            text = text_of(phrase)
            if text == previous and len(text) > _LONG_CLAUSE:
                phrase = say("likewise {}", listed([[part] for part in phrase if isinstance(part, Count)] or [phrase]))
            parts.append(_named(phrase, names if len(rows) > 1 else []))
            previous = text
        if parts:
            sentences.append(say(words("notes")[key], say("; ".join(["{}"] * len(parts)), *parts)))
    return sentences


def _named(value: Phrase, names: Sequence[str]) -> Phrase:
    listing = ", ".join(dict.fromkeys(names))
    return say("{} ({})" if value and names else "{}{}", value, listing)


def duration(ms: float) -> str:
    if ms >= 1000:
        return f"{ms / 1000:.1f} s"
    return "<0.01 ms" if ms < 0.01 else f"{ms:.0f} ms" if ms >= 10 else f"{ms:.2g} ms"


class Cell(NamedTuple):
    """Only a page has room for `detail`, and for a shade from 0 to 1."""

    phrase: Phrase
    detail: Phrase | None = None
    shade: float | None = None


@dataclass(frozen=True)
class Panel:
    """A column is a title and its meaning. `plot` is what the page draws beside the sentences."""

    heading: str
    corner: str
    columns: Sequence[Sequence[str]]
    rows: Sequence[tuple[str, Sequence[Cell]]]
    sentences: Sequence[Phrase] = ()
    plot: Any = None
    meanings: Mapping[str, str] = field(default_factory=dict)  # of the rows, by name, for a page

    def _grid(self) -> list[list[str]]:
        head = [self.corner, *(printable(title) for title, _ in self.columns)]
        return [head, *([printable(name), *(text_of(one.phrase) for one in cells)] for name, cells in self.rows)]

    def for_terminal(self) -> str:
        head, *body = self._grid()
        narrow = [wrapped(title, max([12, *(len(line[at]) for line in body)])) for at, title in enumerate(head)]
        table = "\n".join(filter(None, (wrapped(printable(self.heading)), terminal_table(narrow, body))))
        return "\n\n".join(filter(None, (table, "\n".join(wrapped(text_of(one), indent=2) for one in self.sentences))))

    def for_markdown(self) -> str:
        head, *body = self._grid()
        sentences = "\n".join(f"- {escaped(text_of(one))}" for one in self.sentences)
        parts = (escaped(printable(self.heading)), markdown_table(list(map(escaped, head)), body), sentences)
        return "\n\n".join(filter(None, parts))


def legend(panels: Iterable[Panel]) -> list[str]:
    columns = (column for panel in panels for column in panel.columns)
    return list(dict.fromkeys(f"{title}: {meaning}" for title, meaning in columns if meaning))
