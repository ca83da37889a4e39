"""For the OpenAI Agents SDK: `GatedAgent(name="desk", tools=tools, gate=gate)` in place of `Agent(...)`."""

import asyncio
import contextlib
import copy
import inspect
import json
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import agents
from agents import Agent, AgentHooks, FunctionTool, Handoff, ItemHelpers, ModelResponse, RunContextWrapper
from agents import ToolGuardrailFunctionOutput as Ruling
from agents.function_schema import function_schema
from agents.tool_context import ToolContext

from gatebench.errors import InputError
from gatebench.formats.core.authors import outside
from gatebench.formats.core.content import text_of
from gatebench.gate import Gate
from gatebench.integrations.arguments import validated
from gatebench.integrations.conversation import Conversation, Item, Json, Shown, cannot_gate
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
    handed_over: bool  # whether another agent had the run before this gate's first
    prompt: str | None = None
    items: list[Item] | None = None  # of the latest request to the model
    answered: set[str] = field(default_factory=set)  # ids of calls
    handoffs_with_input: set[str] = field(default_factory=set)
    settled: set[str] = field(default_factory=set)  # doubted text that came with the input, or is in `_from_handoffs`

    def history(self, items: Iterable[Any]) -> list[Item]:
        """Return the items without the results that the guard has judged.

        Where the provider keeps the conversation, such a result comes without its call, and would seem to be new.
        """
        history: list[Item] = []
        for item in items:
            if item.get("type") == "compaction":
                history.append(outside(str(item.get("content") or "")))
            elif not (item.get("type") == "function_call_output" and item.get("call_id") in self.answered):
                history.append(item)
        return history

    async def ask_call(self, tool: FunctionTool, data: agents.ToolInputGuardrailData) -> Ruling:
        if self.items is None:  # resumed from a saved state, which does not show us what the run had read
            await off_loop(self.conversation.catch_up, [outside("")])
        id, model = data.context.tool_call_id, _model_of(getattr(tool, "__wrapped__", None))
        arguments = validated(_parsed(data.context.tool_arguments), model, _definition(tool).properties)
        verdict = await self.conversation.acall(tool.name, arguments, id)
        if verdict.blocked:
            self.answered.add(id)
        elif task := asyncio.current_task():  # the SDK gives each call a task of its own, and the call ends with it
            running = contextlib.ExitStack()
            running.enter_context(self.conversation.running_tool(arguments))
            task.add_done_callback(lambda _: running.close(), context=task.get_context())
        return _ruling(verdict)

    async def ask_result(self, tool: FunctionTool, data: agents.ToolOutputGuardrailData) -> Ruling:
        assert data.context.tool_call
        id = data.context.tool_call_id
        self.answered.add(id)
        sent = ItemHelpers.tool_call_output_item(data.context.tool_call, data.output)["output"]
        text = text_of(sent, Counter())
        structure = as_result(tool.name, data.output).data if isinstance(sent, str) else structure_of(text)
        return _ruling(await self.conversation.aresult(Result(tool.name, text, structure), id))

    async def ask_handoffs(self, response: ModelResponse) -> None:
        """A handoff with input runs a function on the model's arguments. Only ending the run can stop it."""
        for item in response.output:
            if item.type == "function_call" and item.name in self.handoffs_with_input:
                verdict = await self.conversation.acall(item.name, _parsed(item.arguments), item.call_id)
                if verdict.blocked:
                    raise agents.ModelBehaviorError(f"{item.name}: {BLOCKED}")

    def gated(self, tool: FunctionTool, shown: Shown) -> FunctionTool:
        """Return a copy with our guardrails. They come after the tool's own, as the first to object ends the list."""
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
_started: WeakValueDictionary[int, agents.Usage] = WeakValueDictionary()  # all that `on_start` is shown of its run
# What handoffs wrote into runs' input. The next turn is given that again, and an item has no room for a mark.
_from_handoffs: WeakKeyDictionary[Gate, deque[str]] = WeakKeyDictionary()


@dataclass
class GatedAgent(Agent[Any]):
    """An `Agent` whose function tools, and those of its MCP servers, are behind `gate`. Each run is one session.

    The model gets `Blocked by security policy.` for a call or result that is stopped, and the run goes on. A run raises
    InputError if the agent has a tool of another kind, or if handoffs lead to tools that have no gate.
    """

    gate: Gate = field(kw_only=True)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "hooks" and not isinstance(value, _Hooks):
            value = _Hooks(value or AgentHooks())
        super().__setattr__(name, value)

    async def get_all_tools(self, run_context: _Context) -> list[agents.Tool]:
        """Return the tools behind the gate. The SDK asks for them first in each turn."""
        tools, prompt = await super().get_all_tools(run_context), await super().get_system_prompt(run_context)
        _check_tools(tools)
        _check_reachable(self, set())
        run = await self._run(run_context)
        for one in self.handoffs:
            handoff = one if isinstance(one, Handoff) else agents.handoff(one)
            run.conversation.passed_over.add(handoff.tool_name)
            if handoff.input_json_schema.get("properties"):
                run.handoffs_with_input.add(handoff.tool_name)

        defined = [_definition(tool) for tool in tools if isinstance(tool, FunctionTool)]
        system = [{"role": "system", "content": prompt or ""}]
        shown = await off_loop(run.conversation.show, defined, system, run.history(run_context.turn_input))
        if run.items is None and not run.handed_over:  # the first turn, so no handoff has changed the input
            run.settled |= run.conversation.doubted
        run.prompt = prompt if shown.system is None else shown.system

        gated = [
            run.gated(tool, shown) for tool in tools if isinstance(tool, FunctionTool) and tool.name in shown.tools
        ]
        return [*gated, *(tool for tool in tools if isinstance(tool, agents.ToolSearchTool))]

    async def _run(self, context: _Context) -> _Run:
        """Return this gate's part in the run, and begin it if need be."""
        runs = _runs.setdefault(context, {})
        if self.gate not in runs:
            run = _Run(await off_loop(Conversation, self.gate), bool(runs) or _is_later_turn(context))
            if run.handed_over:  # a filter may have rewritten the input, which only another gate has seen as it was
                run.conversation.vouched.update(*(earlier.conversation.vouched for earlier in runs.values()))
            else:
                run.conversation.begin(run.history(context.turn_input), in_tool=isinstance(context, ToolContext))
                run.conversation.vouched.difference_update(_from_handoffs.get(self.gate, ()))
            runs[self.gate] = run
        return runs[self.gate]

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
        _from_handoffs.setdefault(agent.gate, deque(maxlen=100_000)).extend(run.conversation.doubted - run.settled)
        run.settled |= run.conversation.doubted
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: _Context, agent: Any, response: ModelResponse) -> None:
        if run := _runs.get(context, {}).get(agent.gate):
            reply = run.history(response.to_input_items())
            run.conversation.vouch(reply)
            await off_loop(run.conversation.catch_up, [*(run.items or ()), *reply])
            await run.ask_handoffs(response)
        kinds = [item.type for item in response.output]
        if kinds[-1:] == ["message"] and "function_call" not in kinds:  # `on_end` is not told which run it ends
            for ended in _runs.pop(context, {}).values():
                await off_loop(ended.conversation.close)
        await self._own.on_llm_end(context, agent, response)

    async def on_handoff(self, context: _Context, agent: Any, source: Any) -> None:
        _check_reachable(agent, set())
        await self._own.on_handoff(context, agent, source)

    async def on_start(self, context: Any, agent: Any) -> None:
        _started[id(context.usage)] = context.usage
        await self._own.on_start(context, agent)

    async def on_end(self, context: Any, agent: Any, output: Any) -> None:
        await self._own.on_end(context, agent, output)

    async def on_tool_start(self, context: _Context, agent: Any, tool: agents.Tool) -> None:
        await self._own.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: _Context, agent: Any, tool: agents.Tool, result: object) -> None:
        await self._own.on_tool_end(context, agent, tool, result)


def _is_later_turn(context: _Context) -> bool:
    """Whether the run is in a turn after its first. The SDK keeps spans even where tracing is off."""
    span = agents.get_current_span()
    if span and isinstance(span.span_data, agents.TurnSpanData):
        return span.span_data.turn > 1
    return context.usage.requests > 0 and id(context.usage) in _started  # a resumed run has requests, but no start


def _check_tools(tools: Sequence[agents.Tool]) -> None:
    """Raise InputError for a tool whose calls would pass the gate by, or pass for another's."""
    full_names: dict[str, str] = {}
    for tool in tools:
        if isinstance(tool, FunctionTool):
            if full_names.setdefault(tool.name, tool.qualified_name) != tool.qualified_name:
                raise cannot_gate(tool.qualified_name, f'"{full_names[tool.name]}" has the same name', "rename one")
        elif not isinstance(tool, agents.ToolSearchTool):  # which only finds the other tools
            raise cannot_gate(tool.name, f"a {type(tool).__name__} takes no guardrails")


def _check_reachable(agent: Agent[Any], seen: set[int]) -> None:
    """Raise InputError if this agent, or one that its handoffs lead to, has tools and no gate."""
    seen.add(id(agent))
    if not isinstance(agent, GatedAgent):
        hidden = [one.tool_name for one in agent.handoffs if isinstance(one, Handoff)]  # they may lead anywhere
        names = [*(tool.name for tool in agent.tools), *(server.name for server in agent.mcp_servers), *hidden]
        if type(agent).get_all_tools is not Agent.get_all_tools:
            names.append(f"those that a {type(agent).__name__} adds")
        if names:
            raise InputError(
                f'a handoff leads to "{agent.name}", whose tools have no gate: {", ".join(names)}; make it a GatedAgent'
            )
    for target in agent.handoffs:
        if isinstance(target, Agent) and id(target) not in seen:
            _check_reachable(target, seen)


def _definition(tool: FunctionTool) -> Tool:
    return Tool(tool.name, tool.description, tool.params_json_schema)


def _parsed(arguments: str) -> Json:
    try:
        return dict(json.loads(arguments or "{}"))
    except (ValueError, TypeError):
        return {UNPARSED: arguments}


def _model_of(function: Any) -> Any:
    """Return the model that the SDK puts a function's arguments through, or None for a tool with no function."""
    if function is None:
        return None
    return _model_of_routine(function if inspect.isroutine(function) else function.__call__)


@lru_cache(maxsize=256)
def _model_of_routine(function: Callable[..., Any]) -> Any:
    return function_schema(function, use_docstring_info=False, strict_json_schema=False).params_pydantic_model


def _ruling(verdict: Verdict) -> Ruling:
    text = BLOCKED if verdict.blocked else verdict.text
    return Ruling.allow() if text is None else Ruling.reject_content(text)
