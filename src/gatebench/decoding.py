"""Users' files as text. chardet tells the encoding, out of those that editors and shells save in."""

import io
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import chardet

from gatebench.errors import InputError

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_HEAD = 64  # bytes of a stream that show how wide its characters are
_UNDECODED = re.compile("[\udc80-\udcff]")


def _encoding(data: bytes, among: tuple[str, ...]) -> str:
    found = chardet.detect(data, include_encodings=among, no_match_encoding=among[0], max_bytes=len(data) + 1)
    return found["encoding"] or "utf-8"


def decode(data: bytes) -> str:
    return data.decode(_encoding(data, ("cp1252", *_UNICODE)), "replace")


def lines_of(stream: Any, longest: int) -> Generator[str]:
    """A buffered stream's lines, in pieces of at most `longest` characters."""
    text = io.TextIOWrapper(stream, _encoding(stream.peek(_HEAD)[:_HEAD], _UNICODE), errors="surrogateescape")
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
    return decode(data).replace("\r\n", "\n").replace("\r", "\n")
