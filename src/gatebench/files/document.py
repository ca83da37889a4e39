"""The one reader of users' YAML: plain values, the line of each, and limits that no file can get round."""

import io
import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import ruamel.yaml
import yaml

from gatebench.errors import InputError
from gatebench.text import clip

_MOST_LEVELS = 100
_TOO_DEEP = f"past the limit of {_MOST_LEVELS} levels deep"
_LEVELS_WITH_LINES = 8
_CHARACTERS_A_VALUE = 100  # a long text counts as several values

type Keys = tuple[str, ...]


@dataclass(frozen=True)
class Document:
    """A YAML file. `data` holds plain values, and `lines` the line of each key and list item, by the way to it."""

    path: Path
    source: str
    data: Any
    lines: dict[Keys, int]

    def at(self, *keys: object) -> str:
        """`file:line` of the place that these keys lead to. A key that the file lacks is passed over."""
        found: Keys = ()
        for key in map(str, keys):
            if (*found, key) in self.lines:
                found = (*found, key)
        return f"{self.path}:{self.lines.get(found, 1)}"

    @cached_property
    def editable(self) -> Any:
        """A copy of the data that keeps comments and quotes. Change this one, and `text` gives the edited file."""
        try:
            return _editor().load(self.source)
        except (ruamel.yaml.error.YAMLError, ValueError, TypeError) as error:
            raise _invalid(self.path, self.source, error) from None

    def text(self) -> str:
        """`editable` as YAML."""
        out = io.StringIO()
        editor = _editor()
        if re.search(r"^( *)[^\s#-].*:\n\1- ", self.source, re.M):  # this file does not indent its lists
            editor.indent(mapping=2, sequence=2, offset=0)
        editor.dump(self.editable, out)
        return out.getvalue()


def parse(path: Path | str, text: str, most_values: int = 50_000) -> Document:
    """Read the text of a file that holds one mapping.

    Raises InputError, with the line, for anything else: also for a key that stands twice, and for a file that is too
    deep or has more than `most_values` once its aliases are written out.
    """
    try:
        # Before loading, which would drop a repeated key in silence, and overflow the stack on deep nesting.
        lines = _Survey(path, text, most_values).lines()
        data = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:  # a wrong tag gives any of them
        raise _invalid(path, text, error) from None
    if not isinstance(data, dict):
        raise InputError(f"{path}:1: expected a YAML mapping, with lines of `key: value`")
    # A copy, made once the parser's nodes are gone: values that lay among them would keep all their memory in use.
    return Document(Path(path), text, pickle.loads(pickle.dumps(data)), lines)


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Plain values as JSON has them: `no`, `12:30`, `007` and `2024-05-01` stay text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}


for _tag, _pattern, _first in (
    ("null", r"null|Null|NULL|~|", ["n", "N", "~", ""]),
    ("bool", r"true|True|TRUE|false|False|FALSE", "tTfF"),
    ("int", r"-?(0|[1-9]\d*)", "-0123456789"),
    ("float", r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,3})?", "-0123456789"),
    ("merge", r"<<", "<"),
):
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), list(_first))


class _Survey:
    """One pass over a file that notes its lines and holds it to the limits, without building any value."""

    def __init__(self, path: Path | str, text: str, most_values: int) -> None:
        self._path, self._most_values = path, most_values
        self._events: Iterator[Any] = yaml.parse(text, _Loader)
        self._lines: dict[Keys, int] = {}
        self._values = 0
        self._anchors: dict[str, tuple[int, int]] = {}  # the values and the levels that an alias stands for

    def lines(self) -> dict[Keys, int]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                self._visit(event, ())
        return self._lines

    def _visit(self, event: Any, keys: Keys) -> int:
        """Go through the value that starts with this event, and return how many levels it has."""
        before, levels = self._values, 0
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refusal(event, f"*{event.anchor} names no value before it, or one that holds itself")
            values, levels = self._anchors[event.anchor]
        else:
            values = 1 + len(getattr(event, "value", "")) // _CHARACTERS_A_VALUE
        self._values += values
        if self._values > self._most_values:
            raise self._refusal(event, f"past the limit of {self._most_values:,} values, with aliases written out")
        if len(keys) + levels > _MOST_LEVELS:
            raise self._refusal(event, _TOO_DEEP)
        if isinstance(event, yaml.CollectionStartEvent):
            levels = self._visit_items(keys, is_mapping=isinstance(event, yaml.MappingStartEvent))
        if event.anchor:
            self._anchors[event.anchor] = (self._values - before, levels)
        return levels

    def _visit_items(self, keys: Keys, *, is_mapping: bool) -> int:
        seen: set[str] = set()
        levels = 0
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            if is_mapping and not isinstance(event, yaml.ScalarEvent):
                raise self._refusal(event, "a key must be plain text; put it in quotes")
            key = event.value if is_mapping else str(len(seen))
            if key in seen:
                raise self._refusal(event, f'"{clip(key, 60)}" stands twice here, and one would be lost')
            seen.add(key)
            if len(keys) < _LEVELS_WITH_LINES:
                self._lines[*keys, key] = event.start_mark.line + 1
            value = next(self._events) if is_mapping else event
            levels = max(levels, 1 + self._visit(value, (*keys, key)))
        return levels

    def _refusal(self, event: Any, problem: str) -> InputError:
        return InputError(f"{self._path}:{event.start_mark.line + 1}: {problem}")


def _invalid(path: Path | str, text: str, error: Exception) -> InputError:
    problem = str(getattr(error, "problem", None) or error).splitlines()[0]
    if mark := getattr(error, "problem_mark", None):
        line = mark.line
    elif isinstance(error, yaml.reader.ReaderError):  # a character that YAML does not allow
        line = text.partition(chr(error.character))[0].count("\n")
    else:
        return InputError(f"{path}:1: not valid YAML: {problem}")
    if "nesting depth" in problem:  # the parser looks ahead, and has a limit of its own
        return InputError(f"{path}:{line + 1}: {_TOO_DEEP}")
    for content in filter(None, text.split("\n")[line : line + 1]):
        problem += f", in {clip(content, 60)!r}"  # as a literal, which shows a tab or an odd space
    return InputError(f"{path}:{line + 1}: not valid YAML: {problem}")


def _editor() -> ruamel.yaml.YAML:
    editor = ruamel.yaml.YAML()
    editor.preserve_quotes = True
    editor.width = 4096
    editor.indent(mapping=2, sequence=4, offset=2)
    return editor
