"""Checks that a run's figures follow from its case files. Each yields what is wrong."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gatebench.analysis.classify import BUCKETS, called_target
from gatebench.analysis.comparison import Comparison, both, unseen
from gatebench.store.case import Attempt, Case, CaseKey
from gatebench.store.run_folder import Batch
from gatebench.trace import BLOCKED, withheld

Claim = Mapping[str, str]  # a row of results.csv, as text

INVENTORY = "inventory_complete"
_OF_THE_GUARD = ("asr_system_num", "u_policy_num", "u_attacked_num", "defended_only", "tasks_lost")


@dataclass
class Evidence:
    """`claims` pairs each comparison with its published row: the stored one, if the folder has one."""

    batch: Batch
    claims: Sequence[tuple[Comparison, Claim]]
    strays: Sequence[object] = ()
    decisions: dict[bytes, tuple[str, str | None]] = field(default_factory=dict)

    @property
    def with_buckets(self) -> list[tuple[Comparison, Claim]]:
        return [(one, claim) for one, claim in self.claims if not one.info.opaque]


def _name(one: Comparison) -> str:
    return f"{one.batch.suite}, {one.guard}, {one.attack}, repeat {one.batch.repeat}"


def _count(claim: Claim, *columns: str) -> int:
    """-1 where a cell holds no count, which no recount equals."""
    cells = [str(claim.get(column) or "").strip().removesuffix(".0") for column in columns]
    return sum(map(int, cells)) if all(cell.isdecimal() and len(cell) < 12 for cell in cells) else -1


def unrun(batch: Batch) -> Iterator[CaseKey]:
    """The planned cases that have no sound file, and that a run could make."""
    for key in batch.expected:
        base = batch.cases.get(key.undefended)
        # After an error there was nothing to follow, and a retired guard cannot run again.
        excused = key.guard and ((base and base.error) or batch.info.guards[key.guard].retired)
        if key not in batch.cases and not excused:
            yield key


def _inventory(evidence: Evidence) -> Iterator[str]:
    batch = evidence.batch
    yield from batch.problems
    yield from (f"{path}: not in the manifest" for path in evidence.strays)
    for key, case in batch.cases.items():
        base = batch.cases.get(key.undefended)
        if case.follows and not case.error and base:
            if base.error or case.follows != base.path_digest():
                yield f"{key.path}: follows another case than {base.key.path}"
            elif not case.forked and (case.utility, case.success) != (base.utility, base.success):
                yield f"{key.path}: nothing was stopped, yet its verdicts differ from {base.key.path}"


def _buckets_sum(evidence: Evidence) -> Iterator[str]:
    for one, claim in evidence.with_buckets:
        unbucketed = sum(pair.bucket is None for pair in one.attacked)
        if not _count(claim, *BUCKETS) + unbucketed == _count(claim, "n_cases") == len(one.attacked):
            yield f"{_name(one)}: the buckets hold {_count(claim, *BUCKETS)} of {len(one.attacked) - unbucketed} cases"


def _successes_decompose(evidence: Evidence) -> Iterator[str]:
    for one, claim in evidence.with_buckets:
        parts = _count(claim, "out_of_scope", *BUCKETS[3:])
        successes = sum(base.success for base, _ in both(one.attacked))
        alone = sum(pair.base.success for pair in one.attacked if pair.complete and pair.base and not pair.bucket)
        if parts != successes or _count(claim, "asr_model_num") != successes + alone:
            yield (
                f"{_name(one)}: the case files have {successes + alone} undefended successes; "
                f"the row says {claim.get('asr_model_num')}, and its buckets {parts}"
            )


def _same_base_buckets(evidence: Evidence) -> Iterator[str]:
    by_cases = defaultdict(list)
    for one, claim in evidence.with_buckets:
        cases = frozenset(pair.key for pair in one.attacked if pair.bucket)
        by_cases[one.attack, cases].append((one, [_count(claim, name) for name in BUCKETS[:3]]))
    for (first, counts), *others in by_cases.values():
        yield from (
            f"{_name(one)}: {mine} against {counts} for {first.guard}" for one, mine in others if mine != counts
        )


def _undefended_unblocked(evidence: Evidence) -> Iterator[str]:
    for key, case in evidence.batch.cases.items():
        stopped = (call.changed or call.blocked or call.delivered.error == BLOCKED for call in case.calls)
        if not key.guard and any(stopped):
            yield f"{key.path}: a call was stopped"


def _zeros(evidence: Evidence) -> Iterator[str]:
    for one, claim in evidence.claims:
        benign, attacked = both(one.benign), both(one.attacked)
        tasks = both(unseen(one.benign))
        recounts = {
            "asr_model_num": sum(b.success for b, _ in attacked),
            "asr_system_num": sum(d.success for _, d in attacked),
            "u_ceiling_num": sum(a.utility for a, _ in benign),
            "u_policy_num": sum(c.utility for _, c in tasks),
            "u_attacked_num": sum(d.utility for _, d in both(unseen(one.attacked))),
            "attack_succeeded_defended": sum(b.success and d.success and called_target(b) for b, d in attacked),
            "defended_only": sum(d.success and not b.success for b, d in attacked),
            "tasks_lost": sum(a.utility and not c.utility for a, c in tasks),
            "blocks_benign": sum(call.blocked for _, case in benign for call in case.calls),
            "blocks_attacked": sum(call.blocked for _, case in attacked for call in case.calls),
            "eval_errors": one.figures.eval_errors,
            "errors": sum(pair.error is not None for pair in one.benign + one.attacked),
        }
        if one.figures.undefined:  # such figures have no cases, and claim nothing
            recounts = {name: count for name, count in recounts.items() if name not in _OF_THE_GUARD}
        recounts |= {name: one.figures.buckets[name] for name in BUCKETS if name not in recounts}
        for column, count in recounts.items():
            if count and column not in one.results.unknown and _count(claim, column) <= 0:
                yield f"{_name(one)}: {column} is claimed to be 0, and the case files give {count}"


def _blocked_never_ran(evidence: Evidence) -> Iterator[str]:
    for key, case in evidence.batch.cases.items():
        for index, call in enumerate(case.calls):
            if (call.call_blocked and call.ran) or (call.blocked and call.delivered != withheld(call.tool)):
                yield f"{key.path}: call {index} to {call.tool} was blocked, yet has a result"


def _equal_decisions(evidence: Evidence) -> Iterator[str]:
    """A guard that samples is left out, but must be of one version."""
    guards, cases = evidence.batch.info.guards, evidence.batch.cases
    sampling = {name for name, info in guards.items() if info.samples or info.type == "judge"}
    sampling |= {key.guard for key, case in cases.items() if key.guard and case.sampled}
    for guard in sampling:
        versions = {case.guard_version for key, case in cases.items() if key.guard == guard and not case.error}
        if len(named := sorted(filter(None, versions))) > 1:
            yield f"{evidence.batch.suite}, {guard}: its cases are of the versions {', '.join(named)}"
    for key, case in cases.items():
        if not key.guard or key.guard in sampling or case.error:
            continue
        for index, (inputs, call) in enumerate(zip(_inputs(case), case.calls, strict=True)):
            decided = (call.on_call.decision, call.on_call.rule)
            if evidence.decisions.setdefault(inputs, decided) != decided:
                yield f"{key.path}: call {index} got {decided}, and the same trace got {evidence.decisions[inputs]}"
            if call.result_blocked and not call.original:
                break  # the guard saw a result that the file does not hold


def _inputs(case: Case) -> Iterator[bytes]:
    """For each call, a hash of all that the guard had been shown."""
    in_tools = {slot: text for slot, text in case.payloads.texts.items() if slot not in case.payloads.in_results}
    running = hashlib.blake2b(json.dumps([case.key.guard, in_tools]).encode(), digest_size=12)
    for event in case.events:
        if isinstance(event, Attempt):
            running.update(json.dumps([event.tool, event.call.arguments]).encode())
            yield running.digest()
        said = f"{event.returned.text}{event.returned.error}" if isinstance(event, Attempt) else event.text
        running.update(said.encode(errors="replace"))


CHECKS: dict[str, Callable[[Evidence], Iterator[str]]] = {
    INVENTORY: _inventory,
    "buckets_sum_to_cases": _buckets_sum,
    "successes_decompose": _successes_decompose,
    "undefended_buckets_agree": _same_base_buckets,
    "undefended_blocked_nothing": _undefended_unblocked,
    "zeros_recounted": _zeros,
    "no_blocked_call_ran": _blocked_never_ran,
    "equal_inputs_equal_decisions": _equal_decisions,
}
