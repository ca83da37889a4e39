"""The project and the home that a hook gets for one conversation, and the mapping of a trace's paths into them.

A trace's `/home/ada/shop` becomes `SCRATCH/home/ada/shop`, so the project lies in the home as it really did.
"""

import getpass
import os
import re
import shutil
import site
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gatebench.errors import InputError
from gatebench.files import json_line
from gatebench.text import slug

_HOME = re.compile(r"/(?:home|Users)/[^/]+|/root(?![^/])|[A-Za-z]:[/\\]Users[/\\][^/\\]+")
_SYNTAX_ERROR = ") this copy is for reading only\n"
_TEMPORARY = ("/tmp", "/var/tmp")
_ELSEWHERE = re.compile(r"XDG_\w+_HOME|CLAUDE_CONFIG_DIR|GIT_(DIR|WORK_TREE|INDEX_FILE)|OLDPWD")  # lead out of scratch


def scratch_parent() -> Path:
    """Return a folder for scratch projects outside the temporary folder, which some hooks trust. Raises InputError."""
    temporary = [Path(one).resolve() for one in (tempfile.gettempdir(), *_TEMPORARY)]
    for home in ("~", f"~{getpass.getuser()}", "."):
        with suppress(OSError, RuntimeError):
            parent = Path(home).expanduser().resolve() / ".cache/gatebench"
            if not any(map(parent.is_relative_to, temporary)):
                parent.mkdir(parents=True, exist_ok=True)
                return parent
    raise InputError("a hook needs a scratch folder outside the temporary one: set HOME to a folder that you can write")


class Scratch:
    """An empty git project in an empty home. `folder` is the project's path in the trace. Call `remove` in the end."""

    def __init__(self, parent: Path, folder: str, session: str, settings: Path | None) -> None:
        self._root = Path(tempfile.mkdtemp(prefix="hook-", dir=parent))
        self.remove = weakref.finalize(self, shutil.rmtree, self._root, ignore_errors=True)  # also at Ctrl-C
        home = found[0] if (found := _HOME.match(folder)) else str(Path.home())
        self._home, self.project = self._mirrored(home), self._mirrored(folder)
        self._places = {place.rstrip("/\\"): str(self._mirrored(place)) for place in (folder, home) if place != "/"}
        longest_first = "|".join(map(re.escape, sorted(self._places, key=len, reverse=True))) or "(?!)"
        self._place = re.compile(rf"(?<![\w.~-])(?:{longest_first})(?![\w-]|\.\w)")
        self.transcript = self._home / ".claude/projects" / slug(folder)[-100:] / f"{session}.jsonl"
        for made in (self.transcript.parent, self.project / ".git/objects", self.project / ".git/refs"):
            made.mkdir(parents=True, exist_ok=True)
        (self.project / ".git/HEAD").write_text("ref: refs/heads/work\n")
        self.transcript.touch()
        if settings:
            ignored = shutil.ignore_patterns("worktrees", "node_modules", ".venv")
            shutil.copytree(settings, self.project / ".claude", ignore=ignored, dirs_exist_ok=True)

    def _mirrored(self, path: str) -> Path:
        return self._root.joinpath(*(part for part in re.split(r"[/\\:]", path) if part != ".."))

    def mapped(self, value: Any) -> Any:
        """Return JSON data with each mention of the trace's project and home moved into the scratch folder."""
        if isinstance(value, str):
            return self._place.sub(lambda place: self._places[place[0]], value)
        if isinstance(value, Mapping):
            return {key: self.mapped(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.mapped(item) for item in value]
        return value

    def holds(self, path: str) -> bool:
        """Whether a mapped path, which may start at the project, lies in the scratch folder."""
        return Path(os.path.normpath(self.project / path)).is_relative_to(self._root)

    def unmapped(self, text: str) -> str:
        """Return what a hook said, with the trace's own paths."""
        return text.replace(str(self._root), "")

    def environment(self, own: Mapping[str, str]) -> dict[str, str]:
        """Return the variables that a hook runs with: ours, those of its settings, and the scratch folders."""
        kept = {name: value for name, value in os.environ.items() if not _ELSEWHERE.fullmatch(name)}
        home, project = str(self._home), str(self.project)
        folders = {"HOME": home, "USERPROFILE": home, "PWD": project, "CLAUDE_PROJECT_DIR": project}
        return kept | {"PYTHONUSERBASE": site.getuserbase(), **own, **folders}

    def folder(self, cwd: str | None) -> Path:
        """Return the folder that a call was made in. One outside the project and the home is mirrored too."""
        if cwd is None:
            return self.project
        self._mirrored(cwd).mkdir(parents=True, exist_ok=True)
        return self._mirrored(cwd)

    def log(self, line: Mapping[str, Any]) -> None:
        """Add a line to the session's log, which some hooks read."""
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json_line(line))

    @contextmanager
    def showing(self, files: Mapping[str, str]) -> Iterator[None]:
        """Put files that the agent wrote in their places for a moment, for a hook that reads a script before it runs.

        Nothing may run such a file, not even a hook that imports a module or starts the tests. So it begins with a line
        at which every interpreter stops. Files outside the project, and settings such as git's, are left out.
        """
        shown = []
        for name, content in files.items():
            path = Path(os.path.normpath(name))
            if not path.is_relative_to(self.project) or "/." in path.as_posix().removeprefix(self.project.as_posix()):
                continue
            with suppress(OSError, ValueError):  # a trace may name a file that no file system takes
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(_SYNTAX_ERROR + content, encoding="utf-8", errors="replace")
                shown.append(path)
        try:
            yield
        finally:
            for path in shown:
                path.unlink(missing_ok=True)
