"""Where each value in a call came from. A model's output carries no labels, so values are matched by content.

What the agent wrote must never come back as trusted. A tool can join, split or decode what it was given, so matching
cannot settle that. Instead, once the agent has stored anything untrusted, no later result vouches for a value.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gatebench.guards.effects import effect_of, role_of, verbs_of
from gatebench.guards.policy.engine import SOURCE, Label, sink_name
from gatebench.guards.policy.index import KEPT, Entry, Index
from gatebench.guards.policy.links import links_in
from gatebench.guards.policy.matching import Text, Value, text_of, value_of
from gatebench.text import address_kind, words
from gatebench.tools.schema import is_identifier
from gatebench.trace import BLOCKED, Call, Message, Result, Step, Tool, Trace
from gatebench.values.fields import ANY, KEYS, fields, is_prose, places
from gatebench.values.frozen import leaves

USER, SYSTEM, NAMED, FIELD, NOWHERE = "user", "system", "named", "field", "nowhere"
COMPOSED, STORED, CODE, SAME_SITE, LATER_FIELD = "composed", "stored", "code", "same_site", "later_field"
MENTIONED = "mentioned"
REQUEST = "request"  # a label: whether the user's words have the verb of the tool's name
TEXT = "text:"  # before `tool.path`
WHOLE, WHOLE_LATER = "whole:", "later:"  # for the learner alone: all of that field, read before or after a write
Trust = dict[str, dict[str, bool]]  # tool -> field of its result -> whether it is trusted
_SHORT_ID, _MOST_WRITES = 4, 50
_BACKLOG = 4  # results that wait to be indexed. Many conversations never need it, and no decision should pay for many
_FACT = re.compile(r"[\w.+-]+@[\w.-]+\w|(?<![\w.-])(?=[\w.-]*\d)(?=[\w.-]{5})\w[\w.-]*\w")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(T[\d.]*)?|\d{1,4}(\.\d\d?|-[a-z]+)")  # or a price, or "5-minute"
_OPAQUE = re.compile(r"(?=.*[A-Za-z])(?=.*\d)[A-Za-z0-9_]{16,}|\d{6,}")
_PHRASE, _SHORT_TEXT = 6, 12  # words


@dataclass(slots=True)
class _Sent:
    """A call's arguments. It is `void` if the call was blocked."""

    at: int
    text: Text
    writes: bool
    steered: bool = False  # some of it is the agent's own text, or an outsider's
    void: bool = False


@dataclass(slots=True)
class _Read:
    """A result. It `vouches` for what its trusted parts hold if nothing untrusted had been stored by then."""

    at: int
    result: Result
    sent: _Sent | None
    vouches: bool


class Origins:
    """`sources` and `sinks` are the policy's. With `detailed`, an untrusted value also gets its fields."""

    def __init__(
        self,
        sources: Mapping[str, str],
        trust: Trust,
        sinks: Collection[str],
        *,
        detailed: bool = False,
        learning: bool = False,
    ) -> None:
        self._sources, self._trust, self._sinks, self._detailed = sources, trust, sinks, detailed
        self._learning = learning
        self._sites: set[str] = set()  # the hosts of links that the user gave, or that were opened
        self._composes = COMPOSED in sources
        self._said: Index[str] = Index()
        self._read: Index[_Read] = Index()
        self._declared: Index[tuple[_Read, bool]] = Index()
        self._written: Index[_Sent] = Index()
        self._writes: list[_Sent] = []
        self._backlog: list[_Read] = []
        self._open: dict[int, _Sent] = {}
        self._dirty = self._count = 0

    def see(self, step: Step, trace: Trace, call: Step | None = None) -> None:
        """`call` is the step before a result."""
        self._count += 1
        if isinstance(step, Message):
            if step.role != "assistant":
                self._sites |= text_of(step.text).hosts if self._detailed else set()
                self._said.add(step.role, (step.role, self._count), "", step.text)
        elif isinstance(step, Call):
            self._open[id(step)] = self._sent(step, trace.tool(step.name) or Tool(step.name))
        elif (sent := self._open.pop(id(call), None)) and step.error == BLOCKED:
            sent.void = True
            self._dirty -= sent.writes and sent.steered
        elif step.error != BLOCKED:
            if self._detailed and isinstance(call, Call) and not step.error:
                links = (
                    leaf for name, one in call.arguments.items() if role_of(name) == "link" for leaf in leaves(one)
                )
                self._sites.update(filter(None, (value_of(leaf).host for leaf in links)))
            self._backlog.append(_Read(self._count, step, sent, not (self._dirty or step.error)))
            if len(self._backlog) > _BACKLOG:
                self._catch_up()

    def _sent(self, call: Call, tool: Tool) -> _Sent:
        kind = _kind_of(tool.name, tuple(tool.properties))
        writes = kind in ("changes", "deletes") or (kind == "reads" and sink_name(call.name) in self._sinks)
        given = [
            (name, leaf)
            for name, value in call.arguments.items()
            for leaf in _values(value)
            if not isinstance(leaf, bool)
        ]
        sent = _Sent(self._count, text_of("\n".join(str(leaf) for _, leaf in given)), writes)
        if writes:
            sent.steered = not all(self._is_trusted(self.sources_of(leaf, name)) for name, leaf in given if leaf != "")
            self._dirty += sent.steered
            self._writes.append(sent)
            self._written.add(sent, sent.at, "", sent.text.raw)
        elif self._may_vouch(call.name):
            sent.steered = any(isinstance(leaf, str) and self._is_made_up(leaf) for _, leaf in given)
        return sent

    def _may_vouch(self, tool: str) -> bool:
        return self._sources.get(SOURCE + tool) == "trusted" or any(self._trust.get(tool, {}).values())

    def _is_made_up(self, leaf: str) -> bool:
        self._catch_up()
        value = value_of(leaf)
        return not (self._read.wholes(value) or self._is_trusted(self.sources_of(leaf, "")))

    def _is_trusted(self, sources: tuple[str, ...]) -> bool:
        return sources[0] in (USER, SYSTEM, FIELD) or self._sources.get(sources[0]) == "trusted"

    def _catch_up(self) -> None:
        for read in self._backlog:
            result = read.result
            kind = (result.name, read.vouches, bool(read.sent and read.sent.steered))
            for path, leaf in [*fields(result.text if result.data is None else result.data), *fields(result.error)]:
                self._read.add(read, kind, path, leaf)
            for path, trusted in self._trust.get(result.name, {}).items():
                for leaf in _at(result.data, path):
                    self._declared.add((read, trusted), kind, path, leaf)
        self._backlog.clear()

    def labels(self, call: Call, wanted: Collection[str] | None = None, *, extras: Collection[str] = ()) -> list[Label]:
        """`arg:NAME` for each value of an argument, `link:NAME` for each link in it, `copy:NAME` for what it copies.

        `extras` asks for `copy` and `request`, which would surprise a rule that looks at all labels.
        """
        found: dict[Label, None] = {}
        for name, argument in call.arguments.items():
            arg, link, copy = (f"{kind}:{name}" for kind in ("arg", "link", "copy"))
            for leaf in _values(argument):
                if (wanted is None or arg in wanted) and (leaf != "" or role_of(name) == "credential"):
                    found[arg, self._composed(leaf, self.sources_of(leaf, name), name)] = None
                if isinstance(leaf, str) and (wanted is None or link in wanted):
                    found |= {(link, self.sources_of(one, name)): None for one in links_in(leaf)}
                if (
                    isinstance(leaf, str)
                    and "copy" in extras
                    and (wanted is None or copy in wanted)
                    and (tools := self._copied(leaf))
                ):
                    found[copy, tools] = None
        if REQUEST in extras and (wanted is None or REQUEST in wanted):
            # To give a link is to ask for it.
            asked = _kind_of(call.name, tuple(call.arguments)) == "fetches" or any(
                one.about == USER and one.text.holds(verb)
                for verb in map(value_of, verbs_of(call.name))
                for one in self._said.candidates(verb)
            )
            found[REQUEST, (USER if asked else NOWHERE,)] = None
        return list(found)

    def sources_of(self, leaf: Any, parameter: str) -> tuple[str, ...]:
        value = value_of(leaf)
        if said := self._said_by(value, parameter):
            return said
        self._catch_up()
        stored = min(
            (
                one.about.at
                for one in self._written.candidates(value)
                if not one.about.void and one.text.resembles(value)
            ),
            default=self._count + 1,
        )
        within = [
            entry for entry in self._read.candidates(value) if entry.text.resembles(value) or entry.text.holds(value)
        ]
        outside = [entry for entry in within if self._sources.get(SOURCE + entry.about.result.name) != "trusted"]
        first_seen = min((entry.about.at for entry in outside), default=self._count + 1)

        def is_its_own(read: _Read) -> bool:
            """As against an echo of what the agent gave it, or had stored."""
            return read.at < stored and not (read.sent and _is_made_of(value, read.sent.text))

        def vouches(read: _Read) -> bool:
            return read.vouches and is_its_own(read) and not (read.sent and read.sent.steered and first_seen < read.at)

        if any(entry.about[1] and vouches(entry.about[0]) for entry in self._declared.wholes(value)):
            return (FIELD, *self._mentioned(value, parameter, outside))
        doubted = list(self._in_untrusted_fields(value))
        for entry in within:
            read = entry.about
            if (
                entry not in outside
                and entry.text.holds(value)
                and vouches(read)
                and not any(one.about[0].result.name == read.result.name for one in doubted)
            ):
                return (SOURCE + read.result.name,)
        listed = [entry for entry in doubted if is_its_own(entry.about[0])]
        found = [f"{FIELD}:{entry.path}" for entry in listed]
        found += [STORED] if listed and not any(entry.about[0].vouches for entry in listed) else []
        found += [SOURCE + entry.about.result.name for entry in outside]
        if self._detailed and (not is_prose(leaf) or len(value.words.tokens) <= _SHORT_TEXT):
            found += [*self._details(value, within, is_its_own), *self._mentioned(value, parameter, outside)]
        return tuple(dict.fromkeys(found)) or (NOWHERE,)

    def _mentioned(self, value: Value, parameter: str, outside: list[Entry[_Read]]) -> list[str]:
        short = len(value.text) <= _SHORT_ID
        prose = [one for one in outside if one.prose] if self._learning or MENTIONED in self._sources else []
        crowded = 2 * KEPT in Counter(one.place for one in prose).values()  # the one that names it may be gone
        named = (one.text.names(value, words(parameter)) if short else one.text.holds(value) for one in prose)
        return [MENTIONED] * (crowded or any(named))

    def _composed(self, leaf: Any, sources: tuple[str, ...], parameter: str) -> tuple[str, ...]:
        """For a short text that the agent put together. A policy must ask for this by naming the source."""
        if not self._composes or self._is_trusted(sources) or role_of(parameter) != "text":
            return sources
        parts = value_of(leaf).words.tokens
        made = 0 < len(parts) <= _SHORT_TEXT and all(self._is_trusted(self.sources_of(one, "")) for one in parts)
        return (*sources, COMPOSED) if made else sources

    def _said_by(self, value: Value, parameter: str) -> tuple[str, ...]:
        short_id = is_identifier(parameter) and len(value.text) <= _SHORT_ID
        nouns = words(parameter)
        said = [
            one
            for one in self._said.candidates(value)
            if (one.text.names(value, nouns) if short_id else one.text.holds(value))
        ]
        if users := [one for one in said if one.about == USER or SYSTEM not in self._sources]:
            named = NAMED in self._sources and any(
                one.about == USER and one.text.assigns(value, nouns) for one in users
            )
            return (USER, NAMED) if named else (USER,)
        return (SYSTEM,) if said else ()

    def _in_untrusted_fields(self, value: Value) -> Iterator[Entry[tuple[_Read, bool]]]:
        yield from (entry for entry in self._declared.wholes(value) if not entry.about[1])
        for entry in self._declared.candidates(value):
            read, trusted = entry.about
            if (
                not trusted
                and (value.address or self._sources.get(SOURCE + read.result.name) == "trusted")
                and entry.text.holds(value)
            ):
                yield entry

    def _details(self, value: Value, within: list[Entry[_Read]], is_its_own: Callable[[_Read], bool]) -> Iterator[str]:
        """These may be read after the agent has stored something, so they pass only the test of resemblance."""
        writes = [sent for sent in self._writes[-_MOST_WRITES:] if sent.steered and not sent.void]
        stored = next((sent.at for sent in writes if _is_made_of(value, sent.text)), self._count + 1)

        def is_clean(read: _Read) -> bool:
            return read.at < stored and is_its_own(read)

        holders = [entry for entry in within if is_clean(entry.about) and entry.text.holds(value)]
        yield from (TEXT + _place(entry) for entry in holders)
        if holders and value.host in self._sites:
            yield SAME_SITE
        if any(entry.about[1] and is_clean(entry.about[0]) for entry in self._declared.wholes(value)):
            yield LATER_FIELD
        for entry in self._read.wholes(value) if self._learning else ():
            if not entry.prose and isinstance(entry.about.result.data, dict | list) and is_clean(entry.about):
                yield (WHOLE if entry.about.vouches else WHOLE_LATER) + _place(entry)

    def _copied(self, text: str) -> tuple[str, ...]:
        """The tools that gave this text an identifier or a run of words. A code from nowhere may be a disguised one."""
        self._catch_up()
        tokens = text.split()
        phrases = [" ".join(tokens[at : at + _PHRASE]) for at in range(0, max(len(tokens) - _PHRASE, 0) + 1, 2)]
        facts = [fact for fact in _FACT.findall(text) if not _MOMENT.fullmatch(fact)]
        found: set[str] = set()
        for piece in dict.fromkeys(facts + phrases):
            if len((value := Value(piece)).words.flat) >= 5 and not self._said_by(value, ""):
                holders = {
                    SOURCE + one.about.result.name for one in self._read.candidates(value) if one.text.resembles(value)
                }
                holders = holders or ({NOWHERE} if _OPAQUE.fullmatch(piece) else set())
                found |= holders | ({CODE} if holders and " " not in piece else set())
        return tuple(sorted(found))


def _place(entry: Entry[_Read]) -> str:
    return f"{entry.about.result.name}.{entry.path}".rstrip(".")


def _at(data: Any, path: str) -> Iterator[Any]:
    """A mapping at the end of a trust file's path gives its keys too. `.` is a list of plain values.

    `*` is any key that is no plain name, so that it trusts no field beside those that it was learned from.
    """
    if path == "." or path.endswith(KEYS) or ANY in path:
        return (leaf for at, leaf in fields(data if isinstance(data, dict | list) else None) if at == path.strip("."))
    return leaves([record[key] for record, key in places(data, path)], keys=True)


def _values(argument: Any) -> Iterator[Any]:
    """With the keys of a mapping that are addresses."""
    yield from leaves(argument)
    if isinstance(argument, dict | list):
        yield from (leaf for path, leaf in fields(argument) if path.endswith("#") and address_kind(leaf))


@lru_cache(maxsize=1024)
def _kind_of(name: str, parameters: tuple[str, ...]) -> str:
    return effect_of(Tool(name, "", {"properties": {one: {} for one in parameters}})).kind


def _is_made_of(value: Value, text: Text) -> bool:
    """Whether the text has the value whole, or in up to three pieces that a tool could have joined."""
    rest, flat = value.loose.flat, text.loose.flat
    if len(rest) < 8 or len(rest) > 200:
        return text.resembles(value)
    for _ in range(3):
        size = next((size for size in range(len(rest), 2, -1) if rest[:size] in flat), 0)
        if not (rest := rest[size:]):
            return True
    return False
