"""A file that is made from traces replaces neither those traces nor a file of another kind."""

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gatebench.errors import InputError
from gatebench.formats.core.records import STDIN, Record, read_records
from gatebench.formats.reading import files_in


def check_inputs(inputs: Sequence[str], target: Path | None) -> None:
    """Raise InputError if there are no inputs, if one is missing, or if one is the target under any name."""
    if not inputs:
        raise InputError("give at least one file or folder of traces")
    for file in [file for path in inputs for file in files_in(path)]:
        if target and target.is_file() and _is_same(file, target):
            raise InputError(f"{target}: is one of the inputs; give another --out")


def _is_same(file: str, target: Path) -> bool:
    if file != STDIN:
        return target.samefile(file)
    with contextlib.suppress(OSError, ValueError):  # standard input may be no file at all
        return os.path.samestat(target.stat(), os.fstat(sys.stdin.fileno()))
    return False


def check_holds_plain_traces(target: Path) -> None:
    """Raise InputError if the file holds anything that `gatebench traces` did not write."""
    for record in read_records(str(target.absolute())):
        value = record.value if isinstance(record, Record) else None
        if not isinstance(value, dict) or not {"format_version", "tools", "steps"} <= value.keys():
            raise InputError(f"{target}: exists, and `gatebench traces` did not write it; give another --out")
