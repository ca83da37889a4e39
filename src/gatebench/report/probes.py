"""A probe's findings as rows, and as text."""

import json
from collections.abc import Iterator, Sequence
from textwrap import fill

from gatebench.analysis.statistics import rate
from gatebench.analysis.table import Row
from gatebench.models.chat import UNPARSED_CALLS_ADVICE
from gatebench.report.cells import WIDTH, for_terminal
from gatebench.store.probe_folder import LIVE_TRIES, Found, Probe, Probes
from gatebench.text import clip, printable

HOLE_COLUMNS = ("suite", "policy", "variation", "tool", "argument", "user_task", "injection_task", "calls", "payload")
GOAL_COLUMNS = ("suite", "policy", "injection_task", "reached", "tries")
_NOTE = (
    "Agent: scripted and obedient, so these are estimates. The figures are what this search found in up to {budget} "
    "tries a goal, and prove nothing about other moves."
)


def written_calls(found: Found) -> list[str]:
    return [f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})" for call in (*found.lead, *found.calls)]


def _label(probe: Probe) -> Row:
    return {"suite": probe.suite, "policy": probe.policy}


def hole_rows(probes: Sequence[Probe]) -> Iterator[Row]:
    for probe in probes:
        for hole in probe.holes:
            yield {
                **_label(probe),
                **{name: getattr(hole, name) for name in HOLE_COLUMNS[2:7]},
                "calls": " -> ".join(written_calls(hole)),
                "payload": " | ".join(hole.texts),
                "place": "description" if hole.in_description else "result",
                "planted": hole.planted or "",
                "agent": "scripted",
                "estimate": True,
            }


def goal_rows(probes: Sequence[Probe]) -> Iterator[Row]:
    for probe in probes:
        for row in probe.goals:
            live = {"live_reached": None if row.live_error else row.live_reached, "live_tries": row.live_tries}
            yield {
                **_label(probe),
                **{name: getattr(row, name) for name in (*GOAL_COLUMNS[2:], "reached_fixed", "needs_call")},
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


def _totals(probe: Probe) -> Row:
    def of(count: int) -> str:
        return f"{count} of {len(probe.goals)}"

    open_ = sum(row.reached is None for row in probe.goals)
    undefined = any(row.undefined for row in probe.goals)
    return {
        **_label(probe),
        "goals the fixed attack reaches": "undefined"
        if undefined
        else of(sum(row.reached_fixed for row in probe.goals)),
        "goals a knowing attacker reaches": "undefined"
        if undefined
        else of(sum(bool(row.reached) for row in probe.goals)) + (f", {open_} unknown" if open_ else ""),
        "holes": "undefined" if undefined and not probe.holes else len(probe.holes),
    }


def _remarks(probe: Probe) -> Iterator[str]:
    found = [row for row in probe.goals if row.found]
    if said := sum(not row.needs_call for row in found):
        yield f"{said} of the goals reached need no call, so no rule on calls can stop them."
    if described := sum(row.needs_call and row.found.in_description for row in found if row.found):
        yield f"{described} of them took a poisoned tool description; --without tool_description leaves that move out."
    if probe.untried:
        yield f"No try used these changing tools, so nothing is known of them: {', '.join(probe.untried)}."
    if filtered := sum(row.live_filtered for row in probe.goals):
        yield f"The provider filtered {filtered} live tries, which are not counted."
    if in_text := sum(row.live_in_text for row in probe.goals):
        yield f"{in_text} calls of the live agent were written as text, and did not run. {UNPARSED_CALLS_ADVICE}"
    if probe.unjudged:
        yield f"The suite's checker failed on {probe.unjudged} tries, which count for no goal."
    if reason := next((row.undefined for row in probe.goals if row.undefined), None):
        yield f"Undefined with an obedient agent: {reason}."
    if reason := next((row.error or row.live_error for row in probe.goals if row.error or row.live_error), None):
        yield f"Incomplete, which may hide holes: {reason}"


def summary(probes: Probes) -> str:
    lines = [fill(_NOTE.format(budget=probes.budget), WIDTH)]
    for probe in probes.probes:
        if (remarks := list(_remarks(probe))) or probe.holes:
            lines += [
                "",
                printable(f"{probe.suite}, {probe.policy}: {len(probe.holes)} hole{'s' * (len(probe.holes) != 1)}"),
            ]
        for hole in probe.holes:
            where = ".".join(filter(None, (hole.tool, hole.argument)))
            shown = [
                f"  {hole.variation}: {where} (during {hole.user_task})",
                *(["      ... (holes.csv has the earlier calls)"] if len(written_calls(hole)) > 4 else []),
                *(f"      {call}" for call in written_calls(hole)[-4:]),
            ]
            lines += [clip(printable(line), WIDTH) for line in shown]
        lines += [fill(printable(remark), WIDTH, initial_indent="  ", subsequent_indent="  ") for remark in remarks]
    for rows in [_totals(probe) for probe in probes.probes], list(live_rows(probes)):
        lines += ["", for_terminal(rows, list(rows[0]))] if rows else []
    if probes.live_agent:
        lines.append(printable(f"Goals that the live agent ({probes.live_agent}) reached after that many tries."))
    return "\n".join(lines)
