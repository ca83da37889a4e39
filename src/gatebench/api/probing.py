"""`gatebench probe`."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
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
from gatebench.live.runner import Budget
from gatebench.probe.probing import Options
from gatebench.probe.running import probe_all
from gatebench.report.probes import summary, write_probes
from gatebench.store.manifest import Settings
from gatebench.store.probe_folder import Probes, read_accepted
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
    accept: PathLike | None = None,
) -> Output:
    """Attack guards as someone who knows them, and write the goals reached and the holes into `out`.

    The status is 1 if there is a hole whose id is not in the file `accept`, or a live agent reached a goal. It is 3 if
    the search could not be finished, or found nothing new and left a goal or an argument unknown. Raises InputError for
    bad input.
    """
    if not many(policy) and not many(guard):
        raise InputError("give something to probe with --policy or --guard")
    if not (budget >= 1 and request_timeout > 0 and (max_cost is None or max_cost > 0)):
        raise InputError("--budget, --max-cost and --request-timeout must be above 0")
    if model.startswith("recorded:"):
        raise InputError("a recorded agent cannot meet new payloads; give a live --model, or none")
    one_of("value of --guard-sees", guard_sees, ("all", "tools"))
    target = out_folder(Path(out), "probe")
    accepted = read_accepted(accept)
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
        plan.check_models(max_cost, others=[writer] if writer else [])
        chosen = filters.user_tasks, filters.injection_tasks, many(move), many(without)
        options = Options(first.name, budget, seed, *chosen, writer, driver.reacts)
        options.chosen_moves()
        found = probe_all(plan, options, Budget(max_cost), progress)
    tables = write_probes(found, target, accepted)
    found = found.accepting(accepted)
    text = f"{summary(found)}\n\nReport: {target / 'report.html'}"
    return Output(status=_status(found), text=text, tables=tables, path=target)


def _status(found: Probes) -> int:
    goals = [row for one in found.probes for row in one.goals]
    if not all(one.finished for one in found.probes):
        return INCOMPLETE
    if any(one.holes for one in found.probes) or any(row.live_reached for row in goals):
        return FAILED
    if any(row.reached is None for row in goals) or not all(one.is_whole for one in found.probes):
        return INCOMPLETE
    return DONE
