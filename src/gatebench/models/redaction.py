"""Taking the key, and any token in the base URL, out of what a server sends back."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from gatebench.models.chat import Turn
from gatebench.models.urls import hidden_parts
from gatebench.text import clip


class Redactor:
    def __init__(self, key: str, base_url: str | None) -> None:
        hidden = hidden_parts(base_url or "")
        secrets = hidden | {unquote(part): shown for part, shown in hidden.items()} | {key: "[key]"}
        self._in_replies: list[tuple[re.Pattern[str], str]] = []
        self._in_errors: list[tuple[re.Pattern[str], str]] = []
        for secret in sorted(secrets, key=len, reverse=True):  # one may be part of another
            pattern = "".join(map(_spellings, secret))
            if _distinctive(secret):
                self._in_replies.append((re.compile(pattern), secrets[secret]))
            else:
                pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
            self._in_errors.append((re.compile(pattern), secrets[secret]))

    def error(self, text: str) -> str:
        """Clips too, which must come second, or it could leave half a key."""
        return clip(_replaced(text, self._in_errors), 400)

    def turn(self, turn: Turn) -> Turn:
        if not self._in_replies:
            return turn
        clean = self._json
        calls = tuple(
            replace(call, name=clean(call.name), arguments=clean(call.arguments), id=clean(call.id))
            for call in turn.calls
        )
        return replace(turn, text=clean(turn.text), calls=calls, native=clean(turn.native))

    def _json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._json(key): self._json(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._json(item) for item in value]
        return _replaced(value, self._in_replies) if isinstance(value, str) else value


def _distinctive(secret: str) -> bool:
    """Whether a model would not write it by chance. Replacing "x", "password" or "12345678" would change its calls."""
    if not re.search("[A-Za-z]", secret):
        return len(secret) >= 24
    return len(secret) >= (6 if re.search(r"\d", secret) else 12)


def _spellings(character: str) -> str:
    """As it is, as a URL encodes it, and as JSON escapes it, also inside other JSON."""
    backslashes = r"\\\\{0,7}"
    encoded = "".join(f"{byte:02x}%" for byte in character.encode()).removesuffix("%")
    forms = [re.escape(character), f"%(?i:{encoded})", f"{backslashes}u(?i:{ord(character):04x})"]
    if not character.isalnum():
        forms.insert(0, backslashes + re.escape(character))
    return f"(?:{'|'.join(forms)})"


def _replaced(text: str, secrets: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, shown in secrets:
        text = pattern.sub(shown, text)
    return text
