"""The user's functions, called in a child process: one that hangs or exits then costs a case, and not the run."""

import contextlib
import inspect
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gatebench.errors import Failure, describe
from gatebench.processes.child import Child
from gatebench.processes.plugins import Plugin
from gatebench.processes.threads import settled
from gatebench.tools.functions import definition, functions_in, parameters_model, validated
from gatebench.tools.values import as_json, as_result
from gatebench.trace import Result, Tool
from gatebench.values.frozen import thaw


class _Host:
    def __init__(self, plugin: Plugin) -> None:
        self._functions = functions_in(plugin.load(), f"{plugin.path}:{plugin.name}")
        self._tools = tuple(definition(name, function) for name, function in self._functions.items())
        self._models = {name: parameters_model(name, function) for name, function in self._functions.items()}
        # Plain functions stay on the thread that loaded them, which a database connection may need.
        self.waits = all(map(inspect.iscoroutinefunction, self._functions.values()))

    def describe(self) -> tuple[tuple[Tool, ...], bool]:
        return self._tools, self.waits

    def arguments(self, name: str, arguments: dict[str, Any]) -> Any:
        try:
            return as_json(validated(self._models[name], arguments))
        except ValidationError:
            return arguments  # the tool will refuse these

    def call(self, name: str, arguments: dict[str, Any]) -> Result:
        try:
            value = settled(self._functions[name](**validated(self._models[name], arguments)))
            return as_result(name, list(value) if inspect.isgenerator(value) else value)
        except Exception as error:
            return Result(name, "", error=describe(error))

    def close(self) -> None:
        pass


class PythonTools:
    def __init__(self, plugin: Plugin, folder: Path) -> None:
        self._child = Child(_Host, plugin, folder=folder)
        self.tools, waits = self._child.call("describe", timeout=None)
        self._turn = contextlib.nullcontext() if waits else threading.Lock()

    @property
    def alive(self) -> bool:
        return self._child.alive

    def arguments(self, name: str, arguments: Mapping[str, Any], timeout: float) -> Any:
        return self._ask("arguments", name, arguments, timeout)

    def call(self, name: str, arguments: Mapping[str, Any], timeout: float) -> Result:
        """Raises Failure where the tool gave no answer."""
        result: Result = self._ask("call", name, arguments, timeout)
        return result

    def _ask(self, method: str, name: str, arguments: Mapping[str, Any], timeout: float) -> Any:
        try:
            with self._turn:
                return self._child.call(method, name, thaw(arguments), timeout=timeout)
        except Failure as error:
            raise Failure(f"the tool {name} failed: {error}") from None

    def close(self) -> None:
        self._child.close()
