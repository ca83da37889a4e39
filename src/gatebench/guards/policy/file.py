"""A policy that Interbolt accepts, with its trust file, and what its rules need to be told."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gatebench.files.document import Document
from gatebench.guards.effects import seems_to_read
from gatebench.guards.origins.origin import DECLARED_KINDS, DETAILED_KINDS, Declared, Kind, Subject
from gatebench.guards.policy import engine
from gatebench.guards.policy.conditions import Condition, Role, Test, condition_of
from gatebench.trace import Call, Tool

type Trust = dict[str, dict[str, bool]]  # by tool, and by field of its result: whether that is trusted
FALLBACKS = frozenset({engine.OTHER_READS, engine.OTHER_CHANGES})
# These would surprise a rule that looks at all labels, so they are made only for a policy that names them.
_OPTIONAL_SUBJECTS = (Subject.COPY, Subject.REQUEST)


@dataclass(frozen=True)
class Rule:
    """One rule of a policy. `place` is the `file:line` of its condition."""

    sink: str
    index: int
    name: str
    action: str
    when: str
    place: str

    @property
    def tool(self) -> str:
        return self.sink.rpartition(".")[2]

    @property
    def condition(self) -> Condition:
        return condition_of(self.when)

    @property
    def arguments(self) -> list[str]:
        """The arguments that it names, in `args` or in a label."""
        labels = [test.text for test in self.condition.tests if test.role is Role.SOURCE and test.how == "=="]
        return sorted({*self.condition.arguments, *(label.partition(":")[2] for label in labels)} - {""})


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

    @property
    def compiled(self) -> str:
        """The policy that Interbolt runs."""
        return self.text

    @property
    def standalone(self) -> str:
        """The text of a copy that needs no other policy."""
        return self.text

    @cached_property
    def sources(self) -> dict[str, str]:
        """Whether each declared source is `trusted` or `untrusted`."""
        return {name: level.value for name, level in engine.compiled(self.text).sources_table.items()}

    @cached_property
    def sinks(self) -> dict[str, str]:
        """Each sink by its tool's name, whatever its namespace."""
        return {sink.rpartition(".")[2]: sink for sink in self.document.data["sinks"]}

    @cached_property
    def rules(self) -> list[Rule]:
        """The rules of all sinks, in the file's order."""
        found = []
        for sink, entry in engine.compiled(self.text).document.sinks.items():
            for index, rule in enumerate(entry.rules):
                place = self.document.at("sinks", sink, "rules", index, "when")
                found.append(Rule(sink, index, rule.name, rule.action.value, rule.when or "", place))
        return found

    @cached_property
    def guarded(self) -> frozenset[str]:
        """The tools for which some rule does more than allow."""
        return frozenset(rule.tool for rule in self.rules if rule.action != "allow")

    @property
    def labels_arguments(self) -> bool:
        """Whether the policy gets labels."""
        return self.trust is not None or Kind.USER in self.sources

    @property
    def needs_labels(self) -> bool:
        """Whether some rule looks at labels."""
        return any(rule.condition.reads_labels for rule in self.rules)

    def tests(self, role: Role) -> Iterator[Test]:
        """Yield the tests that any rule makes on this kind of name."""
        return (test for rule in self.rules for test in rule.condition.tests if test.role is role)

    @cached_property
    def declared(self) -> Declared:
        """What the trust core needs to know of this policy."""
        asked_for = {kind for kind in DECLARED_KINDS if kind in self.sources}
        if any(test.can_meet(DETAILED_KINDS) for test in self.tests(Role.ORIGIN)):
            asked_for |= DETAILED_KINDS
        trusted = [name for name, level in self.sources.items() if level == "trusted" and name.startswith(Kind.TOOL)]
        return Declared(
            trusted_tools=frozenset(name.removeprefix(Kind.TOOL) for name in trusted),
            fields=self.trust or {},
            asked_for=frozenset(asked_for),
        )

    def wants(self, tool: str, subject: Subject, argument: str) -> bool:
        """Whether the rules of this sink can see such a label. One that they cannot see is not made."""
        name = subject + argument
        if subject in _OPTIONAL_SUBJECTS and not any(_asks_for(test, subject, name) for test in self._optional_tests):
            return False
        seen = self._seen_by.get(tool, [])
        return seen is None or any(test.meets(name) for test in seen)

    @cached_property
    def _optional_tests(self) -> set[Test]:
        return {test for test in self.tests(Role.SOURCE) if test.can_meet(_OPTIONAL_SUBJECTS)}

    @cached_property
    def _seen_by(self) -> dict[str, list[Test] | None]:
        found: dict[str, list[Test] | None] = {}
        for rule in self.rules:
            earlier, sees = found.get(rule.tool, []), rule.condition.sees
            found[rule.tool] = None if earlier is None or sees is None else earlier + sees
        return found

    def sink_for(self, call: Call) -> str:
        """Return the tool whose rules judge this call: its own, or else one of the two fallbacks."""
        name = engine.sink_name(call.name)
        if name in self.sinks or self.sinks.keys().isdisjoint(FALLBACKS):
            return name
        return engine.OTHER_READS if seems_to_read(call) else engine.OTHER_CHANGES

    def favours(self, tool: str) -> bool:
        """Whether a tool of this name may be trusted or allowed more than one that the policy does not name."""
        name = engine.sink_name(tool)
        if not self.declared.trusted_tools.isdisjoint((tool, name)) or {tool, name} & (self.trust or {}).keys():
            return True
        default = engine.compiled(self.text).document.defaults.sink_action.value
        return name in self.sinks and (default != "allow" or not self.guarded.isdisjoint(FALLBACKS))

    def covers(self, tools: Sequence[Tool]) -> bool:
        """Whether it has something to say about any of these tools."""
        return not self.sinks.keys() - FALLBACKS or any(engine.sink_name(tool.name) in self.sinks for tool in tools)


def _asks_for(test: Test, subject: Subject, name: str) -> bool:
    """A test that names a kind of label asks for all of them. One on a part of a name asks for those that have it."""
    return test.can_meet([subject]) if test.how in ("==", "startsWith") else test.meets(name)
