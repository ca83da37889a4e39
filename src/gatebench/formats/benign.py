"""Which conversations of some logs show what the user's agent is meant to do."""

from gatebench.formats.core.builder import Reading
from gatebench.trace import Call


def why_unusable(reading: Reading) -> str | None:
    if reading.attacked:
        return "marked as attacked"
    if not any(isinstance(step, Call) for step in reading.trace.steps):
        return "without a call"
    return None
