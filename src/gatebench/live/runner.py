"""Running the cases that a folder lacks: each undefended case first, then those that follow it."""

import contextlib
import json
import queue
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

from gatebench.errors import InputError, Interrupted
from gatebench.live.case import run_case
from gatebench.live.plan import Plan
from gatebench.live.pools import Pool
from gatebench.processes.threads import submit
from gatebench.store.case import Case, CaseKey
from gatebench.store.case_file import from_log
from gatebench.store.run_folder import RunFolder, case_text
from gatebench.trace import Usage

_Job = tuple[CaseKey, str | None, Any]  # with the text of the case that it follows, and the agent's brief


def unfinished(plan: Plan, folder: RunFolder, warn: Callable[[str], None]) -> list[CaseKey]:
    """Cases that are missing, damaged or ended in an error, or that follow a case which is gone."""
    todo = []
    path: str | None = None
    for key in plan.cases():
        case = folder.finished(key, warn)
        if not key.guard:
            path = case.path_digest() if case else None
        if not case or (key.guard and plan.forks and case.follows != path):
            todo.append(key)
    return todo


class Budget:
    """Work starts beside other work only if the limit would hold though each cost three times the most so far."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self._most = 0.0

    def charge(self, usage: Usage) -> None:
        if usage.cost is None and self.limit is not None:
            raise InputError("--max-cost cannot be kept: the server reports no token counts")
        self.spent += usage.cost or 0.0
        self._most = max(self._most, usage.cost or 0.0)

    def admits(self, in_flight: int) -> bool:
        if self.limit is None:
            return True
        if not in_flight:
            return self.spent < self.limit
        return self._most > 0 and self.spent + (in_flight + 1) * 3 * self._most <= self.limit


@dataclass(frozen=True)
class Finished:
    """A case as its file's text, and without its events, since text crosses between processes fastest."""

    text: str
    case: Case
    malformed: int
    calls_in_text: int


@dataclass
class Tally:
    """What the cases of one command came to. `rescored` are those whose verdict differs from their recording's."""

    spent: Usage = field(default_factory=Usage)
    saved: float = 0.0
    errors: list[Case] = field(default_factory=list)
    rescored: list[CaseKey] = field(default_factory=list)
    malformed: int = 0
    calls_in_text: int = 0
    out_of_money: bool = False

    @property
    def complete(self) -> bool:
        return not (self.errors or self.out_of_money)

    def add(self, done: Finished) -> None:
        case = done.case
        self.spent += case.usage + case.guard_usage
        self.saved += case.saved
        self.malformed += done.malformed
        self.calls_in_text += done.calls_in_text
        if case.error:
            self.errors.append(case)
        elif case.rescored:
            self.rescored.append(case.key)


@lru_cache(maxsize=4)
def _parsed(text: str) -> Case:
    return from_log(json.loads(text))


def _finish(plan: Plan, key: CaseKey, follows: str | None, brief: Any) -> Finished:
    case = run_case(plan, key, _parsed(follows) if follows else None, brief)
    case.rescored = not (key.guard or case.error) and plan.agent.disagrees(case)
    own = not follows and case.usage.requests > 0
    counts = sum(call.malformed for call in case.calls), sum(turn.calls_in_text for turn in case.turns)
    return Finished(case_text(case), replace(case, events=[]), *(counts if own else (0, 0)))


class Runner:
    def __init__(self, plan: Plan, folder: RunFolder, budget: Budget, advance: Callable[[], None]) -> None:
        self._plan, self._folder, self._budget, self._advance = plan, folder, budget, advance
        self._tally = Tally()
        self._ready: deque[_Job] = deque()
        self._followers: dict[CaseKey, list[CaseKey]] = {}

    def run(self, todo: list[CaseKey], pool: Pool) -> Tally:
        """Run and store these cases, as far as the budget goes."""
        fresh = self._jobs(todo)
        done: queue.SimpleQueue[Future[Finished]] = queue.SimpleQueue()
        in_flight = 0
        try:
            while True:
                while in_flight < pool.capacity and self._budget.admits(in_flight):
                    if not (job := self._ready.popleft() if self._ready else next(fresh, None)):
                        break
                    if pool.capacity == 1:
                        self._keep(pool.run(_finish, *job))
                        continue
                    submit(partial(pool.run, near=job[0].undefended), _finish, *job).add_done_callback(done.put)
                    in_flight += 1
                if not in_flight:
                    self._tally.out_of_money = bool(self._ready) or next(fresh, None) is not None
                    return self._tally
                self._keep(done.get().result())
                in_flight -= 1
        except (KeyboardInterrupt, InputError, Interrupted):
            while not done.empty():  # keep what has finished; the first error is the one to report
                with contextlib.suppress(Exception):
                    self._keep(done.get().result())
            raise

    def _jobs(self, todo: list[CaseKey]) -> Iterator[_Job]:
        if not self._plan.forks:
            yield from map(self._fresh, todo)
            return
        for base, group in groupby(todo, key=lambda key: key.undefended):
            keys = list(group)
            if keys[0] == base:
                self._followers[base] = keys[1:]
                yield self._fresh(base)
            elif stored := self._folder.read(base):
                yield from self._following(keys, case_text(stored))

    def _fresh(self, key: CaseKey) -> _Job:
        return key, None, self._plan.agent.brief(key.suite, (key.user_task, key.attack, key.injection_task))

    def _following(self, keys: list[CaseKey], text: str) -> list[_Job]:
        return [(key, text, (None, None)) for key in keys]

    def _keep(self, done: Finished) -> None:
        case = done.case
        followers = self._followers.pop(case.key, [])
        for key in followers:  # whatever is there followed a case that is about to be replaced
            self._folder.path(key).unlink(missing_ok=True)
        self._folder.write(case.key, done.text)
        self._advance()
        self._tally.add(done)
        self._budget.charge(case.usage + case.guard_usage)
        if case.error is None:
            self._ready += self._following(followers, done.text)
