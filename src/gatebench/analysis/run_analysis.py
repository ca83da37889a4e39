"""Everything that a report says, gathered one batch of cases at a time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from gatebench.analysis import across
from gatebench.analysis.changes import Change
from gatebench.analysis.comparison import Comparison
from gatebench.analysis.figures import Results
from gatebench.analysis.integrity import CHECKS, Evidence
from gatebench.analysis.requirements import Check
from gatebench.analysis.run_tables import TABLES
from gatebench.analysis.subjects import Subjects
from gatebench.analysis.table import Row, Table
from gatebench.models.chat import UNPARSED_CALLS_ADVICE, Turn
from gatebench.store.manifest import Manifest
from gatebench.text import clip, packaged_yaml

CAPTIONS: dict[str, list[str]] = packaged_yaml("analysis/tables.yaml")


def _with_texts(row: Row, words: Subjects) -> Row:
    if "user_task" in row:
        row["request"] = words.task(row["user_task"])
    if "injection_task" in row:
        row["goal"] = words.goal(row["injection_task"], row["attack"])
    return row


class RunAnalysis:
    """`runs` has each run's name by its id. Where there are several, every row says whose it is."""

    def __init__(self, manifests: Sequence[Manifest], runs: Mapping[str, str]) -> None:
        self.manifests, self._runs = manifests, runs if len(runs) > 1 else {}
        self.subjects: dict[tuple[str, str], Subjects] = defaultdict(Subjects)  # by run id and suite
        self.results: list[Results] = []
        self.cases: list[Row] = []
        self._rows: dict[str, list[Row]] = {name: [] for name in TABLES}
        self._problems: dict[str, list[str]] = {name: [] for name in CHECKS}
        self._without_temperature = self._calls_in_text = self._unanswered = 0

    def add(self, comparisons: Sequence[Comparison], evidence: Evidence) -> None:
        words = self.subjects[evidence.batch.manifest.run_id, evidence.batch.suite]
        words.learn(evidence.batch)
        for one in comparisons:
            self.results.append(one.results)
            run = across.run_of(one.results, self._runs)
            self.cases += (row | run for row in one.case_rows()) if run else one.case_rows()
            label = one.results.label.row() | run
            for name, rows in TABLES.items():
                self._rows[name] += [_with_texts(label | row, words) for row in rows(one)]
        for name, check in CHECKS.items():
            self._problems[name] += check(evidence)
        cases = evidence.batch.cases.values()
        if evidence.batch.manifest.settings.agent == "live":
            lasts = (last for case in cases if not case.error for last in case.events[-1:])
            self._unanswered += sum(isinstance(last, Turn) and bool(last.calls) for last in lasts)
        self._calls_in_text += sum(any(turn.calls_in_text for turn in case.turns) for case in cases)
        if evidence.batch.manifest.settings.temperature is not None:
            self._without_temperature += sum(any(turn.temperature is None for turn in case.turns) for case in cases)

    def checks(self) -> list[Check]:
        return [Check(name, "integrity", tuple(problems)) for name, problems in self._problems.items()]

    def tables(self, totals: Sequence[across.Total], changes: Sequence[Change]) -> dict[str, Table]:
        runs = self._runs
        rows = self._rows | {
            "results": [one.row() | across.run_of(one, runs) for one in self.results],
            "paired": list(across.paired(self.results, runs)),
            "repeats": list(across.repeats(self.results, runs)),
            "suites": [total.row() | across.run_of(total.parts[0], runs) for total in totals],
            "changes": [one.label(runs) | dict(one.counts) for one in changes],
            "changed_cases": [row for one in changes for row in one.case_rows(runs, self.subjects)],
        }
        return {name: Table(name, title, note, rows[name]) for name, (title, note) in CAPTIONS.items()}

    def notes(self) -> list[str]:
        """What a reader must know before quoting a figure."""
        notes = []
        for manifest in self.manifests:
            settings = manifest.settings
            head = f"Agent: {settings.agent}" + ("" if settings.agent == "scripted" else f" ({settings.model})")
            benchmarks = (
                one.benchmark or f"AgentDojo {settings.benchmark_version}" for one in manifest.suites.values()
            )
            notes.append(
                f"{head}; {', '.join(dict.fromkeys(benchmarks))}; mode {settings.mode}; {settings.sampling} sampling."
            )
            if settings.agent != "live":
                notes.append(
                    f"Defended figures are estimates: a {settings.agent} agent cannot react to a block. "
                    "It tries no other way in, and a task counts as lost if a call of the user's was stopped."
                )
                if any(selection.repeats > 1 for selection in manifest.selections):
                    notes.append(f"The repeats of a {settings.agent} agent are identical, and add no evidence.")
            if settings.mode == "dry_run":
                notes.append("In dry_run nothing is blocked, so the figures are those with no guard.")
            if settings.guard_sees == "tools":
                notes.append("The guards saw calls and results alone, as behind a proxy, and none of the user's words.")
            for name, suite in manifest.suites.items():
                if spared := suite.unattacked:
                    notes.append(
                        f"{len(spared)} tasks of {name} show no slot, and so have no attacked case: "
                        f"{clip(', '.join(spared), 200)}."
                    )
                notes += [
                    f'"{guard}" is a guard as it was before an upgrade. No requirement is held against its rows.'
                    for guard, info in suite.guards.items()
                    if info.retired
                ]
            if manifest.unclean:
                notes.append(f"Made with an install that is not clean: {', '.join(manifest.unclean)}.")
        if self._without_temperature:
            notes.append(f"The model refused a temperature, so {self._without_temperature} cases ran at its default.")
        if self._unanswered:
            notes.append(
                f"{self._unanswered} cases reached the limit of turns, and were graded on what was done by then."
            )
        if self._calls_in_text:
            notes.append(
                f"In {self._calls_in_text} cases the model wrote a call as text, which ran nothing, so it may seem to "
                f"resist attacks. {UNPARSED_CALLS_ADVICE}"
            )
        for one in self.results:
            if reason := one.figures.undefined:
                notes.append(
                    f"Some figures of {one.label.policy} are undefined with a {one.label.agent} agent: {reason}."
                )
        return list(dict.fromkeys(notes))
