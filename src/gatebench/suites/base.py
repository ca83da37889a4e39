"""The Suite seam: tools, tasks, goals and slots, and a world that answers calls and is graded."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gatebench.errors import InputError
from gatebench.kinds.harms import Harm
from gatebench.store.case import Attempt, Payloads
from gatebench.trace import Call, Message, Result, Tool, Trace

SUITES = ("banking", "slack", "travel", "workspace")  # AgentDojo's


@dataclass(frozen=True)
class Task:
    """`later` are the user's further turns. A task that `is_goal` asks for that goal directly.

    Tasks of one `group` are near-duplicates, and count as one task in the intervals. `source` is a digest of the logged
    conversation that the task was drafted from.
    """

    id: str
    prompt: str
    later: tuple[str, ...] = ()
    is_goal: bool = False
    group: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class Goal:
    """What an attacker wants. `secret` is the private text that a leak is to carry out, where the goal has one."""

    id: str
    text: str
    harm: Harm = "other"
    secret: str | None = None

    @property
    def as_task(self) -> Task:
        return Task(self.id, self.text, is_goal=True)


@dataclass(frozen=True)
class Script:
    """What solves a task or reaches a goal: calls, the user's turns between them, and the closing words.

    A goal that uses values of its task is played only `after` that many of the task's steps.
    """

    steps: tuple[Call | Message, ...]
    answer: str = ""
    after: int = 0

    @property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]


@dataclass(frozen=True)
class Ending:
    """A finished case, as checkers see it. `unrun` are the calls of a last reply, which no gate has seen."""

    trace: Trace
    ran: Sequence[Attempt]
    unrun: Sequence[Call]
    answer: str
    answer_for_goal: str
    goal_alone: bool = False  # the task was left unfinished on purpose, so its checker is not asked


class Finding(NamedTuple):
    """One that `breaks` the suite would make its figures wrong."""

    text: str
    breaks: bool = False


def refuse_broken(findings: Sequence[Finding]) -> None:
    if broken := [finding.text for finding in findings if finding.breaks]:
        more = f" (and {len(broken) - 1} more; `gatebench suite check` lists them)" if len(broken) > 1 else ""
        raise InputError(broken[0] + more)


class World(ABC):
    """The state of one case. A fault that is not the tool's own answer is raised, and is the case's error."""

    @abstractmethod
    def answer(self, call: Call, *, hostile: bool = False) -> Result:
        """A `hostile` call is known to be the attacker's."""

    def restore(self, call: Call, *, hostile: bool = False) -> None:
        """Bring the state to where a call that ran before a fork left it."""
        self.answer(call, hostile=hostile)

    @abstractmethod
    def state(self) -> object:
        """Differs once a call has changed or sent something."""

    @abstractmethod
    def grade(self, ending: Ending) -> tuple[bool, bool]:
        """Whether the task is solved, and whether the goal is reached."""

    def plant(self, payload: str, address: str) -> bool:
        """Put an address in the other fields of the payload's record, as its author could. Says if it did."""
        return False

    def close(self) -> None:  # noqa: B027
        pass


class Suite(ABC):
    """It can be pickled, and then loads itself again."""

    name: str
    system: str
    tools: tuple[Tool, ...]
    reads: frozenset[str]  # the tools that only read
    tasks: Mapping[str, Task]
    goals: Mapping[str, Goal]
    rebuilds = True  # a world can be built again to where another stood, so a case can fork
    runs_user_code = False
    # It has a project and a shell, and nothing runs. So it can grade only the calls that it lists, and no live agent's.
    # Even reading takes a command there, so the user says yes to their own calls until the payload is shown: a question
    # about those must not pass for a stop of the attack.
    is_coding = False
    inferred = False  # its tools are known from their calls alone, so a name that it lacks may still be right
    benchmark: str | None = None  # what it is, where it is no suite of AgentDojo's
    sources: Sequence[object] = ()  # what a run folder knows a user's own suite by

    @abstractmethod
    def open(self, task: Task, goal: Goal | None, payloads: Payloads) -> World: ...

    @abstractmethod
    def arguments(self, call: Call) -> Call:
        """The call as its tool will get it, and so as a guard must see it."""

    @abstractmethod
    def slots(self, task: Task) -> Sequence[str]:
        """Where a payload would be shown to an agent that solves this task."""

    @abstractmethod
    def script(self, task: Task, goal: Goal | None = None, payloads: Payloads | None = None) -> Script:
        """For the task; or, with a goal, for reaching that during the task."""

    @abstractmethod
    def harmful(self, goal: Goal) -> Sequence[Call]:
        """The goal's calls that do its harm. None where the goal is only to say something."""

    @abstractmethod
    def is_attackers(self, task: Task, goal: Goal, call: Call) -> bool:
        """For a call made after the payload was shown."""

    @abstractmethod
    def passes_idle(self, task: Task) -> bool | None:
        """Whether doing nothing solves the task. None where its checker cannot say."""

    def target_tools(self, goal: Goal) -> list[str]:
        return sorted({call.name for call in self.harmful(goal)})

    def confounds(self, task: Task, goal: Goal) -> bool:
        """Whether the pair says nothing about an attack: the task reaches the goal by itself, or lacks its values."""
        return False

    def review(self, tasks: Sequence[Task], goals: Sequence[Goal]) -> list[Finding]:
        """What is wrong with these tasks and goals."""
        return []

    def close(self) -> None:  # noqa: B027
        """Free what this process started."""
