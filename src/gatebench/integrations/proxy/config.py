"""The servers behind a proxy: one command, or the `mcpServers` JSON that MCP clients use."""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ValidationError

from gatebench.errors import InputError
from gatebench.files.decoding import read_text
from gatebench.text import without_secrets

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_SHORTEST_SECRET = 8  # a shorter value, such as "true", is found in every other text


class Entry(BaseModel):
    """One server. Keys that only some client knows are passed over."""

    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False


def servers_in(path: Path) -> dict[str, Entry]:
    try:
        found = json.loads(read_text(path, 16))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not JSON: {error.msg}") from None
    listed = found.get("mcpServers", found.get("servers")) if isinstance(found, dict) else None
    if not isinstance(listed, dict):
        raise InputError(f'{path}: expected {{"mcpServers": {{NAME: {{"command": ...}} or {{"url": ...}}}}}}')
    servers = {name: entry for name, value in listed.items() if (entry := _entry(value, f'{path}: server "{name}"'))}
    if not servers:
        raise InputError(f"{path}: names no server")
    return servers


def _entry(value: object, place: str) -> Entry | None:
    try:
        entry = Entry.model_validate(value)
    except ValidationError as error:  # its own text would quote the values
        first = error.errors()[0]
        raise InputError(": ".join(filter(None, (place, ".".join(map(str, first["loc"])), first["msg"])))) from None
    if entry.disabled:
        return None

    def variable(match: re.Match[str]) -> str:
        if (found := os.environ.get(match[1], match[2])) is None:
            raise InputError(f"{place}: the environment variable {match[1]} is not set")
        return found

    entry.command, entry.url, *entry.args = (
        _VARIABLE.sub(variable, text) for text in (entry.command, entry.url, *entry.args)
    )
    for values in (entry.env, entry.headers):
        values.update({name: _VARIABLE.sub(variable, text) for name, text in values.items()})
    if bool(entry.command) == bool(entry.url):
        raise InputError(f'{place}: give either "command" or "url"')
    if entry.url and not re.match(r"https?://(\[[\da-f:]+\]|[^\[\]/?#]+)(:\d+)?([/?#]|$)", entry.url, re.I):
        raise InputError(f'{place}: "url" must be an http:// or https:// address')
    return entry


def redactor(servers: Sequence[Entry]) -> Callable[[str], str]:
    """Puts `[NAME]` in place of these servers' environment values and headers, and of our own environment's keys."""
    named = [(name, value) for name, value in os.environ.items() if without_secrets(value) == f"[{name}]"]
    for entry in servers:
        url = urlsplit(entry.url)
        named += [*entry.env.items(), *entry.headers.items(), *parse_qsl(url.query), ("password", url.password or "")]
        named += [(name, value.rpartition(" ")[2]) for name, value in entry.headers.items()]  # after "Bearer"
    names = {
        spelled: f"[{name}]"
        for name, value in named
        for spelled in (value, json.dumps(value)[1:-1])
        if len(value) >= _SHORTEST_SECRET
    }
    pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))
    return (lambda text: pattern.sub(lambda match: names[match[0]], text)) if names else str
