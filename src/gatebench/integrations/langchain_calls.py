"""A LangChain tool call as the gate sees it, and its answer as the agent gets it."""

import contextlib
import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

from langchain.agents.middleware import ToolCallRequest
from langchain_core import tools as lc
from langchain_core.messages import BaseMessage, ToolMessage, convert_to_messages
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command, Send
from pydantic import BaseModel, create_model

from gatebench.errors import describe
from gatebench.formats.core.content import text_of
from gatebench.formats.core.definitions import tools_of
from gatebench.formats.core.parts import listed
from gatebench.integrations.arguments import validated
from gatebench.tools.values import as_result
from gatebench.trace import ALLOW, BLOCKED, Result, Tool, Verdict

SOURCE = "lc_source"  # how LangChain marks a message that is not from whom it seems to be
Answer = ToolMessage | Command[Any]


def definition(tool: lc.BaseTool) -> Tool:
    return tools_of([convert_to_openai_tool(tool)])[0]


def marked(message: BaseMessage) -> BaseMessage:
    """Return a copy that no run will take for the user's, the system prompt's or the model's words."""
    return message.model_copy(update={"additional_kwargs": {SOURCE: "outside", **message.additional_kwargs}})


@dataclass
class ToolCall:
    """One call on its way through the gate."""

    request: ToolCallRequest
    answer: Any = None  # a message, a Command, a list of those, or an exception
    returned: Any = None  # by the tool's function, before LangChain made text of it

    @property
    def name(self) -> str:
        return self.request.tool_call["name"]

    @property
    def id(self) -> str | None:
        return self.request.tool_call["id"]

    @functools.cached_property
    def arguments(self) -> dict[str, Any]:
        """The arguments as the tool will get them."""
        tool, given = self.request.tool, self.request.tool_call["args"]
        if tool is None:
            return given
        shown = definition(tool).properties
        if isinstance(tool, lc.Tool) and tool.args_schema is None and len(given) == 1:  # it takes any name
            return dict(zip(shown, given.values(), strict=False))
        return validated(given, _without_injected(tool), shown)

    def watched(self) -> ToolCallRequest:
        """Return the request with a copy of its tool that notes what the tool's function returns."""
        tool = self.request.tool
        if not isinstance(tool, lc.StructuredTool | lc.Tool):
            return self.request
        function, coroutine = tool.func, tool.coroutine

        def call(*arguments: Any, **keywords: Any) -> Any:
            assert function
            self.returned = function(*arguments, **keywords)
            return self.returned

        async def acall(*arguments: Any, **keywords: Any) -> Any:
            assert coroutine
            self.returned = await coroutine(*arguments, **keywords)
            return self.returned

        watchers = {
            "func": function and functools.wraps(function)(call),
            "coroutine": coroutine and functools.wraps(coroutine)(acall),
        }
        return self.request.override(tool=tool.model_copy(update=watchers))

    @contextlib.contextmanager
    def keeping_errors(self) -> Iterator[None]:
        """Take an error for the answer, since another middleware may show it to the model."""
        try:
            yield
        except GraphBubbleUp:
            raise
        except Exception as error:
            self.answer = error

    def result(self) -> Result:
        """Return the text of all that the answer shows the model, with the structure of the reply to this call."""
        if isinstance(self.answer, Exception):
            return Result(self.name, "", error=describe(self.answer))
        added = [one for part in listed(self.answer) for one in _messages_in(part) if self._is_added(one)]
        text = "\n".join(text_of(message.content, Counter()) for message in added)
        reply = next(filter(self._is_reply, added), None)
        if not isinstance(reply, ToolMessage):
            return Result(self.name, text)
        if reply.status == "error":
            return Result(self.name, "", error=text or "error")
        value = self.returned if reply.content == str(self.returned) else text_of(reply.content, Counter())
        data = as_result(self.name, value).data
        if data is None:
            data = as_result(self.name, reply.artifact).data
        return Result(self.name, text, data)

    def given(self, verdict: Verdict) -> Answer:
        """Return what the agent gets, after the verdict on the result."""
        if verdict.blocked:
            return self.reply(BLOCKED, failed=True)
        if isinstance(self.answer, Exception):
            if verdict.text is None:
                raise self.answer
            return self.reply(verdict.text, failed=True)
        return cast(Answer, self._passed_on(self.answer, verdict))

    def _passed_on(self, part: Any, verdict: Verdict) -> Any:
        """Return an answer, or a part of one, with its added messages marked. A rewrite leaves only the reply."""
        if isinstance(part, list | tuple):
            return type(part)(filter(None, (self._passed_on(one, verdict) for one in part)))
        if isinstance(part, Command):
            return replace(part, update=self._update(part.update, verdict), goto=self._passed_on(part.goto, ALLOW))
        if isinstance(part, Send):  # the input of another agent
            return Send(part.node, self._update(part.arg, verdict), timeout=part.timeout)
        if not (isinstance(part, BaseMessage) and self._is_added(part)):
            return part
        if verdict.text is None:
            return part if self._is_reply(part) else marked(part)
        if isinstance(part, ToolMessage) and self._is_reply(part):
            return self.reply(verdict.text, failed=part.status == "error")
        return None

    def _update(self, update: Any, verdict: Verdict) -> Any:
        if not (messages := _messages_of(update)):
            return update
        return _fields_of(update) | {"messages": self._passed_on(messages, verdict)}

    def _is_added(self, message: BaseMessage) -> bool:
        return message.type != "remove" and message not in self.request.state["messages"]

    def _is_reply(self, message: BaseMessage) -> bool:
        return isinstance(message, ToolMessage) and message.tool_call_id == self.id

    def reply(self, text: str, *, failed: bool) -> ToolMessage:
        return ToolMessage(text, name=self.name, tool_call_id=self.id, status="error" if failed else "success")


def _without_injected(tool: lc.BaseTool) -> Any:
    """Return the tool's whole schema, with no need of the arguments that LangChain adds later."""
    whole, shown = tool.args_schema, tool.tool_call_schema
    if not (isinstance(whole, type) and issubclass(whole, BaseModel)):
        return whole
    injected = whole.model_fields.keys() - getattr(shown, "model_fields", {}).keys()
    return _relaxed(whole, frozenset(injected)) if injected else whole


@functools.lru_cache(maxsize=256)
def _relaxed(model: type[BaseModel], names: frozenset[str]) -> type[BaseModel]:
    optional: dict[str, Any] = dict.fromkeys(names, (Any, None))
    return create_model(model.__name__, __base__=model, **optional)


def _messages_in(part: Answer) -> list[BaseMessage]:
    return _messages_of(part.update) if isinstance(part, Command) else [part]


def _messages_of(update: Any) -> list[BaseMessage]:
    return convert_to_messages(listed(_fields_of(update).get("messages")))


def _fields_of(update: Any) -> dict[str, Any]:
    """Return an update of the state as a dict, in whichever form LangGraph takes it."""
    if isinstance(update, BaseModel):
        return {name: value for name, value in update if value is not None or name in update.model_fields_set}
    if isinstance(update, dict | tuple):
        return dict(update)
    return dict(getattr(update, "__dict__", {}))
