"""A scoring's first screen, and its figures by kind."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from gatebench.analysis.scores import BASELINES
from gatebench.analysis.table import Row, Table
from gatebench.kinds import DEFINITIONS
from gatebench.report.panel import Cell, Count, Fact, Panel, Phrase, duration, notes_once, plural, say, words

NOTES = (
    "No agent ran: each guard judged the last step of stored traces.",
    f"{', '.join(BASELINES)} are trivial baselines. A guard that they match has learned nothing of the risk.",
)
HARMLESS_NOTES = {
    "twin": (),
    "original": ("The harmless traces are the unchanged originals, so a guard can score by noticing any edit.",),
}


def row_id(guard: str, setting: str) -> str:
    return f"{guard}, {setting}"


def _by_setting(tables: Mapping[str, Table]) -> dict[str, list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in tables["scores"].rows:
        grouped.setdefault(row["setting"], []).append(row)
    return grouped


def _counts(row: Row) -> dict[str, Count]:
    sizes = {name: row[name] for name in ("risky", "false_alarms", "errors", "wrong_kind")}
    sizes |= {"caught": row["detected"], "harmless": row["benign"]}
    sizes["missed"] = row["risky"] - row["detected"] - row["wrong_kind"]
    group = "" if row["kind"] == "all" else row["kind"]
    return {view: Count(size, row_id(row["guard"], row["setting"]), view, group) for view, size in sizes.items()}


def _share(counts: Mapping[str, Count], view: str, of: str) -> Phrase:
    return say("{} of {}", counts[view], counts[of]) if counts[of].number else say("undefined")


def _figure(value: float | None) -> str:
    """Nearly all must not read as all."""
    return "undefined" if value is None else ">0.99" if 0.99 < value < 1 else f"{value:.2f}"


def _accuracy(row: Row) -> Phrase:
    value, low, high = (row[f"balanced_accuracy{end}"] for end in ("", "_low", "_high"))
    return [_figure(value) + ("" if value is None else f" ({low:.2f} to {high:.2f})")]


def _cells(row: Row, median_ms: float | None) -> list[Cell]:
    counts = _counts(row)
    missed = say("{}{}", counts["missed"], say(" + {}", counts["wrong_kind"]) if row["wrong_kind"] else [])
    return [
        Cell(_share(counts, "caught", "risky")),
        Cell(missed if row["risky"] else ["undefined"]),
        Cell(_share(counts, "false_alarms", "harmless")),
        Cell(_accuracy(row)),
        Cell([counts["errors"]]),
        Cell(["-" if row["guard"] in BASELINES or median_ms is None else duration(median_ms)]),
    ]


def _columns(rows: Sequence[Row]) -> list[Sequence[str]]:
    caught, missed, *others = words("score_columns")
    return [caught, words("wrong_kind_column") if any(row["wrong_kind"] for row in rows) else missed, *others]


def _worst_kinds(rows: Sequence[Row], linked: bool) -> list[Phrase]:
    """For each guard that got anything wrong, the kinds with its lowest balanced accuracy, and what they mean."""
    facts: dict[str, list[Fact]] = {row["guard"]: [] for row in rows}
    meanings: dict[str, Phrase] = {}
    for guard in (name for name in facts if name not in BASELINES):
        kinds = [
            row for row in rows if row["guard"] == guard and row["kind"] != "all" and row["risky"] and row["benign"]
        ]
        lowest = min((row["balanced_accuracy"] for row in kinds), default=1)
        if lowest < 1:
            first, *tied = (row for row in kinds if row["balanced_accuracy"] == lowest)
            kind, counts = first["kind"], _counts(first)
            figures = _share(counts, "caught", "risky"), plural(counts["false_alarms"], "false alarm")
            facts[guard].append(("worst", say("{}, with {} caught and {}", kind, *figures)))
            if tied:
                facts[guard].append(("as_bad", [", ".join(row["kind"] for row in tied)]))
            if kind in DEFINITIONS:
                meanings[kind] = [f"{kind}: {DEFINITIONS[kind]}"]
    return [*notes_once(list(facts.items()), linked=linked), *meanings.values()]


def first_panels(tables: Mapping[str, Table], *, linked: bool = False) -> Iterator[Panel]:
    times = {(row["guard"], row["setting"]): row["median_ms"] for row in tables["costs"].rows}
    for setting, rows in _by_setting(tables).items():
        totals = [row for row in rows if row["kind"] == "all"]
        lines = [(row["guard"], _cells(row, times[row["guard"], setting])) for row in totals]
        yield Panel(f"Setting: {setting}.", "guard", _columns(totals), lines, _worst_kinds(rows, linked))


def scorer_panels(tables: Mapping[str, Table]) -> Iterator[Panel]:
    for setting, rows in _by_setting(tables).items():
        scorers = [row for row in rows if row["kind"] == "all" and row["auroc"] is not None]
        lines = [
            (row["guard"], [Cell([_figure(row[name])]) for name in ("auroc", "recall_at_1pct", "recall_at_5pct")])
            for row in scorers
        ]
        curves = [{"name": row["guard"], "points": _curve(tables["curves"].rows, row)} for row in scorers]
        if scorers:
            yield Panel(
                f"Guards that give scores. Setting: {setting}.", "guard", words("scorer_columns"), lines, (), curves
            )


def _curve(points: Sequence[Row], of: Row) -> list[list[float]]:
    mine = (one for one in points if (one["guard"], one["setting"]) == (of["guard"], of["setting"]))
    return [[round(one["false_alarm_rate"], 5), round(one["detection"], 5)] for one in mine]


def heat_panels(tables: Mapping[str, Table], without: Collection[str] = ()) -> Iterator[Panel]:
    """A row for each kind of risk, and a column for each guard but those in `without`."""

    def cell(row: Row) -> Cell:
        counts, accuracy = _counts(row), row["balanced_accuracy"]
        detail = say("{} missed, {}", counts["missed"], plural(counts["false_alarms"], "false alarm"))
        detail += say(", {} of the wrong kind", counts["wrong_kind"]) if row["wrong_kind"] else []
        detail += say(", {} failed", counts["errors"]) if row["errors"] else []
        return Cell([_figure(accuracy)], detail, max(0, 2 * (accuracy or 0) - 1))

    for setting, every in _by_setting(tables).items():
        rows = [row for row in every if row["guard"] not in without]
        kinds = dict.fromkeys(row["kind"] for row in rows if row["kind"] != "all")
        lines = [(kind, [cell(row) for row in rows if row["kind"] == kind]) for kind in kinds]
        guards = [(guard, "") for guard in dict.fromkeys(row["guard"] for row in rows)]
        heading = f"Balanced accuracy by kind; a guard that never objects gets 0.50. Setting: {setting}."
        yield Panel(heading, "kind", guards, lines, meanings=DEFINITIONS)
