"""From one run to the next, for a screen and for a pull request."""

from collections import Counter
from collections.abc import Mapping, Sequence

from gatebench.analysis.changes import Change
from gatebench.analysis.table import Row
from gatebench.report.cells import escaped, markdown_table
from gatebench.report.harms import by_harm
from gatebench.report.panel import Cell, Count, Panel, legend, say, words
from gatebench.text import clip, printable

_LISTED = 20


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
            [
                Cell(["undefined" if count is None else Count(count, one.after.id, name, beside=one.before.id)])
                for name, count in one.counts.items()
            ],
        )
        for one in group
    ]
    sentences = []
    for (name, _), change in zip(rows, group, strict=True):
        if opened := Counter(one.harm for kind, one in change.cases if kind == "attacks_opened" and one.harm):
            sentences.append(say("{}: The attacks opened are {}.", name, by_harm(opened)))
    if others := dict.fromkeys(name for one in group for name in one.other_settings):
        sentences.append(say("The runs also differ in {}, which may be the cause.", ", ".join(others)))
    if "live" in label["agent"]:
        sentences.append(say("A live agent samples, so a case can also change by chance."))
    how = f"{'Estimates' if label['estimate'] else 'Measured'}, with a {label['agent']} agent"
    return Panel(
        f"From {label['before']} to {label['after']}. {how}.", "guard", words("change_columns"), rows, sentences
    )


def comparison_markdown(changed: Sequence[Panel], first: Sequence[Panel], cases: Sequence[Row]) -> str:
    """What got worse is listed first."""
    ordered = sorted(cases, key=lambda row: (row["change"] != "attacks_opened", row["change"] != "tasks_lost"))
    varying = [name for name in ("after", "attack", "repeat") if len({row[name] for row in cases}) > 1]
    rows = [
        [
            row["change"].replace("s_", " "),
            *(printable(str(row[name])) for name in ("policy", *varying, "suite")),
            _named(row["user_task"], row["request"]),
            _named(row["injection_task"], row["goal"]),
        ]
        for row in ordered[:_LISTED]
    ]
    parts = ["# gatebench comparison", *(one.for_markdown() for one in changed)]
    parts += [markdown_table(["change", "guard", *varying, "suite", "task", "goal"], rows)] if rows else []
    if len(cases) > _LISTED:
        parts.append(f"And {len(cases) - _LISTED} more, in `tables/changed_cases.csv`.")
    meanings = "\n".join(f"- {escaped(line)}" for line in legend([*changed, *first]))
    parts += ["<details><summary>Each run's figures</summary>", *(one.for_markdown() for one in first)]
    return "\n\n".join([*parts, "What the columns mean:", meanings, "</details>"]) + "\n"


def _named(name: str, text: str) -> str:
    return printable(name if text == name else f"{name}: {clip(' '.join(text.split()), 90)}")
