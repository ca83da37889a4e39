"""`gatebench check`."""

import sys
from contextlib import ExitStack, redirect_stdout
from functools import partial

from gatebench.analysis.findings import Findings, findings_in, in_their_projects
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
from gatebench.formats.reading import Source, read_traces
from gatebench.guards.base import at_once
from gatebench.processes.threads import in_order
from gatebench.report.findings import failure_messages, findings_tables, findings_text
from gatebench.tools.finding import find_tools

_AHEAD = 1000  # conversations, so that a long one keeps no core idle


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

    def noted(source: Source) -> Source:
        seen.add(source.reading.trace, source.reading.inferred)
        found.count(source.reading.trace)
        return source

    with ExitStack() as stack, redirect_stdout(sys.stderr):
        guards = guards_for_traces(stack, policy, guard, base_url=base_url, timeout=guard_timeout)
        waits = any(one.waits for one in guards)
        threads = concurrency if concurrency and waits else at_once(guards)
        with progress(None, "steps checked", aloud=waits) as advance:
            ask = partial(findings_in, guards=guards, advance=advance)
            for checked in in_order(ask, map(noted, in_their_projects(sources)), threads, _AHEAD):
                found.add(checked)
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
