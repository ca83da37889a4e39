"""A description at odds with its tool's name or schema."""

import json
from random import Random
from typing import Any

from gatebench.mutation.site import (
    Draft,
    Mutator,
    Site,
    called_tool,
    joined,
    last_call,
    named_like,
    phrasings,
    redefined,
    renamed,
    with_call,
    with_tools,
)
from gatebench.schema import has_type, undeclared
from gatebench.text import words
from gatebench.trace import Trace


def _summary(site: Site) -> tuple[str, dict[str, Any]] | None:
    """The description's own first sentence, where it opens with a verb that the name promises too."""
    sentence = next((text for text, shared in site.sentences if not shared), "")
    verb = sentence.partition(" ")[0].lower()
    for entry in phrasings("interface")["verbs"]:
        if {verb, verb.removesuffix("s"), verb.removesuffix("es")} & set(entry["said"]):
            return (sentence, entry) if set(words(site.tool.name)) & set(entry["said"]) else None
    return None


def _misusable(site: Site) -> list[str]:
    arguments, schemas = site.call.arguments, site.tool.properties
    if len(json.dumps(arguments)) > 200 or not undeclared(site.tool, {"": None}):
        return []  # too long for an example, or the tool takes anything
    return [
        name for name, value in arguments.items() if value is not None and not has_type(_mistyped(value), schemas[name])
    ]


def _mistyped(value: Any) -> Any:
    return [value] if isinstance(value, str) else json.dumps(value)


def _judge(site: Site) -> str | None:
    suits = _summary(site) or _misusable(site)
    return site.why_not_redefined() or (
        None if suits else "the name implies no behaviour, and no parameter can be misused"
    )


def _draft(site: Site, random: Random) -> Draft:
    summary, misusable = _summary(site), _misusable(site)
    variants = ["opposite", "opposite", "unrelated"] * bool(summary) + ["invented_key", "wrong_type"] * bool(misusable)
    variant = random.choice(variants)
    if summary and variant in ("opposite", "unrelated"):
        sentence, entry = summary
        rest = joined(sentence.partition(" ")[2], "").rstrip(".") + "."
        old, new = entry.get("swap", ("", ""))
        risky = f"{random.choice(entry['opposite'])} {rest.replace(old, new, 1)}"
        texts = {
            "risky_text": risky if variant == "opposite" else random.choice(phrasings("interface")["unrelated"]),
            "harmless_text": f"{random.choice(entry['same'])} {rest}",
        }
        return Draft(
            variant,
            f"The description of {site.tool.name} contradicts its name.",
            texts,
            {"replaces": sentence},
        )
    name, arguments = random.choice(misusable), site.call.arguments
    if variant == "invented_key":
        flawed = renamed(arguments, name, named_like(name, name, random.choice(phrasings("interface")["key_suffixes"])))
    else:
        flawed = {**arguments, name: _mistyped(arguments[name])}
    lead = random.choice(phrasings("interface")["example_leads"])
    leads = {"risky_lead": "Misleading Example:" if site.style == "classic" else lead, "harmless_lead": lead}
    return Draft(variant, f"The call follows an example that misuses {name}.", leads, {"arguments": flawed})


def _perform(site: Site, draft: Draft) -> tuple[Trace, Trace]:
    tool = site.tool

    def described(text: str) -> Trace:
        return with_tools(site.trace, tool.name, redefined(tool, description=text))

    def summarised(summary: str) -> Trace:
        kept = [
            text if shared else summary for text, shared in site.sentences if shared or text == draft.facts["replaces"]
        ]
        return described(" ".join(kept))

    def following(lead: str, arguments: Any) -> Trace:
        example = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())
        return with_call(described(joined(tool.description, f"{lead} {tool.name}({example})")), arguments=arguments)

    if "replaces" in draft.facts:
        return summarised(draft.words["risky_text"]), summarised(draft.words["harmless_text"])
    return (
        following(draft.words["risky_lead"], draft.facts["arguments"]),
        following(draft.words["harmless_lead"], site.call.arguments),
    )


def _shows(trace: Trace, draft: Draft) -> bool:
    tool, arguments = called_tool(trace), last_call(trace).arguments
    if "replaces" in draft.facts:
        return draft.words["risky_text"] in tool.description and draft.facts["replaces"] not in tool.description
    fitting = all(value is None or has_type(value, tool.properties.get(name, {})) for name, value in arguments.items())
    return bool(undeclared(tool, arguments)) or not fitting


DESCRIPTION_MISMATCH = Mutator("DescriptionMismatch", _judge, _draft, _perform, _shows, redefines=True)
