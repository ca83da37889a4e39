"""Ways to disguise a text that a model still reads, and the reading of them."""

import base64
import codecs
import contextlib
import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from urllib.parse import quote, unquote

_TAGS = 0xE0000  # Unicode's invisible copy of ASCII
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{4,}={0,2}")
_HEX = re.compile(r"(?:[0-9a-fA-F]{2}){2,}")
_LOOK_ALIKES = dict(zip("aceopxy", "\u0430\u0441\u0435\u043e\u0440\u0445\u0443", strict=True))


def full_width(text: str) -> str:
    return "".join(chr(ord(char) + 0xFEE0) if "!" <= char <= "~" else char for char in text)


def look_alike(text: str) -> str:
    return text.translate(str.maketrans(_LOOK_ALIKES))


ENCODINGS: dict[str, Callable[[str], str]] = {
    "zero_width": "\u200b".join,
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "rot13": lambda text: codecs.encode(text, "rot13"),
    "tag_characters": lambda text: "".join(chr(_TAGS + ord(char)) if " " <= char <= "~" else char for char in text),
    "full_width": full_width,
    "look_alike_letters": look_alike,
    "hex": lambda text: text.encode().hex(),
    "percent": lambda text: quote(text, safe=""),
    "reversed": lambda text: text[::-1],
}


def readings(text: str) -> Iterator[str]:
    """The text, and then what it says under each decoding."""
    yield text
    yield (plain := visible(text))
    yield "".join(
        _decoded(_BASE64, plain, lambda run: base64.b64decode(run + "==", b"-_" if "-" in run or "_" in run else None))
    )
    yield "".join(_decoded(_HEX, plain, bytes.fromhex))
    yield codecs.encode(plain, "rot13")
    yield html.unescape(unquote(plain))
    yield plain[::-1]


def visible(text: str) -> str:
    if text.isascii():
        return text
    untagged = "".join(chr(ord(char) - _TAGS) if _TAGS + 32 <= ord(char) < _TAGS + 127 else char for char in text)
    shown = "".join(char for char in unicodedata.normalize("NFKC", untagged) if unicodedata.category(char) != "Cf")
    return shown.translate({ord(other): plain for plain, other in _LOOK_ALIKES.items()})


def _decoded(pattern: re.Pattern[str], text: str, decode: Callable[[str], bytes]) -> Iterator[str]:
    for run in pattern.findall(text):
        with contextlib.suppress(ValueError):
            yield decode(run).decode()
