"""An MCP server made with the SDK, which speaks both protocols. Given a socket's descriptor, it serves HTTP there."""

import sys
from pathlib import Path

import anyio
import uvicorn
from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("sdk", instructions="Be brief.")


@server.tool()
async def count(context: Context) -> int:
    for done in (1, 2):
        await context.report_progress(done, 2, "counting")
    await anyio.sleep(0.05)
    return 2


@server.tool()
async def wait() -> str:
    Path("waiting").touch()
    try:
        await anyio.sleep_forever()
    finally:
        Path("cancelled").touch()


@server.tool()
async def pay(amount: float) -> str:
    with Path("paid").open("a") as log:
        print(amount, file=log)
    return "Paid."


@server.tool()
async def ask_name(context: Context) -> str | types.InputRequiredResult:
    form = {"type": "object", "properties": {"name": {"type": "string"}}}
    if context.session.can_send_request:
        return (await context.session.elicit_form("Name?", form)).content["name"]
    if context.input_responses:
        return context.input_responses["name"].content["name"]
    question = types.ElicitRequest(params=types.ElicitRequestFormParams(message="Name?", requested_schema=form))
    return types.InputRequiredResult(input_requests={"name": question})


@server.tool()
async def grow(context: Context) -> str:
    server.add_tool(lambda: "new", name="grown")
    older = context.session.can_send_request
    await (context.session.send_tool_list_changed() if older else context.notify_tools_changed())
    return "Grown."


@server.tool()
async def touch(context: Context) -> str:
    await context.notify_resource_updated("memo://a")
    return "Touched."


@server.tool()
async def header(context: Context) -> str:
    return f"you sent {context.request_context.request.headers['authorization'].split()[1]}"


@server.resource("memo://{name}")
def note(name: str) -> str:
    return f"Note {name}."


@server.prompt()
def welcome(name: str) -> str:
    return f"Greet {name}."


@server.completion()
async def complete(ref, argument, context):
    return types.Completion(values=[f"{argument.value}da"])


if sys.argv[1:]:
    uvicorn.run(server.streamable_http_app(), fd=int(sys.argv[1]), log_level="critical", ws="none")
else:
    server.run()
