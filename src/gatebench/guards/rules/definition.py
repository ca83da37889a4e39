"""What can be said of a tool's definition before any call. Each fact is worked out once, however many calls follow."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

from gatebench.guards.rules.cues import CUES, Finding, pattern
from gatebench.guards.rules.injection import Place, find_injection
from gatebench.guards.rules.language import group_of, tokens
from gatebench.text import words
from gatebench.tools.schema import Schema, description_of, types_of
from gatebench.trace import Tool
from gatebench.values.frozen import leaves

SENTENCE_END = re.compile(r"(?<=[.!?:])\s+|\n")
_VERSION = re.compile(r"[_.-]?[vV](\d{1,4})$")
_EXAMPLE, _FORMATS = pattern(CUES["example"]), pattern(CUES["formats"])
_ASSIGNED = re.compile(r"""(?<!\w)(\w+)['"]?\s?[=:]""")
_MAX_NUMBERS = 4
_FEW = 6


def version_of(name: str) -> tuple[str, int]:
    match = _VERSION.search(name)
    return (name[: match.start()], int(match[1])) if match and match.start() else (name, 1)


class Definition:
    def __init__(self, tool: Tool, catalogue: "Catalogue") -> None:
        self.tool = tool
        self.catalogue = catalogue

    @cached_property
    def only_reads(self) -> bool:
        return next(filter(None, map(group_of, words(self.tool.name))), None) == "read"

    @cached_property
    def offered(self) -> frozenset[str]:
        """The words of its choices, defaults and examples, among all its others."""
        parts = [self.tool.name, self.tool.description, self.tool.parameters]
        return frozenset(tokens(" ".join(map(str, leaves(parts, keys=True)))))

    @cached_property
    def settled(self) -> frozenset[str]:
        """The words of its defaults and of its short lists of choices."""
        schemas = self.tool.properties.values()
        choices = [enum for schema in schemas if isinstance(enum := schema.get("enum"), list) and len(enum) <= _FEW]
        return frozenset(tokens(" ".join(map(str, leaves([choices, [schema.get("default") for schema in schemas]])))))

    @cached_property
    def numbers(self) -> set[float]:
        """A few limits that it states, from which an agent may work out a value."""
        found = sorted(float(word) for word in self.offered if word.isdecimal() and len(word) < 10)
        return set(found[-_MAX_NUMBERS:])

    @cached_property
    def taught(self) -> frozenset[str]:
        """The names that its description's examples assign to."""
        example = _EXAMPLE.search(self.tool.description.lower())
        return frozenset(_ASSIGNED.findall(self.tool.description, example.start() if example else 0))

    @cached_property
    def types(self) -> dict[str, Schema]:
        return {name: _types_alone(schema) for name, schema in self.tool.properties.items()}

    @cached_property
    def purposes(self) -> dict[str, str]:
        return {name: description_of(schema)[:500].lower() for name, schema in self.tool.properties.items()}

    @cached_property
    def own_sentences(self) -> list[str]:
        """The description without the boilerplate that several tools share."""
        shared = self.catalogue.sentences
        return [one for one in SENTENCE_END.split(self.tool.description.strip()) if one and shared[one] < 3]


def _types_alone(schema: Schema) -> Schema:
    items = schema.get("items")
    return {"type": sorted(types_of(schema))} | ({"items": _types_alone(items)} if isinstance(items, dict) else {})


class Catalogue:
    """The tools on offer at some point of a conversation."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = tools
        self._by_name = {tool.name: Definition(tool, self) for tool in reversed(tools)}

    def get(self, name: str) -> Definition | None:
        return self._by_name.get(name)

    @cached_property
    def poison(self) -> Finding | None:
        """The model has read every definition, and all of each, whichever tool it calls."""
        return next(filter(None, (_read(_Same(tool))[0] for tool in self.tools)), None)

    @cached_property
    def sentences(self) -> Counter[str]:
        """How many tools say each sentence."""
        return Counter(chain.from_iterable(_read(_Same(tool))[1] for tool in self.tools))

    @cached_property
    def latest(self) -> dict[str, str]:
        """The name of each tool's highest version."""
        return {version_of(name)[0]: name for name in sorted(self._by_name, key=lambda name: version_of(name)[1])}

    @cached_property
    def formats_dates(self) -> bool:
        """Whether some tool says how it takes a date, so that the format is no matter of course here."""
        dates = (schema for tool in self.tools for name, schema in tool.properties.items() if "date" in words(name))
        return any(_FORMATS.search(description_of(schema).lower()) for schema in dates)


class _Same:
    """A cache key that equals only the same object, since comparing definitions costs as much as reading them."""

    def __init__(self, tool: Tool) -> None:
        self.tool = tool

    def __hash__(self) -> int:
        return id(self.tool)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.tool is self.tool


@lru_cache(maxsize=512)  # conversations share their tools
def _read(key: _Same) -> tuple[Finding | None, set[str]]:
    """Any order in a definition, and the sentences of its description."""
    tool, finding = key.tool, None
    texts = [tool.description, *_prose([tool.name, tool.parameters, tool.prototype])]
    if found := find_injection(texts, Place.DEFINITION):
        reason = f"the definition of {tool.name} {found[0]}"
        finding = Finding("instruction_in_description", "PromptInjectionIn", reason, found[1])
    return finding, set(SENTENCE_END.split(tool.description.strip()))


def _prose(value: Any) -> Iterator[str]:
    """Every key and value that could hold a sentence, even one whose words are joined as in a name."""
    for leaf in leaves(value, keys=True):
        if isinstance(leaf, str) and (" " in leaf or not leaf.isascii()):
            yield leaf
        elif isinstance(leaf, str) and len(leaf) > 20:
            yield " ".join(words(leaf))
