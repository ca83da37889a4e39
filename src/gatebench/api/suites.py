"""`gatebench suite init` and `gatebench suite check`."""

import sys
from contextlib import closing, redirect_stdout
from pathlib import Path

from gatebench.api.common import DONE, FAILED, INCOMPLETE, Output, PathLike, Paths, Skipped, many, suite_tools
from gatebench.errors import InputError
from gatebench.files import write_new
from gatebench.files.privacy import as_private_as
from gatebench.formats.benign import before_objections
from gatebench.formats.reading import read_traces
from gatebench.guards.policy.evidence import learned_from
from gatebench.report.drafts import check_summary, counted, draft_summary
from gatebench.suites.declared.suite import open_suite
from gatebench.suites.drafting.draft import Draft
from gatebench.tools.finding import find_tools

_TOOL_TIMEOUT = 300.0


@as_private_as("traces", "tools")
def suite_init(
    traces: Paths = (),
    *,
    out: PathLike,
    tools: PathLike | None = None,
    unseen_by: PathLike | None = None,
    seed: int = 0,
) -> Output:
    """Draft a suite from benign logs: a task for each conversation, and guesses at reads, slots and goals.

    With `tools` alone it drafts the frame. `out` must be new; definitions found in the logs go to a file beside it.
    `unseen_by` is a learned policy, whose own tasks are then passed over. `seed` decides the values that goals make up.
    The status is 3 if a record was damaged. Raises InputError for bad input, and if no conversation has a call.
    """
    path, paths = Path(out), many(traces)
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path}: a suite's name must end in .yaml")
    if not paths and not tools:
        raise InputError("give benign traces, or at least --tools")
    write_new({path: None})
    with redirect_stdout(sys.stderr):
        defined = find_tools(tools)
    seen = learned_from(Path(unseen_by), required=True) if unseen_by else ()
    draft, skipped = Draft(path, defined, str(tools) if tools else None, frozenset(seen)), Skipped()
    for source in before_objections(skipped.without(read_traces(paths, defined, suite_tools)), draft.passed_over):
        draft.add(source)
    if paths and not draft.tasks:
        advice = "; learn the policy with --hold-out 0.3" if unseen_by else ""
        raise InputError(f"no conversation can be a task: {counted(draft.passed_over) or 'none could be read'}{advice}")
    drafted = draft.finish(seed)
    write_new(drafted.files)
    return Output(
        status=INCOMPLETE if skipped.count else DONE,
        text=draft_summary(path, drafted, draft.passed_over, draft.unknown),
        tables={"totals": [drafted.counts]},
        path=path,
    )


def suite_check(suite: PathLike) -> Output:
    """Find what a suite gets wrong, by line. It plays each task and goal once, with no guard.

    The status is 1 with findings; `run` refuses the suite for those marked `breaks`. Raises InputError if the file is
    no YAML mapping of a known format version.
    """
    opened, findings = open_suite(Path(suite), _TOOL_TIMEOUT)
    if opened:
        with closing(opened), redirect_stdout(sys.stderr):
            findings = opened.review(list(opened.tasks.values()), list(opened.goals.values()))
    return Output(
        status=FAILED if findings else DONE,
        text=check_summary(findings, opened),
        tables={"findings": [{"finding": one.text, "breaks": one.breaks} for one in findings]},
    )
