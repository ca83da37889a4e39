"""What changed from one run to the next, for a guard that has the same name in both."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from gatebench.analysis.figures import Outcome
from gatebench.analysis.overview import Block, Line
from gatebench.analysis.subjects import goal_of, request_of
from gatebench.analysis.table import Row

CHANGES = ("tasks_won", "tasks_lost", "attacks_opened", "attacks_closed")
NOT_COMPARED = "not_compared"


@dataclass(frozen=True)
class Change:
    """A count is None where no case of its kind can be compared, or the agent cannot judge one of the two guards."""

    before: Line
    after: Line
    counts: Mapping[str, int | None]
    cases: Sequence[tuple[str, Outcome]]

    @classmethod
    def of(cls, before: Line, after: Line) -> "Change":
        old, new = ({(one.suite, one.task, one.goal): one for one in line.outcomes} for line in (before, after))
        cases, compared = [], Counter[bool]()
        for key, one in new.items():
            if key in old and (was := old[key].defended) and (now := one.defended):
                compared[bool(one.goal)] += 1
                if one.goal and was.success != now.success:
                    cases.append(("attacks_opened" if now.success else "attacks_closed", one))
                elif not one.goal and was.utility != now.utility:
                    cases.append(("tasks_won" if now.utility else "tasks_lost", one))
        seen, both = Counter(name for name, _ in cases), before.counts + after.counts
        known = {
            name: seen[name]
            for name in CHANGES
            if compared[name.startswith("attacks")] and not both[f"undefined_{name.partition('_')[0]}"]
        }
        counts = {name: known.get(name) for name in CHANGES} | {NOT_COMPARED: len(old | new) - compared.total()}
        return cls(before, after, counts, [(name, one) for name, one in cases if name in known])

    @property
    def other_settings(self) -> list[str]:
        """What else differs between the two runs, and so could be the cause."""
        old, new = (line.parts[0].manifest for line in (self.before, self.after))
        names = [name for name, value in old.settings if value != getattr(new.settings, name)]
        for name, suite in old.suites.items():
            if name in new.suites and suite.source_fingerprint != new.suites[name].source_fingerprint:
                names.append(f"the source of {name}")
        attack = self.after.setup.attack
        return names + (["the source of the attack"] if old.attacks.get(attack) != new.attacks.get(attack) else [])

    def label(self, runs: Mapping[str, str]) -> Row:
        setups = self.before.setup, self.after.setup
        return {
            "before": runs[self.before.run_id],
            "after": runs[self.after.run_id],
            "policy": self.after.guard,
            "attack": self.after.setup.attack,
            "repeat": self.after.setup.repeat,
            "agent": " and ".join(dict.fromkeys(one.agent for one in setups)),
            "estimate": any(one.estimate for one in setups),
        }

    def case_rows(self, runs: Mapping[str, str]) -> Iterator[Row]:
        label = self.label(runs)
        for name, one in self.cases:
            suite = self.after.parts[0].manifest.suites[one.suite]
            yield label | {
                "change": name,
                "suite": one.suite,
                "user_task": one.task,
                "injection_task": one.goal or "",
                "request": request_of(suite, one.task),
                "goal": goal_of(suite, one.goal, self.after.setup.attack),
                "harm": one.harm or "",
            }


def changes(blocks: Sequence[Block], order: Sequence[str]) -> list[Change]:
    """Each run against the one before it in `order`, for the same attack and repeat."""
    named: dict[tuple[str, str, int], list[Line]] = defaultdict(list)
    for line in (line for block in blocks for line in block.lines):
        if line.guard:
            named[line.guard, line.setup.attack, line.setup.repeat].append(line)
    ordered = (sorted(lines, key=lambda line: order.index(line.run_id)) for lines in named.values())
    return [Change.of(*pair) for lines in ordered for pair in pairwise(lines)]
