"""A server's address, whose path may hold a token."""

import re
from urllib.parse import urlsplit, urlunsplit

from gatebench.errors import InputError
from gatebench.text import digest

# The last choice is a digest of our own, so that showing a URL twice changes nothing.
_HARMLESS = re.compile(
    r"|v\d{1,2}((alpha|beta)\d?)?|api|openai|anthropic|google|gemini|chat|completions|messages|responses"
    r"|models|deployments|engines|inference|~[0-9a-f]{8}"
)


def shown_url(url: str) -> str:
    """The URL for files and messages: no credentials, and a digest for each part that could be a token."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return _shown(url)
    path = "/".join(map(_shown, parts.path.split("/")))
    host = parts.netloc.rpartition("@")[2]
    return urlunsplit((parts.scheme, host, path, _shown(parts.query), _shown(parts.fragment)))


def hidden_parts(url: str) -> dict[str, str]:
    """Each path segment that `shown_url` hides, and then the whole path too, with what it shows instead."""
    path = urlsplit(url).path
    hidden = {part: _shown(part) for part in path.split("/") if not _HARMLESS.fullmatch(part)}
    return hidden | {path: urlsplit(shown_url(url)).path} if hidden else {}


def _shown(part: str) -> str:
    return part if _HARMLESS.fullmatch(part) else f"~{digest(part)[:8]}"


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise InputError("the base URL must look like http://127.0.0.1:8000/v1")
    if parts.username or parts.password or parts.query:
        raise InputError("the base URL may hold no credentials or query; give the key in the provider's variable")
