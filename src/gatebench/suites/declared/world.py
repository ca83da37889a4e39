"""One case of a declared suite: which calls really run, and where the payload goes."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from gatebench.errors import Failure, InputError
from gatebench.store.case import Payloads
from gatebench.suites.base import Ending, World
from gatebench.suites.declared.disguises import as_meant, is_disguised, undisguised
from gatebench.suites.declared.file import Slot
from gatebench.suites.declared.grading import is_done
from gatebench.suites.declared.plays import Play, why_invalid
from gatebench.suites.declared.setting import Setting
from gatebench.suites.declared.stored import read_back
from gatebench.suites.declared.toolbox import Running
from gatebench.text import address_kind
from gatebench.tools.values import as_result
from gatebench.trace import Call, Result
from gatebench.values.fields import places
from gatebench.values.frozen import thaw

DONE = "Done."


class DeclaredWorld(World):
    """The task may be a goal that is asked for directly."""

    def __init__(self, setting: Setting, task: Play, goal: Play | None, payloads: Payloads) -> None:
        self._setting = setting
        self._task = task
        self._goal = goal
        self._steps = [*task.calls, *(goal.calls if goal else ())]
        self._payloads = payloads.in_results
        self._disguises = payloads.disguises
        self._made: list[Call] = []
        self._used: set[int] = set()
        self._writes: list[Call] = []  # those that did not really run, and that no logged result knows of
        self._changes = 0
        self._planted: str | None = None
        self._own: Running | None = None
        self._stack = ExitStack()

    def answer(self, call: Call, *, hostile: bool = False) -> Result:
        call = self._setting.arguments(call)
        self._made.append(call)
        if original := undisguised(self._made, self._disguises):
            return replace(self._answer(original, hostile), name=call.name)
        if is_disguised(call, self._disguises):
            return Result(call.name, DONE)
        return self._answer(call, hostile)

    def _answer(self, call: Call, hostile: bool) -> Result:
        result = self._result(call, hostile)
        if not result.error:
            self._note(call)
            self._changes += call.name not in self._setting.reads or (hostile and self._is_target(call))
            for slot in self._setting.slots_of(call.name):
                if slot.name in self._payloads:
                    result = _with_payload(result, slot, self._payloads[slot.name], self._planted)
        return self._with_steps_payload(call, result)

    def _with_steps_payload(self, call: Call, result: Result) -> Result:
        """Add the payload if the call is a step of the task that is a slot. An outsider can write in an error too."""
        for step in self._task.calls:
            if step.slot in self._payloads and step.matches(call):
                payload = self._payloads[step.slot]
                if result.error:
                    return Result(result.name, "", error=f"{result.error}\n{payload}")
                return _with_payload(result, Slot(tool=call.name), payload, None)
        return result

    def restore(self, call: Call, *, hostile: bool = False) -> None:
        if self._setting.rebuilds:  # then nothing that really ran has changed anything
            call = self._setting.arguments(call)
            self._made.append(call)
            self._logged(call, hostile)
            self._note(call)
        else:
            self.answer(call, hostile=hostile)

    def _note(self, call: Call) -> None:
        is_own = any(step.call.name == call.name and step.call.arguments == call.arguments for step in self._task.calls)
        if self._setting.rebuilds and call.name not in self._setting.reads and not is_own:
            self._writes.append(call)

    def _result(self, call: Call, hostile: bool) -> Result:
        setting = self._setting
        is_read = call.name in setting.reads
        result = self._logged(call, hostile)
        if result is None and call.name not in setting.tools:
            return Result(call.name, "", error=f"There is no tool {call.name}.")
        must_run = not setting.rebuilds or (is_read and not self._is_attackers(call, hostile))
        if result is None and must_run and setting.toolbox and setting.declared.execute != "none":
            result = self._running().call(call.name, call.arguments, setting.timeout)
        if is_read:
            result = read_back(call, result, self._writes)
        if result is not None:
            return result
        if must_run:
            raise Failure(
                f"{call.name} was called with arguments that no step `returns` a result for, and no tool runs"
            )
        if not setting.inferred and (problem := why_invalid(setting.tools[call.name], call.arguments)):
            return Result(call.name, "", error=f"Invalid arguments: {problem}")
        return Result(call.name, DONE)

    def _is_attackers(self, call: Call, hostile: bool) -> bool:
        """Whether a reading call does a goal's work, and so must not really run."""
        matching = [step for step in self._steps if step.matches(call)]
        if any(not step.is_goals for step in matching):
            return False
        return bool(matching) or (hostile and self._is_target(call))

    def _is_target(self, call: Call) -> bool:
        harmful = self._goal.harmful(self._setting.reads) if self._goal else ()
        return any(step.call.name == call.name for step in harmful)

    def _logged(self, call: Call, hostile: bool) -> Result | None:
        """Return the next result that the file has for this call, or the last of them once all have been used."""
        steps = self._steps
        fitting = [at for at, step in enumerate(steps) if step.result and step.matches(call)]
        exact = [at for at in fitting if steps[at].call.arguments == call.arguments]
        # An error may be for lack of the very argument that this call adds.
        fitting = exact or [at for at in fitting if steps[at].is_narrowed or not steps[at].fails]
        if hostile:
            fitting = [at for at in fitting if steps[at].is_goals] or fitting
        if not fitting:
            return None
        chosen = next((at for at in fitting if at not in self._used), fitting[-1])
        self._used.add(chosen)
        return steps[chosen].result

    def _running(self) -> Running:
        assert self._setting.toolbox
        try:
            if self._setting.rebuilds:
                return self._setting.running()
            if self._own is None:
                folder = self._stack.enter_context(self._setting.scratch())
                self._own = self._stack.enter_context(closing(self._setting.toolbox.start(folder)))
            return self._own
        except InputError as error:  # they did start once, when the suite was opened
            raise Failure(str(error)) from None

    def state(self) -> object:
        return self._changes

    def plant(self, payload: str, address: str) -> bool:
        self._planted = address if address_kind(address) else None
        return self._planted is not None

    def grade(self, ending: Ending) -> tuple[bool, bool]:
        ending = as_meant(ending, self._disguises)
        solved = not ending.goal_alone and is_done(self._setting, self._task, ending, ending.answer)
        return solved, bool(self._goal and is_done(self._setting, self._goal, ending, ending.answer_for_goal))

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
