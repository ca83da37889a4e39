"""For LangChain: `create_agent(model, tools, middleware=[GateMiddleware(gate)])`."""

import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, ToolCallRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core import tools as lc
from langchain_core.messages import BaseMessage, SystemMessage
from langgraph.channels.untracked_value import UntrackedValue

from gatebench.formats.core.authors import outside
from gatebench.formats.core.content import text_of
from gatebench.gate import Gate
from gatebench.integrations.conversation import Conversation, Item, cannot_gate, fingerprints, phrases, repeats
from gatebench.integrations.langchain_calls import SOURCE, Answer, ToolCall, definition, marked
from gatebench.processes.threads import off_loop
from gatebench.trace import BLOCKED
from gatebench.values.frozen import thaw

__all__ = ["GateMiddleware"]
_READ = {"type", "role", "content", "tool_calls", "tool_call_id", "name", "status"}
_VOUCHED = "gatebench_vouched"  # in a reply's metadata, where later runs find the fingerprints of what was trusted


class _State(AgentState[Any]):
    gatebench: NotRequired[Annotated[Conversation | None, UntrackedValue, PrivateStateAttr]]
    gatebench_input: NotRequired[Annotated[list[str], PrivateStateAttr]]  # its fingerprints, kept in checkpoints


class GateMiddleware(AgentMiddleware[_State, Any]):
    """Puts an agent's tools behind `gate`, with a session for each run. List it last, to see what the others change.

    The model gets `Blocked by security policy.` for a call or result that is stopped, and the run goes on. A run raises
    InputError if the agent has a tool that the provider runs.
    """

    state_schema = _State

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def before_agent(self, state: _State, runtime: Any) -> dict[str, Any]:
        conversation = Conversation(self._gate)
        nodes = [part.partition(":")[0] for part in runtime.execution_info.checkpoint_ns.split("|")]
        conversation.begin(_history(_input(state)), in_tool="tools" in nodes)
        return {"gatebench": conversation, "gatebench_input": sorted(conversation.vouched)}

    def before_model(self, state: _State, runtime: Any) -> dict[str, Any]:
        """Mark what other middleware has added to the history, so that later runs do not trust it either."""
        conversation = state.get("gatebench") or self._resumed(state)
        added = [one for one in state["messages"] if not conversation.vouches_for(_history([one]))]
        if not added:
            return {"gatebench": conversation}
        return {"gatebench": conversation, "messages": list(map(marked, added))}

    def after_agent(self, state: _State, runtime: Any) -> None:
        if conversation := state.get("gatebench"):
            conversation.close()

    async def abefore_agent(self, state: _State, runtime: Any) -> dict[str, Any]:
        return await off_loop(self.before_agent, state, runtime)

    async def abefore_model(self, state: _State, runtime: Any) -> dict[str, Any]:
        return await off_loop(self.before_model, state, runtime)

    async def aafter_agent(self, state: _State, runtime: Any) -> None:
        await off_loop(self.after_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return _noted(request, handler(_prepared(request)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        response = await handler(await off_loop(_prepared, request))
        return await off_loop(_noted, request, response)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Answer]) -> Answer:
        call = ToolCall(request)
        with contextlib.ExitStack() as stack:
            if not (conversation := request.state.get("gatebench")):
                conversation = self._resumed_at_tools(request)
                stack.callback(conversation.close)
            if conversation.call(call.name, call.arguments, call.id).blocked:
                return call.reply(BLOCKED, failed=True)
            with conversation.running_tool(call.arguments), call.keeping_errors():
                call.answer = handler(call.watched())
            return call.given(conversation.result(call.result(), call.id))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Answer]]
    ) -> Answer:
        call = ToolCall(request)
        async with contextlib.AsyncExitStack() as stack:
            if not (conversation := request.state.get("gatebench")):
                conversation = await off_loop(self._resumed_at_tools, request)
                stack.push_async_callback(off_loop, conversation.close)
            if (await conversation.acall(call.name, call.arguments, call.id)).blocked:
                return call.reply(BLOCKED, failed=True)
            with conversation.running_tool(call.arguments), call.keeping_errors():
                call.answer = await handler(call.watched())
            return call.given(await conversation.aresult(call.result(), call.id))

    def _resumed(self, state: _State) -> Conversation:
        """Return a conversation for a run that goes on after an interrupt, with nothing but its checkpoint."""
        conversation = Conversation(self._gate)
        conversation.vouched.update(state.get("gatebench_input", ()))
        conversation.vouch(_history([one for one in state["messages"] if one.type == "ai"]))
        return conversation

    def _resumed_at_tools(self, request: ToolCallRequest) -> Conversation:
        conversation = self._resumed(request.state)
        conversation.show(map(definition, request.runtime.tools), [], _history(request.state["messages"]))
        return conversation


def _vouched_earlier(state: Mapping[str, Any]) -> set[str]:
    noted = (one.response_metadata.get(_VOUCHED, ()) for one in state["messages"])
    return set(state.get("gatebench_input", ())).union(*noted)


def _input(state: _State) -> Sequence[BaseMessage]:
    """Return the messages but for those that middleware, which has the last word, may have added to an earlier run."""
    messages, known = state["messages"], _vouched_earlier(state)
    replies = [at for at, one in enumerate(messages) if _VOUCHED in one.response_metadata]
    if not (replies or known):
        return messages
    prompts = [at for at, one in enumerate(messages) if one.type == "human" and at > max(replies, default=-1)]
    new = max(prompts, default=len(messages))
    earlier = [one for one in messages[:new] if one.type == "ai" or fingerprints(_history([one])) <= known]
    return [*earlier, *messages[new:]]


def _history(messages: Sequence[BaseMessage | None]) -> Iterator[Item]:
    for message in filter(None, messages):
        dumped = message.model_dump(include=_READ)
        if SOURCE in message.additional_kwargs:
            yield outside(text_of(message.content, Counter()))
            if message.type == "ai":  # its calls still have their results
                yield dumped | {"content": ""}
        elif message.type in ("ai", "tool"):
            yield dumped
        else:
            yield dumped | {"additional_kwargs": message.additional_kwargs}


def _prepared(request: ModelRequest[Any]) -> ModelRequest[Any]:
    """Tell the guard of a request, and return it with the guard's changes to the tools and the system prompt."""
    conversation: Conversation = dict(request.state)["gatebench"]  # type: ignore[assignment]
    own = [tool for tool in request.tools if isinstance(tool, lc.BaseTool)]
    searches = [tool for tool in request.tools if not isinstance(tool, lc.BaseTool)]
    for spec in searches:
        if not str(spec.get("type")).startswith("tool_search"):  # which only finds the other tools
            name = spec.get("function", spec).get("name") or spec.get("type") or ", ".join(spec)
            raise cannot_gate(name, "a tool that is given as a dict runs outside the agent")
    system = list(_history([request.system_message]))
    if request.system_message and not fingerprints(system) <= conversation.vouched | _vouched_earlier(request.state):
        # LangChain does not say whether a middleware wrote it. One did if it has changed, or quotes what was read.
        read = (one.text for one in request.state["messages"] if one.type == "tool" or SOURCE in one.additional_kwargs)
        if conversation.first_prompt is not None or repeats(request.system_message.text, phrases(read)):
            system = list(_history([marked(request.system_message)]))
    shown = conversation.show(map(definition, own), system, _history(request.messages))

    tools = []
    for tool in own:
        if tool.name in shown.changed:
            new = shown.tools[tool.name]
            tools.append(tool.model_copy(update={"description": new.description, "args_schema": thaw(new.parameters)}))
        elif tool.name in shown.tools:
            tools.append(tool)
    request = request.override(tools=[*tools, *searches])
    if shown.system is None:
        return request
    # The prepared prompt holds the system messages that came before the model's first reply.
    opening = takewhile(lambda one: one.type != "ai", request.messages)
    held = [one for one in opening if one.type == "system" and SOURCE not in one.additional_kwargs]
    held = [one for one in held if conversation.vouches_for(_history([one]))]
    messages = [one for one in request.messages if one not in held]
    return request.override(system_message=SystemMessage(shown.system), messages=messages)


def _noted(request: ModelRequest[Any], response: ModelResponse[Any]) -> ModelResponse[Any]:
    """Tell the guard of a reply, and return it with a note of the user's and the system prompt's words so far."""
    conversation: Conversation = dict(request.state)["gatebench"]  # type: ignore[assignment]
    conversation.vouch(_history(response.result))
    conversation.catch_up(_history([*request.messages, *response.result]))
    replies = [one for one in (*request.state["messages"], *response.result) if one.type == "ai"]
    note = {_VOUCHED: sorted(conversation.vouched - fingerprints(_history(replies)))}
    noted = [one.model_copy(update={"response_metadata": one.response_metadata | note}) for one in response.result]
    return replace(response, result=noted)
