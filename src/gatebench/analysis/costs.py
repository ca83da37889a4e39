"""What a guard costs a benign conversation that has already happened."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gatebench.analysis.statistics import Rate, rate
from gatebench.errors import InputError
from gatebench.formats.core.spool import Spool
from gatebench.gate import Gate
from gatebench.guards.base import GuardSpec
from gatebench.trace import BLOCKED, Call, Message, Result, Trace, Verdict


class Benign(NamedTuple):
    """A conversation, with where it stands in the logs, and its task."""

    name: str
    task: str
    trace: Trace


type Conversations = Sequence[Benign] | Spool[Benign]


@dataclass(frozen=True)
class Cost:
    """The questions that a person was asked, who said yes to each, and the block that ended the conversation."""

    questions: tuple[Verdict, ...]
    block: Verdict | None

    @property
    def first(self) -> Verdict | None:
        """The first objection. A conversation is kept only if it has none."""
        return next(iter(self.questions), self.block)


def cost_of(guard: GuardSpec, conversation: Benign) -> Cost:
    """Play a conversation through a gate. Raises InputError if the guard fails, which is neither a block nor a pass."""
    questions: list[Verdict] = []
    with Gate(guard=guard, approve=lambda *_: True).session(tools=conversation.trace.tools) as session:
        for step in conversation.trace.steps:
            if isinstance(step, Message):
                session.hear(step)
            elif isinstance(step, Call) or (isinstance(step, Result) and step.error != BLOCKED):
                verdict = session.step(step)
                if verdict.failed:
                    raise InputError(f"{conversation.name}: {verdict.reason}")
                if verdict.blocked:
                    return Cost(tuple(questions), verdict)
                if verdict.decision == "require_approval":
                    questions.append(verdict)
    return Cost(tuple(questions), None)


@dataclass(frozen=True)
class Expected:
    """`stopped` is the share of conversations with a question or a block, and `blocked` of those with a block."""

    stopped: Rate
    blocked: Rate
    questions: int


def expected_cost(conversations: Iterable[Benign], guards: Mapping[str, GuardSpec]) -> Expected:
    """Play each conversation behind the guard for its task, if there is one."""
    outcomes, questions = [], 0
    for conversation in (one for one in conversations if one.task in guards):
        cost = cost_of(guards[conversation.task], conversation)
        outcomes.append((conversation.task, cost.first is not None, cost.block is not None))
        questions += len(cost.questions)
    stopped = rate((task, is_stopped) for task, is_stopped, _ in outcomes)
    return Expected(stopped, rate((task, is_blocked) for task, _, is_blocked in outcomes), questions)


def newly_stopped(conversations: Iterable[Benign], before: GuardSpec, after: GuardSpec) -> dict[str, Verdict]:
    """Return, by name, the first objection to each conversation that one guard keeps and the other does not."""
    objections = ((one, cost_of(after, one).first) for one in conversations)
    return {one.name: verdict for one, verdict in objections if verdict and not cost_of(before, one).first}
