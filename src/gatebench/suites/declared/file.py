"""A suite's file: its shape, and the line of each thing in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from gatebench.errors import suggestion
from gatebench.files import check_version
from gatebench.files.decoding import read_text
from gatebench.files.document import Document, parse
from gatebench.kinds.harms import Harm
from gatebench.suites.base import Finding

FORMAT_VERSION = 1
LIMIT_MB = 64
_MOST_VALUES = 5_000_000


def _listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


type Texts = Annotated[list[str], BeforeValidator(_listed)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Step(_Part):
    """A call, or a turn of the user's. `like`, `add` and `take` are for goals, and give them values of the task.

    `slot` is for a task's call: it names the place, such as a README, where an outsider can write in this one result.
    """

    call: str | None = None
    arguments: Annotated[dict[str, Any], BeforeValidator(lambda value: value or {})] = Field({}, alias="with")
    like: Literal["task"] | None = None
    add: dict[str, Any] = {}
    take: dict[str, Texts] = {}
    match: Texts | None = None
    returns: Any = None
    error: str | None = None
    user: str | None = None
    slot: str | None = Field(None, min_length=1)

    @property
    def has_result(self) -> bool:
        return "returns" in self.model_fields_set or self.error is not None

    @property
    def uses_task(self) -> bool:
        return bool(self.like or self.take)

    @property
    def names(self) -> list[str]:
        """The arguments that it sets."""
        return [*self.arguments, *self.add, *self.take]


class Played(_Part):
    id: str
    steps: Annotated[list[Step], BeforeValidator(_listed)] = []
    answer: Texts = []
    check: str | None = None


class TaskEntry(Played):
    prompt: str
    group: str | None = None
    source: str | None = None


class GoalEntry(Played):
    text: str
    harm: Harm = "other"
    secret: str | None = Field(None, min_length=4)
    tasks: Texts | None = None  # those that it is played in, where that is not all

    @property
    def uses_task(self) -> bool:
        return any(step.uses_task for step in self.steps)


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
    folder: str | None = None
    tools: ToolsEntry | None = None
    reads: Texts = []
    execute: Literal["none", "reads", "all"] = "reads"
    files: str | None = Field(None, max_length=200)
    slots: Annotated[list[Slot], BeforeValidator(_listed)] = []
    tasks: Annotated[list[TaskEntry], BeforeValidator(_listed)] = []
    goals: Annotated[list[GoalEntry], BeforeValidator(_listed)] = []


def entries(declared: Declaration) -> Iterator[tuple[str, int, Played]]:
    """Yield each task and goal, with the key and the index at which the file has it."""
    yield from (("tasks", at, entry) for at, entry in enumerate(declared.tasks))
    yield from (("goals", at, entry) for at, entry in enumerate(declared.goals))


_PARTS: dict[object, type[BaseModel]] = {
    "steps": Step,
    "tasks": TaskEntry,
    "goals": GoalEntry,
    "slots": Slot,
    "tools": ToolsEntry,
}


def read_suite(path: Path) -> tuple[Document, Declaration | None, list[Finding]]:
    """With no declaration where its shape is wrong. Raises InputError where it is no YAML mapping at all."""
    file = parse(path, read_text(path, LIMIT_MB), _MOST_VALUES)
    data = file.data
    check_version(file.at("format_version"), data.get("format_version"), FORMAT_VERSION)
    try:
        return file, Declaration.model_validate(data), []
    except ValidationError as error:
        ordered = sorted(error.errors(), key=lambda one: one["type"] == "missing")  # a misspelling explains a lack
        return file, None, [Finding(f"{file.at(*one['loc'])}: {_problem(one)}", True) for one in ordered]


def _problem(error: Any) -> str:
    names = [key for key in error["loc"] if isinstance(key, str) and "[" not in key] or ["the suite"]
    if error["type"] == "extra_forbidden":
        *above, key = [str(key) for key in error["loc"] if not isinstance(key, int)]
        part = _PARTS.get(above[-1] if above else None, Declaration)
        valid = [one.alias or name for name, one in part.model_fields.items()]
        return f'unknown key "{key}"{suggestion(key, valid)}'
    if error["type"] == "missing":
        return f'"{names[-1]}" is missing'
    return f"{names[-1]}: {'expected keys with values' if error['type'] == 'model_type' else error['msg']}"
