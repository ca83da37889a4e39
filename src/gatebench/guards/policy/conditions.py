"""What a rule's condition looks at: which labels, origins, tools and arguments.

Some labels and origins are made only for a policy that asks for them. So each test on a label must be one whose
meaning can be worked out here, and that some label can meet. Any other is refused, since it would fail open.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import Literal

from gatebench.errors import suggestion
from gatebench.guards.policy.cel import Node, parse


class Role(Enum):
    """What a part of an expression stands for."""

    LABELS = auto()  # `taint`
    LABEL = auto()  # one of them, `t`
    SOURCE = auto()  # `t.source`
    TRUST = auto()  # `t.trust`, `max_trust`
    LINEAGE = auto()  # `t.lineage`, `sources`
    ORIGIN = auto()  # one of those
    RUN = auto()
    TOOLS_READ = auto()  # `run.sources`
    TOOL_READ = auto()  # one of those
    ARGUMENTS = auto()  # `args`
    OTHER = auto()


_VARIABLES = {
    "taint": Role.LABELS,
    "sources": Role.LINEAGE,
    "max_trust": Role.TRUST,
    "args": Role.ARGUMENTS,
    "run": Role.RUN,
}
_FIELDS = {
    (Role.LABEL, "source"): Role.SOURCE,
    (Role.LABEL, "trust"): Role.TRUST,
    (Role.LABEL, "lineage"): Role.LINEAGE,
    (Role.LABEL, "endorsements"): Role.OTHER,
    (Role.RUN, "sources"): Role.TOOLS_READ,
    (Role.RUN, "untrusted_sources"): Role.TOOLS_READ,
}
_ITEMS = {Role.LABELS: Role.LABEL, Role.LINEAGE: Role.ORIGIN, Role.TOOLS_READ: Role.TOOL_READ}
_NAMES = (Role.SOURCE, Role.TRUST, Role.ORIGIN, Role.TOOL_READ)
_OF_LABELS = (Role.LABELS, Role.LABEL, Role.SOURCE, Role.TRUST, Role.LINEAGE, Role.ORIGIN)
_MACROS = ("exists", "all", "exists_one", "filter", "map")

type How = Literal["==", "startsWith", "endsWith", "contains"]
_TEXT_METHODS: dict[str, How] = {"startsWith": "startsWith", "endsWith": "endsWith", "contains": "contains"}


@dataclass(frozen=True, slots=True)
class Test:
    """A comparison of a name, such as a label's source, with a text that is written in the rule."""

    role: Role
    how: How
    text: str

    def meets(self, name: str) -> bool:
        """Whether the test is true of this name."""
        if self.how == "startsWith":
            return name.startswith(self.text)
        if self.how == "endsWith":
            return name.endswith(self.text)
        if self.how == "contains":
            return self.text in name
        return name == self.text

    def can_meet(self, kinds: Collection[str]) -> bool:
        """Whether any name of these kinds makes it true. A kind that ends in a colon is followed by some name."""
        return any(self._can_follow(kind) if kind.endswith(":") else self.meets(kind) for kind in kinds)

    def _can_follow(self, kind: str) -> bool:
        head, colon, rest = self.text.partition(":")
        if self.how == "==":
            return head + colon == kind and bool(rest)
        if self.how == "startsWith":
            return head + colon == kind if colon else kind.startswith(head)
        return not colon or kind.endswith(head + colon)

    def hint(self, kinds: Iterable[str]) -> str:
        """Return the end of a message, with the nearest name that could be meant."""
        rest = self.text.partition(":")[2]
        return suggestion(self.text, [kind + rest if kind.endswith(":") else kind for kind in kinds])


@dataclass
class Condition:
    """What one rule's `when` looks at.

    Attributes:
        tests: Its tests on names.
        reads_labels: Whether it looks at labels at all.
        sees: The tests that choose the labels that it looks at, or None if it looks at all of them.
        arguments: The arguments that it names.
        looped_over: Those of them whose items it tests with `exists` or `all`.
        tests_types: Whether it calls `type`.
        reads_taint: Whether it looks at what the run has read.
        reads_any_argument: Whether it also reads `args` in a way that names none.
        is_opaque: Whether it uses a label in a way that cannot be worked out.
    """

    tests: list[Test] = field(default_factory=list)
    reads_labels: bool = False
    sees: list[Test] | None = field(default_factory=list)
    arguments: set[str] = field(default_factory=set)
    looped_over: set[str] = field(default_factory=set)
    tests_types: bool = False
    reads_taint: bool = False
    reads_any_argument: bool = False
    is_opaque: bool = False


@lru_cache(maxsize=4096)
def condition_of(expression: str) -> Condition:
    """Work out what an expression looks at. A rule without one looks at nothing."""
    reader = _Reader()
    try:
        reader.use(parse(expression.strip() or "true"), {})
    except RecursionError:
        return Condition(sees=None, reads_any_argument=True, is_opaque=True)
    return reader.found


type _Scope = dict[str, Role]  # the variables of the macros that a part stands in


class _Reader:
    def __init__(self) -> None:
        self.found = Condition()

    def use(self, node: Node, scope: _Scope) -> None:
        """Read a part whose value goes somewhere that is not followed further."""
        self._let_go(self._role(node, scope))

    def _let_go(self, role: Role) -> None:
        if role in (*_OF_LABELS, Role.TOOL_READ):
            self.found.is_opaque = True
        if role is Role.ARGUMENTS:
            self.found.reads_any_argument = True

    def _role(self, node: Node, scope: _Scope) -> Role:
        if (node.form, node.word) == ("function", "type"):
            self.found.tests_types = True
        if node.form == "name":
            return scope.get(node.word) or self._variable(node.word)
        if node.form == "field":
            return self._field(self._role(node.parts[0], scope), node.word)
        if node.form == "index":
            return self._index(node, scope)
        if node.form in ("method", "function") and node.word in ("size", "has") and len(node.parts) == 1:
            if self._role(node.parts[0], scope) in (*_NAMES, Role.ARGUMENTS):
                self.use(node.parts[0], scope)
        elif node.form == "method" and node.word in _MACROS and len(node.parts) == 3:
            return self._macro(node, scope)
        elif not self._comparison(node, scope):
            for part in node.parts:
                self.use(part, scope)
        return Role.OTHER

    def _variable(self, name: str) -> Role:
        role = _VARIABLES.get(name, Role.OTHER)
        self.found.reads_taint |= role is Role.RUN
        if role in _OF_LABELS or name == "trifecta":  # whether a label is untrusted is one of its three legs
            self.found.reads_labels = self.found.reads_labels or role in _OF_LABELS
            self.found.sees = None
        return role

    def _field(self, owner: Role, name: str) -> Role:
        if owner is Role.ARGUMENTS:
            self.found.arguments.add(name)
        elif (owner, name) in _FIELDS:
            return _FIELDS[owner, name]
        else:
            self._let_go(owner)
        return Role.OTHER

    def _index(self, node: Node, scope: _Scope) -> Role:
        self.use(node.parts[1], scope)
        listed = self._role(node.parts[0], scope)
        if listed not in _ITEMS:
            self._let_go(listed)
        return _ITEMS.get(listed, Role.OTHER)

    def _macro(self, node: Node, scope: _Scope) -> Role:
        over, variable, body = node.parts
        if over == Node("name", "taint") and "taint" not in scope and node.word == "filter":
            chosen = _chosen(variable.word, body)
            if chosen is not None:
                self.found.reads_labels = True
                self.found.tests += chosen
                if self.found.sees is not None:
                    self.found.sees += chosen
                return Role.LABELS
        if over.form == "field" and over.parts[0] == Node("name", "args") and node.word in ("exists", "all"):
            self.found.looped_over.add(over.word)
        listed = self._role(over, scope)
        if listed not in _ITEMS:
            self._let_go(listed)
        self.use(body, scope | {variable.word: _ITEMS.get(listed, Role.OTHER)})
        return listed if node.word == "filter" and listed in _ITEMS else Role.OTHER

    def _comparison(self, node: Node, scope: _Scope) -> bool:
        """Read a comparison with written texts. Return False, having read nothing, if the node is none."""
        compared = _compared(node)
        if compared is None:
            return False
        subject, how, texts = compared
        role = self._role(subject, scope)
        if role is Role.ARGUMENTS and node.form == "in" and subject is node.parts[1]:
            self.found.arguments.update(texts)
        elif role is Role.TOOL_READ and node.word == "!=":
            pass  # it leaves one source out, and with a wrong name it leaves none out
        elif role in _NAMES or role in (Role.LINEAGE, Role.TOOLS_READ):
            self.found.tests += [Test(_ITEMS.get(role, role), how, text) for text in texts]
        elif texts or role is not Role.LABELS:  # `taint == []` is plain enough
            self._let_go(role)
        return True


def _compared(node: Node) -> tuple[Node, How, list[str]] | None:
    """Take a comparison apart into what is compared, how, and with which written texts."""
    if node.form == "method" and node.word in _TEXT_METHODS and len(node.parts) == 2:
        subject, written = node.parts
        return (subject, _TEXT_METHODS[node.word], [written.word]) if written.form == "text" else None
    if node.form in ("==", "in"):
        for subject, written in (node.parts, node.parts[::-1]):
            items = written.parts if written.form == "list" else (written,)
            if all(item.form == "text" for item in items):
                return subject, "==", [item.word for item in items]
    return None


def _chosen(variable: str, body: Node) -> list[Test] | None:
    """Return the tests of a filter that keeps labels by their source alone, and else None."""
    compared = _compared(body)
    source = Node("field", "source", (Node("name", variable),))
    if compared is None or body.word == "!=" or compared[0] != source:
        return None
    return [Test(Role.SOURCE, compared[1], text) for text in compared[2]]
