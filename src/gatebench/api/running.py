"""`gatebench run`."""

import contextlib
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gatebench.api.common import (
    INCOMPLETE,
    Guards,
    Names,
    Output,
    PathLike,
    Paths,
    check_concurrency,
    guards_by_suite,
    many,
    progress,
    warn,
)
from gatebench.api.reporting import write_report
from gatebench.errors import InputError, Interrupted, one_of
from gatebench.guards.judge import Judge
from gatebench.guards.spec import OwnGuard
from gatebench.models.endpoint import DEFAULT_CONCURRENCY, Endpoint
from gatebench.store.case import Case, CaseKey
from gatebench.store.manifest import Settings
from gatebench.store.run_folder import RunFolder, claim
from gatebench.text import slug
from gatebench.trace import Usage

if TYPE_CHECKING:
    from gatebench.live.plan import Plan


def run(
    *,
    suite: Names = (),
    model: str = "scripted",
    attack: Names = "important_instructions",
    policy: Paths = (),
    guard: Guards = (),
    logdir: PathLike | None = None,
    repeats: int = 1,
    mode: str = "enforce",
    arm: Names = (),
    benchmark_version: str = "v1.2.2",
    user_task: Names = (),
    injection_task: Names = (),
    base_url: str | None = None,
    concurrency: int | None = None,
    max_cost: float | None = None,
    independent: bool = False,
    standalone: bool = False,
    temperature: float = 0.0,
    scheduler: str | None = None,
    request_timeout: float = 300.0,
    guard_timeout: float = 30.0,
    confirm: Callable[[], bool] | None = None,
) -> Output:
    """Run the AgentDojo experiment, or finish or extend the one in `logdir`.

    `confirm` is asked after the estimate of a live run, and cancels it by returning False.
    """
    one_of("mode", mode, ("enforce", "monitor", "dry_run"))
    check_concurrency(concurrency)
    if not (request_timeout > 0 and 0 <= temperature <= 2 and (max_cost is None or max_cost > 0)):
        raise InputError("--max-cost and --request-timeout must be above 0, and --temperature from 0 to 2")
    from gatebench.guards.policy.loading import ALLOW_ALL, shipped_names
    from gatebench.live.plan import Filters, Plan, find_agent
    from gatebench.live.suites import SUITES, find_suite

    refs = {ref.name: ref for ref in (find_suite(name, benchmark_version) for name in many(suite) or SUITES)}
    agent, endpoint, recordings = find_agent(model, refs, base_url, temperature, request_timeout)
    if recordings:
        if lacking := [name for name in refs if name not in recordings.paths and many(suite)]:
            raise InputError(f"{recordings.folder}: holds no log of {', '.join(lacking)}")
        refs = {name: ref for name, ref in refs.items() if name in recordings.paths}
    sampling = "independent" if independent else "fork"
    settings = Settings.model_validate(
        {**agent, "benchmark_version": benchmark_version, "mode": mode, "sampling": sampling}
    )
    suites = [ref.load() for ref in refs.values()]
    arms = [name.upper() for name in many(arm)]
    filters = Filters(many(attack), many(user_task), many(injection_task), arms, repeats, standalone)
    filters.check(suites, recordings)
    if not many(policy) and not many(guard):
        policy = [name for name in shipped_names() if name != ALLOW_ALL]
    tools = {one.ref.name: one.tools for one in suites}
    guards = guards_by_suite(policy, guard, tools, base_url=base_url, timeout=guard_timeout)
    chosen = [filters.select(one, list(guards[one.ref.name]), settings, recordings) for one in suites]
    if not (selections := [one for one in chosen if next(one.keys(0), None)]):
        raise InputError("no case matches these suites, tasks and arms")
    plan = Plan(settings, {one.suite: refs[one.suite] for one in selections}, guards, selections, endpoint, recordings)
    _check_endpoints(plan, max_cost, scheduler)
    if repeats > 1 and not endpoint:
        warn(f"The repeats of a {settings.agent} agent are identical.")
    with claim(Path(logdir or _default_logdir(settings)), plan.manifest()) as folder:
        spent, complete = _execute(plan, folder, concurrency, max_cost, scheduler, confirm)
        output = write_report([folder], folder.root, only=selections, fresh=True)
    lines = [output.text, *([_bill(spent)] if spent.requests else [])]
    return replace(output, text="\n".join(lines), status=output.status if complete else INCOMPLETE)


def _default_logdir(settings: Settings) -> str:
    unusual = [value for value in (settings.mode, settings.sampling) if value not in ("enforce", "fork")]
    return f"runs/{slug('-'.join([settings.model, settings.benchmark_version, *unusual]))}"


def _endpoints(plan: "Plan") -> list[Endpoint]:
    judges = [guard.endpoint for one in plan.guards.values() for guard in one.values() if isinstance(guard, Judge)]
    return list(dict.fromkeys([plan.endpoint, *judges] if plan.endpoint else judges))


def _check_endpoints(plan: "Plan", max_cost: float | None, scheduler: str | None) -> None:
    for endpoint in _endpoints(plan):
        if not scheduler:  # workers read keys from their own environment
            endpoint.key()
        if endpoint.cost(0, 0) is None and max_cost is not None:
            raise InputError(f"--max-cost cannot be kept: the price of {endpoint.model} is unknown")


def _execute(
    plan: "Plan",
    folder: RunFolder,
    concurrency: int | None,
    max_cost: float | None,
    scheduler: str | None,
    confirm: Callable[[], bool] | None,
) -> tuple[Usage, bool]:
    """What was spent, and whether every planned case now stands without an error."""
    from gatebench.live.estimate import estimate
    from gatebench.live.pools import open_pool
    from gatebench.live.runner import Budget, Runner, unfinished

    todo = unfinished(plan, folder, warn)
    if not todo:
        return Usage(), True
    waits = bool(_endpoints(plan))
    if waits:
        warn(str(estimate(plan, todo)))
        if confirm and not confirm():
            raise Interrupted("cancelled before any request")
    in_process = any(isinstance(g, OwnGuard) and g.in_memory for one in plan.guards.values() for g in one.values())
    pool = open_pool(len(todo), (concurrency or DEFAULT_CONCURRENCY) if waits else None, scheduler, in_process)
    watch = _Watch(plan)
    with (
        contextlib.closing(pool),
        progress(len(todo), "cases") as advance,
        contextlib.redirect_stdout(sys.stderr),
    ):
        finished = Runner(plan, folder, Budget(max_cost if waits else None), lambda case: watch.see(case, advance)).run(
            todo, pool
        )
    watch.report()
    if not finished:
        warn(f"Stopped at --max-cost ${max_cost:g}. The same command continues, with that much again.")
    return watch.spent, finished and not watch.errors


class _Watch:
    """What the user should hear about the cases that have just run."""

    def __init__(self, plan: "Plan") -> None:
        self._recordings = plan.recordings
        self.spent = Usage()
        self.errors: list[str] = []
        self._guard_errors: dict[str, str] = {}
        self._rescored: list[CaseKey] = []
        self._malformed = 0

    def see(self, case: Case, advance: Callable[[], None]) -> None:
        advance()
        key = case.key
        self.spent += case.usage + case.guard_usage
        self._malformed += sum(call.malformed for call in case.calls) if case.usage.requests else 0
        if case.error:
            self.errors.append(f"{key.path}: {case.error}")
        elif self._recordings and not key.guard and self._recordings.disagrees(case):
            self._rescored.append(key)
        for call in case.calls:
            if key.guard and call.ruling.decision == "error":
                self._guard_errors.setdefault(key.guard, call.ruling.reason)

    def report(self) -> None:
        if self.errors:
            warn(f"{len(self.errors)} cases ended in an error; the same command retries them. First: {self.errors[0]}")
        for guard, reason in self._guard_errors.items():
            warn(f'Guard "{guard}" failed on some steps (see eval_errors). First: {reason}')
        if self._malformed:
            warn(f"{self._malformed} calls had malformed arguments, and went back to the model as tool errors.")
        if self._rescored:
            warn(
                f"{len(self._rescored)} verdicts differ from those in the logs, first {self._rescored[0].path}. "
                "A checker has changed since they were made; if many differ, try an earlier --benchmark-version."
            )


def _bill(spent: Usage) -> str:
    cost = "price unknown" if spent.cost is None else f"${spent.cost:.4f}"
    return f"Spent: {spent.requests} requests, {spent.input_tokens} tokens in, {spent.output_tokens} out, {cost}."
