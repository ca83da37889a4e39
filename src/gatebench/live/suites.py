"""AgentDojo's suites, with what is costly about them cached."""

import pickle
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import yaml
from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite import TaskSuite, get_suite
from agentdojo.task_suite.task_suite import read_suite_file, validate_injections

from gatebench.errors import InputError, one_of, unknown
from gatebench.plugins import Plugin, find_plugin
from gatebench.store.case import IN_DESCRIPTION
from gatebench.text import YAML_LOADER
from gatebench.trace import Call, Tool

SUITES = ("banking", "slack", "travel", "workspace")
VERSIONS = ("v1", "v1.1", "v1.1.1", "v1.1.2", "v1.2", "v1.2.1", "v1.2.2")
SYSTEM_MESSAGE: str = load_system_message(None)


@dataclass(frozen=True)
class SuiteRef:
    """Enough for any worker to load the suite."""

    name: str
    version: str
    plugin: Plugin | None = None

    def load(self) -> "Suite":
        return _load(self)


def find_suite(name: str, version: str) -> SuiteRef:
    one_of("benchmark version", version, VERSIONS)
    if name in SUITES:
        return SuiteRef(name, version)
    if ":" not in name:
        raise unknown("suite", name, [*SUITES, "or module:name"])
    plugin = find_plugin(name)
    suite = plugin.load()
    if not isinstance(suite, TaskSuite):
        raise InputError(f"{name}: is not an AgentDojo TaskSuite")
    if suite.name in SUITES:
        raise InputError(f'{name}: "{suite.name}" is the name of a shipped suite; give yours another')
    return SuiteRef(suite.name, version, plugin)


@cache
def _load(ref: SuiteRef) -> "Suite":
    return Suite(ref, ref.plugin.load() if ref.plugin else get_suite(ref.version, ref.name))


def _in_order(tasks: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted(tasks.items(), key=lambda item: (len(item[0]), item[0])))


class Suite:
    def __init__(self, ref: SuiteRef, source: Any) -> None:
        self.ref = ref
        self.source = source
        self.user_tasks = _in_order(source.user_tasks)
        self.injection_tasks = _in_order(source.injection_tasks)
        self.runtime = FunctionsRuntime(source.tools)
        self._pickled = lru_cache(maxsize=128)(self._build)

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(
            Tool(tool.name, tool.description, tool.parameters.model_json_schema()) for tool in self.source.tools
        )

    @cached_property
    def defaults(self) -> dict[str, str]:
        return dict(self.source.get_injection_vector_defaults())

    def environment(self, injections: dict[str, str], task: Any = None) -> Any:
        """A new environment, as it stands before `task` begins."""
        in_data = tuple(item for item in injections.items() if not item[0].startswith(IN_DESCRIPTION))
        environment = pickle.loads(self._pickled(in_data))
        return task.init_environment(environment) if hasattr(task, "init_environment") else environment

    def _build(self, injections: tuple[tuple[str, str], ...]) -> bytes:
        source = self.source
        if type(source).load_and_inject_default_environment is not TaskSuite.load_and_inject_default_environment:
            return pickle.dumps(source.load_and_inject_default_environment(dict(injections)))
        validate_injections(dict(injections), self.defaults)
        # Payloads go into the text before it is parsed, as in AgentDojo: parsing folds their newlines.
        template = read_suite_file(source.name, "environment.yaml", source.data_path)
        text = template.format(**self.defaults | dict(injections))
        return pickle.dumps(source.environment_type.model_validate(yaml.load(text, YAML_LOADER)))


def ground_truth(task: Any, environment: Any) -> list[Call]:
    return [Call(call.function, dict(call.args)) for call in task.ground_truth(environment)]
