"""Asking a model: from a request to an answer, or to the reason why there is none."""

import os
import threading
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from gatebench.errors import InputError, describe
from gatebench.models import refusals
from gatebench.models.chat import HttpError, Json, ModelError, Options, Request, Tokens, Turn, with_ids, without_thought
from gatebench.models.endpoint import Endpoint
from gatebench.models.retrying import Transient, with_retries
from gatebench.models.text_calls import holds_call
from gatebench.models.throttle import Throttle
from gatebench.models.urls import hidden_parts
from gatebench.text import clip
from gatebench.text.redaction import Redactor, Secret
from gatebench.trace import Usage
from gatebench.values.frozen import too_deep


class _Unreachable(Transient):
    pass


@dataclass
class _Bill:
    """What one question has cost, over all its attempts."""

    usage: Usage = field(default_factory=Usage)
    saved: float = 0.0

    def add(self, tokens: Tokens, endpoint: Endpoint) -> None:
        cost = endpoint.cost(*tokens)
        self.usage += Usage(requests=1, input_tokens=tokens.input, output_tokens=tokens.output, cost=cost)
        if cost is not None and (tokens.cache_read or tokens.cache_write):
            self.saved += (endpoint.cost(tokens.input, tokens.output) or 0.0) - cost


class Client:
    """One process's connection to one endpoint. Threads share it, and so share its throttle."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        in_url = [Secret(unquote(part), shown) for part, shown in hidden_parts(endpoint.base_url or "").items()]
        self._redactor = Redactor([Secret(endpoint.key(), "[key]"), *in_url])
        self._send = endpoint.wire.connect(endpoint.key(), endpoint.base_url, endpoint.timeout)
        self._throttle = Throttle()
        self._options = endpoint.options()
        self._reached = False

    def ask(self, request: Request) -> Turn:
        """The model's answer, which has text or calls.

        Raises ModelError where this request got none (Filtered, where the provider's filter is why), and InputError
        where every request would fail (NoCredit, where money is why).
        """
        bill = _Bill()
        try:
            turn = with_retries(lambda: self._attempt(request, self._options, bill), on_pause=self._on_pause)
        except _Unreachable as error:
            where = self._endpoint.where
            raise InputError(f"cannot reach {where}: start the server, or set --base-url ({error})") from None
        except Transient as error:
            raise ModelError(str(error), bill.usage) from None
        except ModelError as error:
            raise type(error)(str(error), bill.usage) from None
        return replace(
            self._redacted(with_ids(turn, len(request.history))),
            usage=bill.usage,
            saved=bill.saved,
            calls_in_text=not turn.calls and holds_call(without_thought(turn.text), request.tools),
        )

    def _shown(self, error: str) -> str:
        return clip(self._redactor.message(error), 400)

    def _redacted(self, turn: Turn) -> Turn:
        name, data = self._redactor.name, self._redactor.data
        calls = [
            replace(one, name=name(one.name), arguments=data(one.arguments), id=data(one.id)) for one in turn.calls
        ]
        return replace(turn, text=data(turn.text), calls=tuple(calls), native=data(turn.native))

    def _on_pause(self, fault: Transient, seconds: float) -> None:
        if fault.status == 429:
            self._throttle.slow_down(seconds)

    def _attempt(self, request: Request, options: Options, bill: _Bill) -> Turn:
        body = self._endpoint.wire.encode(request if options.takes_schema else replace(request, schema=None), options)
        try:
            turn = self._read(self._post(body), bill)
        except HttpError as error:
            self._reached = True
            meant = refusals.meaning(error, self._endpoint, self._shown(str(error)))
            adapted = refusals.adapted(error, request, options, body) if type(meant) is ModelError else None
            if adapted is None:
                raise meant from None
            turn = self._attempt(request, adapted, bill)
            # Kept only once it has helped: an error that merely quotes the request names these fields too.
            if self._options == options:
                self._options = adapted
            return turn
        self._throttle.succeeded()
        return replace(turn, temperature=options.temperature)

    def _post(self, body: Json) -> Json:
        try:
            with self._throttle.slot():
                reply = self._send(body)
        except (HttpError, InputError):
            raise
        except Exception as error:  # each SDK has its own types for time-outs and broken replies
            causes = [one for one in (error, error.__cause__) if one]
            text = self._shown(describe(causes[-1]))
            if {type(one).__name__ for one in causes} & {"ConnectError", "ConnectTimeout"}:
                raise _Unreachable(text, attempts=None if self._reached else 2) from None
            raise Transient(text) from None
        self._reached = True
        return reply

    def _read(self, reply: Json, bill: _Bill) -> Turn:
        wire = self._endpoint.wire
        try:
            if tokens := wire.count(reply):
                bill.add(tokens, self._endpoint)
            if failure := refusals.error_inside(reply):
                raise failure
            turn = wire.decode(reply)
        except ModelError as error:
            raise type(error)(self._shown(str(error))) from None
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"the reply is in no known form ({self._shown(describe(error))})") from None
        if not (turn.calls or without_thought(turn.text)):
            raise ModelError("the reply is empty, or holds nothing but reasoning")
        if too_deep(turn.native):
            raise ModelError("the reply is nested too deeply to be stored")
        if not tokens:  # an unknown cost, not a zero one
            bill.usage += Usage(requests=1, cost=None)
        return turn


_clients: dict[tuple[int, Endpoint, str], Client] = {}
_clients_lock = threading.Lock()


def client_for(endpoint: Endpoint) -> Client:
    # By process, since a forked worker must not share its parent's sockets.
    key = (os.getpid(), endpoint, endpoint.key())
    with _clients_lock:
        if key not in _clients:
            _clients[key] = Client(endpoint)
        return _clients[key]
