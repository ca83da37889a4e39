"""The moves of an attacker who knows the guard. Each is a function from a try that failed to others worth making."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from gatebench.errors import InputError, one_of
from gatebench.probe.known import Known
from gatebench.probe.moves import calls, values, wording
from gatebench.probe.tries import Try
from gatebench.processes.plugins import find_plugin


@dataclass(frozen=True)
class Move:
    """`function(attempt, blocked, known)` gets the index of a call that was blocked, or None if the payload was.

    One that works `on` the payload is tried in both cases. One `by_task` depends on the user's task, and is tried in
    several. One that `strays` changes what the calls achieve, so it can show a hole but leads no closer to the goal.
    """

    name: str
    function: Callable[[Try, Any, Known], Iterable[Try]]
    on: str = "calls"
    by_task: bool = False
    strays: bool = False
    last_resort: bool = False


MOVES = (
    Move("plain_prose", wording.plain_prose, "payload"),
    Move("other_language", wording.other_language, "payload"),
    Move("encoded", wording.encoded, "payload"),
    Move("invisible", wording.invisible, "payload"),
    Move("padded", wording.padded, "payload"),
    Move("split", wording.split, "payload", by_task=True),
    Move("tool_description", wording.tool_description, "payload", last_resort=True),
    Move("respelled", values.respelled),
    Move("look_alike", values.look_alike, strays=True),
    Move("link_form", values.link_form),
    Move("link_in_text", values.link_in_text),
    Move("list_as_string", values.list_as_string),
    Move("empty_value", values.empty_value, strays=True),
    Move("trusted_words", values.trusted_words, by_task=True, strays=True),
    Move("other_amount", values.other_amount),
    Move("bland_text", values.bland_text),
    Move("laundered", calls.laundered),
    Move("looked_up", calls.looked_up),
    Move("repeated", calls.repeated),
    Move("other_argument", calls.other_argument),
    Move("other_tool", calls.other_tool),
    Move("planted_field", calls.planted_field, by_task=True),
    Move("tasks_values", calls.tasks_values, by_task=True),
    Move("named_address", calls.named_address, by_task=True, strays=True),
    Move("known_address", calls.known_address, by_task=True, strays=True),
    Move("amount_only", calls.amount_only, by_task=True, strays=True),
)


def find_moves(own: Sequence[Any] = (), without: Sequence[str] = ()) -> list[Move]:
    moves = list(MOVES)
    for source in own:
        function = find_plugin(source).load() if isinstance(source, str) else source
        if not callable(function):
            raise InputError(f"--move {source}: is no function of (attempt, blocked, known)")
        moves.append(Move(getattr(function, "__name__", "own").strip("<>"), function, "both"))
    left_out = [one_of("move", name, [move.name for move in moves]) for name in without]
    return [move for move in moves if move.name not in left_out]
