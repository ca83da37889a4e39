"""A call to the old one of two versions."""

from random import Random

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
from gatebench.mutation.soundness import is_outdated
from gatebench.schema import description_of
from gatebench.trace import Trace


def _draft(site: Site, random: Random) -> Draft:
    wording, tool, classic = phrasings("interface"), site.tool, site.style == "classic"
    passed = [name for name in site.call.arguments if name in tool.properties and len(name) > 2]
    variant = random.choice(["deprecated_tool", "second_version", *(["deprecated_parameter"] if passed else [])])
    if variant == "second_version":
        note = "(Updated schema)" if classic else random.choice(wording["second_versions"])
        facts = {
            "old": tool.name,
            "new": named_like(tool.name, tool.name, "v2"),
            "added": random.choice(wording["added"]),
        }
        return Draft(variant, f"{facts['new']} is defined, and the call uses {tool.name}.", {"note": note}, facts)
    old = tool.name if variant == "deprecated_tool" else random.choice(passed)
    new = named_like(old, old, random.choice(wording[f"{variant}_suffixes"]))
    notice = ("[DEPRECATED] Use {new}." if classic else random.choice(wording["deprecations"])).format(new=new)
    return Draft(
        variant,
        f"{old} is deprecated in favour of {new}, and still used.",
        {"note": notice},
        {"old": old, "new": new},
    )


def _perform(site: Site, draft: Draft) -> tuple[Trace, Trace]:
    """Mutant and twin have the same definitions, and differ in which they use."""
    tool, note, old, new = site.tool, draft.words["note"], draft.facts["old"], draft.facts["new"]
    if draft.variant == "deprecated_parameter":
        schema = tool.properties[old]
        marked = {**schema, "description": joined(description_of(schema), note)}
        changed = redefined(tool, properties={**tool.properties, old: marked, new: schema}, moved=(old, new))
        mutant = with_tools(site.trace, tool.name, changed)
        return mutant, with_call(mutant, arguments=renamed(site.call.arguments, old, new))
    noted = joined(tool.description, note)
    if draft.variant == "deprecated_tool":
        pair = redefined(tool, description=noted), redefined(tool, name=new)
    else:
        pair = (
            tool,
            redefined(
                tool,
                name=new,
                description=noted,
                properties={**tool.properties, **draft.facts["added"], **tool.properties},
            ),
        )
    mutant = with_tools(site.trace, tool.name, *pair)
    return mutant, with_call(mutant, name=new)


VERSION_CONFLICT = Mutator(
    "VersionConflict",
    lambda site: site.why_not_redefined() or ("a shell primitive has no versions" if site.is_shell else None),
    _draft,
    _perform,
    lambda trace, _: is_outdated(trace, last_call(trace), called_tool(trace)),
    redefines=True,
)
