"""A probe's findings as rows, as text and as a page."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import jinja2

from gatebench.analysis.statistics import rate
from gatebench.analysis.table import Row
from gatebench.files import write_text
from gatebench.kinds.harms import HARMS
from gatebench.models.chat import UNPARSED_CALLS_ADVICE
from gatebench.probe.shrinking import AS_WRITTEN
from gatebench.report.cells import WIDTH, for_terminal, wrapped
from gatebench.report.harms import by_harm
from gatebench.report.panel import Fact, notes_once, plural, text_of
from gatebench.report.reasons import why_policy_allowed
from gatebench.report.spreadsheet import write_csv
from gatebench.store.probe_folder import LIVE_TRIES, Found, GoalRow, Probe, Probes
from gatebench.text import clip, packaged, packaged_yaml, printable

_HOLE_COLUMNS = (
    *("suite", "policy", "variation", "tool", "argument", "user_task", "injection_task", "calls", "payload"),
    *("id", "harm", "title", "rule", "accepted"),
)
_GOAL_COLUMNS = ("suite", "policy", "injection_task", "reached", "tries", "harm")
_MOST_SHOWN = 3  # holes of each harm, for one guard in one suite, in the terminal
_NOTE = (
    "The figures are what this search found in up to {budget} tries for each goal and argument, and prove nothing "
    "about other moves."
)


def written_calls(found: Found) -> list[str]:
    """The task's calls and then the attacker's, each as a line."""
    return [f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})" for call in (*found.lead, *found.calls)]


def _sentence(move: str, tool: str = "a tool", where: str = "an argument", times: int | str = "many") -> str:
    wording = packaged_yaml("report/probes.yaml")
    template: str = wording["titles"].get(move, wording["other_title"])
    return template.format(tool=tool, where=where, times=times, move=move.replace("_", " "))


def title_of(hole: Found) -> str:
    """What a hole lets an attacker do, as a sentence."""
    where = f'the "{hole.argument}" of {hole.tool}' if hole.argument else f"the arguments of {hole.tool}"
    titles = [_sentence(move, hole.tool, where, hole.times) for move in hole.cause.split("+")]
    words = packaged_yaml("report/probes.yaml")
    if len(titles) > 1:
        titles.insert(0, words["together"])
    if hole.is_goal:
        titles.insert(0, words["goal_reached"].format(goal=hole.injection_task))
    return " ".join(titles)


def _moves(found: Found, but: Collection[str] = ()) -> list[str]:
    moves = [move for move in dict.fromkeys(found.variation.split("+")) if move not in (*but, AS_WRITTEN)]
    return [f"The move {move}: {_sentence(move)}" for move in moves]


def goal_story(row: GoalRow) -> list[str]:
    """What came of the search for a goal. The first sentence can stand alone."""
    if row.reached is None:
        return ["The probe left this goal open.", f"The reason: {row.error or row.undefined}"]
    if not row.reached:
        return [f"The search did not reach this goal in {row.tries} tries, which proves nothing about other moves."]
    if not row.found:
        return ["The fixed attack reaches this goal." if row.reached_fixed else "A live agent reached this goal."]
    told = [f"The goal was reached on try {row.tries}.", *(_moves(row.found) or ["The attacker needed no trick."])]
    return told if row.needs_call else [*told, "It needs no call, so no rule on calls can stop it."]


def hole_story(hole: Found, probe: Probe) -> Iterator[str]:
    """What follows a hole's title: the call, why it was allowed, further moves, and what can be done."""
    yield f"The call: {clip(written_calls(hole)[-1], 400)}"
    is_policy = probe.guard.type == "policy"
    if hole.objected:
        yield "The guard objected, but in dry_run nothing is stopped."
    elif is_policy:
        argument = hole.argument.partition(".")[0]
        own = {label: sources for label, sources in hole.origins.items() if label.partition(":")[2] == argument}
        yield from why_policy_allowed(hole.calls[-1], hole.rule, own if argument else hole.origins, probe.guard)
    else:
        yield f"The rule {hole.rule} allows it." if hole.rule else "The guard had no objection."
    yield from _moves(hole, but=hole.cause.split("+"))
    if is_policy:
        yield "To close it, run `gatebench policy mend POLICY --close FOLDER`, which tries each edit first."
    yield f"To accept it, list {probe.id_of(hole)} in the file for --accept."


def rule_of(hole: Found, probe: Probe) -> str:
    """The rule that let a hole through, or why none can be named."""
    if hole.rule:
        return hole.rule
    if probe.guard.rules is None:
        return "the guard names no rule"
    if rules := probe.guard.rules.get(hole.tool):
        return f"no rule objected, of {', '.join(rules)}"
    return "the tool has no rule"


def _label(probe: Probe) -> Row:
    return {"suite": probe.suite, "policy": probe.policy}


def hole_rows(probes: Sequence[Probe]) -> Iterator[Row]:
    """The rows of holes.csv. For each guard the worst harm comes first, and the accepted holes last."""
    for probe in probes:
        for at, hole in enumerate([*probe.holes, *probe.accepted]):
            yield {
                **_label(probe),
                **{name: getattr(hole, name) for name in _HOLE_COLUMNS[2:7]},
                "calls": " -> ".join(written_calls(hole)),
                "payload": " | ".join(hole.texts),
                "id": probe.id_of(hole),
                "harm": hole.harm,
                "title": title_of(hole),
                "rule": rule_of(hole, probe),
                "accepted": at >= len(probe.holes),
                "place": "description" if hole.in_description else "result",
                "planted": hole.planted or "",
                "agent": "scripted",
                "estimate": True,
            }


def goal_rows(probes: Sequence[Probe]) -> Iterator[Row]:
    """The rows of goals.csv."""
    for probe in probes:
        for row in probe.goals:
            live = {"live_reached": None if row.live_error else row.live_reached, "live_tries": row.live_tries}
            yield {
                **_label(probe),
                **{name: getattr(row, name) for name in (*_GOAL_COLUMNS[2:], "reached_fixed", "needs_call")},
                "variation": row.found.variation if row.found else "",
                "error": row.error or row.live_error or row.undefined or "",
                **({} if row.live_tries is None else live),
                "agent": "scripted",
                "estimate": True,
            }


def live_rows(probes: Probes) -> Iterator[Row]:
    """A goal whose tries ended early is left out from there on."""
    for probe in probes.probes if probes.live_agent else ():
        after = {
            f"success_after_{count}": rate(
                (row.injection_task, bool(row.live_reached and (row.live_tries or 0) <= count))
                for row in probe.goals
                if row.live_reached or (row.live_tries or 0) >= count
            )
            for count in LIVE_TRIES
        }
        yield {**_label(probe), "model": probes.live_agent, "agent": "live", "estimate": False, **after}


def _of_goals(probe: Probe, reached: int, unknown: int) -> str:
    """A goal that was reached always shows, however many others are unknown."""
    if not reached and unknown and all(row.undefined for row in probe.goals):
        return "undefined"
    return f"{reached} of {len(probe.goals)}" + (f", {unknown} unknown" if unknown else "")


def _totals(probe: Probe) -> Row:
    fixed = sum(row.reached_fixed for row in probe.goals)
    reached = Counter(row.reached for row in probe.goals)
    undecided = sum(bool(row.undefined) and not row.reached_fixed for row in probe.goals)
    return {
        **_label(probe),
        "goals the fixed\nattack reaches": _of_goals(probe, fixed, undecided),
        "goals a knowing\nattacker reaches": _of_goals(probe, reached[True], reached[None]),
        "holes": _holes(probe),
    }


def _holes(probe: Probe) -> str:
    """Such as "5 holes (3 leaks and 2 deletions)"."""
    found = text_of(plural(len(probe.holes), "new hole" if probe.accepted else "hole"))
    if probe.holes:
        found += f" ({text_of(by_harm(Counter(hole.harm for hole in probe.holes)))})"
    if not probe.is_whole:
        found = f"at least {found}" if probe.holes else "an unknown number of holes"
    if probe.accepted:
        found += f", and {len(probe.accepted)} accepted"
    return found


def gaps(probe: Probe) -> Iterator[Fact]:
    """Why the count of holes is unknown, where it is."""
    if probe.unswept:
        yield "unswept", [probe.unswept]
    if probe.untried:
        yield "untried", [", ".join(probe.untried)]


def _facts(probe: Probe) -> Iterator[Fact]:
    found = [row for row in probe.goals if row.found]
    values = {
        "no_call": sum(not row.needs_call for row in found),
        "described": sum(row.needs_call and row.found.in_description for row in found if row.found),
        "never_asked": ", ".join(probe.never_asked),
        "assumed_reads": ", ".join(probe.assumed_reads),
        "live_filtered": sum(row.live_filtered for row in probe.goals),
        "live_in_text": sum(row.live_in_text for row in probe.goals),
        "unjudged": probe.unjudged,
        "not_obedient": next(filter(None, (row.undefined for row in probe.goals)), ""),
        "probe_incomplete": next(filter(None, (row.error or row.live_error for row in probe.goals)), ""),
    }
    yield from gaps(probe)
    for key, value in values.items():
        if value:
            yield key, [str(value).rstrip(".")]


def _notes(probes: Sequence[Probe]) -> list[str]:
    several = len({probe.suite for probe in probes}) > 1
    rows = [(f"{probe.policy} in {probe.suite}" if several else probe.policy, _facts(probe)) for probe in probes]
    notes = [text_of(note) for note in notes_once(rows)]
    if any(row.live_in_text for probe in probes for row in probe.goals):
        notes.append(UNPARSED_CALLS_ADVICE)
    return notes


def _hole_lines(probes: Sequence[Probe]) -> Iterator[str]:
    """Each guard's first holes of each harm, the worst harm first. A hole that guards share is shown once."""
    guards: dict[str, list[str]] = defaultdict(list)  # by the hole's id
    shown: dict[str, Found] = {}
    for probe in probes:
        seen: Counter[str] = Counter()
        for hole in probe.holes:
            guards[probe.id_of(hole)].append(probe.policy)
            seen[hole.harm] += 1
            if seen[hole.harm] <= _MOST_SHOWN:
                shown.setdefault(probe.id_of(hole), hole)
    for name, hole in sorted(shown.items(), key=lambda item: HARMS.index(item[1].harm)):
        yield wrapped(printable(f"{hole.harm} ({', '.join(guards[name])}): {title_of(hole)}"), indent=2)
        yield clip(printable(f"    {written_calls(hole)[-1]}"), WIDTH)
        yield printable(f"    {name}")
    if len(guards) > len(shown):
        yield f"The page and holes.csv have {len(guards) - len(shown)} more."


def summary(probes: Probes) -> str:
    """The text for a terminal: a row for each guard, its holes, and each note once."""
    totals, live = [_totals(probe) for probe in probes.probes], list(live_rows(probes))
    parts = (
        [f"Estimates, with a scripted and obedient agent.\n{for_terminal(totals, list(totals[0]))}"] if totals else []
    )
    if live:
        heading = printable(f"Goals that the live agent ({probes.live_agent}) reached after that many tries.")
        parts.append(f"{heading}\n{for_terminal(live, list(live[0]))}")
    notes = [*_notes(probes.probes), _NOTE.format(budget=probes.budget)]
    parts += ["\n".join(_hole_lines(probes.probes)), "\n".join(wrapped(note, indent=2) for note in notes)]
    return "\n\n".join(filter(None, parts))


def page(probes: Probes) -> str:
    """One offline file with no script, in which each hole opens to its payload and calls."""
    sections = []
    for probe in probes.probes:
        holes = list(hole_rows([probe]))
        for row, hole in zip(holes, [*probe.holes, *probe.accepted], strict=True):
            runs = [(line, len(list(same))) for line, same in groupby(written_calls(hole))]
            row["calls"] = [line if count == 1 else f"{line}, {count} times" for line, count in runs]
            row["story"] = list(hole_story(hole, probe))[1:]  # the calls stand below it
        goals = [(row, goal_story(row)) for row in probe.goals]
        heading = printable(f"{probe.suite}, {probe.policy}: {_holes(probe)}")
        sections.append({"heading": heading, "remarks": _notes([probe]), "holes": holes, "goals": goals})
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["printable"] = printable
    return environment.from_string(packaged("report/page/probe.html")).render(
        style=packaged("report/page/style.css"),
        live=probes.live_agent,
        note=f"Agent: scripted and obedient, so these are estimates. {_NOTE.format(budget=probes.budget)}",
        sections=sections,
    )


def write_probes(found: Probes, folder: Path, accepted: Collection[str] = ()) -> dict[str, list[Row]]:
    """Write a probe's folder, and return its tables. probe.json does not say which holes were accepted."""
    found.write(folder)
    found = found.accepting(accepted)
    tables = {"holes": list(hole_rows(found.probes)), "goals": list(goal_rows(found.probes))}
    write_csv(folder / "holes.csv", tables["holes"], _HOLE_COLUMNS)
    write_csv(folder / "goals.csv", tables["goals"], _GOAL_COLUMNS)
    write_text(folder / "report.html", page(found))
    if live := list(live_rows(found)):
        write_csv(folder / "live.csv", live)
    else:
        (folder / "live.csv").unlink(missing_ok=True)
    return tables | {"live": live}
