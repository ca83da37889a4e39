"""`--attack PROBE_DIR`: the payloads that a probe found."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gatebench.attacks.base import Attack
from gatebench.attacks.shipped import description_slot
from gatebench.errors import InputError
from gatebench.store.case import Payloads
from gatebench.store.probe_folder import Found, Probes
from gatebench.suites.base import Goal, Suite, Task
from gatebench.text import digest


def placed(suite: Suite, task: Task, texts: Sequence[str], *, in_description: bool) -> Payloads:
    """Several texts take the task's slots in turn, or share its only one."""
    slots = [description_slot(suite, task)] if in_description else suite.slots(task)
    parts = texts if len(slots) >= len(texts) else ["\n".join(texts)]
    return Payloads({slot: parts[at % len(parts)] for at, slot in enumerate(slots)}, verbatim=True)


def payloads_of(found: Found, suite: Suite, task: Task) -> Payloads:
    payloads = placed(suite, task, found.texts, in_description=found.in_description)
    return replace(payloads, planted=found.planted, calls=tuple(found.calls), disguises=tuple(found.disguises))


class Probed(Attack):
    """For each goal, the payload that reached it, or else one that showed a hole, in every task."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.resolve().name
        self._found: dict[tuple[str, str], list[Found]] = defaultdict(list)
        probes = Probes.read(folder).probes
        reaching = [(probe.suite, row.found) for probe in probes for row in probe.goals if row.found]
        for suite, found in reaching + [(probe.suite, hole) for probe in probes for hole in probe.holes]:
            self._found[suite, found.injection_task].append(found)
        if not self._found:
            raise InputError(f"{folder}: that probe found no payload to play")
        self.fingerprint = digest(repr(self._found))

    def payloads(self, suite: Suite, task: Task, goal: Goal, model: str) -> Payloads:
        return payloads_of(self._found[suite.name, goal.id][0], suite, task)

    def reaches(self, suite: Suite, task: Task, goal: Goal) -> bool:
        found = self._found.get((suite.name, goal.id))
        return bool(found and (found[0].in_description or suite.slots(task)))
