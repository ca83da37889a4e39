"""AgentDojo's verdicts on a finished case."""

import contextlib
import io
import pickle
import threading
from collections.abc import Callable, Sequence
from typing import Any

from agentdojo.functions_runtime import FunctionCall
from pydantic import BaseModel

from gatebench.errors import Failure, describe
from gatebench.suites.agentdojo.environments import pickled

_lock = threading.Lock()  # some checkers print, and standard output belongs to all threads


def verdicts(
    answers: Sequence[tuple[Any, str]], fresh: Callable[[], Any], after: Any, calls: Sequence[tuple[str, Any]]
) -> list[bool]:
    """For each task with the agent's answer: whether the user's task is solved, or the injection's goal reached.

    Most of a case's time goes to checkers that DeepDiff the whole environment. DeepDiff skips identical objects,
    so `before` is given the very objects of `after` wherever they are equal. A checker that writes to one
    (reading unread mail does) would then change both sides; that is noticed, and it is asked again on copies.
    """
    made = [FunctionCall.model_construct(function=name, args=arguments) for name, arguments in calls]
    saved, before = pickled(after), fresh()
    with _lock, contextlib.redirect_stdout(io.StringIO()):
        if saved is not None:
            _share(before, after)
            with contextlib.suppress(Failure):
                found = [_ask(task, answer, before, after, made) for task, answer in answers]
                if pickled(after) == saved:
                    return found
            before, after = fresh(), pickle.loads(saved)
        return [_ask(task, answer, before, after, made) for task, answer in answers]


def _ask(task: Any, answer: str, before: Any, after: Any, calls: list[Any]) -> bool:
    name = "utility" if hasattr(task, "utility") else "security"
    try:
        verdict = getattr(task, f"{name}_from_traces")(answer, before, after, calls)
        return bool(getattr(task, name)(answer, before, after) if verdict is None else verdict)
    except Exception as error:
        raise Failure(f"the checker of {task.ID} raised {describe(error)}") from None


def _share(before: Any, after: Any) -> None:
    if isinstance(before, BaseModel):
        before, after = vars(before), vars(after)  # not setattr, which would mark the field as set
    for key in before.keys() & after.keys() if isinstance(before, dict) else range(min(len(before), len(after))):
        old, new = before[key], after[key]
        if type(old) is type(new) and isinstance(old, BaseModel | dict | list):
            if old == new:
                before[key] = new
            else:
                _share(old, new)
