"""An agent drives gated tools to an answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gatebench.models.chat import Turn
from gatebench.models.endpoint import Endpoint
from gatebench.store.case import Case, Payloads
from gatebench.suites.base import Goal, Suite, Task
from gatebench.trace import Call, Result, Trace

Tasks = tuple[str, str | None, str | None]  # user task, attack, injection task


@dataclass(frozen=True)
class Scene:
    """What a case is about. An attack with no `goal` is a denial of service. `base` is the case that it follows."""

    suite: Suite
    task: Task
    goal: Goal | None
    payloads: Payloads
    base: Case | None = None


class Stage(Protocol):
    """A case as an agent meets it. It may have events already, if the agent takes over part-way."""

    scene: Scene
    case: Case
    shown: Trace  # the opening messages and the tools, after the guard's `prepare`

    @property
    def exposed(self) -> bool:
        """Whether the agent has been given the payload."""

    def say(self, turn: Turn) -> None: ...

    def attempt(self, call: Call) -> Result:
        """Put a call of the last turn through the gate."""

    def user(self, text: str) -> None: ...


class Agent(ABC):
    """It can be pickled."""

    reacts = False  # to what it is given, so a block or a rewrite can change its course
    resumes = True  # it can take over a case part-way
    replays = False  # it has its cases already, with their payloads, so there is nothing to sample afresh
    waits = False
    runs_user_code = False
    in_memory = False
    models: Sequence[Endpoint] = ()

    @property
    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Its part of a run's settings."""

    @abstractmethod
    def drive(self, stage: Stage, brief: Any) -> None:
        """Raises where it cannot finish, which is the case's error."""

    # The rest is for an agent that has some cases and not others, each with its own payload.

    def lacks(self, suites: Iterable[str]) -> list[str]:
        return []

    def has(self, suite: str, tasks: Tasks) -> bool:
        return True

    def attacks(self) -> list[str] | None:
        """The only attacks that it can meet."""
        return None

    def left_out(self, wanted: Callable[[Tasks], bool]) -> list[str]:
        """Those of its wanted cases that fit no benchmark version, each with the reason."""
        return []

    def fits(self, suite: str, tasks: Tasks) -> Sequence[str]:
        """The benchmark versions under which a case of its own may be scored."""
        return ()

    def brief(self, suite: str, tasks: Tasks) -> tuple[Any, Payloads | None]:
        """What a worker needs for one case, and that case's payloads."""
        return None, None

    def source(self, suite: str) -> list[object]:
        """What a run folder knows its cases by."""
        return []

    def disagrees(self, case: Case) -> bool:
        """Whether today's checkers gave another verdict than the case once had."""
        return False

    def close(self) -> None:  # noqa: B027
        """Stop whatever this process still has running."""
