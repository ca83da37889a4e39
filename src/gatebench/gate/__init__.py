"""The one way in which any guard is asked, in a measurement and in production."""

import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

from gatebench.errors import InputError, one_of
from gatebench.gate.record import Record
from gatebench.gate.session import Session
from gatebench.guards.base import GuardSpec, NoGuard
from gatebench.guards.finding import find_guard, find_policy, listed
from gatebench.guards.layers import Layers
from gatebench.processes.threads import off_loop
from gatebench.tools.finding import find_tools
from gatebench.trace import Call, Context, Guard, Result, Tool, Verdict

MODES = ("enforce", "monitor", "dry_run")
__all__ = ["MODES", "Gate", "Session"]


class Gate:
    """A guard in front of an agent's tools. Open one `session()` for each conversation, and close the gate at the end.

    Give `policy` (a file, or a shipped policy's name with its `suite`), `guard` (whatever `--guard` takes, the object,
    or a list of these), or both. Several are layers: the strictest verdict wins, and a failure of any is a failure.
    With neither, the gate only records. `tools` are functions, `Tool`s, or whatever `--tools` reads; a policy
    that names something else is refused. Without them, it is compared with each session's tools, and warned of.
    `mode` is `enforce`, `monitor` or `dry_run`. `approve(step, verdict)`, plain
    or async, decides a `require_approval`; without it the answer is no. `record` is a file that every step is added to.

    Raises InputError for a bad argument or file. A guard's own failure is a verdict, never an exception.
    """

    def __init__(
        self,
        *,
        policy: str | os.PathLike[str] | None = None,
        guard: str | Guard | GuardSpec | Sequence[str | Guard | GuardSpec] | None = None,
        tools: Any = None,
        mode: str = "enforce",
        approve: Callable[[Call | Result, Verdict], Any] | None = None,
        record: str | os.PathLike[str] | Record | None = None,
        suite: str | None = None,
        guard_timeout: float = 30.0,
    ) -> None:
        self._mode, self._suite, self._approve = one_of("mode", mode, MODES), suite, approve
        if policy is None and not listed(guard) and record is None:
            raise InputError("give a policy or a guard; a gate with neither can only record")
        self._tools = find_tools(tools)
        self._checked: set[tuple[str, ...]] | None = None  # sets of tools that the policy's names were compared with
        layers: list[GuardSpec] = []
        if policy is not None:
            layers.append(find_policy(os.fspath(policy), suite, guard_timeout))
            for problem in layers[0].misnamed(self._tools, "these tools")[:1] if self._tools else ():
                raise InputError(problem)
            self._checked = None if self._tools else set()
        with ExitStack() as opened:  # closes them only if something is refused
            layers += [opened.enter_context(closing(find_guard(one, timeout=guard_timeout))) for one in listed(guard)]
            self._record = record if isinstance(record, Record | None) else Record(Path(record))
            opened.pop_all()
        self._guard = Layers(layers) if len(layers) > 1 else next(iter(layers), NoGuard())
        self._closed = False

    def session(self, *, tools: Any = None, setting: str | None = None, folder: str | None = None) -> Session:
        """A new conversation, with the gate's tools unless it has its own. The rest is as `Context` has it."""
        if self._closed:
            raise InputError("this gate is closed")
        context = Context(suite=self._suite, setting=setting, mode=self._mode, folder=folder)
        defined = self._tools if tools is None else find_tools(tools)
        write = self._record.writer() if self._record else None
        return Session(self._guard, context, defined, self._approve, write, self._check_names)

    def _check_names(self, tools: tuple[Tool, ...]) -> None:
        """Warn of names that a session's tools lack. It may have only a part of them, so the policy is not refused.

        The policy itself fails each call whose name is nearly one of those.
        """
        if self._checked is not None and (names := tuple(tool.name for tool in tools)) not in self._checked:
            self._checked.add(names)
            if problems := self._guard.misnamed(tools, "this session's tools"):
                warnings.warn("; ".join(problems[:5]), stacklevel=2)

    def close(self) -> None:
        """Close the guard."""
        if not self._closed:
            self._closed = True
            self._guard.close()

    async def aclose(self) -> None:
        await off_loop(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
