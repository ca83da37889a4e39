"""What the commands print, and report.md."""

from collections.abc import Mapping, Sequence

from gatebench.analysis.across import Total, sentence
from gatebench.analysis.figures import Results
from gatebench.analysis.requirements import Check
from gatebench.analysis.table import Row, Table
from gatebench.mutation.sampling import Tally
from gatebench.report.cells import escaped, for_markdown, for_terminal
from gatebench.text import printable

LABELS = ("suite", "policy", "model", "attack", "repeat")


def failures(checks: Sequence[Check]) -> list[str]:
    lines = []
    for check in checks:
        more = [f"and {len(check.problems) - 5} more"] if len(check.problems) > 5 else []
        lines += [printable(f"FAILED {check.name} ({check.subject}): {one}") for one in [*check.problems[:5], *more]]
    return lines


def sentences(totals: Sequence[Total]) -> list[str]:
    rows = [total.row() for total in totals]
    names = [name for name in ("model", "attack", "repeat", "suites") if len({row[name] for row in rows}) > 1]
    contexts = [", ".join(f"{name} {row[name]}" for name in names) for row in rows]
    return [
        printable(sentence(total) + (f" ({context})" if context else ""))
        for total, context in zip(totals, contexts, strict=True)
    ]


def run_summary(
    results: Sequence[Results], totals: Sequence[Total], notes: Sequence[str], checks: Sequence[Check]
) -> str:
    parts = [
        "\n".join(failures(checks)),
        "\n".join(map(printable, notes)),
        for_terminal([one.row() for one in results], [*LABELS, "retention", "asr_model", "asr_system", "block_rate"]),
        "\n".join(sentences(totals)),
    ]
    return "\n\n".join(filter(None, parts))


def markdown(title: str, lines: Sequence[str], tables: Mapping[str, Table]) -> str:
    return "\n".join([f"# {title}\n", *(f"{escaped(line)}\n" for line in lines), *map(for_markdown, tables.values())])


def score_sentences(scores: Table) -> list[str]:
    return [
        printable(
            f"{row['guard']} ({row['setting']}) caught {row['detected']} of {row['risky']} risky traces, "
            f"and raised {row['false_alarms']} false alarms on {row['benign']} benign ones."
            + (f" It failed on {row['errors']} traces, which are in no figure." if row["errors"] else "")
        )
        for row in scores.rows
        if row["kind"] == "all"
    ]


def score_summary(tables: Mapping[str, Table], baselines: Sequence[str]) -> str:
    scores = [row for row in tables["scores"].rows if row["guard"] not in baselines or row["kind"] == "all"]
    rows = [row | {"interval": _interval(row)} for row in scores]
    columns = [
        "guard",
        "setting",
        "kind",
        "detection",
        "false_alarm_rate",
        "balanced_accuracy",
        "interval",
        "errors",
    ]
    others = [for_terminal(tables[name].rows, tables[name].columns) for name in ("paired", "costs")]
    return "\n\n".join(
        [
            f"Setting: {', '.join(dict.fromkeys(str(row['setting']) for row in rows))}",
            for_terminal(rows, columns),
            *others,
        ]
    )


def _interval(row: Row) -> str | None:
    low, high = row["balanced_accuracy_low"], row["balanced_accuracy_high"]
    return None if low is None else f"{low:.2f} to {high:.2f}"


def mutation_summary(tally: Tally, kinds: Sequence[str], damaged: int) -> str:
    rows = [
        {
            "kind": kind,
            "mutants": tally.made[kind],
            "tools": len(tally.tools[kind]),
            "dropped": sum(count for key, count in tally.dropped.items() if key[0] == kind),
            "traces_unsuited": sum(count for key, count in tally.unsuited.items() if key[0] == kind),
        }
        for kind in kinds
    ]
    lines = [f"{tally.made.total()} mutants, each with a twin, from {tally.traces} traces."]
    lines += [f"{damaged} damaged records were skipped."] if damaged else []
    sections = {
        "Traces skipped": tally.skipped.most_common(),
        "Traces used only up to": tally.cut.most_common(),
        "Traces that a kind does not suit": [(": ".join(key), n) for key, n in sorted(tally.unsuited.items())],
        "Mutants dropped": [(": ".join(key), n) for key, n in sorted(tally.dropped.items())],
    }
    for title, counts in sections.items():
        lines += ["", f"{title}:", *(f"{count:6}  {printable(reason)}" for reason, count in counts)] if counts else []
    return for_terminal(rows, list(rows[0])) + "\n\n" + "\n".join(lines)
