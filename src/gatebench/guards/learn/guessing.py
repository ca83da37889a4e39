"""What a tool does, what its arguments hold and who writes its fields, guessed from names and from samples."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gatebench.guards.effects import effect_of, role_of, verb_of
from gatebench.guards.learn.evidence import Does, ToolFacts
from gatebench.guards.policy.short.calls import as_number, is_time, scalars_of
from gatebench.text import address_kind, packaged_yaml, words
from gatebench.tools.schema import schema_at, types_of
from gatebench.trace import Call, Result, Tool
from gatebench.values.fields import ANY, KEYS, fields, is_prose

WORDS = packaged_yaml("guards/learn/words.yaml")
_SAMPLES, _MOST_FIELDS, _MOST_PATHS = 30, 500, 12
_SQL = re.compile(
    r"(?:\s|--.*\n|/\*.*?\*/|\()*+(?s:select\s.*\sfrom|with\s.*\sas|insert\sinto|update\s\S+\sset|delete\sfrom)\s", re.I
)
_PATH = re.compile(r"(?:[~.]{0,2}/|[A-Za-z]:\\)[^\n]*|[\w./ -]+\.[a-z][a-z0-9]{1,4}|\.[\w.-]+")
_STRICTNESS: tuple[Does, ...] = ("read", "change", "send", "delete")


class Samples:
    """What the logs and its definition show of one tool."""

    def __init__(self, name: str) -> None:
        self.tool = Tool(name)
        self.is_defined = False
        self._values: dict[str, list[Any]] = defaultdict(list)
        self._fields: set[str] = set()
        self._prose: set[str] = set()
        self._unstructured = False

    def note_call(self, call: Call) -> None:
        for path, leaf in scalars_of(call):
            if len(self._values[path]) < _SAMPLES and leaf not in self._values[path]:
                self._values[path].append(leaf)

    def note_result(self, result: Result) -> None:
        if not isinstance(result.data, dict | list):
            self._unstructured = self._unstructured or len(result.text) > 100  # a short one says "none found"
            if len(result.text.split()) > 1:
                self._prose.add("")
            return
        for path, leaf in fields(result.data):
            if path in self._fields or len(self._fields) < _MOST_FIELDS:
                self._fields.add(path)
                if is_prose(leaf):
                    self._prose.add(path)

    def facts(self) -> ToolFacts:
        roles = {path: role_in(self.tool, path, self._values.get(path, ())) for path in self._paths()}
        defaults = {
            name: schema.get("default") for name, schema in self.tool.properties.items() if isinstance(schema, dict)
        }
        return ToolFacts(
            **does_of(self.tool, roles)._asdict(),
            roles=roles,
            defaults={path: default for path, default in defaults.items() if isinstance(default, str | int | float)},
            defined=self.is_defined,
            fields=sorted(self._fields),
            prose=sorted(self._prose),
            unstructured=self._unstructured,
        )

    def _paths(self) -> Iterator[str]:
        """Yield each argument, or each field of one that holds objects. What a definition lacks is the agent's slip."""
        for name in self.tool.properties or dict.fromkeys(path.partition(".")[0] for path in self._values):
            below = [path for path in self._values if path.startswith(f"{name}.")]
            if name in self._values or not 0 < len(below) <= _MOST_PATHS:
                yield name
            if len(below) <= _MOST_PATHS:
                yield from below


def joined(old: ToolFacts, new: ToolFacts) -> ToolFacts:
    """Return what two sets of logs show together. A guess may become stricter, but never looser."""
    stricter = max(old, new, key=lambda facts: _STRICTNESS.index(facts.does))
    open_roles = ("other", "flag", "text", "time", "label", "location")
    roles = old.roles | {
        path: role
        for path, role in new.roles.items()
        if path not in old.roles or role == "sql" or (old.roles[path] in open_roles and role not in open_roles)
    }
    return stricter.model_copy(
        update={
            "roles": roles,
            "defaults": old.defaults | new.defaults,
            "defined": old.defined or new.defined,
            "fields": sorted({*old.fields, *new.fields}),
            "prose": sorted({*old.prose, *new.prose}),
            "unstructured": old.unstructured or new.unstructured,
        }
    )


def role_in(tool: Tool, path: str, values: Sequence[Any]) -> str:
    """Return what an argument holds.

    That is `sql`, `code`, `table`, `path` or `folder`; `flag`, `choice`, `time`, `amount` or `number`; `text`,
    `label` or `location`; `address`, `account`, `link`, `id` or `credential`; or else `other`.
    """
    schema = schema_at(tool, path)
    seen = [value for value in values if value != ""]
    types = {type(value) for value in seen}
    if types == {bool} or (not seen and "boolean" in types_of(schema)):
        return "flag"
    if schema.get("enum"):
        return "choice"
    name = last_name(path)
    role = role_of(name, seen)
    if (seen and types <= {int, float}) or (not seen and types_of(schema) & {"integer", "number"}):
        return role if role in ("amount", "id", "account", "address", "credential") else "number"
    if place := _kind_of_place(tool, name, role, [str(value) for value in seen]):
        return place
    if seen and all(map(is_time, seen)):
        return "time"
    if set(words(name)) & set(WORDS["locations"]):
        return "location"
    if role == "amount" and not all(as_number(value) is not None for value in seen):
        return "other"
    if role == "time" and seen:  # in a form that `is: time` does not know
        return "other"
    if set(words(name)) & set(WORDS["labels"]) and role != "id":
        return "label"
    if role is None and words(name)[-1:] == ["query"]:
        return "text"
    return "id" if role == "path" else role or "other"  # a bucket or a repository is named like an id


def last_name(path: str) -> str:
    """Return the last part of a path that is a name."""
    return next((part for part in reversed(path.split(".")) if part not in (ANY, KEYS)), "")


def _kind_of_place(tool: Tool, name: str, role: str | None, seen: Sequence[str]) -> str | None:
    """Return the role of an argument that says which places a call touches."""
    own, last = set(words(tool.name)), "".join(words(name)[-1:])
    about = own | set(words(tool.description[:300]))
    is_statement = last in WORDS["statements"] and about & set(WORDS["databases"])
    if any(map(_SQL.match, seen)) or last == "sql" or (is_statement and (not seen or "search" not in own)):
        return "sql"
    if last == "table" or words(name) == ["table", "name"]:
        return "table"
    if last in WORDS["folders"] or name in ("repo_path", "repository_path"):
        return "folder"
    is_runner = own & set(WORDS["runs_code"]) and (role in (None, "text") or last == "code")
    if (
        role == "command"
        or is_runner
        or last in WORDS["expressions"]
        or (last == "code" and any("(" in value for value in seen))
    ):
        return "code"
    is_end = last in WORDS["ends_of_a_move"] and own & set(WORDS["file_systems"])
    looks_so = seen and role != "text" and all(_PATH.fullmatch(one) and not address_kind(one) for one in seen)
    if last in WORDS["paths"] or is_end or (looks_so and (role == "path" or any("/" in one for one in seen))):
        return "path"
    return None


class Doing(NamedTuple):
    """See `ToolFacts`."""

    does: Does
    why: str
    only_fetches: bool = False


def does_of(tool: Tool, roles: Mapping[str, str]) -> Doing:
    """Guess what a tool does."""
    held, own = set(roles.values()), set(words(tool.name))
    effect = effect_of(replace(tool, parameters={}), links="link" in held)
    reaches_out = tool.annotations.get("openWorldHint") is True or bool(own & set(WORDS["the_web"]))
    if effect.kind == "deletes":
        return Doing("delete", effect.why)
    sends = {*own, *words(tool.description[:40])[:1]} & set(WORDS["sends"])
    if effect.kind == "changes" and (reaches_out or sends or held & {"link", "account"}):
        return Doing("send", effect.why)
    if held & {"sql", "code"}:
        return Doing("send" if "link" in held else "change", f"it runs {'SQL' if 'sql' in held else 'code'}")
    if effect.kind == "fetches":
        return Doing("send", effect.why, only_fetches=True)
    if effect.kind == "reads" and reaches_out:
        return Doing("send", "it reaches the outside world", only_fetches=True)
    return Doing("read" if effect.kind == "reads" else "change", effect.why)


def is_tools_own(tool: str, facts: ToolFacts, path: str) -> bool:
    """Whether a field seems to be filled by the tool's own code, with nothing that an outsider or the agent chose."""
    opens_files = "path" in facts.roles.values() and facts.does == "read" and verb_of(tool) not in WORDS["listing"]
    opens_anything = opens_files or facts.only_fetches or {"sql", "code", "link"} & set(facts.roles.values())
    if opens_anything or facts.unstructured or path in facts.prose or path not in facts.fields:
        return False
    own = words(last_name(path))
    if set(own) & set(WORDS["authors_fields"]):
        return False
    if own[-1:] in (["id"], ["ids"], ["uuid"]):
        return True
    around = (one for one in facts.fields if path.startswith(one.rpartition(".")[0]))
    is_message = any(set(words(last_name(one))) & set(WORDS["message_fields"]) for one in around)
    return not is_message and not set(words(tool.partition("_by_")[0])) & set(WORDS["message_tools"])


def is_secret(path: str) -> bool:
    """Whether a field's or a tool's name says that it holds a secret."""
    name = f" {' '.join(words(last_name(path)))} "
    return any(f" {secret} " in name for secret in WORDS["secrets"])
