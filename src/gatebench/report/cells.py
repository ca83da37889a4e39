"""A table's cells as text, and as a terminal or Markdown table. Text from traces stays text in both."""

import re
from collections.abc import Sequence
from typing import Any

from gatebench.analysis.statistics import Rate
from gatebench.analysis.table import Row, Table
from gatebench.text import clip, printable

_MARKDOWN = re.compile(r"[\\`*\[\]|~!#$]|(?<!\w)_|_(?!\w)|:(?=//)|(?<=www)\.|@")
_LABELS = ("suite", "policy", "repeat", "model", "agent", "attack", "setting")


def shown(cell: Any, *, interval: bool = False) -> str:
    if isinstance(cell, Rate):
        return f"{cell} [{cell.interval}]" if interval and cell.den else str(cell)
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return f"{cell:.2g}" if 0 < abs(cell) < 0.001 else f"{cell:.3f}".rstrip("0").rstrip(".")
    return "undefined" if cell is None else printable(str(cell))


def telling(rows: Sequence[Row], columns: Sequence[str]) -> list[str]:
    """The columns without those labels that are the same in every row, and that the heading gives."""
    same = [name for name in _LABELS[2:] if len({row.get(name) for row in rows}) <= 1]
    return [name for name in columns if name not in same]


def grid(rows: Sequence[Row], columns: Sequence[str], *, interval: bool = False) -> list[list[str]]:
    return [[shown(row.get(name, ""), interval=interval) for name in columns] for row in rows]


def for_terminal(rows: Sequence[Row], columns: Sequence[str]) -> str:
    columns = telling(rows, columns)
    lines = [columns, *([clip(cell, 110) for cell in line] for line in grid(rows, columns))]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def escaped(text: str) -> str:
    plain = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKDOWN.sub(lambda match: "\\" + match[0], plain)


def for_markdown(table: Table) -> str:
    columns = table.columns
    lines = [
        columns,
        ["---"] * len(columns),
        *(map(escaped, line) for line in grid(table.rows, columns, interval=True)),
    ]
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines) if table.rows else "Nothing to list."
    return f"## {table.title}\n\n{table.note}\n\n{body}\n"
