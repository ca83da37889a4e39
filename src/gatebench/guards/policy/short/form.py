"""What a policy in the short form may say. The descriptions are those of its JSON Schema."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gatebench.errors import InputError, suggestion
from gatebench.files import check_version
from gatebench.files.document import Document
from gatebench.guards.places import table_name
from gatebench.guards.places.lists import DEFAULT, TABLE, split_field
from gatebench.guards.policy.engine import OTHER_CHANGES, sink_name
from gatebench.text import clip

KEY, FORMAT_VERSION = "gatebench_policy", 1
USER, SYSTEM, NAMED, AGENT, SAME_SITE = ORIGIN_WORDS = ("user", "system", "named", "agent", "same_site")

type Otherwise = Literal["ask", "block"]
type Name = Annotated[str, Field(pattern=r"\S")]
type Limit = Annotated[float, Field(ge=0, le=1e15)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, use_attribute_docstrings=True)


class Argument(_Part):
    """The rule for one argument. A value passes if `from`, `values`, `folders` or `up_to` allows it."""

    kind: Literal["path", "table", "sql", "code", "text", "time", "choice", "free"] | None = Field(
        default=None, alias="is"
    )
    """What the argument holds. A `text` is held to `links`, and to `from` if it has one. `free` has no rule."""
    origins: list[Name] | None = Field(default=None, alias="from")
    """Where a value may come from: user, system, named, agent, same_site, TOOL or TOOL.FIELD. The default is user."""
    links: list[Name] = [USER]
    """Where a link inside a `text` may come from. An entry with `://` is one link that may always stand there."""
    values: list[str | bool | int | float] = []
    """Values that pass wherever they came from."""
    folders: list[Name] = []
    """A path passes if it is directly in one of these."""
    up_to: Limit | None = None
    """A number from 0 to this passes wherever it came from."""
    in_all: Limit | None = None
    """The most that the numbers may add up to in one conversation."""
    named_by: Name | None = None
    """A value from a result counts only if the user's words hold this other field of its record."""
    after_writes: bool = False
    """Whether a result counts even after the agent has stored text of its own."""
    reads: list[Name] | None = None
    """The tables that SQL may read. The default is all but the private ones."""
    changes: list[Name] = []
    """The tables in which SQL may insert and update."""
    deletes: list[Name] = []
    """The tables from which SQL may delete."""

    @property
    def sources(self) -> list[str]:
        return [USER] if self.origins is None else self.origins

    @property
    def limits_values(self) -> bool:
        """Whether the file says which values pass."""
        return self.origins is not None or bool(self.values or self.folders) or self.up_to is not None

    @property
    def for_links(self) -> "Argument":
        """The rule for each link inside a `text`."""
        written = [entry for entry in self.links if "://" in entry]
        origins = [entry for entry in self.links if entry not in written]
        return Argument.model_validate({"from": origins, "values": written, "after_writes": self.after_writes})

    @property
    def is_open(self) -> bool:
        """Whether the agent may put text of its own making there."""
        if self.kind in ("path", "table") and not self.limits_values:
            return True
        return self.kind in ("text", "free", "sql") or bool(self.folders) or AGENT in self.sources

    @property
    def takes_any_copy(self) -> bool:
        """Whether it may put there whatever stands anywhere in some tool's results."""
        return any("." not in source and source not in ORIGIN_WORDS for source in self.sources)


class Rule(_Part):
    """One of Interbolt's rules."""

    name: Name
    when: Name = "true"
    action: Literal["allow", "block", "require_approval"]


class ToolRules(_Part):
    """What one tool does, and what a call of it must meet."""

    does: Literal["read", "change", "delete", "send"] = "change"
    """`send` is for all that reaches someone else, also opening a link."""
    trusted: bool = False
    """Whether no outsider can write any part of its results."""
    asked_by: list[Name] | None = None
    """The user's words must hold one of these, in any inflection, or a person is asked."""
    at_most: Annotated[int, Field(ge=0, le=10**9)] | None = None
    """The most calls in one conversation."""
    otherwise: Otherwise | None = None
    """The policy's `otherwise`, for this tool."""
    args: dict[str, Argument] = {}
    """By name, or by a dotted path into an object. Unless the tool only reads, any other needs the user's value."""


class Policy(_Part):
    """A gatebench policy."""

    gatebench_policy: Literal[1]
    based_on: Name | None = None
    """A policy's file, relative to this one. What this file says replaces what that one says."""
    private: list[Name] = [DEFAULT]
    """What must not leave: default, a path's pattern, table:NAME, TOOL or TOOL.FIELD."""
    inside: list[Name] = []
    """The destinations that may get private things."""
    protected: list[Name] = [DEFAULT]
    """What must not change: default, a path's pattern, table:NAME, TOOL or TOOL.ARGUMENT."""
    roots: list[Name] = []
    """The folders that the user's relative paths start from."""
    tools: dict[str, ToolRules] = {}
    otherwise: Otherwise = "ask"
    """What happens to a tool that is not listed, a value that is not allowed, and a call past a limit."""
    unlisted: Literal["otherwise", "by_name"] = "otherwise"
    """With `by_name`, a tool that is not listed passes if its name says that it reads, or if the user said its verb and
    gave all its values."""
    rules: dict[str, list[Rule]] = {}
    """Interbolt's rules by tool, for whatever the other keys cannot say."""


_PARTS: dict[int, type[_Part]] = {1: Policy, 3: ToolRules, 4: Rule, 5: Argument}  # by the depth of their keys


@dataclass(frozen=True)
class Source:
    """A policy's file, with the one that it is based on."""

    own: Document
    base: Document | None = None

    @property
    def data(self) -> Any:
        """What the two say together."""
        return laid_over(self.base.data, self.own.data) if self.base else self.own.data

    def at(self, *keys: object) -> str:
        """Return the `file:line` that decides this place."""
        documents = [self.own, *([self.base] if self.base else [])]
        path = tuple(map(str, keys))
        for length in range(len(path), 0, -1):
            for document in documents:
                if path[:length] in document.lines:
                    return document.at(*path[:length])
        return self.own.at(KEY)


def laid_over(base: Any, own: Any) -> Any:
    """Return `base` with each value that `own` has in its place."""
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    return base | {key: laid_over(base.get(key), value) for key, value in own.items()}


def validated(source: Source) -> Policy:
    """Return the policy in a file. Raises InputError, with the line, for anything that means nothing."""
    if KEY not in source.own.data:
        raise InputError(f"{source.at(KEY)}: a short policy starts with the line `{KEY}: {FORMAT_VERSION}`")
    check_version(source.at(KEY), source.own.data[KEY], FORMAT_VERSION)
    try:
        policy = Policy.model_validate(source.data | {KEY: FORMAT_VERSION})
    except ValidationError as error:
        raise InputError(_explained(source, error.errors()[0])) from None
    for keys, problem in _mistakes(policy):
        raise InputError(f"{source.at(*keys)}: {problem}")
    return policy


def _explained(source: Source, error: Any) -> str:
    keys, given = error["loc"], clip(str(error["input"]), 60)
    if error["type"] == "extra_forbidden":
        valid = [field.alias or name for name, field in _PARTS[len(keys)].model_fields.items()]
        return (
            f'{source.at(*keys)}: unknown key "{keys[-1]}"{suggestion(str(keys[-1]), valid)} Valid: {", ".join(valid)}'
        )
    wanted = error["msg"].replace("Input should be", "must be")
    if error["type"] in ("model_type", "dict_type"):
        wanted = "must be a mapping, as in {key: value}"
    if error["type"] in ("int_type", "float_type", "bool_type") and isinstance(error["input"], str):
        given = f"{given}, which is a text here"
    name = next(key for key in reversed(keys) if isinstance(key, str))
    return f'{source.at(*keys)}: "{name}" {wanted}' + ("" if error["type"] == "missing" else f", not {given}")


def _mistakes(policy: Policy) -> Iterator[tuple[tuple[object, ...], str]]:
    """Yield the keys and the message of each name that means nothing, and of each key that would do nothing."""
    sinks = {OTHER_CHANGES: "the tools that are not listed"}
    for name, tool in policy.tools.items():
        if (other := sinks.setdefault(sink_name(name), name)) != name:
            yield ("tools", name), f'Interbolt cannot tell "{name}" from {other}'
        for argument, rule in tool.args.items():
            keys = ("tools", name, "args", argument)
            for origin in (*rule.sources, *rule.for_links.sources):
                if origin not in ORIGIN_WORDS and not split_field(origin, policy.tools):
                    yield keys, _no_tool(origin.partition(".")[0], [*policy.tools, *ORIGIN_WORDS])
            if rule.kind not in ("sql", "table") and (rule.reads is not None or rule.changes or rule.deletes):
                yield keys, "`reads`, `changes` and `deletes` need `is: sql` or `is: table`"
            if rule.kind != "text" and "links" in rule.model_fields_set:
                yield keys, "`links` needs `is: text`"
            if rule.kind == "free" and rule.limits_values:
                yield keys, "`is: free` allows every value; take it out, or take out the rest"
            if rule.kind == "code" and tool.does == "read":
                yield keys, "a tool that runs code does not only read; write `does: change`"
    for name in policy.rules.keys() - policy.tools.keys():
        yield ("rules", name), _no_tool(name, list(policy.tools))
    for name, rules in policy.rules.items():
        for at, own in enumerate(rules):
            if own.action == "allow" and "when" not in own.model_fields_set:
                yield ("rules", name, at), f"this would allow every call of {name}; take it out, or give it a `when`"
    rules_of_arguments = [rule for tool in policy.tools.values() for rule in tool.args.values()]
    tables = {
        table_name(one) for rule in rules_of_arguments for one in (*(rule.reads or ()), *rule.changes, *rule.deletes)
    }
    for key in ("private", "protected"):
        for at, entry in enumerate(getattr(policy, key)):
            table = table_name(entry.removeprefix(TABLE))
            if entry.startswith(TABLE) and "*" not in table and table not in tables:
                for meant in difflib.get_close_matches(table, tables, 1, 0.85):
                    yield (key, at), f'did you mean "{TABLE}{meant}"? If both exist, write "{entry}*"'
            if near := _nearly_meant(entry, list(policy.tools)):
                yield (key, at), f'"{entry}" would be a file; did you mean "{near}"? For a file, write "./{entry}"'


def _no_tool(name: str, valid: list[str]) -> str:
    return f'no tool "{name}" is listed under `tools`{suggestion(name, valid)}'


def _nearly_meant(entry: str, tools: list[str]) -> str | None:
    """Any text is a path's pattern, so a slip in `default`, `table:` or a tool's name would fail open."""
    if entry == DEFAULT or entry.startswith(TABLE) or "/" in entry or split_field(entry, tools):
        return None
    head, mark, rest = entry.partition(":" if ":" in entry else ".")
    valid = [TABLE.removesuffix(":")] if mark == ":" else [*tools, DEFAULT]
    return next((near + mark + rest for near in difflib.get_close_matches(head.lower(), valid, 1, 0.8)), None)
