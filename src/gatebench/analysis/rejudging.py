"""A candidate guard over a gate's record. The agent goes on as the record says, whatever the candidate answers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gatebench.analysis.activity import Event
from gatebench.formats.core.plain import GAP
from gatebench.formats.logs.gate_record import Recorded
from gatebench.gate import Gate
from gatebench.gate.transcript import delivered
from gatebench.guards.base import GuardSpec
from gatebench.trace import Call, Message, Result, Verdict

_STRICTNESS = ("allow", "rewrite", "require_approval", "block")


class Rejudged(NamedTuple):
    """A recorded verdict, and the candidate's on the same step."""

    guard: str
    before: Event
    after: Verdict

    @property
    def change(self) -> str | None:
        """`stricter`, `looser`, `failed`, `newly judged` where the recorded guard had failed, or None for no change."""
        before, after = self.before.verdict.decision, self.after.decision
        if after == "error":
            return "failed"
        if before == "error":
            return "newly judged"
        if before == "would_block":  # `dry_run` does not record which objection it was
            return "looser" if after == "allow" else None
        if before == after:
            return None
        return "stricter" if _STRICTNESS.index(after) > _STRICTNESS.index(before) else "looser"


@dataclass
class RecordReplay:
    """`judged` counts each candidate's verdicts, and `partial` the sessions that start in another file."""

    changes: list[Rejudged] = field(default_factory=list)
    judged: Counter[str] = field(default_factory=Counter)
    partial: int = 0

    @property
    def failed(self) -> set[str]:
        return {one.guard for one in self.changes if one.after.failed}

    def add(self, session: Recorded, verdicts: Sequence[Rejudged]) -> None:
        self.changes += [one for one in verdicts if one.change]
        self.judged.update(one.guard for one in verdicts)
        self.partial += GAP in session.trace.steps


def rejudged(recorded: Recorded, guard: GuardSpec, suite: str | None = None) -> Iterator[Rejudged]:
    """Ask a guard about each step that has a verdict, in the order of arrival. Approvals are given again."""
    with Gate(guard=guard, suite=suite).session() as session:
        tools, repeated = None, None
        for index, line in enumerate(recorded.lines):
            step = line.step
            if line.tools is not tools:
                session.define(tools := line.tools)
            if isinstance(step, Message):
                session.hear(step)
            elif line.verdict:
                if guard.follows and isinstance(step, Result):  # it judges no result, and hears what the agent got
                    step = delivered(step, line.verdict)
                after = session.rejudge(step, line.call_id, line.verdict)
                yield Rejudged(guard.name, Event(recorded, index, step.name, line.verdict), after)
            elif isinstance(step, Call):
                repeated = step
            else:
                session.recall(repeated or Call(step.name), step)
            if session.timed_out:  # each further wait may be as long
                break
