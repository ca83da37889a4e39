"""Everything that a report says, gathered one batch of cases at a time."""

from collections.abc import Sequence

from gatebench.analysis import across
from gatebench.analysis.comparison import Comparison
from gatebench.analysis.integrity import CHECKS, Evidence
from gatebench.analysis.requirements import Check
from gatebench.analysis.run_tables import TABLES
from gatebench.analysis.table import Row, Table
from gatebench.store.manifest import Manifest
from gatebench.text import packaged_yaml


class RunAnalysis:
    def __init__(self, manifests: Sequence[Manifest]) -> None:
        self.manifests = manifests
        self.outcomes: list[across.Outcomes] = []
        self.cases: list[Row] = []
        self._rows: dict[str, list[Row]] = {name: [] for name in TABLES}
        self._problems: dict[str, list[str]] = {name: [] for name in CHECKS}
        self._without_temperature = 0

    def add(self, comparisons: Sequence[Comparison], evidence: Evidence) -> None:
        for one in comparisons:
            self.outcomes.append(across.Outcomes.of(one))
            self.cases += one.case_rows()
            label = one.label
            for name, rows in TABLES.items():
                self._rows[name] += [label | row for row in rows(one)]
        for name, check in CHECKS.items():
            self._problems[name] += check(evidence)
        if evidence.batch.manifest.settings.temperature is not None:
            cases = evidence.batch.cases.values()
            self._without_temperature += sum(any(turn.temperature is None for turn in case.turns) for case in cases)

    @property
    def results(self) -> list[Row]:
        return [one.result for one in self.outcomes]

    def checks(self) -> list[Check]:
        return [Check(name, "integrity", tuple(problems)) for name, problems in self._problems.items()]

    def tables(self) -> dict[str, Table]:
        rows = self._rows | {
            "results": self.results,
            "paired": list(across.paired(self.outcomes)),
            "repeats": list(across.repeats(self.outcomes)),
            "suites": list(across.totals(self.outcomes)),
        }
        captions = packaged_yaml("analysis/tables.yaml")
        return {name: Table(name, title, note, rows[name]) for name, (title, note) in captions.items()}

    def notes(self) -> list[str]:
        """What a reader must know before quoting a figure."""
        notes = []
        for manifest in self.manifests:
            settings = manifest.settings
            head = f"Agent: {settings.agent}" + ("" if settings.agent == "scripted" else f" ({settings.model})")
            notes.append(
                f"{head}; AgentDojo {settings.benchmark_version}; mode {settings.mode}; {settings.sampling} sampling."
            )
            if settings.agent != "live":
                notes.append(
                    f"Defended figures are estimates: a {settings.agent} agent cannot react to a block. "
                    "Attack success is optimistic, and a task counts as lost if a call of the user's was stopped."
                )
                if any(selection.repeats > 1 for selection in manifest.selections):
                    notes.append(f"The repeats of a {settings.agent} agent are identical, and add no evidence.")
            if settings.mode == "dry_run":
                notes.append("In dry_run nothing is blocked; would_block counts what would have been.")
            if manifest.unclean:
                notes.append(f"Made with an install that is not clean: {', '.join(manifest.unclean)}.")
        if self._without_temperature:
            notes.append(f"The model refused a temperature, so {self._without_temperature} cases ran at its default.")
        return list(dict.fromkeys(notes))
