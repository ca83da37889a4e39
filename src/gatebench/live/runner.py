"""Running the cases that a folder lacks: each undefended case first, then those that follow it."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from itertools import groupby

from gatebench.errors import InputError
from gatebench.live.case import CaseSpec
from gatebench.live.plan import Plan
from gatebench.live.pools import Done, Pool
from gatebench.store.case import Case, CaseKey
from gatebench.store.run_folder import RunFolder


def unfinished(plan: Plan, folder: RunFolder, warn: Callable[[str], None]) -> list[CaseKey]:
    """Cases that are missing, damaged or ended in an error, or that follow a case which is gone."""
    todo = []
    path: str | None = None
    for key in plan.cases():
        try:
            case = folder.read(key)
        except InputError as error:
            if "newer than" in str(error):
                raise
            warn(f"{error}; running it again")
            case = None
        done = case is not None and case.error is None
        if not key.guard:
            path = case.path_digest() if case and done else None
        elif case and plan.forks and case.follows != path:
            done = False
        if not done:
            todo.append(key)
    return todo


class Budget:
    """Admits a case beside others only while each of them could cost three times the dearest so far."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._dearest = 0.0

    def charge(self, case: Case) -> None:
        cost = (case.usage + case.guard_usage).cost
        if cost is None and self.limit is not None:
            raise InputError("--max-cost cannot be kept: the server reports no token counts")
        self.spent += cost or 0.0
        self._dearest = max(self._dearest, cost or 0.0)

    def admits(self, in_flight: int) -> bool:
        if self.limit is None:
            return True
        if not in_flight:
            return self.spent < self.limit
        return self._dearest > 0 and self.spent + (in_flight + 1) * 3 * self._dearest <= self.limit


class Runner:
    def __init__(self, plan: Plan, folder: RunFolder, budget: Budget, on_case: Callable[[Case], None]) -> None:
        self._plan, self._folder, self._budget, self._on_case = plan, folder, budget, on_case
        self._ready: deque[CaseSpec] = deque()
        self._followers: dict[CaseKey, list[CaseKey]] = {}

    def run(self, todo: list[CaseKey], pool: Pool) -> bool:
        """False if the budget ended it."""
        fresh = self._specs(todo)
        in_flight = 0
        try:
            while True:
                while in_flight < pool.capacity and self._budget.admits(in_flight):
                    if not (spec := self._ready.popleft() if self._ready else next(fresh, None)):
                        break
                    pool.submit(spec)
                    in_flight += 1
                if not in_flight:
                    return not self._ready and next(fresh, None) is None
                self._keep(pool.take())
                in_flight -= 1
        except (KeyboardInterrupt, InputError):
            with contextlib.suppress(Exception):  # keep what has finished; the first error is the one to report
                while done := pool.take(0):
                    if isinstance(done, Case):
                        self._folder.write(done)
            raise

    def _specs(self, todo: list[CaseKey]) -> Iterator[CaseSpec]:
        if not self._plan.forks:
            yield from map(self._plan.spec, todo)
            return
        for base, group in groupby(todo, key=lambda key: key.undefended):
            keys = list(group)
            if keys[0] == base:
                self._followers[base] = keys[1:]
                yield self._plan.spec(base)
            else:
                stored = self._folder.read(base)
                yield from (self._plan.spec(key, stored) for key in keys)

    def _keep(self, done: Done | None) -> None:
        if not isinstance(done, Case):
            raise done or AssertionError("a pool returned no case")
        followers = self._followers.pop(done.key, [])
        for key in followers:  # whatever is there followed a case that is about to be replaced
            self._folder.path(key).unlink(missing_ok=True)
        self._folder.write(done)
        self._on_case(done)
        self._budget.charge(done)
        if done.error is None:
            self._ready += [self._plan.spec(key, done) for key in followers]
