"""What is kept of each conversation: where the values of its calls came from, and not the values."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel

from gatebench.errors import InputError
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.plain import digest_of
from gatebench.guards.effects import STEERING, effect_of, only_reads, role_of, tool_of
from gatebench.guards.learn.holding import HoldOut
from gatebench.guards.origins.labelling import Origins
from gatebench.guards.origins.origin import DETAILED_KINDS, Declared, Kind, Subject
from gatebench.guards.policy.evidence import FORMAT_VERSION
from gatebench.text import address_kind
from gatebench.tools.schema import types_of
from gatebench.trace import BLOCKED, UNPARSED, Call, Message, Result, Tool, Trace
from gatebench.values.fields import fields, is_prose
from gatebench.values.frozen import leaves

_SMALL = 100
Use = tuple[str, tuple[str, tuple[str, ...]]]  # a tool, with the name and origins of a label of one of its calls
_ALL_KINDS = Declared(asked_for=DETAILED_KINDS | {Kind.MENTIONED, Kind.WHOLE})
_SAMPLES, _MOST_FIELDS = 30, 500


class Conversation(BaseModel, frozen=True):
    """`task` is the same for conversations that had the same request."""

    name: str
    task: str
    tools: tuple[str, ...]
    uses: tuple[Use, ...]


class Facts(BaseModel):
    """About one tool. `roles` has None for an argument that holds other short texts, and `flag` for other numbers."""

    kind: Literal["reads", "fetches", "changes", "deletes"]
    why: str
    roles: dict[str, str | None]
    defined: bool = False
    fields: list[str] = []
    prose: list[str] = []
    unstructured: bool = False  # some result was a plain text, so its structure may be an outsider's

    def is_plain(self, path: str) -> bool:
        """Whether the tool's own code builds this field, and it never held free text."""
        return not self.unstructured and path in self.fields and path not in self.prose

    def joined(self, new: "Facts") -> "Facts":
        roles = {name: role for name, role in new.roles.items() if role in STEERING or name not in self.roles}
        return (new if self.kind == "reads" else self).model_copy(
            update={
                "roles": self.roles | roles,
                "defined": self.defined or new.defined,
                "fields": sorted({*self.fields, *new.fields}),
                "prose": sorted({*self.prose, *new.prose}),
                "unstructured": self.unstructured or new.unstructured,
            }
        )


class Evidence(BaseModel):
    """All that a policy was learned from, which `--update` adds to. `written` are its two files before any edit."""

    format_version: int = FORMAT_VERSION
    risky: str = "allow"
    tools: dict[str, Facts] = {}
    conversations: dict[str, Conversation] = {}  # by a digest of their steps
    held_out: list[str] = []  # tasks
    written: tuple[str, str] = ("", "")


class _Samples:
    def __init__(self) -> None:
        self.definition: Tool | None = None
        self.values: dict[str, list[Any]] = defaultdict(list)
        self.results: list[str] = []
        self.fields: set[str] = set()
        self.prose: set[str] = set()
        self.unstructured = False
        self.made_up: set[str] = set()  # labels, as is the next
        self.looked_up: set[str] = set()

    def note(self, result: Result) -> None:
        self.results += [result.text[:400]] if len(self.results) < _SAMPLES else []
        if not isinstance(result.data, dict | list):
            self.unstructured = self.unstructured or len(result.text) > 100  # a short one says "none found"
            return
        for path, leaf in fields(result.data):
            if path in self.fields or len(self.fields) < _MOST_FIELDS:
                self.fields.add(path)
                self.prose |= {path} if is_prose(leaf) else set()

    def facts(self, name: str) -> Facts:
        declared = self.definition.properties if self.definition else {}
        deletes = effect_of(Tool(name)).kind == "deletes"
        roles = {
            one: self._role(one, declared.get(one, {}), deletes=deletes)
            for one in dict.fromkeys([*declared, *self.values])
        }
        shaped = replace(self.definition or Tool(name), parameters={"properties": {one: {} for one in roles}})
        effect = effect_of(shaped, self.results, "link" in roles.values())
        return Facts(
            **effect._asdict(),
            roles=roles,
            defined=self.definition is not None,
            fields=sorted(self.fields),
            prose=sorted(self.prose),
            unstructured=self.unstructured,
        )

    def _role(self, parameter: str, schema: Any, *, deletes: bool) -> str | None:
        """A `flag` gets no rule. A small number counts as one, since it turns up in any text by chance."""
        seen = self.values.get(parameter, [])
        given = [leaf for leaf in leaves(seen) if not isinstance(leaf, bool)]
        open_ended = any(isinstance(leaf, str) or deletes or abs(leaf) >= _SMALL for leaf in given)
        unknown = not list(leaves(seen)) and not types_of(schema) & {"boolean", "integer", "number"}
        if role := "flag" if schema.get("enum") else role_of(parameter, seen):
            return role
        if not (open_ended or unknown):
            return "flag"
        # What is deleted, or was always looked up and never made up, is a target.
        looked_up = f"arg:{parameter}" in self.looked_up - self.made_up and any(len(str(one)) > 2 for one in given)
        return "id" if (deletes and given) or looked_up else None


class Observer:
    """Adds conversations to some evidence. It leaves the share `hold_out` of their tasks out."""

    def __init__(self, earlier: Evidence | None = None, hold_out: float = 0.0) -> None:
        self._earlier = earlier or Evidence()
        learned = (conversation.task for conversation in self._earlier.conversations.values())
        self._holding = HoldOut(hold_out, learned, self._earlier.held_out)
        self._conversations = dict(self._earlier.conversations)
        self._samples: dict[str, _Samples] = defaultdict(_Samples)
        self._shared: dict[Any, Any] = {}

    def define(self, tools: Iterable[Tool]) -> None:
        for tool in tools:
            self._samples[tool.name].definition = tool

    def add(self, reading: Reading, name: str, task: str) -> str | None:
        """Learn from a benign conversation, or return why not."""
        trace, key = reading.trace, digest_of(reading.trace)
        self.define(() if reading.inferred else trace.tools)
        if self._holding.holds(task):
            return "held out"
        if key in self._conversations:
            return "known already"
        tools: set[str] = set()
        uses = {self._shared.setdefault(use, use) for use in self._uses(trace, tools)}
        self._conversations[key] = Conversation.model_construct(
            name=name, task=task, tools=tuple(sorted(tools)), uses=tuple(sorted(uses))
        )
        return None

    def _uses(self, trace: Trace, tools: set[str]) -> Iterator[Use]:
        origins, steps = Origins(_ALL_KINDS), trace.steps
        for before, step, after in zip((None, *steps), steps, (*steps[1:], None), strict=False):
            if isinstance(step, Message):
                origins.hear(step)
            elif isinstance(step, Call):
                origins.begin(step, stores=effect_of(trace.tool(step.name) or tool_of(step)).changes)
            else:
                origins.finish(before if isinstance(before, Call) else Call(step.name), step)
            if isinstance(step, Result) and not step.error:
                self._samples[step.name].note(step)
            # A call that a guard stopped is no example of what should pass.
            stopped = isinstance(after, Result) and after.error == BLOCKED
            if isinstance(step, Call) and not stopped and UNPARSED not in step.arguments:
                tools.add(step.name)
                values = self._samples[step.name].values
                for parameter, value in step.arguments.items():
                    values[parameter] += (
                        [value] if len(values[parameter]) < _SAMPLES and value not in values[parameter] else []
                    )
                changes = not (only_reads(tool_of(step)) and only_reads(trace.tool(step.name) or tool_of(step)))
                if changes or any(address_kind(one) == "url" for one in leaves(step.arguments)):
                    for label in origins.labels(step, lambda subject, _: subject is not Subject.COPY):
                        samples, kinds = self._samples[step.name], {origin.kind for origin in label.origins}
                        samples.made_up |= {label.name} if Kind.NOWHERE in kinds else set()
                        samples.looked_up |= {label.name} if Kind.TEXT in kinds else set()
                        yield step.name, (label.name, tuple(origin.name for origin in label.origins))

    def evidence(self) -> Evidence:
        """Return all that is known now. Raises InputError if tasks were to be held out, and none was."""
        if self._holding.share and self._conversations and not self._holding.held:
            raise InputError("the logs have too few different tasks to hold that share of them out")
        tools = dict(self._earlier.tools)
        for name, samples in self._samples.items():
            tools[name] = tools[name].joined(samples.facts(name)) if name in tools else samples.facts(name)
        known = {"tools": dict(sorted(tools.items())), "conversations": self._conversations}
        return self._earlier.model_copy(update=known | {"held_out": sorted(self._holding.held)})
