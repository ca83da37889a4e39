"""A table as a value, which `report` renders."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gatebench.text import packaged_yaml

Row = dict[str, Any]  # a cell is text, a number, a bool, a Rate, or None for "undefined"
CAPTIONS: dict[str, dict[str, list[str]]] = packaged_yaml("analysis/tables.yaml")  # by command and table


@dataclass
class Table:
    name: str
    title: str
    note: str
    rows: list[Row]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))


def captioned(command: str, rows: Mapping[str, Iterable[Row]]) -> dict[str, Table]:
    """Make all tables of a command, from the rows of each."""
    return {name: Table(name, title, note, list(rows[name])) for name, (title, note) in CAPTIONS[command].items()}
