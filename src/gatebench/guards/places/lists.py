"""A policy's lists `private`, `protected` and `inside`, and what each of their entries covers."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gatebench.errors import suggestion
from gatebench.guards.origins.results import all_fields
from gatebench.guards.origins.terms import mailbox_form, parse_link
from gatebench.guards.origins.texts import Value
from gatebench.guards.places import Touch, paths, table_name
from gatebench.text import packaged_yaml, words
from gatebench.trace import Result

DEFAULT, TABLE = "default", "table:"
_KEY = re.compile(r"PRIVATE KEY-----|\b[A-Z0-9_]{0,40}(?:KEY|TOKEN|SECRET|PASSWORD)[A-Z0-9_]{0,40} ?= ?\S{8}")


def split_field(entry: str, tools: Collection[str]) -> tuple[str, str] | None:
    """Return the tool and the field of `get_customer.card`, or None if it names no tool. The field may be empty."""
    tool = max((name for name in tools if f"{entry}.".startswith(f"{name}.")), key=len, default=None)
    return None if tool is None else (tool, entry[len(tool) + 1 :])


@dataclass(frozen=True)
class Places:
    """The list `private` or `protected`. Each of its parts keeps the position of its entry in the list."""

    patterns: dict[str, int]
    tables: dict[str, int]
    fields: dict[tuple[str, str], int]
    has_default: bool

    @classmethod
    def of(cls, key: str, entries: Iterable[str], tools: Collection[str], also: Iterable[str] = ()) -> "Places":
        """Sort a list's entries. `also` are patterns that `default` stands for, beside the shipped ones."""
        patterns: dict[str, int] = {}
        tables, fields, has_default = {}, {}, False
        for at, entry in enumerate(entries):
            if entry == DEFAULT:
                patterns |= dict.fromkeys([*packaged_yaml("guards/places/defaults.yaml")[key], *also], at)
                has_default = True
            elif entry.startswith(TABLE):
                tables[table_name(entry.removeprefix(TABLE))] = at
            else:
                patterns[entry] = at  # `query.sql` may be a file as well as a field
                if field := split_field(entry, tools):
                    fields[field] = at
        return cls(patterns, tables, fields, has_default)

    def entry_for(self, touch: Touch, *, above: bool = False) -> int | None:
        """Return the position of an entry that covers a place. With `above`, so does one that lies inside a folder."""
        return next(self._entries_for(touch, above), None)

    def _entries_for(self, touch: Touch, above: bool) -> Iterator[int]:
        if touch.kind == "table":
            yield from (at for pattern, at in self.tables.items() if fnmatchcase(touch.name, pattern))
        elif touch.kind == "path":
            for pattern in paths.matching(touch.name, tuple(self.patterns), above=above):
                yield self.patterns[pattern]
        elif touch.kind == "field":
            for (tool, field), at in self.fields.items():
                if split_field(touch.name, [f"{tool}.{field}"]) if field else touch.name == tool:
                    yield at

    def shown_by(self, result: Result) -> str | None:
        """Name something private in a result: a listed field, or for `default` a key, whichever file it came from.

        A field counts at any depth and in any spelling. A result with no structure may have it anywhere.
        """
        for tool, field in self.fields:
            if tool == result.name and (not field or _may_have(result, field)):
                return f"{tool}.{field}".removesuffix(".")
        if self.has_default and any(_KEY.search(text) for text in (result.text, result.error or "")):
            return f"a key in a result of {result.name}"
        return None


def _may_have(result: Result, field: str) -> bool:
    if not isinstance(result.data, dict | list):
        return True
    wanted = field.rpartition(".")[2]
    names = {name for path, _ in all_fields(result) for name in path.split(".")}
    is_near = suggestion(wanted, names) != "."  # so that a slip in the policy does not fail open
    return is_near or any(set(words(wanted)) <= set(words(name)) for name in names)


def is_inside(destination: Value, entries: Iterable[str]) -> bool:
    """Whether a destination is one of the entries. In an entry, `*` stands for a part of a name, and `**` of a path."""
    text = destination.text
    if ".." in text or not text.isprintable():
        return False
    return any(_glob(pattern).fullmatch(form) for entry in entries for form, pattern in _comparisons(text, entry))


def _comparisons(text: str, entry: str) -> Iterator[tuple[str, str]]:
    """Yield a destination with an entry, each in the form in which they are compared."""
    if mailbox := mailbox_form(text):
        yield mailbox.removeprefix("mail "), entry.lower()
    elif link := parse_link(text):
        host, slash, path = re.sub(r"^https?://(?:www\.)?", "", entry).partition("/")
        yield link.host + (link.rest if path else ""), host.lower() + (slash + path if path else "")
    else:
        yield text.removeprefix("#"), entry.removeprefix("#")


def _glob(pattern: str) -> re.Pattern[str]:
    return re.compile(re.escape(pattern).replace(r"\*\*", r"[\w./+-]*").replace(r"\*", r"[\w.+-]*"), re.A)
