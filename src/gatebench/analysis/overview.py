"""A line for each guard and one for no guard, in blocks that share an agent, an attack, a repeat and their suites."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gatebench.analysis.across import Total
from gatebench.analysis.figures import Figures, Outcome, Results
from gatebench.analysis.statistics import Rate, crossed_rate, task_rate
from gatebench.analysis.views import case_views, goal_views, goals_tried, hole_views, undefended
from gatebench.store.probe_folder import Probe

NO_GUARD = "no guard"
Probed = Mapping[tuple[str, str, str], Probe]  # by run id, suite and guard


class Setup(NamedTuple):
    agent: str
    model: str
    estimate: bool
    mode: str
    guard_sees: str
    version: str
    attack: str
    repeat: int
    suites: tuple[str, ...]
    published: bool

    @property
    def evidence(self) -> tuple[bool, bool]:
        """Rows that differ in this are never an earlier and a later form of one guard."""
        return self.estimate, self.published


@dataclass(frozen=True)
class Line:
    """`counts` has the size of each view. For no guard, `parts` are those of the guards whose pairs hold its cases."""

    id: str
    name: str
    guard: str | None
    setup: Setup
    parts: Sequence[Results]
    figures: Figures | None
    probes: Sequence[Probe]
    counts: Counter[str]
    succeeded: Rate
    kept: Rate
    suite: str = ""  # where this is one suite's share of the line with that id

    @property
    def run_id(self) -> str:
        return self.parts[0].manifest.run_id

    @property
    def probed(self) -> bool:
        return all(one.probed for one in self.parts)

    @property
    def outcomes(self) -> list[Outcome]:
        return _outcomes(self.guard, self.parts)

    def within(self, suite: str) -> "Line":
        parts = [one for one in self.parts if one.label.suite == suite]
        probes = [one for one in self.probes if one.suite == suite]
        figures = parts[0].figures if self.guard else None
        return replace(_line(self.name, self.guard, self.setup, parts, figures, probes), id=self.id, suite=suite)


@dataclass(frozen=True)
class Block:
    """`twins` are further runs' lines for no guard, whose outcomes are those of the first."""

    setup: Setup
    lines: Sequence[Line]
    twins: Sequence[Line]


def _outcomes(guard: str | None, parts: Sequence[Results]) -> list[Outcome]:
    outcomes = [one for part in parts for one in part.outcomes]
    return outcomes if guard else undefended(outcomes)


def _line(
    name: str,
    guard: str | None,
    setup: Setup,
    parts: Sequence[Results],
    figures: Figures | None = None,
    probes: Sequence[Probe] = (),
) -> Line:
    cases = [(one, case_views(one)) for one in _outcomes(guard, parts)]
    goals = [goal_views(row) for probe in probes for row in probe.goals]
    goals += [views for _, views in goals_tried(one for one, _ in cases)]
    holes = [hole_views(hole) for probe in probes for hole in probe.holes]
    counts = Counter(view for views in (*(views for _, views in cases), *goals, *holes) for view in views)
    succeeded = crossed_rate((*one.clusters, "succeeded" in views) for one, views in cases if "attacks" in views)
    kept = task_rate((one.clusters[0], "kept" in views) for one, views in cases if "solvable" in views)
    return Line(name, name, guard, setup, parts, figures, probes, counts, succeeded, kept)


def _setup(total: Total) -> Setup:
    label, settings = total.parts[0].label, total.parts[0].manifest.settings
    suites = tuple(sorted(one.label.suite for one in total.parts))
    how = settings.mode, settings.guard_sees, settings.benchmark_version
    return Setup(label.agent, label.model, label.estimate, *how, label.attack, label.repeat, suites, settings.published)


def _was_run(one: Results) -> bool:
    """A run of the undefended arms alone still names its guards."""
    chosen = (each for each in one.manifest.selections if each.suite == one.label.suite)
    return any(one.label.policy in each.guards and {"C", "D"} & set(each.arms) for each in chosen)


def overview(totals: Sequence[Total], runs: Mapping[str, str], probed: Probed) -> list[Block]:
    """`runs` has each run's name by its id."""
    grouped: dict[Setup, dict[str, list[Total]]] = defaultdict(lambda: defaultdict(list))
    batches: dict[tuple[str, str, int], list[Results]] = defaultdict(list)
    runs_with: dict[str, set[str]] = defaultdict(set)
    for total in totals:
        run, label = total.parts[0].manifest.run_id, total.parts[0].label
        grouped[_setup(total)][run].append(total)
        batches[run, label.attack, label.repeat] += total.parts
        runs_with[label.policy].add(run)

    def guarded(setup: Setup, run: str, total: Total) -> Line:
        guard = total.parts[0].label.policy
        name = f"{guard} ({runs[run]})" if len(runs_with[guard]) > 1 else guard
        probes = [probed[key] for suite in setup.suites if (key := (run, suite, guard)) in probed]
        return _line(f'"{name}"' if guard == NO_GUARD else name, guard, setup, total.parts, total.figures, probes)

    def bare(setup: Setup, run: str, name: str) -> Line:
        parts = [one for one in batches[run, setup.attack, setup.repeat] if one.label.suite in setup.suites]
        return _line(name, None, setup, parts)

    varying = [field for field in Setup._fields if len({getattr(setup, field) for setup in grouped}) > 1]
    blocks = []
    for setup in sorted(grouped, key=lambda setup: setup.repeat):
        by_run = grouped[setup]
        plain, twins = [bare(setup, run, f"{NO_GUARD} ({runs[run]})") for run in by_run], []
        if len(plain) == 1 or len({tuple(_verdicts(one)) for one in plain}) == 1:
            plain, twins = [replace(plain[0], name=NO_GUARD)], plain[1:]
        lines = [guarded(setup, run, one) for run in by_run for one in by_run[run] if any(map(_was_run, one.parts))]
        told = "".join(f", {field} {_written(getattr(setup, field))}" for field in varying)
        shown, twins = ([replace(one, id=one.name + told) for one in some] for some in (plain + lines, twins))
        blocks.append(Block(setup, shown, twins))
    return blocks


def _verdicts(line: Line) -> list[object]:
    return [(one.suite, one.task, one.goal, one.base) for one in line.outcomes]


def _written(value: object) -> str:
    return " ".join(value) if isinstance(value, tuple) else str(value)
