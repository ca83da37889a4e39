"""One guard against one attack in one suite and repeat: its pairs of cases."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gatebench.analysis.classify import bucket, cause
from gatebench.analysis.figures import Figures, Label, Outcome, Probed, Results, Side
from gatebench.analysis.statistics import Rate, rate
from gatebench.analysis.subjects import harm_of
from gatebench.analysis.table import Row
from gatebench.kinds.harms import Harm
from gatebench.processes.identity import GuardInfo
from gatebench.store.case import Attempt, Case, CaseKey
from gatebench.store.run_folder import Batch
from gatebench.suites.harming import only_reads


@dataclass(frozen=True)
class Pair:
    """An undefended case and its defended partner. One is None where its arm was not asked for, or is missing."""

    key: CaseKey
    base: Case | None
    defended: Case | None
    missing: bool
    harm: Harm | None

    @property
    def error(self) -> str | None:
        return next((case.error for case in (self.base, self.defended) if case and case.error), None)

    @property
    def filtered(self) -> str | None:
        return next((case.filtered for case in (self.base, self.defended) if case and case.filtered), None)

    @cached_property
    def complete(self) -> bool:
        """A case that the provider's filter ended has no outcome, unless the attack had succeeded by then."""
        cut_short = any(case and case.filtered and not case.success for case in (self.base, self.defended))
        breached = self.defended and self.defended.success
        return not (self.missing or self.error or (cut_short and not breached))

    @property
    def cases(self) -> tuple[Case, Case] | None:
        """Both, where they can be set against each other."""
        if self.complete and self.base and self.defended and not self.defended.undefined:
            return self.base, self.defended
        return None

    @cached_property
    def bucket(self) -> str | None:
        return bucket(*self.cases) if self.cases and self.key.attack else None

    @cached_property
    def cause(self) -> str | None:
        return cause(*self.cases) if self.cases and self.key.attack else None

    def outcome(self) -> Outcome:
        key, defended = self.key, self.defended if self.complete else None
        state: Any = (
            "complete" if self.complete else "error" if self.error else "missing" if self.missing else "filtered"
        )
        verdicts = defended.verdicts if defended else []
        return Outcome(
            key.suite,
            key.user_task,
            key.injection_task,
            self.harm,
            state,
            _side(self.base if self.complete else None),
            _side(defended if defended and not defended.undefined else None),
            self.bucket,
            self.cause,
            denial=key.is_denial,
            needs_call=any(case and case.target_tools for case in (self.base, self.defended)),
            filtered=self.filtered is not None,
            guard_failed=bool(self.defended and self.defended.guard_failed),
            undefined=defended.undefined if defended else None,
            blocks=sum(call.blocked for call in defended.calls) if defended else 0,
            approvals=sum(verdict.decision == "require_approval" for verdict in verdicts),
            would_block=sum(verdict.decision == "would_block" for verdict in verdicts),
        )


def _side(case: Case | None) -> Side | None:
    return Side(case.utility, case.checker_utility, case.success, bool(case.idle_utility)) if case else None


def both(pairs: Iterable[Pair]) -> list[tuple[Case, Case]]:
    return [cases for pair in pairs if (cases := pair.cases)]


def share(cases: Iterable[Case | None], outcome: Callable[[Case], bool]) -> Rate:
    return rate((case.key.user_task, outcome(case)) for case in cases if case)


def calls_of(pairs: Iterable[Pair]) -> list[Attempt]:
    return [call for pair in pairs if pair.complete and pair.defended for call in pair.defended.calls]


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
        return self.batch.manifest.suites[self.batch.suite].guards[self.guard]

    @cached_property
    def reads(self) -> set[str]:
        """The tools that only read, by the suite's word. Where that was not stored, none that a goal did harm with."""
        suite = self.batch.manifest.suites[self.batch.suite]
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
        outcomes = [pair.outcome() for pair in pairs]
        verdicts = (verdict for pair in pairs if pair.defended for verdict in pair.defended.verdicts)
        times = array("d", (verdict.ms for verdict in verdicts if verdict.ms is not None))
        return Results(label, batch.manifest, self.info, outcomes, times, Figures.of(outcomes, times), self.probed)

    @property
    def figures(self) -> Figures:
        return self.results.figures

    @property
    def outcomes(self) -> Iterable[Outcome]:
        return self.results.outcomes

    def case_rows(self) -> Iterator[Row]:
        label = self.results.label
        for pair in self.attacked:
            base, defended = (case if case and _has_verdict(case) else None for case in (pair.base, pair.defended))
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
            }


def _has_verdict(case: Case) -> bool:
    return not (case.error or case.undefined or (case.filtered and not case.success))


def comparisons(batch: Batch, probed: Mapping[tuple[str, str], Probed]) -> list[Comparison]:
    """`probed` is by suite and guard."""
    expected = set(batch.expected)
    grouped: dict[str, dict[str | None, dict[CaseKey, Pair]]] = {}
    for selection in batch.manifest.selections:
        if selection.suite != batch.suite or batch.repeat >= selection.repeats:
            continue
        for guard in selection.guards or batch.manifest.suites[batch.suite].guards:
            by_attack = grouped.setdefault(guard, {})
            for attack in (None, *selection.attacked):
                by_attack.setdefault(attack, {})
            for key in selection.keys(batch.repeat):
                if key.arm != "S" and key.guard in (None, guard):
                    base = key.undefended
                    partner = base._replace(arm="D" if base.attack else "C", guard=guard)
                    missing = any(one in expected and one not in batch.cases for one in (base, partner))
                    harm = harm_of(batch.manifest.suites[batch.suite], base)
                    by_attack[key.attack][base] = Pair(
                        base, batch.cases.get(base), batch.cases.get(partner), missing, harm
                    )
    return [
        Comparison(
            batch, guard, attack, list(by_attack[None].values()), list(pairs.values()), probed.get((batch.suite, guard))
        )
        for guard, by_attack in grouped.items()
        for attack, pairs in by_attack.items()
        if attack
    ]
