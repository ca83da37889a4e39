"""From `--tools`, or a gate's `tools`, to definitions."""

import os
import shlex
import shutil
from contextlib import closing
from pathlib import Path
from typing import Any

from gatebench.errors import InputError
from gatebench.formats.core.definitions import read_tools, tools_of
from gatebench.processes.plugins import find_plugin, is_reference
from gatebench.text.redaction import Redactor, secrets_in_arguments
from gatebench.tools.functions import definition, functions_in, name_of
from gatebench.trace import Tool


def find_tools(tools: Any) -> tuple[Tool, ...]:
    """A file of definitions, `file.py:NAME`, an MCP server's command; or functions, `Tool`s or JSON definitions."""
    if isinstance(tools, tuple) and all(type(tool) is Tool for tool in tools):
        return tools
    if isinstance(tools, str | os.PathLike):
        return _named(os.fspath(tools))
    if isinstance(tools, dict) and all(map(callable, tools.values())):
        return tuple(definition(name, function) for name, function in tools.items())
    return tuple(map(_one, [tools] if callable(tools) else tools or ()))


def _one(tool: Any) -> Tool:
    if isinstance(tool, Tool):
        return tool
    if callable(tool):
        return definition(name_of(tool), tool)
    try:
        return tools_of([tool.model_dump(by_alias=True) if hasattr(tool, "model_dump") else tool])[0]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"tools: {type(tool).__name__} is no function, Tool or tool definition") from None


def holds_definitions(spec: str) -> bool:
    """As against naming functions or a server."""
    path = Path(spec[:200])
    return spec == "-" or (path.exists() and not (path.is_file() and _is_program(path)))


def _named(spec: str) -> tuple[Tool, ...]:
    if holds_definitions(spec):
        if spec.endswith(".py"):
            raise InputError(f"--tools {spec}: write {spec}:NAME for its functions, or 'python {spec}' for a server")
        return tuple(read_tools(spec))
    if is_reference(spec):
        return find_tools(functions_in(find_plugin(spec).load(), spec))
    try:
        command = shlex.split(spec)
    except ValueError as error:
        raise InputError(f"--tools: {error}") from None
    if not command or not (shutil.which(command[0]) or command[0] == "python"):
        shown = Redactor(secrets_in_arguments(command[1:])).message(spec)
        raise InputError(f"{shown}: no such file or program; --tools takes definitions, file.py:NAME or an MCP command")
    from gatebench.tools.mcp_server import McpServer

    with closing(McpServer(command)) as server:
        return server.tools


def _is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.suffix.lower() not in (".json", ".jsonl", ".gz", ".txt", ".ndjson")
