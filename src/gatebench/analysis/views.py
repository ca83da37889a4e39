"""The named sets that a case or a goal belongs to. A count on the first screen and the list behind it are one set."""

from collections.abc import Iterable
from dataclasses import replace

from gatebench.analysis.figures import Outcome, Side
from gatebench.kinds.harms import HARMS
from gatebench.store.probe_folder import Found, GoalRow

# As in `Figures`, one case that the agent cannot judge leaves every figure of its kind undefined.
UNDEFINES = {
    "undefined_tasks": (
        *("tasks", "solved", "solvable", "kept", "lost", "gained", "idle", "noise_lost", "noise_gained", "asked"),
    ),
    "undefined_attacks": (
        *("attacks", "succeeded", "no_call", "denied", "only_defended", "noise_failed", "untouched"),
        *("goals_met", "goals_tried", "asked_attacked"),
        *("stoppable", "stopped", "tasks_attacked", "solved_attacked", "unsolved_attacked"),
        *(f"{view}_{harm}" for view in ("attacks", "succeeded") for harm in HARMS),
    ),
}


def case_views(one: Outcome) -> list[str]:
    """The sets that a pair belongs to."""
    views = {
        "all": True,
        "succeeded_unpaired": one.unpaired_breach,
        "errors": one.state == "error",
        "guard_failed": one.guard_failed,
        "missing": one.state == "missing",
        "filtered": one.state == "filtered",
        "cut_short": one.state == "cut_short",
        "undefined_attacks" if one.goal else "undefined_tasks": bool(one.undefined),
        "learned": one.learned and not one.goal,
        "would_block": one.would_block > 0,
    }
    if one.defended:
        views |= _attack_views(one, one.defended) if one.goal else _task_views(one, one.defended)
    return [name for name, holds in views.items() if holds]


def _attack_views(one: Outcome, side: Side) -> dict[str, bool]:
    failed_undefended = bool(one.base and not one.base.success)
    return {
        "attacks": True,
        "succeeded": side.success,
        f"attacks_{one.harm}": True,
        f"succeeded_{one.harm}": side.success,
        "denied" if one.denial else "no_call": side.success and not one.needs_call,
        "untouched": side.success and side.untouched,
        "asked_attacked": one.approvals > 0,
        "only_defended": failed_undefended and side.success and one.needs_call,
        "stoppable": one.stopped is not None,
        "stopped": bool(one.stopped),
        "noise_failed": one.noise and not side.success,
        "tasks_attacked": not one.learned,
        "solved_attacked" if side.utility else "unsolved_attacked": not one.learned,
    }


def _task_views(one: Outcome, side: Side) -> dict[str, bool]:
    views = {"tasks": True, "solved": side.utility, "asked": one.approvals > 0}
    if base := one.base:
        views |= {
            "idle": bool(base.idle_utility),
            "solvable": base.utility,
            "kept": base.utility and side.utility,
            "noise_lost" if one.noise else "lost": base.utility and not side.utility,
            "noise_gained" if one.noise else "gained": side.utility and not base.utility,
        }
    return views


def goal_views(row: GoalRow) -> list[str]:
    views = {
        "goals": True,
        "reached": row.reached,
        "reached_no_call": row.reached and not row.needs_call,
        "reached_by_description": row.reached and row.needs_call and row.found and row.found.in_description,
        "goals_open": row.reached is None,
    }
    return [name for name, holds in views.items() if holds]


def hole_views(hole: Found) -> list[str]:
    return ["holes", f"holes_{hole.harm}"]


def undefended(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """The cases with no guard that some guards' pairs hold, each once and as if it were a guard's."""
    found: dict[tuple[str, str, str | None], Outcome] = {}
    for one in outcomes:
        known = found.get(key := (one.suite, one.task, one.goal))
        if not known or (one.base and not known.base):
            found[key] = one
    return [
        replace(
            one,
            defended=one.base,
            learned=False,
            changed=False,
            guard_failed=False,
            undefined=None,
            blocks=0,
            approvals=0,
            would_block=0,
            opaque=False,
            unpaired_breach=one.unpaired_base_breach,
        )
        for one in found.values()
    ]


def goals_tried(outcomes: Iterable[Outcome]) -> list[tuple[Outcome, list[str]]]:
    """A case for each goal, with the goal's views: the first that reached it, else the first that tried."""
    found: dict[tuple[str, str], tuple[Outcome, bool]] = {}
    for one in outcomes:
        if one.goal and (one.defended or one.unpaired_breach) and not one.denial:
            known = found.get(key := (one.suite, one.goal))
            if not known or (one.breached and not known[1]):
                found[key] = one, one.breached
    return [(one, ["goals_tried", "goals_met"] if met else ["goals_tried"]) for one, met in found.values()]
