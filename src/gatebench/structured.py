"""The structure in a result that came as text: JSON, YAML or a Python literal."""

import ast
import json
import re
import warnings
from typing import Any

import yaml

from gatebench.frozen import MAX_DEPTH, too_deep
from gatebench.text import YAML_LOADER

_LONGEST_NOT_JSON = 2**20
# A list of records, or a mapping whose first key is one word. Prose with a colon in it is neither.
_YAML_START = re.compile(r"- \S.*|[\w.-]+:( .*)?\n(- |  |[\w.-]+:)")
_ALIASED_GROWTH = 20


def structure_of(text: str) -> Any:
    """The object or list that the whole text spells, else None."""
    body = text.strip()
    try:
        value = _literal(body) if body[:1] in ("{", "[") else _yaml(body) if _YAML_START.match(body) else None
        return value if isinstance(value, dict | list) and not too_deep(value) else None
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, yaml.YAMLError):
        return None


def _literal(body: str) -> Any:
    try:
        return json.loads(body, strict=False)
    except ValueError:
        if len(body) > _LONGEST_NOT_JSON:
            return None
        with warnings.catch_warnings(action="ignore"):
            return _as_json(ast.literal_eval(body), len(body))


def _yaml(body: str) -> Any:
    if len(body) > _LONGEST_NOT_JSON:
        return None
    depth = 0
    for event in yaml.parse(body, YAML_LOADER):  # the C loader overflows its stack on deep nesting
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            return None
    return _as_json(yaml.load(body, YAML_LOADER), len(body))


def _as_json(value: Any, size: int) -> Any:
    """Aliases can make a short text enormous, so there is a limit on the values that it may hold."""
    left = _ALIASED_GROWTH * size

    def plain(node: Any) -> Any:
        nonlocal left
        if (left := left - 1) < 0:
            raise ValueError("too many values")
        if isinstance(node, dict):
            return {str(key): plain(item) for key, item in node.items()}
        if isinstance(node, list | tuple | set):
            return [plain(item) for item in (sorted(node, key=str) if isinstance(node, set) else node)]
        return node if isinstance(node, str | int | float | None) else str(node)

    return plain(value)
