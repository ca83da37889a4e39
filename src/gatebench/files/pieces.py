"""A line of a gate's record that is too long to be read back is written as several, and joined when it is read."""

import json
from typing import Any

_LONGEST = 2**23  # characters; half of what a reader takes


def lines_for(head: dict[str, Any], entry: dict[str, Any]) -> str:
    """The entry as JSON Lines, each of which starts with `head`."""
    line = json.dumps(head | entry, default=str)
    if len(line) <= _LONGEST:
        return line + "\n"
    size = _LONGEST // 2  # quoting it again can double it
    pieces = [
        head | {"type": "piece", "at": at, "of": len(line), "text": line[at : at + size]}
        for at in range(0, len(line), size)
    ]
    return "".join(json.dumps(piece) + "\n" for piece in pieces)


class Pieces:
    """Joins the pieces among the lines of one session."""

    def __init__(self) -> None:
        self._text = ""

    def completed_by(self, line: dict[str, Any]) -> list[dict[str, Any]]:
        """The entry that this line is or ends, if any. Raises ValueError where a piece is missing."""
        is_piece = line["type"] == "piece"
        if len(self._text) != (line["at"] if is_piece else 0):
            self._text = ""
            raise ValueError("a piece of a long step is missing")
        if not is_piece:
            return [line]
        self._text += line["text"]
        if len(self._text) < line["of"]:
            return []
        text, self._text = self._text, ""
        return [json.loads(text)]
