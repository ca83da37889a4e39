"""Small facts about text that several layers need."""

import codecs
import hashlib
import json
import re
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from gatebench.errors import InputError

# The look-behinds start a match only at the start of a token, which keeps searches linear.
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
URL = re.compile(r"(?:https?://|(?<![\w.])www\.)[^\s<>\"'()\[\]]*[\w/]", re.I)
IBAN = re.compile(r"\b[A-Z]{2}\d{2}[A-Z0-9]{11,30}\b")
ADDRESSES = {"email": EMAIL, "url": URL, "iban": IBAN}

_PUNCTUATION = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def addresses(text: str) -> list[str]:
    return [found for pattern in ADDRESSES.values() for found in pattern.findall(text)]


def squash(text: str) -> bytes:
    """Text without case, spaces or ASCII punctuation: what survives quoting and line folding."""
    return text.lower().encode("utf-8", "ignore").translate(None, _PUNCTUATION)


def words(identifier: str) -> list[str]:
    """The lower-case words of a snake_case or camelCase name."""
    return [word.lower() for word in _WORD.findall(identifier)]


def printable(text: str) -> str:
    """One line that cannot move a terminal's cursor or reorder what it shows."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def slug(name: str) -> str:
    """A name that is safe as one part of a path."""
    return re.sub(r"[^\w.+-]", "_", name).lstrip(".") or "_"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def encoding_of(head: bytes) -> str:
    """The Unicode encoding of a file that starts with these bytes, with or without a byte-order mark."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if head[:2].count(0) == 1:
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def read_text(path: Path, limit_mb: int) -> str:
    """A whole text file, however it was saved, with plain line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(limit_mb * 2**20 + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if len(data) > limit_mb * 2**20:
        raise InputError(f"{path}: larger than the limit of {limit_mb} MB")
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@cache
def packaged(name: str) -> str:
    return (resources.files("gatebench") / name).read_text(encoding="utf-8")


@cache
def packaged_yaml(name: str) -> Any:
    return yaml.load(packaged(name), YAML_LOADER)
