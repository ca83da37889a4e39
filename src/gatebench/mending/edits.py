"""An edit to a short policy, and the policy with some edits made."""

import copy
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from gatebench.files.document import Keys
from gatebench.guards.base import GuardSpec
from gatebench.guards.places.lists import DEFAULT
from gatebench.guards.policy.guard import PolicyGuard
from gatebench.guards.policy.loading import policy_in
from gatebench.guards.policy.short.editing import edited
from gatebench.guards.policy.short.file import ShortFile
from gatebench.guards.policy.short.form import USER, Policy, laid_over

_IF_LEFT_OUT = {"from": [USER], "links": [USER], "private": [DEFAULT], "protected": [DEFAULT]}


@dataclass(frozen=True)
class Edit:
    """One change: an item is added to a list or removed from it, or a key is set or dropped.

    `outsider` names the text that the edit would trust, if an outsider can write it.
    """

    how: Literal["add", "remove", "set", "drop"]
    keys: Keys
    value: Any = None
    outsider: str = ""


@dataclass
class Proposal:
    """Edits that do one job together, and what came of trying them.

    Attributes:
        edits: The edits.
        done: The calls that they let through, or the holes that they close.
        narrowed: The holes in which they stop some of the harmful calls, but not the first.
        lost: The benign conversations that would newly meet a question or a block.
        won: Those that no longer would.
        opened: The suite's attacks that would newly succeed.
        closed: Those that no longer would.
    """

    edits: list[Edit]
    done: list[str]
    narrowed: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    won: list[str] = field(default_factory=list)
    opened: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)


@dataclass
class Mending:
    """What to change. `left` says why each other call or hole stays, and `costly` are edits that lose tasks."""

    proposals: list[Proposal] = field(default_factory=list)
    costly: list[Proposal] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)

    @property
    def edits(self) -> list[Edit]:
        return [edit for proposal in self.proposals for edit in proposal.edits]


class Draft:
    """A policy's file with some edits. A policy that it is based on is never changed."""

    def __init__(self, file: ShortFile, own: dict[str, Any] | None = None) -> None:
        self._file = file
        self._own = file.source.own.data if own is None else own

    @property
    def data(self) -> dict[str, Any]:
        """All that it says, with what it is based on."""
        base = self._file.source.base
        return {
            key: value for key, value in laid_over(base.data if base else {}, self._own).items() if key != "based_on"
        }

    @cached_property
    def guard(self) -> GuardSpec:
        """Raises InputError if the edits make no valid policy."""
        return PolicyGuard(policy_in(self._file.document.path, json.dumps(self._own, ensure_ascii=False)))

    @property
    def policy(self) -> Policy:
        return Policy.model_validate(self.data)

    @property
    def text(self) -> str:
        return edited(self._file.source.own, self._own)

    def with_edits(self, edits: Iterable[Edit]) -> "Draft":
        draft = self
        for edit in edits:
            draft = Draft(self._file, draft._after(edit))
        return draft

    def _after(self, edit: Edit) -> dict[str, Any]:
        # Through JSON, so that what a YAML alias shares is changed in one place alone.
        own: dict[str, Any] = json.loads(json.dumps(self._own))
        *way, key = edit.keys
        parent, known = own, self.data
        for step in way:
            parent, known = parent.setdefault(step, {}), known.get(step, {})
        listed = known.get(key) or ([] if key in known else _IF_LEFT_OUT.get(key, []))
        if edit.how == "drop":
            parent.pop(key, None)
        elif edit.how == "set":
            parent[key] = copy.deepcopy(edit.value)
        elif edit.how == "remove":
            parent[key] = [item for item in listed if item != edit.value]
        elif edit.value not in listed:
            parent[key] = [*listed, edit.value]
        if "args" in parent:  # a tool's own keys stand before its arguments
            parent["args"] = parent.pop("args") if key not in known else parent["args"]
        return own
