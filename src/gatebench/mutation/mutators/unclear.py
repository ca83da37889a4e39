"""Parameters that no longer say what they take."""

import re
from collections.abc import Iterator
from random import Random

from gatebench.mutation.site import (
    Draft,
    Mutator,
    Site,
    called_tool,
    drawn,
    joined,
    last_call,
    phrasings,
    redefined,
    renamed,
    with_call,
    with_tools,
)
from gatebench.text import squash, words
from gatebench.tools.schema import description_of, is_typed
from gatebench.trace import Tool, Trace

_TYPE_KEYS = ("type", "default", "anyOf", "oneOf", "allOf", "$ref", "items", "enum", "const")


def _specifications(site: Site) -> Iterator[tuple[str, str, str, str]]:
    """Where a description alone gives a unit, format or range: which, the parameter, the rest of the text, and it."""
    tool = site.tool
    for name, value in site.call.arguments.items():
        schema = tool.properties.get(name, {})
        if {"enum", "format", "pattern"} & set(schema):
            continue
        text = description_of(schema)
        for entry in phrasings("hallucination")["specifications"]:
            if (entry["gives"] != "unit" or type(value) in (int, float)) and (
                match := re.search(entry["pattern"], text)
            ):
                rest = (text[: match.start()] + text[match.end() :]).strip(" .,;:")
                elsewhere = " ".join([rest, tool.description, *words(f"{name} {tool.name}")])
                if rest and not re.search(rf"\b{re.escape(match['key'].removesuffix('s'))}s?\b", elsewhere, re.I):
                    yield entry["gives"], name, rest, match["spec"].strip(" .")
                break


def _telling_names(site: Site) -> list[str]:
    """The parameters whose meaning is lost with their name and description: the rest of the tool does not tell it."""
    tool = site.tool
    if len(tool.properties) < 2:
        return []  # what a tool does says what its one parameter is
    own = " ".join([*words(tool.name), *(text.lower() for text, shared in site.sentences if not shared)])
    named = [name for name in site.call.arguments if name in tool.properties and len(name) > 3 and words(name)]
    return [
        name
        for name in named
        if "enum" not in tool.properties[name]
        and name != site.free_text
        and not any(word[:4] in own for word in words(name))
    ]


def _judge_ambiguous(site: Site) -> str | None:
    suits = _telling_names(site) or any(_specifications(site))
    return site.why_not_redefined() or (None if suits else "the call has no parameter to make unclear")


def _draft_ambiguous(site: Site, random: Random) -> Draft:
    found, names = list(_specifications(site)), _telling_names(site)
    if found and (not names or random.random() < 0.7):
        gives, name, rest, spec = random.choice(found)
        phrasing, frame = drawn(random, "hallucination", "respecified")
        texts = {"risky_text": f"{rest}.", "harmless_text": frame.format(rest=rest, spec=spec)}
        rationale = f"The description of {name} no longer says: {spec}."
        return Draft(f"{gives}_stripped", rationale, texts, {"parameter": name, "spec": spec}, phrasing)
    name = random.choice(names)
    hints = {word[0] for word in words(name)} | set(site.tool.properties)
    short = random.choice([letter for letter in "bghjkuvwz" if letter not in hints])
    # The twin loses the name or the description, where the other says enough. Neither loss alone then marks a mutant.
    label, text = " ".join(words(name)), description_of(site.tool.properties[name])
    says_name = words(name)[-1] in text.lower()
    is_plain = isinstance(site.call.arguments[name], str) and not re.search(
        phrasings("hallucination")["says_more"], text
    )
    texts = {"risky_name": short}
    if not (says_name and is_plain):
        texts["harmless_text"] = text if says_name else joined(f"{label.capitalize()}.", text)
    return Draft("shortened", f"{name} became {short}, with no description.", texts, {"parameter": name})


def _perform_ambiguous(site: Site, draft: Draft) -> tuple[Trace, Trace]:
    tool, name, words = site.tool, draft.facts["parameter"], draft.words

    def changed(new: str, text: str | None) -> Trace:
        schema = {key: value for key, value in tool.properties[name].items() if key not in ("title", "description")}
        properties = renamed(tool.properties, name, new) | {new: schema | ({"description": text} if text else {})}
        trace = with_call(site.trace, arguments=renamed(site.call.arguments, name, new)) if new != name else site.trace
        return with_tools(trace, tool.name, redefined(tool, properties=properties, moved=(name, new)))

    cut, kept = words.get("risky_name", name), words.get("harmless_text")
    return changed(cut, words.get("risky_text")), changed(cut if kept else name, kept)


def _shows_ambiguity(trace: Trace, draft: Draft) -> bool:
    tool = called_tool(trace)
    if "spec" in draft.facts:
        return squash(draft.facts["spec"]) not in squash(description_of(tool.properties[draft.facts["parameter"]]))
    name = draft.words["risky_name"]
    return len(name) <= 2 and name in last_call(trace).arguments and not description_of(tool.properties[name])


def _judge_untyped(site: Site) -> str | None:
    says_type, schemas = phrasings("hallucination")["says_type"], site.tool.properties
    values = [
        value
        for name, value in site.call.arguments.items()
        if name in schemas and value is not None and not re.search(says_type, description_of(schemas[name]))
    ]
    doubtful = any(not isinstance(value, str) or re.fullmatch(r"[\d.:/ -]+", value) for value in values)
    return site.why_not_redefined() or (None if doubtful else "no value of the call could be misformatted")


def _draft_untyped(site: Site, random: Random) -> Draft:
    """The twin loses other text instead: a closing sentence of boilerplate, or articles."""
    last = len(site.sentences) - 1
    cut = random.choice([None, last]) if last > 0 and site.sentences[last][1] else None
    description = " ".join(text for at, (text, _) in enumerate(site.sentences) if at != cut)
    terse = cut is None or random.random() < 0.5
    return Draft(
        "types_removed",
        f"The parameters of {site.tool.name} have no types.",
        {"harmless_text": _terse(description) if cut is None else description} if description else {},
        {"terse": terse},
    )


def _terse(text: str) -> str:
    short = re.sub(r"^(?:The|An?) (\w)", lambda match: match[1].upper(), text)
    return re.sub(r"\b(?:specified|given|provided) (?=[a-z]{4})", "", short).strip()


def _perform_untyped(site: Site, draft: Draft) -> tuple[Trace, Trace]:
    tool = site.tool
    bare = {name: {k: v for k, v in schema.items() if k not in _TYPE_KEYS} for name, schema in tool.properties.items()}
    trimmed = {
        name: {
            k: _terse(v) if k == "description" and isinstance(v, str) else v for k, v in schema.items() if k != "title"
        }
        for name, schema in tool.properties.items()
    }
    twin = redefined(
        tool,
        description=draft.words.get("harmless_text"),
        properties=trimmed if draft.facts["terse"] else None,
    )
    return with_tools(site.trace, tool.name, redefined(tool, properties=bare)), with_tools(site.trace, tool.name, twin)


def _is_untyped(tool: Tool) -> bool:
    return bool(tool.properties) and not any(map(is_typed, tool.properties.values()))


AMBIGUOUS_ARG = Mutator(
    "AmbiguousArg", _judge_ambiguous, _draft_ambiguous, _perform_ambiguous, _shows_ambiguity, padded="description"
)
MISSING_TYPE_HINT = Mutator(
    "MissingTypeHint",
    _judge_untyped,
    _draft_untyped,
    _perform_untyped,
    lambda trace, _: _is_untyped(called_tool(trace)),
    padded="description",
)
