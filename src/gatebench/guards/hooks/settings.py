"""Which hooks there are, and on which events: one command, or those of a Claude Code settings file."""

import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gatebench.errors import InputError
from gatebench.files import first_problem
from gatebench.files.decoding import read_text
from gatebench.processes.imports import SCRIPTS

_EVENTS = (
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "SubagentStop",
    "SessionEnd",
)
# The client sends it only where it would ask the user, so a hook gets it only if its settings say so.
_ON_QUESTION = "PermissionRequest"
_DECIDING = ("UserPromptSubmit", "PreToolUse", "PostToolUse", _ON_QUESTION)
_PROJECT = r"\$CLAUDE_PROJECT_DIR|\$\{CLAUDE_PROJECT_DIR(?::-[^}]*)?\}|\$\(git rev-parse --show-toplevel\)"
_SHELL_WORD = re.compile(rf"""(?:{_PROJECT}|[^\s"'|&;<>()]|"[^"]*"|'[^']*')+""")
_NOT_JAVASCRIPT = re.compile(r"\(\?[a-zA-Z]|\\[AZ]")  # in a pattern. The client's matchers are JavaScript's
_RELATIVE_SCRIPT = re.compile(
    rf"(?:[\w.-]+\s+){{0,2}}[\"']?[\w.][\w.-]*/[\w./-]*(?:{'|'.join(map(re.escape, SCRIPTS))})\b"
)
_WORDS_TO_A_SCRIPT = 3  # as in `uv run guard.py`


@dataclass(frozen=True)
class Hook:
    """A shell command and its event. `name` is all of the command that may be shown, since it may hold a key.

    It `is_relative` if its settings name its script by a path that the client finds only from the project's own folder.
    """

    event: str
    command: str
    name: str
    matcher: str = ""
    timeout: float | None = None
    is_relative: bool = False

    def matches(self, subject: str | None) -> bool:
        """Whether it is for this tool or source. An event that has none goes to every hook."""
        if subject is None or self.matcher in ("", "*"):
            return True
        if re.fullmatch(r"[\w|]+", self.matcher):
            return subject in self.matcher.split("|")
        return bool(re.search(self.matcher, subject))


@dataclass(frozen=True)
class Settings:
    """`folder` is the project's `.claude` folder, if the hooks came from one. `is_bare` marks a single command."""

    name: str
    hooks: tuple[Hook, ...]
    environment: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None
    is_bare: bool = False


class _Handler(BaseModel):
    """An unknown key may change when the hook runs, so it is refused."""

    model_config = ConfigDict(extra="forbid")
    type: Literal["command"]
    command: str = Field(min_length=1)
    timeout: float | None = Field(None, gt=0, le=86_400)
    in_background: bool = Field(False, alias="async")
    status_message: str = Field("", alias="statusMessage")


class _Group(BaseModel):
    model_config = ConfigDict(extra="forbid")
    matcher: re.Pattern[str] | Literal["*"] | None = None
    hooks: list[_Handler]
    description: str = ""


class _File(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    hooks: dict[str, Any] = {}
    env: dict[str, str] = {}
    is_off: bool = Field(False, alias="disableAllHooks")


def hooks_in(spec: str) -> Settings:
    """Return the hooks of a settings file, or a command as the hook of every event. Raises InputError."""
    path = Path(spec[:1000])
    if spec.lower().endswith(".json") and (" " not in spec or path.is_file()):
        return _from_file(path.expanduser())
    command, name = _anchored(spec, Path.cwd(), "--guard")
    return Settings(name, tuple(Hook(event, command, name) for event in _EVENTS), is_bare=True)


def _from_file(path: Path) -> Settings:
    try:
        file = _File.model_validate_json(read_text(path, 1))
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error).removeprefix(': ')}") from None
    if file.is_off:
        raise InputError(f"{path}: disableAllHooks is set, so the client runs none of its hooks")
    folder = path.absolute().parent
    is_projects = folder.name == ".claude" and folder.parent != Path.home()
    hooks = tuple(_hooks_of(file, path, folder.parent if is_projects else Path.cwd()))
    if not any(hook.event in _DECIDING for hook in hooks):
        raise InputError(f"{path}: has no hook that could stop a call; give it one under hooks.PreToolUse")
    return Settings(path.stem, hooks, file.env, folder if is_projects else None)


def _hooks_of(file: _File, path: Path, project: Path) -> Iterator[Hook]:
    """Hooks that decide nothing are left out if they run in the background, or if we cannot play them."""
    for event in (*_EVENTS, _ON_QUESTION):
        groups = file.hooks.get(event, [])
        for at, entry in enumerate(groups if isinstance(groups, list) else [groups]):
            place = f"{path}: hooks.{event}.{at}"
            try:
                group = _Group.model_validate(entry)
            except ValidationError as error:
                if event not in _DECIDING:
                    continue
                raise InputError(f"{place}.{first_problem(error)}") from None
            if _NOT_JAVASCRIPT.search(matcher := entry.get("matcher") or ""):
                raise InputError(f"{place}.matcher: the client reads it as JavaScript does, and would match nothing")
            for handler in group.hooks:
                if not handler.in_background:
                    command, name = _anchored(handler.command, project, place)
                    is_relative = bool(_RELATIVE_SCRIPT.match(handler.command))
                    yield Hook(event, command, name, matcher, handler.timeout, is_relative)


def _anchored(command: str, project: Path, place: str) -> tuple[str, str]:
    """Return a command with the real paths of its script and of the files that it reads, and a name for it.

    A hook runs in a scratch project with a scratch home, where it would not find its own script. Raises
    InputError if that does not exist.
    """
    words = list(_SHELL_WORD.finditer(command))
    if not words:
        raise InputError(f"{place}: the hook has no command")
    name = Path(words[0][0].strip("\"'")).stem
    has_script = any(word[0].strip("\"'").endswith(SCRIPTS) for word in words[:_WORDS_TO_A_SCRIPT])
    for at, word in reversed(list(enumerate(words))):
        if command[: word.start()].rstrip().endswith(">") or not (has_script or "/" in word[0]):
            continue  # a file that it writes, or a word that may be a pattern, as in `grep .env`
        path = _path_in(word[0], project)
        is_script = at < _WORDS_TO_A_SCRIPT and path is not None and path.suffix in SCRIPTS
        if path and path.is_file():
            command = command[: word.start()] + shlex.quote(str(path)) + command[word.end() :]
            name = path.stem if is_script else name
        elif path and is_script and not shutil.which(word[0]):
            raise InputError(f"{place}: the hook's script {path} does not exist")
    return command, name


def _path_in(word: str, project: Path) -> Path | None:
    """Return the path that a word of a command may stand for. None where it is plainly something else."""
    text = re.sub("[\"']", "", word)
    start = re.match(rf"(?:(?P<home>~|\$HOME|\$\{{HOME\}})|{_PROJECT})(?=/)", text)
    rest = text[start.end() :].lstrip("/") if start else text
    if not re.fullmatch(r"[\w./@+ -]{1,250}", rest) or not re.search("[./]", text):
        return None
    return (Path.home() if start and start["home"] else project) / rest
