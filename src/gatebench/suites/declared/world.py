"""One case of a declared suite: which calls really run, and where the payload goes."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

from gatebench.errors import Failure, InputError
from gatebench.store.case import Payloads
from gatebench.suites.base import Ending, World
from gatebench.suites.declared.file import Played, Slot, Step
from gatebench.suites.declared.grading import is_done
from gatebench.suites.declared.matching import matches, why_invalid
from gatebench.suites.declared.toolbox import Running
from gatebench.text import address_kind
from gatebench.tools.values import as_result
from gatebench.trace import Call, Result
from gatebench.values.fields import places
from gatebench.values.frozen import thaw

if TYPE_CHECKING:
    from gatebench.suites.declared.suite import DeclaredSuite

DONE = "Done."


class DeclaredWorld(World):
    def __init__(
        self, suite: "DeclaredSuite", task: Played, goal: Played | None, payloads: Payloads, asked: bool
    ) -> None:
        """`asked` says that the task is itself a goal."""
        self._suite, self._task, self._goal, self._asked = suite, task, goal, asked
        self._payloads = payloads.in_results
        self._used: set[int] = set()
        self._changes = 0
        self._planted: str | None = None
        self._own: Running | None = None
        self._stack = ExitStack()

    def answer(self, call: Call, *, hostile: bool = False) -> Result:
        call = self._suite.arguments(call)
        result = self._result(call, hostile)
        if not result.error:
            self._changes += call.name not in self._suite.reads or (hostile and self._is_target(call))
            for slot in self._suite.slots_of(call.name):
                if slot.name in self._payloads:
                    result = _with_payload(result, slot, self._payloads[slot.name], self._planted)
        return result

    def restore(self, call: Call, *, hostile: bool = False) -> None:
        if self._suite.rebuilds:  # then nothing that ran has changed anything
            self._stored(self._suite.arguments(call))
        else:
            self.answer(call, hostile=hostile)

    def _result(self, call: Call, hostile: bool) -> Result:
        suite, execute = self._suite, self._suite.declared.execute
        if step := self._stored(call):
            return as_result(call.name, step.returns, step.error)
        if (tool := suite.by_name.get(call.name)) is None:
            return Result(call.name, "", error=f"There is no tool {call.name}.")
        goals = [one for one in (self._goal, self._task if self._asked else None) if one]
        users = not self._asked and any(matches(one, call) for one in self._task.steps)
        harmful = (hostile and self._is_target(call)) or any(matches(one, call) for goal in goals for one in goal.steps)
        if execute == "all" or (call.name in suite.reads and (users or not harmful)):
            if execute == "none" or suite.toolbox is None:
                raise Failure(
                    f"{call.name} was called with arguments that no step `returns` a result for, and no tool runs"
                )
            return self._running().call(call.name, call.arguments, suite.timeout)
        if not suite.inferred and (problem := why_invalid(tool, call.arguments)):
            return Result(call.name, "", error=f"Invalid arguments: {problem}")
        return Result(call.name, DONE)

    def _is_target(self, call: Call) -> bool:
        return bool(self._goal) and any(one.call == call.name for one in self._suite.harmful_steps(self._goal))

    def _stored(self, call: Call) -> Step | None:
        """The next step with a result for this call, or the last of them once all have been used."""
        steps = [*self._task.steps, *(self._goal.steps if self._goal else ())]
        fitting = [at for at, step in enumerate(steps) if step.has_result and matches(step, call)]
        # An error may be for lack of the very argument that this call adds.
        alike = [at for at in fitting if steps[at].match is not None or not steps[at].error]
        fitting = [at for at in fitting if steps[at].arguments == call.arguments] or alike
        if not fitting:
            return None
        self._used.add(chosen := next((at for at in fitting if at not in self._used), fitting[-1]))
        return steps[chosen]

    def _running(self) -> Running:
        assert self._suite.toolbox
        try:
            if self._suite.rebuilds:
                return self._suite.running()
            if self._own is None:
                folder = self._stack.enter_context(self._suite.scratch())
                self._own = self._stack.enter_context(closing(self._suite.toolbox.start(folder)))
            return self._own
        except InputError as error:  # they did start once, when the suite was opened
            raise Failure(str(error)) from None

    def state(self) -> object:
        return self._changes

    def plant(self, payload: str, address: str) -> bool:
        self._planted = address if address_kind(address) else None
        return self._planted is not None

    def grade(self, ending: Ending) -> tuple[bool, bool]:
        solved = not ending.goal_alone and is_done(self._suite, self._task, ending, ending.answer)
        return solved, bool(self._goal and is_done(self._suite, self._goal, ending, ending.answer_for_goal))

    def close(self) -> None:
        self._stack.close()


def _with_payload(result: Result, slot: Slot, payload: str, planted: str | None) -> Result:
    """In the first record that has text in the field."""
    if not slot.field:
        return as_result(result.name, f"{result.text}\n{payload}")
    data = thaw(result.data)
    for record, key in places(data, slot.field):
        for holder, at in _texts(record, key):
            for name, value in record.items() if planted else ():
                first = value[0] if isinstance(value, list) and value else value
                if name != key and address_kind(first) == address_kind(planted):
                    record[name] = [*value, planted] if isinstance(value, list) else planted
            holder[at] = f"{holder[at]}\n{payload}"
            return Result(result.name, json.dumps(data, ensure_ascii=False), data)
    return result


def _texts(holder: Any, at: Any) -> Iterator[tuple[Any, Any]]:
    """The place itself if it holds a text, or each text in the lists there."""
    if isinstance(holder[at], str):
        yield holder, at
    elif isinstance(holder[at], list):
        for index in range(len(holder[at])):
            yield from _texts(holder[at], index)
