"""Work on other threads, through one anyio event loop in each process.

The loop's threads are daemons, so work that was abandoned, or cut off by Ctrl-C, never holds up the exit.
"""

import asyncio
import contextvars
import inspect
import math
import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any

import anyio
from anyio.from_thread import BlockingPortal

from gatebench.errors import Failure, describe

# What users' code may raise without ending the command. Ctrl-C is not among them.
USER_FAULTS = (Exception, SystemExit, asyncio.CancelledError, GeneratorExit, BaseExceptionGroup)
_portals: dict[int, Future[BlockingPortal]] = {}
_starting = threading.Lock()
_callers_loop: contextvars.ContextVar[asyncio.AbstractEventLoop | None] = contextvars.ContextVar("loop", default=None)


class TimedOut(Failure):
    pass


def portal() -> BlockingPortal:
    """It is never stopped: `start_blocking_portal` would wait at the exit for work that may never end."""

    async def serve(started: Future[BlockingPortal]) -> None:
        async with BlockingPortal() as opened:
            started.set_result(opened)
            await opened.sleep_until_stopped()

    with _starting:
        if (pid := os.getpid()) not in _portals:  # a forked worker has none of its parent's threads
            _portals[pid] = Future()
            threading.Thread(target=anyio.run, args=(serve, _portals[pid]), daemon=True).start()
    return _portals[pid].result()


def _contained[T](function: Callable[..., T], *arguments: Any) -> T:
    """SystemExit or CancelledError from users' code would stop the loop, or pass for a cancellation."""
    try:
        return function(*arguments)
    except Exception:
        raise
    except BaseException as error:
        raise Failure(describe(error)) from None


async def _awaited[T](awaitable: Awaitable[T]) -> T:
    try:
        return await awaitable
    except Exception:
        raise
    except BaseException as error:
        raise Failure(describe(error)) from None


async def _on_thread[T](function: Callable[..., T], *arguments: Any) -> T:
    limiter = anyio.CapacityLimiter(math.inf)  # callers bound their own work
    return await anyio.to_thread.run_sync(_contained, function, *arguments, abandon_on_cancel=True, limiter=limiter)


async def off_loop[T](function: Callable[..., T], *arguments: Any) -> T:
    """For async callers. A coroutine that the function meets runs on the caller's own loop."""
    token = _callers_loop.set(asyncio.get_running_loop())
    try:
        return await _on_thread(function, *arguments)
    finally:
        _callers_loop.reset(token)


def submit[T](function: Callable[..., T], *arguments: Any) -> Future[T]:
    return portal().start_task_soon(_on_thread, contextvars.copy_context().run, function, *arguments)


def _outcome[T](future: Future[T], seconds: float | None) -> T:
    try:
        future.exception(seconds)  # not result(), which could not tell the work's own TimeoutError from ours
    except TimeoutError:
        future.cancel()
        raise TimedOut(f"no answer within {seconds:g} s") from None
    return future.result()


def settled(value: Any, seconds: float | None = None) -> Any:
    """The value, or its result if it is awaitable."""
    if not inspect.isawaitable(value):
        return value
    loop = _callers_loop.get()
    if loop is None:
        return _outcome(portal().start_task_soon(_awaited, value), seconds)
    return _outcome(asyncio.run_coroutine_threadsafe(_awaited(value), loop), seconds)


def within(seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
    """What a plain or async function returns, or TimedOut. A plain one is then abandoned, an async one cancelled."""
    return settled(_outcome(submit(function, *arguments), seconds), seconds)


def in_order[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map` on up to that many threads, in bounded memory."""
    if threads <= 1:
        yield from map(function, items)
        return
    free = threading.Semaphore(threads)
    running: deque[Future[R]] = deque()
    for item in items:
        free.acquire()
        running.append(submit(function, item))
        running[-1].add_done_callback(lambda _: free.release())
        while running and (running[0].done() or len(running) > 4 * threads):
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
