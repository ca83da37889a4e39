"""The servers behind a proxy: one command, or the `mcpServers` JSON that MCP clients use."""

import itertools
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gatebench.errors import InputError
from gatebench.files.decoding import read_text
from gatebench.text.redaction import Redactor, environment_secrets, secrets_in, secrets_in_url

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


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


def redactor(servers: Sequence[Entry]) -> Redactor:
    """For the secrets in these servers' settings, and in our own environment."""
    secrets = environment_secrets()
    for entry in servers:
        settings = [*entry.env.items(), *entry.headers.items()]
        for before, argument in itertools.pairwise(["", *entry.args]):
            settings.append((before.lstrip("-") if before.startswith("-") else "argument", argument))
        secrets += [one for name, value in settings for one in secrets_in(name, value)]
        secrets += secrets_in_url(entry.url)
    return Redactor(secrets)
