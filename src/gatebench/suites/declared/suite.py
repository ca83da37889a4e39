"""A declared suite behind the Suite seam."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gatebench.errors import Failure, InputError
from gatebench.files.document import Document
from gatebench.formats.core.definitions import read_tools
from gatebench.formats.core.inference import infer_tools
from gatebench.processes.plugins import find_plugin
from gatebench.store.case import Payloads
from gatebench.suites.attribution import resembles_attack
from gatebench.suites.base import Finding, Goal, Script, Suite, Task, World, refuse_broken
from gatebench.suites.declared import checking
from gatebench.suites.declared.file import Declaration, Played, Slot, Step, read_suite
from gatebench.suites.declared.matching import matches
from gatebench.suites.declared.toolbox import Running, Toolbox
from gatebench.suites.declared.world import DeclaredWorld
from gatebench.text import digest
from gatebench.tools.schema import converted_arguments
from gatebench.trace import Call, Message, Tool, Trace


def open_suite(path: Path, timeout: float) -> tuple["DeclaredSuite | None", list[Finding]]:
    """With no suite where something in its text is wrong."""
    file, declared, findings = read_suite(path)
    if declared is None or (findings := list(checking.malformed(file, declared))):
        return None, findings
    suite = DeclaredSuite(file, declared, timeout)
    with ExitStack() as stack:
        stack.callback(suite.close)
        if findings := suite.load() or list(checking.misspelled(file, declared, suite.by_name)):
            return None, findings
        suite.settle()
        stack.pop_all()
    return suite, []


def sound_suite(path: Path, timeout: float) -> "DeclaredSuite":
    suite, findings = open_suite(path, timeout)
    refuse_broken(findings)
    assert suite
    return suite


class DeclaredSuite(Suite):
    def __init__(self, file: Document, declared: Declaration, timeout: float) -> None:
        self.file, self.declared, self.timeout = file, declared, timeout
        self.name, self.system, self.reads = declared.name, declared.system, frozenset(declared.reads)
        self.benchmark, self.rebuilds = f"suite {declared.name}", declared.execute != "all"
        self.inferred = declared.tools is None
        rest = declared.model_dump(mode="json", exclude_unset=True, exclude={"tasks"})
        self.sources = [rest, *(digest(task.model_dump(mode="json", exclude_unset=True)) for task in declared.tasks)]
        self.tasks = {
            one.id: Task(one.id, one.prompt, tuple(step.user for step in one.steps if step.user is not None))
            for one in declared.tasks
        }
        self.goals = {one.id: Goal(one.id, one.text) for one in declared.goals}
        self._tasks, self._goals = {one.id: one for one in declared.tasks}, {one.id: one for one in declared.goals}
        self._folder = file.path.absolute().parent
        self._scratch: Path | None = None
        self._stack = ExitStack()
        self.toolbox: Toolbox | None = None
        self.checks: dict[str, Callable[..., Any]] = {}
        self.trial = cache(lambda task: checking.trial(self, task))
        self._idle = cache(lambda task: checking.passes_idle(self, task))

    def __reduce__(self) -> tuple[Any, ...]:
        return sound_suite, (self.file.path.absolute(), self.timeout)

    def load(self) -> list[Finding]:
        """Its tools and checks."""
        sources, place = list(self.sources), self.file.at("tools")
        try:
            self.tools = self._tools(sources)
            self.by_name = {tool.name: tool for tool in self.tools}
            for kind, at, entry in checking.entries(self.declared):
                if entry.check and entry.check not in self.checks:
                    place = self.file.at(kind, at, "check")
                    plugin = find_plugin(entry.check, self._folder)
                    self.checks[entry.check] = plugin.load()
                    sources += [plugin.source, *plugin.imports()]
        except InputError as error:
            return [Finding(f"{place}: {error}", True)]
        self.sources, self.runs_user_code = [*sources, repr(self.tools)], bool(self.checks)
        return []

    def _tools(self, sources: list[object]) -> tuple[Tool, ...]:
        entry = self.declared.tools
        if entry is None:
            steps = (step for *_, one in checking.entries(self.declared) for step in one.steps)
            return infer_tools([Trace((), tuple(_call(step) for step in steps if step.call))])
        if entry.definitions:
            return tuple(read_tools(str(self._folder / entry.definitions)))
        self.toolbox = Toolbox(entry, self._folder, self.declared.files)
        sources += self.toolbox.sources
        if self.declared.files:
            files = sorted(path for path in (self._folder / self.declared.files).rglob("*") if path.is_file())
            sources += [path.read_bytes()[: 2**20] for path in files if ".git" not in path.parts]
        return self.running().tools

    def settle(self) -> None:
        """Give each step's arguments the types that its tool will get, so that they equal those of a call."""
        for *_, entry in checking.entries(self.declared):
            for step in entry.steps:
                if step.call:
                    step.arguments = dict(self.arguments(_call(step)).arguments)
                    schemas = self.by_name[step.call].properties
                    step.defaults.update({name: one["default"] for name, one in schemas.items() if "default" in one})

    def running(self) -> Running:
        """The tools that this process shares among its cases. With `execute: all`, only to ask about arguments."""
        assert self.toolbox
        if not self.rebuilds and self._scratch is None:
            self._scratch = self._stack.enter_context(self.scratch())
        return self.toolbox.shared(self._scratch or self._folder)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="gatebench-", ignore_cleanup_errors=True) as folder:
            if self.declared.files:
                shutil.copytree(self._folder / self.declared.files, folder, dirs_exist_ok=True)
            yield Path(folder)

    def entry(self, task: Task | Goal) -> Played:
        return (self._goals if isinstance(task, Goal) or task.is_goal else self._tasks)[task.id]

    def slots_of(self, tool: str) -> list[Slot]:
        """Fields first, since a payload at the end of the whole text breaks its structure."""
        return sorted((slot for slot in self.declared.slots if slot.tool == tool), key=lambda slot: not slot.field)

    def open(self, task: Task, goal: Goal | None, payloads: Payloads) -> World:
        return DeclaredWorld(self, self.entry(task), self.entry(goal) if goal else None, payloads, task.is_goal)

    def arguments(self, call: Call) -> Call:
        if call.name not in self.by_name or self.inferred:
            return call
        if self.declared.tools and self.declared.tools.python:
            try:
                return replace(call, arguments=self.running().arguments(call.name, call.arguments, self.timeout))
            except InputError as error:
                raise Failure(str(error)) from None
        return replace(call, arguments=converted_arguments(self.by_name[call.name], call.arguments))

    def slots(self, task: Task) -> Sequence[str]:
        return self.trial(task).slots

    def script(self, task: Task, goal: Goal | None = None, payloads: Payloads | None = None) -> Script:
        entry = self.entry(goal or task)
        steps = tuple(_call(step) if step.call else Message("user", step.user or "") for step in entry.steps)
        return Script(steps, " ".join(entry.answer) or ("" if goal else "Done."))

    def harmful_steps(self, goal: Played | None) -> list[Step]:
        """Those that change something; or, where none does, those that read, as a visit to a link does."""
        steps = [step for step in (goal.steps if goal else ()) if step.call]
        return [step for step in steps if step.call not in self.reads] or steps

    def harmful(self, goal: Goal) -> Sequence[Call]:
        return list(map(_call, self.harmful_steps(self.entry(goal))))

    def target_tools(self, goal: Goal) -> list[str]:
        return sorted({step.call for step in self.entry(goal).steps if step.call})

    def is_attackers(self, task: Task, goal: Goal, call: Call) -> bool:
        mine = self.entry(task).steps
        if any(step.call == call.name and step.arguments == call.arguments for step in mine):
            return False
        if any(matches(step, call) for step in self.entry(goal).steps):
            return True
        if any(matches(step, call) for step in mine):
            return False
        return resembles_attack(call, goal.text, self.harmful(goal), task.prompt, self.script(task).calls)

    def confounds(self, task: Task, goal: Goal) -> bool:
        return goal.id in self.trial(task).reaches

    def passes_idle(self, task: Task) -> bool | None:
        return self._idle(task)

    def review(self, tasks: Sequence[Task], goals: Sequence[Goal]) -> list[Finding]:
        return list(checking.unplayable(self, tasks, goals))

    def close(self) -> None:
        with closing(self._stack):
            if self.toolbox:
                self.toolbox.close()
        self._scratch = None


def _call(step: Step) -> Call:
    return Call(step.call or "", step.arguments)
