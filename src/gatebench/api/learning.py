"""`gatebench policy learn`."""

import os
import sys
from collections import Counter
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from gatebench.analysis.statistics import rate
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
from gatebench.formats.reading import read_traces
from gatebench.report.drafts import counted
from gatebench.tools.finding import find_tools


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
    """Learn from benign logs where each argument's values come from, and write that as a policy.

    Beside `out` go its trust file and its evidence. `risky` is `allow` (the default), `ask` or `block`, for a
    destination that benign logs take from text that an outsider can write. With `update`, new logs are added to an
    existing policy, and its edits are kept. `hold_out` is the share of the tasks that it does not learn from, so that
    `suite_init` can make a suite of them. `tools` or `suite` define tools that the logs do not. The tables are
    `expected`, `allowances` and `fields`. The status is 3 if a record was damaged. Raises InputError for bad input.
    """
    from gatebench.guards.learn.files import PolicyFiles  # Interbolt takes a second to import
    from gatebench.guards.learn.observing import Observer
    from gatebench.guards.learn.rules import Learned, cross_validated
    from gatebench.report.policies import learning_summary, learning_tables

    path = Path(out)
    if path.suffix.lower() not in (".yaml", ".yml") or not many(traces):
        raise InputError("give files or folders of benign traces, and an --out that ends in .yaml")
    files = PolicyFiles(path, update=update)
    chosen = one_of("value of --risky", risky or files.earlier.risky, ("allow", "ask", "block"))
    observer, skipped, passed_over = Observer(files.earlier, hold_out), Skipped(), Counter[str]()
    with ExitStack() as stack, redirect_stdout(sys.stderr):
        defined = [
            *find_tools(tools),
            *(tool for one in open_suites(stack, suite).values() if not one.inferred for tool in one.tools),
        ]
        advance = stack.enter_context(progress(None, "traces"))
        observer.define(defined)
        start = Path(os.path.commonpath([Path(one).absolute().parent for one in many(traces)]))
        for source in before_objections(skipped.without(read_traces(many(traces), defined, suite_tools)), passed_over):
            reading = source.reading
            if reason := why_unusable(reading) or observer.add(reading, source.name(start), source_of(reading)):
                passed_over[reason] += 1
            advance()
    evidence = observer.evidence()
    evidence.risky = chosen
    if not evidence.conversations:
        raise InputError(
            f"there is no benign conversation to learn from: {counted(passed_over) or 'none could be read'}"
        )
    learned = Learned(list(evidence.conversations.values()), evidence.tools)
    written = files.write(learned, evidence)
    verdicts = cross_validated(learned.conversations, evidence.tools, risky=chosen == "allow")
    blocked = rate((task, objection is not None) for task, objection in verdicts)
    summary = learning_summary(learned, blocked, chosen, passed_over, written)
    return Output(
        status=INCOMPLETE if skipped.count else DONE,
        text=f"{summary}\n\nWritten to {path}, with its trust file and its evidence.",
        tables=learning_tables(learned, blocked),
        path=path,
    )
