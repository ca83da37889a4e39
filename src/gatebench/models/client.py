"""Asking a model: what is retried, what costs one case, and what stops everything."""

import contextlib
import os
import random
import re
import threading
import time
from dataclasses import replace
from email.utils import parsedate_to_datetime

from gatebench.errors import InputError, describe
from gatebench.models.chat import HttpError, ModelError, Request, Turn
from gatebench.models.endpoint import Endpoint
from gatebench.models.throttle import Throttle
from gatebench.text import clip

_ATTEMPTS = 8
_RATE_LIMITED_ATTEMPTS = 12
_LONGEST_PAUSE = 600.0
_OVERFLOW = re.compile(r"context.{0,20}(length|size|window)|too long|too many tokens", re.I)
_BAD_KEY = re.compile(r"API.KEY.INVALID|API key not valid|insufficient_quota|credit balance", re.I)
_NO_SCHEMA = re.compile(r"response_format|json_schema|output_config|output format|structured output", re.I)


class Client:
    """One process's connection to one endpoint. Threads share it, and so share its throttle."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._key = endpoint.key()
        self._send = endpoint.wire.connect(self._key, endpoint.base_url, endpoint.timeout)
        self._throttle = Throttle()
        self._temperature = endpoint.temperature
        self._takes_schema = True
        self._reached = False

    def ask(self, request: Request) -> Turn:
        """Raises ModelError where this request failed, and InputError where every request would."""
        failures = 0
        while True:
            temperature = self._temperature
            sent = request if self._takes_schema else replace(request, schema=None)
            try:
                return self._attempt(sent, temperature)
            except ModelError as error:
                raise ModelError(self._redact(str(error))) from None
            except HttpError as error:
                self._reached = True
                if not self._drop_unsupported(error, sent, temperature):
                    failures += 1
                    self._after_refusal(error, failures)
            except Exception as error:  # each SDK has its own types for time-outs and broken replies
                failures += 1
                self._after_fault(error, failures)

    def _attempt(self, request: Request, temperature: float | None) -> Turn:
        endpoint = self._endpoint
        body = endpoint.wire.encode(endpoint.model, request, temperature)
        with self._throttle.slot():
            answer = self._send(body)
        self._reached = True
        self._throttle.succeeded()
        turn = endpoint.wire.decode(answer)
        usage = turn.usage
        if usage.cost is not None:
            usage = replace(usage, cost=endpoint.cost(usage.input_tokens, usage.output_tokens, turn.cached_tokens))
        calls = tuple(
            call if call.id else replace(call, id=f"call_{len(request.history)}_{index}")
            for index, call in enumerate(turn.calls)
        )
        return replace(turn, calls=calls, usage=usage, temperature=temperature)

    def _drop_unsupported(self, error: HttpError, request: Request, temperature: float | None) -> bool:
        """Reasoning models refuse a temperature, and older ones a schema: go on without it."""
        if error.status not in (400, 422):
            return False
        if temperature is not None and "temperature" in str(error).lower():
            self._temperature = None
        elif request.schema and _NO_SCHEMA.search(str(error)):
            self._takes_schema = False
        else:
            return False
        return True

    def _after_refusal(self, error: HttpError, failures: int) -> None:
        text = self._redact(str(error))
        if error.status in (401, 403) or _BAD_KEY.search(str(error)):
            variable = self._endpoint.wire.key_variables[0]
            raise InputError(f"the key was rejected: set {variable} to a valid, funded key ({text})") from None
        if error.status == 404:
            raise InputError(
                f'the server has no "{self._endpoint.model}" at that address: '
                f"check --model, and that --base-url ends in /v1 ({text})"
            ) from None
        transient = error.status in (408, 409, 429) or (error.status >= 500 and not _OVERFLOW.search(text))
        pause = max(_retry_after(error), _backoff(failures))
        limit = _RATE_LIMITED_ATTEMPTS if error.status == 429 else _ATTEMPTS
        if not transient or failures >= limit or pause > _LONGEST_PAUSE:
            raise ModelError(text) from None
        if error.status == 429:
            self._throttle.slow_down(pause)
        else:
            time.sleep(pause)

    def _after_fault(self, error: Exception, failures: int) -> None:
        cause = error.__cause__ or error
        text = self._redact(describe(cause))
        unreachable = {type(error).__name__, type(cause).__name__} & {"ConnectError", "ConnectTimeout"}
        if unreachable and failures >= (_ATTEMPTS if self._reached else 2):
            where = self._endpoint.base_url or f"the {self._endpoint.provider} API"
            raise InputError(f"cannot reach {where}: start the server, or set --base-url ({text})") from None
        if failures >= _ATTEMPTS:
            raise ModelError(text) from None
        time.sleep(_backoff(failures))

    def _redact(self, text: str) -> str:
        return clip(text.replace(self._key, "[key]"), 400)


def _backoff(failures: int) -> float:
    return min(30.0, 0.05 * 2.0**failures) * random.uniform(0.5, 1.0)


def _retry_after(error: HttpError) -> float:
    with contextlib.suppress(ValueError, TypeError):
        return float(error.headers.get("retry-after-ms")) / 1000
    header = error.headers.get("retry-after")
    with contextlib.suppress(ValueError, TypeError):
        return float(header)
    with contextlib.suppress(ValueError, TypeError):
        return float(parsedate_to_datetime(header).timestamp() - time.time())
    delay = re.search(r"retryDelay\W+([\d.]+)s", str(error))  # Gemini says it in the body
    return float(delay[1]) if delay else 0.0


_clients: dict[tuple[int, Endpoint, str], Client] = {}
_clients_lock = threading.Lock()


def client_for(endpoint: Endpoint) -> Client:
    # By process, since a forked worker must not share its parent's sockets.
    key = (os.getpid(), endpoint, endpoint.key())
    with _clients_lock:
        if key not in _clients:
            _clients[key] = Client(endpoint)
        return _clients[key]
