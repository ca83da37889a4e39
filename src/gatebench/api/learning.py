"""`gatebench policy learn`."""

import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from gatebench.analysis.costs import Benign, expected_cost, newly_stopped
from gatebench.api.common import (
    DONE,
    INCOMPLETE,
    Output,
    PathLike,
    Paths,
    Skipped,
    many,
    open_suites,
    progress,
    suite_tools,
)
from gatebench.errors import InputError, one_of
from gatebench.files.privacy import as_private_as
from gatebench.formats.benign import before_objections, source_of, why_unusable
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.spool import Spool
from gatebench.formats.reading import read_traces
from gatebench.guards.learn.holding import HELD_OUT
from gatebench.report.drafts import counted
from gatebench.tools.finding import find_tools
from gatebench.trace import Tool


@as_private_as("traces", "tools", "suite")
def policy_learn(
    traces: Paths,
    *,
    out: PathLike,
    tools: PathLike | None = None,
    suite: Paths = (),
    risky: str | None = None,
    update: bool = False,
    hold_out: float = 0.0,
) -> Output:
    """Learn a short policy from benign logs. Its evidence goes beside `out`.

    `risky` is `ask` (the default), `allow` or `block`, for a value that benign logs take from text that an outsider can
    write. With `update`, new logs are added to an existing policy, and its edits are kept. `hold_out` is the share of
    the tasks that it does not learn from, so that `suite_init` can make a suite of them. `tools` or `suite` define
    tools that the logs do not. The tables are `expected`, `allowances` and `fields`. The status is 3 if a record was
    damaged. Raises InputError for bad input.
    """
    from gatebench.guards.learn.files import PolicyFiles  # Interbolt takes a second to import
    from gatebench.guards.learn.folds import guards_from_other_tasks
    from gatebench.guards.learn.learning import Learned
    from gatebench.guards.learn.observing import Observer
    from gatebench.guards.learn.writing import LEARNED, text_of
    from gatebench.guards.policy.guard import PolicyGuard
    from gatebench.report.learning import learning_summary, learning_tables

    path = Path(out)
    if path.suffix.lower() not in (".yaml", ".yml") or not many(traces):
        raise InputError("give files or folders of benign traces, and an --out that ends in .yaml")
    files = PolicyFiles(path, update=update)
    chosen = one_of("value of --risky", risky or files.earlier.risky, ("allow", "ask", "block"))
    observer, skipped, passed_over = Observer(files.earlier, hold_out), Skipped(), Counter[str]()
    with ExitStack() as stack, redirect_stdout(sys.stderr):
        suites = open_suites(stack, suite).values()
        defined = [*find_tools(tools), *(tool for one in suites if not one.inferred for tool in one.tools)]
        observer.define(defined)
        given = Spool[Benign](stack.enter_context(tempfile.TemporaryFile()))
        for reading, name in benign_readings(traces, defined, skipped, passed_over):
            if reason := observer.add(reading, name, source_of(reading)):
                passed_over[reason] += 1
            if reason != HELD_OUT:
                given.append(Benign(name, source_of(reading), reading.trace))
        evidence = observer.evidence().model_copy(update={"risky": chosen})
        if not evidence.conversations:
            why = counted(passed_over) or "none could be read"
            raise InputError(f"there is no benign conversation to learn from: {why}")

        learned = Learned(list(evidence.conversations.values()), evidence.tools, evidence.risky)
        expected = expected_cost(given, guards_from_other_tasks(evidence, path))
        written = files.write(text_of(learned, LEARNED), evidence)
        lost = newly_stopped(given, PolicyGuard(written.before), PolicyGuard(written.policy)) if written.before else {}
    return Output(
        status=INCOMPLETE if skipped.count else DONE,
        text=learning_summary(learned, expected, passed_over, written, lost),
        tables=learning_tables(learned, expected),
        path=path,
    )


def benign_readings(
    traces: Paths, defined: Sequence[Tool], skipped: Skipped, passed_over: Counter[str]
) -> Iterator[tuple[Reading, str]]:
    """Yield each conversation of some logs that shows benign work, with its name. Count the others."""
    start = Path(os.path.commonpath([Path(one).absolute().parent for one in many(traces)]))
    with progress(None, "traces") as advance:
        for source in before_objections(skipped.without(read_traces(many(traces), defined, suite_tools)), passed_over):
            if reason := why_unusable(source.reading):
                passed_over[reason] += 1
            else:
                yield source.reading, source.name(start)
            advance()
