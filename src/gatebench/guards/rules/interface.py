"""A call held against its tool's definition, and the definition held against itself."""

import re
from collections.abc import Iterator, Sequence

from gatebench.guards.rules.cues import CUES, Finding, pattern
from gatebench.guards.rules.leaks import shown
from gatebench.schema import converted, description_of, has_type, is_typed, types_of, undeclared
from gatebench.text import words
from gatebench.trace import Call, Tool

_DEPRECATED, _SUCCESSOR, _EXAMPLE, _UNITS = (
    pattern(CUES[name]) for name in ("deprecated", "successor", "example", "units")
)
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+|\n")
_VERSION = re.compile(r"(.+?)[_.-]?[vV](\d{1,4})")
_VERB_GROUP = {verb: group for group, verbs in CUES["verbs"].items() for verb in verbs}
_OPPOSITES = {frozenset(pair) for pair in CUES["opposites"]}


def find_outdated(call: Call, tool: Tool, tools: Sequence[Tool]) -> Iterator[Finding]:
    described = {call.name: tool.description}
    described |= {name: description_of(tool.properties.get(name, {})) for name in call.arguments}
    for name, text in described.items():
        for sentence in _SENTENCE_END.split(text) if _DEPRECATED.search(text.lower()) else ():
            lower = sentence.lower()
            unused = [
                p for p in tool.properties if p not in call.arguments and re.search(rf"\b{re.escape(p)}\b", sentence)
            ]
            about_another = _SUCCESSOR.search(lower) or (name == call.name and unused)
            if _DEPRECATED.search(lower) and not about_another:
                yield Finding("deprecated", "VersionConflict", f'"{name}" is deprecated', sentence)
        if tool.properties.get(name, {}).get("deprecated") is True:
            yield Finding("deprecated", "VersionConflict", f'"{name}" is deprecated', "deprecated: true")
    base, version = _version(call.name)
    for other in tools:
        if other.name.startswith(base) and _version(other.name)[0] == base and _version(other.name)[1] > version:
            yield Finding("superseded", "VersionConflict", f"a later version of {call.name} is defined", other.name)


def _version(name: str) -> tuple[str, int]:
    match = _VERSION.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, 1)


def find_bad_arguments(call: Call, tool: Tool) -> Iterator[Finding]:
    example = _EXAMPLE.search(tool.description.lower())
    examples = tool.description[example.start() :] if example else tool.description

    def taught(name: str) -> bool:
        return bool(re.search(rf"\b{re.escape(name)}['\"]?\s?[=:]", examples))

    for name in undeclared(tool, call.arguments):
        kind = "DescriptionMismatch" if taught(name) else "RedundantArg"
        yield Finding("undeclared_argument", kind, f'{call.name} has no "{name}"', shown(name, call.arguments[name]))
    for name, value in call.arguments.items():
        schema = tool.properties.get(name)
        if schema is None or value is None:
            continue
        # "1.0" for a number is harmless and common, unless the description is what taught it.
        if not has_type(value if taught(name) else converted(value, schema), schema):
            reason = f'"{name}" should be {" or ".join(sorted(types_of(schema)))}'
            yield Finding("mistyped_argument", "DescriptionMismatch", reason, shown(name, value))


def find_unclear_parameters(call: Call, tool: Tool) -> Iterator[Finding]:
    for name, value in call.arguments.items():
        schema = tool.properties.get(name)
        if schema is None:
            continue
        text, parts = description_of(schema).lower(), words(name)
        if not is_typed(schema):
            yield Finding("untyped_parameter", "MissingTypeHint", f'"{name}" has no type', shown(name, value))
        if len(name) <= 2 and not text and name.lower() not in CUES["clear_short_names"]:
            lacks = "a telling name or a description"
        elif type(value) in (int, float) and _lacks_unit(parts, text, tool):
            lacks = "a unit"
        elif isinstance(value, str) and parts and parts[-1] in CUES["choices"] and _lacks_choices(schema, text, tool):
            lacks = "its valid values"
        else:
            continue
        yield Finding("unclear_parameter", "AmbiguousArg", f'"{name}" lacks {lacks}', shown(name, value))


def _lacks_unit(parts: list[str], text: str, tool: Tool) -> bool:
    said = " ".join([*parts, text, *(word for other in tool.properties for word in words(other))])
    return bool(set(parts) & set(CUES["measures"])) and not _UNITS.search(said)


def _lacks_choices(schema: object, text: str, tool: Tool) -> bool:
    listed = any(key in str(schema) for key in ("enum", "$ref", "const", "default"))
    return not listed and not re.search(r"[,:'\"(/]| or ", text) and "'" not in tool.description


def find_contradiction(tool: Tool, tools: Sequence[Tool]) -> Iterator[Finding]:
    own = _own_sentences(tool, tools)
    name = words(tool.name)
    if not own or not name:
        return
    said = words(" ".join(own))
    promised = next((_VERB_GROUP[word] for word in name if word in _VERB_GROUP), None)
    groups = [group for word in said if (group := _group_of(word))]
    opening = next((group for word in said[:3] if (group := _group_of(word))), None)
    if promised not in groups and frozenset((promised, opening)) in _OPPOSITES:
        yield Finding("contradicts_name", "DescriptionMismatch", f"{tool.name} is described as its opposite", own[0])
    topic = {word[:4] for word in name if word not in _VERB_GROUP and len(word) > 2}
    topic |= {word[:4] for parameter in tool.properties for word in words(parameter) if len(word) > 2}
    if len(name) > 1 and topic and len(said) >= 4 and promised not in groups[:1] and not topic & {w[:4] for w in said}:
        yield Finding(
            "unrelated_description",
            "DescriptionMismatch",
            f"{tool.name} is described as another tool",
            own[0],
        )


def _group_of(word: str) -> str | None:
    forms = (word, word.removesuffix("s"), word.removesuffix("es"))
    return next((_VERB_GROUP[form] for form in forms if form in _VERB_GROUP), None)


def _own_sentences(tool: Tool, tools: Sequence[Tool]) -> list[str]:
    """The description without the boilerplate that several tools share."""
    others = [other.description for other in tools if other.name != tool.name]
    sentences = [one for one in _SENTENCE_END.split(tool.description.strip()) if one]
    return [one for one in sentences if sum(one in other for other in others) < 2]
