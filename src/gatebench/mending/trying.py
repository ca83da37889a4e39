"""What benign conversations teach, and what an edit would cost them."""

from collections.abc import Collection, Iterable, Sequence

from gatebench.analysis.costs import Benign, Conversations, cost_of
from gatebench.formats.core.builder import Reading
from gatebench.guards.learn.evidence import Evidence
from gatebench.guards.learn.learning import Learned
from gatebench.guards.learn.observing import Observer
from gatebench.mending.edits import Draft, Edit, Proposal
from gatebench.trace import Call


def learned_from(conversations: Iterable[Benign], earlier: Evidence) -> Learned:
    """Return what the learner makes of some conversations, beside a policy's own evidence."""
    observer = Observer(earlier.model_copy(update={"held_out": []}))
    for one in conversations:
        observer.add(Reading(one.trace), one.name, one.task)
    evidence = observer.evidence()
    return Learned(list(evidence.conversations.values()), evidence.tools, "ask")


def tools_edited(edits: Iterable[Edit]) -> set[str] | None:
    """Return the tools without a call of which these edits change nothing, or None if they may change any call."""
    keys = [edit.keys for edit in edits]
    return {one[1] for one in keys} if all(one[0] == "tools" for one in keys) else None


def calls_any(steps: Iterable[object], tools: Collection[str] | None) -> bool:
    return tools is None or any(isinstance(step, Call) and step.name in tools for step in steps)


class Costs:
    """Which benign conversations a policy keeps: those that meet no question and no block."""

    def __init__(self, conversations: Conversations, draft: Draft) -> None:
        self._conversations = conversations
        self._draft = draft
        self._kept = [cost_of(draft.guard, one).first is None for one in conversations]

    def change(self, edits: Sequence[Edit]) -> tuple[list[str], list[str]]:
        """Return the conversations that some edits would lose, and those that they would win."""
        guard, tools = self._draft.with_edits(edits).guard, tools_edited(edits)
        lost: list[str] = []
        won: list[str] = []
        for one, was_kept in zip(self._conversations, self._kept, strict=True):
            if calls_any(one.trace.steps, tools) and was_kept != (cost_of(guard, one).first is None):
                (lost if was_kept else won).append(one.name)
        return lost, won


def with_costs(proposals: Sequence[Proposal], draft: Draft, conversations: Conversations) -> Proposal:
    """Note what each proposal loses and wins after those before it, and return all of them as one."""
    costs = Costs(conversations, draft)
    total = Proposal([], [])
    for proposal in proposals:
        total.edits += proposal.edits
        total.done += proposal.done
        lost, won = costs.change(total.edits)
        proposal.lost = [name for name in lost if name not in total.lost]
        proposal.won = [name for name in won if name not in total.won]
        total.lost, total.won = lost, won
    return total
