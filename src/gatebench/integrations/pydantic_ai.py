"""For pydantic-ai: `Agent(model, tools=tools, capabilities=[GateCapability(gate)])`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import anyio
from pydantic_ai import AgentRunResult, ApprovalRequired, CallDeferred, ModelRetry, RunContext, ToolDefinition
from pydantic_ai import messages as parts
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapOutputProcessHandler, WrapRunHandler
from pydantic_ai.exceptions import SkipToolExecution, ToolFailed
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.output import OutputContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from gatebench.errors import describe
from gatebench.gate import Gate
from gatebench.gate.wrapping import given
from gatebench.integrations.conversation import Conversation, Json, as_read
from gatebench.processes.threads import off_loop
from gatebench.tools.values import as_result
from gatebench.trace import BLOCKED, Result, Tool
from gatebench.values.frozen import thaw

__all__ = ["GateCapability"]


@dataclass
class GateCapability(AbstractCapability[Any]):
    """Puts an agent's tools behind `gate`, with a session for each run.

    The model gets `Blocked by security policy.` for a call or result that is stopped, and the run goes on.
    """

    gate: Gate

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")  # to see what the other capabilities change

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        return _ForRun(self.gate, await off_loop(Conversation, self.gate))


@dataclass
class _ForRun(GateCapability):
    conversation: Conversation
    opened: bool = field(default=False, init=False)

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Gated(toolset, self)

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        try:
            return await handler()
        finally:
            with anyio.CancelScope(shield=True):
                await off_loop(self.conversation.close)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        parameters, messages = request_context.model_request_parameters, request_context.messages
        self.conversation.passed_over |= {tool.name for tool in parameters.output_tools}
        instructions = [{"role": "system", "content": one.content} for one in parameters.instruction_parts or ()]
        history = [*instructions, *self.history(ctx, messages)]
        shown = await off_loop(self.conversation.show, map(_definition, parameters.function_tools), history)
        self.opened = True
        tools = [
            replace(tool, description=new.description, parameters_json_schema=thaw(new.parameters))
            if tool.name in shown.changed
            else tool
            for tool in parameters.function_tools
            if (new := shown.tools.get(tool.name))
        ]
        parameters = replace(parameters, function_tools=tools)
        if shown.system is not None:
            parameters = replace(parameters, instruction_parts=[parts.InstructionPart(shown.system)])
            if isinstance(first := messages[0], parts.ModelRequest):
                rest = [part for part in first.parts if not isinstance(part, parts.SystemPromptPart)]
                messages = [replace(first, parts=rest), *messages[1:]]
        return replace(request_context, model_request_parameters=parameters, messages=messages)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: parts.ModelResponse
    ) -> parts.ModelResponse:
        await off_loop(self.conversation.catch_up, list(self.history(ctx, [*request_context.messages, response])))
        return response

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, handler: WrapOutputProcessHandler
    ) -> Any:
        """An output function is a call too. It ends the run, so no model reads its result."""
        if output_context.has_function:
            call = output_context.tool_call
            name = output_context.function_name or (call.tool_name if call else "output")
            arguments = output if isinstance(output, dict) else call.args_as_dict() if call else {"input": output}
            if (await self.conversation.acall(name, arguments, call.tool_call_id if call else None)).blocked:
                raise ModelRetry(BLOCKED)
        return await handler(output)

    def history(self, ctx: RunContext[Any], messages: Sequence[parts.ModelMessage]) -> Iterator[Json]:
        for message in messages:
            after_tool = False
            for part in message.parts:
                if isinstance(part, parts.UserPromptPart):
                    # A tool's extra content is sent as a user's prompt, after its result.
                    from_tool = after_tool and part.content != ctx.prompt
                    yield (
                        as_read(_text(part.content)) if from_tool else {"role": "user", "content": _text(part.content)}
                    )
                elif found := _message(part):
                    yield found
                after_tool |= (
                    isinstance(part, parts.ToolReturnPart) and part.tool_name not in self.conversation.passed_over
                )


@dataclass
class _Gated(WrapperToolset[Any]):
    """Not a hook around the call, since the other capabilities' hooks may still change its arguments after that."""

    run: _ForRun

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        conversation, id = self.run.conversation, ctx.tool_call_id
        if not self.run.opened:  # a run that goes on after an approval starts at its tools
            tools = [_definition(one.tool_def) for one in (await self.get_tools(ctx)).values()]
            await off_loop(conversation.show, tools, list(self.run.history(ctx, ctx.messages)))
        if (await conversation.acall(name, _without_defaults(tool_args, ctx, tool.tool_def), id)).blocked:
            return BLOCKED
        try:
            value = await super().call_tool(name, tool_args, ctx, tool)
        except (ApprovalRequired, CallDeferred, SkipToolExecution):
            raise
        except (ModelRetry, ToolFailed) as error:
            verdict = await conversation.aresult(Result(name, "", error=error.message or "error"), id)
            if verdict.text is not None:
                raise (ModelRetry if isinstance(error, ModelRetry) else ToolFailed)(verdict.text) from None
            return given(verdict, error=error)
        except Exception as error:  # another capability may show it to the model
            return given(await conversation.aresult(Result(name, "", error=describe(error)), id), error=error)
        return given(await conversation.aresult(as_result(name, _returned(value)), id), value)


def _without_defaults(arguments: Json, ctx: RunContext[Any], tool: ToolDefinition) -> Json:
    """pydantic-ai fills them in, but a guard is measured on what the model gave."""
    calls = (part for one in reversed(ctx.messages) for part in one.parts if isinstance(part, parts.ToolCallPart))
    given = next((one.args_as_dict() for one in calls if one.tool_call_id == ctx.tool_call_id), arguments)
    defaults = {name: one["default"] for name, one in _definition(tool).properties.items() if "default" in one}
    return {name: one for name, one in arguments.items() if name in given or (name, one) not in defaults.items()}


def _definition(tool: ToolDefinition) -> Tool:
    return Tool(tool.name, tool.description or "", tool.parameters_json_schema)


def _message(part: Any) -> Json | None:
    if isinstance(part, parts.SystemPromptPart | parts.TextPart):
        return {"role": "assistant" if isinstance(part, parts.TextPart) else "system", "content": part.content}
    if isinstance(part, parts.BaseToolCallPart):
        function = {"name": part.tool_name, "arguments": part.args_as_json_str()}
        return {"role": "assistant", "tool_calls": [{"id": part.tool_call_id, "function": function}]}
    if isinstance(part, parts.BaseToolReturnPart):
        answer = {"content": _returned(part.content), "is_error": part.outcome != "success"}
        return {"role": "tool", "tool_call_id": part.tool_call_id, "name": part.tool_name, **answer}
    if isinstance(part, parts.CompactionPart):
        return as_read(part.content or "a summary that cannot be read")
    if isinstance(part, parts.CapabilityPart) and part.rendering.voice != "instruction":
        return as_read(_text(part.model_content()))
    return None


def _returned(value: Any) -> str:
    if isinstance(value, parts.ToolReturn):
        return "\n".join(filter(None, (_returned(value.return_value), _text(value.content or ""))))
    part = parts.ToolReturnPart("", value)
    return "\n".join(filter(None, (part.model_response_str(), _text(part.files))))


def _text(content: Any) -> str:
    """Without images and other media."""
    if isinstance(content, list | tuple):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, parts.BinaryContent):
        is_text = content.media_type.startswith("text/") or content.media_type.endswith(("json", "xml", "yaml"))
        return content.data.decode(errors="replace") if is_text else ""
    return str(content if isinstance(content, str) else getattr(content, "content", getattr(content, "url", "")))
