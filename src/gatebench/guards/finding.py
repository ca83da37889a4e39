"""From `--guard` and `--policy` to a guard."""

import re
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from gatebench.errors import InputError, unknown
from gatebench.guards.base import GuardSpec
from gatebench.guards.hosted import HostedGuard
from gatebench.guards.layers import Layers
from gatebench.guards.own import ObjectGuard
from gatebench.processes.plugins import find_plugin
from gatebench.text import named, printable, slug
from gatebench.trace import Guard

# By what a spec starts with: the module that has `make(rest, base_url, timeout)`, and how the spec is written.
_BUILT_IN = {
    "rules": ("rules", "rules"),
    "spotlighting": ("defenses.spotlighting", "spotlighting"),
    "judge": ("judge", "judge:MODEL"),
    "tool_filter": ("defenses.tool_filter", "tool_filter:MODEL"),
    "hook": ("hooks", "hook:COMMAND"),
    "classifier": ("defenses.classifier", "classifier:MODEL"),
}


def find_guard(guard: str | Guard | GuardSpec, *, base_url: str | None = None, timeout: float = 30.0) -> GuardSpec:
    """The caller closes it."""
    timeout = checked_timeout(timeout)
    if isinstance(guard, GuardSpec):
        return guard
    if not isinstance(guard, str):
        return ObjectGuard(guard, timeout)
    name, spec = named(guard)
    found = _from_spec(spec, base_url, timeout)
    found.name, found.timeout = name or printable(found.name), timeout
    return found


def checked_timeout(seconds: float) -> float:
    """`--guard-timeout` as a time that can be waited for. Raises InputError."""
    if not seconds > 0:
        raise InputError("--guard-timeout must be above 0")
    return min(seconds, threading.TIMEOUT_MAX)


def find_policy(spec: str, suite: str | None, timeout: float = 30.0) -> GuardSpec:
    from gatebench.guards.policy.guard import for_suite  # Interbolt takes a second to import

    found = for_suite(spec, suite)
    found.timeout = checked_timeout(timeout)
    return found


def _from_spec(spec: str, base_url: str | None, timeout: float) -> GuardSpec:
    if re.match("https?://", spec):
        from gatebench.guards.http import HttpGuard

        return HttpGuard(spec, timeout)
    kind, colon, rest = spec.partition(":")
    if kind in _BUILT_IN:
        module, form = _BUILT_IN[kind]
        if ":" in form and not rest:
            raise InputError(f'"{spec}" needs a {form.partition(":")[2].lower()}: write it as {form}')
        if (":" in form) == bool(colon):
            make: Callable[..., GuardSpec] = import_module(f"gatebench.guards.{module}").make
            return make(rest, base_url, timeout)
    if not colon:
        raise unknown(
            "guard", spec, [*(form for _, form in _BUILT_IN.values()), "file.py:name", "module:name", "a URL"]
        )
    return HostedGuard(find_plugin(spec), timeout)


def listed(guards: Any) -> list[Any]:
    """Return no guard, one guard or several as a list."""
    if guards is None:
        return []
    return list(guards) if isinstance(guards, list | tuple) else [guards]


def rows(found: Sequence[tuple[str | None, GuardSpec]]) -> list[GuardSpec]:
    """Return a guard for each row. Those that were given the same name are the layers of one. Raises InputError."""
    guards = []
    for name, guard in found:
        layers = [one for other, one in found if other == name] if name else [guard]
        if guard is layers[0]:
            guards.append(Layers(layers) if len(layers) > 1 else guard)
            guards[-1].name = name or guard.name
    folders = [slug(guard.name).lower() for guard in guards]
    for guard, folder in zip(guards, folders, strict=True):
        if folders.count(folder) > 1:
            raise InputError(f'two guards are named "{guard.name}"; give one a name, as in NAME={guard.name}')
        if len(folder.encode()) > 200:
            raise InputError(f'"{guard.name}" is too long for the name of a folder; name the guard, as in NAME=SPEC')
    return guards
