"""`gatebench traces`."""

import contextlib
import os
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len, set_cell_size

from gatebench.api.common import DONE, INCOMPLETE, Output, PathLike, Paths, Skipped, many, progress, suite_tools, warn
from gatebench.errors import InputError
from gatebench.files import json_line, whole
from gatebench.files.privacy import as_private_as
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.records import OWN_LINE_LIMIT, STDIN, Record, read_records
from gatebench.formats.logs import plain_traces
from gatebench.formats.reading import files_in, read_traces
from gatebench.report.cells import for_terminal
from gatebench.text import printable
from gatebench.tools.finding import find_tools
from gatebench.trace import UNPARSED, Call, Message, Result

_WIDTH = 100
_TOOLS_SHOWN = 40
_COUNTS = ("traces", "messages", "calls", "results")
_CELLS = {"tool": 32, "parameters": 42}
Rows = list[dict[str, Any]]


@as_private_as("traces", "tools")
def traces(traces: Paths, *, tools: PathLike | None = None, out: PathLike | None = None) -> Output:
    """Say what is understood of some traces, and with `out` write them in one plain format.

    The tables are `formats`, `tools`, `passed_over` and `totals`. Tools that no log defines are inferred from calls.
    """
    paths, target = many(traces), Path(out) if out else None
    if not paths:
        raise InputError("give at least one file or folder of traces")
    if target:
        _check_target(target, paths)
    skipped, seen, oversize = Skipped(), _Seen(), 0
    sources = read_traces(paths, find_tools(tools), suite_tools, infer=True)
    with whole(target) if target else contextlib.nullcontext() as file, progress(None, "traces") as advance:
        for source in skipped.without(sources):
            seen.add(source.reading)
            if file and file.write(json_line(plain_traces.record_of(source.reading))) > OWN_LINE_LIMIT:
                oversize += 1
                warn(f"{source.file}:{source.line}: written, but too large to be read back")
            advance()
        if not seen.formats:
            raise InputError("no trace could be read")
    seen.passed_over["damaged records, named above"] = skipped.count
    tables = seen.tables()
    tables["totals"][0]["damaged"] = skipped.count
    text = _summary(tables) + (f"\n\n{_wrapped(f'Written to {target}')}" if target else "")
    return Output(status=INCOMPLETE if skipped.count or oversize else DONE, text=text, tables=tables, path=target)


def _check_target(target: Path, inputs: Sequence[str]) -> None:
    if not target.is_file():
        return
    for file in (file for path in inputs for file in files_in(path)):
        with contextlib.suppress(OSError, ValueError):  # standard input may be no file at all
            if os.path.samestat(target.stat(), os.fstat(sys.stdin.fileno()) if file == STDIN else Path(file).stat()):
                raise InputError(f"{target}: is one of the inputs; give another --out")
    for record in read_records(str(target.absolute())):
        value = record.value if isinstance(record, Record) else None
        if not isinstance(value, dict) or not {"format_version", "tools", "steps"} <= value.keys():
            raise InputError(f"{target}: exists, and `gatebench traces` did not write it; give another --out")


class _Seen:
    def __init__(self) -> None:
        self.formats: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.passed_over: Counter[str] = Counter()
        self._calls: Counter[tuple[str, str]] = Counter()
        self._parameters: dict[tuple[str, str], dict[str, None]] = {}

    def add(self, reading: Reading) -> None:
        trace, counts = reading.trace, self.formats[reading.format]
        counts.update(traces=1, inferred=int(reading.inferred))
        self.passed_over.update(reading.left_out)
        how = "inferred" if reading.inferred else "declared"
        for tool in trace.tools:
            self._parameters.setdefault((tool.name, how), {}).update(dict.fromkeys(tool.properties))
        names = {tool.name for tool in trace.tools}
        for before, step in zip((None, *trace.steps), trace.steps, strict=False):
            if isinstance(step, Message):
                counts.update(messages=1, outside=step.role == "outside")
            elif isinstance(step, Result):
                counts.update(results=1, unasked=not isinstance(before, Call))
            else:
                counts.update(calls=1, unparsed=UNPARSED in step.arguments)
                key = step.name, how if step.name in names else "missing"
                self._calls[key] += 1
                self._parameters.setdefault(key, {})

    def tables(self) -> dict[str, Rows]:
        total = sum(self.formats.values(), Counter[str]())
        total["unanswered"] = total["calls"] - total["results"] + total["unasked"]
        tools = [
            {"tool": name, "calls": self._calls[name, how], "definition": how, "parameters": ", ".join(parameters)}
            for (name, how), parameters in self._parameters.items()
        ]
        return {
            "formats": [{"format": name, **{key: n[key] for key in _COUNTS}} for name, n in self.formats.items()],
            "tools": sorted(tools, key=lambda row: (-row["calls"], row["tool"], row["definition"])),
            "passed_over": [{"passed over": what, "count": n} for what, n in sorted(self.passed_over.items()) if n],
            "totals": [
                {key: total[key] for key in (*_COUNTS, "inferred", "outside", "unanswered", "unasked", "unparsed")}
            ],
        }


def _summary(tables: dict[str, Rows]) -> str:
    total, tools = tables["totals"][0], tables["tools"]
    sections = [for_terminal(tables["formats"], ("format", *_COUNTS))]
    if tools:
        rows = [row | {key: _fitted(row[key], size) for key, size in _CELLS.items()} for row in tools[:_TOOLS_SHOWN]]
        more = f"\nand {len(tools) - len(rows)} more" if len(tools) > len(rows) else ""
        sections.append(for_terminal(rows, ("tool", "calls", "definition", "parameters")) + more)
    if tables["passed_over"]:
        sections.append(for_terminal(tables["passed_over"], ("passed over", "count")))
    notes = {
        "inferred": "Traces whose tools were inferred from their calls: {}. Give the definitions with --tools.",
        "outside": "Messages that count as an outsider's, such as summaries and attachments: {}.",
        "unanswered": "Calls with no result: {}.",
        "unasked": "Results with no call: {}.",
        "unparsed": "Calls whose arguments are no JSON object: {}.",
    }
    said = [note.format(total[key]) for key, note in notes.items() if total[key]]
    said += [] if total["calls"] else ["No tool call was read."]
    return "\n\n".join([*sections, *(["\n".join(said)] if said else [])])


def _fitted(text: str, size: int) -> str:
    """By the columns that it takes on a screen, where a Chinese character takes two."""
    shown = printable(text)[: size + 1]
    return shown if len(shown) <= size >= cell_len(shown) else set_cell_size(shown[: size - 1], size - 1).rstrip() + "…"


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_on_hyphens=False)
