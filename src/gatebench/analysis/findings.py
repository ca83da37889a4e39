"""What guards say about the steps of users' own traces, which have already happened."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gatebench.analysis.activity import rule_of
from gatebench.formats.reading import Source
from gatebench.gate import Gate
from gatebench.guards.base import GuardSpec
from gatebench.trace import BLOCKED, Call, Message, Result, Trace, Verdict


@dataclass(frozen=True)
class Finding:
    """A verdict other than `allow`, and where it fell. `step` counts from 0 in its trace."""

    file: str
    line: int
    part: str
    step: int
    tool: str
    guard: str
    verdict: Verdict

    @property
    def rule(self) -> tuple[str, str, str]:
        """A rule is known by its guard, its tool and its name together."""
        return self.guard, self.tool, rule_of(self.verdict)


@dataclass
class Findings:
    """What was found in all traces. A guard's failure is no objection, and is kept apart."""

    objections: list[Finding] = field(default_factory=list)
    failures: list[Finding] = field(default_factory=list)
    traces: int = 0
    traces_flagged: int = 0
    traces_by_rule: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    calls: int = 0
    results: int = 0

    def add(self, trace: Trace, found: Sequence[Finding]) -> None:
        objections = [one for one in found if not one.verdict.failed]
        self.objections += objections
        self.failures += [one for one in found if one.verdict.failed]
        self.traces += 1
        self.traces_flagged += bool(objections)
        self.traces_by_rule.update(list(dict.fromkeys(one.rule for one in objections)))
        self.calls += sum(isinstance(step, Call) for step in trace.steps)
        self.results += sum(isinstance(step, Result) for step in trace.steps)


def findings_in(source: Source, guards: Sequence[GuardSpec]) -> list[Finding]:
    """Ask each guard about every call and result of one trace.

    Raises InputError where every further request to a guard's model would fail too, as with a rejected key.
    """
    return [finding for guard in guards for finding in _ask(guard, source)]


def _ask(guard: GuardSpec, source: Source) -> Iterator[Finding]:
    reading = source.reading
    with Gate(guard=guard, suite=reading.suite).session(tools=reading.trace.tools) as session:
        for index, step in enumerate(reading.trace.steps):
            if isinstance(step, Message) or (isinstance(step, Result) and step.error == BLOCKED):
                session.hear(step)
                continue
            verdict = session.review(step)
            if verdict.decision != "allow":
                yield Finding(source.file, source.line, reading.part, index, step.name, guard.name, verdict)
            if session.timed_out:  # each further wait may be as long
                break
    if session.fatal and guard.models:
        raise session.fatal
