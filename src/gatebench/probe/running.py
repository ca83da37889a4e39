"""Probing each guard of a plan in each of its suites."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, redirect_stdout

from gatebench.errors import InputError
from gatebench.live.plan import Plan
from gatebench.live.pools import open_pool
from gatebench.live.runner import Budget
from gatebench.probe.probing import Options, probe_guard
from gatebench.processes.threads import in_order
from gatebench.store.probe_folder import Probe, Probes

Progress = Callable[[int, str], AbstractContextManager[Callable[[], object]]]


def probe_all(plan: Plan, options: Options, money: Budget, progress: Progress) -> Probes:
    """Probe every guard, in several processes where that is possible."""
    jobs = [
        (name, guard)
        for name, suite in reversed(list(plan.suites.items()))  # the last of the shipped suites takes longest
        for guard in plan.guards[name]
        if not options.goals or any(goal in options.goals for goal in suite.goals)
        if not options.tasks or any(task in options.tasks for task in suite.tasks)
    ]
    if not jobs:
        raise InputError("there is no goal to search for in these suites and tasks")
    # A limit is kept in one place, and an object of the caller's stays with the caller.
    stays_here = money.limit is not None or not all(isinstance(one, str) for one in options.moves)
    found = []
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))
        if stays_here:
            results: Iterator[Probe] = (probe_guard(plan, *job, options, money) for job in jobs)
        else:
            pool = stack.enter_context(open_pool(plan, 50 * len(jobs), None))
            results = in_order(lambda job: pool.run(probe_guard, *job, options), jobs, pool.workers)
        advance = stack.enter_context(progress(len(jobs), "guards"))
        for one in results:
            found.append(one)
            advance()
    settings = plan.settings
    return Probes(
        attack=options.attack,
        budget=options.budget,
        seed=options.seed,
        mode=settings.mode,
        guard_sees=settings.guard_sees,
        benchmark_version=settings.benchmark_version,
        live_agent=settings.model if options.live else None,
        probes=sorted(found, key=lambda one: list(plan.suites).index(one.suite)),
    )
