"""One table and one plot of published rows and one's own, in which each row says what kind of evidence it is."""

from collections.abc import Iterator, Sequence
from typing import Any

from gatebench.analysis.beside import Beside, Shared
from gatebench.analysis.overview import Setup
from gatebench.analysis.statistics import Rate
from gatebench.analysis.table import Row
from gatebench.report.panel import Cell, Panel, Phrase, plural, say, words


def beside_panels(found: Sequence[Beside]) -> list[Panel]:
    return [
        Panel(
            f"Side by side, on the cases that all of these runs have. Attack: {one.attack}.",
            "guard",
            words("beside_columns"),
            [(row.line.name, _cells(row)) for row in one.rows],
            list(_sentences(one)),
            _plot(one.rows),
        )
        for one in found
    ]


def beside_rows(found: Sequence[Beside]) -> Iterator[Row]:
    """Yield the rows of the table `side_by_side`."""
    for one in found:
        for row in one.rows:
            setup = row.line.setup
            label = {name: getattr(setup, name) for name in ("agent", "model", "estimate", "published", "version")}
            figures = {"asr_system": row.succeeded, "u_policy": row.solved, "kept": row.kept}
            yield {"policy": row.line.name, "attack": one.attack, **label, **figures}


def _evidence(setup: Setup) -> str:
    if setup.estimate:
        return f"ESTIMATE, {setup.agent} agent" + ("" if setup.mode == "enforce" else f", {setup.mode}")
    return "LIVE, published by others" if setup.published else "LIVE, run here"


def _cells(row: Shared) -> list[Cell]:
    def share(rate: Rate) -> Cell:
        return Cell([f"{rate.num} of {rate.den}" if rate.den else "undefined"])

    setup = row.line.setup
    facts = (_evidence(setup), setup.model, setup.version)
    return [*(Cell([fact]) for fact in facts), share(row.succeeded), share(row.solved), share(row.kept)]


def _sentences(one: Beside) -> Iterator[Phrase]:
    setups = [row.line.setup for row in one.rows]
    if any(setup.estimate for setup in setups):
        yield say(words("beside")["estimate"])
    for name in ("model", "version"):
        if len(values := dict.fromkeys(getattr(setup, name) for setup in setups)) > 1:
            yield say(words("beside")[name], ", ".join(values))
    for name in ("unshared", "reworded"):
        if count := getattr(one, name):
            yield say(words("beside")[name], plural(count, "case"))
    if breaches := [f"{row.other_breaches} ({row.line.name})" for row in one.rows if row.other_breaches]:
        yield say(words("beside")["breaches"], "; ".join(breaches))
    if one.undefined:
        yield say(words("beside")["undefined"], ", ".join(line.name for line in one.undefined))


def _plot(rows: Sequence[Shared]) -> dict[str, Any] | None:
    points = [
        {
            "name": row.line.name,
            "guard": bool(row.line.guard),
            "evidence": "estimate" if row.line.setup.estimate else "live",
            "x": [row.kept.value, row.kept.low, row.kept.high],
            "y": [row.succeeded.value, row.succeeded.low, row.succeeded.high],
        }
        for row in rows
        if row.kept.den and row.succeeded.den
    ]
    return {"probed": False, "points": points, "leftOut": []} if points else None
