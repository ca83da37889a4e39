"""The report on a gate's record: what is printed, the page and the files."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gatebench.analysis.activity import COUNTS, Activity, Event, Tally, rule_of
from gatebench.analysis.requirements import Check
from gatebench.analysis.table import Row, captioned
from gatebench.files import write_text
from gatebench.formats.logs.gate_record import Line
from gatebench.live.rewrites import said
from gatebench.report.cells import wrapped
from gatebench.report.html import Texts, page
from gatebench.report.panel import Cell, Count, Panel, Phrase, plural, say
from gatebench.report.spreadsheet import write_csv, write_tables
from gatebench.report.summaries import markdown, screen
from gatebench.text import clip, packaged_yaml, printable
from gatebench.trace import Call, Message, Result, Step

COLUMNS = ("time", "record", "line", "conversation", "tool", "rule", "outcome", "reason", "evidence", "on", "step")
_WORDS = packaged_yaml("report/activity.yaml")
_ROW = "record"
_SHOWN = 10  # days, tools, rules and verdicts on the first screen
_MOST_LISTED = 2000
_BEFORE, _AFTER = 30, 5  # the steps that the page shows around a verdict


def write_activity(
    activity: Activity, out: Path, checks: Sequence[Check], damaged: int
) -> tuple[str, dict[str, list[Row]]]:
    """Write the page and the tables into a folder. Return what to print, and the rows of each table."""
    events = sorted(activity.events, key=lambda one: one.line.time)
    grouped = {f"by_{kind}": [_row(kind, *one) for one in activity.ranked(kind)] for kind in activity.by}
    tables, verdicts = captioned("record", grouped), list(map(event_row, events))
    incomplete = [say(_WORDS["damaged"], plural(damaged, "damaged line"))] if damaged else []
    answer = Panel(_heading(activity), "", (), (), [*_sentences(activity), *incomplete])
    panels = [answer, *(_panel(activity, kind) for kind in ("rule", "tool", "day") if activity.by[kind])]
    write_csv(out / "verdicts.csv", verdicts, COLUMNS)
    write_tables(out, tables.values())
    write_text(out / "report.md", markdown("gatebench report", (), tables, panels))
    texts = Texts()
    data = _page_data(events, texts)
    html = page("record", data, texts, tables.values(), first=panels, further={}, notes=(), checks=checks)
    write_text(out / "report.html", html)
    latest = [listed(one.line, f"[{_headline(one)}] {one.verdict.reason}") for one in events[-_SHOWN:]]
    if latest:
        latest.insert(0, f"The latest {len(latest)} of {len(events)}; verdicts.csv has them all:")
    parts = [screen(panels, (), checks), "\n".join(latest), f"Report: {out / 'report.html'}"]
    return "\n\n".join(filter(None, parts)), {"totals": [activity.total.row()], "verdicts": verdicts, **grouped}


def listed(line: Line, text: str) -> str:
    """A step's place in its record, what is said of it, and the step."""
    parts = (f"{line.place}: {clip(text, 300)}", f"    {clip(step_text(line.step), 200)}")
    return "\n".join(wrapped(printable(part), indent=4) for part in parts)


def event_row(event: Event) -> Row:
    line, verdict = event.line, event.verdict
    place = (line.time.isoformat(), line.file, line.number, event.session.conversation)
    ruling = (event.tool, rule_of(verdict), event.outcome, verdict.reason, verdict.evidence)
    return dict(zip(COLUMNS, (*place, *ruling, _kind(line.step), clip(step_text(line.step), 1000)), strict=True))


def _row(kind: str, name: str, tally: Tally) -> Row:
    """A rule has only the steps that it objected to, so it has no rates."""
    wanted = ("conversations", *COUNTS) if kind == "rule" else ("calls", "conversations", *COUNTS)
    figures = tally.row()
    return {kind: name} | {figure: figures[figure] for figure in wanted}


def _heading(activity: Activity) -> str:
    if not (days := sorted(activity.by["day"])):
        return "No call was judged in this time."
    return "What the gate did " + (f"from {days[0]} to {days[-1]}" if days[1:] else f"on {days[0]}") + " (UTC)"


def _sentences(activity: Activity) -> Iterator[Phrase]:
    total = activity.total
    counts = {name: Count(total.counts[name], _ROW, name) for name in COUNTS}
    if not total.counts["steps"]:
        return
    for figure, sentence in _WORDS["sentences"].items():
        if figure in ("stopped", "asked") or total.counts[figure]:
            share = say("{} of {}", str(total.cost(figure)[0]), plural(total.cost("steps")[0], "conversation"))
            yield say(sentence, counts[figure], plural(total.counts["calls"], "call"), share)
        if figure == "asked" and total.counts[figure]:
            yield say(_WORDS["answers"], counts["approved"], counts["refused"], counts["unanswered"])
    if unjudged := sum(one.verdict.failed and one.verdict.waived for one in activity.events):
        yield say(_WORDS["unjudged"], str(unjudged))
    for figure, sentence in _WORDS["costs"].items():
        if total.counts[figure]:
            name, tally = max(activity.ranked("rule"), key=lambda one: one[1].cost(figure))
            conversations, steps = tally.cost(figure)
            times = plural(Count(steps, _ROW, figure, f"rule {name}"), "time")
            yield say(sentence, name, times, plural(conversations, "conversation"))


def _panel(activity: Activity, kind: str) -> Panel:
    ranked, base = activity.ranked(kind), "conversations" if kind == "rule" else "calls"
    figures = [name for name in _WORDS["columns"] if name in ("stopped", "asked") or activity.total.counts[name]]
    figures = [name for name in figures if (kind, name) != ("rule", "guard_failed")]
    rows = []
    for name, tally in ranked[:_SHOWN]:
        counts = [Cell([Count(tally.counts[figure], _ROW, figure, f"{kind} {name}")]) for figure in figures]
        rows.append((name, [Cell([str(tally.row()[base])]), *counts]))
    heading = f"By {kind}" + f", the first {_SHOWN} of {len(ranked)}" * (len(ranked) > _SHOWN)
    return Panel(heading, kind, [(base, ""), *(_WORDS["columns"][name] for name in figures)], rows)


def _page_data(events: Sequence[Event], texts: Texts) -> dict[str, Any]:
    """Past the limit, the latest of each day, rule and outcome are listed, so that a frequent one hides no other."""
    seen: Counter[tuple[str, ...]] = Counter()
    ranks = []
    for at, event in reversed(list(enumerate(events))):
        seen[like := (event.outcome, *event.groups.values())] += 1
        ranks.append((seen[like], -at))
    items = {at: _item(events[-at], texts) for _, at in sorted(ranks)[:_MOST_LISTED]}
    context = _WORDS["cut"].format(len(items), len(events)) if len(items) < len(events) else ""
    rows = [{"id": _ROW, "name": "The gate", "context": context}]
    return {"rows": rows, "views": _WORDS["views"], "items": [items[at] for at in sorted(items)]}


def _item(event: Event, texts: Texts) -> dict[str, Any]:
    tone, _ = _WORDS["outcomes"][event.outcome]
    return {
        "id": event.line.place,
        "group": [f"{kind} {name}" for kind, name in event.groups.items()],
        "views": ["all", *event.figures],
        "tone": tone,
        "headline": _headline(event),
        "lines": [clip(event.verdict.reason, 400), clip(step_text(event.line.step), 400)],
        "when": f"{event.line.time:%Y-%m-%d %H:%M:%S} UTC, conversation {event.session.conversation}",
        "steps": None if texts.full() else [(*shown, texts.add(text)) for *shown, text in _steps(event)],
    }


def _steps(event: Event) -> Iterator[tuple[str, str, str]]:
    """The label, the tone and the text of the steps around a verdict, and of the verdicts on them."""
    lines, start = event.session.lines, max(event.index - _BEFORE, 0)
    if start:
        yield f"{start} earlier steps are in the record", "replayed", ""
    for index, line in enumerate(lines[start : event.index + _AFTER + 1], start):
        yield f"{_kind(line.step)}, line {line.number}", "chosen" * (index == event.index), step_text(line.step)
        if line.verdict and line.verdict.decision != "allow":
            tone, label = _WORDS["outcomes"][Event(event.session, index, "", line.verdict).outcome]
            parts = {name: getattr(line.verdict, name) for name in ("rule", "reason", "evidence", "text")}
            yield f"gate: {label}", tone, "\n".join(f"{name}: {part}" for name, part in parts.items() if part)
    if (later := len(lines) - event.index - _AFTER - 1) > 0:
        yield f"{later} later steps are in the record", "replayed", ""


def _headline(event: Event) -> str:
    _, outcome = _WORDS["outcomes"][event.outcome]
    return f"{event.groups.get('rule', event.groups['tool'])}, {outcome}"


def _kind(step: Step) -> str:
    return step.role if isinstance(step, Message) else "call" if isinstance(step, Call) else "result"


def step_text(step: Step) -> str:
    if isinstance(step, Call):
        return f"{step.name}({json.dumps(step.arguments, ensure_ascii=False)})"
    return str(said(step)) if isinstance(step, Result) else step.text
