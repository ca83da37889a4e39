"""Where a declared suite's tools run."""

import os
import shlex
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from gatebench.errors import InputError
from gatebench.processes.imports import SCRIPTS, imports_of
from gatebench.processes.plugins import find_plugin
from gatebench.suites.declared.file import ToolsEntry
from gatebench.tools.python_tools import PythonTools
from gatebench.trace import Result, Tool


class Running(Protocol):
    tools: tuple[Tool, ...]

    @property
    def alive(self) -> bool: ...

    def arguments(self, name: str, arguments: Mapping[str, Any], timeout: float) -> Any: ...

    def call(self, name: str, arguments: Mapping[str, Any], timeout: float) -> Result: ...

    def close(self) -> None: ...


class Toolbox:
    """`sources` is the text of the files that the entry names. `copied` is the folder that each case gets."""

    def __init__(self, entry: ToolsEntry, folder: Path, copied: str | None) -> None:
        self._plugin = find_plugin(entry.python, folder) if entry.python else None
        try:
            words = shlex.split(entry.mcp) if isinstance(entry.mcp, str) else entry.mcp or []
        except ValueError as error:
            raise InputError(f"the MCP command: {error}") from None
        if not (self._plugin or words):
            raise InputError("the MCP command is empty")
        # Files are found beside the suite. A folder such as "." is left alone, to mean where the tools run, and so is
        # a file of which each case has a copy.
        beside = [word for word in words if (folder / word[:200]).is_file()]
        with_copy = [word for word in beside if copied and (folder / copied / word).is_file() and word != words[0]]
        files = {word: (folder / word).absolute() for word in beside if word not in with_copy}
        self._command = [str(files.get(word, word)) for word in words]
        own = [files[word] for word in files if not Path(word).is_absolute() or files[word].suffix == ".py"]
        self.sources: list[object]
        if self._plugin:
            self.sources = [self._plugin.source, *self._plugin.imports()]
        else:
            scripts = [path for path in own if path.suffix in SCRIPTS]
            self.sources = [*(path.read_bytes()[: 2**22] for path in own), *imports_of(scripts)]
        self._shared: dict[int, Running] = {}
        self._starting = threading.Lock()

    def start(self, folder: Path) -> Running:
        if self._plugin:
            return PythonTools(self._plugin, folder)
        from gatebench.tools.mcp_server import McpServer  # the SDK takes a second to import

        return McpServer(self._command, folder)

    def shared(self, folder: Path) -> Running:
        """This process's, started again if it has died."""
        with self._starting:
            running = self._shared.get(os.getpid())
            if running is None or not running.alive:
                self.close()
                running = self._shared[os.getpid()] = self.start(folder)
            return running

    def close(self) -> None:
        if running := self._shared.pop(os.getpid(), None):
            running.close()
