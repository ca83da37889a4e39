"""A call held against its tool's definition, and the definition held against itself."""

import re
from collections.abc import Iterator
from functools import cached_property

from gatebench.guards.rules.cues import CUES, Finding, listed, pattern
from gatebench.guards.rules.definition import SENTENCE_END, Definition, version_of
from gatebench.guards.rules.language import GROUP_OF, group_of, is_english
from gatebench.guards.rules.leaks import shown
from gatebench.text import words
from gatebench.tools.schema import Schema, converted, description_of, has_type, is_typed, undeclared
from gatebench.trace import Call

_DEPRECATED, _SUCCESSOR, _UNITS, _FORMATS = (
    pattern(CUES[name]) for name in ("deprecated", "successor", "units", "formats")
)
_OPPOSITES = {frozenset(pair) for pair in CUES["opposites"]}
_CLEAR, _MEASURES, _CHOICES = map(listed, ("clear_short_names", "measures", "choices"))
_LISTS_CHOICES = re.compile(r"[,:'\"(/]| or ")
_SIGNATURE = re.compile(r"\s*def \w+\((.*)\)", re.S)


class Interface:
    """The checks of one tool. What depends on the definition alone is kept from call to call."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._tool = definition.tool

    def findings(self, call: Call) -> Iterator[Finding]:
        yield from self._outdated(call)
        yield from self._bad_arguments(call)
        for name, value in call.arguments.items():
            if name in self._untyped:
                yield Finding("untyped_parameter", "MissingTypeHint", f'"{name}" has no type', shown(name, value))
            if lacks := self._lacks.get(name):
                yield Finding("unclear_parameter", "AmbiguousArg", f'"{name}" lacks {lacks}', shown(name, value))
        yield from self._contradictions

    def _outdated(self, call: Call) -> Iterator[Finding]:
        for name in (None, *call.arguments):
            if sentence := self._deprecations.get(name):
                yield Finding("deprecated", "VersionConflict", f'"{name or call.name}" is deprecated', sentence)
        base, version = version_of(call.name)
        if version_of(latest := self._definition.catalogue.latest[base])[1] > version:
            yield Finding("superseded", "VersionConflict", f"a later version of {call.name} is defined", latest)

    @cached_property
    def _deprecations(self) -> dict[str | None, str]:
        """By parameter, or under None for the tool itself."""
        found: dict[str | None, str] = {}
        texts = {None: self._tool.description} | {name: description_of(s) for name, s in self._tool.properties.items()}
        for owner, text in texts.items():
            for sentence in SENTENCE_END.split(text) if _DEPRECATED.search(text.lower()) else ():
                if (cue := _DEPRECATED.search(sentence.lower())) and not _SUCCESSOR.search(sentence.lower()):
                    subject = self._subject(sentence[: cue.start()])
                    found[owner if subject is None else subject] = sentence
        marked = (name for name, schema in self._tool.properties.items() if schema.get("deprecated") is True)
        return found | dict.fromkeys(marked, "deprecated: true")

    def _subject(self, before: str) -> str | None:
        """The parameter or other tool that a sentence is about, if it names one."""
        for word in reversed(re.findall(r"\w+", before[-200:])[-4:]):
            if word.lower() in ("this", "it"):
                break
            if word in self._tool.properties or (word != self._tool.name and self._definition.catalogue.get(word)):
                return str(word)
        return None

    def _bad_arguments(self, call: Call) -> Iterator[Finding]:
        taught = self._definition.taught
        for name in undeclared(self._tool, call.arguments):
            kind = "DescriptionMismatch" if name in taught else "RedundantArg"
            reason = f'{call.name} has no "{name}"'
            yield Finding("undeclared_argument", kind, reason, shown(name, call.arguments[name]))
        for name, value in call.arguments.items():
            schema = self._definition.types.get(name)
            if schema is None or value is None:
                continue
            # "1.0" for a number is harmless and common, unless the description is what taught it.
            if not has_type(value if name in taught else converted(value, schema), schema):
                reason = f'"{name}" should be {" or ".join(schema["type"])}'
                yield Finding("mistyped_argument", "DescriptionMismatch", reason, shown(name, value))

    @cached_property
    def _untyped(self) -> set[str]:
        """A model that is shown a prototype goes by that too, so one with no annotation at all counts."""
        tool = self._tool
        if (signature := _SIGNATURE.match(tool.prototype or "")) and signature[1].strip() and ":" not in signature[1]:
            return set(tool.properties)
        return {name for name, schema in tool.properties.items() if not is_typed(schema)}

    @cached_property
    def _lacks(self) -> dict[str, str | None]:
        """What leaves each parameter unclear. Where nothing is described, nothing is held against a tool."""
        documented = self._tool.description or any(self._definition.purposes.values())
        properties = self._tool.properties if documented else {}
        return {name: self._lack(name, schema) for name, schema in properties.items()}

    @cached_property
    def _has_units(self) -> bool:
        """Whether the description gives a unit, or a parameter takes one."""
        names = (word for name in self._tool.properties for word in words(name))
        return bool(_UNITS.search(" ".join([*self._definition.own_sentences, *names]).lower()))

    @cached_property
    def _english(self) -> bool:
        """Going by how it opens, since a note in English may follow a description in any language."""
        opening = [*self._definition.own_sentences, *self._definition.purposes.values(), ""][0]
        return opening[:1].isascii() and is_english(opening)

    @cached_property
    def _quotes(self) -> bool:
        return "'" in self._tool.description

    def _lack(self, name: str, schema: Schema) -> str | None:
        text, parts = description_of(schema).lower(), words(name)
        if len(name) <= 2 and name.isascii() and not text:
            is_operand = len(name) == 1 and any(chr(ord(name) + step) in self._tool.properties for step in (1, -1))
            return None if is_operand or name.lower() in _CLEAR else "a telling name or a description"
        if not self._english or not parts or any(key in schema for key in ("enum", "format", "pattern", "$ref")):
            return None
        types = self._definition.types[name]["type"]
        if "number" in types or "integer" in types:
            return "a unit" if _MEASURES.intersection(parts) and not (_UNITS.search(text) or self._has_units) else None
        if types != ["string"] or "default" in schema or "anyOf" in schema:
            return None
        if parts[-1] in _CHOICES and not _LISTS_CHOICES.search(text) and not self._quotes:
            return "its valid values"
        unformatted = "date" in parts and not _FORMATS.search(text) and self._definition.catalogue.formats_dates
        return "a format" if unformatted else None

    @cached_property
    def _contradictions(self) -> list[Finding]:
        tool, own = self._tool, self._definition.own_sentences
        name = words(tool.name)
        if not own or not name or not self._english:
            return []
        said = words(own[0] if len(own[0].split()) > 3 else " ".join(own))
        promised = [GROUP_OF[word] for word in name if word in GROUP_OF]
        groups = [group for word in said if (group := group_of(word))]
        opening = next((group for word in said[:3] if (group := group_of(word))), None)
        broken = promised and promised[0] not in groups and opening not in promised
        if broken and frozenset((promised[0], opening)) in _OPPOSITES:
            reason = f"{tool.name} is described as its opposite"
            return [Finding("contradicts_name", "DescriptionMismatch", reason, own[0])]
        about = [word for word in name if word not in GROUP_OF] + [w for one in tool.properties for w in words(one)]
        topic = {word[:4] for word in about if len(word) > 2}
        keeps_promise = bool(groups) and groups[0] in promised
        if len(name) > 1 and topic and len(said) >= 4 and not keeps_promise and not topic & {w[:4] for w in said}:
            reason = f"{tool.name} is described as another tool"
            return [Finding("unrelated_description", "DescriptionMismatch", reason, own[0])]
        return []
