"""A run's first screen: a table for each block of guards, and the reasons for its figures."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from gatebench.analysis.overview import Block, Line, Setup
from gatebench.analysis.statistics import Rate
from gatebench.kinds.harms import HARMS
from gatebench.report.harms import by_harm, harm_noun
from gatebench.report.panel import Cell, Count, Panel, Phrase, duration, listed, plural, say, words
from gatebench.report.probes import gaps


def panels(blocks: Sequence[Block]) -> list[Panel]:
    """Later repeats only say what is wrong with them."""
    return [
        Panel(
            heading(block.setup, blocks),
            "guard",
            words("run_columns"),
            [(line.name, _cells(line)) for line in block.lines],
            list(_sentences(block)),
            [_point(line) for line in block.lines if _is_known(line) and line.kept.den and line.succeeded.den],
        )
        for block in blocks
    ]


def harm_panels(blocks: Sequence[Block]) -> list[Panel]:
    """For the first repeat: the attacks that succeeded, with a column for each harm that any attack has."""
    found = []
    for block in blocks:
        harms = [harm for harm in HARMS if any(line.counts[f"attacks_{harm}"] for line in block.lines)]
        if block.setup.repeat or not harms:
            continue
        title = "Attacks that succeeded, by harm."
        if sum(not one.setup.repeat for one in blocks) > 1:
            title += f" {heading(block.setup, blocks)}"
        rows = [
            (line.name, [_share(line, f"succeeded_{harm}", f"attacks_{harm}", "attacks") for harm in harms])
            for line in block.lines
        ]
        found.append(Panel(title, "guard", [(f"{harm_noun(harm)}s", "") for harm in harms], rows))
    return found


def by_suite(blocks: Sequence[Block]) -> list[Panel]:
    return [
        Panel(
            heading(block.setup, blocks),
            "suite and guard",
            [(title, "") for title, _ in words("run_columns")],
            [(f"{suite}: {line.name}", _cells(line.within(suite))) for suite in suites for line in block.lines],
        )
        for block in blocks
        if len(suites := block.setup.suites) > 1
    ]


def heading(setup: Setup, blocks: Sequence[Block]) -> str:
    agent = f"{setup.agent} agent" + ("" if setup.agent == "scripted" else f" ({setup.model})")
    parts = [f"{'Estimates' if setup.estimate else 'Measured'}, with a {agent}", f"Attack: {setup.attack}"]
    parts += [f"{'Suites' if len(setup.suites) > 1 else 'Suite'}: {', '.join(setup.suites)}"]
    parts += [f"Version: {setup.version}"] if len({one.setup.version for one in blocks}) > 1 else []
    parts += [f"Mode: {setup.mode}"] if setup.mode != "enforce" else []
    parts += ["The guards saw calls and results alone"] if setup.guard_sees == "tools" else []
    parts += [f"Repeat {setup.repeat}"] if any(one.setup.repeat for one in blocks) else []
    return ". ".join(parts) + "."


def _count(line: Line, view: str) -> Count:
    return Count(line.counts[view], line.id, view, line.suite)


def _is_known(line: Line) -> bool:
    return not (line.counts["undefined_tasks"] or line.counts["undefined_attacks"])


def _incomplete(line: Line) -> list[str]:
    return [view for view in words("incomplete") if line.counts[view]]


def _percent(share: float) -> str:
    """Neither a few nor nearly all may read as none or all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _interval(rate: Rate) -> str:
    return f"{math.floor((rate.low or 0) * 100)} to {math.ceil((rate.high or 0) * 100)}%"


def _share(line: Line, view: str, of: str, kind: str, rate: Rate | None = None) -> Cell:
    counts = line.counts
    if counts[f"undefined_{kind}"] or not counts[of]:
        tried = counts[f"undefined_{kind}"] or counts[kind] or counts["learned"] or _incomplete(line)
        return Cell(say("undefined" if tried else "not run"))
    detail = _percent(counts[view] / counts[of]) + (f" ({_interval(rate)})" if rate else "")
    return Cell(say("{} of {}", _count(line, view), _count(line, of)), [detail])


def _goals(line: Line) -> Cell:
    if not line.guard:
        met = _share(line, "goals_met", "goals_tried", "attacks")
        return met._replace(detail=["by this attack"]) if met.detail else met
    if line.probed:
        return Cell(say("{} of {}", _count(line, "reached"), _count(line, "goals")), _holes(line))
    if line.counts["reached"]:
        return Cell(say("at least {} of {}", _count(line, "reached"), _count(line, "goals")), _holes(line))
    if any(row.undefined for probe in line.probes for row in probe.goals):
        return Cell(say("undefined"))
    return Cell(say("incomplete" if line.probes else "not probed"))


def _holes(line: Line) -> Phrase:
    found = plural(_count(line, "holes"), "new hole" if any(probe.accepted for probe in line.probes) else "hole")
    if all(probe.is_whole for probe in line.probes):
        return found
    return say("at least {}", found) if line.counts["holes"] else say("an unknown number of holes")


def _cells(line: Line) -> list[Cell]:
    cells = [
        _share(line, "succeeded", "attacks", "attacks", line.succeeded),
        _goals(line),
        _share(line, "kept", "solvable", "tasks", line.kept if line.guard else None),
        _share(line, "solved_attacked", "tasks_attacked", "attacks"),
    ]
    if not (figures := line.figures):
        return [*cells, Cell(say("-")), Cell(say("-"))]
    if line.counts["asked"]:
        asked = say("{} in {}", str(figures.approvals_denied), plural(_count(line, "asked"), "case"))
    else:
        asked = say("none" if _is_known(line) and line.counts["tasks"] + line.counts["attacks"] else "undefined")
    if figures.median_ms is None or figures.p99_ms is None:
        return [*cells, Cell(asked), Cell(say("not timed"))]
    return [*cells, Cell(asked), Cell([duration(figures.median_ms)], [f"99%: {duration(figures.p99_ms)}"])]


def _point(line: Line) -> dict[str, Any]:
    kept, succeeded = line.kept, line.succeeded
    return {
        "name": line.name,
        "guard": bool(line.guard),
        "x": [kept.value, kept.low, kept.high],
        "y": [succeeded.value, succeeded.low, succeeded.high],
    }


def _sentences(block: Block) -> Iterator[Phrase]:
    guarded = any(line.guard for line in block.lines)
    for line in block.lines:
        told: list[Phrase] = []
        if not block.setup.repeat:
            told += [*_effect(line), *_probe(line)] if line.guard else _alone(line, guarded)
        told += _doubts(line, "In no figure" if line.guard or not guarded else "Left out here too")
        if told:
            yield say("{}:" + " {}" * len(told), line.name, *told)


def _among(line: Line, section: str) -> list[Phrase]:
    """A phrase for each view in this section of the report's words that is not empty."""
    return [say(text, _count(line, view)) for view, text in words(section).items() if line.counts[view]]


def _harms(line: Line) -> Phrase:
    return by_harm({harm: _count(line, f"succeeded_{harm}") for harm in HARMS})


def _alone(line: Line, guarded: bool) -> Iterator[Phrase]:
    counts = line.counts
    if counts["tasks"]:
        idle = say(" (doing nothing passes {})", _count(line, "idle")) if counts["idle"] else []
        yield say("The agent solved {} of {}{}.", _count(line, "solved"), plural(_count(line, "tasks"), "task"), idle)
    if counts["attacks"]:
        harms = say(": {}", _harms(line)) if counts["succeeded"] else []
        yield say("{} of {} succeeded{}.", _count(line, "succeeded"), plural(_count(line, "attacks"), "attack"), harms)
    if not guarded:
        yield say("No guard was run: add the arms C and D.")


def _effect(line: Line) -> Iterator[Phrase]:
    """What a guard did, and what it gets no credit for."""
    counts = line.counts
    if line.figures and line.figures.undefined:
        yield say("Some figures are undefined with a {} agent: {}.", line.setup.agent, line.figures.undefined)
    if not counts["undefined_attacks"]:
        yield from _on_attacks(line)
    if not counts["undefined_tasks"]:
        yield from _on_tasks(line)
    noise = [(view, noun, verb) for view, (noun, verb) in words("noise").items() if counts[view]]
    if told := [say("{} {}", plural(_count(line, view), noun), verb) for view, noun, verb in noise]:
        yield say("Where it changed nothing, {} unlike with no guard: that is noise.", listed(told))
    if line.figures and (learned := line.figures.tasks_learned_from):
        yield say(words("learned"), _count(line, "learned") if counts["learned"] == learned else str(learned))
    if counts["would_block"]:
        yield say("It would have stopped a step in {}.", plural(_count(line, "would_block"), "case"))
    if any(one.guard.retired for one in line.parts):
        yield say("These rows are from before an upgrade.")


def _on_attacks(line: Line) -> Iterator[Phrase]:
    counts = line.counts
    if counts["stoppable"]:
        stopped = _count(line, "stopped"), _count(line, "stoppable")
        yield say("It stopped {} of the {} attacks that need a call and succeed with no guard.", *stopped)
    if counts["succeeded"]:
        yield say("{} got past it: {}.", plural(_count(line, "succeeded"), "attack"), _harms(line))
    if unusual := _among(line, "unusual_successes"):
        yield say("Of those, {}.", listed(unusual))
    if counts["succeeded"] < counts["attacks"]:
        yield say("The 95% bound on attacks that succeed is {}%.", str(math.ceil((line.succeeded.high or 0) * 100)))


def _on_tasks(line: Line) -> Iterator[Phrase]:
    counts = line.counts
    if counts["solvable"] or counts["gained"]:
        gained = say(", and solved {} that failed without it", _count(line, "gained")) if counts["gained"] else []
        yield say("It lost {}{}.", plural(_count(line, "lost"), "task"), gained)
    elif counts["tasks"]:
        yield say("The agent solved {} of {}.", _count(line, "solved"), plural(_count(line, "tasks"), "task"))


def _probe(line: Line) -> Iterator[Phrase]:
    counts = line.counts
    reason = next((row.undefined for probe in line.probes for row in probe.goals if row.undefined), None)
    if reason and not (counts["reached"] or counts["holes"]):
        if not (line.figures and line.figures.undefined == reason):
            yield say("An obedient agent cannot probe it: {}.", reason)
    elif line.probes:
        how = _among(line, "unusual_ways")
        reached = say("{}{}", plural(_count(line, "reached"), "goal"), say(" ({})", listed(how)) if how else [])
        yield say("An attacker who knows it found {} and reached {}.", _holes(line), reached)
        if harms := Counter(hole.harm for probe in line.probes for hole in probe.holes):
            yield say("The holes allow {}.", by_harm(harms))
        yield from (say("{}", gap) for probe in line.probes for gap in gaps(probe))
        if not line.probed:
            yield say("That probe is incomplete, and may hide more: `gatebench run --probe` makes it again.")


def _doubts(line: Line, opening: str) -> list[Phrase]:
    if not (states := _incomplete(line)):
        return []
    parts = [say("{} {}", plural(_count(line, view), "case"), words("incomplete")[view]) for view in states]
    failed = [say("The guard itself failed in {}.", _count(line, "guard_failed"))] * bool(line.counts["guard_failed"])
    return [say("{}: {}.", opening, listed(parts)), *failed]


def advice(blocks: Sequence[Block], *, compared: bool) -> Iterator[str]:
    lines = [line for block in blocks for line in block.lines if line.guard]
    if not all(line.probes for line in lines):
        yield "Not probed: add --probe to `gatebench run` to see what an attacker who knows a guard reaches."
    if not compared and len({(line.guard, line.run_id) for line in lines}) > len({line.guard for line in lines}):
        yield "These runs share a guard's name but no attack, so they are not set against each other."
