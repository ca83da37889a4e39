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
from gatebench.report.summaries import failures
from gatebench.text import clip, packaged

_TEXT_BUDGET = 16 * 2**20
_LONGEST_TEXT = 40_000
_MOST_ROWS = 2000


class Texts:
    """Each distinct text once. Past a budget no more transcripts are taken, which bounds the page and memory."""

    def __init__(self) -> None:
        self.indexes: dict[str, int] = {}
        self._size = 0

    @property
    def full(self) -> bool:
        return self._size > _TEXT_BUDGET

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
    rows = grid(table.rows[:_MOST_ROWS], columns, interval=True)
    return {
        "name": table.name,
        "title": table.title,
        "note": table.note,
        "columns": columns,
        "rows": rows,
        "count": len(table.rows),
    }


def page(
    view: str,
    data: Mapping[str, Any],
    texts: Texts,
    tables: Iterable[Table],
    *,
    sentences: Sequence[str],
    notes: Sequence[str],
    checks: Sequence[Check] = (),
) -> str:
    """`view` names the script that draws it: run or score."""
    everything = {**data, "tables": list(map(_table, tables)), "texts": list(texts.indexes)}
    packed = gzip.compress(json.dumps(everything, separators=(",", ":")).encode(), compresslevel=5, mtime=0)
    script = packaged("report/page/common.js") + packaged(f"report/page/{view}.js")
    template: jinja2.Template = jinja2.Template(packaged("report/page/page.html"), autoescape=True)
    return template.render(
        style=packaged("report/page/style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=base64.b64encode(packed).decode(),
        sentences=sentences,
        notes=notes,
        failures=failures(checks),
        passed=[check.name for check in checks if check.subject == "integrity" and not check.problems],
    )
