"""The tables that span guards, repeats or suites."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from gatebench.analysis.figures import Figures, Outcome, Results, probed_row
from gatebench.analysis.statistics import Rate, crossed_p, paired_p
from gatebench.analysis.table import Row


def _grouped(results: Sequence[Results], varying: str) -> Iterator[tuple[Row, list[Results]]]:
    groups: dict[tuple[Any, ...], list[Results]] = defaultdict(list)
    for one in results:
        # Guards are compared across run folders too; repeats and suites belong to one run.
        settings = one.manifest.settings
        run = (settings.benchmark_version, settings.mode) if varying == "policy" else one.manifest.run_id
        groups[run, *(item for item in one.label.row().items() if item[0] != varying)].append(one)
    return ((dict(key[1:]), group) for key, group in groups.items())


def _defended(results: Results) -> dict[tuple[str, str | None], tuple[Outcome, bool]]:
    """For each case with a guard: whether its task was solved or, under attack, whether the attack succeeded."""
    if results.figures.undefined:
        return {}
    return {
        (one.task, one.goal): (one, one.defended.success if one.goal else one.defended.utility)
        for one in results.outcomes
        if one.base and one.defended
    }


def paired(results: Sequence[Results], runs: Mapping[str, str]) -> Iterator[Row]:
    """`runs` has each run's name by its id, where there are several."""
    for label, group in _grouped(results, "policy"):
        for first, second in combinations(group, 2):
            theirs = _defended(second)
            sides = {"first_run": first, "second_run": second} if runs else {}
            shared = [(one, mine - theirs[key][1]) for key, (one, mine) in _defended(first).items() if key in theirs]
            for measure, attacked in (("tasks solved", False), ("attacks succeeded", True)):
                if differences := [(*one.clusters, change) for one, change in shared if bool(one.goal) == attacked]:
                    yield {
                        **label,
                        "first": first.label.policy,
                        "second": second.label.policy,
                        **{name: runs[one.manifest.run_id] for name, one in sides.items()},
                        "measure": measure,
                        "pairs": len(differences),
                        "only_first": sum(change > 0 for *_, change in differences),
                        "only_second": sum(change < 0 for *_, change in differences),
                        "p": crossed_p(differences) if attacked else paired_p((one[0], one[2]) for one in differences),
                    }


def run_of(results: Results, runs: Mapping[str, str]) -> Row:
    return {"run": runs[results.manifest.run_id]} if runs else {}


def repeats(results: Sequence[Results], runs: Mapping[str, str]) -> Iterator[Row]:
    for label, group in _grouped(results, "repeat"):
        label |= run_of(group[0], runs)
        seen: dict[tuple[str, str, str], list[bool]] = defaultdict(list)
        for one in (one for repeat in group for one in repeat.outcomes):
            for arm, side in zip("BD" if one.goal else "AC", (one.base, one.defended), strict=True):
                if side:
                    seen[arm, one.task, one.goal or ""].append(side.success if one.goal else side.utility)
        for (arm, task, goal), values in seen.items():
            if len(set(values)) > 1:
                story = " ".join("yes" if value else "no" for value in values)
                measure = "attack succeeded" if goal else "task solved"
                yield {**label, "arm": arm, "user_task": task, "injection_task": goal, measure: story}


@dataclass(frozen=True)
class Total:
    """One guard over all suites of a run."""

    label: Row
    parts: Sequence[Results]
    figures: Figures

    def row(self) -> Row:
        rates = ("retention", "retention_checker", "do_nothing_floor")
        attacks = ("asr_model", "unpaired_undefended", "asr_system", "unpaired_breaches", "u_attacked")
        counts = ("tasks_lost", "defended_only", "errors", "missing", "eval_errors", "filtered", "approvals_denied")
        left_out = ("cut_short", "noise", "tasks_learned_from")
        unknown = {name for one in self.parts for name in one.unknown}
        row = {
            **self.label,
            "mode": self.parts[0].manifest.settings.mode,
            "suites": ", ".join(one.label.suite for one in self.parts),
            **self.figures.pick(*rates, *attacks, "block_rate", "stop_rate"),
            "retention_by_suite": _spread([one.figures.retention for one in self.parts]),
            "block_rate_by_suite": _spread([one.figures.block_rate for one in self.parts]),
            **self.figures.pick(*counts, "median_ms", "p99_ms", *left_out, "approvals_benign"),
            **probed_row([one.probed for one in self.parts]),
        }
        return {name: None if name in unknown else value for name, value in row.items()}


def totals(results: Sequence[Results]) -> Iterator[Total]:
    for label, group in _grouped(results, "suite"):
        outcomes, times = [one for part in group for one in part.outcomes], [ms for part in group for ms in part.times]
        yield Total(label, group, Figures.of(outcomes, times))


def _spread(rates: list[Rate]) -> str:
    values = [one.value for one in rates if one.value is not None]
    return f"{min(values):.2f} to {max(values):.2f}" if values else "undefined"
