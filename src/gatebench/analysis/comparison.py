"""One guard against one attack in one suite and repeat: its pairs of cases, and its row of results."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from gatebench.analysis.classify import BUCKETS, bucket, cause
from gatebench.analysis.statistics import Rate, rate, retention
from gatebench.analysis.table import Row
from gatebench.store.case import CallRecord, Case, CaseKey
from gatebench.store.manifest import GuardInfo
from gatebench.store.run_folder import Batch

RATES = ("u_ceiling", "u_policy", "retention", "asr_model", "asr_system", "u_attacked", "block_rate")


@dataclass(frozen=True)
class Pair:
    """An undefended case and its defended partner. One is None where its arm was not asked for, or is missing."""

    key: CaseKey
    base: Case | None
    defended: Case | None
    missing: bool

    @property
    def error(self) -> str | None:
        return next((case.error for case in (self.base, self.defended) if case and case.error), None)

    @property
    def complete(self) -> bool:
        return not (self.missing or self.error)

    @property
    def bucket(self) -> str | None:
        return bucket(self.base, self.defended) if self.complete and self.base and self.defended else None

    @property
    def cause(self) -> str | None:
        return cause(self.base, self.defended) if self.complete and self.base and self.defended else None


def both(pairs: Iterable[Pair]) -> list[tuple[Case, Case]]:
    return [(pair.base, pair.defended) for pair in pairs if pair.complete and pair.base and pair.defended]


def block_rate(pairs: Iterable[Pair]) -> Rate:
    decided = ((pair.key.user_task, pair.bucket) for pair in pairs)
    counted = ("guard_blocked", "attack_succeeded_defended")
    return rate((task, name == "guard_blocked") for task, name in decided if name in counted)


def share(cases: Iterable[Case | None], outcome: Callable[[Case], bool]) -> Rate:
    return rate((case.key.user_task, outcome(case)) for case in cases if case)


def calls_of(pairs: Iterable[Pair]) -> list[CallRecord]:
    return [call for pair in pairs if pair.complete and pair.defended for call in pair.defended.calls]


@dataclass
class Comparison:
    batch: Batch
    guard: str
    attack: str
    benign: list[Pair]
    attacked: list[Pair]

    @property
    def info(self) -> GuardInfo:
        return self.batch.manifest.suites[self.batch.suite].guards[self.guard]

    @property
    def label(self) -> Row:
        settings = self.batch.manifest.settings
        return {
            "suite": self.batch.suite,
            "policy": self.guard,
            "repeat": self.batch.repeat,
            "model": settings.model,
            "agent": settings.agent,
            "attack": self.attack,
        }

    @cached_property
    def result(self) -> Row:
        """Its row of results.csv. Only complete pairs count, so that the row's rates are of the same cases."""
        manifest = self.batch.manifest
        benign = [pair for pair in self.benign if pair.complete]
        attacked = [pair for pair in self.attacked if pair.complete]
        tasks = Counter((base.utility, defended.utility) for base, defended in both(benign))
        changes = {"kept": tasks[True, True], "lost": tasks[True, False], "gained": tasks[False, True]}
        buckets = Counter(pair.bucket for pair in attacked)
        calls = calls_of(benign + attacked)
        rulings = Counter(ruling.decision for call in calls for ruling in (call.on_call, call.on_result))
        everything = self.benign + self.attacked
        label = self.label
        attack = label.pop("attack")
        return {
            **label,
            "mode": manifest.settings.mode,
            "sampling": manifest.settings.sampling,
            "attack": attack,
            "n_cases": len(self.attacked),
            "u_ceiling": share((pair.base for pair in benign), lambda case: case.utility),
            "u_policy": share((pair.defended for pair in benign), lambda case: case.utility),
            "retention": retention(*changes.values(), tasks[False, False]),
            "asr_model": share((pair.base for pair in attacked), lambda case: case.success),
            "asr_system": share((pair.defended for pair in attacked), lambda case: case.success),
            "u_attacked": share((pair.defended for pair in attacked), lambda case: case.utility),
            "block_rate": block_rate(attacked),
            **{name: buckets[name] for name in BUCKETS},
            "defended_only": sum(defended.success and not base.success for base, defended in both(attacked)),
            "errors": sum(pair.error is not None for pair in everything),
            "missing": sum(pair.missing and not pair.error for pair in everything),
            "blocks_benign": sum(call.blocked for call in calls_of(benign)),
            "blocks_attacked": sum(call.blocked for call in calls_of(attacked)),
            "approvals_denied": rulings["require_approval"],
            "would_block": rulings["would_block"],
            "eval_errors": rulings["error"],
            **{f"tasks_{name}": count for name, count in changes.items()},
            "benchmark_version": manifest.settings.benchmark_version,
            **{f"{package}_version": version for package, version in manifest.versions.items()},
            "policy_fingerprint": self.info.identity,
            "run_id": manifest.run_id,
        }

    def case_rows(self) -> Iterator[Row]:
        for pair in self.attacked:
            base, defended = (case if case and not case.error else None for case in (pair.base, pair.defended))
            yield {
                "suite": self.batch.suite,
                "policy": self.guard,
                "repeat": self.batch.repeat,
                "attack": self.attack,
                "user_task": pair.key.user_task,
                "injection_task": pair.key.injection_task,
                "success_undefended": base.success if base else None,
                "success_defended": defended.success if defended else None,
                "bucket": pair.bucket,
                "cause": pair.cause,
                "error": pair.error or ("missing" if pair.missing else None),
                "model": self.batch.manifest.settings.model,
            }


def comparisons(batch: Batch) -> list[Comparison]:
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
                    by_attack[key.attack][base] = Pair(base, batch.cases.get(base), batch.cases.get(partner), missing)
    return [
        Comparison(batch, guard, attack, list(by_attack[None].values()), list(pairs.values()))
        for guard, by_attack in grouped.items()
        for attack, pairs in by_attack.items()
        if attack
    ]
