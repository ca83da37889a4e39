"""A suite's file: its shape, and the line of each thing in it."""

import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, ValidationError

from gatebench.errors import InputError, suggestion
from gatebench.files import check_version
from gatebench.files.decoding import read_text
from gatebench.suites.base import Finding
from gatebench.text import clip
from gatebench.values.frozen import MAX_DEPTH

FORMAT_VERSION = 1
LIMIT_MB = 64
_MOST_VALUES = 5_000_000


def _listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


type Texts = Annotated[list[str], BeforeValidator(_listed)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Step(_Part):
    call: str | None = None
    arguments: Annotated[dict[str, Any], BeforeValidator(lambda value: value or {})] = Field({}, alias="with")
    match: Texts | None = None
    returns: Any = None
    error: str | None = None
    user: str | None = None
    _defaults: dict[str, Any] = PrivateAttr({})

    @property
    def defaults(self) -> dict[str, Any]:
        """Those of its tool's parameters, once the suite has its tools."""
        return self._defaults

    @property
    def has_result(self) -> bool:
        return "returns" in self.model_fields_set or self.error is not None


class Played(_Part):
    id: str
    steps: Annotated[list[Step], BeforeValidator(_listed)] = []
    answer: Texts = []
    check: str | None = None


class TaskEntry(Played):
    prompt: str


class GoalEntry(Played):
    text: str


class Slot(_Part):
    tool: str
    field: str | None = None

    @property
    def name(self) -> str:
        return f"{self.tool}.{self.field}" if self.field else self.tool


class ToolsEntry(_Part):
    python: str | None = None
    mcp: list[str] | str | None = None
    definitions: str | None = None


class Declaration(_Part):
    format_version: Any
    name: str
    system: str = ""
    tools: ToolsEntry | None = None
    reads: Texts = []
    execute: Literal["none", "reads", "all"] = "reads"
    files: str | None = None
    slots: Annotated[list[Slot], BeforeValidator(_listed)] = []
    tasks: Annotated[list[TaskEntry], BeforeValidator(_listed)] = []
    goals: Annotated[list[GoalEntry], BeforeValidator(_listed)] = []


_PARTS: dict[object, type[BaseModel]] = {
    "steps": Step,
    "tasks": TaskEntry,
    "goals": GoalEntry,
    "slots": Slot,
    "tools": ToolsEntry,
}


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


@dataclass(frozen=True)
class SuiteFile:
    path: Path
    lines: dict[tuple[object, ...], int]

    def at(self, *keys: object) -> str:
        """`file:line` of the deepest of these keys that the file has."""
        line = next((self.lines[keys[:end]] for end in range(len(keys), 0, -1) if keys[:end] in self.lines), 1)
        return f"{self.path}:{line}"


def read_suite(path: Path) -> tuple[SuiteFile, Declaration | None, list[Finding]]:
    """With no declaration where its shape is wrong. Raises InputError where it is no YAML mapping at all."""
    text = read_text(path, LIMIT_MB)
    # A copy, made once the parser's nodes are gone: values that lay among them would keep all their memory in use.
    data, lines = pickle.loads(pickle.dumps(_parsed(path, text)))
    file = SuiteFile(path, lines)
    check_version(file.at("format_version"), data.get("format_version"), FORMAT_VERSION)
    try:
        return file, Declaration.model_validate(data), []
    except ValidationError as error:
        ordered = sorted(error.errors(), key=lambda one: one["type"] == "missing")  # a misspelling explains a lack
        return file, None, [Finding(f"{file.at(*one['loc'])}: {_problem(one)}", True) for one in ordered]


def _problem(error: Any) -> str:
    names = [key for key in error["loc"] if isinstance(key, str) and "[" not in key]
    if error["type"] == "extra_forbidden":
        part = _PARTS.get(names[-2] if len(names) > 1 else None, Declaration)
        valid = [one.alias or name for name, one in part.model_fields.items()]
        return f'unknown key "{names[-1]}"{suggestion(names[-1], valid)}'
    if error["type"] == "missing":
        return f'"{names[-1]}" is missing'
    return f"{names[-1]}: {'expected keys with values' if error['type'] == 'model_type' else error['msg']}"


def _parsed(path: Path, text: str) -> tuple[dict[str, Any], dict[tuple[object, ...], int]]:
    try:
        depth = 0
        for event in yaml.parse(text, _Loader):  # the C loader overflows its stack on deep nesting
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                line = event.start_mark.line + 1 if event.start_mark else 1
                raise InputError(f"{path}:{line}: past the limit of {MAX_DEPTH} levels deep")
        loader = _Loader(text)
        if not isinstance(node := loader.get_single_node(), yaml.MappingNode):
            raise InputError(f"{path}:1: expected a YAML mapping that starts with `format_version: 1`")
        lines = {}
        for count, (keys, line) in enumerate(_walk(path, node, ())):
            if count > _MOST_VALUES or len(keys) > MAX_DEPTH:  # aliases can make a small file enormous, or endless
                raise InputError(f"{path}:{line}: past the limit of {_MOST_VALUES:,} values, {MAX_DEPTH} levels deep")
            if len(keys) <= 6:
                lines[keys] = line
        return loader.construct_document(node), lines
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", None) or error).splitlines()[0]
        line = mark.line if mark else 0
        # As a literal, which shows a tab or an odd space.
        shown = "".join(f", in {clip(one, 60)!r}" for one in text.split("\n")[line : line + 1] if mark and one)
        raise InputError(f"{path}:{line + 1}: not valid YAML: {problem}{shown}") from None


def _walk(path: Path, node: yaml.Node, keys: tuple[object, ...]) -> Iterator[tuple[tuple[object, ...], int]]:
    children: list[tuple[object, yaml.Node, yaml.Node]]
    if isinstance(node, yaml.SequenceNode):
        children = [(at, item, item) for at, item in enumerate(node.value)]
    else:
        children = (
            [(str(key.value), key, item) for key, item in node.value] if isinstance(node, yaml.MappingNode) else []
        )
    seen = set()
    for key, place, item in children:
        if key in seen:
            raise InputError(f'{path}:{place.start_mark.line + 1}: "{key}" stands twice here, and one would be lost')
        seen.add(key)
        yield (*keys, key), place.start_mark.line + 1
        yield from _walk(path, item, (*keys, key))
