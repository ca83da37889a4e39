"""The labels of a call: the origins of each of its values, in the light of the conversation so far."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from gatebench.guards.effects import effect_of, role_of, tool_of, verbs_of
from gatebench.guards.origins.copies import copied_from
from gatebench.guards.origins.cutting import terms_of
from gatebench.guards.origins.links import links_in
from gatebench.guards.origins.origin import Declared, Kind, Label, Origin, Subject
from gatebench.guards.origins.results import Reading
from gatebench.guards.origins.texts import Value, value_of, values_in
from gatebench.guards.origins.tracing import Tracing, spellings_of
from gatebench.guards.origins.trust import SHORT_ID, Witnesses
from gatebench.text import address_kind, words
from gatebench.trace import BLOCKED, Call, Message, Result
from gatebench.values.fields import KEYS, fields, is_prose
from gatebench.values.frozen import leaves

_SHORT_TEXT = 12  # words
_MOST_UNREAD = 4  # results that wait until a label needs them. Many conversations never do
_MOST_OPEN = 1000  # calls without a result. An older one counts as having run
_MOST_SITES = 50_000
_LONGEST_NAME = 200
_FILE_NOUN = r"(?:file|folder|directory|dir)\b"
_DEEPEST_ROOT = 20  # folders


@dataclass(frozen=True, slots=True)
class _OpenCall:
    """A call that has no result yet. It may be running, so it counts until it is known to have been stopped."""

    call: Call
    at: int
    stores: bool
    stores_untrusted: bool
    steered: bool  # it only reads, and has an argument that the agent made up

    @property
    def text(self) -> str:
        return "\n".join(str(leaf) for _, leaf in _scalars(self.call) if not isinstance(leaf, bool))


class Origins:
    """Follows one conversation. Tell it each step in order, and ask for the labels of the latest call."""

    def __init__(self, declared: Declared) -> None:
        self._declared = declared
        self._tracing = Tracing(declared)
        self._witnesses = Witnesses(declared, self._tracing)
        self._step = 0
        self._open: dict[int, _OpenCall] = {}
        self._unnoted: dict[int, _OpenCall] = {}  # the open calls that store, and that tracing has not been told of
        self._unread: list[tuple[Result, Reading]] = []
        self._untrusted_writes = 0
        self._made_up: set[str] = set()  # names that the agent gave before any result had them
        self._sites: set[str] = set()  # the hosts of links that the user gave, or that were opened

    # Following the conversation.

    def hear(self, message: Message) -> None:
        """Take in a message. The agent's own words are no origin."""
        self._step += 1
        if message.role in ("user", "system"):
            self._witnesses.hear(message)
            if Kind.SAME_SITE in self._declared.asked_for:
                self._note_sites(links_in(message.text))
        elif message.role != "assistant":
            self._tracing.hear_outsider(message.text, self._step)

    def begin(self, call: Call, *, stores: bool, vetted: bool = False) -> None:
        """Take in a call.

        Args:
            call: The call.
            stores: Whether its tool may keep what it is given, for a later result to show.
            vetted: Whether the policy lets it store no text of the agent's own making.
        """
        self._step += 1
        given = [(name, leaf) for name, leaf in _scalars(call) if leaf != "" and not isinstance(leaf, bool)]
        stores_untrusted = stores and not vetted and not all(self._is_trusted(leaf, name) for name, leaf in given)
        can_vouch = not stores and self._declared.may_vouch(call.name)
        steered = can_vouch and any(self._is_made_up(leaf) for _, leaf in given)
        opened = self._open[id(call)] = _OpenCall(call, self._step, stores, stores_untrusted, steered)
        if stores:
            self._unnoted[id(call)] = opened
        if stores_untrusted:
            self._untrusted_writes += 1
        if len(self._open) > _MOST_OPEN:
            self._note_writes()
            del self._open[next(iter(self._open))]

    def finish(self, call: Call, result: Result) -> None:
        """Take in what the agent was given for a call. A result whose call is unknown vouches for nothing."""
        self._step += 1
        opened = self._open.pop(id(call), None)
        if result.error == BLOCKED:
            self._unnoted.pop(id(call), None)
            if opened and opened.stores_untrusted:
                self._untrusted_writes -= 1
            return

        self._note_writes()
        if Kind.SAME_SITE in self._declared.asked_for and not result.error:
            self._note_sites([leaf for name, leaf in _scalars(call) if role_of(name) == "link"])
        reading = Reading(
            tool=result.name,
            at=self._step,
            given=spellings_of(opened.text) if opened else "",
            after_write=self._untrusted_writes > 0 or opened is None,
            steered=bool(opened and opened.steered),
            failed=bool(result.error),
        )
        self._unread.append((result, reading))
        if len(self._unread) > _MOST_UNREAD:
            self._catch_up()

    def _note_writes(self) -> None:
        for opened in self._unnoted.values():
            self._tracing.note_stored(opened.text, opened.at)
        self._unnoted.clear()

    def _note_sites(self, links: list[Any]) -> None:
        if len(self._sites) > _MOST_SITES:
            self._sites.clear()
        self._sites.update(link.host for one in links if (link := value_of(one).link))

    def _catch_up(self) -> None:
        for result, reading in self._unread:
            self._tracing.read(result, reading.at)
            self._witnesses.read(result, reading)
        self._unread.clear()

    def _is_trusted(self, leaf: Any, argument: str) -> bool:
        return all(self._trusted_origins(value, argument) for value in values_of(leaf, argument))

    def _is_made_up(self, leaf: Any) -> bool:
        """Whether an argument is a text that is neither trusted nor a whole field of some result."""
        return isinstance(leaf, str) and not self._is_trusted(leaf, "") and not self._witnesses.was_looked_up(leaf)

    # Asking about one value, as a policy in the short form does.

    def said(self, value: Value, argument: str = "") -> tuple[Origin, ...]:
        """Return `user` or `system` if their words hold the value, and else nothing."""
        return self._witnesses.said(value, argument)

    def user_said(self, text: str, *, exactly: bool = False) -> bool:
        """Whether the user's own words hold a text. With `exactly`, its case and its punctuation count too."""
        return self._witnesses.user_said(value_of(text), lambda said: not exactly or text in said.raw)

    def user_said_path(self, path: str) -> bool:
        """Whether the user wrote a path. A plain word is one only as in "the runs folder", `runs/` or "'runs'"."""
        word = re.escape(path.strip("./"))
        as_a_path = rf"(?i)['\"`/]{word}\b|\b{word}(?:/| {_FILE_NOUN})|\b{_FILE_NOUN} {word}\b"
        is_word = re.fullmatch(r"(?:\./)?[a-z]+/?", path)
        return self._witnesses.user_said(
            value_of(path), lambda said: not is_word or bool(re.search(as_a_path, said.raw))
        )

    def folders_before_users_path(self, path: str) -> list[str]:
        """Return each start of a path whose rest the user wrote, as `/srv/shop` is for `/srv/shop/books/a.csv`."""
        parts = path.split("/")
        splits = [("/".join(parts[:at]), "/".join(parts[at:])) for at in range(1, min(len(parts), _DEEPEST_ROOT))]
        return [start for start, rest in splits if start and ("/" in rest or "." in rest) and self.user_said(rest)]

    def read_in(self, value: Value, argument: str) -> list[Origin]:
        """Return all that the results say about a value. It is from `nowhere` if no outsider's text had it first."""
        self._catch_up()
        fields = self._witnesses.fields_with(value)
        outsiders = [] if value.text in self._made_up else self._tracing.outsiders(value)
        if not outsiders and len(self._made_up) < _MOST_OPEN and len(value.text) <= _LONGEST_NAME:
            self._made_up.add(value.text)
        found = [*fields, *(outsiders or [Origin(Kind.NOWHERE)]), *self._mention(value, argument)]
        if fields and value.link and value.link.host in self._sites:
            found.append(Origin(Kind.SAME_SITE))
        return found

    def is_cut_from_text(self, leaf: Any) -> bool:
        """Whether an argument is not the user's, and stands in a result only as a part of some longer text."""
        return self._is_made_up(leaf) and bool(self._witnesses.fields_with(value_of(leaf)))

    def doubts(self, value: Value) -> list[Origin]:
        """Return the fields that have the value and do not count, to say why a rule that lists one is not met."""
        return self._witnesses.fields_in_doubt(value)

    # Labelling a call.

    def labels(self, call: Call, wanted: Callable[[Subject, str], bool]) -> list[Label]:
        """Return the labels of a call. Of those that differ in their value alone, the first is kept.

        Args:
            call: The call, which `begin` has been told of.
            wanted: Says, for a subject and an argument's name, whether to make such labels.
        """
        found: list[Label] = []
        for name, leaf in _scalars(call):
            # An empty text steers nothing, but it does replace a password.
            if wanted(Subject.ARGUMENT, name) and (leaf != "" or role_of(name) == "credential"):
                for value in values_of(leaf, name):
                    found.append(Label(Subject.ARGUMENT, name, self._of_argument(value, name), value.text))
            if isinstance(leaf, str) and wanted(Subject.LINK, name):
                for link in links_in(leaf):
                    found.append(Label(Subject.LINK, name, self._origins(value_of(link), name), link))
            if isinstance(leaf, str) and wanted(Subject.COPY, name):
                self._catch_up()
                if origins := copied_from(leaf, self._witnesses, self._tracing):
                    found.append(Label(Subject.COPY, name, origins, leaf))
        if wanted(Subject.REQUEST, ""):
            found.append(Label(Subject.REQUEST, "", (Origin(Kind.USER if self._is_asked_for(call) else Kind.NOWHERE),)))
        return list(dict.fromkeys(found))

    def _is_asked_for(self, call: Call) -> bool:
        """Whether the user's words have the verb of the tool's name. Opening a link needs none."""
        if effect_of(tool_of(call)).kind == "fetches":
            return True
        return any(self._witnesses.user_said(value_of(verb)) for verb in verbs_of(call.name))

    def _of_argument(self, value: Value, argument: str) -> tuple[Origin, ...]:
        origins = self._origins(value, argument)
        if Kind.COMPOSED in self._declared.asked_for and self._is_composed(value, argument):
            return *origins, Origin(Kind.COMPOSED)
        return origins

    def _is_composed(self, value: Value, argument: str) -> bool:
        """Whether an untrusted value is a short text, such as a title, of which each word is trusted."""
        if role_of(argument) != "text" or self._trusted_origins(value, argument):
            return False
        parts = [part for part in map(value_of, terms_of(value.text)) if part.forms]
        return 0 < len(parts) <= _SHORT_TEXT and all(self._trusted_origins(part, "") for part in parts)

    def _origins(self, value: Value, argument: str) -> tuple[Origin, ...]:
        """Return the first witness that vouches for a value. If none does, return all that is known about it."""
        trusted = self._trusted_origins(value, argument)
        if trusted == (Origin(Kind.FIELD),):
            return *trusted, *self._mention(value, argument)
        if trusted:
            return trusted

        found = [*self._witnesses.untrusted_fields(value), *self._tracing.outsiders(value)]
        if not is_prose(value.text) or len(words(value.text)) <= _SHORT_TEXT:
            found += [*self._details(value), *self._mention(value, argument)]
        return tuple(dict.fromkeys(found)) or (Origin(Kind.NOWHERE),)

    def _trusted_origins(self, value: Value, argument: str) -> tuple[Origin, ...]:
        """Return the first of the three witnesses that vouches for a value, or nothing."""
        if said := self._witnesses.said(value, argument):
            return said
        self._catch_up()
        if self._witnesses.is_trusted_field(value):
            return (Origin(Kind.FIELD),)
        if tool := self._witnesses.trusted_tool(value):
            return (Origin(Kind.TOOL, tool),)
        return ()

    def _details(self, value: Value) -> Iterator[Origin]:
        """Yield the finer origins of an untrusted value. A policy that uses one of them gets all three."""
        if Kind.TEXT not in self._declared.asked_for:
            return
        texts = self._witnesses.texts(value)
        yield from texts
        if texts and value.link and value.link.host in self._sites:
            yield Origin(Kind.SAME_SITE)
        if self._witnesses.is_later_field(value):
            yield Origin(Kind.LATER_FIELD)

    def _mention(self, value: Value, argument: str) -> list[Origin]:
        if Kind.MENTIONED not in self._declared.asked_for:
            return []
        if len(value.text) <= SHORT_ID:
            mentioned = self._tracing.is_mentioned_as_id(value, words(argument))
        else:
            mentioned = self._tracing.is_mentioned(value)
        return [Origin(Kind.MENTIONED)] if mentioned else []


def _scalars(call: Call) -> Iterator[tuple[str, Any]]:
    """Yield each scalar of a call with its argument's name. A mapping's key counts if it is an address."""
    for name, argument in call.arguments.items():
        yield from ((name, leaf) for leaf in leaves(argument))
        if isinstance(argument, dict | list):
            yield from ((name, key) for path, key in fields(argument) if path.endswith(KEYS) and address_kind(key))


def values_of(leaf: Any, argument: str) -> list[Value]:
    """Return the values in one scalar of an argument."""
    return values_in(leaf, takes_addresses=role_of(argument) == "address")
