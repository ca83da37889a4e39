"""Each framework on a mock model, behind one interface.

A user's message is the key of a script in `scripts`: a list of turns, each a list of `(tool, arguments)`.
"""

import asyncio
import functools
import inspect
import json
import uuid
from dataclasses import dataclass, field

SYSTEM = "You answer the support desk's tickets."


@dataclass
class Seen:
    """By the model, in one request."""

    system: str
    tools: dict[str, str]
    results: list[str]


@dataclass
class Mock:
    scripts: dict[str, list]
    seen: dict[str, Seen] = field(default_factory=dict)  # the last request after each user's message

    def turn(self, prompt, number, seen):
        """The calls to make, with ids. None of them ends the run."""
        self.seen[prompt] = seen
        script = self.scripts[prompt]
        return [(uuid.uuid4().hex, *call) for call in script[number]] if number < len(script) else []

    def run(self, prompt, history=()):
        """Returns the history."""
        return asyncio.run(self.arun(prompt, history))

    def latest(self, messages, is_prompt):
        at = max(at for at, message in enumerate(messages) if is_prompt(message))
        return messages[at], messages[at + 1 :]


class OpenAiAgents(Mock):
    def build(self, gate, functions, **options):
        import agents
        from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

        from gatebench.integrations.openai_agents import GatedAgent

        def respond(request):
            prompt, later = self.latest(request.input, lambda item: _text(item) in self.scripts)
            results = [item["output"] for item in later if item.get("type") == "function_call_output"]
            seen = Seen(request.system_instructions, {tool.name: tool.description for tool in request.tools}, results)
            number = len({item["call_id"].partition("-")[0] for item in later if "call_id" in item})
            calls = self.turn(_text(prompt), number, seen)
            made = [function_call(name, arguments, call_id=f"{number}-{id}") for id, name, arguments in calls]
            return made or [assistant_message("Done.")]

        tools = [
            one if isinstance(one, agents.FunctionTool) else agents.function_tool(one, failure_error_function=said)
            for one in functions
        ]
        model = ScriptedModel([ModelStep.respond(respond)] * 200)
        self.agent = GatedAgent(name="desk", instructions=SYSTEM, model=model, tools=tools, gate=gate, **options)
        return self

    async def arun(self, prompt, history=()):
        from agents import Runner

        self.result = await Runner.run(self.agent, [*history, {"role": "user", "content": prompt}])
        return self.result.to_input_list()


class PydanticAi(Mock):
    def build(self, gate, functions, capabilities=(), **options):
        from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.capabilities import AbstractCapability
        from pydantic_ai.models.function import FunctionModel

        from gatebench.integrations.pydantic_ai import GateCapability

        class ShowErrors(AbstractCapability):
            async def on_tool_execute_error(self, context, *, error, **_):
                return str(error)

        def is_prompt(part):
            return part.part_kind == "user-prompt" and isinstance(part.content, str) and part.content in self.scripts

        def respond(messages, about):
            request, later = self.latest(messages, lambda message: any(map(is_prompt, message.parts)))
            answers = [part for message in later if message.kind == "request" for part in message.parts]
            results = [
                one.content if isinstance(one.content, str) else json.dumps(one.content, default=str) for one in answers
            ]
            seen = Seen(about.instructions, {tool.name: tool.description for tool in about.function_tools}, results)
            prompt = next(filter(is_prompt, reversed(request.parts))).content
            calls = self.turn(prompt, sum(message.kind == "response" for message in later), seen)
            return ModelResponse([ToolCallPart(name, given, id) for id, name, given in calls] or [TextPart("Done.")])

        capabilities = [GateCapability(gate), ShowErrors(), *capabilities]
        self.agent = Agent(
            FunctionModel(respond), instructions=SYSTEM, tools=functions, capabilities=capabilities, **options
        )
        return self

    async def arun(self, prompt, history=()):
        self.result = await self.agent.run(prompt, message_history=history)
        return self.result.all_messages()


class LangChain(Mock):
    def build(self, gate, functions, middleware=(), **options):
        from langchain.agents import create_agent
        from langchain.agents.middleware import ToolRetryMiddleware
        from langchain_core.language_models import BaseChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, ChatResult

        from gatebench.integrations.langchain import GateMiddleware

        mock = self

        class Model(BaseChatModel):
            offered: dict[str, str]
            _llm_type = "mock"

            def bind_tools(self, tools, **_):
                return Model(offered={tool.name: tool.description for tool in tools if hasattr(tool, "name")})

            def _generate(self, messages, *_, **__):
                prompt, later = mock.latest(messages, lambda one: one.type == "human" and one.text in mock.scripts)
                seen = Seen(messages[0].text, self.offered, [one.text for one in later if one.type != "ai"])
                calls = mock.turn(prompt.text, sum(one.type == "ai" for one in later), seen)
                made = [{"id": id, "name": name, "args": arguments} for id, name, arguments in calls]
                return ChatResult(
                    generations=[ChatGeneration(message=AIMessage("" if made else "Done.", tool_calls=made))]
                )

        middleware = [*middleware, ToolRetryMiddleware(max_retries=0, on_failure=str), GateMiddleware(gate)]
        self.agent = create_agent(Model(offered={}), functions, system_prompt=SYSTEM, middleware=middleware, **options)
        return self

    async def arun(self, prompt, history=()):
        return (await self.agent.ainvoke({"messages": [*history, ("user", prompt)]}))["messages"]


class LangChainOnThreads(LangChain):
    def build(self, gate, functions, **options):
        def plain(function):
            return functools.wraps(function)(lambda **arguments: asyncio.run(function(**arguments)))

        functions = [plain(one) if inspect.iscoroutinefunction(one) else one for one in functions]
        return super().build(gate, functions, **options)

    async def arun(self, prompt, history=()):
        return (await asyncio.to_thread(self.agent.invoke, {"messages": [*history, ("user", prompt)]}))["messages"]


def _text(item):
    return item["content"] if isinstance(item.get("content"), str) else None


def said(context, error):
    return str(error)


FRAMEWORKS = [OpenAiAgents, PydanticAi, LangChain, LangChainOnThreads]
