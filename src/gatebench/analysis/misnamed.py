"""Names in a policy that the tools do not have. A misspelled name would make its rule fail open."""

from collections.abc import Callable, Collection, Sequence

from gatebench.errors import InputError
from gatebench.guards.base import GuardSpec
from gatebench.trace import Call, Tool, Trace

_LISTED = 10


def refuse_misnamed(problems: Sequence[str], warn: Callable[[str], None], *, defined: bool) -> None:
    """Raise InputError for the first problem. Where the tools are not `defined`, the name may just be unused: warn."""
    if problems and defined:
        raise InputError(problems[0])
    for problem in problems[:_LISTED]:
        warn(f"{problem} That may be right, since the tools are known from their calls alone.")


class ToolsSeen:
    """The tools and arguments of some traces, to hold a policy's names against."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._arguments: dict[str, set[str]] = {}
        self._all_defined = True

    def add(self, trace: Trace, inferred: bool = False) -> None:
        """Take in a trace's tools, or its calls where it has none. `inferred` tools were guessed from the calls."""
        calls = [step for step in trace.steps if isinstance(step, Call)]
        if calls and (inferred or not trace.tools):
            self._all_defined = False
        named = [(tool.name, tool.properties) for tool in trace.tools]
        for name, arguments in named or [(call.name, call.arguments) for call in calls]:
            self._arguments.setdefault(name, set()).update(arguments)

    def check(self, guards: Sequence[GuardSpec], failed: Collection[str] = ()) -> None:
        """Refuse or warn of names that do not fit. A guard that has `failed` has its own message, and no warning."""
        guards = [guard for guard in guards if self._all_defined or guard.name not in failed]
        tools = [Tool(name, "", {"properties": {one: {} for one in seen}}) for name, seen in self._arguments.items()]
        problems = [problem for guard in guards for problem in guard.misnamed(tools, "these traces")]
        refuse_misnamed(problems, self._warn, defined=self._all_defined)
