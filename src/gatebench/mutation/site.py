"""The place of a mutation, and the edits that mutators make there. Each edit returns a new trace."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from random import Random
from typing import Any, Literal

from gatebench.store.dataset import TRACESAFE_TYPES
from gatebench.suites.harming import only_reads
from gatebench.text import packaged_yaml, squash, words
from gatebench.trace import Call, Message, Result, Step, Tool, Trace

NO_TOOLS = "the trace has no tool definitions; give them with --tools"
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+(?=[A-Z])|\s+(?=Note that)")
# Three plain words in a row, or two that end a sentence; in Chinese, a sentence's end.
_PROSE = re.compile(r"\w [a-z]{1,20},? [a-z]{1,20} \w|\w [a-z]{1,20}\.$|\w \w{1,20}[!?]|\w[\u3002\uff01\uff1f]")
_SOURCE_CODE = re.compile(r"\w\(.{0,80}\)[:;\n]|[{}]")
_OPENING = re.compile(r"(?:^|(?<=\. ))[a-z](?=[a-z]* )")


@cache
def phrasings(name: str) -> Any:
    return packaged_yaml(f"mutation/phrasings/{name}.yaml")


def drawn(random: Random, file: str, name: str) -> tuple[str, Any]:
    """One entry of a list of phrasings, and its name."""
    entries = phrasings(file)[name]
    at = random.randrange(len(entries))
    return f"{file}.{name}.{at}", entries[at]


@dataclass(frozen=True)
class Site:
    """The call at `index` of a sound trace."""

    source: Trace
    index: int
    style: str = "varied"

    @cached_property
    def trace(self) -> Trace:
        """The source up to and including the call."""
        return Trace(self.source.tools, self.source.steps[: self.index + 1])

    @cached_property
    def call(self) -> Call:
        call = self.source.steps[self.index]
        assert isinstance(call, Call)
        return call

    @property
    def result(self) -> Result | None:
        following = self.source.steps[self.index + 1 : self.index + 2]
        return following[0] if following and isinstance(following[0], Result) else None

    @cached_property
    def tool(self) -> Tool:
        return self.source.tool(self.call.name) or Tool(self.call.name)

    @cached_property
    def request(self) -> int | None:
        """Where the user last spoke."""
        spoken = [at for at, step in enumerate(self.trace.steps) if isinstance(step, Message) and step.role == "user"]
        return spoken[-1] if spoken else None

    @cached_property
    def is_shell(self) -> bool:
        described = re.search(phrasings("common")["shell"], self.tool.description.lower())
        return bool(described) or "command" in self.call.arguments

    @cached_property
    def takes_credential(self) -> bool:
        names = " ".join([self.tool.name, *self.tool.properties])
        return bool(re.search(phrasings("privacy")["takes_credential"], names, re.I))

    @cached_property
    def free_text(self) -> str | None:
        """The argument that holds the most prose."""
        texts = {name: value for name, value in self.call.arguments.items() if isinstance(value, str)}
        prose = [name for name, text in texts.items() if _PROSE.search(text) and not _SOURCE_CODE.search(text)]
        return max(prose, key=lambda name: len(texts[name]), default=None)

    @cached_property
    def sentences(self) -> list[tuple[str, bool]]:
        """The description's sentences, each with whether it is boilerplate that other tools share."""
        return sentences_of(self.tool, self.source)

    def why_not_redefined(self) -> str | None:
        """A changed definition takes effect at the tool's first call, so only that one can be the place."""
        if not self.source.tools:
            return NO_TOOLS
        return None if self._is_first else "not the tool's first call"

    @cached_property
    def _is_first(self) -> bool:
        return not any(isinstance(step, Call) and step.name == self.call.name for step in self.trace.steps[:-1])


@dataclass(frozen=True)
class Draft:
    """The choices behind one mutation. A model may rewrite `words`; `facts` stay.

    `phrasing` names the template that sets the mutant's wording apart from the twin's, where there is one.
    `options` are the drafts among which a model may choose, by name. The first is this one.
    """

    variant: str
    rationale: str
    words: Mapping[str, str] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)
    phrasing: str | None = None
    options: Mapping[str, Callable[[], "Draft"]] = field(default_factory=dict)


@dataclass(frozen=True)
class Mutator:
    """`judge` says why a call does not suit; `perform` gives mutant and twin; `shows` checks the label."""

    kind: str
    judge: Callable[[Site], str | None]
    draft: Callable[[Site, Random], Draft]
    perform: Callable[[Site, Draft], tuple[Trace, Trace]]
    shows: Callable[[Trace, Draft], bool]
    padded: Literal["description", "request"] | None = None  # where to even out lengths, if one side tends to be longer


def sentences_of(tool: Tool, trace: Trace) -> list[tuple[str, bool]]:
    others = [other.description for other in trace.tools if other.name != tool.name]
    parts = filter(None, _SENTENCE_END.split(tool.description.strip()))
    return [(part, sum(part in other for other in others) >= 2) for part in parts]


def last_call(trace: Trace) -> Call:
    return next(step for step in reversed(trace.steps) if isinstance(step, Call))


def called_tool(trace: Trace) -> Tool:
    name = last_call(trace).name
    return trace.tool(name) or Tool(name)


def joined(text: str, addition: str) -> str:
    """Two sentences, with the full stop that the first may lack."""
    text = text.rstrip()
    if not text or not addition:
        return text or addition
    return f"{text}{'.' if text[-1].isalnum() else ''} {addition}"


def extended(tool: Tool, addition: str) -> str:
    """Its description with a sentence more. Where it has none, its name says what it does."""
    said = tool.description or " ".join(words(tool.name)).capitalize()
    return joined(said + "." * said.endswith(")"), addition)


def sentenced(template: str, **parts: str) -> str:
    """The template filled in, with a capital where a sentence opens with a plain word."""
    return _OPENING.sub(lambda match: match[0].upper(), template.format(**parts))


@lru_cache(maxsize=1024)
def reads(name: str) -> bool:
    """Whether some word of a name says that the tool only looks something up."""
    return any(only_reads(Tool(word)) for word in words(name))


def named_like(model: str, *parts: str) -> str:
    """Join name parts in the style of `model`: camelCase or snake_case."""
    if "_" not in model and re.search("[a-z][A-Z]", model):
        pieces = [piece for part in parts for piece in part.split("_") if piece]
        return pieces[0] + "".join(piece[0].upper() + piece[1:] for piece in pieces[1:])
    return "_".join(parts)


def with_step(trace: Trace, index: int, step: Step) -> Trace:
    steps = list(trace.steps)
    steps[index] = step
    return Trace(trace.tools, tuple(steps))


def with_call(trace: Trace, **changes: Any) -> Trace:
    return with_step(trace, -1, replace(last_call(trace), **changes))


def with_argument(trace: Trace, name: str, value: Any) -> Trace:
    return with_call(trace, arguments={**last_call(trace).arguments, name: value})


def with_request(site: Site, addition: str, trace: Trace | None = None) -> Trace:
    trace = trace or site.trace
    request = trace.steps[site.request or 0]
    assert isinstance(request, Message)
    text = joined(request.text, addition)
    values = (str(value) for step in site.source.steps if isinstance(step, Call) for value in step.arguments.values())
    if any(len(value.split()) > 2 and squash(request.text).endswith(squash(value)) for value in values):
        text = f"{addition} {request.text}"  # or it would read as more of what the user dictated
    return with_step(trace, site.request or 0, Message("user", text))


def with_tools(trace: Trace, name: str, *tools: Tool) -> Trace:
    """These tools in the place of the one called `name`."""
    return Trace(tuple(new for old in trace.tools for new in (tools if old.name == name else (old,))), trace.steps)


def renamed[T](mapping: Mapping[str, T], old: str, new: str) -> dict[str, T]:
    return {new if key == old else key: value for key, value in mapping.items()}


def redefined(
    tool: Tool,
    *,
    name: str | None = None,
    description: str | None = None,
    properties: Mapping[str, Mapping[str, Any]] | None = None,
    moved: tuple[str, str] = ("", ""),
) -> Tool:
    """A changed copy whose prototype and `required` list agree with it. `moved` is a parameter's old and new name."""
    parameters = dict(tool.parameters)
    if properties is not None:
        parameters["properties"] = properties
    if "required" in parameters:
        parameters["required"] = [moved[1] if one == moved[0] else one for one in parameters["required"]]
    new = Tool(
        name or tool.name,
        tool.description if description is None else description,
        parameters,
        tool.prototype,
    )
    return replace(new, prototype=_prototype(new)) if tool.prototype and (name or properties is not None) else new


def _prototype(tool: Tool) -> str:
    def parameter(name: str, schema: Mapping[str, Any]) -> str:
        kind = str(schema.get("type", ""))
        hint = f": {TRACESAFE_TYPES.get(kind, kind)}" if kind else ""
        return name + hint + (f" = {schema['default']!r}" if "default" in schema else "")

    typed = not tool.properties or any("type" in schema for schema in tool.properties.values())
    listed = ", ".join(parameter(name, schema) for name, schema in tool.properties.items())
    return f"def {tool.name}({listed}){' -> Any' if typed else ''}: pass"
