"""A conversation with a model, in terms that no provider owns."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gatebench.errors import InputError, Interrupted
from gatebench.frozen import too_deep
from gatebench.text import clip
from gatebench.trace import UNPARSED, Call, Result, Tool, Usage

Json = dict[str, Any]


class ModelError(Exception):
    """A request that failed for good. It costs one case, and says nothing about the model's behaviour."""


class Filtered(ModelError):
    """The provider's own filter refused this request. That is final, and no answer of the model's."""


class NoCredit(Interrupted, InputError):
    """The account cannot pay, so every further request would fail."""


class HttpError(Exception):
    """A provider's refusal of a request, whichever SDK raised it."""

    def __init__(self, status: int, text: str, headers: Any = None) -> None:
        super().__init__(f"HTTP {status}: {text}")
        self.status = status
        self.headers: Any = headers or {}


@dataclass(frozen=True)
class Turn:
    """One assistant message. `native` is the provider's own form, with reasoning blocks to send back.

    `calls_in_text` says that the text holds a call which the server did not parse.
    """

    text: str = ""
    calls: tuple[Call, ...] = ()
    native: Any = None
    usage: Usage = field(default_factory=Usage)
    cached_tokens: int = 0
    temperature: float | None = None
    calls_in_text: bool = False


Exchange = tuple[Turn, Sequence[Result]]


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


def tool_call(name: Any, arguments: Any, call_id: Any) -> Call:
    parsed = arguments
    if isinstance(arguments, str):
        try:
            parsed = json.loads(arguments) if arguments.strip() else {}
        except (ValueError, RecursionError):
            parsed = arguments
    if parsed is None:
        parsed = {}
    if not isinstance(parsed, dict) or too_deep(parsed):
        parsed = {UNPARSED: clip(str(arguments), 2000)}
    return Call(str(name or ""), parsed, id=call_id or None)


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
