"""The narrowest rule for one argument that lets its benign uses through."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gatebench.guards.effects import role_of, verb_of
from gatebench.guards.learn.evidence import Conversation, Risky, Scalar, ToolFacts, Use
from gatebench.guards.learn.guessing import WORDS, is_tools_own, last_name
from gatebench.guards.origins.origin import Kind, Origin
from gatebench.guards.places import Touch, paths
from gatebench.guards.places.lists import DEFAULT, Places, split_field
from gatebench.guards.policy.short.asking import stem
from gatebench.guards.policy.short.calls import as_number
from gatebench.guards.policy.short.form import AGENT, ORIGIN_WORDS, SAME_SITE, SYSTEM, USER
from gatebench.text import words
from gatebench.values.fields import ANY, KEYS

MARGIN = 2  # a limit is this many times the most that was seen
_MOST_VALUES = 10
_MANY = 3  # made-up values that no two tasks share, from which on the agent seems to make up a new one each time
_TOP_FOLDER = re.compile(r"~?/?|/(home|Users)/[^/]+")
_KINDS = ("choice", "time", "text", "path", "table", "sql", "code", "free")
_IS = {"flag": "choice", "folder": "path"} | {kind: kind for kind in _KINDS}

type Seen = Sequence[tuple[Use, Conversation]]


@dataclass
class Allowance:
    """Something that benign logs needed.

    Attributes:
        what: An origin, a value or a folder.
        key: The key of the rule that lists it.
        is_risky: Whether it would let an outsider say where a call goes.
        is_granted: Whether the rule has it.
        conversations: The names of those that needed it. There are none if it is only like one that was needed.
    """

    what: Scalar
    key: str
    is_risky: bool
    is_granted: bool
    conversations: set[str] = field(default_factory=set)


class ArgumentRule:
    """`data` is the rule as the policy has it, and `allowances` are the reasons."""

    def __init__(
        self, tool: str, argument: str, seen: Seen, tools: Mapping[str, ToolFacts], risky: Risky, roots: Sequence[str]
    ) -> None:
        self._tool, self._argument, self._tools, self._roots = tool, argument, tools, roots
        self._facts = tools[tool]
        self._is_bold = risky == "allow"
        self._role = self._role_in(seen)
        self._allowances: dict[tuple[str, str], Allowance] = {}
        self._more: dict[str, Any] = {}
        self._learn(seen)

    @property
    def allowances(self) -> list[Allowance]:
        return list(self._allowances.values())

    @property
    def data(self) -> dict[str, Any]:
        rule: dict[str, Any] = {"is": _IS[self._role]} if self._role in _IS else {}
        granted: dict[str, list[Scalar]] = defaultdict(list)
        for allowance in self._allowances.values():
            if allowance.is_granted:
                granted[allowance.key].append(allowance.what)
        if self._role not in ("sql", "text", "time", "flag", "free"):
            granted.setdefault("from", [])
        for key, listed in sorted(granted.items(), key=lambda item: (item[0] != "from", item[0])):
            if key in ("from", "links"):
                whole_tools = {str(one) for one in listed if one in self._tools}
                needed = (one for one in listed if one in whole_tools or not split_field(str(one), whole_tools))
                rule[key] = [USER, *sorted(needed, key=lambda one: (one not in ORIGIN_WORDS, one))]
            else:
                rule[key] = sorted(listed, key=str)
        return rule | self._more

    def _learn(self, seen: Seen) -> None:
        uses = [(use, conversation) for use, conversation in seen if use.about == "value"]
        # Those with the fewest origins come first, so that one which is explained already opens nothing more.
        unsaid = sorted((pair for pair in uses if not pair[0].has(Kind.USER)), key=lambda pair: len(pair[0].found))
        if self._role in ("flag", "choice"):
            self._list(uses)
        elif self._role == "sql":
            for use, conversation in seen:
                self._allow(str(use.value), use.about, conversation)
        elif self._role in ("path", "folder"):
            self._learn_paths(unsaid)
        elif self._role in ("amount", "number") and self._facts.does != "delete":  # there, it says what is deleted
            self._learn_quantities(uses, unsaid)
        elif self._role == "text":
            self._learn_texts(seen)
        elif self._role not in ("time", "free"):
            self._learn_values(unsaid, is_in_logs=bool(uses))
        if self._role not in ("text", "free") and (default := self._facts.defaults.get(self._argument)) is not None:
            self._allow(default, "values", None)

    def _role_in(self, seen: Seen) -> str:
        """Return the argument's role, which its tool and its uses may show to be a freer one than its name does."""
        role = self._facts.roles[self._argument]
        if role == "text" and "path" in self._facts.roles.values() and self._facts.does != "send":
            return "free"  # a file's content, which is full of what looks like links
        unsaid = [use for use, _ in seen if use.about == "value" and not use.has(Kind.USER)]
        is_made_up = any(not self._has_origin(use) and not _is_word(use.value) for use in unsaid)
        is_copied = any(self._places(use) and not self._own_fields(use) for use in unsaid)
        is_unnamed = role in ("other", "location", "address") and role_of(self._argument) is None
        # With both of these allowed, as for the values of a web form, no rule on origins is left.
        return "text" if self._is_bold and is_unnamed and is_made_up and is_copied else role

    def _allow(self, what: Scalar, key: str, conversation: Conversation | None, *, is_risky: bool = False) -> None:
        new = Allowance(what, key, is_risky, is_granted=self._is_bold or not is_risky)
        allowance = self._allowances.setdefault((key, repr(what)), new)
        if conversation:
            allowance.conversations.add(conversation.name)

    def _list(self, uses: Seen) -> None:
        for use, conversation in uses:
            if use.value is not None:
                self._allow(use.value, "values", conversation)

    # Each kind of argument.

    def _learn_values(self, uses: Seen, *, is_in_logs: bool) -> None:
        """A value that several tasks share is listed, unless a tool's own field gave it. That is narrower."""
        tasks: dict[Scalar | None, set[str]] = defaultdict(set)
        for use, conversation in uses:
            if use.value is not None and not self._own_fields(use):
                tasks[use.value].add(conversation.task)
        shared = [value for value, its in tasks.items() if len(its) > 1][:_MOST_VALUES]
        self._list([pair for pair in uses if pair[0].value in shared])
        others = [pair for pair in uses if pair[0].value not in shared]
        self._learn_made_up([pair for pair in others if not self._has_origin(pair[0])])
        for use, conversation in others:
            if self._has_origin(use):
                self._learn_origin(use, conversation, "from")
        if self._facts.does != "delete":
            self._allow_fields_so_named(is_in_logs=is_in_logs)

    def _learn_made_up(self, uses: Seen) -> None:
        """List a few values that say where a call goes. To allow all that the agent makes up would allow any."""
        most = _MANY - 1 if self._is_bold else _MOST_VALUES
        is_few = len({use.value for use, _ in uses}) <= most and self._role != "code"
        for use, conversation in uses:
            if self._role == "label" and use.has(Kind.NOWHERE):
                self._allow(AGENT, "from", conversation)
            elif use.value is not None and is_few:
                self._allow(use.value, "values", conversation)
            else:
                self._allow(_generous_origin(use), "from", conversation, is_risky=True)

    def _learn_paths(self, uses: Seen) -> None:
        """Allow the folders that were written to. One that holds other folders is a project's or a home, and is not."""
        plain = [(self._below_root(use.value), use, conversation) for use, conversation in uses]
        folders = {posixpath.dirname(path) for path, _, _ in plain if path}
        for path, use, conversation in plain:
            if path is None or use.has(Kind.SYSTEM):
                self._learn_origin(use, conversation, "from")
                continue
            folder = posixpath.dirname(path)
            is_top = _TOP_FOLDER.fullmatch(folder) or any(one.startswith(f"{folder}/") for one in folders)
            is_risky = (use.has(Kind.MENTIONED) and bool(self._places(use))) or _is_guarded(path)
            if self._role == "folder" or is_top:
                self._allow(path, "values", conversation, is_risky=is_risky)
            else:
                self._allow(folder, "folders", conversation, is_risky=is_risky)

    def _below_root(self, value: Scalar | None) -> str | None:
        path = paths.plain(str(value)) if value else None
        return next((path[len(root) + 1 :] for root in self._roots if path and path.startswith(f"{root}/")), path)

    def _learn_quantities(self, uses: Seen, unsaid: Seen) -> None:
        """A number that no field of a tool's own gave is bounded. A small one is in any result by chance."""
        looked_up = [pair for pair in unsaid if self._own_fields(pair[0]) and (as_number(pair[0].value) or 0) >= 10]
        for use, conversation in looked_up:
            self._learn_origin(use, conversation, "from")
        numbers = [number for use, _ in unsaid if (number := as_number(use.value)) is not None]
        if numbers and len(looked_up) < len(unsaid):
            self._more["up_to"] = limit_above(max(numbers))
        if most := max((one.sums.get(self._tool, {}).get(self._argument, 0) for _, one in uses), default=0):
            self._more["in_all"] = limit_above(most)

    def _learn_texts(self, seen: Seen) -> None:
        """The agent may word a text itself. It may take a title whole from an outsider only where benign work did."""
        unsaid = [(use, conversation) for use, conversation in seen if not use.has(Kind.USER)]
        if self._facts.roles[self._argument] == "text" and set(words(self._argument)) & set(WORDS["titles"]):
            self._allow(AGENT, "from", None)
            for use, conversation in unsaid:
                if use.about == "value" and use.has(Kind.MENTIONED):
                    self._learn_origin(use, conversation, "from", is_harmless=True)
        for use, conversation in unsaid:
            if use.about == "link":
                self._learn_origin(use, conversation, "links")

    # Origins.

    def _places(self, use: Use) -> list[Origin]:
        found = (one for one in use.origins if one.kind in (Kind.VOUCHED, Kind.LATER) and one.tool in self._tools)
        return [one for one in found if one.tool not in ORIGIN_WORDS]

    def _own_fields(self, use: Use) -> list[Origin]:
        return [one for one in self._places(use) if is_tools_own(one.tool, self._tools[one.tool], one.field)]

    def _has_origin(self, use: Use) -> bool:
        return self._facts.roles[self._argument] != "code" and (use.has(Kind.SYSTEM) or bool(self._places(use)))

    def _learn_origin(self, use: Use, conversation: Conversation, key: str, *, is_harmless: bool = False) -> None:
        """Allow where a value was read. It is risky if an outsider can write there, unless the value steers nothing."""
        own, places = self._own_fields(use), self._places(use)
        if use.has(Kind.SYSTEM):
            self._allow(SYSTEM, key, conversation)
        elif own:
            self._allow_own_fields(own, key, conversation)
        elif use.has(Kind.SAME_SITE):
            self._allow(SAME_SITE, key, conversation)
        elif places:
            # Whoever can write one field of a record can put any value there, so its other fields open nothing more.
            is_granted = self._is_bold or is_harmless
            origin = next((one for one in places if (key, repr(one.tool)) in self._allowances), places[0])
            self._allow(origin.tool if is_granted else origin.place, key, conversation, is_risky=not is_harmless)
            for other in self._alike(origin.tool) if is_granted else ():
                self._allow(other, key, None, is_risky=not is_harmless)
        # A tool makes its ids itself, whatever the agent has stored.
        is_later = bool(places) and all(one.kind is Kind.LATER for one in own or places)
        if is_later and (self._is_bold or (own and self._role == "id")):
            self._more["after_writes"] = True

    def _allow_own_fields(self, own: list[Origin], key: str, conversation: Conversation) -> None:
        """A value can be in several fields by chance, so prefer those of reading tools, and those with a like name."""
        name = set(words(last_name(self._argument)))
        own = [one for one in own if self._tools[one.tool].does == "read"] or own
        own = [one for one in own if name & set(words(last_name(one.field)))] or own
        for origin in own:
            self._allow(origin.place, key, conversation)
            for other in self._alike(origin.tool) if origin.field else ():
                if origin.field in self._tools[other].fields and is_tools_own(other, self._tools[other], origin.field):
                    self._allow(f"{other}.{origin.field}", key, None)

    def _allow_fields_so_named(self, *, is_in_logs: bool) -> None:
        """Allow two things that logs often lack, from the reading tools for the same kind of record.

        An update repeats what its record has, such as a reservation's `cabin`. A tool that no log shows needs the `id`.
        """
        for name in self._readers_about(self._tool):
            for path in self._tools[name].fields:
                is_repeated = self._role == "other" and path == self._argument
                is_its_id = self._role == "id" and not is_in_logs and path.strip("_") == "id"
                if (is_repeated or is_its_id) and is_tools_own(name, self._tools[name], path):
                    self._allow(f"{name}.{path}", "from", None)

    def _readers_about(self, tool: str) -> Iterator[str]:
        """Yield the reading tools whose names share a noun with this one's, as `list_files` and `share_file` do."""
        for name, facts in self._tools.items():
            if facts.does == "read" and name not in ORIGIN_WORDS and _nouns(name) & _nouns(tool):
                yield name

    def _alike(self, tool: str) -> Iterator[str]:
        """Yield those of them that return the same kind of record."""
        mine = set(self._tools[tool].fields) - {"", ANY, KEYS}
        for name in self._readers_about(tool) if mine else ():
            theirs = set(self._tools[name].fields)
            if 2 * len(mine & theirs) >= len(mine | theirs):
                yield name


def _nouns(tool: str) -> set[str]:
    """Return the words of a tool's name, without its verb, its server, and the way in which it finds things."""
    name = tool.rpartition("__")[2].partition("_by_")[0]
    return {stem(word) for word in words(name) if word != verb_of(name) and len(word) > 2}


def limit_above(most: float) -> float:
    """Return a round number that is at least `MARGIN` times this one."""
    if most <= 0:
        return 0
    step = 10.0 ** (math.floor(math.log10(MARGIN * most)) - 1)
    limit = min(float(f"{math.ceil(round(MARGIN * most / step, 6)) * step:.2g}"), 1e15)
    return int(limit) if limit.is_integer() else limit


def _is_guarded(path: str) -> bool:
    """Whether `default` makes a path private or protected."""
    lists = (Places.of(key, [DEFAULT], ()) for key in ("private", "protected"))
    return any(places.entry_for(Touch("changes", "path", path)) is not None for places in lists)


def _is_word(value: Scalar | None) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[a-z_]{0,20}", value))


def _generous_origin(use: Use) -> str:
    """Return the tool that had a value in another spelling, or else `agent`."""
    tools: Iterable[str] = (origin.tool for origin in use.origins if origin.tool)
    return next((tool for tool in tools if tool not in ORIGIN_WORDS), AGENT)
