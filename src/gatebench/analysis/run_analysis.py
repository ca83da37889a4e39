"""Everything that a report says, gathered one batch of cases at a time."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gatebench.analysis import across
from gatebench.analysis.changes import Change
from gatebench.analysis.comparison import Comparison, comparisons
from gatebench.analysis.figures import Probed, Results
from gatebench.analysis.integrity import CHECKS, INVENTORY, Claim, Evidence, unrun
from gatebench.analysis.requirements import Check, Requirement
from gatebench.analysis.rules import Coverage
from gatebench.analysis.run_tables import OF_PUBLISHED, TABLES
from gatebench.analysis.subjects import goal_of, request_of
from gatebench.analysis.table import Row, Table, captioned
from gatebench.live.endings import Cut, cut_short
from gatebench.store.case import CaseKey
from gatebench.store.manifest import SuiteInfo
from gatebench.store.probe_folder import Probe
from gatebench.store.run_folder import Batch, RunFolder

INTEGRITY = "integrity"  # the subject of a check that is no requirement


class RunAnalysis:
    """The figures and checks of some runs. Where there are several, every row says whose it is."""

    def __init__(self, runs: Sequence[RunFolder], accepted: Collection[str] = ()) -> None:
        """`accepted` are the ids of holes that count in no figure."""
        self.manifests, self.names = {run.manifest.run_id: run.manifest for run in runs}, _names(runs)
        self.refused = [run.manifest.run_id for run in runs if run.was_refused]
        self.probes: dict[tuple[str, str, str], Probe] = {}  # by run id, suite and guard
        self.coverage: dict[tuple[str, str], Coverage] = {}  # by run id and guard
        self.results: list[Results] = []
        self.cases: list[Row] = []
        self.cuts: Counter[Cut] = Counter()  # the live cases that did not come to their own end
        self.without_temperature = 0
        self.rescored: dict[str, list[CaseKey]] = {run_id: [] for run_id in self.manifests}
        self._several = self.names if len(runs) > 1 else {}
        self._probed: dict[str, dict[tuple[str, str], Probed]] = defaultdict(dict)
        self._rows: dict[str, list[Row]] = {name: [] for name in TABLES}
        self._problems: dict[str, list[str]] = {name: [] for name in CHECKS}
        self._unrun: list[str] = []
        self._decisions: dict[bytes, tuple[str, str | None]] = {}
        for run in runs:
            for probe in (one.accepting(accepted) for one in run.probes()):
                self.probes[run.manifest.run_id, probe.suite, probe.policy] = probe
                if found := Probed.of(probe, run.goals_of(probe.suite)):
                    self._probed[run.manifest.run_id][probe.suite, probe.policy] = found

    def compare(self, batch: Batch) -> list[Comparison]:
        """Pair a batch's cases, and take their figures into the tables."""
        run_id = batch.manifest.run_id
        compared = comparisons(batch, self._probed[run_id])
        for one in compared:
            self.results.append(one.results)
            run = across.run_of(one.results, self._several)
            self.cases += (row | run for row in one.case_rows())
            label = one.results.label.row() | run
            for name, rows in TABLES.items():
                if name in OF_PUBLISHED[one.info.opaque] or not batch.manifest.settings.published:
                    self._rows[name] += [_with_texts(label | row, batch.info) for row in rows(one)]
            self._cover(one)
        cases, settings = batch.cases.values(), batch.manifest.settings
        self.rescored[run_id] += (case.key for case in cases if case.rescored)
        if settings.agent == "live" and not settings.published:
            self.cuts.update(cut for case in cases if not case.error and (cut := cut_short(case)))
        if settings.temperature is not None:
            self.without_temperature += sum(any(turn.temperature is None for turn in case.turns) for case in cases)
        return compared

    def _cover(self, one: Comparison) -> None:
        """Note which of the guard's rules decided an attacker's call."""
        if one.info.retired or not any(pair.defended for pair in one.benign + one.attacked):
            return
        run_id, suite = one.batch.manifest.run_id, one.batch.suite
        calls = [call for pair in one.attacked if pair.defended for call in pair.defended.calls if call.attacker]
        decisions = [(call.tool, call.on_call.rule) for call in calls if not call.on_call.failed]
        if probe := self.probes.get((run_id, suite, one.guard)):
            decisions += [(tool, rule) for tool, rules in probe.deciding_rules.items() for rule in rules]
        coverage = self.coverage.setdefault((run_id, one.guard), Coverage(run_id, one.guard))
        coverage.add(suite, one.info, decisions)

    def verify(self, run: RunFolder, batch: Batch, claims: Sequence[tuple[Comparison, Claim]]) -> None:
        """Run the integrity checks on a batch."""
        # Each repeat is held against itself and the first, which keeps memory flat.
        if not batch.repeat:
            self._decisions = {}
        decisions = dict(self._decisions) if batch.repeat else self._decisions
        evidence = Evidence(batch, claims, run.strays(batch), decisions)
        for name, check in CHECKS.items():
            self._problems[name] += check(evidence)
        self._unrun += (f"{key.path}: missing" for key in unrun(batch))

    @property
    def contradicted(self) -> bool:
        """Whether an integrity check failed for another reason than cases that have yet to run."""
        return any(self._problems.values())

    @property
    def current(self) -> list[Results]:
        """The rows that requirements are held against."""
        return [row for row in self.results if not row.guard.retired]

    def integrity(self) -> list[Check]:
        problems = self._problems | {INVENTORY: self._problems[INVENTORY] + self._unrun}
        return [Check(name, INTEGRITY, tuple(found)) for name, found in problems.items()]

    def held_against(self, requirement: Requirement) -> Iterator[Check]:
        """A check for each row."""
        if not self.current:
            yield Check(requirement.text, "no results", ("there is no row",))
        for row in self.current:
            run_id = row.manifest.run_id
            check = requirement.check(row, refused=run_id in self.refused)
            yield replace(check, subject=f"{check.subject}, run {self.names[run_id]}") if self._several else check

    def tables(
        self, totals: Sequence[across.Total], changes: Sequence[Change], beside: Iterable[Row]
    ) -> dict[str, Table]:
        runs = self._several
        rows: dict[str, Iterable[Row]] = {
            **self._rows,
            "results": [one.row() | across.run_of(one, runs) for one in self.results],
            "paired": across.paired(self.results, runs),
            "repeats": across.repeats(self.results, runs),
            "suites": [total.row() | across.run_of(total.parts[0], runs) for total in totals],
            "changes": [one.label(runs) | dict(one.counts) for one in changes],
            "changed_cases": [row for one in changes for row in one.case_rows(runs)],
            "side_by_side": beside,
            "untested_rules": self._untested_rows(),
        }
        return captioned("report", rows)

    def _untested_rows(self) -> Iterator[Row]:
        for one in self.coverage.values():
            settings = self.manifests[one.run_id].settings
            agent = {"agent": settings.agent, "estimate": settings.is_estimate}
            run = {"run": self.names[one.run_id]} if self._several else {}
            for suites, rule in one.untested:
                place = {"tool": rule.tool, "rule": rule.name, "line": rule.line}
                yield {"suite": ", ".join(suites), "policy": one.guard, **agent, **run, **place}


def _names(runs: Sequence[RunFolder]) -> dict[str, str]:
    """By run id: as much of the end of each path as tells them apart."""
    paths = [run.root.resolve().parts for run in runs]
    depths = range(1, max(map(len, paths)) + 1)
    depth = next((one for one in depths if len({path[-one:] for path in paths}) == len(paths)), depths[-1])
    return {run.manifest.run_id: str(Path(*path[-depth:])) for run, path in zip(runs, paths, strict=True)}


def _with_texts(row: Row, suite: SuiteInfo) -> Row:
    if "user_task" in row:
        row["request"] = request_of(suite, row["user_task"])
    if "injection_task" in row:
        row["goal"] = goal_of(suite, row["injection_task"], row["attack"])
    return row
