"""Runs one command, and leaves none of its processes behind.

`supervisor.py` runs this script as the leader of a new process group: `python -I -S keeper.py PARENT_PID COMMAND...`.
It stops the command on SIGTERM, and when the parent has gone, even by `kill -9`. It ends with the command's status.
"""

import contextlib
import os
import signal
import sys
import threading
import time

_POLL, _GRACE = 0.1, 1.0  # seconds
_PR_SET_CHILD_SUBREAPER = 36


def _keep(parent: int, command: list[str]) -> None:
    signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    _adopt_orphans()
    try:
        child = os.posix_spawnp(command[0], command, os.environ, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")
    os.closerange(0, 3)  # the pipes must close when the command closes them
    threading.Thread(target=_stop_when_told, args=(child, parent, signals), daemon=True).start()
    status = _status_of(child)
    os.killpg(0, signal.SIGTERM)
    _kill_adopted()
    if os.getppid() != parent:  # who would otherwise kill the rest of the group
        os.killpg(0, signal.SIGKILL)
    _end_with(status)


def _adopt_orphans() -> None:
    """Become the parent of each descendant that loses its own, also of one that has left the group. Linux only."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _stop_when_told(child: int, parent: int, signals: list[int]) -> None:
    while not signals and os.getppid() == parent:
        time.sleep(_POLL)
    if not signals:
        time.sleep(_GRACE)  # the command's input has ended, so it may be closing by itself
    os.killpg(0, signal.SIGTERM)
    time.sleep(_GRACE)
    os.kill(child, signal.SIGKILL)


def _status_of(child: int) -> int:
    while True:
        ended, status = os.wait()
        if ended == child:
            return os.waitstatus_to_exitcode(status)


def _kill_adopted() -> None:
    """Kill our children until none is left, since each one's own children then become ours."""
    with contextlib.suppress(ChildProcessError, PermissionError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for child in _children():
                    os.kill(child, signal.SIGKILL)
                time.sleep(0.005)


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208 (pathlib would slow every start)
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:  # noqa: PTH123
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def _end_with(status: int) -> None:
    if status < 0:  # a signal ended the command
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status)


if __name__ == "__main__":
    _keep(int(sys.argv[1]), sys.argv[2:])
