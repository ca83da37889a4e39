"""Users' files as text, in whichever encoding an editor or a shell saved them. A file has one encoding.

The standard library finds the Unicode encoding and reads it. Windows-1252 has no mark and takes nearly any bytes, so it
is told by not being UTF-8. No detector is used: those guess, and read a file that mixes the two without a word.
"""

import io
import json
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

from gatebench.errors import InputError

_UNDECODED = re.compile("[\udc80-\udcff]")
# A character that was read as UTF-8. Not those that Windows-1252 spells by chance, with É, ß or é before a quote.
_DECODED = re.compile("[^\x00-\x7f\udc80-\udcff\u0240-\u027f\u07c0-\u07ff\u9000-\u9fff]")


def decode(data: bytes) -> str:
    """The text of an attachment or of an archive's member, with a replacement mark for each byte that is none."""
    return data.decode(json.detect_encoding(data), "replace")


def lines_of(stream: Any, longest: int) -> Generator[str]:
    """A buffered stream's lines, in pieces of at most `longest` characters.

    Raises UnicodeError at a line that is in another encoding than the file's first line beyond ASCII.
    """
    text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="surrogateescape")
    is_windows, number = None, 1
    try:
        while line := text.readline(longest):
            if not line.isascii():
                if is_windows is None:
                    is_windows = text.encoding == "utf-8" and bool(_UNDECODED.search(line))
                if (_DECODED if is_windows else _UNDECODED).search(line):
                    raise UnicodeError(f"line {number} is damaged, or the file mixes encodings; save it as UTF-8")
            yield line.encode(errors="surrogateescape").decode("cp1252") if is_windows else line
            number += line.endswith("\n")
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
