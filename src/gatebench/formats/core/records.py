"""The JSON records in a file, however it was saved, each with its line."""

import contextlib
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from gatebench.errors import InputError
from gatebench.files import first_problem
from gatebench.files.decoding import decode, lines_of
from gatebench.formats.core.archives import archive_samples
from gatebench.values.frozen import MAX_DEPTH, too_deep

RECORD_LIMIT = 16 * 2**20
DOCUMENT_LIMIT = 256 * 2**20
# A line that we wrote may hold a result of 32 million characters twice, as text and as data, with each one escaped.
OWN_LINE_LIMIT = 2**30
_GATE_LINE = '{"gatebench_record":'
_OWN_LINES = (_GATE_LINE, '{"format_version":')
STDIN = "-"
# What reading a record of an unexpected shape can raise.
FAULTS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, InputError)
_TOO_DEEP = f"nests deeper than the limit of {MAX_DEPTH} levels"
_BETWEEN = re.compile(r"[\s,\ufeff\x1e]*")
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Damage:
    """A record that was skipped. It is `foreign` where it may be in no trace format at all.

    It is `unfinished` where a gate's record ends inside this line, as one that is still being written may.
    """

    file: str
    line: int
    cause: str
    foreign: bool = False
    unfinished: bool = False

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}"


@dataclass(frozen=True)
class Record:
    file: str
    line: int
    value: Any

    def damaged(self, error: Exception) -> Damage:
        return Damage(self.file, self.line, cause_of(error))


def cause_of(error: Exception) -> str:
    shape = isinstance(error, TypeError | AttributeError | IndexError)
    return f"a field has the wrong shape ({error})" if shape else first_problem(error)


def read_records(path: str) -> Iterator[Record | Damage]:
    name = "<stdin>" if path == STDIN else path
    line = 0
    with contextlib.ExitStack() as stack:
        try:
            stream: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise InputError(f"{name}: cannot read it: {error.strerror}") from None
        try:
            for item in _from_stream(name, stream if hasattr(stream, "peek") else io.BufferedReader(stream)):
                line = item.line
                yield item
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            yield Damage(name, line + 1, f"the rest of the file cannot be read: {error}", foreign=True)


def _from_stream(name: str, stream: Any) -> Iterator[Record | Damage]:
    if stream.peek(4).startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=stream)
    head = stream.peek(4)[:4]
    if head == b"PK\x03\x04":
        seekable = stream if name != "<stdin>" else io.BytesIO(stream.read(DOCUMENT_LIMIT))
        for number, content in enumerate(archive_samples(seekable, RECORD_LIMIT), 1):
            yield _parse(name, number, decode(content))
        return
    with contextlib.closing(lines_of(stream, RECORD_LIMIT + 1)) as pieces:
        yield from _from_text(name, pieces)


def _from_text(name: str, pieces: Iterator[str]) -> Iterator[Record | Damage]:
    lines = _lines(pieces)
    opening: list[str] = []
    filled: list[str] = []
    for line in lines:
        opening.append(line if line.strip() else "\n")
        filled += [line] if line.strip() else []
        if len(filled) == 3 or (filled and _opens_array(filled[0])):
            break
    if not filled:
        return
    # JSON Lines has whole records at the margin. Looking at three lets the first be a damaged one.
    if _opens_array(filled[0]) or not any(_is_whole(line) for line in filled):
        yield from _from_document(name, _joined(chain(opening, pieces)))
        return
    for number, line in enumerate(chain(opening, lines), 1):
        if line.strip():
            yield from _from_line(name, number, line)


def _from_line(name: str, number: int, line: str) -> Iterator[Record | Damage]:
    """A full disk or a kill can cut a gate's line short. The next line that was written then follows it directly."""
    item = _parse(name, number, line)
    following = line.find(_GATE_LINE, 1) if isinstance(item, Damage) else -1
    opening = line[:following] if following > 0 else line.rstrip()
    if isinstance(item, Record) or not item.foreign or not _GATE_LINE.startswith(opening[: len(_GATE_LINE)]):
        yield item
        return
    cause = "this line of a gate's record is cut short or damaged, so its step is missing"
    yield Damage(name, number, cause, unfinished=following < 0 and not line.endswith("\n"))
    if following > 0 and isinstance(whole := _parse(name, number, line[following:]), Record):
        yield whole


def _joined(pieces: Iterator[str]) -> str:
    """The text up to just past the limit of a document."""
    text = io.StringIO(newline="")
    for piece in pieces:
        text.write(piece)
        if text.tell() > DOCUMENT_LIMIT:
            break
    return text.getvalue()


def _lines(pieces: Iterator[str]) -> Iterator[str]:
    """A line past the limit is cut there, unless it opens an array, whose elements are the records."""
    first = True
    for line in pieces:
        kept, rest, length = [line], line, len(line)
        while len(rest) > RECORD_LIMIT and not rest.endswith("\n") and not (first and _opens_array(line)):
            rest = next(pieces, "")
            if (length := length + len(rest)) > max(_limit_of(line), DOCUMENT_LIMIT):
                raise OSError(f"a line is {_too_large(line)}")
            if line.startswith(_OWN_LINES):
                kept.append(rest)
        first = first and not line.strip()
        yield "".join(kept)


def _limit_of(text: str) -> int:
    return OWN_LINE_LIMIT if text.startswith(_OWN_LINES) else RECORD_LIMIT


def _too_large(text: str) -> str:
    return f"larger than the limit of {_limit_of(text) // 2**20} MB a record"


def _opens_array(line: str) -> bool:
    """An array that is not a complete line of JSON Lines."""
    return line.lstrip().startswith("[") and (len(line) > RECORD_LIMIT or not line.rstrip().endswith("]"))


def _is_whole(line: str) -> bool:
    if len(line) > RECORD_LIMIT or _GATE_LINE.startswith(line[: len(_GATE_LINE)]):
        return True
    body = line.strip("\ufeff\x1e\r\n")
    return (body[:1] + body.rstrip()[-1:]) in ("{}", "[]")


def _parse(name: str, line: int, text: str) -> Record | Damage:
    if len(text) > _limit_of(text):
        return Damage(name, line, _too_large(text))
    try:
        return _checked(name, line, _DECODER.decode(text.strip("\ufeff\x1e \t\r\n,")))
    except RecursionError:
        return Damage(name, line, _TOO_DEEP)
    except ValueError as error:
        return Damage(name, line, _invalid(error), foreign=True)


def _invalid(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return f"not valid JSON: {error}"


def _checked(name: str, line: int, value: Any) -> Record | Damage:
    return Damage(name, line, _TOO_DEEP) if too_deep(value) else Record(name, line, value)


def _from_document(name: str, text: str) -> Iterator[Record | Damage]:
    """One value, several in a row, or an array's elements. After damage it goes on at the next record."""
    if len(text) > DOCUMENT_LIMIT:
        yield Damage(name, 1, f"a JSON document over the limit of {DOCUMENT_LIMIT // 2**20} MB; use JSON Lines")
        return
    position, line, counted, in_array = 0, 1, 0, False
    while (position := _skip(text, position)) < len(text):
        if text[position] == ("]" if in_array else "["):
            position, in_array = position + 1, not in_array
            continue
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, end = _DECODER.raw_decode(text, position)
            yield Damage(name, line, _too_large("")) if end - position > RECORD_LIMIT else _checked(name, line, value)
        except (ValueError, RecursionError) as error:
            cause = _TOO_DEEP if isinstance(error, RecursionError) else _invalid(error)
            margin = text[text.rfind("\n", 0, position) + 1 : position]
            end = text.find(f"\n{margin}{{", position) if not margin.strip() else -1
            yield Damage(
                name,
                getattr(error, "lineno", line),
                cause + ("" if end >= 0 else "; nothing after it was read"),
                foreign=isinstance(error, ValueError),
            )
            if end < 0:
                return
        position = end
    if in_array:
        yield Damage(name, line, "not valid JSON: the array is not closed, so the file may be cut short")


def _skip(text: str, position: int) -> int:
    match = _BETWEEN.match(text, position)
    return match.end() if match else position
