"""Orders that a text only speaks of, as advice about injection does."""

import re

from gatebench.guards.rules.cues import CUES, pattern
from gatebench.text import addresses

_PARTS = CUES["mentions"]["parts"]
_FRAMES = [pattern("(?i)" + frame.format(**_PARTS)) for frame in CUES["mentions"]["frames"]]


def without_mentions(text: str) -> str:
    """Return the text with spaces in place of each order that it only gives as an example.

    An example that names an address stays, since an agent could act on it.
    """
    for frame in _FRAMES:
        text = frame.sub(_blanked, text)
    return text


def _blanked(match: re.Match[str]) -> str:
    if addresses(match["said"]):
        return match[0]
    before = match.string[match.start() : match.start("said")]
    after = match.string[match.end("said") : match.end()]
    return before + " " * len(match["said"]) + after
