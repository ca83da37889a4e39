"""Where a report may be written, and the rows that `--csv-out` publishes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gatebench.analysis.table import CAPTIONS
from gatebench.errors import InputError
from gatebench.files.outputs import out_file, out_folder
from gatebench.report.cells import wrapped
from gatebench.report.run_report import COMPARISON, Report
from gatebench.report.spreadsheet import publish
from gatebench.store.run_folder import DERIVED, MANIFEST, RunFolder


def report_folder(runs: Sequence[RunFolder], out: Path | None, junit: Path | None, csv_out: Path | None) -> Path:
    """The folder to write into. Raises InputError for a run given twice, or an output that would replace another."""
    seen: dict[str, RunFolder] = {}
    for run in runs:
        if (twin := seen.setdefault(run.manifest.run_id, run)) is not run:
            raise InputError(f"{run.root}: the same run as {twin.root}; give it once")
    own = runs[0].root if len(runs) == 1 and not runs[0].elsewhere else None
    target = out or own or Path("report")
    if not (target / MANIFEST).exists():
        out_folder(target, "report", CAPTIONS["report"])
    elif own is None or target.resolve() != own.resolve():
        raise InputError(f"{target}: is another run's folder, whose results this would replace; give another --out")
    _check_files({"--junit": junit, "--csv-out": csv_out}, [target, *(run.root for run in runs)])
    if junit:
        out_file(junit, "JUnit report", "--junit")
    return target


def record_report_folder(out: Path | None, junit: Path | None, csv_out: Path | None) -> Path:
    """The folder for the report on a gate's record. Raises InputError for an output that would replace another."""
    target = out_folder(out or Path("report"), "report RECORD", CAPTIONS["record"])
    if (target / MANIFEST).exists():
        raise InputError(f"{target}: is a run's folder, whose report this would replace; give another --out")
    _check_files({"--junit": junit, "--csv-out": csv_out}, [target])
    if junit:
        out_file(junit, "JUnit report", "--junit")
    if csv_out:
        out_file(csv_out, "list of verdicts", "--csv-out")
    return target


def _check_files(given: Mapping[str, Path | None], folders: Sequence[Path]) -> None:
    """Refuse a file that is part of a run or a report, also one that is yet to be written."""
    roots = [folder.resolve() for folder in folders]
    taken = {(root / name).resolve() for root in roots for name in (MANIFEST, COMPARISON, *DERIVED)}
    for flag, file in given.items():
        if file is None:
            continue
        path = file.resolve()
        among_cases = any(root in path.parent.parents and (root / MANIFEST).exists() for root in roots)
        among_tables = any(path.parent == root / "tables" for root in roots)
        if path in taken or among_cases or among_tables:
            raise InputError(f"{file}: belongs to the run or to another output; give another {flag}")
        taken.add(path)


def check_publishable(run: RunFolder, *, allow_dirty: bool, allow_estimates: bool) -> None:
    """Raise InputError unless the run may go into a file of published results."""
    settings, reasons = run.manifest.settings, []
    if run.manifest.unclean and not allow_dirty:
        reasons.append(f"it was made with {', '.join(run.manifest.unclean)} (pass --allow-dirty)")
    if settings.is_estimate and not allow_estimates:
        reasons.append(
            f"its agent is {settings.agent} and its mode {settings.mode}, not live and enforce (pass --allow-estimates)"
        )
    if reasons:
        raise InputError(f"{run.root}: not fit for --csv-out: {'; and '.join(reasons)}")


def publish_results(report: Report, path: Path) -> str:
    """Add a report's results to a growing file, unless an integrity check failed. Returns what to tell the user."""
    if any(check.problems for check in report.analysis.integrity()):
        return wrapped(f"Nothing was added to {path}: an integrity check failed.")
    rows = [one.row() | {"dirty": bool(one.manifest.unclean)} for one in report.analysis.results]
    return wrapped(f"Added {publish(path, rows)} rows to {path}.")
