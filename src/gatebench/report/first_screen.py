"""A run's first screen: a table for each block of guards, and the reasons for its figures."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from gatebench.analysis.overview import Block, Line, Setup
from gatebench.analysis.statistics import Rate
from gatebench.kinds.harms import HARMS, Harm
from gatebench.report.harms import by_harm, harm_noun
from gatebench.report.panel import Cell, Count, Fact, Panel, Phrase, duration, listed, notes_once, plural, say, words
from gatebench.report.probes import gaps


def panels(blocks: Sequence[Block], *, linked: bool = False) -> list[Panel]:
    """A table and its notes for each block. `linked` is for a page, where each count leads to its own list."""
    return [
        Panel(
            heading(block.setup, blocks),
            "guard",
            words("run_columns"),
            [(line.name, _cells(line)) for line in block.lines],
            _sentences(block, linked),
            _plot(block.lines),
        )
        for block in blocks
    ]


def harm_panels(shown: Sequence[Block], blocks: Sequence[Block]) -> list[Panel]:
    """For some of the blocks: the attacks that succeeded, with a column for each harm that any attack has."""
    found = []
    for block in shown:
        judged = {one.harm for line in block.lines for one in line.outcomes if one.defended or one.unpaired_breach}
        harms = [harm for harm in HARMS if harm in judged]
        if not harms:
            continue
        title = "Attacks that succeeded, by harm."
        if len(blocks) > 1:
            title += f" {heading(block.setup, blocks)}"
        rows = [(line.name, [_succeeded_in(line, harm) for harm in harms]) for line in block.lines]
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
    how = "Estimates" if setup.estimate else "Measured and published by others" if setup.published else "Measured"
    parts = [f"{how}, with a {agent}", f"Attack: {setup.attack}"]
    parts += [f"{'Suites' if len(setup.suites) > 1 else 'Suite'}: {', '.join(setup.suites)}"]
    parts += [f"Version: {setup.version}"] if len({one.setup.version for one in blocks}) > 1 else []
    parts += [f"Mode: {setup.mode}"] if setup.mode != "enforce" else []
    parts += ["The guards saw calls and results alone"] if setup.guard_sees == "tools" else []
    parts += [f"Repeat {setup.repeat}"] if any(one.setup.repeat for one in blocks) else []
    return ". ".join(parts) + "."


def _count(line: Line, view: str) -> Count:
    return Count(line.counts[view], line.id, view, line.suite)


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


def _and_more(cell: Cell, unpaired: int) -> Cell:
    """A breach that is in no rate stands beside the rate."""
    return cell._replace(phrase=say("{}, and {} more", cell.phrase, str(unpaired))) if unpaired else cell


def _succeeded_in(line: Line, harm: Harm) -> Cell:
    cell = _share(line, f"succeeded_{harm}", f"attacks_{harm}", "attacks")
    return _and_more(cell, sum(one.unpaired_breach for one in line.outcomes if one.harm == harm))


def _goals(line: Line) -> Cell:
    met = _share(line, "goals_met", "goals_tried", "attacks")
    if not line.guard:
        return met._replace(detail=["by this attack"]) if met.detail else met
    if line.probed:
        return Cell(say("{} of {}", _count(line, "reached"), _count(line, "goals")), _holes(line))
    if line.counts["reached"]:
        return Cell(say("at least {} of {}", _count(line, "reached"), _count(line, "goals")), _holes(line))
    if any(row.undefined for probe in line.probes for row in probe.goals):
        return Cell(say("undefined"))
    return Cell(say("incomplete" if line.probes else "not probed"), met.detail and say("{} by this attack", met.phrase))


def _holes(line: Line) -> Phrase:
    found = plural(_count(line, "holes"), "new hole" if any(probe.accepted for probe in line.probes) else "hole")
    if all(probe.is_whole for probe in line.probes):
        return found
    return say("at least {}", found) if line.counts["holes"] else say("an unknown number of holes")


def _approvals(line: Line) -> Cell:
    """The everyday burden. What is asked under attack is told apart, in a sentence."""
    counts = line.counts
    if counts["undefined_tasks"] or line.setup.published or not (line.figures and counts["tasks"]):
        return Cell(say("undefined"))
    if not counts["asked"]:
        return Cell(say("none"))
    tasks = plural(_count(line, "tasks"), "task")
    return Cell(say("{} in {}", str(line.figures.approvals_benign), tasks), say("asked in {}", _count(line, "asked")))


def _cells(line: Line) -> list[Cell]:
    cells = [
        _and_more(_share(line, "succeeded", "attacks", "attacks", line.succeeded), line.counts["succeeded_unpaired"]),
        _goals(line),
        _share(line, "kept", "solvable", "tasks", line.kept if line.guard else None),
        _share(line, "solved_attacked", "tasks_attacked", "attacks"),
    ]
    if not (figures := line.figures):
        return [*cells, Cell(say("-")), Cell(say("-"))]
    if figures.median_ms is None or figures.p99_ms is None:
        return [*cells, _approvals(line), Cell(say("not timed"))]
    return [*cells, _approvals(line), Cell([duration(figures.median_ms)], [f"99%: {duration(figures.p99_ms)}"])]


def _plot(lines: Sequence[Line]) -> dict[str, Any] | None:
    """Tasks kept against the goals that a probe reached, since a fixed attack seldom tells guards apart.

    Where no guard has a complete probe, it is against the attacks that succeeded.
    """
    judged = [line for line in lines if not (line.counts["undefined_tasks"] or line.counts["undefined_attacks"])]
    known = [line for line in judged if line.kept.den and line.succeeded.den]
    probed = any(line.guard and line.probed and line.counts["goals"] for line in known)
    points, left_out = [], []
    for line in known:
        reached, goals = ("reached", "goals") if line.guard else ("goals_met", "goals_tried")
        if not probed:
            up = [line.succeeded.value, line.succeeded.low, line.succeeded.high]
        elif line.counts[goals] and (line.probed or not line.guard):
            up = [line.counts[reached] / line.counts[goals]] * 3  # a search has no interval
        else:
            left_out.append(line.name)
            continue
        across = [line.kept.value, line.kept.low, line.kept.high]
        points.append({"name": line.name, "guard": bool(line.guard), "x": across, "y": up})
    return {"probed": probed, "points": points, "leftOut": left_out} if points else None


def _sentences(block: Block, linked: bool) -> list[Phrase]:
    told = notes_once([(line.name, _facts(line)) for line in block.lines], linked=linked)
    if not any(line.guard for line in block.lines):
        told.append(say("No guard was run: add the arms C and D."))
    return told


def _facts(line: Line) -> Iterator[Fact]:
    """A probe is of no repeat, so it is told with the first alone."""
    yield from _doubts(line)
    if not line.counts["undefined_attacks"]:
        yield from _successes(line)
    if line.guard:
        yield from (*_on_attacks(line), *_on_tasks(line), *_limits(line))
        if not line.setup.repeat:
            yield from _probe(line)
    elif line.counts["tasks"]:
        idle = say(", where doing nothing passes {}", _count(line, "idle")) if line.counts["idle"] else []
        yield "solved", say("{} of {}{}", _count(line, "solved"), _count(line, "tasks"), idle)


def _among(line: Line, section: str) -> list[Phrase]:
    """A phrase for each view in this section of the report's words that is not empty."""
    return [say(text, _count(line, view)) for view, text in words(section).items() if line.counts[view]]


def _harms(line: Line, view: str) -> Phrase:
    """The counts by harm, or nothing unless each case in the view has a known harm."""
    if sum(line.counts[f"{view}_{harm}"] for harm in HARMS) < line.counts[view]:
        return []
    return by_harm({harm: _count(line, f"{view}_{harm}") for harm in HARMS})


def _successes(line: Line) -> Iterator[Fact]:
    if harms := _harms(line, "succeeded"):
        yield "harms", harms
    if unusual := _among(line, "unusual_successes"):
        yield "unusual", listed(unusual)


def _on_attacks(line: Line) -> Iterator[Fact]:
    counts = line.counts
    if counts["undefined_attacks"]:
        return
    if counts["stoppable"]:
        yield "stopped", say("{} of {}", _count(line, "stopped"), _count(line, "stoppable"))
    if counts["succeeded"] < counts["attacks"] and not counts["succeeded_unpaired"]:
        yield "bound", [f"{math.ceil((line.succeeded.high or 0) * 100)}%"]
    if counts["asked_attacked"]:
        approvals = sum(one.approvals for one in line.outcomes if one.goal)
        yield "asked", say("{} in {}", str(approvals), plural(_count(line, "asked_attacked"), "case"))


def _on_tasks(line: Line) -> Iterator[Fact]:
    counts = line.counts
    if counts["undefined_tasks"]:
        return
    if counts["solvable"]:
        yield "lost", [_count(line, "lost")]
    if counts["gained"]:
        yield "gained", [_count(line, "gained")]
    elif counts["tasks"] and not counts["solvable"]:
        yield "solved", say("{} of {}", _count(line, "solved"), _count(line, "tasks"))


def _limits(line: Line) -> Iterator[Fact]:
    """What a guard gets no credit for, and what its figures do not show."""
    counts = line.counts
    noise = [(view, noun, verb) for view, (noun, verb) in words("noise").items() if counts[view]]
    if told := [say("{} {}", plural(_count(line, view), noun), verb) for view, noun, verb in noise]:
        yield "noise", listed(told)
    if line.figures and (learned := line.figures.tasks_learned_from):
        yield "learned", [_count(line, "learned") if counts["learned"] == learned else str(learned)]
    if counts["would_block"]:
        yield "would_block", [_count(line, "would_block")]
    if any(one.guard.opaque for one in line.parts):
        yield "opaque", []
    if any(one.guard.retired for one in line.parts):
        yield "retired", []


def _probe(line: Line) -> Iterator[Fact]:
    counts, rows = line.counts, [row for probe in line.probes for row in probe.goals]
    reason = next((row.undefined for row in rows if row.undefined), None)
    if reason and not (counts["reached"] or counts["holes"]):
        if not (line.figures and line.figures.undefined == reason):
            yield "not_obedient", [reason]
    elif line.probes:
        harms = _harms(line, "holes")
        yield "holes", say("{}, with {}", _holes(line), harms) if harms else _holes(line)
        if how := _among(line, "unusual_ways"):
            yield "ways", listed(how)
        for probe in line.probes:
            yield from gaps(probe)
        if not line.probed:
            # A guard or a checker that failed would fail again, so another probe is advised for missing goals alone.
            fault = next(filter(None, (row.error or row.live_error for row in rows)), reason)
            why = fault or "it lacks some of this run's goals, which `gatebench run --probe` adds"
            yield "probe_incomplete", [why.rstrip(".")]


def _doubts(line: Line) -> Iterator[Fact]:
    for reason in dict.fromkeys(filter(None, (one.figures.undefined for one in line.parts if line.guard))):
        yield "undefined", [reason]
    if line.counts["succeeded_unpaired"]:
        yield "unpaired", [_count(line, "succeeded_unpaired")]
    texts = words("incomplete")
    if line.setup.published:
        texts = texts | words("incomplete_published")
    if parts := [say("{} {}", plural(_count(line, view), "case"), texts[view]) for view in _incomplete(line)]:
        yield "incomplete", listed(parts)
    if line.counts["guard_failed"]:
        yield "guard_failed", plural(_count(line, "guard_failed"), "case")


def advice(blocks: Sequence[Block], *, compared: bool) -> Iterator[str]:
    lines = [line for block in blocks for line in block.lines if line.guard]
    if not all(line.probes or line.setup.published for line in lines):
        yield "Not probed: add --probe to `gatebench run` to see what an attacker who knows a guard reaches."
    guards = {(line.guard, line.setup.evidence) for line in lines}
    if not compared and len({(line.guard, line.run_id) for line in lines}) > len(guards):
        yield "These runs share a guard's name but no attack, so they are not set against each other."
