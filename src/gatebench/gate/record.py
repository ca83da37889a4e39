"""The file of a gate's `record`: a line for each step as it arrives, from any number of sessions and processes.

The file is opened by its name and locked for each step. So writers never enter each other's lines, and a file that was
deleted or rotated is made anew.
"""

import os
import stat
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path
from typing import Any

from gatebench.errors import Failure, InputError
from gatebench.files import json_line
from gatebench.formats.core.plain import GAP, step_json
from gatebench.formats.logs.gate_record import FORMAT_VERSION, VERDICT_FIELDS
from gatebench.text.redaction import Redactor, environment_secrets
from gatebench.trace import Verdict

if sys.platform != "win32":
    import fcntl

_KEY = "gatebench_record"
_START_LENGTH = 110  # takes in the session and the time of a file's first line, which tell it from any other file

Entry = dict[str, Any]
Write = Callable[[Entry], None]


def verdict_json(verdict: Verdict, refused: bool) -> Entry:
    """Return a verdict as a line holds it. `refused` says that a person was asked, and answered no."""
    said = {name: value for name in VERDICT_FIELDS if (value := getattr(verdict, name)) is not None}
    return said | {"stopped": verdict.blocked} | ({"refused": True} if refused else {})


class Record:
    """Without a `redactor`, the secrets of our environment are kept out of it.

    Raises InputError where the file cannot be written, or holds something else.
    """

    def __init__(self, path: Path, redactor: Redactor | None = None) -> None:
        self._path = path.absolute()
        self._redactor = redactor or Redactor(environment_secrets())
        try:
            with _opened(self._path):
                pass
        except Failure as error:
            raise InputError(str(error)) from None

    def writer(self) -> Write:
        """The function that records one session's entries. It raises Failure for each that is not in the file."""
        return _Writer(self._path, self._redactor).write


class _Writer:
    def __init__(self, path: Path, redactor: Redactor) -> None:
        self._path, self._redactor = path, redactor
        self._session = uuid.uuid4().hex
        self._file_start = b""  # of the file that holds the last entry
        self._reopening: list[Entry] = []  # what a new file needs, to be read without the old one

    def write(self, entry: Entry) -> None:
        head = {_KEY: FORMAT_VERSION, "session": self._session, "time": datetime.now(UTC).isoformat()}
        try:
            entry = _redacted(entry, self._redactor)
            text = json_line(head | entry)
        except (TypeError, ValueError, RecursionError) as error:
            raise Failure(f"{self._path}: cannot record a step that is not JSON: {error}") from None
        with _opened(self._path) as file:
            if _start_of(file) != self._file_start:
                text = "".join(json_line(head | one) for one in self._reopening) + text
            _append(file, text.encode())
            self._file_start = _start_of(file)
        needed = entry if entry["type"] == "tools" else step_json(GAP)
        if needed not in self._reopening:
            self._reopening.append(needed)


@contextmanager
def _opened(path: Path) -> Iterator[FileIO]:
    """The record, private and locked. Raises Failure for whatever goes wrong with it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileIO(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600)) as file, _locked(file):
            mode = os.fstat(file.fileno()).st_mode
            if not stat.S_ISREG(mode) or not _is_record(_start_of(file)):
                raise Failure(f"{path}: holds something other than a gate's record; name another file")
            if stat.S_IMODE(mode) != 0o600:
                path.chmod(0o600)
            yield file
    except OSError as error:
        raise Failure(f"{path}: cannot record to it: {error.strerror}") from None


@contextmanager
def _locked(file: FileIO) -> Iterator[None]:
    """The system releases the lock when its holder dies. Windows has no such lock."""
    if sys.platform == "win32":
        yield
        return
    fcntl.flock(file, fcntl.LOCK_EX)
    try:
        yield
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)  # closing would not release it while a forked child has the file


def _start_of(file: FileIO) -> bytes:
    file.seek(0)
    return file.read(_START_LENGTH)


def _is_record(start: bytes) -> bool:
    """Whether a file starts as a record does. It may be empty, or its first line may have been cut short."""
    return _KEY.encode() in start or f'{{"{_KEY}'.encode().startswith(start)


def _append(file: FileIO, data: bytes) -> None:
    """Add all of these lines, or none."""
    end = file.seek(0, os.SEEK_END)
    file.seek(max(end - 1, 0))
    if file.read(1) not in (b"", b"\n"):  # a writer was killed inside its line
        data = b"\n" + data
    try:
        while data:
            data = data[file.write(data) :]
    except OSError:
        with suppress(OSError):
            file.truncate(end)
        raise


def _redacted(entry: Entry, redactor: Redactor) -> Entry:
    redacted: Entry = redactor.data(entry)
    if "name" in entry:
        redacted["name"] = redactor.name(entry["name"])
    if "tools" in entry:
        redacted["tools"] = [_redacted(tool, redactor) for tool in entry["tools"]]
    return redacted
