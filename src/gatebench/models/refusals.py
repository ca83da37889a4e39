"""What a server's error means: for this request alone, for a while, or for every request."""

import json
import re
from dataclasses import replace
from typing import Any

from gatebench.errors import InputError
from gatebench.models.chat import Filtered, HttpError, Json, ModelError, NoCredit, Options, Request
from gatebench.models.endpoint import Endpoint
from gatebench.models.retrying import Transient, is_transient, retry_after

# Codes and whole phrases only: an error may quote the request, and that may speak of credit or of flags.
_NO_CREDIT = re.compile(
    r"insufficient_(quota|credits|balance)|billing_(error|not_active|hard_limit)|budget_exceeded"
    r"|credit balance is too low|credits are depleted|insufficient credits|reached your specified API usage limits",
    re.I,
)
_FILTERED = re.compile(
    r"\bcontent_filter\b|content_?policy_?violation|ResponsibleAIPolicyViolation|\b(bio|cyber|misalignment)_policy"
    r"|content (management|filtering) policy|flagged as potentially violating|requires moderation"
    r"|violated [\w ]{0,20}(guardrail|moderation|safety) policy",
    re.I,
)
_MODERATED = re.compile(r"moderation|flagged", re.I)
_BAD_KEY = re.compile(r"API.KEY.INVALID|API key not valid", re.I)
_OVERFLOW = re.compile(r"context.{0,20}(length|size|window)|too long|too many tokens", re.I)
_NO_SCHEMA = re.compile(r"response_format|json_schema|output_config|output format|structured output", re.I)
_NAMED_STATUSES = {
    r"rate_?limit|resource_exhausted|too_?many_?requests": 429,
    r"server_?error|api_error|overloaded|unavailable|internal": 500,
}
_SMALLEST_LIMIT = 4096  # of any Claude model


def error_inside(body: Json) -> HttpError | None:
    """The failure that a 200 holds, with the status that it stands for."""
    choices = body.get("choices") or [{}]
    error = body.get("error") or choices[0].get("error") or (body if body.get("object") == "error" else None)
    return HttpError(_status_of(error), json.dumps(error, ensure_ascii=False)) if error else None


def _status_of(error: Any) -> int:
    labels = " ".join(str(error.get(key)) for key in ("code", "status", "type")) if isinstance(error, dict) else ""
    if number := re.search(r"\b[45]\d\d\b", labels):
        status = int(number[0])
        # A gateway that answers 200 has accepted our key and address: a 401 or 404 in there is someone else's.
        return 200 if status in (401, 404) or (status == 403 and not _MODERATED.search(str(error))) else status
    return next((status for name, status in _NAMED_STATUSES.items() if re.search(name, labels, re.I)), 200)


def meaning(error: HttpError, endpoint: Endpoint, shown: str) -> Exception:
    """What to raise for it. `shown` is its text without secrets."""
    status, text = error.status, str(error)
    if (status in (200, 400, 403, 422) and _FILTERED.search(text)) or (status == 403 and _MODERATED.search(text)):
        return Filtered(f"the provider filtered this request ({shown})")
    if status == 402 or _NO_CREDIT.search(text):
        return NoCredit(f"the account has no credit at {endpoint.where}: add some, and run again ({shown})")
    if status in (401, 403) or _BAD_KEY.search(text):
        return InputError(f"the key was rejected: set {endpoint.wire.key_variables[0]} to a valid key ({shown})")
    if status == 404:
        return InputError(
            f'the server has no "{endpoint.model}" at {endpoint.where}: '
            f"check --model, and that --base-url ends in /v1 ({shown})"
        )
    if is_transient(status) and not (status >= 500 and _OVERFLOW.search(text)):
        delay = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", text)  # Gemini says it in the body
        return Transient(shown, status=status, wait=retry_after(error.headers) or (float(delay[1]) if delay else 0.0))
    return ModelError(shown)


def adapted(error: HttpError, request: Request, options: Options, body: Json) -> Options | None:
    """Options without what this model refused, where that was our own choice or the model can do without it."""
    text = str(error)
    if error.status not in (400, 422):
        return None
    if options.temperature is not None and "temperature" in text.lower():
        return replace(options, temperature=None)
    if request.schema and options.takes_schema and _NO_SCHEMA.search(text):
        return replace(options, takes_schema=False)
    if options.reasons and "include" in body and re.search(r"encrypted.content|\binclude\b", text, re.I):
        return replace(options, reasons=False)
    if options.max_tokens is None and "max_tokens" in body and "max_tokens" in text:
        return replace(options, max_tokens=_SMALLEST_LIMIT)
    if not options.at_openai and re.search(r"max_completion_tokens\W+instead", text):
        return replace(options, at_openai=True)
    return None
