"""An output never replaces an input, or a file that is not of its own kind."""

import re
from collections.abc import Iterable
from pathlib import Path

from gatebench.errors import InputError
from gatebench.text import packaged_yaml

_STARTS = "files/outputs.yaml"


def out_folder(out: Path, command: str, tables: Iterable[str] = ()) -> Path:
    """`tables` are the names that the command writes under tables/."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; --out needs a folder")
    for pattern, start in packaged_yaml(_STARTS)["folders"][command].items():
        for name in [pattern.replace("*", table) for table in tables] if "*" in pattern else [pattern]:
            _refuse_other(out / name, start, f"written by `gatebench {command}`", "give another --out")
    return out


def out_file(out: Path, kind: str, flag: str) -> Path:
    _refuse_other(out, packaged_yaml(_STARTS)["files"][kind], f"a {kind} of gatebench's", f"give another {flag}")
    return out


def _refuse_other(path: Path, start: str, what: str, advice: str) -> None:
    if path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = file.read(2000)
        if head.strip() and not re.match(start, head):
            raise InputError(f"{path}: is not {what}, and would be lost; {advice}")
