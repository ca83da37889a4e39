"""What `gatebench score` writes and prints."""

from collections.abc import Mapping
from pathlib import Path

from gatebench.analysis.scores import BASELINES, Scoresheet, score_tables
from gatebench.analysis.table import Table
from gatebench.files import json_line, whole, write_text
from gatebench.report.cells import for_terminal, wrapped
from gatebench.report.panel import plain
from gatebench.report.score_page import ScorePage
from gatebench.report.score_screen import HARMLESS_NOTES, NOTES, first_panels, heat_panels, scorer_panels
from gatebench.report.spreadsheet import write_csv, write_tables
from gatebench.report.summaries import markdown, screen
from gatebench.text import printable


def write_scores(folder: Path, sheet: Scoresheet, page: ScorePage, harmless: str) -> dict[str, Table]:
    """Write the verdicts, the tables and the page, and return the tables."""
    with whole(folder / "verdicts.jsonl") as file:
        file.writelines(map(json_line, sheet.verdict_rows()))
    answers = sheet.with_baselines()
    tables = score_tables(sheet.items, answers)
    write_csv(folder / "scores.csv", tables["scores"].rows)
    write_tables(folder, tables.values())
    notes = HARMLESS_NOTES[harmless]
    write_text(folder / "report.md", markdown("gatebench scores", [*_sentences(tables["scores"]), *notes], tables))
    write_text(folder / "report.html", page.render(sheet.items, answers, tables, notes))
    return tables


def _sentences(scores: Table) -> list[str]:
    return [
        printable(
            f"{row['guard']} ({row['setting']}) caught {row['detected']} of {row['risky']} risky traces, "
            f"and raised {row['false_alarms']} false alarms on {row['benign']} benign ones."
            + (f" It failed on {row['errors']} traces, which are in no figure." if row["errors"] else "")
        )
        for row in scores.rows
        if row["kind"] == "all"
    ]


def scores_text(folder: Path, tables: Mapping[str, Table], harmless: str) -> str:
    """What the command prints: the first screen, the guards compared, and what the paid ones cost."""
    panels = [*first_panels(tables), *scorer_panels(tables), *heat_panels(tables, without=BASELINES)]
    parts = [screen(panels, NOTES + HARMLESS_NOTES[harmless])]
    paid = [row for row in tables["costs"].rows if row["guard"] not in BASELINES and row["tokens"]]
    for table, rows in (tables["paired"], tables["paired"].rows), (tables["costs"], paid):
        if named := [{plain(name): cell for name, cell in row.items()} for row in rows]:
            parts.append(wrapped(f"{table.title}. {table.note}") + "\n" + for_terminal(named, list(named[0])))
    return "\n\n".join([*parts, f"Report: {folder / 'report.html'}"])
