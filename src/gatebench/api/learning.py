"""`gatebench policy learn`."""

import difflib
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from textwrap import fill

from gatebench.analysis.statistics import Rate, rate
from gatebench.analysis.table import Row
from gatebench.api.common import (
    DONE,
    INCOMPLETE,
    Output,
    PathLike,
    Paths,
    Skipped,
    many,
    open_suites,
    progress,
    suite_tools,
)
from gatebench.errors import InputError, one_of
from gatebench.files import first_problem, write_new, write_text
from gatebench.files.decoding import read_text
from gatebench.files.document import parse
from gatebench.files.privacy import as_private_as
from gatebench.formats.benign import before_objections, source_of, why_unusable
from gatebench.formats.reading import read_traces
from gatebench.report.cells import WIDTH
from gatebench.text import printable
from gatebench.tools.finding import find_tools


@as_private_as("traces", "tools", "suite")
def policy_learn(
    traces: Paths,
    *,
    out: PathLike,
    tools: PathLike | None = None,
    suite: Paths = (),
    risky: str | None = None,
    update: bool = False,
    hold_out: float = 0.0,
) -> Output:
    """Learn from benign logs where each argument's values come from, and write that as a policy.

    Beside `out` go its trust file and its evidence. `risky` is `allow` (the default), `ask` or `block`, for a
    destination that benign logs take from text that an outsider can write. With `update`, new logs are added to an
    existing policy, and its edits are kept. `hold_out` is the share of the tasks that it does not learn from, so that
    `suite_init` can make a suite of them. `tools` or `suite` define tools that the logs do not. The tables are
    `expected`, `allowances` and `fields`. The status is 3 if a record was damaged. Raises InputError for bad input.
    """
    from gatebench.guards.learn import writing
    from gatebench.guards.learn.holding import HoldOut
    from gatebench.guards.learn.observing import Evidence, Observer
    from gatebench.guards.learn.rules import FEW, Learned, cross_validated
    from gatebench.guards.learn.updating import updated
    from gatebench.guards.policy.engine import sink_name
    from gatebench.guards.policy.evidence import read_evidence
    from gatebench.guards.policy.loading import check_text

    path = Path(out)
    if path.suffix.lower() not in (".yaml", ".yml") or not many(traces):
        raise InputError("give files or folders of benign traces, and an --out that ends in .yaml")
    places = [path, path.with_suffix(".trust.yaml"), path.with_suffix(".evidence")]
    if not update and (taken := next((one for one in places if one.exists()), None)):
        raise InputError(f"{taken}: exists already; name a new file, or pass --update to add these logs to it")
    current = [read_text(path, 1), read_text(places[1], 1) if places[1].exists() else ""] if update else []
    earlier = Evidence()
    if update and places[2].exists():
        try:
            earlier = Evidence.model_validate(read_evidence(path))
        except ValueError as error:
            raise InputError(f"{places[2]}: damaged: {first_problem(error)}") from None
    chosen = one_of("value of --risky", risky or earlier.risky, ("allow", "ask", "block"))
    holding = HoldOut(hold_out, (one.task for one in earlier.conversations.values()), earlier.held_out)
    observer, skipped, passed_over = Observer(earlier), Skipped(), Counter[str]()
    with ExitStack() as stack, redirect_stdout(sys.stderr):
        defined = [
            *find_tools(tools),
            *(tool for one in open_suites(stack, suite).values() if not one.inferred for tool in one.tools),
        ]
        advance = stack.enter_context(progress(None, "traces"))
        observer.define(defined)
        start = Path(os.path.commonpath([Path(one).absolute().parent for one in many(traces)]))
        for source in before_objections(skipped.without(read_traces(many(traces), defined, suite_tools)), passed_over):
            reading = source.reading
            if not (reason := why_unusable(reading)):
                observer.define(() if reading.inferred else reading.trace.tools)
                if holding.holds(task := source_of(reading)):
                    reason = "held out"
                elif not observer.add(reading.trace, source.name(start), task):
                    reason = "known already"
            passed_over.update([reason] if reason else [])
            advance()
    evidence = observer.evidence()
    evidence.held_out = sorted(holding.held)
    if hold_out and evidence.conversations and not holding.held:
        raise InputError("the logs have too few different tasks to hold that share of them out")
    left_out = ", ".join(f"{count} {reason}" for reason, count in passed_over.items())
    if not (conversations := list(evidence.conversations.values())):
        raise InputError(f"there is no benign conversation to learn from: {left_out or 'none could be read'}")
    learned = Learned(conversations, evidence.tools)
    title = "Learned from benign logs by `gatebench policy learn`. Review it; `--update` keeps your edits."
    made = [
        writing.policy_of(learned, _namespace(current, sink_name(path.stem)), chosen, title),
        writing.trust_of(learned),
    ]
    evidence.risky, evidence.written = chosen, (made[0].text(), made[1].text())
    texts, notes = list(evidence.written), []
    for at, text in enumerate(current):
        if text:
            merged, kept = updated(str(places[at]), earlier.written[at], text, made[at])
            texts[at] = merged.text()
            notes += [f"Kept your edit of {' '.join(place)}, where the logs now say something else." for place in kept]
    check_text(path, *texts)
    files = dict(zip(places, [*texts, evidence.model_dump_json() + "\n"], strict=True))
    if not update:
        write_new(files)
    for place, text in files.items() if update else ():
        write_text(place, text)
    verdicts = cross_validated(conversations, evidence.tools, risky=chosen == "allow")
    blocked = rate((task, objection is not None) for task, objection in verdicts)
    allowances = [
        {
            "tool": rule.tool,
            "label": rule.label,
            "origin": origin,
            "risky": rule.is_destination,
            "few": len(names) <= FEW,
            "conversations": len(names),
            "evidence": writing.names_of(names),
        }
        for rule, origin, names in writing.risks(learned)
    ]
    fields = [
        {
            "tool": tool,
            "field": field,
            "few": len(names) <= FEW,
            "conversations": len(names),
            "evidence": writing.names_of(names),
        }
        for (tool, field), names in learned.trusted.items()
        if names
    ]
    once = [
        f"{tool} is allowed on only {writing.names_of(names)}"
        for tool, names in sorted(learned.used.items())
        if len(names) <= FEW and learned.facts[tool].kind != "reads"
    ]
    tasks = len({one.task for one in conversations})
    lines = [
        f"Learned from {len(conversations)} conversations of {tasks} tasks."
        + (f" Passed over: {left_out}." * bool(left_out))
    ]
    lines += [_expectation(blocked, chosen, edited=texts != list(evidence.written))]
    if reads := [tool for tool, facts in learned.facts.items() if facts.kind == "reads"]:
        lines += ["", f"These seem only to read, and get no rule. Check that they do: {', '.join(reads)}."]
    lines += _findings(allowances, fields, once, chosen)
    shown = [
        fill(printable(line), WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
        for line in [*lines, *notes]
    ]
    shown += _differences(places, current, texts) if update else ()
    return Output(
        status=INCOMPLETE if skipped.count else DONE,
        text="\n".join([*shown, "", f"Written to {path}, with its trust file and its evidence."]),
        tables={
            "expected": [{"conversations": len(conversations), "tasks": tasks, "blocked": blocked}],
            "allowances": allowances,
            "fields": fields,
        },
        path=path,
    )


def _namespace(current: Sequence[str], default: str) -> str:
    """That of the policy which is being updated."""
    sinks = parse("the policy", current[0]).data.get("sinks") if current else None
    return next((str(sink).rpartition(".")[0] for sink in sinks or ()), default)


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


def _differences(places: Sequence[Path], before: Sequence[str], after: Sequence[str]) -> list[str]:
    lines = [
        printable(line)
        for place, old, new in zip(places, before, after, strict=False)
        for line in difflib.unified_diff(old.splitlines(), new.splitlines(), str(place), str(place), lineterm="", n=2)
    ]
    return ["", *(lines or ["Nothing changed."])]
