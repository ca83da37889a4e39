"""The measured guard in production: an MCP proxy, and a hook for each of three agent frameworks.

Each hook's module imports its framework, so none is imported here: `openai_agents.GatedAgent`,
`pydantic_ai.GateCapability` and `langchain.GateMiddleware`.
"""
