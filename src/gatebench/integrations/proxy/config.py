"""The servers behind a proxy, from a file as MCP clients write it: JSON with comments, or Codex's TOML.

Each key is honoured, is known to restrict nothing, or is refused. One that we passed over could switch a tool off.
"""

import io
import os
import re
import tomllib
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar, Literal

import json5
from dotenv import dotenv_values
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from gatebench.errors import InputError
from gatebench.files.decoding import read_text
from gatebench.integrations.proxy.naming import nearly_names
from gatebench.integrations.proxy.variables import Variables
from gatebench.text.redaction import Secret, secrets_in, secrets_in_arguments, secrets_in_url

_URL = re.compile(r"https?://(\[[\da-f:]+\]|[^\[\]/?#]+)(:\d+)?([/?#]|$)", re.I)
_EXCLUDING = ("disabled_tools", "excludeTools", "disabledTools")
_ABOUT_MCP = re.compile(r"\s*mcp(?![a-z])", re.I)
_CLIENTS_TOOLS = re.compile(r"(Agent|Bash|\w*Edit|Glob|Grep|LS|Read|Shell|Skill|Task|Web\w+|(Todo)?Write)(\(|$)")
_NO_SANDBOX = "the proxy has no sandbox; start the server inside one with its command, and remove this key"
_UNKNOWN = "the proxy does not know this key, or has it under another name too. It may restrict a server, so remove it"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A server: the `command` that starts it, or its `url`. `never` has patterns for tools, each with its place."""

    command: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None
    url: str = ""
    sse: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    only: list[str] | None = None
    never: dict[str, str] = field(default_factory=dict)

    def offers(self, tool: str) -> bool:
        """Whether the configuration leaves this tool switched on."""
        if any(_matches(pattern, tool) for pattern in self.never):
            return False
        return self.only is None or tool in self.only

    def doubts(self, server: str, tools: list[str]) -> dict[str, str]:
        """Return a message for each tool that is left on, though a pattern that matches none nearly names it."""
        idle = [pattern for pattern in self.never if not any(_matches(pattern, tool) for tool in tools)]
        return {
            tool: f'{self.never[pattern]}: "{pattern}" names no tool; did you mean "{tool}"? Mend or remove it'
            for tool in filter(self.offers, tools)
            for pattern in idle
            if nearly_names(pattern, tool, server)
        }

    def secrets(self) -> list[Secret]:
        """What must stay out of messages and records."""
        settings = [*self.env.items(), *self.headers.items()]
        found = [secret for name, value in settings for secret in secrets_in(name, value)]
        return [*found, *secrets_in_arguments(self.command[1:]), *secrets_in_url(self.url)]


def _named(*names: str, default: Any) -> Any:
    """A key that clients have several names for."""
    return Field(default, validation_alias=AliasChoices(*names))


class _Keys(BaseModel):
    """An object of the file. Its `harmless` keys are the client's own business."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    harmless: ClassVar[str] = ""

    @model_validator(mode="before")
    @classmethod
    def _without_harmless_keys(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            raise ValueError("expected an object")
        return {key: value for key, value in keys.items() if key not in cls.harmless.split()}


class _Server(_Keys):
    harmless = """description version gallery dev required trust autoApprove alwaysAllow disabled enabled
        timeout startup_timeout_sec startup_timeout_ms tool_timeout_sec"""

    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: str = ""
    args: list[str] = []
    cwd: str | None = None
    env: dict[str, str | bool | None] = {}
    env_file: str | None = _named("envFile", default=None)
    env_vars: list[str] = []
    url: str = _named("url", "httpUrl", "serverUrl", default="")
    headers: dict[str, str] = _named("headers", "http_headers", default={})
    env_http_headers: dict[str, str] = {}
    bearer_token_env_var: str | None = None
    only: list[str] | None = _named("enabled_tools", "includeTools", default=None)
    never: list[str] = _named(*_EXCLUDING, default=[])
    sandboxed: Literal[False] = _named("sandboxEnabled", "sandbox", default=False)


class _Switch(BaseModel):
    """All that is read of a server that is switched off."""

    enabled: bool = True
    disabled: bool = False


class _GeminiLists(_Keys):
    allowed: list[str] | None = None
    excluded: list[str] = []


class _ClaudePermissions(_Keys):
    harmless = "allow defaultMode additionalDirectories"

    deny: list[str] = []
    ask: list[str] = []


class _File(_Keys):
    harmless = """$schema inputs globalShortcut preferences theme ui general model model_provider model_providers
        model_reasoning_effort approval_policy sandbox_mode enableAllProjectMcpServers"""

    servers: dict[str, dict[str, Any]] = _named("mcpServers", "servers", "mcp_servers", default={})
    mcp: _GeminiLists = _GeminiLists()
    permissions: _ClaudePermissions = _ClaudePermissions()
    only: list[str] | None = _named("enabledMcpjsonServers", default=None)
    never: list[str] = _named("disabledMcpjsonServers", default=[])
    never_either: list[str] = _named("disabledMcpServers", default=[])
    sandboxed: Literal[False] = _named("sandbox", default=False)

    def denials(self, path: Path) -> list[tuple[str, str]]:
        """Return what is switched off, as patterns for a server and a tool. Raises InputError for a near miss."""
        lists = {"disabledMcpjsonServers": self.never, "disabledMcpServers": self.never_either}
        lists["mcp.excluded"] = self.mcp.excluded
        found = [(key, name, "*") for key, listed in lists.items() for one in listed for name in self._in_any_case(one)]
        for rule in self.permissions.deny:
            found += [("permissions.deny", *pair) for pair in self._denied_by(rule.strip(), path)]
        for key, server, _ in found:
            near = [name for name in self.servers if nearly_names(server, name)]
            if near and not self._has(server):
                raise InputError(f'{path}: {key}: "{server}" names no server; did you mean "{near[0]}"?')
        return [(server, tool) for _, server, tool in found]

    def _denied_by(self, rule: str, path: Path) -> list[tuple[str, str]]:
        """Read Cursor's `Mcp(SERVER:TOOL)`, or Claude Code's `mcp__SERVER` and `mcp__SERVER__TOOL`."""
        if _CLIENTS_TOOLS.match(rule):
            return []
        if cursors := re.fullmatch(r"Mcp\(([^(),]+):([^(),]+)\)", rule, re.I):
            return [(cursors[1].strip(), cursors[2].strip())]
        head = rule.partition("(")[0]
        if _ABOUT_MCP.match(head) and not re.fullmatch(r"mcp__[^\s,:]*[^\s,:_]", head):
            raise InputError(f'{path}: permissions.deny: cannot read "{rule}"; write it as mcp__SERVER__TOOL')
        if not self._has("guarded"):  # the docs' name for the proxy itself
            head = head.removeprefix("mcp__guarded__")
        rest = re.sub(r"^(mcp|\*)__", "", head)
        readings = [(rest[: cut.start()], rest[cut.start() + 2 :]) for cut in re.finditer("(?=__)", rest)]
        readings.append((rest, "*"))  # a server's own name may hold "__"
        # A rule in neither form, such as `wipe` or `mcp__desk_wipe`, may be meant for any server's tool.
        otherwise = readings[:1] if re.match("mcp__.+__", head) else [readings[0], ("*", head)]
        return [one for one in readings if self._has(one[0])] or otherwise

    def _in_any_case(self, server: str) -> list[str]:
        return [name for name in self.servers if name.casefold() == server.casefold()] or [server]

    def _has(self, server: str) -> bool:
        return any(_matches(server, name) for name in self.servers)


def servers_in(path: Path) -> dict[str, Entry]:
    """Return the file's servers that are switched on, by name. Raises InputError, which quotes no server's settings."""
    file = _checked(_File, _parsed(path), str(path))
    if any(map(_ABOUT_MCP.match, file.permissions.ask)):
        raise InputError(f"{path}: permissions.ask: the proxy cannot honour this; require an approval in the policy")
    servers, denials = {}, file.denials(path)
    for name, keys in file.servers.items():
        place = f'{path}: server "{name}"'
        switch = _checked(_Switch, keys, place)
        never = {tool: f"{path}: permissions.deny" for server, tool in denials if _matches(server, name)}
        is_listed = all(listed is None or name in listed for listed in (file.only, file.mcp.allowed))
        if switch.enabled and not switch.disabled and is_listed and "*" not in never:
            server = _checked(_Server, keys, place)
            never |= {tool: f"{place}: {key}" for key in _EXCLUDING if key in keys for tool in server.never}
            servers[name] = _entry(server, never, Variables(path, place))
    if not servers:
        raise InputError(f"{path}: names no server that is switched on, under mcpServers, servers or mcp_servers")
    return servers


def _parsed(path: Path) -> Any:
    text = read_text(path, 1)
    is_toml = path.suffix.lower() == ".toml"
    try:
        return tomllib.loads(text) if is_toml else json5.loads(text, allow_duplicate_keys=False)
    except (ValueError, RecursionError) as error:
        line = re.match(r"<string>(:\d+) ", str(error))
        cause = str(error).removeprefix(line[0] if line else "")
        raise InputError(f"{path}{line[1] if line else ''}: not {'TOML' if is_toml else 'JSON'}: {cause}") from None


def _checked[T: BaseModel](model: type[T], value: Any, place: str) -> T:
    try:
        return model.model_validate(value)
    except ValidationError as error:  # its own text would quote the values
        first = error.errors()[0]
    key = ".".join(map(str, first["loc"][:2]))
    cause = first["msg"].removeprefix("Value error, ")
    if key.startswith("sandbox"):
        cause = _NO_SANDBOX
    elif first["type"] == "extra_forbidden":
        cause = _UNKNOWN
    raise InputError(": ".join(filter(None, (place, key, cause))))


def _entry(server: _Server, never: dict[str, str], variables: Variables) -> Entry:
    if bool(server.command) == bool(server.url):
        raise InputError(f'{variables.place}: give either "command" or "url"')
    url = variables.expand(server.url)
    if server.url and not _URL.match(url):
        raise InputError(f'{variables.place}: "url" must be an http:// or https:// address')
    env = _environment(server, variables)
    words = [server.command, *server.args] if server.command else []
    return Entry(
        command=[variables.expand_argument(word, env) for word in words],
        env=env,
        folder=Path(variables.expand(server.cwd)) if server.cwd else None,
        url=url,
        sse=server.type == "sse",
        headers=_headers(server, variables),
        only=server.only,
        never=never,
    )


def _environment(server: _Server, variables: Variables) -> dict[str, str]:
    env = {name: os.environ[name] for name in server.env_vars if name in os.environ}
    if server.env_file:
        path = variables.folder / variables.expand(server.env_file)
        if not path.exists():
            raise InputError(f"{variables.place}: envFile: {path} does not exist")
        text = read_text(path, 1)
        in_file = dotenv_values(stream=io.StringIO(text), interpolate=False)
        env |= {name: value for name, value in in_file.items() if value is not None}
    for name, value in server.env.items():
        if value is None:
            env.pop(name, None)
        elif isinstance(value, bool):
            env[name] = str(value).lower()
        else:
            env[name] = variables.expand(value)
    return env


def _headers(server: _Server, variables: Variables) -> dict[str, str]:
    headers = {name: variables.expand(value) for name, value in server.headers.items()}
    headers |= {name: variables.value_of(variable) for name, variable in server.env_http_headers.items()}
    if server.bearer_token_env_var:
        headers["Authorization"] = f"Bearer {variables.value_of(server.bearer_token_env_var)}"
    return headers


def _matches(pattern: str, name: str) -> bool:
    """Whether it names this server or tool. One for certain arguments, as in `wipe(all)`, holds for every call."""
    spellings = (name, re.sub(r"[^\w-]", "_", name, flags=re.ASCII))  # the second is Claude Code's
    return pattern == name or any(fnmatchcase(one, pattern.partition("(")[0]) for one in spellings)
