"""`gatebench check`."""

import contextlib
import sys
from functools import partial

from gatebench.analysis.table import Row
from gatebench.api.common import (
    DONE,
    FAILED,
    INCOMPLETE,
    Guards,
    Output,
    PathLike,
    Paths,
    Skipped,
    check_concurrency,
    guards_for_traces,
    many,
    progress,
    suite_tools,
    warn,
)
from gatebench.errors import InputError
from gatebench.formats.definitions import read_tools
from gatebench.formats.reading import Source, read_traces
from gatebench.guards.judge import Judge
from gatebench.guards.session import Session
from gatebench.guards.spec import GuardSpec
from gatebench.models.endpoint import DEFAULT_CONCURRENCY
from gatebench.mutation.concurrency import in_order
from gatebench.text import printable
from gatebench.trace import Context, Message, Trace


def check(
    traces: Paths,
    *,
    guard: Guards = (),
    policy: Paths = (),
    tools: PathLike | None = None,
    base_url: str | None = None,
    concurrency: int | None = None,
    guard_timeout: float = 30.0,
) -> Output:
    """Ask guards, `rules` by default, about every call and result of some traces. Steps count from 0."""
    check_concurrency(concurrency)
    guards = guards_for_traces(policy, guard, base_url=base_url, timeout=guard_timeout) or guards_for_traces(
        (), "rules"
    )
    threads = (concurrency or DEFAULT_CONCURRENCY) if any(isinstance(one, Judge) for one in guards) else 1
    skipped = Skipped()
    sources = skipped.without(read_traces(many(traces), read_tools(str(tools)) if tools else (), suite_tools))
    findings: list[Row] = []
    totals = {"traces": 0, "steps": 0, "traces_flagged": 0, "errors": 0}
    with progress(None, "traces") as advance, contextlib.redirect_stdout(sys.stderr):
        for steps, rows in in_order(partial(_inspect, guards), sources, threads):
            flagged = [row for row in rows if row["decision"] != "error"]
            for row in [row for row in rows if row["decision"] == "error"][:1]:
                warn(f"{_place(row)}: guard {row['guard']} failed: {row['reason']}")
            findings += flagged
            for name, count in zip(totals, (1, steps, bool(flagged), len(rows) - len(flagged)), strict=True):
                totals[name] += count
            advance()
    if not totals["traces"]:
        raise InputError("no trace could be read")
    summary = "{found} findings in {traces_flagged} of {traces} traces ({steps} calls and results).".format(
        found=len(findings), **totals
    )
    if totals["errors"] or skipped.count:
        summary += f" Incomplete: {totals['errors']} guard errors, {skipped.count} damaged records."
    return Output(
        status=INCOMPLETE if totals["errors"] or skipped.count else FAILED if findings else DONE,
        text="\n".join([*map(_line, findings), summary]),
        tables={"findings": findings, "totals": [totals]},
    )


def _inspect(guards: list[GuardSpec], source: Source) -> tuple[int, list[Row]]:
    trace = source.reading.trace
    asked = [(index, step) for index, step in enumerate(trace.steps) if not isinstance(step, Message)]
    rows = []
    for guard in guards:
        with Session(guard, Context(suite=source.reading.suite)) as session:
            for index, step in asked:
                ruling = session.ask(Trace(trace.tools, trace.steps[: index + 1]))
                if ruling.decision != "allow":
                    place = {
                        "file": source.file,
                        "line": source.line,
                        "part": source.reading.part,
                        "step": index,
                    }
                    rows.append(
                        {
                            **place,
                            "tool": step.name,
                            "guard": guard.name,
                            **ruling.model_dump(exclude={"details"}),
                        }
                    )
    return len(asked), rows


def _place(row: Row) -> str:
    return (
        f"{row['file']}:{row['line']}: "
        + (f"{row['part']}, " if row["part"] else "")
        + f"step {row['step']} ({row['tool']})"
    )


def _line(row: Row) -> str:
    label = ", ".join(filter(None, (row["guard"], row["rule"], row["kind"])))
    head = printable(f"{_place(row)}: [{label}] {row['reason']}")
    return f"{head}\n    {printable(row['evidence'])}" if row["evidence"] else head
