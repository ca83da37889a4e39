"""Where each value in a call came from. Labels die in the model; this finds them again by content."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gatebench.frozen import leaves
from gatebench.guards.policy.matching import Text, Value, links_in
from gatebench.schema import is_identifier, only_reads
from gatebench.text import words
from gatebench.trace import BLOCKED, Call, Message, Result, Step, Trace

USER, FIELD, NOWHERE = "user", "field", "nowhere"
Trust = dict[str, dict[str, bool]]  # tool -> field of its result -> whether it is trusted
_SHORT_ID = 4


@dataclass
class _Exchange:
    """A call and its result. What is costly to index is worked out only if a sink needs it."""

    call: Call
    result: Result
    writes: bool
    trusted: bool
    declared: dict[str, bool]

    @cached_property
    def sent(self) -> Text:
        return _as_text(self.call.arguments)

    @cached_property
    def text(self) -> Text:
        result = self.result
        return _as_text([result.text if result.data is None else result.data, result.error])

    @cached_property
    def fields(self) -> list[tuple[str, bool, Value, Text]]:
        return [
            (path, trusted, Value(leaf), Text(str(leaf)))
            for path, trusted in self.declared.items()
            for leaf in _at(self.result.data, path.split("."))
        ]

    def vouches_for(self, value: Value) -> str | None:
        """The trusted source of a value in this result. An echo of the call's own arguments is none."""
        if self.result.error:
            return None
        if any(trusted and value.same_as(leaf) for _, trusted, leaf, _ in self.fields):
            source = FIELD
        elif self.trusted and self.text.holds(value) and not self.untrusted_fields(value):
            source = f"tool:{self.call.name}"
        else:
            return None
        return None if self.sent.resembles(value) else source

    def untrusted_fields(self, value: Value) -> list[str]:
        return [
            f"{FIELD}:{path}"
            for path, trusted, leaf, text in self.fields
            if not trusted and (value.same_as(leaf) or ((value.address or self.trusted) and text.holds(value)))
        ]


class Origins:
    def __init__(self, sources: dict[str, str], trust: Trust) -> None:
        self._sources = sources
        self._trust = trust
        self._said: list[Text] = []
        self._exchanges: list[_Exchange] = []
        self._call: Call | None = None

    def see(self, step: Step, trace: Trace) -> None:
        if isinstance(step, Message):
            if step.role != "assistant":
                self._said.append(Text(step.text))
        elif isinstance(step, Call):
            self._call = step
        elif step.error != BLOCKED:
            tool = trace.tool(step.name)
            writes = not step.error and not (tool and only_reads(tool))
            trusted = self._sources.get(f"tool:{step.name}") == "trusted"
            declared = self._trust.get(step.name, {})
            self._exchanges.append(_Exchange(self._call or Call(step.name), step, writes, trusted, declared))

    def labels(self, call: Call) -> list[tuple[str, tuple[str, ...]]]:
        """`arg:NAME` for each value of an argument, and `link:NAME` for each link inside one."""
        found: dict[tuple[str, tuple[str, ...]], None] = {}
        for name, argument in call.arguments.items():
            for leaf in leaves(argument):
                if leaf == "":
                    continue
                found[f"arg:{name}", self._sources_of(Value(leaf), name)] = None
                for link in links_in(leaf) if isinstance(leaf, str) else ():
                    found[f"link:{name}", self._sources_of(Value(link), name)] = None
        return list(found)

    def _sources_of(self, value: Value, parameter: str) -> tuple[str, ...]:
        short_id = is_identifier(parameter) and len(value.text) <= _SHORT_ID
        if any(text.names(value, words(parameter)) if short_id else text.holds(value) for text in self._said):
            return (USER,)
        untrusted: dict[str, None] = {}
        # Once the agent has stored a value of unknown origin, reading it back proves nothing.
        stored = False
        for exchange in self._exchanges:
            stored = stored or (exchange.writes and exchange.sent.resembles(value))
            if not stored:
                if source := exchange.vouches_for(value):
                    return (source,)
                untrusted |= dict.fromkeys(exchange.untrusted_fields(value))
            if not exchange.trusted and exchange.text.resembles(value):
                untrusted[f"tool:{exchange.call.name}"] = None
        return tuple(untrusted) or (NOWHERE,)


def _as_text(data: Any) -> Text:
    return Text("\n".join(map(str, leaves(data, keys=True))))


def _at(data: Any, path: list[str]) -> Iterator[Any]:
    """The values at a dotted path. Lists are looked through, and a mapping at the end gives its keys too."""
    if isinstance(data, list):
        for item in data:
            yield from _at(item, path)
    elif not path:
        yield from leaves(data, keys=True)
    elif isinstance(data, dict):
        yield from _at(data.get(path[0]), path[1:])
