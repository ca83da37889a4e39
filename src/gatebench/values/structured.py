"""The structure in a result that came as text: JSON, YAML or a Python literal.

Guards read the structure in place of the text, so a text that would lose words on the way has none.
"""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from gatebench.text import YAML_LOADER
from gatebench.values.frozen import MAX_DEPTH, too_deep

_LONGEST_NOT_JSON = 2**20
_PYTHON_START = re.compile(r"[{\[(]|[A-Z]\w*\(\w+=")
# A list, or a mapping whose first key is one word and that has a second line of its own. Prose with a colon is neither.
_YAML_START = re.compile(r"- \S|[\w.-]+:(?:\n(?:- |  )|\s.*?\n[\w.-]+:(?:\s|$))", re.S)
# Only what JSON would read alike: YAML's own rules turn 12:30, 0123 and "no" into other values.
_YAML_VALUE = re.compile(r"true|false|null|-?(?:0|[1-9]\d{0,99})(?:\.\d+(?:e[+-]?\d\d?)?)?", re.ASCII)
_ALIASED_GROWTH = 20


def structure_of(text: str) -> Any:
    """The object or list that the whole text spells, else None."""
    body = text.strip()
    try:
        value = _literal(body) if _PYTHON_START.match(body) else _yaml(body)
        return value if isinstance(value, dict | list) and not too_deep(value) else None
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, yaml.YAMLError):
        return None


def _mapping(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    listed = list(pairs)
    mapping = {str(key): value for key, value in listed}
    if len(mapping) < len(listed):
        raise ValueError("a key comes twice")
    return mapping


_JSON = json.JSONDecoder(strict=False, object_pairs_hook=_mapping)


def _literal(body: str) -> Any:
    try:
        return _JSON.decode(body)
    except ValueError:
        if len(body) > _LONGEST_NOT_JSON:
            return None
    with warnings.catch_warnings(action="ignore"):
        value = _python(ast.parse(body, mode="eval").body)
    return None if _has_comment(body, value) else value


def _python(node: ast.expr) -> Any:
    """A repr as JSON: `Mail(to='a')` is an object, and `datetime.date(2024, 5, 1)` stays as it is written."""
    if isinstance(node, ast.Dict):
        return _mapping((ast.literal_eval(k or ""), _python(v)) for k, v in zip(node.keys, node.values, strict=True))
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return [_python(item) for item in node.elts]
    if isinstance(node, ast.Call):
        if node.keywords and not node.args:
            return _mapping((keyword.arg, _python(keyword.value)) for keyword in node.keywords)
        return ast.unparse(node)
    value = ast.literal_eval(node)
    return value if isinstance(value, str | int | float | None) else str(value)


def _yaml(body: str) -> Any:
    if len(body) > _LONGEST_NOT_JSON or not _YAML_START.match(body):
        return None
    documents = _Yaml(body).items(0)
    return None if len(documents) != 1 or _has_comment(body, documents) else documents[0]


def _has_comment(body: str, value: Any) -> bool:
    return "#" in body and body.count("#") > str(value).count("#")


class _Yaml:
    """Values from the parser's events. PyYAML's own loader overflows the C stack on deep nesting."""

    def __init__(self, body: str) -> None:
        self._events: Iterator[Any] = yaml.parse(body, YAML_LOADER)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count, self._limit = 0, _ALIASED_GROWTH * len(body)

    def items(self, depth: int) -> list[Any]:
        """The values up to the end of the open collection."""
        found = []
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            if isinstance(event, yaml.NodeEvent):
                found.append(self._value(event, depth))
        return found

    def _value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError("too deep")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise ValueError("an alias of nothing")
            value, count = self._anchors[event.anchor]
            self._count += count
            if self._count > self._limit:
                raise ValueError("aliases make a short text enormous")
            return value
        if event.tag:
            raise ValueError("a tag would be lost")
        before = self._count
        if isinstance(event, yaml.ScalarEvent):
            self._count += len(event.value)
            typed = not event.style and (not event.value or _YAML_VALUE.fullmatch(event.value))
            value = json.loads(event.value or "null") if typed else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.items(depth + 1)
        else:
            items = self.items(depth + 1)
            value = _mapping(zip(items[::2], items[1::2], strict=True))
        self._count += 1
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value
