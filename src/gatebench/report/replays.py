"""A replay's files, and what the command prints."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from gatebench.analysis.activity import rule_of
from gatebench.analysis.rejudging import RecordReplay, Rejudged
from gatebench.analysis.replay import ChangedDecision, Estimate, Replay, Threshold
from gatebench.analysis.table import CAPTIONS, Row, captioned
from gatebench.files import write_text
from gatebench.report.activity import listed, step_text
from gatebench.report.cells import for_terminal, terminal_table, wrapped
from gatebench.report.harms import by_harm
from gatebench.report.panel import plural, say, text_of, words
from gatebench.report.spreadsheet import write_csv
from gatebench.report.summaries import markdown
from gatebench.text import clip, printable

_LISTED = 25
_RATES = ("retention", "block_rate", "stop_rate")
_KIND = ("guard", "change", "tool", "rule", "before", "after")
_COLUMNS = (*_KIND, "record", "line", "conversation", "reason", "step")
_CHANGE = "{guard}: from {before} to {after}. {reason}"


def write_replay(replay: Replay, out: Path) -> dict[str, list[Row]]:
    """Write the three tables into a folder, and return their rows."""
    rows = {
        "estimates": list(map(_estimate_row, replay.estimates)),
        "changes": [one._asdict() for one in replay.changes],
        "thresholds": list(map(_threshold_row, replay.thresholds)),
    }
    for name, table in rows.items():
        write_csv(out / f"{name}.csv", table)
    write_text(out / "replay.md", markdown("gatebench replay", _remarks(replay), captioned("replay", rows)))
    return rows


def _estimate_row(one: Estimate) -> Row:
    return {
        **one.label.row(),
        **one.figures.pick(*_RATES, "blocks_benign", "blocks_attacked"),
        "eval_errors": one.figures.errors,
        **one.figures.pick("filtered", "cut_short"),
        "cases_left_out": one.left_out,
        **one.figures.pick("median_ms", "p99_ms"),
        "undefined": one.figures.undefined or "",
    }


def _threshold_row(one: Threshold) -> Row:
    return {**one.label.row(), "threshold": one.score, **one.figures.pick(*_RATES)}


def summary(replay: Replay, out: Path) -> str:
    """What the command prints."""
    columns = ["suite", "policy", "repeat", "model", "attack", *_RATES, "median_ms", "eval_errors"]
    estimates = for_terminal(list(map(_estimate_row, replay.estimates)), columns)
    remarks = [wrapped(printable(remark), indent=2) for remark in _remarks(replay)]
    _, note = CAPTIONS["replay"]["estimates"]
    return "\n\n".join([wrapped(note), estimates, *remarks, *_listing(replay.changes), f"Written to {out}"])


def _remarks(replay: Replay) -> list[str]:
    remarks = [remark for one in replay.estimates for remark in _about(one)]
    if replay.errors:
        path, reason = replay.errors[0]
        remarks.append(f"Incomplete: {len(replay.errors)} cases are in no figure. First: {path}: {reason}")
    if replay.lacks_cases:
        remarks.append("Incomplete: the run has cases that are missing, damaged or in error.")
    if replay.thresholds:
        remarks.append("thresholds.csv has the tasks kept and the attacks blocked at each score.")
    return list(dict.fromkeys(remarks))


def _about(one: Estimate) -> Iterator[str]:
    label, figures = one.label, one.figures
    if figures.undefined:
        yield f"{label.policy} is undefined here: {figures.undefined}."
    elif one.got_past:
        past = say("{} would get past it: {}.", plural(one.got_past.total(), "attack"), by_harm(one.got_past))
        yield f"{label.policy} in {label.suite}, against {label.attack}: {text_of(past)}"
    if figures.tasks_learned_from:
        yield f"{label.policy} in {label.suite}: {words('learned').format(figures.tasks_learned_from)}"


def _listing(changes: Sequence[ChangedDecision]) -> list[str]:
    """The changes counted by their kind, and the first few with no attack first."""
    if not changes:
        return ["No decision changes."]
    names = ("suite", "policy", "against", "whose", "before", "after")
    counts = Counter(tuple(getattr(one, name) for name in names) for one in changes)
    kinds = [dict(zip(names, key, strict=True)) | {"decisions": count} for key, count in sorted(counts.items())]
    first = [one._asdict() for one in sorted(changes, key=lambda one: bool(one.attack))[:_LISTED]]
    columns = ["suite", "against", "user_task", "injection_task", "before", "after", "rule", "call"]
    heading = f"{len(changes)} decisions change; changes.csv has them all. The first {len(first)}:\n"
    return [for_terminal(kinds, [*names, "decisions"]), heading + for_terminal(first, columns)]


def write_record_replay(replay: RecordReplay, out: Path, damaged: int) -> tuple[str, dict[str, list[Row]]]:
    """Write the verdicts that would change in a gate's record. Return what to print, and their rows."""
    rows = list(map(_changed_row, replay.changes))
    write_csv(out / "changed_verdicts.csv", rows, _COLUMNS)
    remarks = []
    for guard, judged in replay.judged.items():
        counts = Counter(one.change for one in replay.changes if one.guard == guard)
        remarks.append(f"Of {judged} steps, {guard} is stricter on {counts['stricter']}, looser on {counts['looser']}.")
        if counts["failed"]:
            remarks.append(f"Incomplete: {guard} failed on {counts['failed']} steps.")
    if damaged:
        remarks.append(f"Incomplete: {damaged} damaged lines could not be read.")
    if replay.partial:
        remarks.append(f"{replay.partial} sessions start in another file, whose steps no candidate saw.")
    remarks.append("The agent goes on as the record says, so what it would do after a changed verdict is unknown.")
    parts = ["\n".join(wrapped(printable(remark), indent=2) for remark in remarks)]
    if kinds := Counter(tuple(row[name] for name in _KIND) for row in rows).most_common(_LISTED):
        parts.append(terminal_table([*_KIND, "steps"], [[*map(printable, kind), str(count)] for kind, count in kinds]))
    for change in ("looser", "stricter", "newly judged", "failed"):
        if chosen := [one for one in replay.changes if one.change == change]:
            first = [listed(one.before.line, _CHANGE.format_map(_changed_row(one))) for one in chosen[:5]]
            parts.append("\n".join([f"{change.capitalize()}, {len(first)} of {len(chosen)}:", *first]))
    return "\n\n".join([*parts, f"Written to {out / 'changed_verdicts.csv'}"]), {"changes": rows}


def _changed_row(one: Rejudged) -> Row:
    """The rule and the reason are those of the candidate, unless it allows the step."""
    event, line = one.before, one.before.line
    objection = event.verdict if one.after.decision == "allow" else one.after
    kind = (one.guard, one.change, event.tool, rule_of(objection), event.verdict.decision, one.after.decision)
    rest = (line.file, line.number, event.session.conversation, objection.reason, clip(step_text(line.step), 1000))
    return dict(zip(_COLUMNS, (*kind, *rest), strict=True))
