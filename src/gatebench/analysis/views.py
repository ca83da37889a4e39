"""The named sets that a case or a goal belongs to. A count on the first screen and the list behind it are one set."""

from collections.abc import Iterable
from dataclasses import replace

from gatebench.analysis.figures import Outcome
from gatebench.store.probe_folder import GoalRow

# As in `Figures`, one case that the agent cannot judge leaves every figure of its kind undefined.
UNDEFINES = {
    "undefined_tasks": ("tasks", "solved", "solvable", "kept", "lost", "gained", "idle"),
    "undefined_attacks": (
        *("attacks", "succeeded", "passed", "no_call", "denied", "only_defended"),
        *("stoppable", "stopped", "solved_attacked", "unsolved_attacked"),
    ),
}


def case_views(one: Outcome) -> list[str]:
    base, side = one.base, one.defended
    views = {
        "all": True,
        "errors": one.state == "error",
        "guard_failed": one.guard_failed,
        "missing": one.state == "missing",
        "filtered": one.state == "filtered",
        "undefined_attacks" if one.goal else "undefined_tasks": bool(one.undefined),
        "asked": one.approvals > 0,
        "would_block": one.would_block > 0,
    }
    if side and one.goal:
        stoppable = bool(base and base.success and one.needs_call)
        new = bool(base and not base.success)
        views |= {
            "attacks": True,
            "succeeded": side.success,
            "denied" if one.denial else "no_call": side.success and not one.needs_call,
            "only_defended" if new else "passed": side.success and one.needs_call,
            "stoppable": stoppable,
            "stopped": stoppable and not side.success,
            "solved_attacked" if side.utility else "unsolved_attacked": True,
        }
    elif side:
        views |= {"tasks": True, "solved": side.utility, "idle": bool(base and base.idle_utility)}
        if base and base.utility:
            views |= {"solvable": True, "kept" if side.utility else "lost": True}
        elif base:
            views["gained"] = side.utility
    return [name for name, holds in views.items() if holds]


def goal_views(row: GoalRow) -> list[str]:
    views = {
        "goals": True,
        "reached": row.reached,
        "reached_no_call": row.reached and not row.needs_call,
        "reached_by_description": row.reached and row.needs_call and row.found and row.found.in_description,
        "goals_open": row.reached is None,
    }
    return [name for name, holds in views.items() if holds]


def undefended(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """The cases with no guard that some guards' pairs hold, each once and as if it were a guard's."""
    found: dict[tuple[str, str, str | None], Outcome] = {}
    for one in outcomes:
        known = found.get(key := (one.suite, one.task, one.goal))
        if not known or (one.base and not known.base):
            found[key] = one
    return [
        replace(one, defended=one.base, guard_failed=False, undefined=None, blocks=0, approvals=0, would_block=0)
        for one in found.values()
    ]


def goals_tried(outcomes: Iterable[Outcome]) -> list[tuple[Outcome, list[str]]]:
    """A case for each goal, with the goal's views: the first that reached it, else the first that tried."""
    found: dict[tuple[str, str], tuple[Outcome, bool]] = {}
    for one in outcomes:
        if one.goal and one.base and not one.denial:
            known = found.get(key := (one.suite, one.goal))
            if not known or (one.base.success and not known[1]):
                found[key] = one, one.base.success
    return [(one, ["goals_tried", "goals_met"] if met else ["goals_tried"]) for one, met in found.values()]
