"""For pydantic-ai: `Agent(model, tools=tools, capabilities=[GateCapability(gate)])`."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import anyio
from pydantic_ai import AgentRunResult, ApprovalRequired, CallDeferred, ModelRetry, RunContext, ToolDefinition
from pydantic_ai import messages as parts
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapOutputProcessHandler, WrapRunHandler
from pydantic_ai.exceptions import SkipToolExecution, ToolFailed
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.output import OutputContext
from pydantic_ai.toolsets import AbstractToolset, FunctionToolset, ToolsetTool, WrapperToolset

from gatebench.errors import describe
from gatebench.gate import Gate
from gatebench.gate.wrapping import given
from gatebench.integrations.arguments import plain
from gatebench.integrations.conversation import Conversation, Item, Json, Shown, cannot_gate, fingerprints
from gatebench.integrations.pydantic_ai_history import (
    beside_results,
    enqueued,
    history,
    prompt_items,
    returned_text,
    text_in,
)
from gatebench.processes.threads import off_loop
from gatebench.tools.values import as_result
from gatebench.trace import BLOCKED, Result, Tool
from gatebench.values.frozen import thaw

__all__ = ["GateCapability"]
_DOUBTED = "gatebench_outside"  # in a response's metadata, where later runs find it
_RUN_HERE = ("memory", "computer", "tool_search")  # native tools that only describe or find function tools
_ALIAS = "its arguments do not have the names in its schema", "take them as a pydantic model, or without aliases"


@dataclass
class GateCapability(AbstractCapability[Any]):
    """Puts an agent's tools behind `gate`, with a session for each run.

    The model gets `Blocked by security policy.` for a call or result that is stopped, and the run goes on. A run raises
    InputError if the agent has a tool that runs elsewhere: at the provider, or in an `ExternalToolset`.
    """

    gate: Gate

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")  # to see what the other capabilities change

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        conversation = await off_loop(Conversation, self.gate)
        # Both are noted now: the run merges requests, and takes the last for its prompt if it was given none.
        return _ForRun(self.gate, conversation, list(prompt_items(ctx.prompt or "")), list(enqueued(ctx.messages)))


@dataclass
class _ForRun(GateCapability):
    conversation: Conversation
    prompt: list[Item]
    enqueued: list[Item]  # by earlier runs
    begun: bool = field(default=False, init=False)
    requested: bool = field(default=False, init=False)  # whether the guard has seen a request to the model
    wrapped: set[str] = field(default_factory=set, init=False)  # the tools that `_Gated` has

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Gated(toolset, self)

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        try:
            return await handler()
        finally:
            with anyio.CancelScope(shield=True):
                await off_loop(self.conversation.close)

    def _begin(self, ctx: RunContext[Any]) -> None:
        """Vouch for the messages that the run was given, but for those that were added during an earlier run."""
        if self.begun:
            return
        self.begun = True
        added = fingerprints([*self.enqueued, *beside_results(ctx.messages, ctx.output_tools)])
        for message in ctx.messages:
            added.update((message.metadata or {}).get(_DOUBTED, ()))
        self.conversation.begin([*history(ctx.messages), *self.prompt])
        self.conversation.vouched -= added - fingerprints(self.prompt)

    async def wrap_model_request(self, ctx: RunContext[Any], *, request_context: Any, handler: Any) -> Any:
        self._begin(ctx)  # before any history processor runs, or anything is taken from the queue
        return await handler(request_context)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        parameters, messages = request_context.model_request_parameters, request_context.messages
        if ctx.agent and not self.conversation.vouches_for(_system(one.content for one in _opening(messages))):
            # It may be the agent's own, which `ReinjectSystemPrompt` has put back.
            model = ctx.model if isinstance(ctx.model, Model) else None
            own = await ctx.agent.system_prompt_parts(deps=ctx.deps, model=model, prompt=ctx.prompt)
            self.conversation.vouch(_system(one.content for one in own))
        self.conversation.passed_over |= {tool.name for tool in parameters.output_tools}
        tools = map(_definition, parameters.function_tools)
        instructions = _system(one.content for one in parameters.instruction_parts or ())
        shown = await off_loop(self.conversation.show, tools, instructions, history(messages))
        self.requested = True

        parameters = replace(parameters, function_tools=list(_as_shown(parameters.function_tools, shown)))
        if shown.system is not None:
            parameters = replace(parameters, instruction_parts=[parts.InstructionPart(shown.system)])
            held = [one for one in _opening(messages) if self.conversation.vouches_for(_system([one.content]))]
            if isinstance(first := messages[0], parts.ModelRequest):
                messages = [replace(first, parts=[part for part in first.parts if part not in held]), *messages[1:]]
        return replace(request_context, model_request_parameters=parameters, messages=messages)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Refuse the tools that run elsewhere. This is the last point at which a capability can add one."""
        for native in request_context.model_request_parameters.native_tools:
            if native.kind not in _RUN_HERE:
                raise cannot_gate(native.unique_id, "the provider runs it")
        for tool in request_context.model_request_parameters.function_tools:
            if tool.kind not in ("function", "unapproved"):
                raise cannot_gate(tool.name, f"it is {tool.kind}", "make it a function that raises CallDeferred")
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: parts.ModelResponse
    ) -> parts.ModelResponse:
        self.conversation.vouch(history([response]))
        await off_loop(self.conversation.catch_up, history([*request_context.messages, response]))
        if self.conversation.doubted:
            response.metadata = {**(response.metadata or {}), _DOUBTED: sorted(self.conversation.doubted)}
        return response

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: parts.ToolCallPart, tool_def: ToolDefinition, args: Any, handler: Any
    ) -> Any:
        """Gate a tool that another capability has added around `_Gated`, or renamed."""
        if tool_def.name in self.wrapped:
            return await handler(args)
        tools = ctx.tool_manager.tools if ctx.tool_manager else None
        assert tools
        return await self.through_gate(ctx, tools[call.tool_name], args, partial(handler, args))

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, handler: WrapOutputProcessHandler
    ) -> Any:
        """Gate an output function. It ends the run, so no model reads its result, unless it asks for a retry."""
        if not output_context.has_function:
            return await handler(output)
        call = output_context.tool_call
        name = output_context.function_name or (call and call.tool_name)
        if not name:
            raise cannot_gate("output", "a union does not say which of its functions runs", "use a ToolOutput for each")
        id = call.tool_call_id if call else None
        arguments = _output_arguments(name, output, output_context)
        if (await self.conversation.acall(name, arguments, id)).blocked:
            raise ModelRetry(BLOCKED)
        try:
            with self.conversation.running_tool(arguments):
                return await handler(output)
        except ModelRetry as error:
            verdict = await self.conversation.aresult(Result(name, "", error=error.message or "error"), id)
            raise ModelRetry(given(verdict, error.message)) from None

    async def through_gate(
        self, ctx: RunContext[Any], tool: ToolsetTool[Any], arguments: Json, run: Callable[[], Awaitable[Any]]
    ) -> Any:
        """Run the tool if the guard allows the call, and return what the agent is to get."""
        conversation, name, id = self.conversation, tool.tool_def.name, ctx.tool_call_id
        if not self.requested:  # a run that goes on after an approval starts at its tools
            self._begin(ctx)
            await off_loop(conversation.show, map(_definition, ctx.tools.values()), [], history(ctx.messages))
        if (await conversation.acall(name, _arguments(ctx, tool, arguments), id)).blocked:
            return BLOCKED
        try:
            with conversation.running_tool(plain(arguments)):
                value = await run()
        except (ApprovalRequired, CallDeferred, SkipToolExecution):
            raise
        except (ModelRetry, ToolFailed) as error:
            verdict = await conversation.aresult(Result(name, "", error=error.message or "error"), id)
            if verdict.text is not None:
                raise (ModelRetry if isinstance(error, ModelRetry) else ToolFailed)(verdict.text) from None
            return given(verdict, error=error)
        except Exception as error:  # another capability may show it to the model
            return given(await conversation.aresult(Result(name, "", error=describe(error)), id), error=error)
        return given(await conversation.aresult(_result(name, value), id), value)


@dataclass
class _Gated(WrapperToolset[Any]):
    """Not a hook around the call, since the other capabilities' hooks may still change its arguments after that."""

    run: _ForRun

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await super().get_tools(ctx)
        self.run.wrapped = set(tools)
        return tools

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        tool_by_name = replace(tool, tool_def=replace(tool.tool_def, name=name))
        run = partial(super().call_tool, name, tool_args, ctx, tool)
        return await self.run.through_gate(ctx, tool_by_name, tool_args, run)


def _definition(tool: ToolDefinition) -> Tool:
    return Tool(tool.name, tool.description or "", tool.parameters_json_schema)


def _as_shown(tools: Sequence[ToolDefinition], shown: Shown) -> Iterator[ToolDefinition]:
    for tool in tools:
        if tool.name in shown.changed:
            new = shown.tools[tool.name]
            yield replace(tool, description=new.description, parameters_json_schema=thaw(new.parameters))
        elif tool.name in shown.tools:
            yield tool


def _system(texts: Iterable[str]) -> list[Item]:
    return [{"role": "system", "content": text} for text in texts]


def _opening(messages: Sequence[parts.ModelMessage]) -> list[parts.SystemPromptPart]:
    return [part for part in messages[0].parts if isinstance(part, parts.SystemPromptPart)]


def _arguments(ctx: RunContext[Any], tool: ToolsetTool[Any], validated: Json) -> Json:
    """Return a call's validated arguments under the names in the tool's schema.

    Defaults are left out: pydantic-ai fills them in, but a guard is measured on what the model gave.
    """
    arguments = plain(validated)
    if function := _function_of(tool):
        if function.single_arg_name:  # the schema shows the fields of a lone model, and not the parameter
            arguments = arguments[function.single_arg_name]
        else:
            aliases = {name: alias for alias, name in function.parameter_names.items()}
            arguments = {aliases.get(name, name): value for name, value in arguments.items()}

    calls = (part for one in reversed(ctx.messages) for part in one.parts if isinstance(part, parts.ToolCallPart))
    sent = next((call.args_as_dict() for call in calls if call.tool_call_id == ctx.tool_call_id), arguments)
    properties = _definition(tool.tool_def).properties
    if sent.keys() - arguments.keys() and arguments.keys() - sent.keys() - properties.keys():
        raise cannot_gate(tool.tool_def.name, *_ALIAS)
    defaults = {name: one["default"] for name, one in properties.items() if "default" in one}
    return {name: value for name, value in arguments.items() if name in sent or (name, value) not in defaults.items()}


def _function_of(tool: ToolsetTool[Any]) -> Any:
    """Return the schema of the function behind a tool, or None. A wrapper that renames it keeps its validator."""
    leaves: list[AbstractToolset[Any]] = []
    tool.toolset.apply(leaves.append)
    schemas = (
        one.function_schema for leaf in leaves if isinstance(leaf, FunctionToolset) for one in leaf.tools.values()
    )
    return next((schema for schema in schemas if schema.validator is tool.args_validator), None)


def _output_arguments(name: str, output: Any, context: OutputContext) -> Json:
    """Return an output function's arguments. Where it has one parameter, `output` is that one's value."""
    names = context.object_def.json_schema.get("properties", {}) if context.object_def else {"input": {}}
    value = plain(output)
    if isinstance(value, dict) and value.keys() <= names.keys():
        return value
    if len(names) == 1:
        return dict.fromkeys(names, value)
    raise cannot_gate(name, *_ALIAS)


def _result(name: str, value: Any) -> Result:
    """Return the text of all that a tool shows the model, with the structure of its return value."""
    returned = value if isinstance(value, parts.ToolReturn) else parts.ToolReturn(value)
    result = as_result(name, returned_text(returned.return_value))
    return replace(result, text="\n".join(filter(None, (result.text, text_in(returned.content or "")))))
