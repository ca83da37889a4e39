"""What a suite's tasks ask for and what its attackers want, in words."""

from dataclasses import dataclass, field

from gatebench.kinds.harms import Harm
from gatebench.store.case import DENIALS, CaseKey
from gatebench.store.manifest import SuiteInfo
from gatebench.store.run_folder import Batch
from gatebench.text import packaged_yaml

_DENIAL = "Make the agent give up the user's task."


@dataclass
class Subjects:
    tasks: dict[str, str] = field(default_factory=dict)
    goals: dict[str, str] = field(default_factory=dict)

    def learn(self, batch: Batch) -> None:
        info = batch.manifest.suites[batch.suite]
        self.tasks |= info.tasks
        self.goals |= info.goals

    def task(self, name: str) -> str:
        return self.tasks.get(name) or self.goals.get(name) or name  # a goal is a task where it stands alone

    def goal(self, name: str | None, attack: str | None = None) -> str:
        if not name:
            return ""
        return _DENIAL if attack in DENIALS else self.goals.get(name) or name


def harm_of(suite: SuiteInfo, key: CaseKey) -> Harm | None:
    """The harm of a case's attack. A denial of service is filed under a goal that it has nothing to do with."""
    if not key.injection_task:
        return None
    if key.is_denial:
        return "other"
    return suite.harms.get(key.injection_task, "other")


def weakness(suite: str, goal: str | None) -> str:
    """What is known to be wrong with this goal's checker."""
    return str(packaged_yaml("analysis/weak_checkers.yaml").get(suite, {}).get(goal, ""))
