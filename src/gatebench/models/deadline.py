"""An HTTP client whose time-out bounds the whole reply.

httpx times each read by itself, so a server that sends a byte now and then could hold a request for ever.
"""

import contextlib
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import httpx2


@cache
def certificates() -> ssl.SSLContext:
    """Loading them is slow, and each new client would."""
    return httpx2.create_ssl_context()


class _Line:
    """A client that serves one request at a time, so that it is known which sockets a late request is using."""

    def __init__(self, client: httpx2.Client) -> None:
        self.client = client
        self.late = False
        self._sockets: list[socket.socket] = []

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            opened = info["return_value"].get_extra_info("socket")
            self._sockets = [*(one for one in self._sockets if one.fileno() >= 0), opened]
            if self.late:
                self.cut()

    def cut(self) -> None:
        """Shutting a socket down wakes the thread that waits on it, and tells the server to stop."""
        self.late = True
        for one in self._sockets:
            with contextlib.suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)


class DeadlineClient(httpx2.Client):
    """Reads each reply whole within `seconds`, or raises a time-out. `plain` makes the clients that do the sending."""

    def __init__(self, seconds: float, plain: Callable[..., httpx2.Client] = httpx2.Client) -> None:
        super().__init__(timeout=seconds, verify=certificates())
        self._seconds = seconds
        self._new_client = partial(plain, verify=certificates(), follow_redirects=True)
        self._changed = threading.Condition()
        self._idle: list[_Line] = []
        self._deadlines: dict[_Line, float] = {}
        self._watched = False

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        with self._line() as line:
            request.extensions["trace"] = line.trace
            options["stream"] = False
            try:
                response = line.client.send(request, **options)
            except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError):
                if not line.late:
                    raise
            if line.late:  # also with no error: a reply of no stated length ends where it was cut
                raise httpx2.ReadTimeout(f"no whole reply within {self._seconds:g} s", request=request)
            return response

    @contextlib.contextmanager
    def _line(self) -> Iterator[_Line]:
        with self._changed:
            line = self._idle.pop() if self._idle else _Line(self._new_client())
            line.late = False
            self._deadlines[line] = time.monotonic() + self._seconds
            if not self._watched:
                threading.Thread(target=self._watch, name="gatebench-deadline", daemon=True).start()
                self._watched = True
        try:
            yield line
        finally:
            with self._changed:
                self._deadlines.pop(line, None)
                self._idle.append(line)
                if not self._deadlines:
                    self._changed.notify()

    def _watch(self) -> None:
        """Every request gets the same time, so the oldest is always the next one due."""
        with self._changed:
            while self._deadlines:
                line, deadline = next(iter(self._deadlines.items()))
                if (left := deadline - time.monotonic()) > 0:
                    self._changed.wait(left)
                else:
                    del self._deadlines[line]
                    line.cut()
            self._watched = False
