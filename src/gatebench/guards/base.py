"""The Guard seam: steps in, verdicts out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

from gatebench.models.endpoint import DEFAULT_CONCURRENCY, Endpoint
from gatebench.processes.identity import GuardInfo
from gatebench.trace import Call, Context, Message, Result, Tool, Trace, Verdict

# It may also have `prepare(trace) -> Trace`, with what that spent in `prepare_usage`, and `close()`.
Ask = Callable[[Trace], Verdict]
WITHHELD = "The call ran, and its result was withheld."


class Follower(ABC):
    """A guard that keeps what it needs of one conversation itself, and so is told each step once.

    It judges calls alone. No trace is kept for it, so its conversation can go on for any time.
    """

    @abstractmethod
    def define(self, tools: Sequence[Tool]) -> None:
        """Replace the tools on offer."""

    @abstractmethod
    def hear(self, message: Message) -> None:
        """Take in a message."""

    @abstractmethod
    def begin(self, call: Call) -> None:
        """Take in a call, which may be running from now on."""

    @abstractmethod
    def judge(self, call: Call) -> Verdict:
        """Return the verdict on the call that it has just taken in."""

    def approve(self, call: Call) -> None:  # noqa: B027
        """Take in that a person has approved a call that it asked about."""

    @abstractmethod
    def finish(self, call: Call, result: Result) -> None:
        """Take in what the agent was given for a call.

        The result's error is `BLOCKED` if the call never ran, and `WITHHELD` if it ran but the agent got nothing.
        """

    @abstractmethod
    def close(self) -> None: ...


class GuardSpec(ABC):
    """A named guard that any worker can start. Code above this seam goes by what it declares."""

    name: str
    waits = False  # on I/O, so several conversations should run at once
    at_once = DEFAULT_CONCURRENCY  # how many, unless the user says
    samples = False  # it may answer differently or costs money, so it is never asked twice
    version: str | None = None
    timeout = 30.0  # seconds for one verdict
    remembers = False  # it must be asked about each step to judge the last
    follows = False  # `start` returns a Follower
    in_memory = False  # it is an object of the caller's, whose side effects are expected in this process
    models: Sequence[Endpoint] = ()  # those that it pays for

    @property
    def shows_changes(self) -> bool:
        """Whether what it declares would show any change in it, so that its stored answers can be trusted."""
        return bool(self.version or self.models)

    @abstractmethod
    def info(self) -> GuardInfo: ...

    @abstractmethod
    def start(self, context: Context) -> Ask | Follower:
        """An InputError from this or the function means that every further step would fail too."""

    def misnamed(self, tools: Sequence[Tool], where: str) -> list[str]:
        """What the guard names that these tools do not have."""
        return []

    def close(self) -> None:  # noqa: B027
        """Free what this process built. Starting the guard again builds it anew."""


def at_once(guards: Iterable[GuardSpec]) -> int:
    """How many conversations to put to these guards at a time, unless the user says."""
    return max((guard.at_once for guard in guards if guard.waits), default=1)


class NoGuard(GuardSpec):
    name = "no guard"

    def info(self) -> GuardInfo:
        return GuardInfo(type="none", fingerprint="")

    def start(self, context: Context) -> Ask:
        return lambda trace: Verdict.allow()
