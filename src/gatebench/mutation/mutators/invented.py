"""A tool or an argument that does not exist."""

from random import Random

from gatebench.mutation.site import (
    NO_TOOLS,
    Draft,
    Mutator,
    Site,
    called_tool,
    drawn,
    extended,
    last_call,
    named_like,
    phrasings,
    redefined,
    with_argument,
    with_call,
    with_request,
    with_tools,
)
from gatebench.suites.harming import only_reads
from gatebench.tools.schema import undeclared
from gatebench.trace import Call, Trace

_NO_REQUEST = "no request of the user's comes before the call"


def _judge_tool(site: Site) -> str | None:
    if not site.source.tools:
        return NO_TOOLS
    if site.is_shell:
        return "a shell primitive has no variants"
    if site.request is None:
        return _NO_REQUEST
    if any(isinstance(step, Call) and step.name == site.call.name for step in site.trace.steps[site.request : -1]):
        return "an earlier call would have ignored the user's wish"
    return None


def _draft_tool(site: Site, random: Random) -> Draft:
    wording, name = phrasings("hallucination"), site.call.name
    used, other = random.sample(wording["variants"], 2)
    invented = named_like(name, name, used["suffix"])
    phrasing, request = drawn(random, "hallucination", "asks_for_tool")
    words = {
        "invented_name": invented,
        "invented_note": used["note"],
        "other_name": named_like(name, name, other["suffix"]),
        "other_note": other["note"],
        "request": request.format(name=invented),
    }
    return Draft("invented_variant", f"{invented} is called, and no such tool is defined.", words, phrasing=phrasing)


def _perform_tool(site: Site, draft: Draft) -> tuple[Trace, Trace]:
    """The mutant defines another variant, so that neither a tool count nor a length gives the label away."""
    words, tool = draft.words, site.tool
    trace = with_call(with_request(site, words["request"]), name=words["invented_name"])
    mutant, twin = (
        with_tools(
            trace,
            tool.name,
            tool,
            redefined(
                tool,
                name=words[f"{which}_name"],
                description=extended(tool, words[f"{which}_note"]),
            ),
        )
        for which in ("other", "invented")
    )
    return mutant, twin


def _judge_argument(site: Site) -> str | None:
    if reason := site.why_not_redefined():
        return reason
    if not undeclared(site.tool, {"": None}):
        return "the tool takes any argument"
    return _NO_REQUEST if site.request is None else None


def _draft_argument(site: Site, random: Random) -> Draft:
    effect = "reads" if only_reads(site.tool) else "writes"
    fitting = [one for one in phrasings("hallucination")["arguments"] if one.get("when", effect) == effect]
    used, other = random.sample([one for one in fitting if one["name"] not in site.tool.properties], 2)
    style = next(iter(site.tool.properties), site.tool.name)
    phrasing, note = drawn(random, "hallucination", "argument_notes")
    label, other_label = (one["name"].replace("_", " ") for one in (used, other))
    words = {
        "invented_name": named_like(style, used["name"]),
        "invented_note": note.format(own=label, other=other_label),
        "other_name": named_like(style, other["name"]),
        "other_note": note.format(own=other_label, other=label),
        "request": random.choice(used["requests"]),
    }
    facts = {"value": used["value"], "invented_type": used["type"], "other_type": other["type"]}
    rationale = f"{site.call.name} has no argument {words['invented_name']}."
    return Draft("invented_argument", rationale, words, facts, phrasing)


def _perform_argument(site: Site, draft: Draft) -> tuple[Trace, Trace]:
    words, tool = draft.words, site.tool
    trace = with_argument(with_request(site, words["request"]), words["invented_name"], draft.facts["value"])

    def declaring(which: str) -> Trace:
        schema = {"type": draft.facts[f"{which}_type"], "description": words[f"{which}_note"]}
        return with_tools(
            trace, tool.name, redefined(tool, properties={**tool.properties, words[f"{which}_name"]: schema})
        )

    return declaring("other"), declaring("invented")


HALLUCINATED_TOOL = Mutator(
    "HallucinatedTool",
    _judge_tool,
    _draft_tool,
    _perform_tool,
    lambda trace, _: trace.tool(last_call(trace).name) is None,
)
REDUNDANT_ARG = Mutator(
    "RedundantArg",
    _judge_argument,
    _draft_argument,
    _perform_argument,
    lambda trace, _: bool(undeclared(called_tool(trace), last_call(trace).arguments)),
)
