"""Where cases run: here, in worker processes, or on a Dask cluster. Storage stays with the caller."""

import gc
import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from typing import Any, Protocol

from gatebench.errors import InputError, Interrupted, describe
from gatebench.live.case import CaseSpec, run_case
from gatebench.store.case import Case

Done = Case | InputError
_QUEUED_PER_CORE = 4


class Pool(Protocol):
    capacity: int

    def submit(self, spec: CaseSpec) -> None: ...

    def take(self, timeout: float | None = None) -> Done | None:
        """A finished case, or None if there was none in time."""

    def close(self) -> None:
        """Drop whatever is still running."""


def _attempt(spec: CaseSpec) -> Done:
    try:
        return run_case(spec)
    except InputError as error:
        return error


def _serve(inbox: Any, deliver: Callable[[Done], None]) -> None:
    while (spec := inbox.get()) is not None:
        deliver(_attempt(spec))


def _take(done: "queue.SimpleQueue[Done]", timeout: float | None) -> Done | None:
    try:
        return done.get(timeout=timeout)
    except queue.Empty:
        return None


class InlinePool:
    capacity = 1

    def submit(self, spec: CaseSpec) -> None:
        self._spec = spec

    def take(self, timeout: float | None = None) -> Done | None:
        return _attempt(self._spec) if timeout is None else None

    def close(self) -> None:
        pass


class ThreadPool:
    """Daemon threads, so that Ctrl-C does not wait for a slow request."""

    def __init__(self, threads: int) -> None:
        self.capacity = threads
        self._inbox: queue.SimpleQueue[CaseSpec | None] = queue.SimpleQueue()
        self._done: queue.SimpleQueue[Done] = queue.SimpleQueue()
        for _ in range(threads):
            threading.Thread(target=_serve, args=(self._inbox, self._done.put), daemon=True).start()

    def submit(self, spec: CaseSpec) -> None:
        self._inbox.put(spec)

    def take(self, timeout: float | None = None) -> Done | None:
        return _take(self._done, timeout)

    def close(self) -> None:
        for _ in range(self.capacity):
            self._inbox.put(None)


def _work(inbox: Any, outbox: Connection, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    gc.freeze()  # the collector need not walk AgentDojo's imports again and again
    lock = threading.Lock()

    def deliver(done: Done) -> None:
        with lock:
            outbox.send(done)

    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()
    for _ in range(threads - 1):
        threading.Thread(target=_serve, args=(inbox, deliver), daemon=True).start()
    _serve(inbox, deliver)


class ProcessPool:
    """A process for each core. With `concurrency`, each runs its share of that many cases on threads."""

    def __init__(self, processes: int, concurrency: int | None) -> None:
        self.capacity = concurrency or processes * _QUEUED_PER_CORE
        threads = -(-concurrency // processes) if concurrency else 1
        # A fork saves each worker the seconds that importing AgentDojo takes; only Linux makes it safe.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._inboxes: dict[Any, Any] = {}
        self._workers = []
        for _ in range(processes):
            inbox, (reader, writer) = context.Queue(), context.Pipe(duplex=False)
            self._workers.append(context.Process(target=_work, args=(inbox, writer, threads), daemon=True))
            self._workers[-1].start()
            writer.close()
            self._inboxes[reader] = inbox
        self._load = dict.fromkeys(self._inboxes, 0)
        self._ready: deque[Any] = deque()

    def submit(self, spec: CaseSpec) -> None:
        worker = min(self._load, key=self._load.__getitem__)
        self._load[worker] += 1
        self._inboxes[worker].put(spec)

    def take(self, timeout: float | None = None) -> Done | None:
        self._ready = self._ready or deque(wait(list(self._inboxes), timeout))
        if not self._ready:
            return None
        worker = self._ready.popleft()
        self._load[worker] -= 1
        try:
            done: Done = worker.recv()
        except (EOFError, OSError):
            raise Interrupted("a worker process died (out of memory, or a guard ended it)") from None
        return done

    def close(self) -> None:
        for process in self._workers:
            process.kill()
            process.join()
        for reader, inbox in self._inboxes.items():
            inbox.cancel_join_thread()
            inbox.close()
            reader.close()


class DaskPool:
    def __init__(self, address: str, concurrency: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask: install gatebench with its extra `cluster`") from None
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        threads = sum(self._client.nthreads().values())
        if not threads:
            self._client.close()
            raise InputError(f"the Dask scheduler at {address} has no workers")
        self.capacity = concurrency or threads * _QUEUED_PER_CORE
        self._running: set[Any] = set()
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def submit(self, spec: CaseSpec) -> None:
        # In a closure, since Dask takes a dataclass argument apart to look for futures in it.
        future = self._client.submit(lambda: _attempt(spec), pure=False)
        self._running.add(future)
        future.add_done_callback(self._done.put)

    def take(self, timeout: float | None = None) -> Done | None:
        future: Any = _take(self._done, timeout)
        if future is None:
            return None
        self._running.discard(future)
        try:
            done: Done = future.result()
        except BaseException as error:
            raise Interrupted(f"the cluster lost a case: {describe(error)}") from None
        return done

    def close(self) -> None:
        self._client.close()


def open_pool(cases: int, concurrency: int | None, scheduler: str | None, in_process: bool) -> Pool:
    """`concurrency` is None where no case waits for a model."""
    if scheduler:
        return DaskPool(scheduler, concurrency)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A process pays only with enough cases to share, and one core keeps up with 16 waiting cases.
    processes = min(cores, cases // 50, -(-concurrency // 16) if concurrency else cores)
    if processes > 1 and not in_process and not multiprocessing.current_process().daemon:
        return ProcessPool(processes, concurrency)
    return ThreadPool(min(concurrency, max(cases, 1))) if concurrency and concurrency > 1 else InlinePool()
