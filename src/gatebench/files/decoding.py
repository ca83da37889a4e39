"""Users' files as text, in whichever encoding an editor or a shell saved them."""

import io
import json
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

from gatebench.errors import InputError

_SAVED_AS = ("cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_UNDECODED = re.compile("[\udc80-\udcff]")


def decode(data: bytes) -> str:
    import chardet  # only now, since its tables take 22 MB

    found = chardet.detect(data, include_encodings=_SAVED_AS, no_match_encoding="cp1252", max_bytes=len(data) + 1)
    return data.decode(found["encoding"] or "utf-8", "replace")


def lines_of(stream: Any, longest: int) -> Generator[str]:
    """A buffered stream's lines, in pieces of at most `longest` characters."""
    text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="surrogateescape")
    try:
        while line := text.readline(longest):
            # A stream's start cannot speak for lines that another program appended.
            undecoded = not line.isascii() and _UNDECODED.search(line)
            yield decode(line.encode(errors="surrogateescape")) if undecoded else line
    finally:
        text.detach()


def read_text(path: Path, limit_mb: int) -> str:
    """A whole text file, however it was saved, with plain line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(limit_mb * 2**20 + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if len(data) > limit_mb * 2**20:
        raise InputError(f"{path}: larger than the limit of {limit_mb} MB")
    try:
        return "".join(lines_of(io.BufferedReader(io.BytesIO(data)), len(data)))
    except UnicodeError as error:
        raise InputError(f"{path}: cannot read it as text: {error}") from None
