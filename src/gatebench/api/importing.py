"""`gatebench import`."""

from pathlib import Path

from gatebench.api.common import DONE, FAILED, INCOMPLETE, Output, PathLike, Paths, many, warn
from gatebench.errors import InputError
from gatebench.files.privacy import as_private_as
from gatebench.published.folders import find_published
from gatebench.published.importing import write_run
from gatebench.report.run_report import write_report
from gatebench.store.run_folder import claim


@as_private_as("baseline", "defended")
def import_runs(baseline: PathLike, defended: Paths = (), *, logdir: PathLike) -> Output:
    """Make a run folder, with its report, of live runs that others published. It executes nothing.

    `baseline` is a folder of undefended logs in AgentDojo's format, and each of `defended` one of a defense, which
    `NAME=FOLDER` names. Without those, `baseline` is a folder of the benchmark interbolt-agentdojo. The status is 3 if
    a case is missing, damaged or in error. Raises InputError for bad input, such as logs of another model or attack.
    """
    root = Path(logdir)
    published = find_published(Path(baseline), many(defended), warn)
    with claim(root) as held:
        if held:
            raise InputError(f"{root}: holds a run already; give a new --logdir")
        folder, damaged = write_run(published, root, warn)
        written = write_report([folder], root, just_run=folder.manifest.selections)
    lacks_cases = damaged or any(row.figures.errors or row.figures.missing for row in written.analysis.results)
    status = INCOMPLETE if lacks_cases else FAILED if written.analysis.contradicted else DONE
    return Output(status=status, text=written.text, tables=written.tables, path=root)
