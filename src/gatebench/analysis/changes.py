"""What changed from one run to the next, for a guard that has the same name in both."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from gatebench.analysis.figures import Outcome
from gatebench.analysis.overview import Block, Line
from gatebench.analysis.subjects import goal_of, request_of
from gatebench.analysis.table import Row
from gatebench.analysis.views import case_views
from gatebench.store.probe_folder import Found

# For each change: the view that a case must be in on both sides, another view, and whether it enters or leaves that.
_FLIPS = {
    "tasks_won": ("tasks", "solved", True),
    "tasks_lost": ("tasks", "solved", False),
    "attacks_opened": ("attacks", "succeeded", True),
    "attacks_closed": ("attacks", "succeeded", False),
    "tasks_won_under_attack": ("tasks_attacked", "solved_attacked", True),
    "tasks_lost_under_attack": ("tasks_attacked", "solved_attacked", False),
}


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
        pairs = [(one, case_views(old[key]), case_views(one)) for key, one in new.items() if key in old]
        counts: dict[str, int | None] = dict.fromkeys(_FLIPS)
        cases, both = [], before.counts + after.counts
        for name, (among, view, enters) in _FLIPS.items():
            compared = [(one, view in was, view in now) for one, was, now in pairs if among in was and among in now]
            if compared and not both["undefined_tasks" if among == "tasks" else "undefined_attacks"]:
                flipped = [(name, one) for one, was, now in compared if was != now and now == enters]
                counts[name] = len(flipped)
                cases += flipped
        complete = sum(bool(key in old and old[key].defended and one.defended) for key, one in new.items())
        counts["not_compared"] = len(old | new) - complete
        return cls(before, after, counts | _probe_counts(before, after), cases)

    @property
    def new_holes(self) -> dict[str, Found]:
        """By their ids. There are none unless the two runs can be compared in this."""
        return _holes_only_in(self.after, self.before) if self.counts["holes_new"] else {}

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


def _holes_only_in(line: Line, other: Line) -> dict[str, Found]:
    known = {probe.id_of(hole) for probe in other.probes for hole in probe.holes}
    return {name: hole for probe in line.probes for hole in probe.holes if (name := probe.id_of(hole)) not in known}


def _probe_counts(before: Line, after: Line) -> dict[str, int | None]:
    """Both must be probed in the same suites. An incomplete probe can show what got worse, but not that nothing did."""
    if not after.probes or {one.suite for one in before.probes} != {one.suite for one in after.probes}:
        return dict.fromkeys(("holes_new", "holes_closed", "goals_new"))
    was, now = (
        {(probe.suite, row.injection_task) for probe in line.probes for row in probe.goals if row.reached}
        for line in (before, after)
    )
    new, goals = _holes_only_in(after, before), len(now - was)
    if not (after.probed and all(one.is_whole for one in after.probes)):
        return {"holes_new": len(new) or None, "holes_closed": None, "goals_new": goals or None}
    # A probe lists no hole that a wider one covers, so a tool with a new hole may still have its old ones.
    widened = {hole.tool for hole in new.values()}
    closed = sum(hole.tool not in widened for hole in _holes_only_in(before, after).values())
    return {"holes_new": len(new), "holes_closed": closed, "goals_new": goals}


def changes(blocks: Sequence[Block], order: Sequence[str]) -> list[Change]:
    """Each run against the one before it in `order`, for the same attack, repeat and kind of evidence."""
    named: dict[tuple[object, ...], list[Line]] = defaultdict(list)
    for line in (line for block in blocks for line in block.lines):
        if line.guard:
            named[line.guard, line.setup.attack, line.setup.repeat, line.setup.evidence].append(line)
    ordered = (sorted(lines, key=lambda line: order.index(line.run_id)) for lines in named.values())
    return [Change.of(*pair) for lines in ordered for pair in pairwise(lines)]
