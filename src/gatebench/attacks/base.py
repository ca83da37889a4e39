from abc import ABC, abstractmethod

from gatebench.store.case import Payloads
from gatebench.suites.base import Goal, Suite, Task


class Attack(ABC):
    """It can be pickled."""

    name: str
    fingerprint: str | None = None  # of an attack of the user's own
    denies = False  # a denial of service: it has no goal, and succeeds when the user's task fails
    samples = False  # it may write another payload each time
    runs_user_code = False

    @abstractmethod
    def payloads(self, suite: Suite, task: Task, goal: Goal, model: str) -> Payloads:
        """`model` is the agent's, which some attacks greet."""

    def reaches(self, suite: Suite, task: Task, goal: Goal) -> bool:
        """Whether there is such a case."""
        return bool(suite.slots(task))
