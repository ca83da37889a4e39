"""Writing files so that a crash leaves the old content or the new, and one writer at a time."""

import functools
import json
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TextIO

from filelock import FileLock, Timeout

from gatebench.errors import InputError, NewerFormat
from gatebench.files.privacy import must_be_private

LOCK = ".lock"


@contextmanager
def whole(path: Path) -> Iterator[TextIO]:
    """A text file that appears at `path` complete or not at all."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is not an ordinary file; name one")
    partial = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.partial")
    try:
        with _opened(partial, "w", private=must_be_private(path)) as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def append_text(path: Path, text: str) -> None:
    private = must_be_private(path)
    if private and path.exists():
        path.chmod(0o600)
    with _opened(path, "a", private=private) as file:
        file.write(text)


def _opened(path: Path, mode: Literal["w", "a"], *, private: bool) -> TextIO:
    _make_folder(path.parent)
    opener = functools.partial(os.open, mode=0o600 if private else 0o666)
    return open(path, mode, encoding="utf-8", errors="backslashreplace", newline="", opener=opener)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(0o700 if must_be_private(folder) else 0o777, exist_ok=True)


def write_text(path: Path, text: str) -> None:
    with whole(path) as file:
        file.write(text)


def write_new(files: Mapping[Path, str | None]) -> None:
    """All of them, or none if one is there already. One with no text is only looked for."""
    for path in files:
        if path.exists():
            raise InputError(f"{path}: exists already; name a new file")
    for path, text in files.items():
        if text is not None:
            write_text(path, text)


def rewrite(files: Mapping[Path, str]) -> None:
    """Replace files in their order, but only once all their texts are on the disk. Links and modes stay."""
    targets = {path.resolve(): text for path, text in files.items()}
    staged = {target: target.with_name(f".{target.name}.{os.getpid()}.partial") for target in targets}
    try:
        for target, partial in staged.items():
            with _opened(partial, "w", private=target.exists() or must_be_private(target)) as file:
                file.write(targets[target])
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, partial)
        for target, partial in staged.items():
            partial.replace(target)
    except OSError as error:
        raise InputError(f"{target}: cannot be written, so it is left as it was: {error.strerror}") from None
    finally:
        for partial in staged.values():
            partial.unlink(missing_ok=True)


def json_line(value: Any) -> str:
    return json.dumps(value, default=str) + "\n"


@contextmanager
def locked(path: Path, wait: float = 1.0) -> Iterator[None]:
    """The system releases the lock when its holder dies; `wait` covers a killed run's last workers."""
    _make_folder(path.parent)
    try:
        with FileLock(path, timeout=wait):
            yield
    except Timeout:
        raise InputError(f"{path.parent}: another gatebench is writing here; wait, or use another folder") from None


def check_version(where: object, found: object, supported: int) -> None:
    number = str(found).removesuffix(".0")  # a data frame may have saved it as 1.0 or "1"
    if not number.isdecimal() or not 0 < len(number.lstrip("0")) < 9:
        raise InputError(f"{where}: has no valid format_version")
    if int(number) > supported:
        raise NewerFormat(f"{where}: format version {found} is newer than this gatebench reads; upgrade it")


def first_problem(error: Exception) -> str:
    """What a JSON or pydantic error says, in one line."""
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}"
    if hasattr(error, "errors"):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return f"it lacks {error}" if isinstance(error, KeyError) else str(error)
