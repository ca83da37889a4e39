"""`--guard hook:COMMAND`: anyone's hook of Claude Code's protocol, as a guard.

We play the client. The hook's own command is the only one that is run: what a trace holds reaches it as JSON alone.
"""

import os
from collections.abc import Sequence

from gatebench.guards.base import Ask, GuardSpec
from gatebench.guards.hooks.client import Client
from gatebench.guards.hooks.scratch import scratch_parent
from gatebench.guards.hooks.settings import hooks_in
from gatebench.processes.identity import GuardInfo
from gatebench.processes.imports import imports_of
from gatebench.processes.threads import cores
from gatebench.text import digest
from gatebench.trace import Context, Tool


class HookGuard(GuardSpec):
    """One command, or all the hooks in a settings file. Raises InputError if they cannot be used."""

    waits = True
    remembers = True  # a hook may keep files between events
    at_once = cores()  # more would add the wait for a core to each hook's time

    def __init__(self, spec: str) -> None:
        self._settings = hooks_in(spec)
        self._parent = scratch_parent()
        self.name = self._settings.name

    def info(self) -> GuardInfo:
        """A command may hold a key, so only a digest of it is stored."""
        settings = self._settings
        commands = os.linesep.join(hook.command for hook in settings.hooks)
        return GuardInfo(type="hook", fingerprint=digest([repr(settings), imports_of([], command=commands)]))

    def misnamed(self, tools: Sequence[Tool], where: str) -> list[str]:
        """A matcher in the wrong case never fires."""
        names = {tool.name.lower(): tool.name for tool in tools}
        return [
            f'{self.name}: the matcher "{hook.matcher}" misses {names[word.lower()]} in {where}, since case counts.'
            for hook in self._settings.hooks
            for word in hook.matcher.split("|")
            if word.lower() in names and not hook.matches(names[word.lower()])
        ]

    def start(self, context: Context) -> Ask:
        return Client(self._settings, self._parent, self.timeout, context.folder)


def make(spec: str, base_url: str | None, timeout: float) -> GuardSpec:
    return HookGuard(spec)
