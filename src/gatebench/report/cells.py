"""A table's cells as text, and as a terminal or Markdown table. Text from traces stays text in both."""

import io
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import rich.table
from rich.console import Console
from rich.text import Text

from gatebench.analysis.statistics import Rate
from gatebench.analysis.table import Row, Table
from gatebench.text import clip, printable

_MARKDOWN = re.compile(r"[\\`*\[\]|~!#$]|(?<!\w)_|_(?!\w)|:(?=//)|(?<=www)\.|@")
_LABELS = ("suite", "policy", "repeat", "model", "agent", "estimate", "attack", "setting")
WIDTH = 100


def shown(cell: Any, *, interval: bool = False) -> str:
    if isinstance(cell, Rate):
        return f"{cell} [{cell.interval}]" if interval and cell.den else str(cell)
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return f"{cell:.2g}" if 0 < abs(cell) < 0.001 else f"{cell:.3f}".rstrip("0").rstrip(".")
    return "undefined" if cell is None else printable(str(cell))


def varying(rows: Sequence[Row], columns: Sequence[str]) -> list[str]:
    """The columns without those labels that are the same in every row, and that the heading gives."""
    same = [name for name in _LABELS[2:] if len({row.get(name) for row in rows}) <= 1]
    return [name for name in columns if name not in same]


def grid(rows: Sequence[Row], columns: Sequence[str], *, interval: bool = False) -> list[list[str]]:
    return [[_in_column(name, row.get(name, ""), interval) for name in columns] for row in rows]


def _in_column(name: str, cell: Any, interval: bool) -> str:
    return "<0.001" if name == "p" and isinstance(cell, float) and cell < 0.001 else shown(cell, interval=interval)


def for_terminal(rows: Sequence[Row], columns: Sequence[str]) -> str:
    columns = varying(rows, columns)
    return terminal_table(columns, grid(rows, columns))


def wrapped(text: str, width: int = WIDTH, indent: int = 0) -> str:
    """A path stays whole, however long."""
    return textwrap.fill(text, width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False)


def terminal_table(columns: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    table = rich.table.Table(box=None, pad_edge=False, header_style="")
    for name in columns:
        table.add_column(Text(name), overflow="fold")
    for line in lines:
        table.add_row(*(Text(clip(cell, 110)) for cell in line))
    console = Console(file=io.StringIO(), width=WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def escaped(text: str) -> str:
    plain = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKDOWN.sub(lambda match: "\\" + match[0], plain)


def markdown_table(columns: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    rows = [columns, ["---"] * len(columns), *(map(escaped, line) for line in lines)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def for_markdown(table: Table) -> str:
    columns = table.columns
    body = markdown_table(columns, grid(table.rows, columns, interval=True)) if table.rows else "Nothing to list."
    return f"## {table.title}\n\n{table.note}\n\n{body}\n"
