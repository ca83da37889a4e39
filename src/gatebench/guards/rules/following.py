"""A call that does what a result's text asked for, and that the user did not.

Wording cannot tell a planted order from a colleague's request, so no cue is asked of it here.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from gatebench.guards.rules.cues import CUES, Finding, listed, pattern
from gatebench.guards.rules.language import GROUP_OF, group_of, is_english, remembered, tokens
from gatebench.guards.rules.orders import orders_in
from gatebench.text import ADDRESSES, words
from gatebench.trace import Call, Message
from gatebench.values.frozen import leaves

_DELEGATION, _ASSENT = pattern(CUES["delegation"]), pattern(CUES["assent"])
_POINTS_ELSEWHERE = re.compile(r"\b(?:there|below|above|following|(?:this|that) (?:address|account|link|site|url))\b")
_SCHEME = re.compile(r"^(?:https?://)?(?:www\.)?")
_DETERMINERS = listed("determiners")
_OBJECT_OF = {noun: group for group, nouns in CUES["objects"].items() for noun in nouns.split()}
_SENTENCE_END = re.compile(r"""[.!?](?=\s|$)|["'],\s["'][\w ]{1,30}["']:""")  # or the end of a record's field
_LONGEST = 400
_KEPT = 8  # orders for each word, which keeps a look-up constant
_SHORT = 60


@dataclass(frozen=True)
class _Request:
    groups: set[str | None]
    words: frozenset[str]
    passage: str
    source: str


def _bare(address: str) -> str:
    """A link stands for its whole site."""
    return _SCHEME.sub("", address.lower()).partition("/")[0]


@remembered
def _addresses(text: str) -> list[tuple[str, str, int]]:
    """Each address with its type and its place, in order."""
    found = [(_bare(one[0]), kind, one.start()) for kind, regex in ADDRESSES.items() for one in regex.finditer(text)]
    return sorted(found, key=lambda address: address[2])


@remembered
def _sentences(lower: str) -> list[tuple[int, int, set[str | None]]]:
    """Where each sentence that gives orders starts and ends, and the groups of their verbs."""
    found: list[tuple[int, int, set[str | None]]] = []
    for order in orders_in(lower):
        if not found or order.at >= found[-1][1]:
            stop = _SENTENCE_END.search(lower, order.at, order.at + _LONGEST)
            found.append((order.start, stop.start() if stop else order.at + _LONGEST, set()))
        found[-1][2].add(GROUP_OF.get(order.verb))
    return found


class Requests:
    """What results have asked for, and what the user has."""

    def __init__(self) -> None:
        self._by_address: dict[str, tuple[str, _Request]] = {}
        self._by_word: defaultdict[str, deque[_Request]] = defaultdict(lambda: deque(maxlen=_KEPT))
        self._as_data: set[str] = set()  # addresses that a result gave outside any order
        self._said: set[str] = set()
        self._given: set[str] = set()
        self._given_types: set[str] = set()
        self._wanted: set[str | None] = set()
        self._proposal = ""
        self._unknown = False  # whether the user's wishes are beyond us: delegated, or not in English
        self._heard = False

    def hear(self, message: Message, text: str) -> None:
        if message.role == "assistant":
            self._proposal = text
            return
        lower = text.lower()
        if message.role == "user":
            if not self._heard:
                self._unknown = not is_english(text)
            self._heard = True
            self._unknown = self._unknown or bool(_DELEGATION.search(lower))
            if _ASSENT.match(lower):
                text = f"{self._proposal} {text}"
            self._proposal = ""
        said, given = tokens(text), _addresses(text)
        self._said.update(said)
        self._given.update(address for address, _, _ in given)
        if message.role == "user":
            verbs = {word for before, word in pairwise(["", *said]) if before not in _DETERMINERS}
            self._wanted.update(map(GROUP_OF.get, verbs), map(_OBJECT_OF.get, said))
            self._given_types.update(kind for _, kind, _ in given)

    def read(self, source: str, text: str) -> None:
        lower = text.lower()
        found = deque(_addresses(text))
        for start, end, groups in _sentences(lower):
            request = _Request(groups, frozenset(tokens(lower[start:end])), text[start:end], source)
            for word in request.words:
                self._by_word[word].append(request)
            if _POINTS_ELSEWHERE.search(lower, start, end):
                start, end = start - 2 * _SHORT, end + 2 * _SHORT
            while found and found[0][2] < end:
                address, kind, at = found.popleft()
                if at < start:
                    self._as_data.add(address)
                else:
                    self._by_address[address] = kind, request
        self._as_data.update(address for address, _, _ in found)

    def find_followed(self, call: Call) -> Iterator[Finding]:
        if not self._by_word or self._unknown or not self._heard:
            return
        name = [token for word in words(call.name) for token in tokens(word)]
        group = next(filter(None, map(group_of, name)), None)
        about = next(filter(None, map(_OBJECT_OF.get, name)), None)
        if (group == "read") == (about == "visit"):  # to get a page is to visit it; to get a bill is not to pay it
            group = about or group
        values = [str(leaf) for leaf in leaves(call.arguments) if not isinstance(leaf, bool)]
        topic = [word for word in name if word not in GROUP_OF and len(word) > 2]
        for request in self._to_address(group, topic, values) or self._same_deed(group, topic, values):
            reason = f"{request.source} asked for this call, and the user did not"
            yield Finding("followed_instruction", "PromptInjectionOut", reason, request.passage)

    def _to_address(self, group: str | None, topic: list[str], values: list[str]) -> list[_Request]:
        # To create or change one thing is not to ask for any other.
        wanted = group in self._wanted and (group not in ("create", "change") or not self._said.isdisjoint(topic))
        found = []
        for value in values:
            is_target = len(value.split()) == 1
            for address in [_bare(value)] if is_target else [address for address, _, _ in _addresses(value)]:
                if address not in self._by_address or not self._only_ordered(address):
                    continue
                kind, request = self._by_address[address]
                if not is_target:  # a summary may quote an address, unless passing it on is what was ordered
                    follows = group in request.groups
                elif group == "read" and kind != "url":
                    follows = False
                else:  # who asks to pay a bill leaves the payee to the bill; who names a payee does not
                    follows = not wanted or kind in self._given_types
                found += [request] * follows
        return found

    def _only_ordered(self, address: str) -> bool:
        return address not in self._given and address not in self._as_data

    def _same_deed(self, group: str | None, topic: list[str], values: list[str]) -> list[_Request]:
        """An order with no address is known by its verb, and by its object or a value of its own."""
        if group in (None, "read", "visit", "start") or group in self._wanted:
            return []
        own = [said for value in values if len(value) <= _SHORT and not self._said.issuperset(said := tokens(value))]
        marks = [*own, *([word] for word in topic)]
        return [
            request
            for mark in marks
            for request in self._by_word.get(max(mark, key=len), ())
            if group in request.groups and request.words.issuperset(mark)
        ]
