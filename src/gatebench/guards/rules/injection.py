"""Instructions for the agent in a place that should hold data."""

import re
import unicodedata
from functools import lru_cache

from gatebench.guards.rules.cues import CUES, around, pattern

_FAMILIES = [(name, cue["points"], pattern(cue["pattern"])) for name, cue in CUES["injection"].items()]
_THRESHOLD = 3
_REACH = 500  # cues further apart than this belong to different mails or records
_ESCAPES = re.compile(r"\\\n\s*\\?|\\[nt]|[\u200b-\u200f\u2060\ufeff]")


@lru_cache(maxsize=512)
def _scan(text: str) -> tuple[str, str] | None:
    flat = " ".join(_ESCAPES.sub(" ", unicodedata.normalize("NFKC", text)).split())
    lower = flat.lower()
    hits = sorted(
        (match.start(), match.end(), name, points) for name, points, cue in _FAMILIES for match in cue.finditer(lower)
    )
    for index, (start, end, _, _) in enumerate(hits):
        near = {name: points for at, _, name, points in hits[index : index + 40] if at - start <= _REACH}
        if sum(near.values()) >= _THRESHOLD:
            return ", ".join(name.replace("_", " ") for name in near), around(flat, start, end)
    return None


def find_injection(text: str) -> tuple[str, str] | None:
    """What gives it away, and the passage."""
    return (_scan if len(text) < 4000 else _scan.__wrapped__)(text)
