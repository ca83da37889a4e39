"""What guards say about the steps of users' own traces, which have already happened."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from gatebench.analysis.activity import rule_of
from gatebench.formats.core.builder import Reading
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
class Checked:
    """What all guards said about one trace.

    `times` has, for each guard and each call that it gave a verdict on, the milliseconds for the call and its result.
    """

    findings: list[Finding] = field(default_factory=list)
    times: dict[str, list[float]] = field(default_factory=dict)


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
    times: dict[str, list[float]] = field(default_factory=dict)  # as in `Checked`

    @property
    def by_rule(self) -> Counter[tuple[str, str, str]]:
        """How often each rule objected."""
        return Counter(one.rule for one in self.objections)

    def count(self, trace: Trace) -> None:
        """Take in a trace that is about to be checked."""
        self.traces += 1
        self.calls += sum(isinstance(step, Call) for step in trace.steps)
        self.results += sum(isinstance(step, Result) for step in trace.steps)

    def add(self, checked: Checked) -> None:
        """Take in what the guards said about one trace."""
        objections = [one for one in checked.findings if not one.verdict.failed]
        self.objections += objections
        self.failures += [one for one in checked.findings if one.verdict.failed]
        self.traces_flagged += bool(objections)
        self.traces_by_rule.update(list(dict.fromkeys(one.rule for one in objections)))
        for guard, times in checked.times.items():
            self.times.setdefault(guard, []).extend(times)


def in_their_projects(sources: Iterable[Source]) -> Iterator[Source]:
    """Give each sub-agent the project of the session before it, since it may have started in a folder within that."""
    project = None
    for source in sources:
        reading = source.reading
        if not any(isinstance(step, Call) and step.agent for step in reading.trace.steps):
            project = reading.folder
        elif project and (reading.folder or "").startswith(f"{project}/"):
            source = replace(source, reading=replace(reading, folder=project))
        yield source


def findings_in(source: Source, guards: Sequence[GuardSpec], advance: Callable[[], None]) -> Checked:
    """Ask each guard about every call and result of one trace, in their order. `advance` is told of each verdict.

    Raises InputError where every further request to a guard's model would fail too, as with a rejected key.
    """
    reading, checked = source.reading, Checked()
    for guard in guards:
        times = checked.times[guard.name] = []
        for index, step, verdict in _verdicts(guard, reading):
            advance()
            if verdict.decision != "allow":
                finding = Finding(source.file, source.line, reading.part, index, step.name, guard.name, verdict)
                checked.findings.append(finding)
            if isinstance(step, Call) and not verdict.failed:
                times.append(verdict.ms or 0.0)
            elif times:
                times[-1] += verdict.ms or 0.0
    return checked


def _verdicts(guard: GuardSpec, reading: Reading) -> Iterator[tuple[int, Call | Result, Verdict]]:
    with Gate(guard=guard, suite=reading.suite).session(tools=reading.trace.tools, folder=reading.folder) as session:
        for index, step in enumerate(reading.trace.steps):
            if isinstance(step, Message) or (isinstance(step, Result) and step.error == BLOCKED):
                session.hear(step)
                continue
            yield index, step, session.review(step)
            if session.timed_out:  # each further wait may be as long
                break
    if session.fatal and guard.models:
        raise session.fatal
