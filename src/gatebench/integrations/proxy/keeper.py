"""Runs a server, and ends its process group once the server or the proxy has ended, even by `kill -9`.

A script for `python -I -S keeper.py PROXY_PID COMMAND...`, started as the leader of a new process group.
"""

import contextlib
import os
import signal
import subprocess
import sys

_POLL, _GRACE = 0.2, 1.0  # seconds


def _keep(proxy: int, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # not SIG_IGN, which the server would inherit
    server = subprocess.Popen(command)
    os.closerange(0, 2)  # the pipes must close when the server closes them
    while server.returncode is None and os.getppid() == proxy:
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(_POLL)
    os.killpg(os.getpid(), signal.SIGTERM)
    with contextlib.suppress(subprocess.TimeoutExpired):
        server.wait(_GRACE)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    _keep(int(sys.argv[1]), sys.argv[2:])
