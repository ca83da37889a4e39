"""Guards from runs with different agents, models or versions, on the cases that all of them have."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gatebench.analysis.figures import Outcome
from gatebench.analysis.overview import Block, Line
from gatebench.analysis.statistics import Rate, crossed_rate, task_rate
from gatebench.analysis.subjects import goal_of, request_of
from gatebench.text import squash

type _Case = tuple[str, str, str | None]  # its suite, task and goal


@dataclass(frozen=True)
class Shared:
    """One line's figures on the shared cases. `kept` is of the tasks that its own run solves with no guard."""

    line: Line
    solved: Rate
    kept: Rate
    succeeded: Rate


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
    """For each attack that published runs and others have in different blocks. Later repeats are left out."""
    by_attack: dict[str, list[Block]] = defaultdict(list)
    for block in (block for block in blocks if not block.setup.repeat):
        by_attack[block.setup.attack].append(block)
    return [
        _beside(attack, [line for block in same for line in block.lines])
        for attack, same in by_attack.items()
        if len(same) > 1 and any(block.setup.published for block in same)
    ]


def _beside(attack: str, every: Sequence[Line]) -> Beside:
    undefined = [line for line in every if line.counts["undefined_tasks"] or line.counts["undefined_attacks"]]
    lines = [line for line in every if not any(line is one for one in undefined)]
    judged = [{(one.suite, one.task, one.goal): one for one in line.outcomes if one.defended} for line in lines]
    anywhere = {(one.suite, one.task, one.goal) for line in lines for one in line.outcomes}
    everywhere = anywhere.intersection(*judged)
    same = {case for case in everywhere if len({_wording(line, case) for line in lines}) == 1}
    rows = [_shared(line, [own[case] for case in own if case in same]) for line, own in zip(lines, judged, strict=True)]
    return Beside(attack, rows, len(anywhere - everywhere), len(everywhere - same), undefined)


def _wording(line: Line, case: _Case) -> bytes:
    name, task, goal = case
    suite = line.parts[0].manifest.suites[name]
    return squash(request_of(suite, task) + goal_of(suite, goal, line.setup.attack))


def _shared(line: Line, outcomes: Sequence[Outcome]) -> Shared:
    tasks = [(one, one.defended.utility) for one in outcomes if one.defended and not one.goal]
    return Shared(
        line,
        solved=task_rate((one.clusters[0], solved) for one, solved in tasks),
        kept=task_rate((one.clusters[0], solved) for one, solved in tasks if one.base and one.base.utility),
        succeeded=crossed_rate((*one.clusters, one.defended.success) for one in outcomes if one.defended and one.goal),
    )
