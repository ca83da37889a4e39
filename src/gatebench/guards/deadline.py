"""Calling code that may never return."""

import contextvars
import ctypes
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future


class _Expired(BaseException):
    """Not an Exception, so that the code being stopped does not swallow it."""


def within[T](seconds: float, function: Callable[[], T]) -> T:
    """The function's value, or TimeoutError."""
    on_main = threading.current_thread() is threading.main_thread()
    try:
        return (_by_signal if on_main and hasattr(signal, "setitimer") else _by_thread)(seconds, function)
    except _Expired:
        raise TimeoutError(f"no verdict within {seconds:g} s") from None


def _by_signal[T](seconds: float, function: Callable[[], T]) -> T:
    """A signal also breaks into a sleep or a runaway regular expression."""

    def expire(*_: object) -> None:
        raise _Expired

    previous = signal.signal(signal.SIGALRM, expire)
    started = time.monotonic()
    pending, interval = signal.setitimer(signal.ITIMER_REAL, seconds, 1.0)
    try:
        return function()
    finally:
        left = pending and max(pending - (time.monotonic() - started), 0.001)
        signal.setitimer(signal.ITIMER_REAL, left, interval)
        signal.signal(signal.SIGALRM, previous)


def _by_thread[T](seconds: float, function: Callable[[], T]) -> T:
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        # Ends a busy loop, which would otherwise slow every other thread for good.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_Expired))
        raise _Expired
    return outcome.result()
