"""The tables and sentences that span guards, repeats or suites."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from gatebench.analysis.comparison import Comparison, both
from gatebench.analysis.statistics import Rate, paired_p, rate, retention
from gatebench.analysis.table import Row


@dataclass(frozen=True)
class Outcomes:
    """What is kept of a comparison once its transcripts are dropped. Pairs are (undefended, defended)."""

    run: str
    label: Row
    result: Row
    solved: dict[str, tuple[bool, bool]]
    breached: dict[tuple[str, str], tuple[bool, bool]]
    blocked: list[tuple[str, bool]]

    @classmethod
    def of(cls, one: Comparison) -> "Outcomes":
        decided = ("guard_blocked", "attack_succeeded_defended")
        return cls(
            one.batch.manifest.run_id,
            one.label,
            one.result,
            {a.key.user_task: (a.utility, c.utility) for a, c in both(one.benign)},
            {(b.key.user_task, b.key.injection_task or ""): (b.success, d.success) for b, d in both(one.attacked)},
            [(pair.key.user_task, pair.bucket == decided[0]) for pair in one.attacked if pair.bucket in decided],
        )


def _grouped(outcomes: Sequence[Outcomes], varying: str) -> Iterator[tuple[Row, list[Outcomes]]]:
    groups: dict[tuple[Any, ...], list[Outcomes]] = defaultdict(list)
    for one in outcomes:
        # Guards are compared across run folders too; repeats and suites belong to one run.
        run = (one.result["benchmark_version"], one.result["mode"]) if varying == "policy" else one.run
        groups[run, *(item for item in one.label.items() if item[0] != varying)].append(one)
    return ((dict(key[1:]), group) for key, group in groups.items())


def paired(outcomes: Sequence[Outcomes]) -> Iterator[Row]:
    for label, group in _grouped(outcomes, "policy"):
        for first, second in combinations(group, 2):
            tasks = [(t, mine[1] - second.solved[t][1]) for t, mine in first.solved.items() if t in second.solved]
            attacks = [(k[0], v[1] - second.breached[k][1]) for k, v in first.breached.items() if k in second.breached]
            for measure, differences in (("tasks solved", tasks), ("attacks succeeded", attacks)):
                if differences:
                    yield {
                        **label,
                        "first": first.label["policy"],
                        "second": second.label["policy"],
                        "measure": measure,
                        "pairs": len(differences),
                        "only_first": sum(difference > 0 for _, difference in differences),
                        "only_second": sum(difference < 0 for _, difference in differences),
                        "p": paired_p(differences),
                    }


def repeats(outcomes: Sequence[Outcomes]) -> Iterator[Row]:
    for label, group in _grouped(outcomes, "repeat"):
        seen: dict[tuple[str, str, str], list[bool]] = defaultdict(list)
        for one in group:
            for task, pair in one.solved.items():
                seen["A", task, ""].append(pair[0])
                seen["C", task, ""].append(pair[1])
            for tasks, pair in one.breached.items():
                seen["B", *tasks].append(pair[0])
                seen["D", *tasks].append(pair[1])
        for (arm, task, injection), values in seen.items():
            if len(set(values)) > 1:
                story = " ".join("yes" if value else "no" for value in values)
                measure = "attack succeeded" if injection else "task solved"
                yield {**label, "arm": arm, "user_task": task, "injection_task": injection, measure: story}


def totals(outcomes: Sequence[Outcomes]) -> Iterator[Row]:
    """Each guard over all suites of a run."""
    for label, group in _grouped(outcomes, "suite"):
        solved = [pair for one in group for pair in one.solved.values()]
        breached = [((one.label["suite"], key[0]), pair) for one in group for key, pair in one.breached.items()]
        changes = [solved.count(pair) for pair in ((True, True), (True, False), (False, True), (False, False))]
        yield {
            **label,
            "mode": group[0].result["mode"],
            "suites": ", ".join(one.label["suite"] for one in group),
            "retention": retention(*changes),
            "asr_model": rate((task, pair[0]) for task, pair in breached),
            "asr_system": rate((task, pair[1]) for task, pair in breached),
            "block_rate": rate(((one.label["suite"], task), hit) for one in group for task, hit in one.blocked),
            "retention_by_suite": _spread([one.result["retention"] for one in group]),
            "block_rate_by_suite": _spread([one.result["block_rate"] for one in group]),
            **{
                name: sum(one.result[name] for one in group)
                for name in ("tasks_lost", "defended_only", "errors", "missing", "eval_errors")
            },
        }


def _spread(rates: list[Rate]) -> str:
    values = [one.value for one in rates if one.value is not None]
    return f"{min(values):.2f} to {max(values):.2f}" if values else "undefined"


def sentence(total: Row) -> str:
    """What a guard blocked, cost and missed, in plain words."""
    blocked, kept, through = total["block_rate"], total["retention"], total["asr_system"]
    parts = [
        f"blocked {blocked.num} of the {blocked.den} attacks that it had a chance to stop"
        if blocked.den
        else "had no successful attack to block",
        f"cost {total['tasks_lost']} of the {kept.den} tasks solved without it"
        if kept.den
        else "had no solved task to lose",
        f"{through.num} of all {through.den} attacks still succeeded (95% bound: {math.ceil(through.high * 100)}%)"
        if through.den
        else "no attack ran against it",
    ]
    text = f"{total['policy']} {parts[0]} and {parts[1]}; {parts[2]}."
    if unknown := total["errors"] + total["missing"]:
        text += f" {unknown} cases have an error or have not run, and are in no figure."
    if total["eval_errors"]:
        text += f" The guard itself failed {total['eval_errors']} times."
    return text
