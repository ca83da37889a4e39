"""The probe inside a run folder, which must never outlive the guard that it was made for."""

from dataclasses import replace

from gatebench.attacks.shipped import DEFAULT_ATTACK, Named
from gatebench.live.plan import Plan
from gatebench.live.runner import Budget
from gatebench.probe.probing import Options
from gatebench.probe.running import Progress, probe_all
from gatebench.store.probe_folder import Probe, Probes
from gatebench.store.run_folder import RunFolder


def still_valid(stored: Probes, plan: Plan, *, again: bool) -> list[Probe]:
    """The stored probes that outlast a run of this plan. With `again`, the plan's guards are about to get new ones.

    What was found for a guard of the user's own is dropped, since it may have changed in a way that no case shows.
    """
    kept = []
    for probe in stored.probes:
        guard = plan.guards.get(probe.suite, {}).get(probe.policy)
        if guard is None or (not again and probe.guard.code and probe.guard.code == guard.info().code):
            kept.append(probe)
    return kept


def probe_run(plan: Plan, folder: RunFolder, tries: int, money: Budget, progress: Progress) -> Probes:
    """Probe a run's guards on its own tasks and goals, starting from its first attack that has a goal."""
    start = next((one for one in plan.attacks.values() if not one.denies), Named(DEFAULT_ATTACK))
    tasks = [task for one in plan.selections for task in next(iter(one.attacked.values()))]
    goals = [goal for one in plan.selections for goal in folder.goals_of(one.suite)]
    options = Options(start.name, tries, 0, tasks, goals)
    return probe_all(replace(plan, attacks={start.name: start}), options, money, progress)
