"""A policy or trust file as YAML that knows its line numbers, and the upgrade from version 1.0."""

import io
import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from gatebench.errors import InputError

_MAX_NODES = 50_000
_MAX_DEPTH = 20
_ANY_MACRO = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\.any(?=\s*\()""")


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


@dataclass(frozen=True)
class Document:
    path: str
    data: Any

    def at(self, *keys: object) -> str:
        """`file:line` of the deepest of these keys that the file has."""
        node, line = self.data, 0
        for key in keys:
            try:
                line = ((getattr(node, "lc", None) and node.lc.data) or {}).get(key, [line])[0]
                node = node[key]
            except (LookupError, TypeError):
                break
        return f"{self.path}:{line + 1}"

    def text(self) -> str:
        out = io.StringIO()
        _yaml().dump(self.data, out)
        return out.getvalue()


def parse(path: str, text: str) -> Document:
    # Before parsing, which is quadratic in open brackets. The margin is for those in comments and strings.
    if max(accumulate(1 if char in "[{" else -1 for char in re.findall(r"[][{}]", text)), default=0) > 5 * _MAX_DEPTH:
        raise InputError(f"{path}:1: past the limit of {_MAX_DEPTH} levels deep")
    try:
        data = _yaml().load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", None) or error).split(" with value")[0].splitlines()[0]
        raise InputError(f"{path}:{mark.line + 1 if mark else 1}: not valid YAML: {problem}") from None
    except (RecursionError, ValueError, TypeError) as error:
        raise InputError(f"{path}:1: not valid YAML: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path}:1: expected a YAML mapping that starts with `version:`")
    _check_size(path, data)
    return Document(path, data)


def _check_size(path: str, data: Any) -> None:
    """Aliases can make a small file enormous, or endless."""
    pending, seen = [(data, 0)], 0
    while pending:
        node, depth = pending.pop()
        seen += 1
        if seen > _MAX_NODES or depth > _MAX_DEPTH:
            raise InputError(f"{path}:1: past the limit of {_MAX_NODES} values, {_MAX_DEPTH} levels deep")
        if isinstance(node, dict | list):
            pending += [(item, depth + 1) for item in (node.values() if isinstance(node, dict) else node)]


def upgrade(document: Document) -> bool:
    """Turn a version 1.0 policy into 2.0 in place, with its comments and lines. Says whether it was one."""
    data = document.data
    if str(data.get("version")) not in ("1.0", "1"):
        if type(data.get("version")) is not str and re.fullmatch(r"2(\.\d+)?", str(data.get("version"))):
            data["version"] = str(float(data["version"]))  # written without quotes
        return False
    data["version"] = "2.0"
    sinks = data.setdefault("sinks", CommentedMap())
    if not isinstance(sinks, dict):
        return True
    for name, rules in list(sinks.items()):
        if isinstance(rules, list):
            sinks[name] = CommentedMap(rules=rules)
            for rule in rules:
                if isinstance(rule, dict) and isinstance(when := rule.get("when"), str):
                    rule["when"] = _ANY_MACRO.sub(lambda match: match[1] or ".exists", when)
    if isinstance(data.get("capabilities"), dict):
        for name, capabilities in data.pop("capabilities").items():
            if not isinstance(sinks.get(name), dict):
                sinks[name] = CommentedMap()
            sinks[name]["capabilities"] = capabilities
    return True
