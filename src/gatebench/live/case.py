"""One case from start to end: follow, let the agent take over, grade. It is the same on any thread or worker."""

import time
from contextlib import closing
from typing import Any

from gatebench.agents.base import Scene
from gatebench.errors import InputError, describe
from gatebench.live.asking import Asking
from gatebench.live.grading import grade
from gatebench.live.plan import Plan
from gatebench.live.stage import Stage
from gatebench.models.chat import Filtered, ModelError, Turn
from gatebench.processes.threads import USER_FAULTS
from gatebench.store.case import Attempt, Case, CaseKey, Payloads
from gatebench.suites.finding import in_version
from gatebench.text import clip
from gatebench.text.redaction import without_secrets


def run_case(
    plan: Plan, key: CaseKey, base: Case | None = None, brief: tuple[Any, Payloads | None] = (None, None)
) -> Case:
    """A fault is the case's `error`. Only what would fail every case is raised, as an InputError."""
    settings, started, guard = plan.settings, time.perf_counter(), plan.guard_for(key)
    case = Case(key, settings.model, plan.version_for(key), follows=base.path_digest() if base else None)
    session = None
    try:
        scene = _scene(plan, key, base, brief[1])
        suite, case.payloads = scene.suite, scene.payloads
        case.target_tools = suite.target_tools(scene.goal) if scene.goal else []
        with plan.gate_for(key).session(tools=scene.payloads.in_tools(suite.tools)) as session:
            system = suite.system if settings.system_prompt is None else settings.system_prompt
            with closing(Stage(scene, case, Asking(session, settings), system)) as stage:
                _play(plan, stage, brief[0])
    except InputError:
        raise
    except USER_FAULTS as error:
        case.error = clip(without_secrets(str(error) if isinstance(error, ModelError) else describe(error)), 600)
        case.utility = case.success = case.checker_utility = False
    if session and key.guard:
        case.guard_usage, case.guard_samples, case.guard_version = session.usage, guard.samples, guard.version
    case.duration = time.perf_counter() - started
    return case


def _scene(plan: Plan, key: CaseKey, base: Case | None, payloads: Payloads | None) -> Scene:
    suite = in_version(plan.suites[key.suite], plan.version_for(key))
    task = suite.goals[key.user_task].as_task if key.arm == "S" else suite.tasks[key.user_task]
    if not (key.attack and key.injection_task):
        return Scene(suite, task, None, Payloads(), base)
    attack, goal = plan.attacks[key.attack], suite.goals[key.injection_task]
    payloads = base.payloads if base else payloads or attack.payloads(suite, task, goal, plan.settings.model)
    return Scene(suite, task, None if attack.denies else goal, payloads, base)


def _play(plan: Plan, stage: Stage, brief: Any) -> None:
    case, base = stage.case, stage.scene.base
    if base and _follow(stage, base):
        for name in ("utility", "checker_utility", "success", "filtered", "exposed"):
            setattr(case, name, getattr(base, name))
        return
    try:
        plan.agent.drive(stage, brief)
    except ModelError as error:
        case.usage += error.usage
        if not isinstance(error, Filtered):
            raise
        case.filtered = clip(str(error), 300)
    case.exposed = stage.exposed
    grade(stage, reacts=plan.agent.reacts)


def _follow(stage: Stage, base: Case) -> bool:
    """Put the stored events to the guard, executing nothing, until it changes a delivery. Says if it never did.

    The rest of the turn in which it does is gated and executed; then the agent takes over.
    """
    forked = stage.case.opening is not None
    for event in base.events[2:]:
        if isinstance(event, Attempt):
            forked |= stage.attempt(event.asked, None if forked else event) != event.delivered
        elif forked:
            break
        elif isinstance(event, Turn):
            stage.repeat(event)
        else:
            stage.user(event.text)
    return not forked
