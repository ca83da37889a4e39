"""The one way in which a program is started, waited for and stopped: a guard, a tool, an agent or an MCP server.

The program runs under `keeper.py`. So the processes that it starts end with it, and it ends with us, however we end.
Windows has no keeper, and there only the program itself is stopped.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from gatebench.errors import Failure

PIPE = subprocess.PIPE
_KEEPER = Path(__file__).with_name("keeper.py")
_STOPPING = 3.0  # seconds, of which the keeper needs one
Stream = IO[bytes] | int | None


def find_program(name: str, environment: Mapping[str, str] | None = None, folder: Path | None = None) -> str:
    """Return the program's path, or raise Failure. `python` is the Python that runs gatebench."""
    if name in ("python", "python3"):
        return sys.executable
    sought = str(Path(folder or "", name).absolute()) if os.sep in name else name
    found = shutil.which(sought, path=(environment or os.environ).get("PATH"))
    if found is None:
        raise Failure(f"{name}: no such program")
    return found


class Supervised:
    """A running program, with the streams of `subprocess.Popen`. Raises Failure if it cannot be started.

    Call `stop` in the end, also after the program has ended by itself. A `brief` program gets no keeper, whose start
    would take as long as its own run. Only its process group ends with it.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        stdin: Stream = PIPE,
        stdout: Stream = PIPE,
        stderr: Stream = None,
        environment: Mapping[str, str] | None = None,
        folder: Path | None = None,
        brief: bool = False,
    ) -> None:
        words = [find_program(command[0], environment, folder), *command[1:]]
        if sys.platform != "win32" and not brief:
            words = [sys.executable, "-I", "-S", str(_KEEPER), str(os.getpid()), *words]
        try:
            self._process = subprocess.Popen(
                words, stdin=stdin, stdout=stdout, stderr=stderr, env=environment, cwd=folder, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise Failure(f"{command[0]}: cannot be started: {error}") from None
        self.stdout, self.stderr = self._process.stdout, self._process.stderr
        self._stopped = False

    def write(self, data: bytes) -> None:
        """Write to the program's input. If it has ended, nothing happens: the reader of its output finds that out."""
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(data)
            self._process.stdin.flush()

    def close_input(self) -> None:
        """Close the program's input, which asks a server to end."""
        if self._process.stdin:
            with contextlib.suppress(OSError):
                self._process.stdin.close()

    def wait(self, seconds: float | None) -> int | None:
        """Return the program's status, or None if it still runs after that time."""
        try:
            return self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def stop(self, grace: float = 0.0) -> int:
        """End the program and all that it started, and return its status. It first has `grace` seconds to end."""
        if self.wait(grace) is None:
            self._process.terminate()
            self.wait(_STOPPING)
        if not self._stopped and sys.platform != "win32":  # only once: later, the number may be another group's
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._stopped = True
        self.close_input()
        return self._process.wait()
