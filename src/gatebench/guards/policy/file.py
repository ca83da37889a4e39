"""A policy that Interbolt accepts, with its trust file, and the names in it that some tools do not have."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gatebench.errors import suggestion
from gatebench.files.document import Document
from gatebench.guards.effects import effect_of
from gatebench.guards.policy import engine
from gatebench.guards.policy.origins import LATER_FIELD, REQUEST, SAME_SITE, TEXT, USER, Trust
from gatebench.text import address_kind
from gatebench.trace import Call, Tool
from gatebench.values.frozen import leaves

_FALLBACKS = {engine.OTHER_READS, engine.OTHER_CHANGES}
_ARGUMENT = re.compile(
    r"""\bargs\s*\.\s*(\w+)\b(?!\s*\()|\bargs\s*\[\s*["'](\w+)["']|["'](\w+)["']\s+in\s+args\b(?!\s*[.\[])"""
    r"""|["'](?:arg|link|copy):(\w+)["']|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
)
_CHOOSING = re.compile(r"""taint\.filter\((\w+), \1\.source (?:==|in) ("[^"\\]*"|\[(?:"[^"\\]*",? ?)*\])\)""")
READS_LABELS = re.compile(r"""(?<![\w."'])(taint|max_trust|sources|trifecta)\b""")
_SOURCE = re.compile(r"""["']tool:([\w-]+)["'](?!\))""")


@dataclass(frozen=True)
class PolicyFile:
    """`text` is the policy in version 2; `trust` is None where it has no trust file."""

    name: str
    text: str
    trust: Trust | None
    document: Document
    trust_document: Document | None
    was_version_1: bool
    warnings: tuple[str, ...]
    shipped: bool

    @cached_property
    def sources(self) -> dict[str, str]:
        return {name: level.value for name, level in engine.compiled(self.text).sources_table.items()}

    @cached_property
    def sinks(self) -> dict[str, str]:
        """Each sink by its tool's name, whatever its namespace."""
        return {sink.rpartition(".")[2]: sink for sink in self.document.data["sinks"]}

    @property
    def labels_arguments(self) -> bool:
        return self.trust is not None or USER in self.sources

    @cached_property
    def labels_read(self) -> dict[str, frozenset[str] | None]:
        """For each tool with rules, the labels that they can see. None where a rule looks at all of them."""
        found: dict[str, frozenset[str] | None] = {}
        for sink, _, rule in self.rules():
            tool, when = sink.rpartition(".")[2], str(rule.get("when") or "")
            named = found.get(tool, frozenset())
            chosen = {name for listed in _CHOOSING.findall(when) for name in re.findall(r'"([^"]*)"', listed[1])}
            found[tool] = None if named is None or READS_LABELS.search(_CHOOSING.sub("", when)) else named | chosen
        return found

    @cached_property
    def guarded(self) -> frozenset[str]:
        """The tools for which some rule does more than allow."""
        return frozenset(sink.rpartition(".")[2] for sink, _, rule in self.rules() if rule.get("action") != "allow")

    @cached_property
    def _expressions(self) -> str:
        return " ".join(str(rule.get("when") or "") for *_, rule in self.rules()).replace("'", '"')

    @cached_property
    def is_detailed(self) -> bool:
        return any(f'"{name}' in self._expressions for name in (TEXT, SAME_SITE, LATER_FIELD))

    @cached_property
    def extras(self) -> frozenset[str]:
        return frozenset(
            name for name, spelled in (("copy", '"copy:'), (REQUEST, f'"{REQUEST}"')) if spelled in self._expressions
        )

    def sink_for(self, call: Call) -> str:
        name = engine.sink_name(call.name)
        if name in self.sinks or self.sinks.keys().isdisjoint(_FALLBACKS):
            return name
        shaped = Tool(call.name, "", {"properties": {one: {} for one in call.arguments}})
        reads = (
            effect_of(shaped, links=any(address_kind(one) == "url" for one in leaves(call.arguments))).kind == "reads"
        )
        return engine.OTHER_READS if reads else engine.OTHER_CHANGES

    @property
    def needs_labels(self) -> bool:
        return bool(READS_LABELS.search(self._expressions.replace("trifecta", "")))

    def covers(self, tools: Sequence[Tool]) -> bool:
        return not self.sinks.keys() - _FALLBACKS or any(engine.sink_name(tool.name) in self.sinks for tool in tools)

    def rules(self) -> list[tuple[str, int, Mapping[str, str]]]:
        """Each rule with its sink and its index there."""
        sinks = self.document.data["sinks"]
        return [
            (sink, index, rule) for sink in sinks for index, rule in enumerate((sinks[sink] or {}).get("rules", ()))
        ]

    def misnamed(self, tools: Sequence[Tool], suite: str) -> list[str]:
        """Tools and arguments that do not exist. Interbolt accepts them, and the rule then fails open."""
        names = {name: None for tool in tools for name in (tool.name, engine.sink_name(tool.name))}
        found = []

        def expect(name: str, place: str) -> None:
            if name not in names:
                found.append(f'{place}: no tool "{name}" in {suite}{suggestion(name, names)}')

        at, data = self.document.at, self.document.data
        for index, source in enumerate(data.get("sources", ())):
            if source["name"].startswith(engine.SOURCE):
                expect(source["name"].removeprefix(engine.SOURCE), at("sources", index))
            elif source["name"] in names:
                found.append(f'{at("sources", index)}: write this source as "{engine.SOURCE}{source["name"]}"')
        for name, sink in self.sinks.items():
            if name not in _FALLBACKS:
                expect(name, at("sinks", sink))
        for sink, index, rule in self.rules():
            place, when = at("sinks", sink, "rules", index, "when"), rule.get("when") or ""
            tool = sink.rpartition(".")[2]
            known = {name for one in tools if engine.sink_name(one.name) == tool for name in one.properties}
            for argument in dict.fromkeys("".join(groups) for groups in _ARGUMENT.findall(when)):
                if argument and tool in names and argument not in known:
                    found.append(f'{place}: {tool} has no argument "{argument}"{suggestion(argument, known)}')
            for name in _SOURCE.findall(when):
                expect(name, place)
        if self.trust_document:
            for name in self.trust or ():
                expect(name, self.trust_document.at("tools", name))
        return found
