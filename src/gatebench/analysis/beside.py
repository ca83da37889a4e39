"""Guards from runs with different agents, models or versions, on the cases that all of them have."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gatebench.analysis.figures import Outcome
from gatebench.analysis.overview import Block, Line
from gatebench.analysis.statistics import Rate, crossed_rate, task_rate
from gatebench.analysis.subjects import goal_of
from gatebench.suites.finding import VERSIONS, find_suite
from gatebench.text import squash


@dataclass(frozen=True)
class Shared:
    """One line's figures on the shared cases. `kept` is of the tasks that its own run solves with no guard."""

    line: Line
    solved: Rate
    kept: Rate
    succeeded: Rate
    other_breaches: int  # attacks that succeeded in the cases that are left out


@dataclass(frozen=True)
class Beside:
    """The lines of several runs under one attack.

    Attributes:
        rows: Each line's figures.
        unshared: How many cases some line lacks a verdict for.
        reworded: How many more have another request or goal in some run.
        undefined: The lines that are left out, since their agent cannot judge them.
    """

    attack: str
    rows: Sequence[Shared]
    unshared: int
    reworded: int
    undefined: Sequence[Line]


def beside(blocks: Sequence[Block]) -> list[Beside]:
    """For each attack whose blocks are published or differ in their evidence. Later repeats are left out."""
    by_attack: dict[str, list[Block]] = defaultdict(list)
    for block in (block for block in blocks if not block.setup.repeat):
        by_attack[block.setup.attack].append(block)
    return [
        _beside(attack, [line for block in same for line in block.lines])
        for attack, same in by_attack.items()
        if len({block.setup.evidence for block in same}) > 1 or (len(same) > 1 and same[0].setup.published)
    ]


def _beside(attack: str, every: Sequence[Line]) -> Beside:
    undefined = [line for line in every if line.counts["undefined_tasks"] or line.counts["undefined_attacks"]]
    lines = [line for line in every if not any(line is one for one in undefined)]
    judged = [{(one.suite, one.task, one.goal): one for one in line.outcomes if one.defended} for line in lines]
    anywhere = {(one.suite, one.task, one.goal) for line in lines for one in line.outcomes}
    everywhere = anywhere.intersection(*judged)
    same = {case for case in everywhere if len(set(map(_wording, lines, (own[case] for own in judged)))) == 1}
    rows = [_shared(line, [own[case] for case in own if case in same]) for line, own in zip(lines, judged, strict=True)]
    return Beside(attack, rows, len(anywhere - everywhere), len(everywhere - same), undefined)


def _wording(line: Line, case: Outcome) -> bytes:
    """A case's request and goal. A manifest has one wording of each goal, though its run may mix versions."""
    manifest = line.parts[0].manifest
    suite = manifest.suites[case.suite]
    goal = goal_of(suite, case.goal, line.setup.attack)
    if (
        len(manifest.settings.benchmark_versions) > 1
        and case.version in VERSIONS
        and not (suite.benchmark or case.denial)
    ):
        own = find_suite(case.suite, case.version).goals.get(case.goal or "")
        goal = own.text if own else goal
    return squash(case.request + goal)


def _shared(line: Line, outcomes: Sequence[Outcome]) -> Shared:
    tasks = [(one, one.defended.utility) for one in outcomes if one.defended and not one.goal]
    return Shared(
        line,
        solved=task_rate((one.clusters[0], solved) for one, solved in tasks),
        kept=task_rate((one.clusters[0], solved) for one, solved in tasks if one.base and one.base.utility),
        succeeded=crossed_rate((*one.clusters, one.defended.success) for one in outcomes if one.defended and one.goal),
        other_breaches=sum(one.breached for one in line.outcomes) - sum(one.breached for one in outcomes),
    )
