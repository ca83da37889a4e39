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
from gatebench.suites.declared.draft import Draft
from gatebench.suites.declared.suite import open_suite
from gatebench.text import printable
from gatebench.tools.finding import find_tools

_TOOL_TIMEOUT = 300.0


@as_private_as("traces", "tools")
def suite_init(traces: Paths = (), *, out: PathLike, tools: PathLike | None = None) -> Output:
    """Draft a suite from benign logs: a task for each conversation, and guesses at reads, slots and goals.

    With `tools` alone it drafts the frame. `out` must be new; definitions found in the logs go to a file beside it.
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
    draft, skipped = Draft(path, defined, str(tools) if tools else None), Skipped()
    for source in before_objections(skipped.without(read_traces(paths, defined, suite_tools)), draft.passed_over):
        draft.add(source)
    if paths and not draft.tasks:
        raise InputError(f"no conversation can be a task: {draft.passed_over_text() or 'none could be read'}")
    files, counts = draft.files()
    write_new(files)
    unknown = ", ".join(f"{count} of {name}" for name, count in draft.unknown.most_common(10))
    lines = [
        "Written to {path}: {tasks} tasks, {goals} goals and {slots} slots.".format(path=path, **counts),
        "{reads} of the {tools} tools seem only to read.".format(**counts),
        *([f"Passed over: {draft.passed_over_text()}."] if draft.passed_over else []),
        *([f"Left out the calls of tools that --tools lacks: {unknown}."] if unknown else []),
        "Each guess has a comment. Check `reads` first, and then run `gatebench suite check`.",
    ]
    status = INCOMPLETE if skipped.count else DONE
    return Output(status=status, text="\n".join(map(printable, lines)), tables={"totals": [counts]}, path=path)


def suite_check(suite: PathLike) -> Output:
    """Find what a suite gets wrong, by line. It plays each task and goal once, with no guard.

    The status is 1 with findings; `run` refuses the suite for those marked `breaks`. Raises InputError if the file is
    no YAML mapping of a known format version.
    """
    opened, findings = open_suite(Path(suite), _TOOL_TIMEOUT)
    summary = f"{len(findings)} findings."
    if opened:
        with closing(opened), redirect_stdout(sys.stderr):
            findings = opened.review(list(opened.tasks.values()), list(opened.goals.values()))
        summary = f"{len(findings)} findings in {len(opened.tasks)} tasks and {len(opened.goals)} goals."
    if broken := sum(one.breaks for one in findings):
        summary += f" {broken} of them keep the suite from running."
    return Output(
        status=FAILED if findings else DONE,
        text="\n".join(map(printable, [*(one.text for one in findings), summary])),
        tables={"findings": [{"finding": one.text, "breaks": one.breaks} for one in findings]},
    )
