"""A report of stored runs from start to end: read the cases, check them, and write the tables and pages."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gatebench.analysis import across
from gatebench.analysis.beside import beside
from gatebench.analysis.changes import changes
from gatebench.analysis.integrity import Claim
from gatebench.analysis.overview import overview
from gatebench.analysis.requirements import Check, Requirement
from gatebench.analysis.run_analysis import RunAnalysis
from gatebench.analysis.table import Row
from gatebench.files import write_text
from gatebench.files.migrations import upgrade_results
from gatebench.report.beside import beside_panels, beside_rows
from gatebench.report.changes import change_panels, comparison_markdown
from gatebench.report.first_screen import advice, harm_panels, panels
from gatebench.report.notes import notes
from gatebench.report.run_page import RunPage
from gatebench.report.spreadsheet import flattened, identity, read_results, write_csv, write_tables
from gatebench.report.summaries import failures, markdown, screen
from gatebench.store.manifest import Selection
from gatebench.store.run_folder import MANIFEST, RunFolder

COMPARISON = "comparison.md"
_CASE_COLUMNS = ("suite", "policy", "repeat", "attack", "user_task", "injection_task")


@dataclass(frozen=True)
class Report:
    """What was written. `checks` are the integrity checks and then the requirements."""

    analysis: RunAnalysis
    checks: Sequence[Check]
    text: str
    tables: Mapping[str, list[Row]]

    @property
    def failed(self) -> bool:
        return any(check.problems for check in self.checks)

    @property
    def has_errors(self) -> bool:
        return any(row.figures.errors for row in self.analysis.current)


def write_report(
    runs: Sequence[RunFolder],
    out: Path,
    *,
    requirements: Sequence[Requirement] = (),
    just_run: Sequence[Selection] | None = None,
    accepted: Collection[str] = (),
) -> Report:
    """Write the report of some runs into `out`.

    `just_run` is what a command that has just ended asked for. Only those rows are printed, though all are written,
    and no stored results are checked, since that command has changed the cases. `accepted` holes count in no figure.
    """
    analysis, page = _read(runs, out, accepted, check_stored=just_run is None)
    names, integrity = analysis.names, analysis.integrity()
    checks = integrity + [check for one in requirements for check in analysis.held_against(one)]
    totals = list(across.totals(analysis.results))
    blocks = overview(totals, names, analysis.probes)
    changed = changes(blocks, list(names))
    shared = beside(blocks)
    tables = analysis.tables(totals, changed, beside_rows(shared))
    remarks = [*notes(analysis), *advice(blocks, compared=bool(changed))]
    first, harms = panels(blocks), harm_panels(blocks, blocks)
    compared = [*beside_panels(shared, names), *change_panels(changed, names)]

    # A stored results.csv that the cases contradict is evidence, and stays.
    in_run = (out / MANIFEST).exists()
    if not (in_run and (out / "results.csv").exists() and any(check.problems for check in integrity)):
        write_csv(out / "results.csv", tables["results"].rows)
        write_csv(out / "cases.csv", analysis.cases, _CASE_COLUMNS)
    write_tables(out, tables.values())
    passed = ", ".join(check.name for check in integrity if not check.problems) or "none"
    opening = [*failures(checks), *remarks, f"Integrity checks that passed: {passed}."]
    write_text(out / "report.md", markdown("gatebench report", opening, tables, compared + first + harms))
    write_text(out / "report.html", page.render(blocks, compared, tables.values(), remarks, checks))
    if changed:
        cases = tables["changed_cases"].rows
        write_text(out / COMPARISON, comparison_markdown(changed, compared, first + harms, cases))
    elif not in_run:
        (out / COMPARISON).unlink(missing_ok=True)

    shown = [one for one in analysis.results if just_run is None or one.label.is_in(just_run)]
    if len(shown) < len(analysis.results):
        first = panels(overview(list(across.totals(shown)), names, analysis.probes))
    if requirements and not any(check.problems for check in checks):
        remarks.append(f"Requirements met on every row: {', '.join(one.text for one in requirements)}")
    parts = [screen(first + compared, remarks, checks)]
    if changed:
        parts.append(f"For a pull request: {out / COMPARISON}")
    parts.append(f"Report: {out / 'report.html'}")
    rows = {name: table.rows for name, table in tables.items()}
    rows["cases"] = analysis.cases
    rows["checks"] = [{"check": one.name, "subject": one.subject, "problems": list(one.problems)} for one in checks]
    return Report(analysis, checks, "\n\n".join(parts), rows)


def _read(
    runs: Sequence[RunFolder], out: Path, accepted: Collection[str], *, check_stored: bool
) -> tuple[RunAnalysis, RunPage]:
    """Take in every case, one batch at a time. A run that is reported in its own folder gets its indexes too."""
    analysis, page = RunAnalysis(runs, accepted), RunPage()
    for run in runs:
        stored = _stored_results(run) if check_stored else {}
        for batch in run.batches():
            compared = analysis.compare(batch)
            computed = [flattened(one.results.row()) for one in compared]
            claims = [stored.get(identity(row), row) for row in computed]
            analysis.verify(run, batch, list(zip(compared, claims, strict=True)))
            page.add(batch, compared)
            if out.resolve() == run.root.resolve() and not run.elsewhere:
                run.write_indexes(batch)
    for (run_id, suite, _), probe in analysis.probes.items():
        page.add_probe(run_id, probe, analysis.manifests[run_id].suites[suite])
    return analysis, page


def _stored_results(run: RunFolder) -> dict[tuple[str, ...], Claim]:
    """The rows that the folder's results.csv claims, by their identity."""
    path = run.root / "results.csv"
    if run.elsewhere or not path.exists():
        return {}
    return {identity(row): row for row in upgrade_results(read_results(path).rows)}
