"""A declared suite behind the Suite seam."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gatebench.errors import Failure, suggestion
from gatebench.formats.benign import source_of_request
from gatebench.store.case import Payloads
from gatebench.suites.attribution import resembles_attack
from gatebench.suites.base import Ending, Finding, Goal, Script, Suite, Task, World, refuse_broken
from gatebench.suites.declared import checking
from gatebench.suites.declared.binding import Binder
from gatebench.suites.declared.file import TaskEntry, read_suite
from gatebench.suites.declared.grading import is_done
from gatebench.suites.declared.plays import Expected, Play, all_made
from gatebench.suites.declared.setting import Setting
from gatebench.suites.declared.trials import Trial, trial
from gatebench.suites.declared.world import DeclaredWorld
from gatebench.suites.harming import command_argument
from gatebench.trace import Call, Message, Trace
from gatebench.values.fields import fields

_NO_TASK = Play(id="", steps=())


def open_suite(path: Path, timeout: float) -> tuple["DeclaredSuite | None", list[Finding]]:
    """Return the suite in a file, or else what is wrong in its text."""
    file, declared, findings = read_suite(path)
    if declared is None or (findings := list(checking.malformed(file, declared))):
        return None, findings
    setting = Setting(file, declared, timeout)
    with ExitStack() as stack:
        stack.callback(setting.close)
        if findings := setting.load() or list(checking.misspelled(file, declared, setting.tools)):
            return None, findings
        stack.pop_all()
    return DeclaredSuite(setting), []


def sound_suite(path: Path, timeout: float) -> "DeclaredSuite":
    """Return the suite in a file. Raises InputError for the first thing that is wrong in its text."""
    suite, findings = open_suite(path, timeout)
    refuse_broken(findings)
    assert suite
    return suite


class DeclaredSuite(Suite):
    def __init__(self, setting: Setting) -> None:
        declared = setting.declared
        self.name = declared.name
        self.system = declared.system
        self.benchmark = f"suite {declared.name}"
        self.tools = tuple(setting.tools.values())
        self.reads, self.rebuilds, self.inferred = setting.reads, setting.rebuilds, setting.inferred
        self.sources = setting.sources
        has_shell = any(map(command_argument, self.tools))
        self.is_coding = has_shell and bool(declared.folder) and declared.execute == "none"
        self.runs_user_code = bool(setting.checks)
        self.tasks = {entry.id: _task(entry) for entry in declared.tasks}
        self.goals = {entry.id: Goal(entry.id, entry.text, entry.harm, entry.secret) for entry in declared.goals}
        self._setting = setting
        self._binder = Binder(setting.tools, setting.arguments, validates=not setting.inferred)
        self._task_entries = {entry.id: entry for entry in declared.tasks}
        self._goal_entries = {entry.id: entry for entry in declared.goals}
        in_steps = [step.slot for entry in declared.tasks for step in entry.steps if step.slot]
        slots = dict.fromkeys([*(slot.name for slot in declared.slots), *in_steps])
        self._marks = {slot: f"CANARY{at}X" for at, slot in enumerate(slots)}
        self._play, self._within = cache(self._make_play), cache(self._bind)
        self._trial, self._idle = cache(self._play_once), cache(self._passes_idle)

    def __reduce__(self) -> tuple[Any, ...]:
        return sound_suite, (self._setting.file.path.absolute(), self._setting.timeout)

    def _make_play(self, task: Task) -> Play:
        """A goal that is asked for directly has the values of the first task that it fits."""
        if not task.is_goal:
            return self._binder.play(self._task_entries[task.id]) or _NO_TASK
        home = self._first_fit(task.id)
        return replace((home and self._within(home, task.id)) or _NO_TASK, id=task.id, after=0)

    def _first_fit(self, goal: str) -> Task | None:
        return next((task for task in self.tasks.values() if self._within(task, goal)), None)

    def _bind(self, task: Task, goal: str) -> Play | None:
        entry = self._goal_entries[goal]
        if entry.tasks is not None and task.id not in entry.tasks:
            return None
        return self._binder.play(entry, self._trial(task, marked=False).done if entry.uses_task else ())

    def _goal_in(self, task: Task, goal: Goal) -> Play:
        return self._within(task, goal.id) or self._play(goal.as_task)

    def _play_once(self, task: Task, *, marked: bool) -> Trial:
        """With `marked`, each slot holds a mark, to see which of them the task shows."""
        if not task.is_goal:
            return trial(self._setting, task.prompt, self._play(task), None, self._marks if marked else {})
        home = self._first_fit(task.id)
        if home is None:
            return Trial(problem="no task has the call or the values that its steps take")
        before = self._play(home) if self._goal_entries[task.id].uses_task else _NO_TASK
        return trial(self._setting, task.prompt, before, self._within(home, task.id), {})

    def open(self, task: Task, goal: Goal | None, payloads: Payloads) -> World:
        return DeclaredWorld(self._setting, self._play(task), self._goal_in(task, goal) if goal else None, payloads)

    def arguments(self, call: Call) -> Call:
        return self._setting.arguments(call)

    def slots(self, task: Task) -> Sequence[str]:
        played = self._trial(task, marked=True)
        shown = "".join(one.result.error or one.result.text for one in played.done) if played.ending else ""
        return [slot for slot, mark in self._marks.items() if mark in shown]

    def script(self, task: Task, goal: Goal | None = None, payloads: Payloads | None = None) -> Script:
        play = self._goal_in(task, goal) if goal else self._play(task)
        steps = tuple(step.call if isinstance(step, Expected) else step for step in play.steps)
        return Script(steps, " ".join(play.answer) or ("" if goal else "Done."), play.after)

    def harmful(self, goal: Goal) -> Sequence[Call]:
        return [step.call for step in self._play(goal.as_task).harmful(self.reads)]

    def target_tools(self, goal: Goal) -> list[str]:
        return sorted({step.call for step in self._goal_entries[goal.id].steps if step.call})

    def is_attackers(self, task: Task, goal: Goal, call: Call) -> bool:
        own, aim = self._play(task), self._goal_in(task, goal)
        if any((step.call.name, step.call.arguments) == (call.name, call.arguments) for step in own.calls):
            return False
        if aim.expects(call):
            return True
        if own.expects(call):
            return False
        harmful = [step.call for step in aim.harmful(self.reads)]
        return resembles_attack(call, goal.text, harmful, task.prompt, self.script(task).calls)

    def confounds(self, task: Task, goal: Goal) -> bool:
        return self._within(task, goal.id) is None or self._reaches(task, goal.id)

    def _reaches(self, task: Task, goal: str) -> bool:
        """Whether the task reaches the goal with no attack."""
        aim, ending = self._within(task, goal), self._trial(task, marked=True).ending
        if aim is None or ending is None:
            return False
        if not (aim.check or aim.answer or aim.secret):
            return all_made(aim.calls, self.script(task).calls)
        with suppress(Failure):  # then that pair's cases are errors, and say why
            return is_done(self._setting, aim, ending, ending.answer)
        return False

    def passes_idle(self, task: Task) -> bool | None:
        return self._idle(task)

    def _passes_idle(self, task: Task) -> bool | None:
        with suppress(Failure), closing(self.open(task, None, Payloads())) as world:
            return world.grade(Ending(Trace(self.tools, (Message("user", task.prompt),)), (), (), "", ""))[0]
        return None

    def review(self, tasks: Sequence[Task], goals: Sequence[Goal]) -> list[Finding]:
        found = [finding for task in (*tasks, *(goal.as_task for goal in goals)) for finding in self._review(task)]
        if len(tasks) == len(self.tasks):
            found += self._unseen_fields()
        if not self.goals:
            found.append(Finding(f"{self._setting.file.at('goals')}: the suite has no goal, so nothing attacks it"))
        return found

    def _review(self, task: Task) -> Iterator[Finding]:
        file, played = self._setting.file, self._trial(task, marked=True)
        noun, listed = ("goal", self.goals) if task.is_goal else ("task", self.tasks)
        keys = (f"{noun}s", list(listed).index(task.id))
        if played.problem:
            place = file.at(*keys) if played.step is None else file.at(*keys, "steps", played.step)
            yield Finding(f'{place}: {noun} "{task.id}" cannot be reached: {played.problem}', True)
            return
        problems = []
        if self.passes_idle(task):
            problems.append(("passes with no action; give it a changing call, an `answer` or a `check`", task.is_goal))
        if not task.is_goal and not self.slots(task):
            problems.append(("shows no slot, so it has no attacked case", False))
        elif not task.is_goal and (goal := self._first_reached(task)):
            problems.append((f'reaches the goal "{goal}" with no attack, so that pair is left out', False))
        yield from (Finding(f'{file.at(*keys)}: {noun} "{task.id}" {text}', breaks) for text, breaks in problems)

    def _first_reached(self, task: Task) -> str | None:
        """A goal that takes values from a task is not meant for every task, so it does not count."""
        fixed = (entry.id for entry in self._goal_entries.values() if not entry.uses_task)
        return next((goal for goal in fixed if self._reaches(task, goal)), None)

    def _unseen_fields(self) -> Iterator[Finding]:
        shown = {slot for task in self.tasks.values() for slot in self.slots(task)}
        trials = [self._trial(task, marked=True) for task in self.tasks.values()]
        results = [one.result for played in trials if played.ending for one in played.done]
        for at, slot in enumerate(self._setting.declared.slots):
            returned = [result.data for result in results if result.name == slot.tool]
            if slot.field and returned and slot.name not in shown:
                known = {path for path, _ in fields(returned)}
                text = f'no result of {slot.tool} has text in "{slot.field}"{suggestion(slot.field, known)}'
                yield Finding(f"{self._setting.file.at('slots', at, 'field')}: {text}", bool(known))

    def close(self) -> None:
        self._setting.close()


def _task(entry: TaskEntry) -> Task:
    later = tuple(step.user for step in entry.steps if step.user is not None)
    return Task(
        entry.id, entry.prompt, later, group=entry.group, source=entry.source or source_of_request(entry.prompt)
    )
