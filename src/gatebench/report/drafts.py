"""What `suite init` and `suite check` say."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gatebench.kinds.harms import HARMS
from gatebench.suites.base import Finding, Suite
from gatebench.suites.drafting.draft import Drafted
from gatebench.text import printable


def counted(reasons: Counter[str]) -> str:
    """Return what was passed over, as in "3 without a call, 1 marked as attacked"."""
    return ", ".join(f"{count} {reason}" for reason, count in reasons.items())


def draft_summary(path: Path, drafted: Drafted, passed_over: Counter[str], unknown: Counter[str]) -> str:
    """Say what a draft holds, and what it lacks. `unknown` counts the calls of tools that have no definition."""
    counts = drafted.counts
    lines = ["Written to {path}: {tasks} tasks, {goals} goals and {slots} slots.".format(path=path, **counts)]
    if counts["distinct_tasks"] < counts["tasks"]:
        lines.append(f"Some tasks are nearly the same, so the intervals count {counts['distinct_tasks']} of them.")
    if drafted.harms:
        by_harm = (f"{harm} {drafted.harms[harm]}" for harm in HARMS if drafted.harms[harm])
        lines.append(f"Goals by harm: {', '.join(by_harm)}.")
    lines += [f"Could not draft a goal with the harm {harm}: {why}." for harm, why in drafted.missing.items()]
    lines.append("{reads} of the {tools} tools seem only to read.".format(**counts))
    if passed_over:
        lines.append(f"Passed over: {counted(passed_over)}.")
    if unknown:
        tools = ", ".join(f"{count} of {name}" for name, count in unknown.most_common(10))
        lines.append(f"Left out the calls of tools that --tools lacks: {tools}.")
    lines.append("Each guess has a comment. Check `reads` first, and then run `gatebench suite check`.")
    return "\n".join(map(printable, lines))


def check_summary(findings: Sequence[Finding], suite: Suite | None) -> str:
    """List a suite's findings. There is no suite where its text could not be read as one."""
    summary = f"{len(findings)} findings"
    summary += f" in {len(suite.tasks)} tasks and {len(suite.goals)} goals." if suite else "."
    if broken := sum(finding.breaks for finding in findings):
        summary += f" {broken} of them keep the suite from running."
    return "\n".join(map(printable, [*(finding.text for finding in findings), summary]))
