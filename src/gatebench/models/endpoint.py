"""From a model id to its provider, key and price."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from gatebench.errors import InputError
from gatebench.models import anthropic_messages, gemini, openai_chat, openai_responses
from gatebench.models.chat import Json, Options, Provider
from gatebench.models.params import checked_params
from gatebench.models.urls import check_url, shown_url

PROVIDERS: dict[str, Provider] = {
    "openai": openai_chat.PROVIDER,
    "openai-responses": openai_responses.PROVIDER,
    "anthropic": anthropic_messages.PROVIDER,
    "google": gemini.PROVIDER,
    "gemini": gemini.PROVIDER,
}
_BARE_IDS = {
    # GPT-5.6 and later refuse tools on Chat Completions, and the others are not served there. Azure calls 3.5 "35".
    r"(ft:)?gpt-(5\.([6-9]|\d\d)|[6-9]|1\d|daybreak|rosalind)(?![a-z\d])"
    r"|(gpt-|o)\d[\w.-]*-(pro|codex|deep-research)\b|codex-mini|computer-use-preview": "openai-responses",
    r"gpt-|chatgpt-|o\d|ft:gpt-": "openai",
    "claude-": "anthropic",
    "gemini-": "google",
}
_ADDRESS = re.compile(r"https?://|@(localhost|[\w-]+[.:][\w.:-]+)/", re.I)
_URL_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
}
DEFAULT_CONCURRENCY = 16


@dataclass(frozen=True)
class Endpoint:
    """A model and where it is. It can travel to a worker, but `base_url` may hold a token: files get `shown_url`.

    `rerouted` says that the Responses API was chosen for a bare id, and not by the user.
    """

    provider: str
    model: str
    base_url: str | None = field(default=None, repr=False)
    temperature: float | None = 0.0
    timeout: float = 300.0
    max_tokens: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)
    rerouted: bool = False

    @property
    def wire(self) -> Provider:
        return PROVIDERS[self.provider]

    @property
    def shown_url(self) -> str | None:
        return self.base_url and shown_url(self.base_url)

    @property
    def where(self) -> str:
        """The server, as a message names it."""
        return self.shown_url or f"the {self.wire.price_list} API"

    def identity(self) -> Json:
        """What fingerprints and cache keys digest. Stored ones depend on it, so a new setting counts only when set."""
        added = {"max_tokens": self.max_tokens, "params": self.params}
        return {
            "provider": "openai" if self.rerouted else self.provider,
            "model": self.model,
            "base_url": self.base_url,
            "temperature": self.temperature,
            "timeout": self.timeout,
            **{name: value for name, value in added.items() if value},
        }

    def options(self) -> Options:
        at_openai = not self.base_url or f".{urlsplit(self.base_url).hostname}".endswith(".api.openai.com")
        reasons = not re.match(r"(ft:)?(chat)?gpt-[34]", self.model)
        return Options(self.model, self.temperature, self.max_tokens, self.params, at_openai, reasons=reasons)

    def key(self) -> str:
        for variable in self.wire.key_variables:
            if key := os.environ.get(variable, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise InputError(f"{variable} holds characters that no key has; set it again")
                return key
        if self.base_url:
            return "no-key"
        raise InputError(f"{self.model} needs a key: set {self.wire.key_variables[0]}, or give --base-url")

    def cost(
        self, input_tokens: int, output_tokens: int, cache_read: int = 0, cache_write: int = 0, cache_write_1h: int = 0
    ) -> float | None:
        """US dollars at list price, or None where genai-prices does not know the model."""
        import genai_prices

        listed = _listing(self.model, self.wire.price_list, self.base_url)
        if listed is None:
            return None
        read = min(cache_read, input_tokens)
        written = min(cache_write, input_tokens - read)
        usage = genai_prices.Usage(
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cache_read_tokens=read,
            cache_write_tokens=written or None,
            cache_write_1h_tokens=min(cache_write_1h, written) or None,
        )
        return float(listed.model.calc_price(usage, listed.provider).total_price)


@cache
def _listing(model: str, price_list: str, base_url: str | None) -> Any:
    import genai_prices

    lookups: list[dict[str, Any]] = [{"provider_api_url": base_url}] if base_url else []
    for lookup in [*lookups, {"provider_id": price_list}]:
        try:
            return genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, **lookup)
        except LookupError:
            continue
    return None


def find_endpoint(
    model: str,
    base_url: str | None = None,
    *,
    temperature: float | None = 0.0,
    timeout: float = 300.0,
    max_tokens: int | None = None,
    params: Mapping[str, Any] | None = None,
) -> Endpoint:
    """`params` are merged into every request. Raises InputError."""
    _check_model(model)
    if max_tokens is not None and max_tokens < 1:
        raise InputError("--max-tokens must be 1 or more")
    prefix, _, name = model.partition("/")
    # Behind --base-url, google/gemma-3 is a model's own name, as on Hugging Face.
    hub_name = base_url and prefix == "google" and not name.startswith("gemini")
    if name and prefix in PROVIDERS and not hub_name:
        provider = prefix
    else:
        name = model
        provider = next((found for start, found in _BARE_IDS.items() if re.match(start, model)), "")
        if not provider and not (base_url or os.environ.get("OPENAI_BASE_URL")):
            raise InputError(
                f'cannot tell who serves "{model}": write it as PROVIDER/MODEL '
                f"({', '.join(PROVIDERS)}), or give --base-url for an OpenAI-compatible server"
            )
    provider = provider or "openai"
    base_url = base_url or os.environ.get(_URL_VARIABLES[PROVIDERS[provider].price_list]) or None
    if base_url:
        check_url(base_url)
    rerouted = provider == "openai-responses" and name == model
    root = base_url and base_url.rstrip("/")
    return Endpoint(provider, name, root, temperature, timeout, max_tokens, checked_params(params or {}), rerouted)


def _check_model(model: str) -> None:
    """An id names rows and folders, so it is shown everywhere."""
    if _ADDRESS.search(model):
        raise InputError("a model id cannot hold an address: use --base-url, or for a judge judge:MODEL@http://HOST/v1")
    if not model.isprintable():
        raise InputError(f"the model id {model!a} holds control characters; type it again")
