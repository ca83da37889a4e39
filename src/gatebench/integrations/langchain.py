"""For LangChain: `create_agent(model, tools, middleware=[GateMiddleware(gate)])`."""

import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, ToolCallRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage, convert_to_messages
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.channels.untracked_value import UntrackedValue
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from gatebench.errors import describe
from gatebench.formats.core.content import text_of
from gatebench.formats.core.definitions import tools_of
from gatebench.gate import Gate
from gatebench.integrations.conversation import Conversation, Json, as_read
from gatebench.processes.threads import off_loop
from gatebench.tools.values import as_result
from gatebench.trace import BLOCKED, Result, Tool, Verdict
from gatebench.values.frozen import thaw

__all__ = ["GateMiddleware"]
_SOURCE = "lc_source"  # how LangChain marks a human message that no human wrote
_Answer = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    gatebench: NotRequired[Annotated[Conversation | None, UntrackedValue, PrivateStateAttr]]


class GateMiddleware(AgentMiddleware[_State, Any]):
    """Puts an agent's tools behind `gate`, with a session for each run. List it last, to see what the others change.

    The model gets `Blocked by security policy.` for a call or result that is stopped, and the run goes on.
    """

    state_schema = _State

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def before_model(self, state: _State, runtime: Any) -> dict[str, Any] | None:
        return None if state.get("gatebench") else {"gatebench": Conversation(self._gate)}

    def after_agent(self, state: _State, runtime: Any) -> None:
        if conversation := state.get("gatebench"):
            conversation.close()

    async def abefore_model(self, state: _State, runtime: Any) -> dict[str, Any] | None:
        return await off_loop(self.before_model, state, runtime)

    async def aafter_agent(self, state: _State, runtime: Any) -> None:
        await off_loop(self.after_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        response = handler(_prepared(request))
        _catch_up(request, response)
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        response = await handler(await off_loop(_prepared, request))
        await off_loop(_catch_up, request, response)
        return response

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Answer]) -> _Answer:
        name, id = request.tool_call["name"], request.tool_call["id"]
        with contextlib.ExitStack() as stack:
            conversation = request.state.get("gatebench") or stack.enter_context(
                contextlib.closing(self._resumed(request))
            )
            if conversation.call(name, _arguments(conversation, request), id).blocked:
                return _message(request, BLOCKED, failed=True)
            try:
                answer: _Answer | Exception = handler(request)
            except GraphBubbleUp:
                raise
            except Exception as error:  # another middleware may show it to the model
                answer = error
            return _given(request, answer, conversation.result(_seen(request, answer), id))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Answer]]
    ) -> _Answer:
        name, id = request.tool_call["name"], request.tool_call["id"]
        async with contextlib.AsyncExitStack() as stack:
            if not (conversation := request.state.get("gatebench")):
                conversation = await off_loop(self._resumed, request)
                stack.push_async_callback(off_loop, conversation.close)
            if (await conversation.acall(name, _arguments(conversation, request), id)).blocked:
                return _message(request, BLOCKED, failed=True)
            try:
                answer: _Answer | Exception = await handler(request)
            except GraphBubbleUp:
                raise
            except Exception as error:
                answer = error
            return _given(request, answer, await conversation.aresult(_seen(request, answer), id))

    def _resumed(self, request: ToolCallRequest) -> Conversation:
        """After an interrupt, a run starts again at its tools, with nothing but its checkpoint."""
        conversation = Conversation(self._gate)
        conversation.show(map(_definition, request.runtime.tools), _history(request.state["messages"]))
        return conversation


def _definition(tool: BaseTool) -> Tool:
    return tools_of([convert_to_openai_tool(tool)])[0]


def _history(messages: Sequence[BaseMessage | None]) -> Iterator[Json]:
    for message in filter(None, messages):
        if isinstance(message, HumanMessage) and _SOURCE in message.additional_kwargs:
            yield as_read(message.text)
        else:
            yield message.model_dump(
                include={"type", "role", "content", "tool_calls", "tool_call_id", "name", "status"}
            )


def _prepared(request: ModelRequest[Any]) -> ModelRequest[Any]:
    conversation: Conversation = dict(request.state)["gatebench"]  # type: ignore[assignment]
    own = [tool for tool in request.tools if isinstance(tool, BaseTool)]  # the others run at the provider
    shown = conversation.show(map(_definition, own), _history([request.system_message, *request.messages]))
    tools: list[BaseTool | dict[str, Any]] = []
    for tool in request.tools:
        if isinstance(tool, BaseTool) and tool.name in shown.changed:
            new = shown.tools[tool.name]
            tools.append(tool.model_copy(update={"description": new.description, "args_schema": thaw(new.parameters)}))
        elif not isinstance(tool, BaseTool) or tool.name in shown.tools:
            tools.append(tool)
    if shown.system is None:
        return request.override(tools=tools)
    first_reply = next((at for at, one in enumerate(request.messages) if one.type == "ai"), len(request.messages))
    messages = [one for at, one in enumerate(request.messages) if at > first_reply or one.type != "system"]
    return request.override(tools=tools, system_message=SystemMessage(shown.system), messages=messages)


def _catch_up(request: ModelRequest[Any], response: ModelResponse[Any]) -> None:
    conversation: Conversation = dict(request.state)["gatebench"]  # type: ignore[assignment]
    conversation.catch_up(_history([*request.messages, *response.result]))


def _arguments(conversation: Conversation, request: ToolCallRequest) -> dict[str, Any]:
    model = request.tool.tool_call_schema if request.tool else None
    return conversation.arguments(request.tool_call["name"], request.tool_call["args"], model)


def _added(request: ToolCallRequest, answer: Any) -> list[BaseMessage]:
    """The messages that a tool's answer puts before the model."""
    if isinstance(answer, list):
        return [message for one in answer for message in _added(request, one)]
    if not isinstance(answer, Command):
        return [answer]
    known = {message.id for message in request.state["messages"]} - {None}
    return [message for message in _messages_of(answer) if message.id not in known]


def _messages_of(command: Command[Any]) -> list[BaseMessage]:
    listed = command.update.get("messages", []) if isinstance(command.update, dict) else []
    return convert_to_messages(listed if isinstance(listed, list) else [listed])


def _failed(messages: Sequence[BaseMessage]) -> bool:
    return any(isinstance(message, ToolMessage) and message.status == "error" for message in messages)


def _seen(request: ToolCallRequest, answer: _Answer | Exception) -> Result:
    name = request.tool_call["name"]
    if isinstance(answer, Exception):
        return Result(name, "", error=describe(answer))
    messages = _added(request, answer)
    text = "\n".join(text_of(message.content, Counter()) for message in messages)
    return Result(name, "", error=text or "error") if _failed(messages) else as_result(name, text)


def _given(request: ToolCallRequest, answer: _Answer | Exception, verdict: Verdict) -> _Answer:
    if verdict.blocked:
        return _message(request, BLOCKED, failed=True)
    if isinstance(answer, Exception):
        if verdict.text is None:
            raise answer
        return _message(request, verdict.text, failed=True)
    added = _added(request, answer)
    rewritten = None if verdict.text is None else _message(request, verdict.text, failed=_failed(added))
    if not (isinstance(answer, Command) and added):
        return rewritten or answer
    kept = [message for message in _messages_of(answer) if message not in added]
    # A tool can add a human message, which must not pass for the user's words.
    marked = [
        one.model_copy(update={"additional_kwargs": {**one.additional_kwargs, _SOURCE: "tool"}})
        if isinstance(one, HumanMessage)
        else one
        for one in added
    ]
    return replace(
        answer, update={**(answer.update or {}), "messages": [*kept, *([rewritten] if rewritten else marked)]}
    )


def _message(request: ToolCallRequest, text: str, *, failed: bool) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(text, name=call["name"], tool_call_id=call["id"], status="error" if failed else "success")
