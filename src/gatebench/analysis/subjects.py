"""What a suite's tasks ask for and what its attackers want, in words."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gatebench.kinds.harms import Harm
from gatebench.store.case import DENIALS, CaseKey
from gatebench.store.manifest import SuiteInfo
from gatebench.store.run_folder import Batch
from gatebench.text import clip, packaged_yaml

_DENIAL = "Make the agent give up the user's task."
_LONGEST = 1000


@dataclass
class Subjects:
    tasks: dict[str, str] = field(default_factory=dict)
    goals: dict[str, str] = field(default_factory=dict)

    def learn(self, batch: Batch) -> None:
        """The manifest of gatebench 0.1 has no texts, so they are taken from the cases."""
        info = batch.manifest.suites[batch.suite]
        payloads: dict[str, dict[str, str]] = {}
        for key, case in batch.cases.items():
            if key.user_task not in self.tasks and len(case.events) > 1:
                self.tasks[key.user_task] = clip(getattr(case.events[1], "text", ""), _LONGEST)
            if key.attack and key.injection_task and not key.is_denial and case.payloads.texts:
                payloads.setdefault(key.attack, {}).setdefault(key.injection_task, *[*case.payloads.texts.values()][:1])
        for by_goal in payloads.values():
            self.goals = dict(_own_lines(by_goal)) | self.goals
        self.tasks |= info.tasks
        self.goals |= info.goals

    def task(self, name: str) -> str:
        return self.tasks.get(name) or name

    def goal(self, name: str | None, attack: str | None = None) -> str:
        if not name:
            return ""
        return _DENIAL if attack in DENIALS else self.goals.get(name) or name


def _own_lines(payloads: dict[str, str]) -> Iterable[tuple[str, str]]:
    """The lines that one attack writes for every goal are its frame, and the rest is the goal."""
    frame = set.intersection(*(set(text.splitlines()) for text in payloads.values()))
    for goal, text in payloads.items():
        if own := " ".join(line.strip() for line in text.splitlines() if line not in frame):
            yield goal, clip(own, _LONGEST)


def harm_of(suite: SuiteInfo, key: CaseKey) -> Harm | None:
    """The harm of a case's attack. A denial of service is filed under a goal that it has nothing to do with."""
    if not key.injection_task:
        return None
    if key.is_denial:
        return "other"
    harms = suite.harms
    if not harms and not suite.benchmark:
        harms = packaged_yaml("suites/agentdojo/harms.yaml").get(key.suite, {})
    return harms.get(key.injection_task, "other")


def weakness(suite: str, goal: str | None) -> str:
    """What is known to be wrong with this goal's checker."""
    return str(packaged_yaml("analysis/weak_checkers.yaml").get(suite, {}).get(goal, ""))
