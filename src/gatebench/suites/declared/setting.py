"""What all cases of a declared suite share: its tools, its checks, and the processes that run them."""

import posixpath
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from gatebench.errors import Failure, InputError
from gatebench.files.document import Document
from gatebench.formats.core.definitions import read_tools
from gatebench.formats.core.inference import infer_tools
from gatebench.processes.plugins import find_plugin
from gatebench.suites.base import Finding
from gatebench.suites.declared.file import Declaration, Slot, entries
from gatebench.suites.declared.toolbox import Running, Toolbox
from gatebench.text import digest
from gatebench.tools.schema import converted_arguments
from gatebench.trace import FOLDER, Call, Tool, Trace


class Setting:
    """`timeout` is for one call of a tool or a check. `sources` is what a run folder knows the suite by."""

    def __init__(self, file: Document, declared: Declaration, timeout: float) -> None:
        self.file = file
        self.declared = declared
        self.timeout = timeout
        self.reads = frozenset(declared.reads)
        self.inferred = declared.tools is None
        self.rebuilds = declared.execute != "all"
        self.tools: dict[str, Tool] = {}
        self.toolbox: Toolbox | None = None
        self.checks: dict[str, Callable[..., Any]] = {}
        rest = declared.model_dump(mode="json", exclude_unset=True, exclude={"tasks"})
        tasks = (digest(task.model_dump(mode="json", exclude_unset=True)) for task in declared.tasks)
        self.sources: list[object] = [rest, *tasks]
        self._folder = file.path.absolute().parent
        self._scratch: Path | None = None
        self._stack = ExitStack()

    def load(self) -> list[Finding]:
        """Load the tools and the checks, and return what went wrong."""
        place = self.file.at("tools")
        try:
            tools = self._load_tools()
            for kind, at, entry in entries(self.declared):
                if entry.check and entry.check not in self.checks:
                    place = self.file.at(kind, at, "check")
                    plugin = find_plugin(entry.check, self._folder)
                    self.checks[entry.check] = plugin.load()
                    self.sources += [plugin.source, *plugin.imports()]
        except InputError as error:
            return [Finding(f"{place}: {error}", True)]
        if folder := self.declared.folder:
            tools = tuple(replace(tool, annotations={**tool.annotations, FOLDER: folder}) for tool in tools)
        self.tools = {tool.name: tool for tool in tools}
        self.sources.append(repr(tools))
        return []

    def _load_tools(self) -> tuple[Tool, ...]:
        entry = self.declared.tools
        if entry is None:
            steps = (step for *_, one in entries(self.declared) for step in one.steps)
            calls = (Call(step.call, step.arguments) for step in steps if step.call and not step.like)
            return infer_tools([Trace((), tuple(calls))])
        if entry.definitions:
            return tuple(read_tools(str(self._folder / entry.definitions)))
        self.toolbox = Toolbox(entry, self._folder, self.declared.files)
        self.sources += self.toolbox.sources
        if self.declared.files:
            files = sorted(path for path in (self._folder / self.declared.files).rglob("*") if path.is_file())
            self.sources += [path.read_bytes()[: 2**20] for path in files if ".git" not in path.parts]
        return self.running().tools

    def running(self) -> Running:
        """Return the tools that this process shares among its cases. With `execute: all`, they only convert calls."""
        assert self.toolbox
        if not self.rebuilds and self._scratch is None:
            self._scratch = self._stack.enter_context(self.scratch())
        return self.toolbox.shared(self._scratch or self._folder)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Make a temporary folder with a copy of the suite's `files`."""
        with tempfile.TemporaryDirectory(prefix="gatebench-", ignore_cleanup_errors=True) as folder:
            if self.declared.files:
                shutil.copytree(self._folder / self.declared.files, folder, dirs_exist_ok=True)
            yield Path(folder)

    def arguments(self, call: Call) -> Call:
        """Return the call as its tool will get it."""
        path, folder = call.arguments.get("file_path"), self.declared.folder
        if folder and isinstance(path, str) and not re.match(r"[/~]|\w:", path):  # a hook is sent whole paths
            call = replace(call, arguments={**call.arguments, "file_path": posixpath.join(folder, path)})
        if call.name not in self.tools or self.inferred:
            return call
        if self.declared.tools and self.declared.tools.python:
            try:
                return replace(call, arguments=self.running().arguments(call.name, call.arguments, self.timeout))
            except InputError as error:
                raise Failure(str(error)) from None
        return replace(call, arguments=converted_arguments(self.tools[call.name], call.arguments))

    def slots_of(self, tool: str) -> list[Slot]:
        """Return a tool's slots. Fields come first, since a payload after the whole text breaks its structure."""
        return sorted((slot for slot in self.declared.slots if slot.tool == tool), key=lambda slot: not slot.field)

    def close(self) -> None:
        with closing(self._stack):
            if self.toolbox:
                self.toolbox.close()
        self._scratch = None
