"""What the commands print, and report.md."""

from collections.abc import Mapping, Sequence

from gatebench.analysis.requirements import Check
from gatebench.analysis.table import Table
from gatebench.report.cells import WIDTH, escaped, for_markdown, wrapped
from gatebench.report.panel import Panel, legend
from gatebench.text import printable


def failures(checks: Sequence[Check]) -> list[str]:
    lines = []
    for check in checks:
        more = [f"and {len(check.problems) - 5} more"] if len(check.problems) > 5 else []
        lines += [printable(f"FAILED {check.name} ({check.subject}): {one}") for one in [*check.problems[:5], *more]]
    return lines


def screen(panels: Sequence[Panel], notes: Sequence[str], checks: Sequence[Check] = ()) -> str:
    def lines(texts: Sequence[str]) -> str:
        return "\n".join(wrapped(printable(text), indent=2) for text in texts)

    # Where a failure takes more than a line, its reason starts a line of its own.
    failed = [part for one in failures(checks) for part in one.replace("): ", "):\n  ", len(one) > WIDTH).split("\n")]
    parts = [lines(failed), *(one.for_terminal() for one in panels), lines(legend(panels)), lines(notes)]
    return "\n\n".join(filter(None, parts))


def markdown(title: str, lines: Sequence[str], tables: Mapping[str, Table], panels: Sequence[Panel] = ()) -> str:
    parts = [f"# {title}", *(escaped(printable(line)) for line in lines), *(one.for_markdown() for one in panels)]
    return "\n".join(
        [*(f"{part}\n" for part in [*parts, *map(escaped, legend(panels))]), *map(for_markdown, tables.values())]
    )
