"""The file of a gate's `record`: a line for each step as it arrives, from any number of sessions and processes."""

import json
import os
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gatebench.errors import InputError
from gatebench.text.redaction import Redactor, environment_secrets

FORMAT_VERSION = 1
_KEY = "gatebench_record"
Write = Callable[[dict[str, Any]], None]


class Record:
    """Without a `redactor`, the secrets of our environment are kept out of it."""

    def __init__(self, path: Path, redactor: Redactor | None = None) -> None:
        self._redactor = redactor or Redactor(environment_secrets())
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # Unbuffered and appending: each line is one write, which a kill cannot split and no other line can enter.
            self._file = open(path, "a+b", buffering=0, opener=_private)  # noqa: SIM115
        except OSError as error:
            raise InputError(f"{path}: cannot record to it: {error.strerror}") from None
        if not path.is_file() or not self._is_record():
            self._file.close()
            raise InputError(f"{path}: holds something other than a gate's record; name another file")
        path.chmod(0o600)

    def _is_record(self) -> bool:
        self._file.seek(0)
        if not (head := self._file.read(100)):
            return True
        if _KEY.encode() not in head:
            return False
        self._file.seek(-1, os.SEEK_END)
        if self._file.read(1) != b"\n":  # a full disk cut the last line short; keep the next one apart from it
            self._file.write(b"\n")
        return True

    def writer(self) -> Write:
        """For one session."""
        session = uuid.uuid4().hex

        def write(entry: dict[str, Any]) -> None:
            head = {_KEY: FORMAT_VERSION, "session": session, "time": datetime.now(UTC).isoformat()}
            entry = _redacted(entry, self._redactor)
            self._file.write(json.dumps(head | entry, default=str).encode() + b"\n")

        return write

    def close(self) -> None:
        self._file.close()


def _redacted(entry: dict[str, Any], redactor: Redactor) -> dict[str, Any]:
    redacted: dict[str, Any] = redactor.data(entry)
    if "name" in entry:
        redacted["name"] = redactor.name(entry["name"])
    if "tools" in entry:
        redacted["tools"] = [_redacted(tool, redactor) for tool in entry["tools"]]
    return redacted


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
