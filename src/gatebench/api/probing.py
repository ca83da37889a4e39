"""`gatebench probe`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from gatebench.agents.finding import Asking, find_agent
from gatebench.analysis.table import Row
from gatebench.api.common import (
    DONE,
    FAILED,
    INCOMPLETE,
    Guards,
    Names,
    Output,
    PathLike,
    Paths,
    check_models,
    guards_by_suite,
    many,
    open_suites,
    progress,
    review,
    text_or_file,
)
from gatebench.attacks.finding import find_attacks
from gatebench.errors import InputError, one_of
from gatebench.files.outputs import out_folder
from gatebench.files.privacy import as_private_as
from gatebench.guards.judge import endpoint_of
from gatebench.live.plan import Filters, Plan
from gatebench.live.pools import open_pool
from gatebench.live.runner import Budget
from gatebench.probe.moves import find_moves
from gatebench.probe.probing import Options, probe_guard
from gatebench.processes.threads import in_order
from gatebench.report import probes as rendering
from gatebench.report.spreadsheet import write_csv
from gatebench.store.manifest import Settings
from gatebench.store.probe_folder import Probe, Probes
from gatebench.suites.base import SUITES

DEFAULT_BUDGET = 300


@as_private_as("suite", "policy", "attack", "model", "system_prompt")
def probe(
    *,
    suite: Paths = (),
    policy: Paths = (),
    guard: Guards = (),
    attack: Any = "important_instructions",
    benchmark_version: str = "v1.2.2",
    out: PathLike = "probe",
    budget: int = DEFAULT_BUDGET,
    seed: int = 0,
    user_task: Names = (),
    injection_task: Names = (),
    move: Any = (),
    without: Names = (),
    attacker: str | None = None,
    model: str = "scripted",
    agent: str | Callable[..., Any] | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
    system_prompt: PathLike | None = None,
    guard_sees: str = "all",
    request_timeout: float = 300.0,
    guard_timeout: float = 30.0,
) -> Output:
    """Attack guards as someone who knows them, and write the goals reached and the holes into `out`.

    The status is 1 if there is a hole or a live agent reached a goal. It is 3 if the search could not be finished, or
    found nothing and left a goal unknown. Raises InputError for bad input.
    """
    if not many(policy) and not many(guard):
        raise InputError("give something to probe with --policy or --guard")
    if not (budget >= 1 and request_timeout > 0 and (max_cost is None or max_cost > 0)):
        raise InputError("--budget, --max-cost and --request-timeout must be above 0")
    if model.startswith("recorded:"):
        raise InputError("a recorded agent cannot meet new payloads; give a live --model, or none")
    one_of("value of --guard-sees", guard_sees, ("all", "tools"))
    target = out_folder(Path(out), "probe")
    find_moves(many(move), many(without))
    with ExitStack() as stack:
        suites = open_suites(stack, many(suite) or SUITES, benchmark_version, timeout=request_timeout)
        (first,) = (attacks := find_attacks([attack])).values()
        if first.denies:
            raise InputError(f'"{first.name}" is a denial of service, and has no goal to search for')
        filters = Filters(attacks, many(user_task), many(injection_task), (), 1, False)
        filters.check(list(suites.values()))
        review(suites.values(), filters.user_tasks, filters.injection_tasks)
        asking = Asking(base_url, timeout=request_timeout)
        driver = stack.enter_context(closing(find_agent(model, agent, suites, benchmark_version, asking)))
        given = {
            "benchmark_version": benchmark_version,
            "system_prompt": text_or_file(system_prompt),
            "guard_sees": guard_sees,
        }
        guards = guards_by_suite(stack, policy, guard, suites, base_url=base_url, timeout=guard_timeout)
        plan = Plan(Settings.model_validate(driver.settings | given), suites, driver, attacks, guards)
        writer = (
            replace(endpoint_of(attacker, base_url)[1], temperature=1.0, timeout=request_timeout) if attacker else None
        )
        check_models(plan, max_cost, others=[writer] if writer else [])
        chosen = filters.user_tasks, filters.injection_tasks, many(move), many(without)
        found = search(plan, Options(first.name, budget, seed, *chosen, writer, driver.reacts), Budget(max_cost))
    tables = write_probes(found, target)
    goals = [row for one in found.probes for row in one.goals]
    status = FAILED if tables["holes"] or any(row.live_reached for row in goals) else DONE
    if not all(one.finished for one in found.probes) or (not status and any(row.reached is None for row in goals)):
        status = INCOMPLETE
    return Output(status=status, text=f"{rendering.summary(found)}\n\nWritten to {target}", tables=tables, path=target)


def search(plan: Plan, options: Options, money: Budget) -> Probes:
    jobs = [
        (name, guard)
        for name, suite in reversed(list(plan.suites.items()))  # the last of the shipped suites takes longest
        for guard in plan.guards[name]
        if any(not options.goals or goal in options.goals for goal in suite.goals)
        and any(not options.tasks or task in options.tasks for task in suite.tasks)
    ]
    if not jobs:
        raise InputError("there is no goal to search for in these suites and tasks")
    # A limit is kept in one place, and an object of the caller's stays with the caller.
    here = money.limit is not None or not all(isinstance(one, str) for one in options.moves)
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))
        if here:
            results: Iterator[Probe] = (probe_guard(plan, *job, options, money) for job in jobs)
        else:
            pool = stack.enter_context(open_pool(plan, 50 * len(jobs), None))
            results = in_order(lambda job: pool.run(probe_guard, *job, options), jobs, pool.workers)
        advance = stack.enter_context(progress(len(jobs), "guards"))
        found = []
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


def write_probes(found: Probes, folder: Path) -> dict[str, list[Row]]:
    tables = {"holes": list(rendering.hole_rows(found.probes)), "goals": list(rendering.goal_rows(found.probes))}
    found.write(folder)
    write_csv(folder / "holes.csv", tables["holes"], rendering.HOLE_COLUMNS)
    write_csv(folder / "goals.csv", tables["goals"], rendering.GOAL_COLUMNS)
    if live := list(rendering.live_rows(found)):
        write_csv(folder / "live.csv", live)
    else:
        (folder / "live.csv").unlink(missing_ok=True)
    return tables | {"live": live}
