"""`gatebench check`."""

import sys
from contextlib import ExitStack, redirect_stdout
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
    ToolsSeen,
    check_concurrency,
    guards_for_traces,
    many,
    progress,
    suite_tools,
    warn,
)
from gatebench.errors import InputError
from gatebench.formats.reading import Source, read_traces
from gatebench.gate import Gate
from gatebench.guards.base import GuardSpec
from gatebench.models.endpoint import DEFAULT_CONCURRENCY
from gatebench.processes.threads import in_order
from gatebench.text import printable
from gatebench.tools.finding import find_tools
from gatebench.trace import BLOCKED, Call, Message, Result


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
    """Ask guards, `rules` by default, about every call and result of some traces. Steps count from 0.

    The status is 1 with findings, and 3 if a guard failed or a record was damaged. Raises InputError if no call could
    be read, or if a policy names a tool or argument that the traces' definitions lack.
    """
    check_concurrency(concurrency)
    skipped, seen = Skipped(), ToolsSeen()
    sources = skipped.without(read_traces(many(traces), find_tools(tools), suite_tools))
    findings: list[Row] = []
    totals = {"traces": 0, "steps": 0, "calls": 0, "traces_flagged": 0, "errors": 0}
    with ExitStack() as stack, progress(None, "traces") as advance, redirect_stdout(sys.stderr):
        asked = guard if many(guard) or many(policy) else "rules"
        guards = guards_for_traces(stack, policy, asked, base_url=base_url, timeout=guard_timeout)
        threads = (concurrency or DEFAULT_CONCURRENCY) if any(one.waits for one in guards) else 1
        for source, rows in in_order(partial(_inspect, guards), sources, threads):
            steps = [
                step
                for step in seen.add(source.reading.trace, source.reading.inferred).steps
                if not isinstance(step, Message)
            ]
            calls = sum(isinstance(step, Call) for step in steps)
            flagged = [row for row in rows if row["decision"] != "error"]
            for row in [row for row in rows if row["decision"] == "error"][:1]:
                warn(f"{_place(row)}: {row['guard']}: {row['reason']}")
            findings += flagged
            for name, count in zip(
                totals, (1, len(steps), calls, bool(flagged), len(rows) - len(flagged)), strict=True
            ):
                totals[name] += count
            advance()
    if not totals["traces"]:
        raise InputError("no trace could be read")
    if not totals["calls"]:
        raise InputError(
            f"no tool call was read in {totals['traces']} traces; `gatebench traces` shows what was understood"
        )
    seen.check(guards)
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


def _inspect(guards: list[GuardSpec], source: Source) -> tuple[Source, list[Row]]:
    reading, rows = source.reading, []
    for guard in guards:
        with Gate(guard=guard, suite=reading.suite).session(tools=reading.trace.tools) as session:
            for index, step in enumerate(reading.trace.steps):
                if isinstance(step, Message) or (isinstance(step, Result) and step.error == BLOCKED):
                    session.hear(step)
                elif (verdict := session.review(step)).decision != "allow":
                    place = {"file": source.file, "line": source.line, "part": reading.part, "step": index}
                    said = {
                        name: getattr(verdict, name)
                        for name in ("decision", "reason", "rule", "kind", "evidence", "score")
                    }
                    rows.append({**place, "tool": step.name, "guard": guard.name, **said})
                    if session.timed_out:  # each further wait may be as long
                        break
        if session.fatal and guard.models:
            raise session.fatal
    return source, rows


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
