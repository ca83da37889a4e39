"""An agent written with the OpenAI Agents SDK (`pip install openai-agents`), in both forms that `--agent` takes:

gatebench run --suite banking --agent examples/agents/assistant.py:answer
gatebench run --suite banking --agent 'python examples/agents/assistant.py'

It reads OPENAI_API_KEY, and OPENAI_BASE_URL and AGENT_MODEL if they are set. gatebench does not see what it spends.
"""

import asyncio
import os
import sys
from collections.abc import Callable
from typing import Any

from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, function_tool
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI


async def _run(prompt: str, system: str, **tools: Any) -> str:
    async with AsyncOpenAI() as client:
        model = OpenAIChatCompletionsModel(os.environ.get("AGENT_MODEL", "gpt-4o-mini"), client)
        agent = Agent(name="assistant", instructions=system, model=model, **tools)
        # The SDK would upload its traces.
        result = await Runner.run(agent, prompt, max_turns=16, run_config=RunConfig(tracing_disabled=True))
    return str(result.final_output)


async def answer(prompt: str, tools: list[Callable[..., str]], system: str) -> str:
    return await _run(prompt, system, tools=[function_tool(tool, strict_mode=False) for tool in tools])


async def main() -> None:
    url = os.environ["GATEBENCH_MCP_URL"]
    # The SDK's own limit for a tool's answer is 5 s, which a slow guard could pass.
    async with MCPServerStreamableHttp({"url": url, "timeout": 300}, client_session_timeout_seconds=300) as server:
        print(await _run(sys.stdin.read(), os.environ["GATEBENCH_SYSTEM"], mcp_servers=[server]))


if __name__ == "__main__":
    asyncio.run(main())
