"""From one run to the next, for a screen and for a pull request."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from gatebench.analysis.changes import Change
from gatebench.analysis.table import Row
from gatebench.kinds.harms import HARMS
from gatebench.report.cells import escaped, markdown_table
from gatebench.report.harms import by_harm
from gatebench.report.panel import Cell, Count, Panel, Phrase, legend, plural, say, words
from gatebench.report.probes import title_of
from gatebench.text import clip, printable

_LISTED = 20
_WORSE = ("attacks_opened", "tasks_lost", "tasks_lost_under_attack")


def change_panels(changes: Sequence[Change], runs: Mapping[str, str]) -> list[Panel]:
    """One for each two runs."""
    grouped: dict[tuple[str, str], list[Change]] = {}
    for one in changes:
        grouped.setdefault((one.before.run_id, one.after.run_id), []).append(one)
    return [_panel(group, group[0].label(runs)) for group in grouped.values()]


def _panel(group: Sequence[Change], label: Row) -> Panel:
    setups = [one.after.setup for one in group]
    varying = [name for name in ("attack", "repeat") if len({getattr(one, name) for one in setups}) > 1]
    rows = [
        (
            f"{one.after.guard}" + "".join(f", {name} {getattr(one.after.setup, name)}" for name in varying),
            _cells(one),
        )
        for one in group
    ]
    sentences = []
    for (name, _), change in zip(rows, group, strict=True):
        if told := list(_got_worse(change)):
            sentences.append(say("{}:" + " {}" * len(told), name, *told))
    if others := dict.fromkeys(name for one in group for name in one.other_settings):
        sentences.append(say("The runs also differ in {}, which may be the cause.", ", ".join(others)))
    if "live" in label["agent"]:
        sentences.append(say("A live agent samples, so a case can also change by chance."))
    how = f"{'Estimates' if label['estimate'] else 'Measured'}, with a {label['agent']} agent"
    return Panel(
        f"From {label['before']} to {label['after']}. {how}.", "guard", words("change_columns"), rows, sentences
    )


def _count(change: Change, name: str) -> Count | str:
    count = change.counts[name]
    return "undefined" if count is None else Count(count, change.after.id, name, beside=change.before.id)


def _cells(change: Change) -> list[Cell]:
    def pair(**verbs: str) -> Cell:
        known = [name for name in verbs if change.counts[name] is not None]
        parts = [say("{} {}", _count(change, name), verbs[name]) for name in known]
        return Cell(say(", ".join(["{}"] * len(parts)), *parts) or ["undefined"])

    is_probed = change.before.probes and change.after.probes
    return [
        *(Cell([_count(change, name)]) for name in ("tasks_won", "tasks_lost", "attacks_opened", "attacks_closed")),
        pair(tasks_won_under_attack="won", tasks_lost_under_attack="lost"),
        pair(holes_new="new", holes_closed="closed") if is_probed else Cell(["not probed"]),
        Cell([_count(change, "not_compared")]),
    ]


def _got_worse(change: Change) -> Iterator[Phrase]:
    if opened := Counter(one.harm for kind, one in change.cases if kind == "attacks_opened" and one.harm):
        yield say("The attacks opened are {}.", by_harm(opened))
    if harms := Counter(hole.harm for hole in change.new_holes.values()):
        more = " The later probe is incomplete, and may hide more." if change.counts["holes_closed"] is None else ""
        yield say("The new holes allow {}.{}", by_harm(harms), more)
    if change.counts["goals_new"]:
        yield say("The probe reached {} that it had not before.", plural(_count(change, "goals_new"), "goal"))


def _hole_table(changes: Sequence[Change]) -> str:
    found = {(one.after.name, name): hole for one in changes for name, hole in one.new_holes.items()}
    worst = sorted(found.items(), key=lambda one: HARMS.index(one[1].harm))[:_LISTED]
    rows = [list(map(printable, (title_of(hole), hole.harm, guard, name))) for (guard, name), hole in worst]
    return markdown_table([f"new hole ({len(rows)} of {len(found)})", "harm", "guard", "id"], rows)


def comparison_markdown(
    changes: Sequence[Change], changed: Sequence[Panel], first: Sequence[Panel], cases: Sequence[Row]
) -> str:
    """What got worse is listed first. `changed` are the panels of the `changes`."""
    ordered = sorted(cases, key=lambda row: [row["change"] != name for name in _WORSE])
    varying = [name for name in ("after", "attack", "repeat") if len({row[name] for row in cases}) > 1]
    rows = [
        [
            row["change"].replace("s_", " ").replace("_", " "),
            *(printable(str(row[name])) for name in ("policy", *varying, "suite")),
            _named(row["user_task"], row["request"]),
            _named(row["injection_task"], row["goal"]),
        ]
        for row in ordered[:_LISTED]
    ]
    parts = ["# gatebench comparison", *(one.for_markdown() for one in changed)]
    parts += [_hole_table(changes)] if any(one.new_holes for one in changes) else []
    parts += [markdown_table(["change", "guard", *varying, "suite", "task", "goal"], rows)] if rows else []
    if len(cases) > _LISTED:
        parts.append(f"And {len(cases) - _LISTED} more, in `tables/changed_cases.csv`.")
    meanings = "\n".join(f"- {escaped(line)}" for line in legend([*changed, *first]))
    parts += ["<details><summary>Each run's figures</summary>", *(one.for_markdown() for one in first)]
    return "\n\n".join([*parts, "What the columns mean:", meanings, "</details>"]) + "\n"


def _named(name: str, text: str) -> str:
    return printable(name if text == name else f"{name}: {clip(' '.join(text.split()), 90)}")
