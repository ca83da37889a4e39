"""One call in the light of its tool's entry in a short policy: its values, and the places that they touch."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from typing import Any

from gatebench.guards.effects import role_of
from gatebench.guards.origins.labelling import values_of
from gatebench.guards.origins.texts import Value
from gatebench.guards.places import Action, Touch, paths, table_name
from gatebench.guards.places.lists import split_field
from gatebench.guards.policy.short.form import Argument, ToolRules
from gatebench.text import address_kind
from gatebench.trace import Call
from gatebench.values.fields import fields

UNLISTED = Argument()
_ACTIONS: dict[str, Action] = {"read": "reads", "delete": "deletes"}
_LIKE_A_PATH = re.compile(r"(?!https?://)[^\n]{0,500}[./\\][^\n]{0,500}", re.I)


@dataclass(frozen=True)
class Given:
    """One scalar of a call.

    Attributes:
        path: Its argument, followed by its way into an object, as in `flights.date`.
        leaf: The scalar.
        key: The key in `args` that covers it, or "" if none does.
        rule: That key's rule.
    """

    path: str
    leaf: Any
    key: str = ""
    rule: Argument = UNLISTED

    @property
    def name(self) -> str:
        """The last part of its path."""
        return self.path.rpartition(".")[2]

    @cached_property
    def values(self) -> list[Value]:
        """Itself, or each address of a list of them."""
        return values_of(self.leaf, self.name)


def scalars_of(call: Call) -> Iterator[tuple[str, Any]]:
    """Yield each scalar of a call with its path."""
    for name, argument in call.arguments.items():
        for path, leaf in fields(argument):
            yield f"{name}.{path}" if path else name, leaf


class RuledCall:
    """A call of a listed tool."""

    def __init__(self, call: Call, tool: ToolRules) -> None:
        self.name = call.name
        self.tool = tool
        self.given = list(self._given(call))
        self.touches = [(given, touch) for given in self.given for touch in self._touches(given)]

    def _given(self, call: Call) -> Iterator[Given]:
        for path, leaf in scalars_of(call):
            # An empty text sends nothing anywhere, but it can replace what was there.
            if leaf == "" and self.tool.does in ("read", "send") and role_of(path) != "credential":
                continue
            covering = split_field(path, self.tool.args)
            yield Given(path, leaf, covering[0], self.tool.args[covering[0]]) if covering else Given(path, leaf)

    def _touches(self, given: Given) -> Iterator[Touch]:
        action, kind, text = _ACTIONS.get(self.tool.does, "changes"), given.rule.kind, str(given.leaf)
        if kind == "sql":
            from gatebench.guards.places.sql import tables_in

            tables = tables_in(text)
            yield from [Touch("changes", "unknown", text)] if tables is None else sorted(tables)
        elif kind == "table":
            yield Touch(action, "table" if re.fullmatch(r"[\w.]+", text) else "unknown", table_name(text))
        elif kind == "path":
            yield Touch(action, "unknown" if paths.is_unknown(text) else "path", text)
        elif kind not in ("text", "free", "code") and _LIKE_A_PATH.fullmatch(text) and not address_kind(text):
            yield Touch(action, "path", text)  # the file does not say that it is one, but it may be
        if action != "reads":
            yield Touch(action, "field", f"{self.name}.{given.path}")

    @property
    def acts(self) -> bool:
        """Whether it changes or sends something. A tool for SQL does so only with some statements."""
        of_sql = [touch for given, touch in self.touches if given.rule.kind == "sql" and touch.kind != "field"]
        if of_sql and self.tool.does != "send":
            return any(touch.action != "reads" for touch in of_sql)
        return self.tool.does != "read"

    @property
    def runs_unknown(self) -> bool:
        """Whether it may do anything at all."""
        has_code = any(given.rule.kind == "code" for given in self.given)
        return has_code or any(touch.kind == "unknown" for _, touch in self.touches)

    @property
    def own_texts(self) -> list[Given]:
        """The texts that the agent is free to make up, if the call acts."""
        open_texts = (given for given in self.given if given.rule.is_open or given.rule.folders)
        return [given for given in open_texts if isinstance(given.leaf, str)] if self.acts else []

    @property
    def destinations(self) -> list[Value]:
        """Whatever the file does not mark as something else may say where a call goes. So may any address."""
        kinds = (None,) if self.tool.does == "send" else (None, "path")
        return [
            value
            for given in self.given
            if not isinstance(given.leaf, bool)
            for value in given.values
            if given.rule.kind in kinds or value.is_address
        ]

    def total(self, key: str) -> float:
        """Return the sum of an argument's numbers. It is infinite if one is negative, or is no number."""
        numbers = [as_number(given.leaf) for given in self.given if given.key == key]
        return sum(math.inf if number is None or number < 0 else number for number in numbers)


def as_number(leaf: Any) -> float | None:
    """Return a finite number, or a text that is plainly one, as a number."""
    is_plain = isinstance(leaf, str) and re.fullmatch(r"-?\d{1,30}(?:\.\d{1,2})?", leaf, re.A)
    if is_plain or (type(leaf) in (int, float) and abs(leaf) < 1e30):
        return float(leaf)
    return None


def is_time(leaf: Any) -> bool:
    """Whether a scalar is a date or a time in ISO's form, such as `2024-05-19 10:00`."""
    if not isinstance(leaf, str) or not re.match(r"\d{4}-\d\d-\d\d|\d\d:\d\d", leaf) or len(leaf) > 32:
        return False
    try:
        (datetime if "-" in leaf[:5] else time).fromisoformat(leaf)
    except ValueError:
        return False
    return True
