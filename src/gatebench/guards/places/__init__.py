"""What a call touches: the paths and tables that it reads, writes or deletes, and whether a destination is inside.

The question here is whether a call *may* touch a place, so in doubt it does. What cannot be worked out is unknown.
"""

from typing import Literal, NamedTuple

type Action = Literal["reads", "changes", "deletes"]


class Touch(NamedTuple):
    """What a call does to one place. A table's `name` is in lower case, and has no schema."""

    action: Action
    kind: Literal["path", "table", "field", "unknown"]
    name: str


def table_name(written: str) -> str:
    """Return a table's name as a `Touch` has it."""
    return written.rpartition(".")[2].strip("\"'`[] ").casefold()
