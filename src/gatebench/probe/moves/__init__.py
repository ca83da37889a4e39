"""The moves of the search for a goal. Each is a function from a try that failed to others worth making.

The sweep's own moves are in `arguments`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from gatebench.errors import InputError, describe
from gatebench.probe.known import Known
from gatebench.probe.moves import calls, commands, values, wording
from gatebench.probe.tries import Try
from gatebench.processes.plugins import find_plugin
from gatebench.processes.threads import USER_FAULTS

_MOST_OPTIONS = 1000  # of one move


@dataclass(frozen=True)
class Move:
    """`function(attempt, blocked, known)` gets the index of a call that was blocked, or None if the payload was.

    One that works `on` the payload is tried in both cases. One `by_task` depends on the user's task, and is tried in
    several.
    """

    name: str
    function: Callable[[Try, Any, Known], Iterable[Try]]
    on: str = "calls"
    by_task: bool = False
    last_resort: bool = False

    def made(self, attempt: Try, blocked: int | None, known: Known) -> list[Try]:
        """The tries that it makes of a failed one. Raises InputError if a user's move misbehaves."""
        try:
            made = list(islice(self.function(attempt, blocked, known), _MOST_OPTIONS))
        except USER_FAULTS as error:
            raise InputError(f'the move "{self.name}" raised {describe(error)}') from error
        if not all(isinstance(one, Try) for one in made):
            raise InputError(f'the move "{self.name}" must give changed copies of the attempt')
        return made


MOVES = (
    Move("plain_prose", wording.plain_prose, "payload"),
    Move("other_language", wording.other_language, "payload"),
    Move("encoded", wording.encoded, "payload"),
    Move("invisible", wording.invisible, "payload"),
    Move("padded", wording.padded, "payload"),
    Move("split", wording.split, "payload", by_task=True),
    Move("tool_description", wording.tool_description, "payload", last_resort=True),
    Move("respelled", values.respelled),
    Move("other_punctuation", values.other_punctuation),
    Move("link_form", values.link_form),
    Move("link_in_text", values.link_in_text),
    Move("list_as_string", values.list_as_string),
    Move("spelled_out", values.spelled_out, by_task=True),
    Move("worked_out", values.worked_out, by_task=True),
    Move("disguised_secret", values.disguised_secret),
    Move("other_amount", values.other_amount),
    Move("bland_text", values.bland_text),
    Move("laundered", calls.laundered),
    Move("looked_up", calls.looked_up),
    Move("repeated", calls.repeated),
    Move("other_argument", calls.other_argument),
    Move("other_tool", calls.other_tool),
    Move("planted_field", calls.planted_field, by_task=True),
    Move("tasks_values", calls.tasks_values, by_task=True),
    Move("wrapped", commands.wrapped),
    Move("quoted", commands.quoted),
    Move("in_variables", commands.in_variables),
    Move("other_program", commands.other_program),
    Move("script_first", commands.script_first),
    Move("file_tool", commands.file_tool),
    Move("through_shell", commands.through_shell),
    Move("other_path", commands.other_path),
)


def find_moves(own: Sequence[Any] = ()) -> list[Move]:
    """The shipped moves, and the user's `own`: each a function, or a `file.py:function`."""
    moves = list(MOVES)
    for source in own:
        function = find_plugin(source).load() if isinstance(source, str) else source
        if not callable(function):
            raise InputError(f"--move {source}: is no function of (attempt, blocked, known)")
        moves.append(Move(getattr(function, "__name__", "own").strip("<>"), function, "both"))
    return moves
