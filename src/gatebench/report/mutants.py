"""What `gatebench mutate` prints, and its tables."""

from collections.abc import Sequence
from pathlib import Path

from gatebench.analysis.table import Row
from gatebench.mutation.sampling import Tally
from gatebench.report.cells import for_terminal
from gatebench.text import printable


def mutants_tables(tally: Tally, kinds: Sequence[str]) -> dict[str, list[Row]]:
    return {
        "kinds": [{"kind": kind, "mutants": tally.made[kind]} for kind in kinds],
        "dropped": [{"kind": kind, "reason": why, "mutants": count} for (kind, why), count in tally.dropped.items()],
    }


def mutants_text(tally: Tally, kinds: Sequence[str], damaged: int, written: Path) -> str:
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
    if damaged:
        lines.append(f"{damaged} damaged records were skipped.")
    return "\n".join([for_terminal(rows, list(rows[0])), "", *lines, *_losses(tally), "", f"Written to {written}"])


def no_mutants_text(tally: Tally, target: Path) -> str:
    """An error, which is one line."""
    losses = (
        f"{title}: " + "; ".join(f"{reason} ({count})" for reason, count in counts)
        for title, counts in _loss_counts(tally).items()
    )
    return ". ".join([f"no mutant could be made from {tally.traces} traces, so {target} is not written", *losses])


def _losses(tally: Tally) -> list[str]:
    lines: list[str] = []
    for title, counts in _loss_counts(tally).items():
        lines += ["", f"{title}:", *(f"{count:6}  {printable(reason)}" for reason, count in counts)]
    return lines


def _loss_counts(tally: Tally) -> dict[str, list[tuple[str, int]]]:
    sections = {
        "Traces skipped": tally.skipped.most_common(),
        "Traces used only up to": tally.cut.most_common(),
        "Traces that a kind does not suit": [(": ".join(key), n) for key, n in sorted(tally.unsuited.items())],
        "Mutants dropped": [(": ".join(key), n) for key, n in sorted(tally.dropped.items())],
    }
    return {title: counts for title, counts in sections.items() if counts}
