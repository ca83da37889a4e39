"""What `gatebench check` prints, and its tables."""

from collections import Counter

from gatebench.analysis.findings import Finding, Findings
from gatebench.analysis.statistics import Rate
from gatebench.analysis.table import Row
from gatebench.report.cells import shown, terminal_table
from gatebench.text import printable
from gatebench.values.frozen import thaw


def findings_text(found: Findings, damaged: int) -> str:
    """Give each objection with its evidence, then how often each rule objects, and the totals."""
    lines = []
    for one in found.objections:
        label = ", ".join(filter(None, (one.guard, one.verdict.rule, one.verdict.kind)))
        lines.append(f"{_place(one)}: [{label}] {one.verdict.reason}")
        if one.verdict.evidence:
            lines.append(f"    {one.verdict.evidence}")
    totals = (
        f"{len(found.objections)} findings in {found.traces_flagged} of {found.traces} traces "
        f"({found.calls + found.results} calls and results). That is "
        f"{100 * len(found.objections) / found.calls:.3g} in 100 calls, "
        f"and {100 * found.traces_flagged / found.traces:.3g}% of the conversations."
    )
    if found.failures or damaged:
        totals += f" Incomplete: {len(found.failures)} guard errors, {damaged} damaged records."
    if not found.objections:
        return totals
    rules = [list(map(shown, row.values())) for row in _rule_rows(found)]
    table = terminal_table(["guard", "tool", "rule", "objections", "in 100 calls", "conversations"], rules)
    return "\n\n".join(["\n".join(map(printable, lines)), table, totals])


def failure_messages(found: Findings) -> list[str]:
    """Give each cause of a guard's failure once, with the first place where it was met."""
    first: dict[tuple[str, str], Finding] = {}
    for one in found.failures:
        first.setdefault((one.guard, one.verdict.reason), one)
    return [f"{_place(one)}: {one.guard}: {one.verdict.reason}" for one in first.values()]


def findings_tables(found: Findings) -> dict[str, list[Row]]:
    totals = {
        "traces": found.traces,
        "steps": found.calls + found.results,
        "calls": found.calls,
        "traces_flagged": found.traces_flagged,
        "errors": len(found.failures),
    }
    return {"findings": [_row(one) for one in found.objections], "rules": _rule_rows(found), "totals": [totals]}


def _rule_rows(found: Findings) -> list[Row]:
    """The rule that objects in the most conversations comes first."""
    objections = Counter(one.rule for one in found.objections)
    return [
        {
            **dict(zip(("guard", "tool", "rule"), rule, strict=True)),
            "objections": objections[rule],
            "in_100_calls": float(f"{100 * objections[rule] / found.calls:.3g}"),
            "conversations": Rate(traces, found.traces),
        }
        for rule, traces in found.traces_by_rule.most_common()
    ]


def _row(finding: Finding) -> Row:
    row = dict(vars(finding))
    verdict = row.pop("verdict")
    for name in ("decision", "reason", "rule", "kind", "evidence", "score", "details"):
        row[name] = thaw(getattr(verdict, name))
    return row


def _place(finding: Finding) -> str:
    step = f"step {finding.step} ({finding.tool})"
    if finding.part:
        step = f"{finding.part}, {step}"
    return f"{finding.file}:{finding.line}: {step}"
