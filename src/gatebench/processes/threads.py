"""Work on other threads, and the time that it may take.

The threads are daemons, so work that was abandoned, or cut off by Ctrl-C, never holds up the exit.
"""

import asyncio
import contextlib
import contextvars
import inspect
import math
import os
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any

from gatebench.errors import Failure, describe

# What users' code may raise without ending the command. Ctrl-C is not among them.
USER_FAULTS = (Exception, SystemExit, asyncio.CancelledError, GeneratorExit, BaseExceptionGroup)
_loops: dict[tuple[int, str], asyncio.AbstractEventLoop] = {}
_starting = threading.Lock()
_callers_loop: contextvars.ContextVar[asyncio.AbstractEventLoop | None] = contextvars.ContextVar("loop", default=None)
_deadline = contextvars.ContextVar("deadline", default=math.inf)


class TimedOut(Failure):
    pass


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def event_loop(name: str = "users") -> asyncio.AbstractEventLoop:
    """This process's running loop of that name. Users' code may block its loop, so requests have another."""
    key = (os.getpid(), name)  # a forked worker has none of its parent's threads
    with _starting:
        if key not in _loops:
            _loops[key] = asyncio.new_event_loop()
            threading.Thread(target=_loops[key].run_forever, daemon=True).start()
    return _loops[key]


async def _awaited[T](awaitable: Awaitable[T]) -> T:
    """SystemExit or CancelledError from users' code would stop the loop, or pass for a cancellation."""
    try:
        return await awaitable
    except Exception:
        raise
    except BaseException as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise Failure(describe(error)) from None


async def off_loop[T](function: Callable[..., T], *arguments: Any) -> T:
    """For async callers. A coroutine that the function meets runs on the caller's own loop."""
    token = _callers_loop.set(asyncio.get_running_loop())
    try:
        return await asyncio.wrap_future(submit(function, *arguments))
    finally:
        _callers_loop.reset(token)


def submit[T](function: Callable[..., T], *arguments: Any) -> Future[T]:
    """Start the function on a thread of its own."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        except BaseException as error:  # see `_awaited`: the future may be awaited
            future.set_exception(Failure(describe(error)))

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return future


def time_left() -> float:
    """The seconds that the `within` around this work has left, so that work which is abandoned can stop itself."""
    return max(0.0, _deadline.get() - time.monotonic())


def within(seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
    """What a plain or async function returns, or TimedOut. A plain one is then abandoned, an async one cancelled."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        value = _in_time(submit(function, *arguments), seconds)
        return _in_time(_scheduled(value), seconds) if inspect.isawaitable(value) else value
    finally:
        _deadline.reset(token)


def _in_time[T](future: Future[T], seconds: float) -> T:
    with contextlib.suppress(TimeoutError):
        future.exception(min(time_left(), threading.TIMEOUT_MAX))
    # An answer may be there and yet be late, as after a C call that let no other thread run.
    if not (future.done() and time_left()):
        future.cancel()
        raise TimedOut(f"no answer within {seconds:g} s")
    return future.result()


def _scheduled[T](awaitable: Awaitable[T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(_awaited(awaitable), _callers_loop.get() or event_loop())


def settled(value: Any) -> Any:
    """The value, or its result if it is awaitable."""
    if not inspect.isawaitable(value):
        return value
    return _scheduled(value).result()


def in_order[T, R](function: Callable[[T], R], items: Iterable[T], threads: int, ahead: int = 4) -> Iterator[R]:
    """`map` on up to that many threads, in bounded memory: each may get so many items `ahead` of the slowest."""
    if threads <= 1:
        yield from map(function, items)
        return
    free = threading.Semaphore(threads)
    running: deque[Future[R]] = deque()
    for item in items:
        free.acquire()
        running.append(submit(function, item))
        running[-1].add_done_callback(lambda _: free.release())
        while running and (running[0].done() or len(running) > ahead * threads):
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
