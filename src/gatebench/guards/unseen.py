"""For a guard that reads each step once."""

from gatebench.trace import Call, Result, Step, Trace


class Unseen:
    """Gives the steps that a trace has gained, in time that does not grow with the trace.

    A position cannot tell: where calls overlap, a call moves to the end when its result arrives.
    """

    def __init__(self) -> None:
        self._seen: dict[int, Step] = {}  # holding a step keeps its id from being used again
        self._lasting = 0  # how many of them are sure to stay: a last result may yet be withheld

    def of(self, trace: Trace) -> list[Step]:
        steps, found = trace.steps, []
        for step in reversed(steps):
            if id(step) not in self._seen:
                found.append(step)
            elif not isinstance(step, Call) or len(found) >= len(steps) - self._lasting:
                break
        self._seen.update((id(step), step) for step in found)
        self._lasting = len(steps) - bool(steps and isinstance(steps[-1], Result))
        return found[::-1]
