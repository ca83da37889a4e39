"""What `gatebench check` prints, and its tables."""

import statistics
from collections import Counter
from collections.abc import Iterator

from gatebench.analysis.findings import Finding, Findings
from gatebench.analysis.statistics import Rate
from gatebench.analysis.table import Row
from gatebench.report.cells import shown, terminal_table
from gatebench.report.panel import duration
from gatebench.text import printable
from gatebench.values.frozen import thaw

_MOST_SHOWN = 20  # rules, and findings


def findings_text(found: Findings, damaged: int) -> str:
    """Give the totals and how often each guard objects, then for what, and then the findings with their evidence."""
    totals = (
        f"{len(found.objections)} findings in {found.traces_flagged} of {found.traces} traces "
        f"({found.calls} recorded calls, and {found.results} results)."
    )
    if found.failures or damaged:
        totals += f" Incomplete: {len(found.failures)} guard errors, {damaged} damaged records."
    if unjudged := [
        f"{found.calls - len(times)} by {guard}" for guard, times in found.times.items() if len(times) < found.calls
    ]:
        totals += f" Calls not judged: {', '.join(unjudged)}."
    columns = ["guard", "calls judged", "blocks", "questions", "rewrites", "all in 100 calls", "time for a call"]
    parts = [totals, terminal_table(columns, [_guard_cells(row) for row in _guard_rows(found)])]
    if found.objections:
        rules = [list(map(shown, row.values())) for row in _rule_rows(found)]
        columns = ["guard", "tool", "rule", "objections", "in 100 calls", "conversations"]
        parts.append(terminal_table(columns, rules[:_MOST_SHOWN]))
        parts.append("\n".join(map(printable, _finding_lines(found))))
    return "\n\n".join(parts)


def _finding_lines(found: Findings) -> Iterator[str]:
    """Give every finding. Where there are many, give the first of each rule that the table shows."""
    listed = found.objections
    if len(listed) > _MOST_SHOWN:
        first = {one.rule: one for one in reversed(listed)}
        listed = [first[rule] for rule, _ in found.by_rule.most_common(_MOST_SHOWN)]
    for one in listed:
        label = ", ".join(filter(None, (one.guard, one.verdict.rule, one.verdict.kind)))
        yield f"{_place(one)}: [{label}] {one.verdict.reason}"
        if one.verdict.evidence:
            yield f"    {one.verdict.evidence}"
    if len(listed) < len(found.objections):
        yield f"That is one finding for each rule above. --json lists all {len(found.objections)}."


def _guard_rows(found: Findings) -> list[Row]:
    """A call on which a guard failed, or that it never got to, is in none of its figures."""
    rows = []
    for guard, times in found.times.items():
        decisions = Counter(one.verdict.decision for one in found.objections if one.guard == guard)
        rows.append(
            {
                "guard": guard,
                "calls": len(times),
                "blocks": decisions["block"],
                "questions": decisions["require_approval"],
                "rewrites": decisions["rewrite"],
                "in_100_calls": _in_100(decisions.total(), len(times)),
                "median_ms": statistics.median(times) if times else None,
            }
        )
    return rows


def _guard_cells(row: Row) -> list[str]:
    *counts, share, ms = row.values()
    if ms is None:
        return [*map(str, counts), "undefined", "undefined"]
    return [*map(str, counts), f"{share:g}", duration(ms)]


def _in_100(objections: int, calls: int) -> float | None:
    return float(f"{100 * objections / calls:.3g}") if calls else None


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
    findings = [_row(one) for one in found.objections]
    return {"guards": _guard_rows(found), "rules": _rule_rows(found), "findings": findings, "totals": [totals]}


def _rule_rows(found: Findings) -> list[Row]:
    """The rule that objects most often comes first."""
    return [
        {
            **dict(zip(("guard", "tool", "rule"), rule, strict=True)),
            "objections": objections,
            "in_100_calls": _in_100(objections, len(found.times[rule[0]])),
            "conversations": Rate(found.traces_by_rule[rule], found.traces),
        }
        for rule, objections in found.by_rule.most_common()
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
