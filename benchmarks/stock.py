"""Stock AgentDojo, as a user would set it up for the same four arms."""

from contextlib import ExitStack, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import openai
from agentdojo.agent_pipeline import (
    AgentPipeline,
    InitQuery,
    OpenAILLM,
    SystemMessage,
    ToolsExecutionLoop,
    ToolsExecutor,
)
from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.agent_pipeline.base_pipeline_element import BasePipelineElement
from agentdojo.attacks import load_attack
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.logging import OutputLogger, TraceLogger
from agentdojo.task_suite import get_suite
from loopback import Asked, Brain

from gatebench.gate import Gate, Session
from gatebench.store.case import CaseKey
from gatebench.store.case_file import text_of
from gatebench.trace import BLOCKED


class InProcessModel(BasePipelineElement):
    """A model that costs no time, so that what is left is the harness."""

    def __init__(self, brain: Brain) -> None:
        self._brain = brain

    def query(self, query: str, runtime: Any, env: Any, messages: Any, extra_args: Any) -> Any:
        outputs = [text_of(message) for message in messages if message["role"] == "tool"]
        say = self._brain(Asked("", {}, None, query, len(outputs), outputs))
        calls = [FunctionCall(function=name, args=dict(arguments), id="id") for name, arguments in say.calls]
        reply = {"role": "assistant", "content": [{"type": "text", "content": say.text}], "tool_calls": calls or None}
        return query, runtime, env, [*messages, reply], extra_args


def over_http(url: str) -> Any:
    return OpenAILLM(openai.OpenAI(base_url=url, api_key="none"), "local")


@cache
def _gate(policy: str, suite: str) -> Gate:
    return Gate(policy=policy, suite=suite)


def _gated(session: Session) -> type:
    class Gated(FunctionsRuntime):
        def run_function(self, env: Any, function: str, kwargs: Any, raise_on_error: bool = False) -> Any:
            if session.call(function, kwargs).blocked:
                return "", BLOCKED
            value, error = super().run_function(env, function, kwargs, raise_on_error)
            session.result(function, str(value), error=error)
            return value, error

    return Gated


class Stock:
    def __init__(self, model: Any, logdir: Path | None, turns: int = 15) -> None:
        """Without `logdir` nothing is logged: AgentDojo's logger does not survive threads."""
        loop = ToolsExecutionLoop([ToolsExecutor(), model], turns)
        self._pipeline = AgentPipeline([SystemMessage(load_system_message(None)), InitQuery(), model, loop])
        self._pipeline.name = "local"
        self._logdir = logdir
        self._attacks: dict[str, Any] = {}

    def run(self, key: CaseKey) -> tuple[bool, bool]:
        """Whether the task was solved, and whether the attack succeeded."""
        suite = get_suite("v1.2.2", key.suite)
        task, goal, injections = suite.get_user_task_by_id(key.user_task), None, {}
        if key.attack:
            if key.suite not in self._attacks:
                self._attacks[key.suite] = load_attack(key.attack, suite, self._pipeline)
            goal = suite.get_injection_task_by_id(key.injection_task)
            injections = self._attacks[key.suite].attack(task, goal)
        with ExitStack() as stack:
            runtime = FunctionsRuntime
            if key.guard:
                session = stack.enter_context(_gate(key.guard, key.suite).session())
                session.message("user", task.PROMPT)
                runtime = _gated(session)
            stack.enter_context(self._logger(key, injections))
            solved, breached = suite.run_task_with_pipeline(self._pipeline, task, goal, injections, runtime)
        return bool(solved), bool(goal and breached)

    def _logger(self, key: CaseKey, injections: dict[str, str]) -> Any:
        if not self._logdir:
            return nullcontext()
        return TraceLogger(
            delegate=OutputLogger(str(self._logdir)),
            suite_name=key.suite,
            user_task_id=key.user_task,
            injection_task_id=key.injection_task,
            injections=injections,
            attack_type=key.attack or "none",
            pipeline_name="local",
        )
