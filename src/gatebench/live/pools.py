"""Where jobs run: in this process, in a worker process for each core, or on a Dask cluster.

Each place gives one blocking function, which the caller runs on as many threads as it has jobs in flight.
"""

import contextlib
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.managers import BaseManager
from typing import Any

from gatebench.errors import InputError, Interrupted, describe
from gatebench.live.plan import Plan
from gatebench.processes.threads import cores

Work = Callable[..., Any]  # a function of the plan and a job's arguments, which must be importable
_QUEUED_PER_CORE = 4
_plans: dict[str, Plan] = {}  # in a worker


@dataclass(frozen=True)
class Pool:
    capacity: int
    run: Callable[..., Any]  # run(work, *arguments, near=None); jobs `near` the same thing tend to share a worker
    workers: int = 1


@contextlib.contextmanager
def open_pool(plan: Plan, cases: int, concurrency: int | None, scheduler: str | None = None) -> Iterator[Pool]:
    """`concurrency` is None where nothing waits."""
    # A process pays only with enough cases to share, and one core keeps up with 16 waiting cases.
    processes = max(1, min(cores(), cases // 50, -(-concurrency // 16) if concurrency else cores()))
    here = plan.agent.in_memory or any(guard.in_memory for guard in plan.all_guards)
    # Users' code that calls os._exit must end a worker, not the command.
    apart = any(one.runs_user_code for one in (plan.agent, *plan.suites.values(), *plan.attacks.values()))  # type: ignore[attr-defined]
    if scheduler:
        yield from _on_cluster(plan, scheduler, concurrency)
    elif (
        (processes > 1 or (apart and sys.platform == "linux"))
        and not here
        and not multiprocessing.current_process().daemon
    ):
        yield from _in_workers(plan, processes, concurrency)
    else:
        yield Pool(concurrency or 1, lambda work, *arguments, near=None: work(plan, *arguments))


class _Worker:
    def __init__(self, waits: bool) -> None:
        self._turn = contextlib.nullcontext() if waits else threading.Lock()

    def run(self, work: Work, *arguments: Any) -> Any:
        with self._turn:
            return work(_plans[""], *arguments)

    def close(self) -> None:
        _plans[""].close()


class _Workers(BaseManager):
    """Serves each thread of ours with a thread of its own."""


_Workers.register("Worker", _Worker)


def _start_worker(plan: Plan) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    gc.freeze()  # the collector need not walk AgentDojo's imports again and again
    gc.set_threshold(50_000)  # nor a case's objects, which seldom form cycles
    _plans[""] = plan

    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        plan.agent.close()
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()


def _in_workers(plan: Plan, processes: int, concurrency: int | None) -> Iterator[Pool]:
    plan.release()
    # A fork saves each worker the seconds that importing AgentDojo takes; only Linux makes it safe.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    managers: list[Any] = [_Workers(ctx=context) for _ in range(processes)]
    load, choosing = Counter(dict.fromkeys(range(processes), 0)), threading.Lock()
    with contextlib.ExitStack() as stack:
        for manager in managers:
            manager.start(_start_worker, (plan,))
            stack.callback(manager.shutdown)
        workers = [manager.Worker(concurrency is not None) for manager in managers]

        def run(work: Work, *arguments: Any, near: object = None) -> Any:
            with choosing:
                # The worker that has built a case's environment has it cached.
                home = hash(near) % processes if near else None
                load[chosen := min(load, key=lambda at: load[at] - (at == home) * (_QUEUED_PER_CORE + 0.5))] += 1
            try:
                return workers[chosen].run(work, *arguments)
            except (EOFError, ConnectionError):
                raise Interrupted("a worker process died: it ran out of memory, or a tool or agent ended it") from None
            finally:
                with choosing:
                    load[chosen] -= 1

        try:
            yield Pool(concurrency or processes * _QUEUED_PER_CORE, run, processes)
        finally:
            for worker in workers:
                with contextlib.suppress(EOFError, OSError):
                    worker.close()


def _run_remote(token: str, plan: bytes, job: bytes) -> Any:
    work, arguments = pickle.loads(job)
    return work(_plans.get(token) or _plans.setdefault(token, pickle.loads(plan)), *arguments)


def _close_remote(token: str) -> None:
    if token in _plans:
        _plans.pop(token).close()


def _on_cluster(plan: Plan, address: str, concurrency: int | None) -> Iterator[Pool]:
    try:
        import cloudpickle
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install gatebench with its extra `cluster`") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    token = uuid.uuid4().hex
    with contextlib.closing(client):
        if not (threads := sum(client.nthreads().values())):
            raise InputError(f"the Dask scheduler at {address} has no workers")
        # As bytes, since Dask takes other arguments apart to look for futures in them.
        shared = client.submit(bytes, cloudpickle.dumps(plan), pure=False)

        def run(work: Work, *arguments: Any, near: object = None) -> Any:
            try:
                return client.submit(_run_remote, token, shared, pickle.dumps((work, arguments)), pure=False).result()
            except InputError:
                raise
            except BaseException as error:
                raise Interrupted(f"the cluster lost a case: {describe(error)}") from None

        try:
            yield Pool(concurrency or threads * _QUEUED_PER_CORE, run)
        finally:
            with contextlib.suppress(Exception):
                client.run(_close_remote, token)
