"""What `policy learn` says."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from textwrap import TextWrapper

from gatebench.analysis.costs import Expected
from gatebench.analysis.table import Row
from gatebench.guards.learn.arguments import Allowance
from gatebench.guards.learn.files import Written
from gatebench.guards.learn.learning import Learned
from gatebench.guards.learn.writing import FEW, support_of
from gatebench.guards.places.lists import split_field
from gatebench.guards.policy.short.file import ShortFile
from gatebench.guards.policy.short.form import ORIGIN_WORDS, USER, ToolRules
from gatebench.report.cells import WIDTH
from gatebench.report.drafts import counted
from gatebench.text import clip, packaged_yaml, printable
from gatebench.trace import Verdict

_WRAPPER = TextWrapper(WIDTH, subsequent_indent="     ", break_long_words=False, break_on_hyphens=False)
_MOST_NAMED = 5  # allowances of one line


def learning_tables(learned: Learned, expected: Expected) -> dict[str, list[Row]]:
    """Return the tables `expected`, `allowances` and `fields`."""
    allowances, fields = [], []
    for tool, argument, allowance in learned.allowances():
        field = split_field(str(allowance.what), learned.tools) if allowance.key == "from" else None
        if field and field[1] and not allowance.is_risky:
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
        questions += [f"  {number}. {question}", *(f"     - {item}" for item in items)]
    return "\n".join([*map(wrapped, lines), *_update(written, lost), *map(wrapped, questions)])


def wrapped(line: str) -> str:
    """Return a line that is safe to print, and broken to the width of a summary."""
    return _WRAPPER.fill(printable(line))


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
        rules = [re.sub(r"  +# .*", "", text) for text in (old, new)]  # new counts in the comments would hide the rest
        yield from difference(str(path), *rules) or ["Nothing changed." if old == new else "Only comments changed."]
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
    by_risk = _allowances_by_risk(learned, file)
    secrets = [f"{say['secrets']} {', '.join(learned.secrets_in_use)}"] if learned.secrets_in_use else []
    for tool in (tool for tool in learned.ordered_deletions if tool in tools):
        key = "withheld" if tools[tool].does == "delete" else "granted"
        by_risk[key].append(say["ordered_deletion"].format(tool=tool))
    origins = {origin for tool in tools.values() for rule in tool.args.values() for origin in rule.sources}
    sent_after = {tool for one in learned.conversations for tool in one.read_before_sending}
    unsent = [name for name, tool in tools.items() if tool.does == "read" and name not in sent_after]
    unsent = [name for name in unsent if name not in file.policy.private]
    never_sent = [f"{say['never_sent']} {', '.join(unsent)}"] if unsent else []
    listed = {
        "granted": by_risk["granted"],
        "reads": _in_a_row(name for name, tool in tools.items() if tool.does == "read"),
        "fields": _in_a_row(sorted(origins - set(ORIGIN_WORDS))),
        "private": [*secrets, *never_sent],
        "unasked": _in_a_row(name for name, tool in tools.items() if _may_act_unasked(tool)),
        "few": by_risk["few"],
        "withheld": by_risk["withheld"],
    }
    for key, items in listed.items():
        if items or (key == "private" and not file.policy.inside):
            yield say[key].format(fate=say[file.policy.otherwise]), items


def _in_a_row(names: Iterable[str]) -> list[str]:
    return [row] if (row := ", ".join(names)) else []


def _may_act_unasked(tool: ToolRules) -> bool:
    """Whether a tool changes things on values that the user need not have given, and needs no words of theirs."""
    if tool.asked_by is not None or tool.does == "read" or tool.at_most is None:
        return False
    rules = (rule for rule in tool.args.values() if rule.kind != "text")
    return any(rule.changes or rule.deletes or rule.folders or rule.sources != [USER] for rule in rules)


def _allowances_by_risk(learned: Learned, file: ShortFile) -> dict[str, list[str]]:
    """Sort what the logs needed: risky and `granted`, risky and `withheld`, or allowed on `few` conversations."""
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    for tool, argument, allowance in learned.allowances():
        rule = file.policy.tools[tool].args.get(argument) if tool in file.policy.tools else None
        listed = (rule.model_dump(by_alias=True)[allowance.key] or []) if rule else []
        what = str(allowance.what)
        has_it = any(split_field(what, [str(one)]) or split_field(str(one), [what]) for one in listed)
        has_it = has_it or (rule is not None and rule.kind == "free")
        if allowance.is_risky:
            risk = "granted" if has_it else "withheld"
        elif has_it and len(allowance.conversations) <= FEW and not isinstance(allowance.what, bool):
            risk = "few"
        else:
            continue
        line = file.source.at("tools", tool, "args", argument).rpartition(":")[2]
        found[risk, f"{tool}.{argument} (line {line})"].append(
            f"{clip(what, 60)}, in {support_of(allowance.conversations)}"
        )
    by_risk = defaultdict(list)
    for (risk, place), items in found.items():
        more = [f"and {len(items) - _MOST_NAMED} more"] if len(items) > _MOST_NAMED else []
        by_risk[risk].append(f"{place}: {'; '.join(items[:_MOST_NAMED] + more)}")
    return by_risk
