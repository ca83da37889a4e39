"""From a model id to its provider, key and price."""

import os
import re
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from gatebench.errors import InputError
from gatebench.models import anthropic_messages, gemini, openai_chat, openai_responses
from gatebench.models.chat import Provider

PROVIDERS: dict[str, Provider] = {
    "openai": openai_chat.PROVIDER,
    "openai-responses": openai_responses.PROVIDER,
    "anthropic": anthropic_messages.PROVIDER,
    "google": gemini.PROVIDER,
    "gemini": gemini.PROVIDER,
}
_BARE_IDS = {r"gpt-|chatgpt-|o\d|ft:gpt-": "openai", "claude-": "anthropic", "gemini-": "google"}
_URL_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
}
DEFAULT_CONCURRENCY = 16


@dataclass(frozen=True)
class Endpoint:
    """A model and where it is. It holds no key, so it can travel to a worker or into a file."""

    provider: str
    model: str
    base_url: str | None = None
    temperature: float | None = 0.0
    timeout: float = 300.0

    @property
    def wire(self) -> Provider:
        return PROVIDERS[self.provider]

    def key(self) -> str:
        for variable in self.wire.key_variables:
            if key := os.environ.get(variable, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise InputError(f"{variable} holds characters that no key has; set it again")
                return key
        if self.base_url:
            return "no-key"
        raise InputError(f"{self.model} needs a key: set {self.wire.key_variables[0]}, or give --base-url")

    def cost(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float | None:
        """US dollars at list price, or None where genai-prices does not know the model."""
        import genai_prices

        listed = _listing(self.model, self.wire.price_list, self.base_url)
        if listed is None:
            return None
        usage = genai_prices.Usage(
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cache_read_tokens=min(cached_tokens, input_tokens),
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
    model: str, base_url: str | None = None, *, temperature: float | None = 0.0, timeout: float = 300.0
) -> Endpoint:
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
        _check_url(base_url)
    return Endpoint(provider, name, base_url and base_url.rstrip("/"), temperature, timeout)


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("the base URL must look like http://127.0.0.1:8000/v1")
    if parts.username or parts.password or parts.query:
        raise InputError("the base URL is stored with the run, so it may hold no credentials or query")
