"""report.html: one offline file. Its data is compressed JSON, which the page only ever sets as text."""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import jinja2

from gatebench.analysis.requirements import Check
from gatebench.analysis.table import Table
from gatebench.report.cells import grid, varying
from gatebench.report.panel import Panel, plain
from gatebench.report.summaries import failures
from gatebench.text import clip, packaged, printable

_TEXT_BUDGET = 16 * 2**20
_LONGEST_TEXT = 40_000
_MOST_ROWS = 2000
_SHARED = ("dom", "plot", "marks", "tables", "lists", "screens")
_SCRIPTS = {"run": (*_SHARED, "transcript", "run"), "score": (*_SHARED, "score")}
_SCRIPTS["record"] = (*_SHARED, "record")
_HOLD_NAMES = ("bucket", "cause", "rate", "zero", "change")


class Texts:
    """Each distinct text once. Past a budget no more transcripts are taken, which bounds the page and memory."""

    def __init__(self) -> None:
        self.indexes: dict[str, int] = {}
        self._size = 0

    def full(self, notable: bool = True) -> bool:
        """The last quarter is kept for the cases that a reader is likely to open."""
        return self._size > _TEXT_BUDGET * (1 if notable else 0.75)

    def add(self, text: str) -> int:
        return self._index(clip(text, _LONGEST_TEXT))

    def add_json(self, value: Any) -> int:
        return self._index(json.dumps(value, separators=(",", ":")))

    def _index(self, text: str) -> int:
        if text not in self.indexes:
            self.indexes[text] = len(self.indexes)
            self._size += len(text) + 100
        return self.indexes[text]


def _table(table: Table) -> dict[str, Any]:
    columns = varying(table.rows, table.columns)
    rows = [row | {name: plain(row[name]) for name in _HOLD_NAMES if row.get(name)} for row in table.rows[:_MOST_ROWS]]
    return {
        "name": table.name,
        "title": table.title,
        "note": table.note,
        "columns": [[name, plain(name)] for name in columns],
        "rows": grid(rows, columns, interval=True),
        "count": len(table.rows),
    }


def page(
    view: str,
    data: Mapping[str, Any],
    texts: Texts,
    tables: Iterable[Table],
    *,
    first: Sequence[Panel],
    further: Mapping[str, Sequence[Panel]],
    notes: Sequence[str],
    checks: Sequence[Check] = (),
) -> str:
    """`view` names the scripts that draw it. `further` has the panels below the first, by title."""
    everything = {**data, "tables": [_table(one) for one in tables if one.rows], "texts": list(texts.indexes)}
    packed = gzip.compress(json.dumps(everything, separators=(",", ":")).encode(), compresslevel=5, mtime=0)
    script = '"use strict";\n' + "\n".join(packaged(f"report/page/{name}.js") for name in _SCRIPTS[view])
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["printable"] = printable
    return environment.from_string(packaged("report/page/page.html")).render(
        view=view,
        style=packaged("report/page/style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=base64.b64encode(packed).decode(),
        first=first,
        further=further,
        notes=notes,
        failures=failures(checks),
        passed=[check.name for check in checks if check.subject == "integrity" and not check.problems],
    )
