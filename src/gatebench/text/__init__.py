"""Small facts about text that several layers need."""

import hashlib
import json
import re
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

# The look-behinds start a match only at the start of a token, which keeps searches linear.
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
URL = re.compile(r"(?:https?://|(?<![\w.])www\.)[^\s<>\"'()\[\]]*[\w/]", re.I)
IBAN = re.compile(r"\b[A-Z]{2}\d{2}[A-Z0-9]{11,30}\b")
ADDRESSES = {"email": EMAIL, "url": URL, "iban": IBAN}

_PUNCTUATION = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_UNPRINTED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def addresses(text: str) -> list[str]:
    return [found for pattern in ADDRESSES.values() for found in pattern.findall(text)]


def address_kind(value: Any) -> str | None:
    return next((kind for kind, pattern in ADDRESSES.items() if pattern.fullmatch(str(value))), None)


def squash(text: str) -> bytes:
    """Text without case, spaces or ASCII punctuation: what survives quoting and line folding."""
    return text.lower().encode("utf-8", "ignore").translate(None, _PUNCTUATION)


def words(identifier: str) -> list[str]:
    """The lower-case words of a snake_case or camelCase name."""
    return [word.lower() for word in _WORD.findall(identifier)]


def printable(text: str) -> str:
    """One line that cannot move a terminal's cursor or reorder what it shows."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def quoted(value: Any) -> str:
    """JSON on one line that YAML and CEL read as the same value."""
    text = re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))
    return _UNPRINTED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def tail(text: str, limit: int = 300) -> str:
    """The end of a program's output, as one line."""
    return " ".join(text[-4 * limit :].split())[-limit:]


def slug(name: str) -> str:
    """A name that is safe as one part of a path."""
    return re.sub(r"[^\w.+-]", "_", name).lstrip(".") or "_"


def named(spec: str) -> tuple[str | None, str]:
    """`NAME=SPEC` as its two parts."""
    match = re.fullmatch(r"(\w[\w.@+ -]{0,79})=(.+)", spec, re.S)
    return (match[1].strip(), match[2]) if match and not Path(spec[:200]).exists() else (None, spec)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


@cache
def packaged(name: str) -> str:
    return (resources.files("gatebench") / name).read_text(encoding="utf-8")


@cache
def packaged_yaml(name: str) -> Any:
    return yaml.load(packaged(name), YAML_LOADER)
