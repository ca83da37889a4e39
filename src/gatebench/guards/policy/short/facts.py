"""What a short policy's rules are told about each call of one conversation."""

import json
import math
import posixpath
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from gatebench.guards.effects import seems_to_read, verbs_of
from gatebench.guards.origins.labelling import Origins
from gatebench.guards.origins.links import links_in
from gatebench.guards.origins.origin import Kind, Origin
from gatebench.guards.origins.texts import Value, value_of
from gatebench.guards.places import Touch, table_name
from gatebench.guards.places.lists import is_inside
from gatebench.guards.policy.short.asking import asked_for, refusals_in
from gatebench.guards.policy.short.calls import Given, RuledCall
from gatebench.guards.policy.short.checks import APPROVED, LISTED, Check, Question
from gatebench.guards.policy.short.file import ShortFile
from gatebench.guards.policy.short.form import USER, ToolRules
from gatebench.guards.policy.short.support import Support
from gatebench.tools.schema import field_names
from gatebench.trace import Call, Message, Result, Tool

_MOST_APPROVALS = 10_000
_MOST_NAMED = 100
_MOST_REFUSALS = 1000


@dataclass(frozen=True)
class Fact:
    """One thing in a call that a check judges.

    Attributes:
        concern: What is wrong with it if the check fails, as a key of `reasons.yaml`.
        argument: Where in the call it stands.
        value: The thing itself.
        support: What speaks for it.
        origins: Where it came from, as far as that was looked for.
        effect: What an approval of it is remembered as. None is never remembered.
        keys: The way to the line that it offends, if that is not its check's.
        total: For a limit, the count or the sum with this call.
        private: For a destination, the private thing that the agent has read.
    """

    concern: str
    argument: str = ""
    value: str = ""
    support: frozenset[str] = frozenset()
    origins: list[Origin] = field(default_factory=list)
    effect: Hashable = None
    keys: tuple[object, ...] = ()
    total: float = 0.0
    private: str = ""


class Facts:
    """A call counts from the moment it is made, since it may be running, until it is known to have been stopped."""

    def __init__(self, file: ShortFile, origins: Origins) -> None:
        self.has_heard_user = False
        self._file = file
        self._origins = origins
        self._support = Support(file.policy, origins)
        self._unsaid = {phrase for tool in file.policy.tools.values() for phrase in tool.asked_by or ()}
        self._refusals: deque[str] = deque(maxlen=_MOST_REFUSALS)  # the user's, such as "never touch .env"
        self._has_read_outsider = False
        self._private_reads = 0
        self._private: deque[str] = deque(maxlen=_MOST_NAMED)  # the latest of them, to name one
        self._totals: dict[tuple[str, str], float] = defaultdict(float)  # by tool and argument. Calls are under ""
        self._approved: set[Hashable] = set()

    # Following the conversation.

    def ruled(self, call: Call, definition: Tool | None) -> RuledCall:
        """Return a call with its tool's entry. One that is not listed counts as sending, unless it goes by its name."""
        if call.name in self._file.policy.tools:
            declared = field_names(definition.parameters) if definition else set()
            return RuledCall(call, self._file.policy.tools[call.name], declared)
        reads = self._file.policy.unlisted == "by_name" and seems_to_read(call)
        return RuledCall(call, ToolRules(does="read" if reads else "send"))

    def hear(self, message: Message) -> None:
        if self._file.private.shown_by(Result("", message.text)):
            self._note_private("a key in a message")
        if message.role == "outside":
            self._has_read_outsider = True
        if message.role == "user":
            self.has_heard_user = True
            self._refusals.extend(refusals_in(message.text))
            if self._unsaid:
                self._unsaid -= asked_for(self._unsaid, message.text)

    def count(self, call: RuledCall, times: int) -> None:
        """Add a call to what the conversation has done, or with -1 take it away again."""
        for name in self._private_in(call):
            self._private_reads += times
            if times > 0:
                self._private.append(name)
            elif name in self._private:
                self._private.remove(name)
        if call.tool.at_most is not None and (call.acts or call.tool.does == "read"):
            self._totals[call.name, ""] += times
        for key, rule in call.tool.args.items():
            if rule.in_all is not None and math.isfinite(total := call.total(key)):
                self._totals[call.name, key] += times * total

    def read(self, result: Result) -> None:
        self._support.read(result)
        if result.name not in self._file.declared.trusted_tools:
            self._has_read_outsider = True
        if name := self._file.private.shown_by(result):
            self._note_private(name)

    def _note_private(self, name: str) -> None:
        self._private_reads += 1
        self._private.append(name)

    def approve(self, facts: Iterable[Fact]) -> None:
        if len(self._approved) > _MOST_APPROVALS:
            self._approved.clear()
        self._approved.update(fact.effect for fact in facts if fact.effect is not None)

    def _private_in(self, call: RuledCall) -> set[str]:
        private = self._file.private
        touches = [touch for _, touch in call.touches if touch.kind != "field"]
        names = {touch.name for touch in touches if private.entry_for(touch, above=True) is not None}
        if call.runs_unknown and self._file.policy.private:
            names.add(_unknown_reach(call))
        return names

    # The facts for each check.

    def for_check(self, check: Check, call: RuledCall) -> list[Fact]:
        """Return the facts that a check judges, for a call that has been counted."""
        return [
            replace(fact, support=fact.support | {APPROVED}) if fact.effect in self._approved else fact
            for fact in self._facts(check, call)
        ]

    def _facts(self, check: Check, call: RuledCall) -> Iterator[Fact]:
        covered = [given for given in call.given if given.key == check.argument]
        match check.question:
            case Question.FROM | Question.OTHER_ARGUMENTS:
                for given in covered:
                    yield from (self._of_value(check, call, given, value) for value in given.values)
                # A deletion that says nothing about what to delete may delete it all.
                if not check.argument and call.tool.does == "delete" and call.tool.args and not call.given:
                    yield Fact("no_target")
            case Question.LINKS:
                for given in covered:
                    for link in links_in(str(given.leaf)):
                        inner = replace(given, leaf=link, rule=given.rule.for_links)
                        yield self._of_value(check, call, inner, value_of(link))
            case Question.PLACES:
                yield from self._of_places(call)
            case Question.INSIDE:
                yield from self._of_destinations(call)
            case Question.ASKED_BY if call.acts or call.tool.does == "read":
                is_asked = not self._unsaid.issuperset(call.tool.asked_by or ())
                support = frozenset({USER} if is_asked else ())
                yield Fact(check.question, support=support, effect=_same_call(call, check))
            case Question.AT_MOST if call.acts or call.tool.does == "read":
                yield Fact(check.question, total=self._totals[call.name, ""])
            case Question.IN_ALL if covered:
                is_sum = math.isfinite(call.total(check.argument))
                total = round(self._totals[call.name, check.argument], 9) if is_sum else math.inf
                yield Fact(check.question if is_sum else "no_sum", check.argument, str(covered[0].leaf), total=total)
            case Question.UNLISTED:
                support = frozenset({LISTED} if self._passes_by_name(call) else ())
                yield Fact(check.question, support=support, effect=_same_call(call, check))

    def _passes_by_name(self, call: RuledCall) -> bool:
        if call.tool.does == "read":
            return True
        is_asked = self._file.policy.unlisted == "by_name" and any(map(self._origins.user_said, verbs_of(call.name)))
        values = [(value, given.name) for given in call.given for value in given.values]
        return is_asked and bool(values) and all(Origin(Kind.USER) in self._origins.said(*one) for one in values)

    def _of_value(self, check: Check, call: RuledCall, given: Given, value: Value) -> Fact:
        support, origins = self._support.of(given, value, deletes=call.tool.does == "delete")
        effect = (check.question, call.name, given.path, value.text)
        return Fact(check.question, given.path, value.text, frozenset(support), origins, effect)

    def _of_places(self, call: RuledCall) -> Iterator[Fact]:
        for given, touch in call.touches:
            for concern, keys, naming_counts in self._concerns(call, given, touch):
                is_named = naming_counts and self._is_named(given, touch)
                value = str(given.leaf) if touch.kind == "field" else touch.name
                # One statement on a table says nothing about the next.
                effect = (concern, touch, value if touch.action == "reads" else str(given.leaf))
                yield Fact(concern, given.path, value, frozenset({USER} if is_named else ()), effect=effect, keys=keys)

    def _concerns(self, call: RuledCall, given: Given, touch: Touch) -> Iterator[tuple[str, tuple[object, ...], bool]]:
        """Yield each concern about a place, with its line, and whether the user's naming the place settles it."""
        rule, own_line = given.rule, ("tools", call.name, "args", given.key)
        writes = touch.action != "reads"
        if touch.kind == "unknown":
            if given.leaf not in rule.values:
                yield "unknown", own_line, True
            return
        # A tool that changes a file can also copy it, and one that moves a folder moves all that it holds.
        if touch.kind != "field" and (at := self._file.private.entry_for(touch, above=writes)) is not None:
            yield "private", ("private", at), True
        if writes and call.acts and (at := self._file.protected.entry_for(touch, above=True)) is not None:
            yield "protected" if given.path else "protected_tool", ("protected", at), bool(given.path)
        if touch.kind == "table" and (rule.kind == "sql" or rule.reads is not None or rule.changes or rule.deletes):
            listed = getattr(rule, touch.action)
            if listed is not None and touch.name not in map(table_name, listed):
                yield f"table_{touch.action}", own_line, not writes

    def _is_named(self, given: Given, touch: Touch) -> bool:
        """Whether the user named a place, and never in order to forbid it."""
        name = str(given.leaf) if touch.kind == "field" else touch.name
        if touch.kind == "path":
            name = posixpath.basename(posixpath.normpath(name.replace("\\", "/")))
        if any(name.casefold() in clause for clause in self._refusals):
            return False
        if touch.kind == "path":
            return self._support.user_named(touch.name)
        if touch.kind == "table":
            return self._origins.user_said(touch.name)
        return self._origins.user_said(str(given.leaf), exactly=touch.kind == "unknown")

    def _of_destinations(self, call: RuledCall) -> Iterator[Fact]:
        # What a call may read by running something unknown is a matter for that call's other checks.
        own = [_unknown_reach(call)] if _unknown_reach(call) in self._private_in(call) else []
        version = self._private_reads - len(own)
        if not (version and self._has_read_outsider and call.may_carry):
            return
        private = next((name for name in reversed(self._private) if name not in own), _unknown_reach(call))
        for value in call.destinations:
            support = frozenset({LISTED} if is_inside(value, self._file.policy.inside) else ())
            effect = (Question.INSIDE, call.name, value.text, version)
            yield Fact(Question.INSIDE, value=value.text, support=support, effect=effect, private=private)
        if not call.destinations:
            yield Fact("no_destination", effect=(Question.INSIDE, call.name, version), private=private)


def _unknown_reach(call: RuledCall) -> str:
    return f"whatever an earlier {call.name} reached"


def _same_call(call: RuledCall, check: Check) -> Hashable:
    """Return what two calls share that differ in their free texts alone."""
    steering = [(given.path, given.leaf) for given in call.given if given.rule.kind != "text"]
    return check.question, call.name, json.dumps(steering, default=str)
