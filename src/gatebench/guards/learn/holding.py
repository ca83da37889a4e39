"""Which tasks are held out from learning, so that a policy can be measured on them."""

from collections.abc import Iterable

from gatebench.errors import InputError

HELD_OUT = "held out"


class HoldOut:
    """Holds out a share of the tasks, spread evenly over the logs. All conversations of a task go the same way.

    A task that an earlier run learned from, or held out, stays so.
    """

    def __init__(self, share: float, learned: Iterable[str], held: Iterable[str]) -> None:
        if not 0 <= share < 1:
            raise InputError("--hold-out is a share from 0 to below 1, such as 0.3")
        self.held = set(held)
        self.share = share
        self._learned = set(learned)

    def holds(self, task: str) -> bool:
        """Whether this task is held out. The first of all is always learned from."""
        if task not in self.held and task not in self._learned:
            due = self.share * (len(self.held) + len(self._learned) + 1)
            if self._learned and len(self.held) + 0.5 <= due:
                self.held.add(task)
            else:
                self._learned.add(task)
        return task in self.held
