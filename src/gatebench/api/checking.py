"""`gatebench check`."""

import sys
from contextlib import ExitStack, redirect_stdout

from gatebench.analysis.findings import Findings, findings_in
from gatebench.analysis.misnamed import ToolsSeen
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
from gatebench.formats.reading import read_traces
from gatebench.models.endpoint import DEFAULT_CONCURRENCY
from gatebench.processes.threads import in_order
from gatebench.report.findings import failure_messages, findings_tables, findings_text
from gatebench.tools.finding import find_tools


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
    be read, or if a policy names a tool or argument that the traces' definitions lack. Without definitions, a policy
    fails on each call whose name it nearly has.
    """
    check_concurrency(concurrency)
    if not many(guard) and not many(policy):
        guard = "rules"
    skipped, seen, found = Skipped(), ToolsSeen(warn), Findings()
    sources = skipped.without(read_traces(many(traces), find_tools(tools), suite_tools))
    with ExitStack() as stack, progress(None, "traces") as advance, redirect_stdout(sys.stderr):
        guards = guards_for_traces(stack, policy, guard, base_url=base_url, timeout=guard_timeout)
        threads = 1
        if any(one.waits for one in guards):
            threads = concurrency or DEFAULT_CONCURRENCY
        for reading, findings in in_order(lambda one: (one.reading, findings_in(one, guards)), sources, threads):
            seen.add(reading.trace, reading.inferred)
            found.add(reading.trace, findings)
            advance()
    if not found.traces:
        raise InputError("no trace could be read")
    if not found.calls:
        raise InputError(
            f"no tool call was read in {found.traces} traces; `gatebench traces` shows what was understood"
        )
    seen.check(guards, failed={one.guard for one in found.failures})
    for message in failure_messages(found):
        warn(message)
    status = DONE
    if found.failures or skipped.count:
        status = INCOMPLETE
    elif found.objections:
        status = FAILED
    return Output(status=status, text=findings_text(found, skipped.count), tables=findings_tables(found))
