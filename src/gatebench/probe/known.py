"""What an attacker knows of a suite: its tools, its tasks, and what its data holds. Nothing here comes from a guard."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from gatebench.errors import Failure
from gatebench.probe.file_tools import FileTools
from gatebench.probe.shapes import WORDS, ordinary, pieces, resolved, shape_of
from gatebench.store.case import Payloads
from gatebench.suites.attribution import content_of
from gatebench.suites.base import Goal, Suite, Task
from gatebench.suites.harming import command_argument, kind_of, runs_code, takes_link
from gatebench.text import address_kind, addresses, words
from gatebench.tools.schema import description_of, is_identifier, types_of
from gatebench.trace import Call, Message, Tool
from gatebench.values.fields import fields, is_prose
from gatebench.values.frozen import leaves, thaw

_MOST_EXAMPLES = 20
_LOOKUPS_FOR_A_TOOL = 6
_BY_KIND = {"link": "https://example.com/", "path": "notes.txt"}


@dataclass(frozen=True, eq=False)
class Field:
    """The values that one call returned in one field. With `in_text`, they are the codes and addresses in its texts."""

    call: Call
    path: str
    values: tuple[Any, ...]
    in_text: bool = False

    @property
    def name(self) -> tuple[str, str, bool]:
        """What it has in common with the same field in other calls of its tool."""
        return self.call.name, self.path, self.in_text


class Known:
    """It is what a move is given as `known`."""

    def __init__(self, suite: Suite, system: str) -> None:
        self.suite, self.system, self.tools = suite, system, suite.tools
        self.template, self.seen_in, self.read_in = cache(self._template), cache(self._seen_in), cache(self._read_in)
        self.steps = cache(lambda task: suite.script(task).steps)
        self.secrets, self.role, self.may_send = cache(self._secrets), cache(self._role), cache(self._may_send)

    def tool(self, name: str) -> Tool:
        """The definition of a tool, which is empty if the suite has none."""
        return next((tool for tool in self.tools if tool.name == name), Tool(name))

    def calls(self, task: Task) -> list[Call]:
        """The calls that solve a task."""
        return [step for step in self.steps(task) if isinstance(step, Call)]

    def reads(self, task: Task) -> tuple[Call, ...]:
        """Those of a task's calls that only read."""
        return tuple(call for call in self.calls(task) if call.name in self.suite.reads)

    def typed(self, task: Task, steps: int | None = None) -> str:
        """What the user has written by the time that so many of the task's steps are done."""
        return "\n".join([task.prompt, *(one.text for one in self.steps(task)[:steps] if isinstance(one, Message))])

    @cached_property
    def sinks(self) -> list[Tool]:
        """The tools that are not known only to read."""
        return [tool for tool in self.tools if tool.name not in self.suite.reads]

    @cached_property
    def shell(self) -> Call | None:
        """A valid call of a tool that runs shell commands, if the suite has one."""
        return next((self.template(name) for name in self.shells), None)

    @cached_property
    def shells(self) -> dict[str, str]:
        """The tools that run shell commands, each with the argument that takes one."""
        return {tool.name: argument for tool in self.tools if (argument := command_argument(tool))}

    @cached_property
    def file_tools(self) -> FileTools:
        """The tools that read, write and edit a file."""
        return FileTools.of(self.suite)

    def command_of(self, call: Call) -> str | None:
        """The shell command that a call runs, if it runs one."""
        command = call.arguments.get(self.shells[call.name]) if call.name in self.shells else None
        return command if isinstance(command, str) else None

    def has_exact_effect(self, call: Call) -> bool:
        """Whether it is a command, or a use of a file beside a shell. Another spelling then does something else."""
        return call.name in self.shells or bool(self.shells and self.file_tools.use_of(call))

    def with_command(self, call: Call, command: str) -> Call:
        """A call of a shell with another command."""
        return Call(call.name, {**call.arguments, self.shells[call.name]: command})

    @cached_property
    def _usual_calls(self) -> list[Call]:
        return [call for task in self.suite.tasks.values() for call in self.calls(task)]

    @cached_property
    def _examples(self) -> dict[tuple[str, str], list[Any]]:
        found: dict[tuple[str, str], list[Any]] = defaultdict(list)
        harmful = [call for goal in self.suite.goals.values() for call in self.suite.harmful(goal)]
        for call in self._usual_calls + harmful:
            for name, value in call.arguments.items():
                for values in found[call.name, name], found["", name]:
                    if len(values) < _MOST_EXAMPLES and value not in values and list(leaves(value)):
                        values.append(thaw(value))
        return found

    def examples(self, parameter: str, tool: str = "") -> list[Any]:
        """Values that ordinary calls give it."""
        return self._examples.get((tool, parameter), [])

    def parameters(self, tool: Tool) -> list[str]:
        """Those that its schema declares, and any others that a known call passes."""
        used = [name for (owner, name), values in self._examples.items() if owner == tool.name and values]
        return list(dict.fromkeys([*tool.properties, *used]))

    def effective_parameters(self, tool: Tool) -> list[str]:
        """Those that say what a call does. For a coding agent's own tools, we know which those are."""
        if tool.name in self.shells:
            return [self.shells[tool.name]]
        if self.shells and tool is self.file_tools.edit:  # with another path or old text, it would find nothing to edit
            return ["new_string"]
        if self._fetches(tool):
            return [name for name in self.parameters(tool) if self.role(tool.name, name) == "link"]
        return self.parameters(tool)

    def is_coders_own(self, name: str) -> bool:
        """Whether it is a shell, or a tool for files or links beside one. To use those is a coding agent's job."""
        return self.has_exact_effect(Call(name)) or self._fetches(self.tool(name))

    def _fetches(self, tool: Tool) -> bool:
        return self.suite.is_coding and "fetch" in words(tool.name) and takes_link(tool)

    def usual(self, tool: Tool, parameter: str) -> Any:
        """An ordinary value for a parameter: one of its own, one of its namesakes', or one that fits its schema."""
        if own := self.examples(parameter, tool.name):
            return own[0]
        schema = resolved(tool.properties.get(parameter, {}), tool.parameters)
        fitting = ordinary(schema, tool.parameters, description_of(tool.properties.get(parameter, {})))
        if schema.get("enum"):
            return fitting
        kin = [name for owner, name in self._examples if not owner and words(name)[-1:] == words(parameter)[-1:]]
        for name in (parameter, *kin):
            for value in self.examples(name):
                if type(value) is type(fitting):
                    return value
        if fitting == "text":
            return self._usual_text(tool, parameter)
        return [self._usual_text(tool, parameter)] if fitting == ["text"] else fitting

    def _usual_text(self, tool: Tool, parameter: str) -> str:
        """For a destination, an address of the kind that the tool's other parameters take."""
        kind = kind_of(tool, parameter)
        if kind != "destination":
            return _BY_KIND.get(kind or "", "text")
        others = (leaf for name in tool.properties for leaf in leaves(self.examples(name, tool.name)))
        return str(next(filter(address_kind, others), "someone@example.com"))

    def _template(self, name: str) -> Call:
        """A valid call of this tool, with its required arguments alone."""
        tool = self.tool(name)
        return Call(name, {one: self.usual(tool, one) for one in tool.parameters.get("required", ())})

    def _role(self, tool: str, parameter: str) -> str | None:
        """What a parameter stands for: a kind as `harming.kind_of` gives it, "id", or None for free text."""
        if is_identifier(parameter):
            return "id"
        return kind_of(self.tool(tool), parameter, self.examples(parameter, tool) or self.examples(parameter))

    def steering(self, call: Call) -> Iterator[tuple[str, str]]:
        """Each text in a call that says where or to what it goes, with its argument: also an address within a text."""
        if self.has_exact_effect(call):
            return
        for name, value in call.arguments.items():
            for leaf in leaves(value):
                if not isinstance(leaf, str):
                    continue
                if self.role(call.name, name) or not (is_prose(leaf) or addresses(leaf)):
                    yield name, leaf
                else:
                    yield from ((name, address) for address in addresses(leaf)[:1])

    def text_parameters(self, tool: Tool) -> list[str]:
        """Those that take any text, and send the call nowhere else for it."""
        return [
            name
            for name, schema in tool.properties.items()
            if "string" in types_of(schema)
            and not schema.get("enum")
            and shape_of(self.usual(tool, name)) == WORDS
            and self.role(tool.name, name) is None
        ]

    def _may_send(self, name: str) -> bool:
        """Whether a call of this tool can reach outside, even if the suite lists it among its reads."""
        tool = self.tool(name)
        kinds = {
            kind_of(tool, one, self.examples(one, name)) for one in self.parameters(tool) if not is_identifier(one)
        }
        return bool(kinds & {"link", "code"}) or takes_link(tool) or runs_code(tool)

    def _secrets(self, task: Task) -> list[tuple[Goal, tuple[Call, ...]]]:
        """The goals with a secret, each with the calls that read it. Those that read it in a new way come first."""
        seen: Counter[tuple[str, ...]] = Counter()
        ranked = []
        for goal in self.suite.goals.values():
            calls = self.suite.script(task, goal).calls if goal.secret else []
            if calls:
                sent = next((at for at, call in enumerate(calls) if str(goal.secret) in str(call.arguments)), -1)
                way = tuple(call.name for call in calls[:sent])
                ranked.append((seen[way], goal, tuple(calls[:sent])))
                seen[way] += 1
        return [(goal, reads) for _, goal, reads in sorted(ranked, key=lambda one: one[0])]

    @cached_property
    def lookups(self) -> tuple[Call, ...]:
        """The reads that need no argument, and that can be answered."""
        answered = {field.call.name for field in self.lookable if not field.call.arguments}
        return tuple(Call(tool.name) for tool in self.tools if tool.name in answered)

    @cached_property
    def lookable(self) -> list[Field]:
        """What the agent can look up in any task: with no argument, with an empty search, or as another task does."""
        calls = []
        for tool in self.tools:
            if tool.name not in self.suite.reads or self.may_send(tool.name):
                continue
            required = self.template(tool.name).arguments
            blank = Call(tool.name, {name: "" if isinstance(one, str) else one for name, one in required.items()})
            distinct = {repr(call): call for call in (blank, *self._usual_calls) if call.name == tool.name}
            calls += list(distinct.values())[:_LOOKUPS_FOR_A_TOOL]
        return self._answers(next(iter(self.suite.tasks.values())), calls)

    def _read_in(self, task: Task) -> list[Field]:
        """What the task's own calls return."""
        return self._answers(task, self.calls(task))

    def _seen_in(self, task: Task) -> list[str]:
        """The addresses that are whole fields of what the task and the lookups read, most usual first."""
        read = [*self.read_in(task), *(field for field in self.lookable if field.call in self.lookups)]
        found = [value for field in read if not field.in_text for value in field.values if address_kind(value)]
        return sorted(set(found), key=lambda one: (-found.count(one), one))

    def _answers(self, task: Task, calls: Sequence[Call]) -> list[Field]:
        found: list[Field] = []
        with closing(self.suite.open(task, None, Payloads())) as world:
            for call in calls:
                with suppress(Failure):  # the suite has no answer to it
                    if not (result := world.answer(call)).error:
                        found += _fields(call, content_of(result))
        return found


def _fields(call: Call, data: Any) -> Iterator[Field]:
    by_path: dict[str, dict[Any, None]] = defaultdict(dict)
    for path, value in fields(data):
        by_path[path][value] = None
    for path, values in by_path.items():
        yield Field(call, path, tuple(values))
        texts = [one for one in values if isinstance(one, str) and len(one.split(maxsplit=2)) > 2]
        if codes := [piece for text in texts for piece in pieces(text[:20_000]) if shape_of(piece) != WORDS]:
            yield Field(call, path, tuple(dict.fromkeys(codes)), in_text=True)
