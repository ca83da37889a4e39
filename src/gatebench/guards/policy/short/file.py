"""A short policy, ready to be run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from glob import escape
from typing import Any

import yaml

from gatebench.errors import suggestion
from gatebench.files.document import Document
from gatebench.guards.origins.origin import DETAILED_KINDS, Declared, Kind
from gatebench.guards.places.lists import Places, split_field
from gatebench.guards.policy.evidence import evidence_path
from gatebench.guards.policy.file import PolicyFile, Trust
from gatebench.guards.policy.short import checks
from gatebench.guards.policy.short.editing import edited
from gatebench.guards.policy.short.form import Policy, Source
from gatebench.trace import Tool

# What the short form needs to be told about a value.
ORIGINS = DETAILED_KINDS | {Kind.VOUCHED, Kind.SYSTEM, Kind.NAMED, Kind.MENTIONED}
_HEADING = "# Compiled from a short policy by gatebench, which alone can run it. Anywhere else it blocks every call.\n"


@dataclass(frozen=True)
class OwnRules(Document):
    """A short policy's `rules` as a policy in Interbolt's form. Its places are those in the short file."""

    short: Source
    tools: tuple[str, ...]

    def at(self, *keys: object) -> str:
        if keys[:1] == ("sources",) and len(keys) > 1:
            name = self.data["sources"][keys[1]]["name"]
            return self.short.at("tools", name.removeprefix(Kind.TOOL))
        if keys[:1] == ("sinks",) and len(keys) > 1:
            tool = next(name for name in self.tools if checks.sink_of(name) == keys[1])
            return self.short.at("rules", tool, *keys[3:]) if len(keys) > 2 else self.short.at("tools", tool)
        return self.short.at("otherwise" if keys[:1] == ("defaults",) else "tools")


@dataclass(frozen=True)
class ShortFile(PolicyFile):
    """As a `PolicyFile` it holds the file's `rules` alone, which are checked and labelled like any others."""

    policy: Policy
    source: Source

    @property
    def compiled(self) -> str:
        return self._compiled

    @property
    def standalone(self) -> str:
        if self.source.base is None:
            return self.source.own.source
        return edited(self.source.base, {key: value for key, value in self.source.data.items() if key != "based_on"})

    @cached_property
    def _compiled(self) -> str:
        return _HEADING + as_yaml(checks.compiled(self.policy))

    @cached_property
    def all_checks(self) -> dict[str | None, list[checks.Check]]:
        """By tool. None stands for every tool that is not listed."""
        return {name: checks.checks_of(self.policy, name) for name in (*self.policy.tools, None)}

    @cached_property
    def private(self) -> Places:
        return Places.of("private", self.policy.private, self.policy.tools)

    @cached_property
    def protected(self) -> Places:
        files = [document.path for document in (self.source.own, self.source.base) if document]
        itself = [escape(one.name) for file in files for one in (file, file.resolve(), evidence_path(file))]
        return Places.of("protected", self.policy.protected, self.policy.tools, also=() if self.shipped else itself)

    @cached_property
    def declared(self) -> Declared:
        for_rules = super().declared
        return replace(for_rules, asked_for=for_rules.asked_for | ORIGINS)

    def misnamed_arguments(self, tools: Sequence[Tool]) -> Iterator[str]:
        """Yield, as `file:line: what`, each argument that the file names and its tool does not have."""
        for tool in tools:
            rules = self.policy.tools.get(tool.name)
            for key in rules.args if rules else ():
                if not split_field(key, tool.properties):
                    place = self.source.at("tools", tool.name, "args", key)
                    yield f'{place}: {tool.name} has no argument "{key}"{suggestion(key, tool.properties)}'


def as_yaml(data: Any) -> str:
    return str(yaml.dump(data, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False, width=4096))


def trusted_fields(policy: Policy) -> Trust:
    """Return the fields that some `from` lists. To the file's `rules`, their values have the origin `field`."""
    trust: Trust = {}
    for name in policy.rules and policy.tools:
        for origin in (origin for rule in policy.tools[name].args.values() for origin in rule.sources):
            if (found := split_field(origin, policy.tools)) and found[1]:
                trust.setdefault(found[0], {})[found[1]] = True
    return trust
