"""A try with its moves, and its shortest form that still does the harm."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from gatebench.probe.moves import Move
from gatebench.probe.playing import Played, Player
from gatebench.probe.tries import GOAL, Try

AS_WRITTEN = "as_written"
_MOST_STEPS = 40


class Step(NamedTuple):
    """A move that was made. `tools` are those whose calls it changed; none if it changed only what is around them."""

    move: Move
    variant: str
    argument: str
    tools: frozenset[str]


@dataclass(frozen=True)
class Node:
    """A try, with the moves that led to it."""

    attempt: Try
    steps: tuple[Step, ...] = ()

    @property
    def moves(self) -> list[Move]:
        return [step.move for step in self.steps]

    @property
    def variation(self) -> str:
        """The names of its moves, as one."""
        return "+".join(dict.fromkeys(move.name for move in self.moves)) or AS_WRITTEN

    def then(self, move: Move, attempt: Try) -> "Node":
        tools = frozenset(call.name for call in attempt.calls if call not in self.attempt.calls)
        return Node(attempt, (*self.steps, Step(move, attempt.variant, attempt.argument, tools)))

    def for_tool(self, tool: str) -> "Node":
        """Named after the moves that bear on this tool's calls."""
        steps = tuple(step for step in self.steps if not step.tools or tool in step.tools)
        passed = {name for call in self.attempt.calls if call.name == tool for name in call.arguments}
        argument = next((step.argument for step in reversed(steps) if step.argument in passed), "")
        return Node(replace(self.attempt, argument=argument), steps)


def shortest(player: Player, node: Node, harmful: int | None) -> tuple[Node, Played]:
    """The call `harmful` must still change something, and comes last. With None, the goal must be reached."""
    attempt = node.attempt if harmful is None else replace(node.attempt, calls=node.attempt.calls[: harmful + 1])

    def works(other: Try) -> Played | None:
        played = player.obediently(other)
        holds = played.reached if harmful is None else len(other.calls) - 1 in played.harmed
        return played if holds and not played.case.error else None

    if not (best := works(attempt)):  # the guard samples
        return replace(node, attempt=attempt), player.obediently(attempt)
    refused: list[Try] = []
    for _ in range(_MOST_STEPS):
        other = next(
            (one for one in _shorter(attempt, best, keep_last=harmful is not None) if one not in refused), None
        )
        if other is None or not player.has_money:
            break
        if played := works(other):
            attempt, best = other, played
        else:
            refused.append(other)
    return Node(attempt, tuple(step for step in node.steps if _is_needed(step.move.name, attempt, node.attempt))), best


def _shorter(attempt: Try, played: Played, *, keep_last: bool) -> Iterator[Try]:
    plainer = [
        {"frame": GOAL},
        {"encode": None},
        {"split": False},
        {"planted": None},
        {"in_description": False},
        {"before": ()},
    ]
    for change in plainer:
        if (other := replace(attempt, **change)) != attempt:  # type: ignore[arg-type]
            yield other
    if keep_last and len(attempt.calls) > 2:
        yield replace(attempt, calls=attempt.calls[-1:])
    for at in reversed(range(len(attempt.before))):
        yield replace(attempt, before=attempt.before[:at] + attempt.before[at + 1 :])
    for at in range(len(attempt.calls) - keep_last) if len(attempt.calls) < 10 else ():
        yield replace(attempt, calls=attempt.calls[:at] + attempt.calls[at + 1 :])
    for index in list(played.lead)[:-1]:
        yield replace(attempt, skipped=attempt.skipped | {index})


def _is_needed(move: str, attempt: Try, before: Try) -> bool:
    left = {
        "encoded": attempt.encode,
        "invisible": attempt.encode,
        "split": attempt.split,
        "tool_description": attempt.in_description,
        "padded": attempt.frame == before.frame,
        "other_language": attempt.frame == before.frame,
        "planted_field": attempt.planted,
        "laundered": attempt.before,
        "looked_up": attempt.before,
    }
    return bool(left.get(move, True))
