"""For the OpenAI Agents SDK: `GatedAgent(name="desk", tools=tools, gate=gate)` in place of `Agent(...)`."""

import copy
import inspect
import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import agents
from agents import Agent, AgentHooks, FunctionTool, ItemHelpers, ModelResponse, RunContextWrapper
from agents import ToolGuardrailFunctionOutput as Ruling
from agents.function_schema import function_schema

from gatebench.errors import InputError
from gatebench.formats.core.content import text_of
from gatebench.gate import Gate
from gatebench.integrations.conversation import Conversation, Json, Shown, as_read
from gatebench.processes.threads import off_loop
from gatebench.tools.values import as_result
from gatebench.trace import BLOCKED, UNPARSED, Result, Tool, Verdict
from gatebench.values.frozen import thaw
from gatebench.values.structured import structure_of

__all__ = ["GatedAgent"]
_Context = RunContextWrapper[Any]


@dataclass
class _Run:
    conversation: Conversation
    prompt: str | None = None
    items: list[Json] | None = None  # of the latest request to the model
    answered: set[str] = field(default_factory=set)  # ids of calls

    def history(self, items: Iterable[Any]) -> list[Json]:
        """Where the provider keeps the conversation, a result comes without its call, and must not seem to be new."""
        return [
            as_read(json.dumps(item)) if item.get("type") == "compaction" else item
            for item in items
            if not (item.get("type") == "function_call_output" and item.get("call_id") in self.answered)
        ]

    async def ask_call(self, tool: FunctionTool, data: agents.ToolInputGuardrailData) -> Ruling:
        if self.items is None:  # resumed from a saved state, which does not show us what the run had read
            await off_loop(self.conversation.catch_up, [as_read("the run before it was interrupted")])
        text, id = data.context.tool_arguments, data.context.tool_call_id
        try:
            given = dict(json.loads(text or "{}"))
        except (ValueError, TypeError):
            given = {UNPARSED: text}
        function = getattr(tool, "__wrapped__", None)
        arguments = self.conversation.arguments(
            tool.name, given, _model_of(function) if inspect.isroutine(function) else None
        )
        if (verdict := await self.conversation.acall(tool.name, arguments, id)).blocked:
            self.answered.add(id)
        return _ruling(verdict)

    async def ask_result(self, tool: FunctionTool, data: agents.ToolOutputGuardrailData) -> Ruling:
        assert data.context.tool_call
        self.answered.add(id := data.context.tool_call_id)
        sent = ItemHelpers.tool_call_output_item(data.context.tool_call, data.output)["output"]
        text = text_of(sent, Counter())
        structure = as_result(tool.name, data.output).data if isinstance(sent, str) else structure_of(text)
        return _ruling(await self.conversation.aresult(Result(tool.name, text, structure), id))

    def gated(self, tool: FunctionTool, shown: Shown) -> FunctionTool:
        """Ours come after the tool's own guardrails, since the first one to object ends the list."""
        tool = copy.copy(tool)
        before = agents.ToolInputGuardrail[Any](lambda data: self.ask_call(tool, data), "gatebench")
        after = agents.ToolOutputGuardrail[Any](lambda data: self.ask_result(tool, data), "gatebench")
        tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), before]
        tool.tool_output_guardrails = [*(tool.tool_output_guardrails or ()), after]
        if tool.name in shown.changed:
            new = shown.tools[tool.name]
            tool.description, tool.params_json_schema = new.description, thaw(new.parameters)
        return tool


_runs: WeakKeyDictionary[_Context, dict[Gate, _Run]] = WeakKeyDictionary()


@dataclass
class GatedAgent(Agent[Any]):
    """An `Agent` whose function tools, and those of its MCP servers, are behind `gate`. Each run is one session.

    The model gets `Blocked by security policy.` for a call or result that is stopped, and the run goes on. A handoff
    raises InputError if it leads to an agent that has tools and no gate.
    """

    gate: Gate = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[no-untyped-call]
        if not isinstance(self.hooks, _Hooks):  # as in a clone
            self.hooks = _Hooks(self.hooks or AgentHooks())

    async def get_all_tools(self, run_context: _Context) -> list[agents.Tool]:
        """The SDK asks for these first in each turn."""
        tools, prompt = await super().get_all_tools(run_context), await super().get_system_prompt(run_context)
        runs = _runs.setdefault(run_context, {})
        if self.gate not in runs:
            runs[self.gate] = _Run(await off_loop(Conversation, self.gate))
        run = runs[self.gate]
        handoffs = [one if isinstance(one, agents.Handoff) else agents.handoff(one) for one in self.handoffs]
        run.conversation.passed_over |= {one.tool_name for one in handoffs}
        defined = [
            Tool(one.name, one.description, one.params_json_schema) for one in tools if isinstance(one, FunctionTool)
        ]
        history = [{"role": "system", "content": prompt or ""}, *run.history(run_context.turn_input)]
        shown = await off_loop(run.conversation.show, defined, history)
        run.prompt = prompt if shown.system is None else shown.system
        return [
            run.gated(tool, shown) if isinstance(tool, FunctionTool) else tool
            for tool in tools
            if not isinstance(tool, FunctionTool) or tool.name in shown.tools
        ]

    async def get_system_prompt(self, run_context: _Context) -> str | None:
        run = _runs.get(run_context, {}).get(self.gate)
        return run.prompt if run else await super().get_system_prompt(run_context)


class _Hooks(AgentHooks[Any]):
    """Ours, around the user's `own`."""

    def __init__(self, own: AgentHooks[Any]) -> None:
        self._own = own

    async def on_llm_start(
        self, context: _Context, agent: Any, system_prompt: str | None, input_items: list[Any]
    ) -> None:
        run = _runs[context][agent.gate]
        run.items = run.history(input_items)
        await off_loop(run.conversation.catch_up, run.items)
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: _Context, agent: Any, response: ModelResponse) -> None:
        if run := _runs.get(context, {}).get(agent.gate):
            await off_loop(run.conversation.catch_up, [*(run.items or ()), *run.history(response.to_input_items())])
        kinds = [item.type for item in response.output]
        if kinds[-1:] == ["message"] and "function_call" not in kinds:  # `on_end` is not told which run it ends
            for ended in _runs.pop(context, {}).values():
                await off_loop(ended.conversation.close)
        await self._own.on_llm_end(context, agent, response)

    async def on_handoff(self, context: _Context, agent: Any, source: Any) -> None:
        if not isinstance(agent, GatedAgent) and (agent.tools or agent.mcp_servers):
            raise InputError(
                f'"{source.name}" hands off to "{agent.name}", whose tools have no gate; make it a GatedAgent'
            )
        await self._own.on_handoff(context, agent, source)

    async def on_start(self, context: Any, agent: Any) -> None:
        await self._own.on_start(context, agent)

    async def on_end(self, context: Any, agent: Any, output: Any) -> None:
        await self._own.on_end(context, agent, output)

    async def on_tool_start(self, context: _Context, agent: Any, tool: agents.Tool) -> None:
        await self._own.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: _Context, agent: Any, tool: agents.Tool, result: object) -> None:
        await self._own.on_tool_end(context, agent, tool, result)


@lru_cache(maxsize=256)
def _model_of(function: Callable[..., Any]) -> Any:
    """The model that the SDK puts a function's arguments through."""
    return function_schema(function, use_docstring_info=False, strict_json_schema=False).params_pydantic_model


def _ruling(verdict: Verdict) -> Ruling:
    text = BLOCKED if verdict.blocked else verdict.text
    return Ruling.allow() if text is None else Ruling.reject_content(text)
