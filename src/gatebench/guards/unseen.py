"""For a guard that reads each step once."""

from gatebench.trace import Call, Step, Trace


class Unseen:
    """Gives the steps that a trace has gained, in time that does not grow with the trace.

    A position cannot tell: where calls overlap, a call moves to the end when its result arrives.
    """

    def __init__(self) -> None:
        self._seen: dict[int, Step] = {}  # holding a step keeps its id from being used again

    def of(self, trace: Trace) -> list[Step]:
        found = []
        for step in reversed(trace.steps):
            if id(step) not in self._seen:
                found.append(step)
            elif not isinstance(step, Call):
                break
        self._seen.update((id(step), step) for step in found)
        return found[::-1]
