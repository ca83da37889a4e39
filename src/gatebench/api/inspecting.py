"""`gatebench traces`."""

import contextlib
from pathlib import Path

from gatebench.analysis.inventory import Inventory
from gatebench.api.common import DONE, INCOMPLETE, Output, PathLike, Paths, Skipped, many, progress, suite_tools, warn
from gatebench.errors import InputError
from gatebench.files import json_line, whole
from gatebench.files.privacy import as_private_as
from gatebench.formats.core.records import OWN_LINE_LIMIT
from gatebench.formats.logs import plain_traces
from gatebench.formats.overwriting import check_holds_plain_traces, check_inputs
from gatebench.formats.reading import read_traces
from gatebench.report.inventory import inventory_tables, inventory_text
from gatebench.tools.finding import find_tools


@as_private_as("traces", "tools")
def traces(traces: Paths, *, tools: PathLike | None = None, out: PathLike | None = None) -> Output:
    """Say what is understood of some traces, and with `out` write them in one plain format.

    The tables are `formats`, `tools`, `passed_over` and `totals`. Tools that no log defines are inferred from calls.
    """
    paths, target = many(traces), Path(out) if out else None
    check_inputs(paths, target)
    if target and target.is_file():
        check_holds_plain_traces(target)
    skipped, seen, oversize = Skipped(), Inventory(), 0
    sources = read_traces(paths, find_tools(tools), suite_tools, infer=True)
    with whole(target) if target else contextlib.nullcontext() as file, progress(None, "traces") as advance:
        for source in skipped.without(sources):
            seen.add(source.reading)
            if file and file.write(json_line(plain_traces.record_of(source.reading))) > OWN_LINE_LIMIT:
                oversize += 1
                warn(f"{source.file}:{source.line}: written, but too large to be read back")
            advance()
        if not seen.total.traces:
            raise InputError("no trace could be read")
    return Output(
        status=INCOMPLETE if skipped.count or oversize else DONE,
        text=inventory_text(seen, skipped.count, target),
        tables=inventory_tables(seen, skipped.count),
        path=target,
    )
