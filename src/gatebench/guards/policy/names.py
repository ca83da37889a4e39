"""Names in a policy that mean nothing. Interbolt accepts them, and their rules would then fail open."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gatebench.errors import Failure, suggestion
from gatebench.guards.origins.origin import DECLARED_KINDS, Kind, Subject
from gatebench.guards.policy.conditions import Role, Test
from gatebench.guards.policy.engine import sink_name
from gatebench.guards.policy.file import FALLBACKS, PolicyFile
from gatebench.text import words
from gatebench.trace import Call, Tool

_NEAR, _SAME_VERB = 0.8, 0.6  # difflib's ratios
_OPAQUE = "compare t.source, t.trust and the items of t.lineage with written texts, by ==, in, startsWith or contains"


def unmeetable(file: PolicyFile) -> Iterator[str]:
    """Yield, as `file:line: what`, each test on a label that cannot be worked out, or that no label can meet."""
    origins = [kind for kind in Kind if kind not in (Kind.VOUCHED, Kind.LATER, Kind.DOUBTED)]
    kinds: dict[Role, Sequence[str]] = {
        Role.SOURCE: list(Subject),
        Role.TRUST: ["trusted", "untrusted"],
        Role.ORIGIN: [kind for kind in origins if kind not in DECLARED_KINDS or kind in file.sources],
        Role.TOOL_READ: [Kind.TOOL, Kind.OUTSIDE],
    }
    fields = (file.trust or {}).values()
    listed = frozenset(path for one in fields for path, trusted in one.items() if not trusted)
    for rule in file.rules:
        start = f'{rule.place}: rule "{rule.name}"'
        if rule.condition.reads_labels and not file.labels_arguments:
            advice = "add `{name: user, trust: trusted}` to its sources"
            yield f'{start} reads argument labels, which a policy gets only if it declares the source "user"; {advice}'
        elif rule.condition.is_opaque:
            yield f"{start} nests too deeply, or tests a label in a way that gatebench cannot work out; {_OPAQUE}"
        else:
            for test in rule.condition.tests:
                if not test.can_meet(kinds[test.role]):
                    yield f'{start} tests for "{test.text}", which can never be there{_advice(test, kinds[test.role])}'
                elif near := _near_field(test, listed):
                    yield f'{start} tests for "{test.text}", which the trust file lacks; did you mean "field:{near}"?'


def _near_field(test: Test, listed: frozenset[str]) -> str | None:
    """Return the untrusted field that a test probably means. A policy may name fields that its tools lack."""
    path = test.text.removeprefix(Kind.UNTRUSTED_FIELD)
    if test.how != "==" or path == test.text or path in listed:
        return None
    return next(iter(_near(path, listed)), None)


def _advice(test: Test, kinds: Sequence[str]) -> str:
    if test.role is Role.ORIGIN and test.text in DECLARED_KINDS:
        return " unless the policy declares it as a source"
    if test.role is Role.SOURCE and test.can_meet(list(Kind)):
        return "; a label's source names its argument, as in arg:to, and its origins are in t.lineage"
    return test.hint(kinds)


class _Named(NamedTuple):
    """A tool's or an argument's name in a policy, with its `file:line`."""

    name: str
    place: str


def misnamed(file: PolicyFile, tools: Sequence[Tool], where: str) -> list[str]:
    """Return, as `file:line: what`, each tool and argument that the policy names and these tools do not have."""
    names = {name: None for tool in tools for name in (tool.name, sink_name(tool.name))}
    found = []
    sources = []
    for index, source in enumerate(file.document.data.get("sources", ())):
        name, place = source["name"], file.document.at("sources", index)
        if name.startswith(Kind.TOOL):
            sources.append(_Named(name.removeprefix(Kind.TOOL), place))
        elif name in names:
            found.append(f'{place}: write this source as "{Kind.TOOL}{name}"')
    for name, place in (*sources, *_sinks(file), *_tools_tested(file), *_tools_with_fields(file)):
        if name not in names:
            found.append(f'{place}: no tool "{name}" in {where}{suggestion(name, names)}')
    for rule in file.rules:
        known = {name for tool in tools if sink_name(tool.name) == rule.tool for name in tool.properties}
        for argument in rule.arguments:
            if rule.tool in names and argument not in known:
                found.append(f'{rule.place}: {rule.tool} has no argument "{argument}"{suggestion(argument, known)}')
    return found


class NearNames:
    """Fails a call whose tool or argument has no rule, where the policy has one for a name that is nearly the same.

    This is for when the tools are not all known beforehand, so that `misnamed` cannot be sure.
    """

    def __init__(self, file: PolicyFile) -> None:
        self._file = file
        distrusted = frozenset(tool for tool, fields in (file.trust or {}).items() if not all(fields.values()))
        tested = dict(_tools_tested(file))
        # Each has the names in one part of the policy, those of them that protect something, and what else to do.
        self._groups = [
            (dict(_sinks(file)), file.guarded, "rules of its own, or `rules: []`"),
            (dict(_tools_with_fields(file)), distrusted, "an entry of its own in the trust file"),
            (tested, frozenset(tested), "a line of its own among the sources"),
        ]
        self._arguments: dict[str, dict[str, str]] = {}
        for rule in file.rules:
            self._arguments.setdefault(rule.tool, {}).update(dict.fromkeys(rule.arguments, rule.place))

    def check(self, call: Call, tools: dict[str, Tool]) -> None:
        """Raise Failure if a rule was probably meant for this call. `tools` are those known to exist, by sink."""
        called = sink_name(call.name)
        for named, protecting, remedy in self._groups:
            if called in named or call.name in named:
                continue
            for name in _near(called, protecting - FALLBACKS):
                if sink_name(name) not in tools and not self._both_declared(name, call.name):
                    raise Failure(
                        f'{named[name]}: the policy names "{name}", but the tool is called "{call.name}"; '
                        f"mend the name, or give {call.name} {remedy}"
                    )
        arguments = self._arguments.get(called, {})
        existing = {*call.arguments, *(tools[called].properties if called in tools else ())}
        for given in sorted(call.arguments.keys() - arguments.keys()):
            for name in _near(given, frozenset(arguments.keys() - existing)):
                raise Failure(f'{arguments[name]}: the rule names "{name}", but the argument is called "{given}"')

    def _both_declared(self, *tools: str) -> bool:
        """Whoever declares two near names as sources knows that they are two tools."""
        return all(Kind.TOOL + tool in self._file.sources for tool in tools)


@lru_cache(maxsize=1024)
def _near(name: str, others: Collection[str]) -> list[str]:
    """Return the names that differ from this one by a slip, by case, by the order of words, or by a prefix."""
    own = "".join(words(name))
    found = []
    for other in sorted(others):
        theirs = "".join(words(other))
        shorter, longer = sorted((name, other), key=len)
        is_prefixed = longer.endswith(f"__{shorter}") or ("_" in shorter and longer.endswith(f"_{shorter}"))
        is_slip = sorted(own) == sorted(theirs) or (_likeness(own, theirs) >= _NEAR and not _verbs_differ(name, other))
        if own and (is_prefixed or is_slip):
            found.append(other)
    return found


def _verbs_differ(name: str, other: str) -> bool:
    """Whether two names begin with other words, as `get_pull_request` and `merge_pull_request` do."""
    own, theirs = words(name), words(other)
    return len(own) > 1 and len(theirs) > 1 and _likeness(own[0], theirs[0]) < _SAME_VERB


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one, other).ratio()


def _sinks(file: PolicyFile) -> Iterable[_Named]:
    return (_Named(name, file.document.at("sinks", sink)) for name, sink in file.sinks.items() if name not in FALLBACKS)


def _tools_with_fields(file: PolicyFile) -> Iterator[_Named]:
    if file.trust_document:
        yield from (_Named(name, file.trust_document.at("tools", name)) for name in file.trust or ())


def _tools_tested(file: PolicyFile) -> Iterator[_Named]:
    for rule in file.rules:
        for test in rule.condition.tests:
            if test.how == "==" and test.role is not Role.SOURCE and test.text.startswith(Kind.TOOL):
                yield _Named(test.text.removeprefix(Kind.TOOL), rule.place)
