"""From `--policy` and `--guard` to something that a worker anywhere can start."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gatebench.errors import InputError, unknown
from gatebench.guards.judge import Judge
from gatebench.guards.rules import Rules
from gatebench.models.endpoint import find_endpoint
from gatebench.plugins import Plugin, find_plugin
from gatebench.store.manifest import GuardInfo
from gatebench.text import digest, slug
from gatebench.trace import Context, Guard, GuardFunction


class GuardSpec(Protocol):
    """A guard with a name and a fingerprint."""

    @property
    def name(self) -> str: ...

    def info(self) -> GuardInfo: ...

    def start(self, context: Context) -> GuardFunction: ...


@dataclass(frozen=True)
class OwnGuard:
    """A user's guard: named by reference, or handed over from Python as an object."""

    name: str
    source: Plugin | Guard
    timeout: float

    @property
    def in_memory(self) -> bool:
        """Such a guard runs in the caller's process, where its side effects are expected."""
        return not isinstance(self.source, Plugin)

    def info(self) -> GuardInfo:
        text = [self.source.source, self.source.name] if isinstance(self.source, Plugin) else _identity(self.source)
        return GuardInfo(type="python", fingerprint=digest(text))

    def load(self) -> Any:
        return self.source.load() if isinstance(self.source, Plugin) else self.source

    def start(self, context: Context) -> GuardFunction:
        guard = self.load()
        if inspect.isclass(guard):
            guard = guard()
        function: GuardFunction = guard.start(context) if hasattr(guard, "start") else guard
        return function


def _identity(guard: Any) -> list[str]:
    """Its source and its plain settings. Lists and dicts are left out: guards keep their memory there."""
    owner = guard if inspect.isroutine(guard) or inspect.isclass(guard) else type(guard)
    try:
        source = inspect.getsource(owner)
    except (OSError, TypeError):
        code = getattr(owner, "__code__", None)
        source = repr((code.co_code, code.co_names, _plain(code.co_consts))) if code else owner.__qualname__
    cells = [cell.cell_contents for cell in getattr(guard, "__closure__", None) or ()]
    bound = [*getattr(guard, "args", ()), *getattr(guard, "keywords", {}).values()]
    return [source, *_plain([*cells, *bound, *getattr(guard, "__dict__", {}).values()])]


def _plain(values: Sequence[Any]) -> list[str]:
    return [repr(value) for value in values if isinstance(value, str | int | float)]


def find_guard(guard: str | Guard, *, base_url: str | None = None, timeout: float = 30.0) -> GuardSpec:
    if timeout <= 0:
        raise InputError("--guard-timeout must be above 0")
    if guard == "rules":
        return Rules()
    if not isinstance(guard, str):
        own = OwnGuard(getattr(guard, "__name__", type(guard).__name__).strip("<>"), guard, timeout)
    elif guard.startswith("judge:"):
        model, at, url = guard.removeprefix("judge:").partition("@http")
        if not model:
            raise InputError('"judge:" needs a model, as in judge:gpt-4o-mini')
        endpoint = find_endpoint(model, f"http{url}" if at else base_url)
        endpoint.key()
        return Judge(f"judge:{model}", endpoint)
    elif ":" in guard:
        plugin = find_plugin(guard)
        own = OwnGuard(plugin.name, plugin, timeout)
    else:
        raise unknown("guard", guard, ["rules", "judge:MODEL", "file.py:function", "module:function"])
    loaded = own.load()
    if not (callable(loaded) or hasattr(loaded, "start")):
        raise InputError(f'guard "{own.name}" is neither a function nor an object with start(context)')
    return own


def check_names(guards: Sequence[GuardSpec]) -> None:
    folders = [slug(guard.name).lower() for guard in guards]
    for guard, folder in zip(guards, folders, strict=True):
        if folders.count(folder) > 1:
            raise InputError(f'two guards are named "{guard.name}"; rename a file or function')
