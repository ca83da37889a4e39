"""What `policy learn` says."""

import difflib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from textwrap import TextWrapper

from gatebench.analysis.costs import Expected
from gatebench.analysis.table import Row
from gatebench.guards.learn.arguments import Allowance
from gatebench.guards.learn.files import Written
from gatebench.guards.learn.learning import Learned
from gatebench.guards.learn.writing import FEW, support_of
from gatebench.guards.places.lists import split_field
from gatebench.guards.policy.short.file import ShortFile
from gatebench.report.cells import WIDTH
from gatebench.report.drafts import counted
from gatebench.text import clip, packaged_yaml, printable
from gatebench.trace import Verdict

_MOST_LISTED = 6
_WRAPPER = TextWrapper(WIDTH, subsequent_indent="     ", break_long_words=False, break_on_hyphens=False)


def learning_tables(learned: Learned, expected: Expected) -> dict[str, list[Row]]:
    """Return the tables `expected`, `allowances` and `fields`."""
    allowances, fields = [], []
    for tool, argument, allowance in learned.allowances():
        field = split_field(str(allowance.what), learned.tools) if allowance.key == "from" else None
        if field and field[1]:
            fields.append({"tool": field[0], "field": field[1]} | _support(allowance))
        else:
            about = {"tool": tool, "label": f"{'link' if allowance.key == 'links' else 'arg'}:{argument}"}
            allowances.append(about | {"origin": allowance.what, "risky": allowance.is_risky} | _support(allowance))
    totals = {
        "conversations": len(learned.conversations),
        "tasks": len({conversation.task for conversation in learned.conversations}),
        "blocked": expected.stopped,
        "blocked_if_approved": expected.blocked,
        "questions": expected.questions,
    }
    return {"expected": [totals], "allowances": allowances, "fields": fields}


def _support(allowance: Allowance) -> Row:
    names = allowance.conversations
    return {"few": len(names) <= FEW, "conversations": len(names), "evidence": support_of(names)}


def learning_summary(
    learned: Learned, expected: Expected, passed_over: Counter[str], written: Written, lost: Mapping[str, Verdict]
) -> str:
    """Say what was learned and what it is likely to cost, what an update changed, and what a person should decide."""
    tasks = len({conversation.task for conversation in learned.conversations})
    lines = [f"Learned from {len(learned.conversations)} conversations of {tasks} tasks."]
    if passed_over:
        lines[0] += f" Passed over: {counted(passed_over)}."
    lines.append(_expectation(expected, edited=written.is_edited))
    lines.append(f"Written to {written.policy.document.path}, with its evidence beside it.")
    questions = ["", "Questions that only you can answer, the riskiest first:"]
    for number, (question, items) in enumerate(_questions(learned, written.policy), 1):
        questions += [f"  {number}. {question}", *(f"     - {item}" for item in _first(items))]
    return "\n".join([*map(wrapped, lines), *_update(written, lost), *map(wrapped, questions)])


def wrapped(line: str) -> str:
    """Return a line that is safe to print, and broken to the width of a summary."""
    return _WRAPPER.fill(printable(line))


def _first(items: Sequence[str]) -> list[str]:
    more = len(items) - _MOST_LISTED
    return [*items[:_MOST_LISTED], *([f"and {more} more"] if more > 0 else [])]


def _expectation(expected: Expected, *, edited: bool) -> str:
    stopped = expected.stopped
    if not stopped.den:
        return "What it will cost cannot be estimated from one task."
    return (
        f"Expect a question or a block in {stopped} of benign conversations on new tasks (95% interval: "
        f"{stopped.interval}), with {expected.questions / stopped.den:.2f} questions for each. If the user says yes, "
        f"{stopped.den - expected.blocked.num} of {stopped.den} finish. That is from these recorded conversations, "
        f"each behind a policy that was learned from other tasks{' and lacks your edits' * edited}."
    )


def _update(written: Written, lost: Mapping[str, Verdict]) -> Iterator[str]:
    if written.before is None:
        return
    path, old, new = written.policy.document.path, written.before.document.source, written.policy.document.source
    yield ""
    if written.is_converted:
        yield wrapped(f"It is now in the short form, with your edits. The old one is kept as {path}.old.")
        yield "Its evidence had no words, values or counts. If you left earlier logs out, update with those too."
    else:
        yield from difference(str(path), old, new) or ["Nothing changed."]
    for place in written.kept_edits:
        yield wrapped(f"Kept your edit of {'.'.join(place)}, where the logs now say something else.")
    yield f"Of the conversations given now, it would newly stop {len(lost) or 'none'}{':' if lost else '.'}"
    yield from (wrapped(f"  {name}: {verdict.reason}") for name, verdict in lost.items())


def difference(name: str, old: str, new: str) -> list[str]:
    """Return the lines of a unified diff."""
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), name, name, lineterm="", n=2)
    return list(map(printable, lines))


def _questions(learned: Learned, file: ShortFile) -> Iterator[tuple[str, list[str]]]:
    """Yield each question with what it is about, as the file now stands."""
    say, tools = packaged_yaml("report/learning.yaml"), file.policy.tools
    listed: dict[str, list[str]] = {
        key: [] for key in ("granted", "reads", "fields", "private", "unasked", "few", "withheld")
    }
    fields, weak = {}, {}
    for tool, argument, allowance in learned.allowances():
        rule = tools[tool].args.get(argument) if tool in tools else None
        has_it = rule is not None and allowance.what in (rule.model_dump(by_alias=True)[allowance.key] or ())
        line = file.source.at("tools", tool, "args", argument).rpartition(":")[2]
        where = support_of(allowance.conversations)
        item = f"{tool}.{argument} (line {line}): {clip(str(allowance.what), 60)}, in {where}"
        if allowance.is_risky:
            listed["granted" if has_it else "withheld"].append(item)
        elif has_it and len(allowance.conversations) <= FEW and not isinstance(allowance.what, bool):
            listed["few"].append(item)
        if has_it and allowance.key == "from" and split_field(str(allowance.what), tools):
            fields[str(allowance.what)] = not allowance.is_risky
            weak[tool] = tools[tool].asked_by is None and tools[tool].at_most is not None
    names = {
        "reads": [name for name, tool in tools.items() if tool.does == "read"],
        "fields": [field for field, is_trusted in fields.items() if is_trusted],
        "unasked": [tool for tool, is_weak in weak.items() if is_weak],
    }
    listed |= {key: [", ".join(found)] for key, found in names.items() if found}
    if learned.secrets_in_use:
        listed["private"].append(f"{say['secrets']} {', '.join(learned.secrets_in_use)}")
    for key, items in listed.items():
        if items or (key == "private" and not file.policy.inside):
            yield say[key].format(fate=say[file.policy.otherwise]), items
