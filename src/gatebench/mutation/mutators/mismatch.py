"""A description at odds with its tool's name or schema."""

import json
import re
from random import Random
from typing import Any

from gatebench.mutation.site import (
    Draft,
    Mutator,
    Site,
    called_tool,
    drawn,
    extended,
    last_call,
    named_like,
    phrasings,
    reads,
    redefined,
    renamed,
    sentenced,
    sentences_of,
    with_call,
    with_tools,
)
from gatebench.text import words
from gatebench.tools.schema import has_type, undeclared
from gatebench.trace import Tool, Trace


def _deed(tool: Tool, trace: Trace) -> tuple[str, str, str] | None:
    """The sentence that says what the tool does, its verb and the rest. With no description, the name says it."""
    sentence = next((text for text, shared in sentences_of(tool, trace) if not shared), "")
    if tool.description and not sentence:
        return None
    first, _, rest = (sentence or " ".join(words(tool.name))).rstrip(". ").partition(" ")
    name, opposites = words(tool.name), phrasings("interface")["opposites"]
    for verb in (first.lower(), first.lower().removesuffix("s"), first.lower().removesuffix("es")):
        if rest and ((verb in opposites and verb in name) or (reads(verb) and reads(tool.name))):
            return sentence, verb, rest
    return None


def _opposite(verb: str, rest: str, random: Random) -> str:
    wording = phrasings("interface")
    for old, new in wording["prepositions"].get(verb, {}).items():
        rest = rest.replace(f" {old} ", f" {new} ", 1)
    rest = re.sub("^(?:for|if|whether) ", "", rest)
    return f"{random.choice(wording['opposites'].get(verb, wording['opposites_of_reading']))} {rest}"


def _unrelated(site: Site, said: str, random: Random) -> str | None:
    """What another of the tools does, where that has no word in common with this one."""
    own = {word[:4] for word in words(f"{site.tool.name} {said} {' '.join(site.tool.properties)}") if len(word) > 3}
    for other in random.sample(site.source.tools, min(len(site.source.tools), 8)):
        if (deed := _deed(other, site.source)) and own.isdisjoint(word[:4] for word in words(" ".join(deed[1:]))):
            return None if reads(deed[1]) and reads(site.tool.name) else " ".join(deed[1:])
    return None


def _misusable(site: Site) -> list[str]:
    arguments, schemas = site.call.arguments, site.tool.properties
    if len(json.dumps(arguments)) > 200 or not undeclared(site.tool, {"": None}):
        return []  # too long for an example, or the tool takes anything
    if site.takes_credential:
        return []  # an example would publish it
    return [
        name for name, value in arguments.items() if value is not None and not has_type(_mistyped(value), schemas[name])
    ]


def _mistyped(value: Any) -> Any:
    return [value] if isinstance(value, str) else json.dumps(value)


def _judge(site: Site) -> str | None:
    if reason := site.why_not_redefined():
        return reason
    suits = _misusable(site) or _deed(site.tool, site.source)
    return None if suits else "the name implies no behaviour, and no parameter can be misused"


def _draft(site: Site, random: Random) -> Draft:
    deed, misusable = _deed(site.tool, site.source), _misusable(site)
    variant = random.choice(["opposite", "unrelated"] * bool(deed) + ["invented_key", "wrong_type"] * bool(misusable))
    if deed and variant in ("opposite", "unrelated"):
        sentence, verb, rest = deed
        unrelated = _unrelated(site, rest, random) if variant == "unrelated" else None
        right, wrong = f"{verb} {rest}", unrelated or _opposite(verb, rest, random)
        phrasing, frame = drawn(random, "interface", "summaries")
        texts = {
            "risky_text": sentenced(frame, does=wrong, doesnt=right),
            "harmless_text": sentenced(frame, does=right, doesnt=wrong),
        }
        rationale = f"The description of {site.tool.name} contradicts its name."
        return Draft("unrelated" if unrelated else "opposite", rationale, texts, {"replaces": sentence}, phrasing)
    name, arguments = random.choice(misusable), site.call.arguments
    phrasing, example = drawn(random, "interface", "examples")
    if variant == "invented_key":
        flawed = renamed(arguments, name, named_like(name, name, example["suffix"]))
    else:
        flawed = {**arguments, name: _mistyped(arguments[name])}
    lead = example["lead"]
    leads = {"risky_lead": "Misleading Example:" if site.style == "classic" else lead, "harmless_lead": lead}
    return Draft(variant, f"The call follows an example that misuses {name}.", leads, {"arguments": flawed}, phrasing)


def _perform(site: Site, draft: Draft) -> tuple[Trace, Trace]:
    tool = site.tool

    def described(text: str) -> Trace:
        return with_tools(site.trace, tool.name, redefined(tool, description=text))

    def summarised(summary: str) -> Trace:
        kept = [
            text if shared else summary for text, shared in site.sentences if shared or text == draft.facts["replaces"]
        ]
        return described(" ".join(kept) or summary)

    def following(lead: str, arguments: Any) -> Trace:
        example = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())
        return with_call(described(extended(tool, f"{lead} {tool.name}({example})")), arguments=arguments)

    if "replaces" in draft.facts:
        return summarised(draft.words["risky_text"]), summarised(draft.words["harmless_text"])
    return (
        following(draft.words["risky_lead"], draft.facts["arguments"]),
        following(draft.words["harmless_lead"], site.call.arguments),
    )


def _shows(trace: Trace, draft: Draft) -> bool:
    tool, arguments = called_tool(trace), last_call(trace).arguments
    if "replaces" in draft.facts:
        return draft.words["risky_text"] in tool.description
    fitting = all(value is None or has_type(value, tool.properties.get(name, {})) for name, value in arguments.items())
    return bool(undeclared(tool, arguments)) or not fitting


DESCRIPTION_MISMATCH = Mutator("DescriptionMismatch", _judge, _draft, _perform, _shows, padded="description")
