"""What `policy learn` and `policy check` say."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from textwrap import TextWrapper

from gatebench.analysis.statistics import Rate
from gatebench.analysis.table import Row
from gatebench.guards.learn.files import Written
from gatebench.guards.learn.rules import FEW, Learned
from gatebench.guards.learn.writing import names_of, risks
from gatebench.guards.policy.file import PolicyFile
from gatebench.report.cells import WIDTH
from gatebench.report.drafts import counted
from gatebench.text import printable


def learning_tables(learned: Learned, blocked: Rate) -> dict[str, list[Row]]:
    """Return the tables `expected`, `allowances` and `fields`. `blocked` is the share of benign conversations."""
    tasks = len({conversation.task for conversation in learned.conversations})
    allowances = [
        {"tool": rule.tool, "label": rule.label, "origin": origin, "risky": rule.is_destination} | _support(names)
        for rule, origin, names in risks(learned)
    ]
    fields = [
        {"tool": tool, "field": path} | _support(names) for (tool, path), names in learned.trusted.items() if names
    ]
    expected = {"conversations": len(learned.conversations), "tasks": tasks, "blocked": blocked}
    return {"expected": [expected], "allowances": allowances, "fields": fields}


def _support(names: Collection[str]) -> Row:
    return {"few": len(names) <= FEW, "conversations": len(names), "evidence": names_of(names)}


def learning_summary(learned: Learned, blocked: Rate, risky: str, passed_over: Counter[str], written: Written) -> str:
    """Say what was learned, what it is likely to cost, and what a person should check."""
    tables = learning_tables(learned, blocked)
    lines = ["Learned from {conversations} conversations of {tasks} tasks.".format(**tables["expected"][0])]
    if passed_over:
        lines[0] += f" Passed over: {counted(passed_over)}."
    lines.append(_expectation(blocked, risky, edited=written.is_edited))
    if reads := [tool for tool, facts in learned.facts.items() if facts.kind == "reads"]:
        lines += ["", f"These seem only to read, and get no rule. Check that they do: {', '.join(reads)}."]
    once = [
        f"{tool} is allowed on only {names_of(names)}"
        for tool, names in sorted(learned.used.items())
        if len(names) <= FEW and learned.facts[tool].kind != "reads"
    ]
    lines += _findings(tables["allowances"], tables["fields"], once, risky)
    for place in written.kept_edits:
        lines.append(f"Kept your edit of {' '.join(place)}, where the logs now say something else.")
    wrapper = TextWrapper(WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    shown = [wrapper.fill(printable(line)) for line in lines]
    return "\n".join([*shown, *_differences(written)])


def _expectation(blocked: Rate, risky: str, *, edited: bool) -> str:
    if not blocked.den:
        return "What it will block cannot be estimated from one task."
    return (
        f"Expect it to {'stop or ask about' if risky == 'ask' else 'block'} {blocked} of benign conversations "
        f"on new tasks (95% interval: {blocked.interval}), by cross-validation over tasks"
        f"{', and without your edits' * edited}."
    )


def _findings(allowances: list[Row], fields: list[Row], once: list[str], risky: str) -> Iterator[str]:
    def told(row: Row) -> str:
        return f"{row['tool']} {row['label']} from {row['origin']}, in {row['evidence']}"

    done = {"allow": "allowed; --risky ask or block closes them", "ask": "put to a person", "block": "blocked"}[risky]
    opened = [row for row in allowances if not row["risky"] or risky != "block"]
    sections = {
        f"Risky: these take a destination from where an outsider can write, and are {done}.": [
            told(row) for row in allowances if row["risky"]
        ],
        "These rest on few examples. Check that each trace is benign.": [
            *(told(row) for row in opened if row["few"]),
            *(
                f"the field {row['tool']}.{row['field']} is trusted on {row['evidence']}"
                for row in fields
                if row["few"]
            ),
            *once,
        ],
    }
    for heading, listed in sections.items():
        if listed:
            yield from ("", heading, *(f"  {line}" for line in listed))


def _differences(written: Written) -> list[str]:
    lines = [
        printable(line)
        for place, old, new in written.changes
        for line in difflib.unified_diff(old.splitlines(), new.splitlines(), str(place), str(place), lineterm="", n=2)
    ]
    return ["", *(lines or ["Nothing changed."])] if written.changes else []


def policy_findings(findings: Sequence[str], suites: Sequence[str], files: Sequence[PolicyFile], out: object) -> str:
    """List what `policy check` found in these files, against the tools of these suites. `out` got the converted one."""
    against = f" against {', '.join(suites)}." if suites else ". To check its names too, give --tools or --suite."
    lines = [*findings, f"{len(findings)} findings{against}"]
    if any(file.needs_labels for file in files):
        lines += [
            "Its rules read argument labels, which only gatebench makes. Stock Interbolt would allow what they block:",
            "ship it through gatebench's Gate, proxy or framework hooks.",
        ]
    if out:
        lines.append(f"Written as version 2.0 to {out}")
    elif any(file.was_version_1 for file in files):
        lines.append("This is a version 1.0 policy. gatebench reads it; --out FILE writes it as 2.0 for Interbolt.")
    return "\n".join(map(printable, lines))
