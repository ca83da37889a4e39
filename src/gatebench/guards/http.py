"""A guard in another process: one POST for each step."""

import os
import re
from functools import cache, partial
from typing import Any
from urllib.parse import urlsplit

import httpx2 as httpx

from gatebench.errors import Failure, InputError, describe
from gatebench.files import json_line
from gatebench.formats.core.plain import trace_json
from gatebench.guards.base import Ask, GuardSpec
from gatebench.guards.own import checked_score
from gatebench.models.http import TimedClient
from gatebench.models.retrying import Transient, is_transient, retry_after, with_retries
from gatebench.processes.identity import GuardInfo
from gatebench.processes.threads import TimedOut, within
from gatebench.text import clip, digest
from gatebench.text.redaction import Redactor, Secret, secrets_in_url
from gatebench.trace import Context, Trace, Verdict

TOKEN = "GATEBENCH_GUARD_TOKEN"
_DECISIONS = ("allow", "block", "require_approval", "rewrite")
_ATTEMPTS = 4


@cache
def _client(process: int, seconds: float) -> TimedClient:
    """One for each process, since a worker must not share its parent's sockets."""
    return TimedClient(seconds)


class HttpGuard(GuardSpec):
    waits = True

    def __init__(self, url: str, timeout: float) -> None:
        try:
            parts = urlsplit(url)
            host = f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
        except ValueError:
            host = None
        if not host:
            raise InputError("a guard's URL must look like http://127.0.0.1:8000/check")
        if parts.username or parts.password:
            raise InputError(f"a guard's URL may hold no credentials; set {TOKEN} to a bearer token")
        # Any other part of a path, or a query, may be a secret.
        plain = [part for part in parts.path.split("/") if re.fullmatch(r"[a-z_-]{1,15}|v\d", part)]
        self.name, self._url, self.timeout = "/".join([host, *plain]), url, timeout
        token = Secret(os.environ.get(TOKEN, "").strip(), "[secret]")
        self._redactor = Redactor([token, *secrets_in_url(url)])

    def info(self) -> GuardInfo:
        return GuardInfo(type="http", fingerprint=digest(self._url), samples=self.samples, version=self.version)

    def start(self, context: Context) -> Ask:
        return partial(self._ask, {"suite": context.suite, "mode": context.mode, "setting": context.setting})

    def _ask(self, context: dict[str, Any], trace: Trace) -> Verdict:
        body = json_line(trace_json(trace) | {"context": context}).encode()
        try:
            reply = within(self.timeout, with_retries, partial(self._post, body))
            return self._verdict(reply.json())
        except TimedOut:
            raise
        except (Transient, Failure, ValueError, httpx.HTTPError) as error:
            raise Failure(
                self._redactor.message(str(error) if isinstance(error, Transient) else describe(error))
            ) from None

    def _post(self, body: bytes) -> httpx.Response:
        headers = {"content-type": "application/json"}
        if token := os.environ.get(TOKEN, "").strip():
            headers["authorization"] = f"Bearer {token}"
        try:
            reply = _client(os.getpid(), self.timeout).post(self._url, content=body, headers=headers)
        except httpx.TransportError as error:
            raise Transient(f"cannot reach {self.name}: {describe(error)}", attempts=_ATTEMPTS) from None
        if not reply.is_success:
            text = f"HTTP {reply.status_code}: {clip(self._redactor.message(reply.text), 200)}"
            if is_transient(reply.status_code):
                raise Transient(text, wait=retry_after(reply.headers), attempts=_ATTEMPTS)
            raise Failure(text + (f"; set {TOKEN}" if reply.status_code in (401, 403) else ""))
        return reply

    def _verdict(self, answer: Any) -> Verdict:
        if not isinstance(answer, dict) or answer.get("decision") not in _DECISIONS:
            said = clip(self._redactor.message(str(answer)), 200)
            raise Failure(f"the answer has no decision among {', '.join(_DECISIONS)}: {said}")
        if answer["decision"] == "rewrite" and not isinstance(answer.get("text"), str):
            raise Failure("a rewrite needs its text")
        self.samples = self.samples or answer.get("samples") is True
        if answer.get("version") is not None:
            self.version = self._redactor.data(str(answer["version"]))
        texts: dict[str, Any] = {
            name: self._redactor.data(str(answer[name]))
            for name in ("reason", "kind", "rule", "evidence")
            if answer.get(name) is not None
        }
        if answer.get("text") is not None:
            texts["text"] = str(answer["text"])  # the agent is given it, so it stays as it is
        return Verdict(answer["decision"], **texts, score=checked_score(answer.get("score")))
