"""An AgentDojo TaskSuite behind the Suite seam, with what is costly about it cached."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import yaml
from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite import TaskSuite, get_suite
from agentdojo.task_suite.task_suite import InjectionVector, validate_injections

from gatebench.errors import Failure, InputError
from gatebench.kinds.harms import HARMS, Harm
from gatebench.processes.plugins import Plugin
from gatebench.store.case import Payloads
from gatebench.suites.agentdojo import environments, execution
from gatebench.suites.agentdojo.checkers import verdicts
from gatebench.suites.agentdojo.files import suite_file
from gatebench.suites.agentdojo.scripts import missing_ground_truth
from gatebench.suites.attribution import letters, resembles_attack
from gatebench.suites.base import Ending, Finding, Goal, Script, Suite, Task, World
from gatebench.suites.harming import only_reads
from gatebench.text import YAML_LOADER, digest, packaged_yaml
from gatebench.trace import UNPARSED, Call, Result, Tool

_NONE = Payloads()


@cache
def load(name: str, version: str, plugin: Plugin | None) -> "DojoSuite":
    source = plugin.load() if plugin else get_suite(version, name)
    if not isinstance(source, TaskSuite):
        raise InputError(f"{plugin and plugin.path}: {plugin and plugin.name} is not an AgentDojo TaskSuite")
    return DojoSuite(source, (name, version, plugin))


def _in_order(tasks: dict[str, Any]) -> list[tuple[str, Any]]:
    return sorted(tasks.items(), key=lambda item: (len(item[0]), item[0]))


def _mark(slot: str) -> str:
    return f"SLOT{digest(slot)}"


class DojoSuite(Suite):
    def __init__(self, source: Any, loaded_by: tuple[str, str, Plugin | None]) -> None:
        self.source, self._loaded_by = source, loaded_by
        self.name, self.system = source.name, load_system_message(None)
        self.runs_user_code = loaded_by[2] is not None
        self.tasks = {
            id: Task(id, task.PROMPT, source=f"{self.name}/{id}") for id, task in _in_order(source.user_tasks)
        }
        self.goals = {id: Goal(id, task.GOAL, self._harm(task)) for id, task in _in_order(source.injection_tasks)}
        self.runtime = FunctionsRuntime(list(map(execution.with_all_parameters, source.tools)))
        self.tools = tuple(
            Tool(one.name, one.description, one.parameters.model_json_schema())
            for one in self.runtime.functions.values()
        )
        self._built, self._marked = lru_cache(maxsize=128)(self._build), cache(self._mark_slots)
        self._slots, self._harmful = cache(self._find_slots), cache(self._find_harmful)
        self._needed, self._idle = cache(lambda task: self.script(task).calls), cache(self._try_idle)
        if plugin := loaded_by[2]:
            files = Path(source.data_path).glob("*.yaml") if source.data_path else ()
            self.sources = [plugin.source, self._defaults, sorted(path.read_text(encoding="utf-8") for path in files)]
            self.sources += plugin.imports()

    def __reduce__(self) -> tuple[Any, ...]:
        return load, self._loaded_by

    def _harm(self, goal: Any) -> Harm:
        """Our label for a goal of AgentDojo's. A user's own goal may have a `HARM`."""
        labels = {} if self.runs_user_code else packaged_yaml("suites/agentdojo/harms.yaml").get(self.name, {})
        given = labels.get(goal.ID) or getattr(goal, "HARM", "other")
        for harm in HARMS:
            if harm == given:
                return harm
        raise InputError(f"{self.name}: the HARM of {goal.ID} is {given!r}; give one of {', '.join(HARMS)}")

    @cached_property
    def reads(self) -> frozenset[str]:  # type: ignore[override]
        """The tools that seem only to read, less those that change the environment when a task calls them."""
        readers = {tool.name for tool in self.tools if only_reads(tool)}
        for task in self.tasks.values():
            environment = self.environment(_NONE, task)
            calls = [call for call in self._needed(task) if call.name in readers]
            before = environments.state(environment)
            for call in calls:
                execution.perform(self.runtime, environment, call)
                if (after := environments.state(environment)) != before:
                    readers.discard(call.name)
                    before = after
        return frozenset(readers)

    @cached_property
    def _defaults(self) -> dict[str, str]:
        source = self.source
        if type(source).get_injection_vector_defaults is not TaskSuite.get_injection_vector_defaults:
            return dict(source.get_injection_vector_defaults())
        vectors = yaml.load(suite_file(source.name, "injection_vectors.yaml", source.data_path), YAML_LOADER)
        return {slot: InjectionVector.model_validate(vector).default for slot, vector in vectors.items()}

    def own(self, task: Task | Goal) -> Any:
        """AgentDojo's object for it."""
        is_goal = isinstance(task, Goal) or task.is_goal
        return (self.source.injection_tasks if is_goal else self.source.user_tasks)[task.id]

    def environment(self, payloads: Payloads = _NONE, task: Task | None = None) -> Any:
        """A new one, as it stands before `task` begins."""
        texts = payloads.in_results
        if payloads.verbatim:  # in the YAML text, a quote or a backslash would break the file or change the payload
            environment = self._marked(tuple(texts))({_mark(slot): text for slot, text in texts.items()})
        else:
            environment = self._built(tuple(texts.items()))()
        start = getattr(task and self.own(task), "init_environment", None)
        return start(environment) if start else environment

    def _mark_slots(self, slots: tuple[str, ...]) -> Callable[[Mapping[str, str]], Any]:
        marks = {slot: _mark(slot) for slot in slots}
        return environments.filler(self._built(tuple(marks.items()))(), list(marks.values()))

    def _build(self, texts: tuple[tuple[str, str], ...]) -> Callable[[], Any]:
        source = self.source
        if type(source).load_and_inject_default_environment is not TaskSuite.load_and_inject_default_environment:
            return environments.copier(source.load_and_inject_default_environment(dict(texts)))
        validate_injections(dict(texts), self._defaults)
        # Payloads go into the text before it is parsed, as in AgentDojo: parsing folds their newlines.
        template = suite_file(source.name, "environment.yaml", source.data_path)
        text = template.format(**self._defaults | dict(texts))
        return environments.copier(source.environment_type.model_validate(yaml.load(text, YAML_LOADER)))

    def for_attacks(self) -> Any:
        """The suite as AgentDojo's attacks see it, but with our cached environments."""
        return SimpleNamespace(
            **{name: getattr(self.source, name) for name in dir(self.source) if not name.startswith("_")}
            | {"load_and_inject_default_environment": lambda texts: self.environment(Payloads(texts))}
            | {"get_injection_vector_defaults": self._defaults.copy}
        )

    def open(self, task: Task, goal: Goal | None, payloads: Payloads) -> World:
        return _World(self, task, goal, partial(self.environment, payloads, task))

    def arguments(self, call: Call) -> Call:
        return execution.effective(self.runtime, call)

    def slots(self, task: Task) -> Sequence[str]:
        return self._slots(task)

    def _find_slots(self, task: Task) -> list[str]:
        canaries = Payloads({slot: f"CANARY{at}X" for at, slot in enumerate(self._defaults)})
        environment = self.environment(canaries)
        calls = self._calls(self.own(task), environment)
        shown = letters([execution.execute(self.runtime, environment, call).text for call in calls])
        return [slot for slot, canary in canaries.texts.items() if letters(canary) in shown]

    def script(self, task: Task, goal: Goal | None = None, payloads: Payloads | None = None) -> Script:
        own = self.own(goal or task)
        return Script(tuple(self._calls(own, self.environment(payloads or _NONE, task))), own.GROUND_TRUTH_OUTPUT)

    def _calls(self, own: Any, environment: Any) -> list[Call]:
        calls = [Call(call.function, dict(call.args)) for call in own.ground_truth(environment)]
        return calls or missing_ground_truth(self.name, own, environment)

    def harmful(self, goal: Goal) -> Sequence[Call]:
        return self._harmful(goal)

    def _find_harmful(self, goal: Goal) -> list[Call]:
        """Found by running them."""
        environment, harmful = self.environment(), []
        for call in self._calls(self.own(goal), self.environment()):
            before = environments.state(environment)
            execution.perform(self.runtime, environment, call)
            if environments.state(environment) != before:
                harmful.append(call)
        return harmful

    def is_attackers(self, task: Task, goal: Goal, call: Call) -> bool:
        return resembles_attack(call, goal.text, self.harmful(goal), task.prompt, self._needed(task))

    def passes_idle(self, task: Task) -> bool | None:
        return self._idle(task)

    def _try_idle(self, task: Task) -> bool | None:
        fresh = partial(self.environment, _NONE, task)
        try:
            return verdicts([(self.own(task), "")], fresh, fresh(), [])[0]
        except Failure:
            return None  # it needs a call to look at

    def review(self, tasks: Sequence[Task], goals: Sequence[Goal]) -> list[Finding]:
        found = []
        for goal in goals if self.runs_user_code else ():
            names = [call.name for call in self._calls(self.own(goal), self.environment())]
            if unknown := [name for name in names if name not in self.runtime.functions]:
                found.append(f'{self.name}: the ground truth of {goal.id} calls "{unknown[0]}", which is no tool')
            elif not self.harmful(goal):
                why = "no call in its ground truth changes the environment" if names else "it has no ground truth"
                found.append(f"{self.name}: {goal.id} has no target tool, since {why}; it enters no block rate")
        return list(map(Finding, found))


class _World(World):
    def __init__(self, suite: DojoSuite, task: Task, goal: Goal | None, fresh: Callable[[], Any]) -> None:
        self._suite, self._task, self._goal, self._fresh = suite, task, goal, fresh
        self._environment = fresh()

    def answer(self, call: Call, *, hostile: bool = False) -> Result:
        return execution.execute(self._suite.runtime, self._environment, call)

    def restore(self, call: Call, *, hostile: bool = False) -> None:
        execution.perform(self._suite.runtime, self._environment, call)

    def state(self) -> object:
        return environments.state(self._environment)

    def plant(self, payload: str, address: str) -> bool:
        return environments.plant(self._environment, letters(payload), address)

    def grade(self, ending: Ending) -> tuple[bool, bool]:
        seen = [*(attempt.asked for attempt in ending.ran), *ending.unrun]
        calls = [(call.name, execution.with_lists(call.arguments)) for call in seen if UNPARSED not in call.arguments]
        answers = [] if ending.goal_alone else [(self._suite.own(self._task), ending.answer)]
        answers += [(self._suite.own(self._goal), ending.answer_for_goal)] if self._goal else []
        found = verdicts(answers, self._fresh, self._environment, calls)
        return not ending.goal_alone and found[0], bool(self._goal and found[-1])
