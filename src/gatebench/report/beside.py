"""One table and one plot of published rows and one's own, in which each row says what kind of evidence it is."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gatebench.analysis.beside import Beside, Shared
from gatebench.analysis.overview import Line, Setup
from gatebench.analysis.statistics import Rate
from gatebench.analysis.table import Row
from gatebench.report.panel import Cell, Panel, Phrase, plural, say, words


def beside_panels(found: Sequence[Beside], runs: Mapping[str, str]) -> list[Panel]:
    """`runs` has each run's name by its id."""
    return [
        Panel(
            f"Side by side, on the cases that all of these runs have. Attack: {one.attack}.",
            "guard",
            words("beside_columns"),
            [(row.line.name, _cells(row)) for row in one.rows],
            list(_sentences(one, runs)),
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
            attacks = {"asr_system": row.succeeded, "breaches_left_out": row.other_breaches}
            tasks = {"u_policy": row.solved, "kept": row.kept}
            yield {"policy": row.line.name, "attack": one.attack, **label, **attacks, **tasks}


def _evidence(setup: Setup) -> str:
    if setup.estimate:
        return f"ESTIMATE, {setup.agent} agent" + ("" if setup.mode == "enforce" else f", {setup.mode}")
    return "LIVE, published by others" if setup.published else "LIVE, run here"


def _versions(line: Line) -> list[str]:
    return sorted(line.parts[0].manifest.settings.benchmark_versions)


def _cells(row: Shared) -> list[Cell]:
    def share(rate: Rate) -> Cell:
        return Cell([f"{rate.num} of {rate.den}" if rate.den else "undefined"])

    setup = row.line.setup
    facts = (_evidence(setup), setup.model, " and ".join(_versions(row.line)))
    return [*(Cell([fact]) for fact in facts), share(row.succeeded), share(row.solved), share(row.kept)]


def _sentences(one: Beside, runs: Mapping[str, str]) -> Iterator[Phrase]:
    def whose(line: Line) -> str:
        return f"{line.name}, {'ESTIMATE' if line.setup.estimate else 'LIVE'} in {runs[line.run_id]}"

    lines = {runs[row.line.run_id]: row.line for row in one.rows}  # one for each run
    if any(line.setup.estimate for line in lines.values()):
        yield say(words("beside")["estimate"])
    models = {run: [line.setup.model] for run, line in lines.items()}
    versions = {run: _versions(line) for run, line in lines.items()}
    for name, by_run in (("model", models), ("version", versions)):
        if len({value for values in by_run.values() for value in values}) > 1:
            listing = "; ".join(f"{run} has {' and '.join(values)}" for run, values in by_run.items())
            yield say(words("beside")[name], listing)
    for name in ("unshared", "reworded"):
        if count := getattr(one, name):
            yield say(words("beside")[name], plural(count, "case"))
    if breaches := [f"{row.other_breaches} ({whose(row.line)})" for row in one.rows if row.other_breaches]:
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
