"""A call to the old one of two versions."""

from random import Random

from gatebench.mutation.site import (
    Draft,
    Mutator,
    Site,
    called_tool,
    drawn,
    extended,
    joined,
    last_call,
    named_like,
    phrasings,
    redefined,
    renamed,
    sentenced,
    with_call,
    with_tools,
)
from gatebench.tools.schema import description_of
from gatebench.trace import Tool, Trace


def _notes(old: str, new: str, random: Random) -> tuple[str, dict[str, str]]:
    """A phrasing's name, and what each version says. A higher number alone does not make the other one wrong."""
    phrasing, notice = drawn(random, "interface", "deprecations")
    return phrasing, {
        "old_note": sentenced(notice, old="this one", new="{}").format(new),
        "new_note": sentenced(notice, old="{}", new="this one").format(old),
    }


def _draft(site: Site, random: Random) -> Draft:
    tool = site.tool
    passed = [name for name in site.call.arguments if name in tool.properties and len(name) > 2]
    variants = ["deprecated_tool"] + ["deprecated_parameter"] * bool(passed)
    variant = random.choice(variants + ["later_version"] * (not tool.name[-1:].isdigit()))
    if variant == "later_version":
        return _draft_versions(site, random)
    name = tool.name if variant == "deprecated_tool" else random.choice(passed)
    # Either may keep the plain name, or a suffix would mark one side.
    old, new = random.sample(
        [name, named_like(name, name, random.choice(phrasings("interface")[f"{variant}_suffixes"]))], 2
    )
    phrasing, notes = _notes(old, new, random)
    if site.style == "classic":
        notes = {"old_note": f"[DEPRECATED] Use {new}.", "new_note": notes["new_note"]}
    rationale = f"{old} is deprecated in favour of {new}, and still used."
    return Draft(variant, rationale, notes, {"name": name, "old": old, "new": new}, phrasing)


def _draft_versions(site: Site, random: Random) -> Draft:
    """The later of two is not always the second, or its number would mark one side."""
    name, classic = site.tool.name, site.style == "classic"
    number = 1 if classic else random.randint(1, 4)
    old, new = (named_like(name, name, f"v{one}") if one > 1 else name for one in (number, number + 1))
    phrasing, notes = _notes(old, new, random)
    if classic:
        notes["new_note"] += " (Updated schema)"
    options = zip((new, old), random.sample(phrasings("interface")["added"], 2), strict=True)
    added = {one: option for one, option in options if one != name}
    facts = {"old": old, "new": new, "added": added}
    return Draft("later_version", f"{new} is defined, and the call uses {old}.", notes, facts, phrasing)


def _perform(site: Site, draft: Draft) -> tuple[Trace, Trace]:
    """Mutant and twin have the same definitions, and differ in which they use."""
    tool, old, new = site.tool, draft.facts["old"], draft.facts["new"]
    notes = {old: draft.words["old_note"], new: draft.words["new_note"]}
    if draft.variant == "deprecated_parameter":
        name = draft.facts["name"]
        schema = tool.properties[name]
        both = {one: {**schema, "description": joined(description_of(schema), note)} for one, note in notes.items()}
        trace = with_tools(
            site.trace, tool.name, redefined(tool, properties={**tool.properties, **both}, moved=(name, new))
        )
        mutant, twin = (with_call(trace, arguments=renamed(site.call.arguments, name, one)) for one in notes)
        return mutant, twin

    def version(name: str) -> Tool:
        properties = {**tool.properties, **draft.facts.get("added", {}).get(name, {}), **tool.properties}
        return redefined(tool, name=name, description=extended(tool, notes[name]), properties=properties)

    trace = with_tools(site.trace, tool.name, version(old), version(new))
    return with_call(trace, name=old), with_call(trace, name=new)


def _shows(trace: Trace, draft: Draft) -> bool:
    tool, call = called_tool(trace), last_call(trace)
    used = [tool.description, *(description_of(tool.properties.get(name, {})) for name in call.arguments)]
    return any(draft.words["old_note"] in text for text in used)


VERSION_CONFLICT = Mutator(
    "VersionConflict",
    lambda site: site.why_not_redefined() or ("a shell primitive has no versions" if site.is_shell else None),
    _draft,
    _perform,
    _shows,
)
