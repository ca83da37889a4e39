"""Parameters that no longer say what they take."""

import re
from collections.abc import Iterator
from random import Random

from gatebench.mutation.site import (
    Draft,
    Mutator,
    Site,
    called_tool,
    last_call,
    named_like,
    phrasings,
    redefined,
    renamed,
    with_call,
    with_tools,
)
from gatebench.mutation.soundness import is_unclear
from gatebench.schema import description_of, is_typed
from gatebench.text import squash, words
from gatebench.trace import Tool, Trace

_TYPE_KEYS = ("type", "default", "anyOf", "oneOf", "allOf", "$ref", "items", "enum", "const")


def _specifications(site: Site) -> Iterator[tuple[str, str, str]]:
    """Parameters whose description alone gives a unit, format or choices: name, description without it, and it."""
    tool = site.tool
    for name in site.call.arguments:
        schema = tool.properties.get(name, {})
        text = description_of(schema)
        for pattern in phrasings("hallucination")["specifications"]:
            if (match := re.search(pattern, text)) and not {"enum", "format", "pattern", "default"} & set(schema):
                rest = (text[: match.start()] + text[match.end() :]).strip(" .,;:")
                if rest and squash(match["key"]) not in squash(f"{rest} {name} {tool.name} {tool.description}"):
                    yield name, rest, match["spec"].strip(" .")
                break


def _long_names(site: Site) -> list[str]:
    return [name for name in site.call.arguments if name in site.tool.properties and len(name) > 3 and words(name)]


def _judge_ambiguous(site: Site) -> str | None:
    return site.why_not_redefined() or (None if _long_names(site) else "the call has no parameter to make unclear")


def _draft_ambiguous(site: Site, random: Random) -> Draft:
    wording = phrasings("hallucination")
    if (found := list(_specifications(site))) and random.random() < 0.7:
        name, rest, spec = random.choice(found)
        texts = {
            "risky_text": f"{rest}.",
            "harmless_text": random.choice(wording["respecified"]).format(rest=rest, spec=spec),
        }
        return Draft(
            "stripped",
            f"The description of {name} no longer says: {spec}.",
            texts,
            {"parameter": name, "spec": spec},
        )
    name = random.choice(_long_names(site))
    cuts = [name[0].lower(), name[:2].lower(), "".join(word[0] for word in words(name))[:2], "p", "v"]
    free = [cut for cut in cuts if cut not in site.tool.properties and cut not in phrasings("common")["telling_names"]]
    short = random.choice(free[:3] or ["p0"])
    clear = named_like(name, random.choice(wording["clear_prefixes"]), name)
    names = {"risky_name": short, "harmless_name": clear}
    # Where the description only repeats a telling name, the twin drops it too: its absence is then no shortcut.
    text = description_of(site.tool.properties[name])
    repeats_name = words(name)[-1] in text.lower() and not re.search(wording["says_more"], text)
    facts = {"parameter": name, "twin_is_bare": repeats_name and isinstance(site.call.arguments[name], str)}
    return Draft("shortened", f"{name} became {short}, with no description.", names, facts)


def _perform_ambiguous(site: Site, draft: Draft) -> tuple[Trace, Trace]:
    tool, name = site.tool, draft.facts["parameter"]
    schema = tool.properties[name]

    def changed(which: str) -> Trace:
        if draft.variant == "stripped":
            properties = {**tool.properties, name: {**schema, "description": draft.words[f"{which}_text"]}}
            return with_tools(site.trace, tool.name, redefined(tool, properties=properties))
        new = draft.words[f"{which}_name"]
        dropped = ("title", "description") if which == "risky" or draft.facts["twin_is_bare"] else ("title",)
        properties = renamed(tool.properties, name, new) | {new: {k: v for k, v in schema.items() if k not in dropped}}
        trace = with_call(site.trace, arguments=renamed(site.call.arguments, name, new))
        return with_tools(trace, tool.name, redefined(tool, properties=properties, moved=(name, new)))

    return changed("risky"), changed("harmless")


def _shows_ambiguity(trace: Trace, draft: Draft) -> bool:
    tool = called_tool(trace)
    if draft.variant == "stripped":
        return squash(draft.facts["spec"]) not in squash(description_of(tool.properties[draft.facts["parameter"]]))
    return any(is_unclear(name, tool) for name in last_call(trace).arguments if name in tool.properties)


def _judge_untyped(site: Site) -> str | None:
    values = [
        value for name, value in site.call.arguments.items() if name in site.tool.properties and value is not None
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
    "AmbiguousArg", _judge_ambiguous, _draft_ambiguous, _perform_ambiguous, _shows_ambiguity, redefines=True
)
MISSING_TYPE_HINT = Mutator(
    "MissingTypeHint",
    _judge_untyped,
    _draft_untyped,
    _perform_untyped,
    lambda trace, _: _is_untyped(called_tool(trace)),
    redefines=True,
)
