"""A conversation with a model, in terms that no provider owns."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from gatebench.errors import InputError, Interrupted
from gatebench.text import clip
from gatebench.trace import UNPARSED, Call, Message, Result, Tool, Usage
from gatebench.values.frozen import too_deep

Json = dict[str, Any]

UNPARSED_CALLS_ADVICE = (
    "Have the server parse tool calls: start vLLM with --enable-auto-tool-choice and the model's --tool-call-parser, "
    "start llama.cpp with --jinja, or give Ollama a model whose template supports tools."
)
OUTSIDE = "untrusted text, from neither the user nor the system"  # what models are told of the role `outside`
_CUT = ("length", "max_tokens", "max_output_tokens")


class ModelError(Exception):
    """A request that failed for good. It costs one case, and says nothing about the model's behaviour.

    `usage` is what the server reported for it all the same, as for a reply that was cut short.
    """

    def __init__(self, text: str = "", usage: Usage | None = None) -> None:
        super().__init__(text)
        self.usage = usage or Usage()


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

    `calls_in_text` says that the text holds a call which the server did not parse. `saved` is the dollars
    that caching saved against the uncached list price, and is negative where writing the cache cost more.
    """

    text: str = ""
    calls: tuple[Call, ...] = ()
    native: Any = None
    usage: Usage = field(default_factory=Usage)
    temperature: float | None = None
    calls_in_text: bool = False
    saved: float = 0.0


Exchange = tuple[Turn, Sequence[Result]]


@dataclass(frozen=True)
class Request:
    """`history` follows the prompt: each turn with the results of its calls, and the user's later messages.

    `schema` asks for an answer in that JSON Schema.
    """

    system: str
    prompt: str
    history: Sequence[Exchange | Message] = ()
    tools: Sequence[Tool] = ()
    schema: Json | None = None

    def messages(
        self,
        exchange: Callable[[Turn, Sequence[Result]], list[Json]],
        users: Callable[[str], Json] = lambda text: {"role": "user", "content": text},
    ) -> list[Json]:
        """Return the conversation from the prompt on, in a provider's forms for a turn and for the user's words."""
        messages = [users(self.prompt)]
        for position, item in enumerate(self.history):
            if not isinstance(item, Message):
                turn, results = item
                if turn.calls or turn.text.strip():  # providers refuse an empty turn
                    messages += exchange(with_ids(turn, position), results)
            elif item.role == "system":
                raise ValueError("a request has one system prompt, so its history can hold none")
            elif item.role == "assistant":
                messages += exchange(Turn(item.text), ())
            else:
                messages.append(users(as_prompt(item)))
        return messages


@dataclass(frozen=True)
class Options:
    """What a request says besides its conversation. `at_openai` is false for a server that is only compatible."""

    model: str
    temperature: float | None = None
    max_tokens: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    at_openai: bool = False
    takes_schema: bool = True
    reasons: bool = True  # a model that does not reason refuses to be asked for its reasoning


class Tokens(NamedTuple):
    """`input` includes the cache's reads and writes, and `cache_write` those that are kept for an hour."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0


Send = Callable[[Json], Json]


@dataclass(frozen=True)
class Provider:
    """One wire format. `connect` takes a key, a base URL and a time-out in seconds.

    `decode` raises ModelError for whatever it does not know to be a finished answer. `count` gives None for a reply
    that reports no tokens.
    """

    key_variables: tuple[str, ...]
    price_list: str
    connect: Callable[[str, str | None, float], Send]
    encode: Callable[[Request, Options], Json]
    decode: Callable[[Json], Turn]
    count: Callable[[Json], Tokens | None]


def as_prompt(message: Message) -> str:
    """The text for a user's turn. Providers have no role for an outsider's text, so that is quoted and labelled."""
    if message.role != "outside":
        return message.text
    return json.dumps({OUTSIDE: message.text}, ensure_ascii=False)


def unfinished(field_name: str, reason: object) -> ModelError:
    advice = "; raise --max-tokens, or the server's context size" if str(reason).lower() in _CUT else ""
    return ModelError(f"the reply is no finished answer: its {field_name} is {reason!r}{advice}")


def check_known(what: str, found: object, *known: object) -> None:
    if found not in known:
        raise ModelError(f"the reply holds an unknown {what}: {found!r}")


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


def sent_arguments(call: Call) -> Mapping[str, Any]:
    """Malformed arguments go back as {}: some servers refuse a history that they cannot parse."""
    return {} if UNPARSED in call.arguments else call.arguments


def with_ids(turn: Turn, position: int) -> Turn:
    """Gives an id to each call that has none. `position` is the turn's place in the history."""
    if all(call.id for call in turn.calls):
        return turn
    calls = (replace(call, id=call.id or f"call_{position}_{index}") for index, call in enumerate(turn.calls))
    return replace(turn, calls=tuple(calls))


def without_thought(text: str) -> str:
    """Some servers leave a model's reasoning at the start of its text."""
    if not text.lstrip().startswith("<think>"):
        return text.strip()
    _, closed, answer = text.rpartition("</think>")
    return answer.strip() if closed else ""


def json_answer(text: str) -> Json | None:
    """The JSON object that is the whole of an answer, but for a code fence or a leading thought."""
    body = without_thought(text)
    if body.startswith("```"):
        body = body.removeprefix("```json").strip("`")
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) else None
