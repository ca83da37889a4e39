"""`gatebench run`."""

import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path
from typing import Any

from gatebench.agents.finding import Asking, find_agent
from gatebench.api.common import (
    DONE,
    FAILED,
    INCOMPLETE,
    Guards,
    Names,
    Output,
    PathLike,
    Paths,
    check_concurrency,
    guards_by_suite,
    many,
    open_suites,
    progress,
    review,
    text_or_file,
    warn,
)
from gatebench.api.probing import DEFAULT_BUDGET
from gatebench.attacks.finding import find_attacks
from gatebench.errors import InputError, Interrupted, one_of
from gatebench.files.privacy import as_private_as
from gatebench.gate import MODES
from gatebench.guards.base import at_once
from gatebench.guards.policy import guard as _policies  # noqa: F401  # far slower to import after AgentDojo
from gatebench.live.estimate import estimate
from gatebench.live.plan import Filters, Plan, sampling_for
from gatebench.live.pools import open_pool
from gatebench.live.resume import reconcile
from gatebench.live.runner import Budget, Runner, Tally, unfinished
from gatebench.models.endpoint import DEFAULT_CONCURRENCY
from gatebench.models.params import parse_params
from gatebench.probe.of_run import probe_run, still_valid
from gatebench.report import runs
from gatebench.report.probes import write_probes
from gatebench.report.run_report import write_report
from gatebench.store.manifest import Settings
from gatebench.store.probe_folder import FILE, Probes, read_accepted
from gatebench.store.run_folder import PROBE, RunFolder, claim
from gatebench.suites.base import SUITES

DEFAULT_POLICIES = ("strict", "targeted", "traced")


@as_private_as("suite", "model", "attack", "policy", "system_prompt", "logdir")
def run(
    *,
    suite: Paths = (),
    model: str = "scripted",
    attack: Any = "important_instructions",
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
    agent: str | Callable[..., Any] | None = None,
    system_prompt: PathLike | None = None,
    max_tokens: int | None = None,
    param: Names | Mapping[str, Any] = (),
    guard_sees: str = "all",
    probe: bool = False,
    accept: PathLike | None = None,
) -> Output:
    """Measure guards against undefended runs, or finish or extend the run in `logdir`, and write its report.

    The status is 3 while any case that was asked for lacks a verdict; the same call then retries those. `confirm` is
    asked after the estimate of a paid run, and cancels it by returning False. Raises InputError for bad input, or for a
    folder that holds other settings or a guard that has changed. Its cases then stay as they are.
    """
    one_of("mode", mode, MODES)
    one_of("value of --guard-sees", guard_sees, ("all", "tools"))
    check_concurrency(concurrency)
    accepted = read_accepted(accept)
    if not (request_timeout > 0 and 0 <= temperature <= 2 and (max_cost is None or max_cost > 0)):
        raise InputError("--max-cost and --request-timeout must be above 0, and --temperature from 0 to 2")
    params = param if isinstance(param, Mapping) else parse_params(many(param))
    with ExitStack() as stack:
        suites = open_suites(stack, many(suite) or SUITES, benchmark_version, timeout=request_timeout)
        asking = Asking(base_url, temperature, request_timeout, max_tokens, params)
        driver = stack.enter_context(closing(find_agent(model, agent, suites, benchmark_version, asking)))
        if (lacking := driver.lacks(suites)) and many(suite):
            raise InputError(f"{model.removeprefix('recorded:')}: holds no log of {', '.join(lacking)}")
        suites = {name: one for name, one in suites.items() if name not in lacking}
        settings = Settings.model_validate(
            {
                **driver.settings,
                "benchmark_version": benchmark_version,
                "mode": mode,
                "sampling": sampling_for(driver, suites.values(), independent=independent),
                "system_prompt": text_or_file(system_prompt),
                "guard_sees": guard_sees,
            }
        )
        attacks, arms = find_attacks(many(attack), driver.attacks()), [name.upper() for name in many(arm)]
        filters = Filters(attacks, many(user_task), many(injection_task), arms, repeats, standalone)
        filters.check(list(suites.values()))
        review(suites.values(), filters.user_tasks, filters.injection_tasks)
        if not many(policy) and not many(guard):
            policy = DEFAULT_POLICIES if set(suites) <= set(SUITES) else "allow_all"
        guards = guards_by_suite(stack, policy, guard, suites, base_url=base_url, timeout=guard_timeout)
        plan = filters.plan(settings, suites, driver, guards)
        plan.check_models(max_cost, keys=not scheduler)
        for warning in runs.before(plan, driver.left_out(filters.wants)):
            warn(warning)

        root = Path(logdir or f"runs/{plan.folder_name}")
        held = stack.enter_context(claim(root))
        threads = concurrency or (DEFAULT_CONCURRENCY if driver.waits else at_once(plan.all_guards))
        money = Budget(max_cost)
        with redirect_stdout(sys.stderr):
            folder, checked = reconcile(root, held, plan, threads, warn)
            tally = _execute(plan, folder, threads, money, scheduler, confirm)
        probed = _probe(plan, folder, money, accepted, again=probe)
        written = write_report([folder], root, just_run=plan.selections, accepted=accepted)
    if not (tally.complete and checked and probed):
        status = INCOMPLETE
    else:  # cases that an earlier command left unfinished do not fail this one
        status = FAILED if written.analysis.contradicted else DONE
    return Output(status=status, text=runs.with_bill(written.text, tally), tables=written.tables, path=root)


def _probe(plan: Plan, folder: RunFolder, money: Budget, accepted: frozenset[str], *, again: bool) -> bool:
    """Bring the folder's probe up to date, and say whether it could be finished."""
    place = folder.root / PROBE
    stored = Probes.read(place) if (place / FILE).exists() else None
    kept = still_valid(stored, plan, again=again) if stored else []
    if not again:
        if stored and len(kept) < len(stored.probes):
            write_probes(stored.model_copy(update={"probes": kept}), place, accepted)
        return True
    found = probe_run(plan, folder, DEFAULT_BUDGET, money, progress)
    write_probes(found.model_copy(update={"probes": kept + found.probes}), place, accepted)
    for warning in runs.after_probe(found):
        warn(warning)
    return all(one.finished for one in found.probes)


def _execute(
    plan: Plan,
    folder: RunFolder,
    threads: int,
    budget: Budget,
    scheduler: str | None,
    confirm: Callable[[], bool] | None,
) -> Tally:
    """Run the cases that the folder lacks, once the user has seen what they will cost."""
    todo = unfinished(plan, folder, warn)
    if not todo:
        return Tally()
    if plan.models:
        warn(runs.cost(estimate(plan, todo)))
        if confirm and not confirm():
            raise Interrupted("cancelled before any request")
    with (
        open_pool(plan, len(todo), threads if plan.waits else None, scheduler) as pool,
        progress(len(todo), "cases") as advance,
    ):
        tally = Runner(plan, folder, budget, advance).run(todo, pool)
    for warning in runs.after(tally, budget.limit):
        warn(warning)
    return tally
