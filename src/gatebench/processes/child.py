"""An object in a process of its own, which can be stopped whatever it is doing, and whose exit ends nothing else."""

import contextlib
import itertools
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any

from gatebench.errors import Failure, InputError, describe
from gatebench.processes.supervisor import Supervised
from gatebench.processes.threads import TimedOut, submit

_GRACE = 5.0  # seconds for the object to close
_BOOT = f"import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from {__name__} import serve; serve()"


class Died(Failure):
    pass


class Child:
    """Builds `factory(*arguments)` in a new process. The object has `close()`, and `waits`.

    One that does not wait is only ever used on the thread that built it.
    """

    def __init__(self, factory: Callable[..., Any], *arguments: Any, folder: Path | None = None) -> None:
        self._process = Supervised([sys.executable, "-P", "-c", _BOOT], folder=folder)
        self._waiting: dict[int, Future[Any]] = {}
        self._numbers = itertools.count()
        self._sending = threading.Lock()
        self.alive = True
        self._send([str(Path(entry).absolute()) for entry in sys.path])
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            self.call("", factory, *arguments, timeout=None)
        except BaseException:
            self.kill()
            raise

    def call(self, method: str, *arguments: Any, timeout: float | None) -> Any:
        """Raises Died, Failure, or TimedOut after it has stopped the process."""
        number = next(self._numbers)
        future = self._waiting[number] = Future()
        try:
            if not self.alive:
                raise Died("its process had ended")
            self._send((number, method, arguments))
            return future.result(timeout)
        except TimeoutError:
            self.kill()
            raise TimedOut(f"no answer within {timeout:g} s") from None
        finally:
            del self._waiting[number]

    def _send(self, message: object) -> None:
        data = pickle.dumps(message)
        with self._sending:
            self._process.write(data)

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies, contextlib.suppress(Exception):
            while True:
                number, value, error = pickle.load(replies)
                if future := self._waiting.get(number):
                    future.set_exception(error) if error else future.set_result(value)
        self.alive = False
        status = self._process.stop(grace=1.0)  # so that the status is its own
        for future in list(self._waiting.values()):
            if not future.done():
                future.set_exception(Died(f"its process ended with status {status}"))

    def close(self) -> None:
        """Let the object close, and end the process."""
        with contextlib.suppress(Failure):
            self.call("close", timeout=_GRACE)
        self.alive = False
        self._process.close_input()
        self._process.stop(_GRACE)

    def kill(self) -> None:
        """End the process, whatever it is doing."""
        self.alive = False
        self._process.stop()


def serve() -> None:
    """The child's side: build the object, and answer calls until the input ends."""
    # The pipes are ours alone: what the object prints goes to standard error, and it reads nothing.
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout, sys.stdin = sys.stderr, Path(os.devnull).open()  # noqa: SIM115
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(requests, inbox), daemon=True).start()
    replying = threading.Lock()
    served: Any = None
    closed = False

    def answer(number: int, method: str, arguments: tuple[Any, ...]) -> None:
        nonlocal served
        try:
            if not method:
                served = arguments[0](*arguments[1:])
            data = pickle.dumps((number, getattr(served, method)(*arguments) if method else None, None))
        except BaseException as error:
            bad_input = isinstance(error, InputError) and not method
            data = pickle.dumps((number, None, InputError(str(error)) if bad_input else Failure(describe(error))))
        with replying, contextlib.suppress(OSError):
            replies.write(data)
            replies.flush()

    while request := inbox.get():
        closed = request[1] == "close"
        submit(answer, *request) if served and served.waits and not closed else answer(*request)
    if served and not closed:
        served.close()


def _receive(requests: IO[bytes], inbox: "queue.SimpleQueue[Any]") -> None:
    with contextlib.suppress(Exception):
        while True:
            inbox.put(pickle.load(requests))
    inbox.put(None)
