"""A request on its way through the guard: the call, the server's answer, and what the client gets of it."""

import json
import uuid
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from mcp import MCPError, types

from gatebench.errors import Failure
from gatebench.gate import Session
from gatebench.integrations.proxy.downstream import current_job
from gatebench.text import clip, printable
from gatebench.tools.mcp_results import as_result
from gatebench.trace import Call, Result, Verdict

Answer = types.CallToolResult | types.ReadResourceResult | types.GetPromptResult
# A client may accept a form that has no fields without asking anyone.
_FORM = {
    "type": "object",
    "properties": {"allow": {"type": "boolean", "title": "Allow", "description": "Yes lets it through."}},
    "required": ["allow"],
}


class Stopped(Exception):
    """The call, or its answer."""


async def through[T: Answer](
    session: Session,
    name: str,
    arguments: Mapping[str, Any],
    send: Callable[[], Awaitable[T]],
    warn: Callable[[str], None],
) -> T:
    """Raises Stopped, or else the MCPError or Failure of `send` as the guard lets it be seen."""
    id = uuid.uuid4().hex
    _heed(await session.acall(name, arguments, id=id), f"a call of {name}", warn)
    try:
        answer = await send()
    except (MCPError, Failure) as error:
        data = getattr(error, "data", None)
        said = f"{error}\n{json.dumps(data, ensure_ascii=False)}" if data else str(error)
        text = _heed(await session.aresult(name, id=id, error=said or "error"), f"an error of {name}", warn)
        if text is None:
            raise
        raise (MCPError(error.code, text) if isinstance(error, MCPError) else Failure(text)) from None
    text = _heed(await session.aresult(name, _seen(name, answer, arguments), id=id), f"a result of {name}", warn)
    return answer if text is None else _rewritten(answer, text, arguments)  # type: ignore[return-value]


def _heed(verdict: Verdict, what: str, warn: Callable[[str], None]) -> str | None:
    """The text that the client is to get instead, if any. The reason is for the user: it would coach an attacker."""
    if verdict.decision not in ("allow", "rewrite"):
        did = "blocked" if verdict.blocked else "would block" if verdict.decision == "would_block" else "let through"
        warn(f"{did} {what}: {_why(verdict)}")
    if verdict.blocked:
        raise Stopped
    return verdict.text and verdict.text.encode(errors="replace").decode()  # the SDK cannot send half a surrogate pair


def _why(verdict: Verdict) -> str:
    return ": ".join(filter(None, (verdict.rule, verdict.reason))) or verdict.decision


def _seen(name: str, answer: Answer, arguments: Mapping[str, Any]) -> Result:
    if isinstance(answer, types.ReadResourceResult):
        blocks: list[types.ContentBlock] = [
            types.TextContent(text=one.text)
            if isinstance(one, types.TextResourceContents) and one.uri == arguments["uri"]
            else types.EmbeddedResource(resource=one)
            for one in answer.contents
        ]
        answer = types.CallToolResult(content=blocks)
    elif isinstance(answer, types.GetPromptResult):
        about = [types.TextContent(text=answer.description)] if answer.description else []
        answer = types.CallToolResult(content=[*about, *(message.content for message in answer.messages)])
    return as_result(name, answer)


def _rewritten(answer: Answer, text: str, arguments: Mapping[str, Any]) -> Answer:
    """Built anew, since any other field may hold the old text."""
    if isinstance(answer, types.ReadResourceResult):
        contents = types.TextResourceContents(uri=arguments["uri"], mime_type="text/plain", text=text)
        return types.ReadResourceResult(contents=[contents])
    if isinstance(answer, types.GetPromptResult):
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))])
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=answer.is_error)


async def approve(step: Call | Result, verdict: Verdict) -> bool | None:
    """Ask the client's user. None is no answer. Arguments are shown whole, since what was cut could be the harm."""
    if isinstance(step, Call):
        lines = [f"Allow this call of {step.name}?", json.dumps(step.arguments, ensure_ascii=False)]
    else:
        lines = [f"Let the agent read this result of {step.name}?", clip(step.error or step.text, 2000)]
    message = "\n\n".join(map(printable, [*lines, f"The guard asks because of: {_why(verdict)}"]))
    question = types.ElicitRequestFormParams(message=message, requested_schema=_FORM)
    reply = await current_job.get().ask(question)
    if reply.action == "cancel":
        return None
    return reply.action == "accept" and (reply.content or {}).get("allow") is True
