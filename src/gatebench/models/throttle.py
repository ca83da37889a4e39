"""How many requests one process keeps in flight to one server."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Throttle:
    """Unlimited until a 429; then half of what was in flight, growing by one for each round that succeeds."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._limit = math.inf
        self._in_flight = 0
        self._resume_at = 0.0

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._changed:
            while (pause := self._resume_at - time.monotonic()) > 0 or self._in_flight >= self._limit:
                self._changed.wait(pause if pause > 0 else None)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def succeeded(self) -> None:
        with self._changed:
            self._limit += 1 / self._limit

    def slow_down(self, pause: float) -> None:
        with self._changed:
            now = time.monotonic()
            if now >= self._resume_at:  # a burst of 429s is one signal
                self._limit = max(1.0, min(self._limit, self._in_flight + 1) / 2)
            self._resume_at = max(self._resume_at, now + pause)
