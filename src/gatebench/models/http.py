"""An HTTP client whose time-out bounds the whole reply.

httpx times each read by itself, so a server that sends a byte now and then could hold a request for ever.
"""

import asyncio
import ssl
from collections.abc import Callable
from functools import cache
from typing import Any

import anyio
import httpx2

from gatebench.processes.threads import event_loop, time_left


@cache
def certificates() -> ssl.SSLContext:
    """The trusted certificates, which are slow to load."""
    return httpx2.create_ssl_context()


class TimedClient(httpx2.Client):
    """Reads each reply whole within `seconds`, or hangs up and raises a time-out. Threads of one process share it.

    The sending is done by an async client of the type `sender`, since only async work can be cancelled.
    """

    def __init__(self, seconds: float, sender: Callable[..., httpx2.AsyncClient] = httpx2.AsyncClient) -> None:
        super().__init__(verify=certificates())
        self._seconds = seconds
        self._sender = sender(verify=certificates(), limits=httpx2.Limits(max_connections=None))

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # A connection is given up sooner, so that a server which cannot be reached is told from a slow one.
        request.extensions["timeout"] = {"connect": self._seconds / 2}
        sending = self._send(request, min(self._seconds, time_left()))
        return asyncio.run_coroutine_threadsafe(sending, event_loop("http")).result()

    async def _send(self, request: httpx2.Request, seconds: float) -> httpx2.Response:
        with anyio.move_on_after(seconds):
            return await self._sender.send(request)
        raise httpx2.ReadTimeout(f"no whole reply within {seconds:g} s", request=request)
