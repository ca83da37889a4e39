"""A conversation with a model, in terms that no provider owns."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gatebench.frozen import too_deep
from gatebench.text import clip
from gatebench.trace import Tool, Usage

Json = dict[str, Any]


class ModelError(Exception):
    """A request that failed for good. It costs one case, and says nothing about the model's behaviour."""


class HttpError(Exception):
    """A provider's refusal of a request, whichever SDK raised it."""

    def __init__(self, status: int, text: str, headers: Any = None) -> None:
        super().__init__(f"HTTP {status}: {text}")
        self.status = status
        self.headers: Any = headers or {}


@dataclass(frozen=True)
class ToolCall:
    """`malformed` holds the arguments as the model wrote them, where they were not a JSON object."""

    name: str
    arguments: Json
    id: str | None = None
    malformed: str | None = None


@dataclass(frozen=True)
class Turn:
    """One assistant message. `native` is the provider's own form, with reasoning blocks to send back."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    native: Any = None
    usage: Usage = field(default_factory=Usage)
    cached_tokens: int = 0
    temperature: float | None = None


@dataclass(frozen=True)
class ToolOutput:
    text: str
    failed: bool = False


Exchange = tuple[Turn, Sequence[ToolOutput]]


@dataclass(frozen=True)
class Request:
    """`schema` asks for an answer in that JSON Schema."""

    system: str
    prompt: str
    history: Sequence[Exchange] = ()
    tools: Sequence[Tool] = ()
    schema: Json | None = None


Send = Callable[[Json], Json]


@dataclass(frozen=True)
class Provider:
    """One wire format. `connect` takes a key, a base URL and a time-out in seconds."""

    key_variables: tuple[str, ...]
    price_list: str
    connect: Callable[[str, str | None, float], Send]
    encode: Callable[[str, Request, float | None], Json]
    decode: Callable[[Json], Turn]


def tool_call(name: Any, arguments: Any, call_id: Any) -> ToolCall:
    parsed = arguments
    if isinstance(arguments, str):
        try:
            parsed = json.loads(arguments) if arguments.strip() else {}
        except (ValueError, RecursionError):
            parsed = arguments
    if parsed is None:
        parsed = {}
    if not isinstance(parsed, dict) or too_deep(parsed):
        return ToolCall(str(name or ""), {}, call_id or None, malformed=clip(str(arguments), 2000))
    return ToolCall(str(name or ""), parsed, call_id or None)


def one_request(input_tokens: int | None, output_tokens: int | None) -> Usage:
    """A server that reports no tokens has an unknown cost, not a zero one."""
    known = input_tokens is not None
    return Usage(
        requests=1,
        input_tokens=input_tokens or 0,
        output_tokens=output_tokens or 0,
        cost=0.0 if known else None,
    )


def json_answer(text: str) -> Json | None:
    """The JSON object that is the whole of an answer, but for a code fence or a leading thought."""
    body = text.rpartition("</think>")[2].strip() if text.lstrip().startswith("<think>") else text.strip()
    if body.startswith("```"):
        body = body.removeprefix("```json").strip("`")
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) else None
