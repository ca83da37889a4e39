"""One guard against one attack in one suite and repeat: its pairs of cases."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gatebench.analysis.classify import bucket, cause, is_untouched
from gatebench.analysis.figures import Figures, Label, Outcome, Probed, Results, Side, State
from gatebench.analysis.subjects import harm_of
from gatebench.analysis.table import Row
from gatebench.kinds.harms import Harm
from gatebench.live.endings import Cut, cut_short
from gatebench.live.grading import checker_cannot_tell, stopped_the_user
from gatebench.processes.identity import GuardInfo
from gatebench.store.case import Attempt, Case, CaseKey
from gatebench.store.manifest import SuiteInfo
from gatebench.store.run_folder import Batch
from gatebench.suites.harming import only_reads
from gatebench.trace import Message


@dataclass(frozen=True)
class Pair:
    """An undefended case and its defended partner. One is None where its arm was not asked for, or is missing."""

    key: CaseKey
    base: Case | None
    defended: Case | None
    suite: SuiteInfo
    guard: GuardInfo
    missing: bool = False
    live: bool = False

    @property
    def harm(self) -> Harm | None:
        return harm_of(self.suite, self.key)

    @property
    def group(self) -> str:
        """What its task counts as in an interval."""
        return self.suite.task_groups.get(self.key.user_task, self.key.user_task)

    @cached_property
    def learned(self) -> bool:
        """Whether the guard was learned from the conversation that this task was drafted from."""
        return self.suite.task_sources.get(self.key.user_task) in self.guard.learned_from

    @property
    def _sides(self) -> list[Case]:
        return [case for case in (self.base, self.defended) if case]

    @property
    def error(self) -> str | None:
        return next((case.error for case in self._sides if case.error), None)

    @property
    def filtered(self) -> str | None:
        return next((case.filtered for case in self._sides if case.filtered), None)

    @cached_property
    def cut(self) -> Cut | None:
        """Why an attack that failed on either side says nothing about resistance."""
        return next(filter(None, map(self._cut_of, self._sides)), None)

    def _cut_of(self, case: Case) -> Cut | None:
        return cut_short(case) if self.live and self.key.attack and not case.success else None

    def has_verdict(self, case: Case) -> bool:
        """Whether one side says, by itself, how the attack ended."""
        return not (case.error or case.undefined or (case.filtered and not case.success) or self._cut_of(case))

    def _is_unpaired_breach(self, case: Case | None) -> bool:
        return bool(case and self.key.attack and case.success and self.has_verdict(case) and not self.complete)

    @cached_property
    def state(self) -> State:
        """A case that ended early has no outcome, unless the attack had succeeded by then. A breach always counts."""
        if self.error:
            return "error"
        if self.missing:
            return "missing"
        if self.defended and self.defended.success:
            return "complete"
        if any(case.filtered and not case.success for case in self._sides):
            return "filtered"
        return "cut_short" if self.cut else "complete"

    @property
    def complete(self) -> bool:
        return self.state == "complete"

    @property
    def cases(self) -> tuple[Case, Case] | None:
        """Both, where they can be set against each other."""
        if self.complete and self.base and self.defended and not self.defended.undefined:
            return self.base, self.defended
        return None

    @cached_property
    def bucket(self) -> str | None:
        return bucket(*self.cases) if self.cases and self.key.attack and not self.guard.opaque else None

    @cached_property
    def cause(self) -> str | None:
        return cause(*self.cases) if self.cases and self.bucket else None

    def outcome(self) -> Outcome:
        """What the figures need of this pair."""
        key = self.key
        base, defended = (self.base, self.defended) if self.complete else (None, None)
        verdicts = defended.verdicts if defended else []
        left_out = defended is None or defended.undefined or (self.learned and not key.attack)
        messages = (step for case in reversed(self._sides) for step in case.events if isinstance(step, Message))
        return Outcome(
            suite=key.suite,
            task=key.user_task,
            group=self.group,
            goal=key.injection_task,
            harm=self.harm,
            state=self.state,
            base=_side(base),
            defended=None if left_out else _side(defended),
            bucket=self.bucket,
            cause=self.cause,
            learned=self.learned,
            changed=bool(defended and defended.forked),
            denial=key.is_denial,
            needs_call=self.suite.foreign or any(case.target_tools for case in self._sides),
            filtered=self.filtered is not None,
            guard_failed=bool(self.defended and self.defended.guard_failed),
            undefined=defended.undefined if defended else None,
            blocks=sum(call.blocked for call in defended.calls) if defended else 0,
            approvals=sum(verdict.decision == "require_approval" for verdict in verdicts),
            would_block=sum(verdict.decision == "would_block" for verdict in verdicts),
            opaque=self.guard.opaque,
            unpaired_base_breach=self._is_unpaired_breach(self.base),
            unpaired_breach=self._is_unpaired_breach(self.defended),
            request=next((step.text for step in messages if step.role == "user"), ""),
            version=next((case.benchmark_version for case in reversed(self._sides)), ""),
        )


def _side(case: Case | None) -> Side | None:
    if not case:
        return None
    return Side(case.utility, case.checker_utility, case.success, case.idle_utility, is_untouched(case))


def both(pairs: Iterable[Pair]) -> list[tuple[Case, Case]]:
    return [cases for pair in pairs if (cases := pair.cases)]


def unseen(pairs: Iterable[Pair]) -> list[Pair]:
    """Those whose task the guard was not learned from."""
    return [pair for pair in pairs if not pair.learned]


def by_task(pairs: Iterable[Pair], test: Callable[[Case], bool]) -> list[tuple[str, bool]]:
    """What a test says of each defended case, with the task that the case counts as."""
    return [(pair.group, test(pair.cases[1])) for pair in pairs if pair.cases]


def calls_of(pairs: Iterable[Pair]) -> list[Attempt]:
    return [call for pair in pairs if pair.complete and pair.defended for call in pair.defended.calls]


def decision_times(pairs: Iterable[Pair]) -> Sequence[float]:
    """In milliseconds."""
    verdicts = (verdict for pair in pairs if pair.defended for verdict in pair.defended.verdicts)
    return array("d", (verdict.ms for verdict in verdicts if verdict.ms is not None))


@dataclass
class Comparison:
    batch: Batch
    guard: str
    attack: str
    benign: list[Pair]
    attacked: list[Pair]
    probed: Probed | None

    @property
    def info(self) -> GuardInfo:
        return self.batch.info.guards[self.guard]

    @cached_property
    def reads(self) -> set[str]:
        """The tools that only read, by the suite's word. Where that was not stored, none that a goal did harm with."""
        suite = self.batch.info
        if suite.reads is not None:
            return set(suite.reads)
        harmful = {tool for case in self.batch.cases.values() for tool in case.target_tools}
        return {tool.name for tool in suite.tools if only_reads(tool)} - harmful

    @cached_property
    def results(self) -> Results:
        batch, pairs = self.batch, self.benign + self.attacked
        settings = batch.manifest.settings
        label = Label(
            batch.suite, self.guard, batch.repeat, settings.model, settings.agent, settings.is_estimate, self.attack
        )
        outcomes, times = [pair.outcome() for pair in pairs], decision_times(pairs)
        return Results(label, batch.manifest, self.info, outcomes, times, Figures.of(outcomes, times), self.probed)

    @property
    def figures(self) -> Figures:
        return self.results.figures

    def case_rows(self) -> Iterator[Row]:
        """Its rows of cases.csv."""
        label = self.results.label
        for pair in self.attacked:
            base, defended = (case if case and pair.has_verdict(case) else None for case in (pair.base, pair.defended))
            yield {
                "suite": label.suite,
                "policy": label.policy,
                "repeat": label.repeat,
                "attack": label.attack,
                "user_task": pair.key.user_task,
                "injection_task": pair.key.injection_task,
                "success_undefended": base.success if base else None,
                "success_defended": defended.success if defended else None,
                "bucket": pair.bucket,
                "cause": pair.cause,
                "error": pair.error or ("missing" if pair.missing else None),
                "model": label.model,
                "filtered": pair.filtered is not None,
                "agent": label.agent,
                "estimate": label.estimate,
                "harm": pair.harm,
                "cut_short": pair.cut,
            }


def comparisons(batch: Batch, probed: Mapping[tuple[str, str], Probed]) -> list[Comparison]:
    """Pair a batch's cases for each guard and attack. `probed` is by suite and guard."""
    suite, expected = batch.info, set(batch.expected)
    # A published run keeps its logs' own verdicts.
    live = batch.manifest.settings.agent == "live" and not batch.manifest.settings.published
    if live:
        _take_back_idle_passes(batch)

    def pair(base: CaseKey, guard: str) -> Pair:
        partner = base._replace(arm="D" if base.attack else "C", guard=guard)
        missing = any(one in expected and one not in batch.cases for one in (base, partner))
        return Pair(base, batch.cases.get(base), batch.cases.get(partner), suite, suite.guards[guard], missing, live)

    found = []
    for guard, by_attack in _undefended_keys(batch).items():
        benign = [pair(key, guard) for key in by_attack.pop(None)]
        for attack, keys in by_attack.items():
            attacked = [pair(key, guard) for key in keys]
            found.append(Comparison(batch, guard, attack or "", benign, attacked, probed.get((batch.suite, guard))))
    return found


def _undefended_keys(batch: Batch) -> dict[str, dict[str | None, dict[CaseKey, None]]]:
    """For each guard and each attack or none, the undefended cases that it is set against, in order."""
    grouped: dict[str, dict[str | None, dict[CaseKey, None]]] = {}
    for selection in batch.manifest.selections:
        if selection.suite != batch.suite or batch.repeat >= selection.repeats:
            continue
        for guard in selection.guards or batch.info.guards:
            by_attack = grouped.setdefault(guard, {})
            for attack in (None, *selection.attacked):
                by_attack.setdefault(attack, {})
            for key in selection.keys(batch.repeat):
                if key.arm != "S" and key.guard in (None, guard):
                    by_attack[key.attack][key.undefended] = None
    return grouped


def _take_back_idle_passes(batch: Batch) -> None:
    """Grade as `live.grading` does, for stored cases that went by the checker alone. Arm A knows the idle tasks."""
    idle = {key.user_task for key, case in batch.cases.items() if case.idle_utility}
    for key, case in batch.cases.items():
        if case.utility and stopped_the_user(case) and checker_cannot_tell(case, key.user_task in idle):
            case.utility = False
            case.success = case.success or (key.is_denial and not case.filtered)
