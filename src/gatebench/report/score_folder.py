"""What `gatebench score` writes and prints."""

from collections.abc import Mapping
from pathlib import Path

from gatebench.analysis.scores import BASELINES, score_tables
from gatebench.analysis.scoresheet import Scoresheet
from gatebench.analysis.table import Table
from gatebench.files import json_line, whole, write_text
from gatebench.report.score_page import ScorePage
from gatebench.report.spreadsheet import write_csv, write_tables
from gatebench.report.summaries import markdown, score_sentences, score_summary


def write_scores(folder: Path, sheet: Scoresheet, page: ScorePage) -> dict[str, Table]:
    """Write the verdicts, the tables and the page, and return the tables."""
    with whole(folder / "verdicts.jsonl") as file:
        file.writelines(map(json_line, sheet.verdict_rows()))
    answers = sheet.with_baselines()
    tables = score_tables(sheet.items, answers)
    write_csv(folder / "scores.csv", tables["scores"].rows)
    write_tables(folder, tables.values())
    write_text(folder / "report.md", markdown("gatebench scores", score_sentences(tables["scores"]), tables))
    write_text(folder / "report.html", page.render(sheet.items, answers, tables))
    return tables


def scores_text(folder: Path, tables: Mapping[str, Table]) -> str:
    return f"{score_summary(tables, BASELINES)}\n\nReport: {folder / 'report.html'}"
