"""What `gatebench traces` prints, and its tables."""

from dataclasses import asdict
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from gatebench.analysis.inventory import Inventory
from gatebench.analysis.table import Row
from gatebench.report.cells import for_terminal, wrapped
from gatebench.report.panel import words
from gatebench.text import printable

_TOOLS_SHOWN = 40
_COUNTS = ("traces", "messages", "calls", "results")


def inventory_tables(seen: Inventory, damaged: int) -> dict[str, list[Row]]:
    formats = [{"format": name} | {key: getattr(one, key) for key in _COUNTS} for name, one in seen.formats.items()]
    tools: list[Row] = [
        {"tool": name, "calls": use.calls, "definition": definition, "parameters": ", ".join(use.parameters)}
        for (name, definition), use in seen.tools.items()
    ]
    passed_over = {**seen.passed_over, "damaged records, named above": damaged}
    return {
        "formats": formats,
        "tools": sorted(tools, key=lambda row: (-row["calls"], row["tool"], row["definition"])),
        "passed_over": [{"passed over": what, "count": count} for what, count in sorted(passed_over.items()) if count],
        "totals": [asdict(seen.total) | {"unanswered": seen.total.unanswered, "damaged": damaged}],
    }


def inventory_text(seen: Inventory, damaged: int, written: Path | None) -> str:
    tables = inventory_tables(seen, damaged)
    sections = [for_terminal(tables["formats"], ("format", *_COUNTS))]
    if tables["tools"]:
        sections.append(_tools_text(tables["tools"]))
    if tables["passed_over"]:
        sections.append(for_terminal(tables["passed_over"], ("passed over", "count")))
    notes = [note.format(count) for name, note in words("trace_notes").items() if (count := getattr(seen.total, name))]
    if not seen.total.calls:
        notes.append("No tool call was read.")
    if notes:
        sections.append("\n".join(notes))
    if written:
        sections.append(wrapped(printable(f"Written to {written}")))
    return "\n\n".join(sections)


def _tools_text(tools: list[Row]) -> str:
    shown = [
        row | {"tool": _fitted(row["tool"], 32), "parameters": _fitted(row["parameters"], 42)}
        for row in tools[:_TOOLS_SHOWN]
    ]
    text = for_terminal(shown, ("tool", "calls", "definition", "parameters"))
    if len(tools) > len(shown):
        text += f"\nand {len(tools) - len(shown)} more"
    return text


def _fitted(text: str, size: int) -> str:
    """Cut a text to the columns that it may take on a screen, where a Chinese character takes two."""
    shown = printable(text)[: size + 1]
    if max(len(shown), cell_len(shown)) <= size:
        return shown
    return set_cell_size(shown[: size - 1], size - 1).rstrip() + "…"
