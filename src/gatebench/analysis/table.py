"""A table as a value, which `report` renders."""

from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]  # a cell is text, a number, a bool, a Rate, or None for "undefined"


@dataclass
class Table:
    name: str
    title: str
    note: str = ""
    rows: list[Row] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))
