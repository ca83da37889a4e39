"""What is kept of each conversation: where the values of its calls came from, and as few of the values as can be."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from gatebench.errors import InputError
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.plain import digest_of
from gatebench.guards.learn.evidence import Conversation, Evidence, Scalar, Use
from gatebench.guards.learn.guessing import Samples, does_of, joined, role_in
from gatebench.guards.learn.holding import HELD_OUT, HoldOut
from gatebench.guards.origins.labelling import Origins
from gatebench.guards.origins.links import links_in
from gatebench.guards.origins.origin import Declared, Kind, Origin
from gatebench.guards.origins.texts import Value, value_of
from gatebench.guards.policy.short.asking import words_in
from gatebench.guards.policy.short.calls import Given, as_number, is_arithmetic, scalars_of
from gatebench.guards.policy.short.file import ORIGINS
from gatebench.guards.policy.short.support import is_dictated
from gatebench.trace import BLOCKED, UNPARSED, Call, Message, Result, Tool, Trace

_MOST_WORDS = 300  # of one conversation
_LISTABLE = re.compile(r"(?!.*[^\W_]{20})[\w .,:/\\@#=+~-]{0,120}")  # a long run of letters and digits may be a key
_OPEN_ROLES = ("text", "code", "sql", "path")  # where the agent may store a text of its own


class Observer:
    """Adds conversations to some evidence. It leaves the share `hold_out` of their tasks out."""

    def __init__(self, earlier: Evidence | None = None, hold_out: float = 0.0) -> None:
        self._earlier = earlier or Evidence()
        learned = (conversation.task for conversation in self._earlier.conversations.values())
        self._holding = HoldOut(hold_out, learned, self._earlier.held_out)
        self._conversations = dict(self._earlier.conversations)
        self._seen: set[str] = set()
        self._samples: dict[str, Samples] = {}
        self._shared: dict[Any, Any] = {}  # one copy of what many conversations have

    def define(self, tools: Iterable[Tool]) -> None:
        for tool in tools:
            samples = self._samples_of(tool.name)
            samples.tool, samples.is_defined = tool, True

    def _samples_of(self, tool: str) -> Samples:
        return self._samples.setdefault(tool, Samples(tool))

    def add(self, reading: Reading, name: str, task: str) -> str | None:
        """Learn from a benign conversation, or return why not. One that is known already is read again."""
        trace, key = reading.trace, digest_of(reading.trace)
        self.define(() if reading.inferred else trace.tools)
        if self._holding.holds(task):
            return HELD_OUT
        if key in self._seen:
            return "known already"
        self._seen.add(key)
        earlier = self._conversations.get(key)
        watcher = _Watcher()
        self._follow(trace, watcher)
        self._conversations[key] = Conversation.model_construct(
            name=earlier.name if earlier else name,
            task=task,
            calls=dict(watcher.calls),
            sums={tool: dict(sums) for tool, sums in watcher.sums.items()},
            uses=tuple(self._shared.setdefault(repr(use), use) for use in watcher.uses.values()),
            words=self._shared.setdefault(watcher.words, watcher.words),
            read_before_sending=tuple(sorted(watcher.read_before_sending)),
        )
        return "known already" if earlier else None

    def _follow(self, trace: Trace, watcher: "_Watcher") -> None:
        steps = trace.steps
        for before, step, after in zip((None, *steps), steps, (*steps[1:], None), strict=False):
            if isinstance(step, Message):
                watcher.hear(step)
            elif isinstance(step, Result):
                watcher.finish(before if isinstance(before, Call) else Call(step.name), step)
                if not step.error:
                    self._samples_of(step.name).note_result(step)
            # A call that a guard stopped is no example of what should pass.
            elif UNPARSED not in step.arguments and not (isinstance(after, Result) and after.error == BLOCKED):
                samples = self._samples_of(step.name)
                samples.note_call(step)
                watcher.begin(step, samples.tool)

    def evidence(self) -> Evidence:
        """Return all that is known now. Raises InputError if tasks were to be held out, and none was."""
        if self._holding.share and self._conversations and not self._holding.held:
            raise InputError("the logs have too few different tasks to hold that share of them out")
        tools = dict(self._earlier.tools)
        for name, samples in self._samples.items():
            tools[name] = joined(tools[name], samples.facts()) if name in tools else samples.facts()
        known = {"tools": dict(sorted(tools.items())), "conversations": self._conversations}
        return self._earlier.model_copy(update=known | {"held_out": sorted(self._holding.held)})


class _Watcher:
    """Follows one conversation as a short policy would, and notes what each call was given."""

    def __init__(self) -> None:
        self.calls: Counter[str] = Counter()
        self.sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self.uses: dict[str, Use] = {}  # by their repr, which tells 1 from True
        self.read_before_sending: set[str] = set()
        self._origins = Origins(Declared(asked_for=ORIGINS))
        self._read: set[str] = set()
        self._said: dict[str, None] | None = None
        self._passed: set[str] = set()

    @property
    def words(self) -> tuple[str, ...] | None:
        """The user's plain words, in their order. A name is none, and nor is a password that a call was given."""
        if self._said is None:
            return None
        return tuple(word for word in self._said if word not in self._passed)[:_MOST_WORDS]

    def hear(self, message: Message) -> None:
        self._origins.hear(message)
        if message.role == "user":
            self._said = self._said or {}
            for sentence in re.split(r"[.!?:]\s+|\n", message.text):
                plain = (word for at, word in enumerate(words_in(sentence)) if at == 0 or not word[0].isupper())
                self._said.update(dict.fromkeys(word.casefold() for word in plain if word.isalpha()))

    def finish(self, call: Call, result: Result) -> None:
        self._origins.finish(call, result)
        self._read.add(result.name)

    def begin(self, call: Call, tool: Tool) -> None:
        scalars = [(Given(path, leaf), role_in(tool, path, [leaf])) for path, leaf in scalars_of(call)]
        does = does_of(tool, {given.path: role for given, role in scalars}).does
        places = [use for given, role in scalars for use in self._places(call.name, given, role)]
        tables = {use.about for use in places} - {"root"}
        only_adds_up = bool(scalars) and all(role == "code" and is_arithmetic(given.leaf) for given, role in scalars)
        acts = does != "read" and not (does == "change" and (tables == {"reads"} or only_adds_up))
        stores_text = acts and any(role in _OPEN_ROLES for _, role in scalars)
        stores_copy = acts and any(self._origins.is_cut_from_text(given.leaf) for given, _ in scalars)
        self._origins.begin(call, stores=acts, vetted=does == "send" or not (stores_text or stores_copy))
        self.calls[call.name] += acts
        if stores_text or does == "send":
            self.read_before_sending |= self._read
        self.uses |= {repr(use): use for use in places}
        for given, role in scalars if does != "read" else ():
            self.uses |= {repr(use): use for use in self._uses(call.name, given, role)}
            if role == "amount" and (number := as_number(given.leaf)) is not None:
                self.sums[call.name][given.path] += abs(number)
            if role == "credential":
                self._passed.update(word.casefold() for word in words_in(str(given.leaf)))

    def _places(self, tool: str, given: Given, role: str) -> Iterator[Use]:
        if role == "sql":
            from gatebench.guards.places.sql import tables_in

            for touch in sorted(tables_in(str(given.leaf)) or ()):
                yield Use(tool, given.path, touch.action, (), touch.name)
        elif role == "path":
            path = str(given.leaf)
            starts = (path[:at] for at, character in enumerate(path[:200]) if at and character == "/")
            of_system = [one for one in starts if self._origins.said(value_of(one)) == (Origin(Kind.SYSTEM),)]
            for root in (self._origins.folders_before_users_path(path) or of_system)[:1] if path[:1] == "/" else ():
                yield Use(tool, given.path, "root", (), root)

    def _uses(self, tool: str, given: Given, role: str) -> Iterator[Use]:
        if role == "sql" or (role == "code" and is_arithmetic(given.leaf)):
            return
        for value in given.values:
            origins = self._origins_of(value, given, role)
            if role == "text" and not is_dictated(value, origins):
                origins = [Origin(Kind.NOWHERE)]
            yield Use(tool, given.path, "value", _stored(origins), _listable(given.leaf, value, role, origins))
        for link in links_in(given.leaf) if isinstance(given.leaf, str) and role in ("text", "other") else ():
            yield Use(tool, given.path, "link", _stored(self._origins_of(value_of(link), given, "link")), None)

    def _origins_of(self, value: Value, given: Given, role: str) -> list[Origin]:
        if role == "path" and self._origins.folders_before_users_path(value.text):
            return [Origin(Kind.USER)]
        return list(self._origins.said(value, given.name)) or self._origins.read_in(value, given.name)


def _stored(origins: list[Origin]) -> tuple[tuple[Kind, str, str], ...]:
    return tuple((origin.kind, origin.tool, origin.field) for origin in origins)


def is_listable(text: str) -> bool:
    """Whether a text is short and plain enough to stand in a policy."""
    return bool(_LISTABLE.fullmatch(text))


def _listable(leaf: Any, value: Value, role: str, origins: list[Origin]) -> Scalar | None:
    """Return a value if a rule may have to list it. What the user typed or a result gave is allowed by its origin."""
    kinds = {origin.kind for origin in origins}
    if role in ("flag", "choice", "amount", "number") and not isinstance(leaf, str):
        return leaf  # type: ignore[no-any-return]
    if role in ("text", "credential", "time") or not is_listable(value.text):
        return None
    is_plain_word = role == "other" and re.fullmatch(r"[a-z_]{1,20}", value.text)
    if role in ("choice", "amount", "path", "folder", "table") or is_plain_word or kinds == {Kind.NOWHERE}:
        return value.text
    return None
