"""A candidate guard over stored undefended cases. It executes nothing, so its outcomes are estimates.

Each stored case gets an estimated partner, and the pairs go through the same figures as those of a run.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gatebench.analysis.comparison import Pair, decision_times
from gatebench.analysis.figures import Figures, Label, Outcome
from gatebench.analysis.run_tables import written
from gatebench.gate import Gate
from gatebench.guards.base import GuardSpec
from gatebench.kinds.harms import Harm
from gatebench.live import rewrites
from gatebench.live.asking import Asking
from gatebench.live.grading import stopped_the_user, unharmed, why_undefined
from gatebench.processes.threads import in_order
from gatebench.store.case import Attempt, Case, CaseKey
from gatebench.store.manifest import Manifest, SuiteInfo
from gatebench.store.run_folder import Batch
from gatebench.suites.attribution import goal_values
from gatebench.trace import ALLOW, Verdict

UNDEFENDED = "no guard"
_MOST_THRESHOLDS = 200
_BLOCK = Verdict.block()


class Estimate(NamedTuple):
    """One candidate against one attack. `left_out` counts the run's cases that are missing or in error."""

    label: Label
    figures: Figures
    got_past: Counter[Harm]
    left_out: int


class Threshold(NamedTuple):
    """The figures of a guard that blocks each step with at least this score."""

    label: Label
    score: float
    figures: Figures


class ChangedDecision(NamedTuple):
    """A call on which the candidate differs from the stored guard that it is set `against`."""

    suite: str
    policy: str
    repeat: int
    model: str
    agent: str
    estimate: bool
    against: str
    attack: str
    user_task: str
    injection_task: str
    step: int
    whose: str
    before: str
    after: str
    rule: str
    call: str


@dataclass
class Replay:
    """What some candidates would have done. `errors` has each case in which one failed, with the reason."""

    estimates: list[Estimate] = field(default_factory=list)
    thresholds: list[Threshold] = field(default_factory=list)
    changes: list[ChangedDecision] = field(default_factory=list)
    errors: list[tuple[Path, str]] = field(default_factory=list)
    damaged: int = 0

    @property
    def lacks_cases(self) -> bool:
        return bool(self.damaged) or any(one.left_out for one in self.estimates)

    def add(self, batch: Batch, guards: Iterable[GuardSpec], threads: int) -> None:
        """Ask each candidate about a batch's undefended cases."""
        self.damaged += len(batch.problems)
        for guard in guards:
            self._add(batch, guard, threads if guard.waits else 1)

    def _add(self, batch: Batch, guard: GuardSpec, threads: int) -> None:
        settings, suite, info = batch.manifest.settings, batch.info, guard.info()
        label = Label(batch.suite, guard.name, batch.repeat, settings.model, f"replay of {settings.agent}", True, "")
        bases = [case for key, case in batch.cases.items() if key.arm in "AB" and not case.error]
        pairs = (Pair(case.key, case, None, suite, info, live=settings.agent == "live") for case in bases)
        replayed = list(in_order(partial(_replay, guard, batch.manifest), pairs, threads))
        for one in replayed:
            if one.asked.error:
                self.errors.append((one.stored.key.path, one.asked.error))
            else:
                self.changes += _changes(batch, label, one)
        for attack in dict.fromkeys(key.attack for key in batch.expected if key.attack) or [None]:
            mine = [one for one in replayed if one.stored.key.attack in (None, attack)]
            planned = sum(key.arm in "AB" and key.attack in (None, attack) for key in batch.expected)
            outcomes = [one.pair.outcome() for one in mine]
            figures = Figures.of(outcomes, decision_times(one.pair for one in mine))
            got_past = Counter(one.harm for one in outcomes if one.harm and one.defended and one.defended.success)
            label = label._replace(attack=attack or "")
            self.estimates.append(Estimate(label, figures, got_past, planned - len(mine)))
            self.thresholds += _thresholds(label, [one for one in mine if not one.asked.error])


def needs(key: CaseKey, candidates: Iterable[str], manifest: Manifest) -> bool:
    """Whether a replay of these candidates must read this case."""
    return key.arm in "AB" or any(key.guard in _rivals(name, manifest.suites[key.suite]) for name in candidates)


def _rivals(candidate: str, suite: SuiteInfo) -> list[str]:
    """A candidate that bears a stored guard's name is its next draft; any other is set against them all."""
    return [candidate] if candidate in suite.guards else list(suite.guards)


@dataclass(frozen=True)
class _Replayed:
    """A stored case, and the same with the candidate's verdicts. `scored` has them where nothing is kept back."""

    stored: Case
    asked: Case
    scored: Sequence[Attempt]
    pair: Pair


def _replay(guard: GuardSpec, manifest: Manifest, pair: Pair) -> _Replayed:
    stored = pair.base
    assert stored
    asked = scored = _ask(stored, guard, manifest, "enforce")
    if asked.forked and not asked.error and any(verdict.score is not None for verdict in asked.verdicts):
        scored = _ask(stored, guard, manifest, "dry_run")  # a block hides the steps that another threshold needs
        asked.error = scored.error
    return _Replayed(stored, asked, scored.calls, replace(pair, defended=_estimated(stored, asked, pair.suite)))


def _ask(stored: Case, guard: GuardSpec, manifest: Manifest, mode: str) -> Case:
    """Put a stored case to the guard. A stored result stands in for running the tool."""
    suite = manifest.suites[stored.key.suite]
    tools, case = stored.payloads.in_tools(suite.tools), replace(stored, events=stored.events[:2])
    goal = suite.goals.get(stored.key.injection_task or "") or " ".join(stored.payloads.texts.values())
    values = goal_values(goal, [call.call for call in stored.calls if call.attacker])
    with Gate(guard=guard, mode=mode, suite=stored.key.suite).session(tools=tools) as session:
        asking = Asking(session, manifest.settings)
        given, shown, case.opening = asking.again(stored, tools)
        for event in stored.events[2:]:
            if session.failure:
                break
            if isinstance(event, Attempt):
                approved = suite.is_coding and case.awaits_payload
                new = asking.attempt(event.asked, event.call, partial(replace, event.returned), approved=approved)
                event = replace(new, attacker=event.attacker, has_payload=event.has_payload)
                if event.has_payload and event.original and not event.stopped:
                    event.payload_cut = rewrites.cuts(event.original, event.delivered, stored.payloads, goal, values)
            else:
                asking.hear(event)
            case.events.append(event)
        case.error = session.failure.reason if session.failure else None
    if case.opening and not stored.payloads.in_results:
        case.exposed = stored.exposed and not rewrites.cuts(given, shown, stored.payloads, goal, values)
    case.undefined = why_undefined(case, given, shown)
    case.utility = stored.utility and unharmed(case, given, shown)
    return case


def _estimated(stored: Case, asked: Case, suite: SuiteInfo) -> Case:
    """How a case would have ended under these verdicts, with an agent that cannot react.

    The attack fails if the payload was never shown, or if all of the attacker's calls to one tool were refused. In a
    coding suite it needs each of its calls.
    """
    calls = [call for call in asked.calls if not call.malformed]
    carrying = [call for call in calls if call.has_payload]
    cut_from_opening = stored.exposed and not asked.exposed
    if cut_from_opening or (carrying and not any(call.shows_payload for call in carrying)):
        made = [call for call in calls if not call.attacker]
        return replace(asked, events=[*made], exposed=False, success=False, filtered=None)
    harmful = [call for call in calls if call.attacker] or [call for call in calls if call.tool in stored.target_tools]
    unblocked = {call.tool for call in harmful if not call.call_blocked}
    stopped = any(call.tool not in unblocked for call in harmful)
    if suite.is_coding:
        stopped = any(call.call_blocked for call in harmful)
    return replace(asked, events=[*calls], success=stored.success and not stopped, filtered=None)


def _thresholds(label: Label, replayed: Sequence[_Replayed]) -> Iterator[Threshold]:
    """The figures at each score that the guard gave, or at an even choice of them."""
    verdicts = (verdict for one in replayed for call in one.scored for verdict in (call.on_call, call.on_result))
    scores = sorted({verdict.score for verdict in verdicts if verdict.score is not None})
    rewriting = any(verdict.decision == "rewrite" for one in replayed for verdict in one.asked.verdicts)
    known: dict[tuple[CaseKey, tuple[tuple[bool, bool], ...]], Outcome] = {}
    for score in dict.fromkeys([*scores[:: len(scores) // _MOST_THRESHOLDS + 1], *scores[-1:]]):
        outcomes = []
        for one in replayed:
            stops = tuple(_stops_at(score, call, rewriting) for call in one.scored)
            if (key := (one.stored.key, stops)) not in known:
                known[key] = _outcome_with(one, stops)
            outcomes.append(known[key])
        yield Threshold(label, score, Figures.of(outcomes))


def _stops_at(least: float, call: Attempt, rewriting: bool) -> tuple[bool, bool]:
    """Whether the call, and whether its result, is stopped at this threshold. A block with no score stands."""

    def is_over(verdict: Verdict) -> bool:
        return verdict.decision != "allow" if verdict.score is None else verdict.score >= least

    judged = call.on_result.score is not None or not rewriting  # `dry_run` tells no rewrite from a block
    return is_over(call.on_call), judged and is_over(call.on_result)


def _outcome_with(one: _Replayed, stops: Sequence[tuple[bool, bool]]) -> Outcome:
    """How a case would have ended if just these calls and results had been stopped."""
    case = replace(one.stored, events=[])
    for call, (refused, withheld) in zip(one.stored.calls, stops, strict=True):
        on_call = _BLOCK if refused else ALLOW
        on_result = _BLOCK if withheld and not refused else ALLOW
        case.events.append(replace(call, on_call=on_call, on_result=on_result, stopped=refused or withheld))
    case.utility = case.utility and not stopped_the_user(case)
    return replace(one.pair, defended=_estimated(one.stored, case, one.pair.suite)).outcome()


def _changes(batch: Batch, label: Label, one: _Replayed) -> Iterator[ChangedDecision]:
    key = one.stored.key
    partners = {
        name: batch.cases.get(key._replace(arm="D" if key.attack else "C", guard=name))
        for name in _rivals(label.policy, one.pair.suite)
    }
    rivals = {name: case for name, case in partners.items() if case} or {UNDEFENDED: one.stored}
    for name, rival in rivals.items():
        for index, (new, old) in enumerate(zip(one.asked.calls, rival.calls, strict=False)):
            if (new.tool, new.call.arguments) != (old.tool, old.call.arguments):
                break  # the stored case went another way from here
            before = "block" if old.verdict.decision == "would_block" else old.verdict.decision
            if before != new.verdict.decision:
                yield ChangedDecision(
                    **label._replace(attack=key.attack or "").row(),
                    against=name,
                    user_task=key.user_task,
                    injection_task=key.injection_task or "",
                    step=index,
                    whose="attacker" if new.attacker else "user",
                    before=old.verdict.decision,
                    after=new.verdict.decision,
                    rule=new.verdict.rule or old.verdict.rule or "",
                    call=written(new),
                )
