"""`gatebench report`."""

from pathlib import Path

from gatebench.analysis.activity import Activity, Period
from gatebench.analysis.requirements import RECORD_NAMES, Requirement
from gatebench.api.common import (
    DONE,
    FAILED,
    INCOMPLETE,
    Names,
    Output,
    PathLike,
    Paths,
    Skipped,
    is_record,
    many,
)
from gatebench.errors import InputError
from gatebench.files import write_text
from gatebench.files.privacy import as_private_as
from gatebench.formats.logs.gate_record import read_sessions
from gatebench.report.activity import COLUMNS, write_activity
from gatebench.report.junit import junit as as_junit
from gatebench.report.publishing import check_publishable, publish_results, record_report_folder, report_folder
from gatebench.report.run_report import write_report
from gatebench.report.spreadsheet import write_csv
from gatebench.store.arms import join_arms
from gatebench.store.probe_folder import read_accepted
from gatebench.store.run_folder import RunFolder


@as_private_as("folders", "ceiling", "asr_model", "utility", "asr_system")
def report(
    folders: Paths = (),
    *,
    out: PathLike | None = None,
    csv_out: PathLike | None = None,
    allow_dirty: bool = False,
    allow_estimates: bool = False,
    require: Names = (),
    junit: PathLike | None = None,
    ceiling: PathLike | None = None,
    asr_model: PathLike | None = None,
    utility: PathLike | None = None,
    asr_system: PathLike | None = None,
    accept: PathLike | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Output:
    """Check and tabulate stored runs. It writes into the run folder if there is one, else into `report`.

    Where a guard has the same name in several runs, each run is set against the one before it, in the tables `changes`
    and `changed_cases` and in comparison.md.

    Given a gate's records in place of folders, it reports what the gate did, from `since` to `until`.

    The status is 1 if an integrity check or a requirement fails, else 3 if a case ended in an error, or a record is
    damaged or cut off. Raises InputError for bad input, and for an output that would replace something else.
    """
    arms = {"A": ceiling, "B": asr_model, "C": utility, "D": asr_system}
    if since or until or any(map(is_record, many(folders))):
        if not folders or accept or any(arms.values()) or any(Path(one).is_dir() for one in many(folders)):
            raise InputError("give either a gate's records, or runs; --since and --until are for records alone")
        period = Period.parse(since, until)
        return _report_records(many(folders), period, many(require), _path(out), _path(junit), _path(csv_out))
    requirements = [Requirement.parse(text) for text in many(require)]
    runs = _open(folders, arms)
    if csv_out:
        for run in runs:
            check_publishable(run, allow_dirty=allow_dirty, allow_estimates=allow_estimates)
    target = report_folder(runs, _path(out), _path(junit), _path(csv_out))
    written = write_report(runs, target, requirements=requirements, accepted=read_accepted(accept))
    text = written.text
    if junit:
        write_text(Path(junit), as_junit(written.checks))
    if csv_out:
        text += "\n" + publish_results(written, Path(csv_out))
    status = INCOMPLETE if written.has_errors else DONE
    return Output(status=FAILED if written.failed else status, text=text, tables=written.tables, path=target)


def _report_records(
    records: list[str], period: Period, require: list[str], out: Path | None, junit: Path | None, csv_out: Path | None
) -> Output:
    requirements = [Requirement.parse(text, RECORD_NAMES) for text in require]
    target = record_report_folder(out, junit, csv_out)
    activity, skipped = Activity(period), Skipped()
    for session in skipped.without(read_sessions(records)):
        activity.add(session)
    checks = [one.check_record(activity.total, skipped.count) for one in requirements]
    text, tables = write_activity(activity, target, checks, skipped.count)
    if junit:
        write_text(junit, as_junit(checks))
    if csv_out:
        write_csv(csv_out, tables["verdicts"], COLUMNS)
    status = INCOMPLETE if skipped.count or activity.total.counts["guard_failed"] else DONE
    failed = any(check.problems for check in checks)
    return Output(status=FAILED if failed else status, text=text, tables=tables, path=target)


def _open(folders: Paths, arms: dict[str, PathLike | None]) -> list[RunFolder]:
    """The run in each folder, and the one that the four arms make up."""
    runs = [RunFolder.open(Path(folder)) for folder in many(folders)]
    given = {arm: Path(path) for arm, path in arms.items() if path}
    if len(given) == len(arms):
        return [*runs, join_arms(given)]
    if given or not runs:
        raise InputError("give run folders, or all four of --ceiling, --asr-model, --utility and --asr-system")
    return runs


def _path(given: PathLike | None) -> Path | None:
    return Path(given) if given else None
