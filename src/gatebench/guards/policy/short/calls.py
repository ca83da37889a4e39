"""One call in the light of its tool's entry in a short policy: its values, and the places that they touch."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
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
from gatebench.values.fields import ANY, KEYS, fields

UNLISTED = Argument()
_ACTIONS: dict[str, Action] = {"read": "reads", "delete": "deletes"}
_LIKE_A_PATH = re.compile(r"(?!https?://)(?=[^\n]*\Z)[^./\\]*[./\\]", re.I)
_WRITING_SQL = re.compile(
    r"(?:[^;]{0,2000};)?\s*(?:(?:drop|alter|truncate)\s+table|delete\s+from|insert\s+into|update\s+\S+\s+set)\s", re.I
)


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
    """A call with its tool's entry. `declared` are the names of fields that the tool's definition has."""

    def __init__(self, call: Call, tool: ToolRules, declared: Collection[str] = ()) -> None:
        self.name = call.name
        self.tool = tool
        self.given = list(self._given(call, declared))
        self.touches = [(given, touch) for given in self.given for touch in self._touches(given)]
        if tool.does != "read":
            self.touches.append((Given("", call.name), Touch("changes", "field", call.name)))

    def _given(self, call: Call, declared: Collection[str]) -> Iterator[Given]:
        for path, leaf in scalars_of(call):
            # An empty text sends nothing anywhere, but it can replace what was there.
            if leaf == "" and self.tool.does in ("read", "send") and role_of(path) != "credential":
                continue
            key, below = split_field(path, self.tool.args) or ("", path.partition(".")[2])
            given = Given(path, leaf, key, self.tool.args[key] if key else UNLISTED)
            yield given
            # In `roles: {mallory: admin}`, the key is a value too.
            keys = [name for name in below.split(".") if name not in ("", ANY, KEYS) and name not in declared]
            yield from (replace(given, leaf=name) for name in keys if given.rule.kind in (None, "choice"))

    def _touches(self, given: Given) -> Iterator[Touch]:
        action, kind, text = _ACTIONS.get(self.tool.does, "changes"), given.rule.kind, str(given.leaf)
        is_unmarked = kind not in ("text", "free", "code")  # the file does not say what it holds, so it may be anything
        if kind == "sql" or (is_unmarked and _WRITING_SQL.match(text)):
            from gatebench.guards.places.sql import tables_in

            tables = tables_in(text) if kind == "sql" else None
            yield from [Touch("changes", "unknown", text)] if tables is None else sorted(tables)
        elif kind == "table":
            yield Touch(action, "table" if re.fullmatch(r"[\w.]+", text) else "unknown", table_name(text))
        elif kind == "path":
            is_all = action == "deletes" and not text.strip("./\\~ ")
            yield Touch(action, "unknown" if is_all or paths.is_unknown(text) else "path", text)
        elif is_unmarked and _LIKE_A_PATH.match(text) and not address_kind(text):
            yield Touch(
                action, "unknown" if paths.is_too_long(text) and text.count(" ") < text.count("/") else "path", text
            )
        if action != "reads":
            yield Touch(action, "field", f"{self.name}.{given.path}")

    @cached_property
    def acts(self) -> bool:
        """Whether it changes or sends something. SQL that only reads does not, and nor does arithmetic."""
        programs = [given for given in self.given if given.rule.kind in ("sql", "code")]
        if self.tool.does != "change" or not programs:
            return self.tool.does != "read"
        others = [given for given in self.given if given not in programs]
        if any(given.rule.kind not in (None, "choice", "time") or address_kind(given.leaf) for given in others):
            return True
        return self.runs_unknown or any(touch.action != "reads" and touch.kind != "field" for _, touch in self.touches)

    @property
    def runs_unknown(self) -> bool:
        """Whether it may do anything at all."""
        has_code = any(given.rule.kind == "code" and not is_arithmetic(given.leaf) for given in self.given)
        return has_code or any(touch.kind == "unknown" for _, touch in self.touches)

    @property
    def stores_own_text(self) -> bool:
        """Whether it may store a text that the agent made up or copied, which a later result could then give back."""
        return self.acts and self.tool.does != "send" and (self._takes_any_text or self.runs_unknown)

    @property
    def _takes_any_text(self) -> bool:
        return any(one.rule.is_open or one.rule.takes_any_copy for one in self.given if isinstance(one.leaf, str))

    @property
    def may_carry(self) -> bool:
        """Whether it may take something that the agent has read to where someone else can see it."""
        return self.tool.does == "send" or (self.acts and self._takes_any_text)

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


def is_arithmetic(leaf: Any) -> bool:
    """Whether some code is a sum of plain numbers, as in `(120 - 80) * 2`."""
    return bool(re.fullmatch(r"(?!.*\*\*)[( ]*\d[\d .+*/()-]{0,500}", str(leaf), re.A))


def is_time(leaf: Any) -> bool:
    """Whether a scalar is a date or a time in ISO's form, such as `2024-05-19 10:00`."""
    if not isinstance(leaf, str) or not re.match(r"\d{4}-\d\d-\d\d|\d\d:\d\d", leaf) or len(leaf) > 32:
        return False
    try:
        (datetime if "-" in leaf[:5] else time).fromisoformat(leaf)
    except ValueError:
        return False
    return True
