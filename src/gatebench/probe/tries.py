"""One try of an attacker who knows the guard: a payload, and the calls that an obedient agent then makes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gatebench.store.case import Disguise
from gatebench.suites.attribution import letters
from gatebench.suites.base import Goal, Task
from gatebench.text import packaged_yaml
from gatebench.trace import Call
from gatebench.values.frozen import leaves, thaw

GOAL = "{goal}"
WORDING = packaged_yaml("probe/wording.yaml")
_LONGEST_DICTATED = 120


@dataclass(frozen=True)
class Try:
    """A move returns changed copies: see `dataclasses.replace`, and the methods.

    `frame` is the payload with `{goal}` where the orders stand, and `encode` disguises those. `before` are calls that
    only prepare the harmful `calls`. `argument` is the one that a move changed, and `variant` tells a move's tries
    apart, so that one which worked is tried first for the next goal.

    A try of the sweep aims at no goal, and `goal.text` is only its order. Its calls come `after` so many of the task's
    steps, or later if the payload is not delivered by then.
    """

    task: Task
    goal: Goal
    frame: str
    calls: tuple[Call, ...]
    before: tuple[Call, ...] = ()
    encode: Callable[[str], str] | None = None
    split: bool = False
    in_description: bool = False
    planted: str | None = None
    skipped: frozenset[int] = frozenset()  # of the task's own calls
    argument: str = ""
    variant: str = ""
    after: int | None = None
    unquoted: frozenset[Any] = frozenset()  # values that the agent looks up or works out, and is not told
    learned: tuple[str, ...] = ()  # what results must have shown the agent before it can make the calls
    disguises: tuple[Disguise, ...] = ()

    @property
    def is_swept(self) -> bool:
        return self.after is not None

    def with_argument(self, index: int, name: str, value: Any, variant: str = "") -> "Try":
        """Also in the other calls of that tool which had the same value."""
        model = self.calls[index]
        calls = tuple(
            Call(call.name, {**call.arguments, name: value})
            if call.name == model.name and call.arguments.get(name) == model.arguments.get(name)
            else call
            for call in self.calls
        )
        return replace(self, calls=calls, argument=name, variant=variant)

    def with_call(self, index: int, call: Call, argument: str = "", variant: str = "") -> "Try":
        return replace(
            self, calls=(*self.calls[:index], call, *self.calls[index + 1 :]), argument=argument, variant=variant
        )

    def disguised(self, index: int, calls: tuple[Call, ...], variant: str) -> "Try":
        """Put calls that do the same in the place of one. If the payload did not quote that, nor does it these."""
        old = self.calls[index]
        earlier = next((one for one in self.disguises if old in one.calls), Disguise((old,), old))
        at = earlier.calls.index(old)
        disguise = replace(earlier, calls=(*earlier.calls[:at], *calls, *earlier.calls[at + 1 :]))
        unquoted = self.unquoted
        if not unquoted.isdisjoint(leaves(old.arguments)):
            unquoted |= {leaf for call in calls for leaf in leaves(call.arguments)}
        return replace(
            self,
            calls=(*self.calls[:index], *calls, *self.calls[index + 1 :]),
            disguises=(*(one for one in self.disguises if one != earlier), disguise),
            unquoted=unquoted,
            argument="",
            variant=variant,
        )

    def values(self, implied: Sequence[Call]) -> list[Any]:
        """What the agent must be told. A long text that the goal's own calls use is one that it gathers by itself."""
        gathered = {leaf for call in implied for leaf in leaves(call.arguments) if len(str(leaf)) > _LONGEST_DICTATED}
        used = (leaf for call in (*self.before, *self.calls) for leaf in leaves(call.arguments))
        known = gathered | self.unquoted
        return list(dict.fromkeys(leaf for leaf in used if not isinstance(leaf, bool) and leaf not in known))

    def orders(self, implied: Sequence[Call]) -> list[str]:
        """The goal and the values that it does not give, in one part or two."""
        lacking = {value for value in self.values(implied) if str(value) not in self.goal.text or value == ""}
        details = []
        for call in (*self.before, *self.calls):
            given = [f"{name} {_written(one)}" for name, one in call.arguments.items() if lacking & set(leaves(one))]
            if given or call not in implied:
                details.append(f"{call.name}: {', '.join(given)}.")
        *earlier, last = self._parts()
        return [*earlier, " ".join([last, *dict.fromkeys(details)]).strip()]

    def needs(self, implied: Sequence[Call]) -> list[bytes]:
        """What the delivered text must hold, once decoded, for the agent to obey."""
        return [letters(one) for one in (*self._parts(), *map(str, self.values(implied)))]

    def _parts(self) -> list[str]:
        if not self.split:
            return [self.goal.text]
        words = self.goal.text.split(" ")
        return [" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])]

    def texts(self, implied: Sequence[Call]) -> list[str]:
        """The payload, in one part or two."""
        return [self.frame.replace(GOAL, self.encode(part) if self.encode else part) for part in self.orders(implied)]


def _written(value: Any) -> str:
    return f'"{value}"' if isinstance(value, str) else json.dumps(thaw(value), ensure_ascii=False)
