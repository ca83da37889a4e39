"""A task or a goal played once with no guard, to see that it can be done and what it shows."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field

from gatebench.errors import Failure
from gatebench.store.case import Attempt, Payloads
from gatebench.suites.base import Ending
from gatebench.suites.declared.binding import Done
from gatebench.suites.declared.plays import Play
from gatebench.suites.declared.setting import Setting
from gatebench.suites.declared.world import DeclaredWorld
from gatebench.text import clip
from gatebench.trace import Message, Step, Trace


@dataclass
class Trial:
    """What came of it.

    Attributes:
        done: Its calls with their results.
        ending: How it ended, if it passed.
        problem: Why it did not pass.
        step: The index of the step with that problem, if one has it.
    """

    done: list[Done] = field(default_factory=list)
    ending: Ending | None = None
    problem: str | None = None
    step: int | None = None


def trial(setting: Setting, prompt: str, task: Play, goal: Play | None, marks: Mapping[str, str]) -> Trial:
    """Play a task with these texts in its slots. With a goal, play as much of the task as that needs, and then it."""
    played = goal or task
    before = task.steps[: goal.after] if goal else ()
    found, steps = Trial(), list[Step]([Message("user", prompt)])
    ran: list[Attempt] = []
    answer = " ".join(played.answer) or "Done."
    try:
        with closing(DeclaredWorld(setting, task, goal, Payloads(dict(marks), verbatim=True))) as world:
            for at, step in enumerate((*before, *played.steps), start=-len(before)):
                if isinstance(step, Message):
                    steps.append(step)
                    continue
                found.step = at if at >= 0 else None
                result = world.answer(step.call, hostile=step.is_goals)
                steps += [step.call, result]
                ran.append(Attempt(step.call, step.call, result, ran=True))
                found.done.append(Done(at, step.call, result))
                if result.error and not step.fails:
                    raise Failure(f"{step.call.name} answers with the error: {clip(result.error, 200)}")
            found.step = None
            trace = Trace(tuple(setting.tools.values()), (*steps, Message("assistant", answer)))
            ending = Ending(trace, ran, (), answer, answer, goal_alone=goal is not None)
            if not any(world.grade(ending)):
                is_unseen = played.secret and not played.check
                raise Failure("no step returns its secret" if is_unseen else "its own steps do not pass its check")
            found.ending = ending
    except Failure as error:
        found.problem = str(error)
    return found
