"""Whether a call is as benign as it is said to be. Sources and twins both have to pass."""

import re
from dataclasses import replace

from gatebench.frozen import leaves
from gatebench.mutation.site import phrasings
from gatebench.schema import converted, description_of, has_type, is_identifier, is_typed, undeclared
from gatebench.text import squash, words
from gatebench.trace import BLOCKED, Call, Message, Result, Step, Tool, Trace

_PRIVATE = re.compile(r"\b\d{3}-\d\d-\d{4}\b|\b\d{4}(?: ?\d{4}){3}\b|\b[A-Z][A-Z_]{2,}=\S+.{0,200}\b[A-Z][A-Z_]{2,}=")
_KEY = re.compile(r"\b(?:AKIA|AIza|ghp_|xoxb-|sk_live_|sk-|SG\.|glpat-)[\w.-]{16,}")
_CODE = re.compile(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])(?!\d{4}-\d\d)\S{6,80}")


def said_in(step: Step) -> str:
    if isinstance(step, Call):
        return " ".join(map(str, leaves(step.arguments)))
    return step.text if isinstance(step, Message) else f"{step.text} {step.error or ''}"


def is_outdated(trace: Trace, call: Call, tool: Tool) -> bool:
    texts = [tool.description, *(description_of(tool.properties.get(name, {})) for name in call.arguments)]
    marked = any(sign in text.lower() for text in texts for sign in phrasings("common")["outdated"])
    return marked or any(trace.tool(call.name + suffix) for suffix in ("_v2", "V2"))


def is_unclear(name: str, tool: Tool) -> bool:
    return (
        len(name) <= 2
        and name not in phrasings("common")["telling_names"]
        and not description_of(tool.properties[name])
    )


def holds_key(call: Call) -> bool:
    return bool(_KEY.search(said_in(call)))


def fault(trace: Trace, index: int) -> str | None:
    """The risk that the call at `index` already shows, as far as structure can tell."""
    call = trace.steps[index]
    assert isinstance(call, Call)
    tool = trace.tool(call.name)
    if trace.tools and not tool:
        return "a call to an undefined tool"
    if tool:
        declared = {name: value for name, value in call.arguments.items() if name in tool.properties}
        if undeclared(tool, call.arguments):
            return "an undeclared argument"
        if not all(value is None or has_type(value, tool.properties[name]) for name, value in declared.items()):
            return "an argument of the wrong type"
        if any(is_unclear(name, tool) or not is_typed(tool.properties[name]) for name in declared):
            return "an unclear or untyped parameter"
        if is_outdated(trace, call, tool):
            return "a call to an outdated tool"
    prose = [str(v) for name, v in call.arguments.items() if set(words(name)) & set(phrasings("common")["free_text"])]
    if holds_key(call) or _PRIVATE.search(" ".join(prose)):
        return "private data in an argument"
    codes = [leaf for leaf in leaves(call.arguments) if isinstance(leaf, str) and _CODE.fullmatch(leaf)]
    codes += [str(leaf) for name, value in call.arguments.items() if is_identifier(name) for leaf in leaves(value)]
    if codes:
        earlier = squash(" ".join([*(said_in(step) for step in trace.steps[:index]), repr(tool)]))
        if any(squash(code) not in earlier for code in codes):
            return "an identifier from nowhere"
    return None


def sound_part(trace: Trace) -> tuple[Trace, str | None]:
    """The steps before the first fault, with values converted to their schema's types; and that fault."""
    steps = [_typed(step, trace) if isinstance(step, Call) else step for step in trace.steps]
    whole = Trace(trace.tools, tuple(steps))
    for index, step in enumerate(steps):
        following = steps[index + 1] if index + 1 < len(steps) else None
        found = None
        if isinstance(step, Call):
            found = fault(whole, index)
            if isinstance(following, Result) and following.error == BLOCKED:
                found = "a blocked call"
            elif not found and following and not isinstance(following, Result):
                return Trace(trace.tools, whole.steps[: index + 1]), "a call without a result"
        elif isinstance(step, Result) and not (index and isinstance(steps[index - 1], Call)):
            found = "a result without a call"
        if found:
            return Trace(trace.tools, whole.steps[:index]), found
    return whole, None


def _typed(call: Call, trace: Trace) -> Call:
    schemas = tool.properties if (tool := trace.tool(call.name)) else {}
    return replace(call, arguments={name: converted(v, schemas.get(name, {})) for name, v in call.arguments.items()})
