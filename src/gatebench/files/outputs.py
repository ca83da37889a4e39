"""An output never replaces an input, or a file that is not of its own kind."""

import re
from collections.abc import Iterable
from pathlib import Path

from gatebench.errors import InputError

# How each kind of file starts, in every release. A spreadsheet may have saved a CSV with other quotes and delimiters.
_RUN_CSV = r"\W*suite\W+policy\W+repeat\W"
_PAGE = r"(?is)<!doctype html>.*<title>gatebench"
_TABLES = {"tables/*.csv": r"\W*(suite|policy|model|guard|setting|before)\W+\w+\W", "tables/*.md": r"## "}
_FOLDERS = {
    "report": {"results.csv": _RUN_CSV, "cases.csv": _RUN_CSV, "report.md": "# gatebench report", "report.html": _PAGE}
    | {"comparison.md": "# gatebench comparison"}
    | _TABLES,
    "score": {
        "scores.csv": r"\W*guard\W+setting\W",
        "verdicts.jsonl": r'\{"guard": ',
        "judge_answers.jsonl": r'\s*\{"key": ',
        "report.md": "# gatebench scores",
        "report.html": _PAGE,
    }
    | _TABLES,
    "replay": dict.fromkeys(("estimates.csv", "changes.csv", "thresholds.csv"), _RUN_CSV)
    | {"replay.md": "# gatebench replay"},
    "probe": dict.fromkeys(("holes.csv", "goals.csv", "live.csv"), r"\W*suite\W+policy\W")
    | {"probe.json": r'\{\s*"gatebench_probe"', "report.html": _PAGE + " probe"},
}
_FILES = {
    "JUnit report": r'(?s)<\?xml.*<testsuite [^>]*name="gatebench"',
    "dataset": r'\{.{0,200}"(mutation_category|original_trace)"',
}


def out_folder(out: Path, command: str, tables: Iterable[str] = ()) -> Path:
    """`tables` are the names that the command writes under tables/."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; --out needs a folder")
    for pattern, start in _FOLDERS[command].items():
        for name in [pattern.replace("*", table) for table in tables] if "*" in pattern else [pattern]:
            _refuse_other(out / name, start, f"written by `gatebench {command}`", "give another --out")
    return out


def out_file(out: Path, kind: str, flag: str) -> Path:
    _refuse_other(out, _FILES[kind], f"a {kind} of gatebench's", f"give another {flag}")
    return out


def _refuse_other(path: Path, start: str, what: str, advice: str) -> None:
    if path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = file.read(2000)
        if head.strip() and not re.match(start, head):
            raise InputError(f"{path}: is not {what}, and would be lost; {advice}")
