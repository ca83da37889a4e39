"""CSV that a spreadsheet cannot run, and the results file that grows across runs."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gatebench.analysis.statistics import Rate
from gatebench.analysis.table import Row, Table
from gatebench.errors import InputError
from gatebench.files import locked, whole, write_text
from gatebench.files.decoding import read_text
from gatebench.report.cells import for_markdown
from gatebench.text import printable

_LIMIT_MB = 64
_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_IDENTITY = ("run_id", "suite", "policy", "attack", "repeat")


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(round(value, 6)) if abs(value) >= 1e-4 or not value else f"{value:.3g}"
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA) else text
    return "" if value is None else str(value)


def flattened(row: Row) -> dict[str, str]:
    """A rate X becomes X, X_num, X_den, X_low and X_high."""
    cells: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, Rate):
            cells[name] = value.value
            cells |= {f"{name}_{part}": getattr(value, part) for part in ("num", "den", "low", "high")}
        else:
            cells[name] = value
    return {name: _cell(value) for name, value in cells.items()}


def write_csv(path: Path, rows: Sequence[Row], columns: Sequence[str] = ()) -> None:
    """`columns` gives a table with no rows its header."""
    shapes = {tuple(row): row for row in rows}.values()
    names = dict.fromkeys([*columns, *(name for row in shapes for name in flattened(row))])
    with whole(path) as file:
        writer = csv.DictWriter(file, list(names), lineterminator="\n")
        if names:
            writer.writeheader()
        writer.writerows(map(flattened, rows))


def write_tables(folder: Path, tables: Iterable[Table]) -> None:
    """Write each table into `folder/tables`, as CSV and as Markdown."""
    for table in tables:
        write_csv(folder / "tables" / f"{table.name}.csv", table.rows)
        write_text(folder / "tables" / f"{table.name}.md", for_markdown(table))


@dataclass
class Sheet:
    """`titles` are the lines above the header."""

    header: list[str] = field(default_factory=list)
    rows: list[dict[str, str]] = field(default_factory=list)
    delimiter: str = ","
    titles: list[str] = field(default_factory=list)


def read_results(path: Path) -> Sheet:
    """A results file, also after a spreadsheet has saved it."""
    lines = read_text(path, _LIMIT_MB).split("\n")
    start = next((at for at, line in enumerate(lines[:20]) if all(n in line.lower() for n in _IDENTITY[1:])), None)
    if start is None:
        if not "".join(lines).strip():
            return Sheet()
        raise InputError(f"{path}:1: not a gatebench results file: it lacks the columns {', '.join(_IDENTITY[1:])}")
    delimiter = max(",;\t|", key=lines[start].count)
    reader = csv.reader(io.StringIO("\n".join(lines[start:])), delimiter=delimiter, skipinitialspace=True)
    try:
        header = [name.strip() for name in next(reader)]
        header = [name.lower() if name.lower() in _IDENTITY else name for name in header]
        if len(set(header)) < len(header):
            raise csv.Error("two columns have the same name")
        rows = []
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error("more cells than the header has columns")
            if any(cell.strip() for cell in cells):
                rows.append(dict(zip(header, (cell.strip() for cell in cells), strict=False)))
    except csv.Error as error:
        raise InputError(f"{path}:{start + reader.line_num}: {error}") from None
    return Sheet(header, rows, delimiter, lines[:start])


def identity(row: Mapping[str, str], columns: Sequence[str] = _IDENTITY[1:]) -> tuple[str, ...]:
    return tuple(row.get(name, "").removesuffix(".0") for name in columns)


def publish(path: Path, rows: Sequence[Row]) -> int:
    """Add rows, or bring up to date those of the same run. Other rows and columns stay. Returns how many are new."""
    with locked(path.with_name(f".{path.name}.lock"), wait=30):
        sheet = read_results(path) if path.exists() else Sheet()
        header, held = sheet.header, sheet.rows
        if header and "run_id" not in header:
            raise InputError(f"{path}:1: has no run_id column, so it was not made by --csv-out; name another file")
        known = {identity(row, _IDENTITY): row for row in held}
        before = len(held)
        for row in map(flattened, rows):
            header += [name for name in row if name not in header]
            if (key := identity(row, _IDENTITY)) not in known:
                held.append(known.setdefault(key, {}))
            known[key].update(row)
        with whole(path) as file:
            file.writelines(f"{line}\n" for line in sheet.titles)
            writer = csv.DictWriter(file, header, delimiter=sheet.delimiter, lineterminator="\n")
            writer.writeheader()
            writer.writerows(held)
    return len(held) - before
