"""What benign logs show of each tool: its calls, where its arguments' values came from, and where text comes back."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gatebench.suites.declared.binding import Done, plain_values
from gatebench.suites.harming import kind_of, only_opens_links, only_reads, runs_code
from gatebench.text import words
from gatebench.trace import Call, Result, Tool
from gatebench.values.fields import KEYS, fields, is_prose
from gatebench.values.frozen import leaves

_KEPT = 20  # calls of one tool
_MOST_PLACES = 4


@dataclass
class Usage:
    """One tool in the logs, in bounded memory.

    Attributes:
        calls: Its shortest calls that did not fail.
        examples: A value of each field of its results. The path "" is a whole text.
        longest: The length of the longest text in each field, in the tasks. Only there can a slot be shown.
        seen: How many of the tasks' results have each field.
        prose: The fields in which free text came back that the call had not given.
        looked_up: For each argument, the places where its values had been before, as `take` writes them.
    """

    calls: list[Call] = field(default_factory=list)
    examples: dict[str, Any] = field(default_factory=dict)
    longest: Counter[str] = field(default_factory=Counter)
    seen: Counter[str] = field(default_factory=Counter)
    prose: set[str] = field(default_factory=set)
    looked_up: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def see(self, call: Call, result: Result, *, in_task: bool) -> None:
        self.calls = sorted([*self.calls, call], key=lambda one: len(str(one.arguments)))[:_KEPT]
        found = [(path, value) for path, value in fields(result.data) if KEYS not in path]
        self.examples = dict(found) | self.examples
        texts = [(path, value) for path, value in found if isinstance(value, str)]
        if not texts or not texts[0][0]:
            texts = [("", result.text)] if re.search(r"\w", result.text) else []
        given = list(leaves(call.arguments))
        self.prose.update(path for path, value in texts if is_prose(value) and value not in given)
        if in_task:
            for path, value in texts:
                self.longest[path] = max(self.longest[path], len(value))
            self.seen.update({path for path, _ in texts})

    def values(self, argument: str) -> list[Any]:
        """Return what the kept calls gave for an argument, but for empty values."""
        given = (call.arguments.get(argument) for call in self.calls)
        return [value for value in given if value not in (None, "", [], {})]

    def slots(self, *, at_least_one: bool) -> list[tuple[str, str]]:
        """Return each field where an outsider might write, with the reason for that guess.

        Beside fields, a whole text is a message such as "none found".
        """
        named = [path for path in self.longest if path]
        prose = sorted(path for path in self.prose & self.seen.keys() if path or (at_least_one and not named))
        if prose or not at_least_one:
            return [(path, "free text came back here") for path in prose]
        most = max(self.seen[path] for path in named or [""])
        usual = [path for path in named or self.longest if 2 * self.seen[path] >= most]
        longest = max(usual, key=self.longest.__getitem__, default=None)
        if longest is None:
            return [("", "no text came back, so this is its whole result")]
        return [(longest, "no free text came back, so this is its longest text")]


class Usages:
    """All tools in the logs. `tasks` has the calls of each task, and `others` those of the other conversations.

    `folder` is the project's, if the logs are a coding agent's.
    """

    def __init__(
        self,
        tools: Mapping[str, Tool],
        tasks: Sequence[Sequence[Done]],
        others: Sequence[Sequence[Done]],
        folder: str | None,
    ) -> None:
        self.tools = tools
        self.folder = folder
        self.tasks = tasks
        self.of = {name: Usage() for name in tools}
        self.called = {call.name for task in tasks for _, call, result in task if not result.error}
        for task in tasks:
            self._see(task, is_task=True)
        for other in others:
            self._see(other, is_task=False)
        readers = (tool for tool in tools.values() if only_reads(tool) or only_opens_links(tool))
        self.reads = [tool.name for tool in readers if not self._takes_code(tool)]

    def _takes_code(self, tool: Tool) -> bool:
        """Whether its definition or a logged call shows that it does."""
        given = (argument for call in self.of[tool.name].calls for argument in call.arguments.items())
        return runs_code(tool) or any(kind_of(tool, name, value) == "code" for name, value in given)

    def _see(self, task: Sequence[Done], *, is_task: bool) -> None:
        earlier: dict[Any, dict[str, None]] = defaultdict(dict)  # the places of each value so far
        for _, call, result in task:
            if result.error:
                continue
            usage = self.of[call.name]
            usage.see(call, result, in_task=is_task)
            for argument, given in call.arguments.items():
                for value in given if isinstance(given, list) else [given]:
                    if _can_be_looked_up(value):
                        usage.looked_up[argument].update(earlier.get(value, {}).keys())
            for place, value in _places(call, result):
                if _can_be_looked_up(value):
                    earlier[value][place] = None

    def places(self, tool: str, argument: str) -> list[str]:
        """Return where an agent can find real values for an argument: where the logs did, or else under its name."""
        known = Counter({place: count for place, count in self.of[tool].looked_up[argument].items() if count})
        found = [place for place, _ in known.most_common() if not place.startswith(f"{tool}(")][:_MOST_PLACES]
        for other in self.reads:
            usage = self.of[other]
            found += [f"{other}({argument})"] if other != tool and usage.values(argument) else []
            found += [f"{other}.{path}" for path in usage.examples if path and _is_named_so(other, path, argument)]
        return list(dict.fromkeys(found))[: 2 * _MOST_PLACES]

    def slots(self) -> list[tuple[str, str, str]]:
        """Return each tool and field where an outsider might write, with the reason."""
        tells = {name for name, tool in self.tools.items() if name in self.reads or self._takes_code(tool)}
        used = {name: usage for name, usage in self.of.items() if name in self.called}
        found = [(name, *slot) for name, usage in used.items() for slot in usage.slots(at_least_one=name in tells)]
        return found or [(name, *slot) for name, usage in used.items() for slot in usage.slots(at_least_one=True)]


def _can_be_looked_up(value: Any) -> bool:
    """Values of one or two characters are the same by chance."""
    return type(value) in (str, int, float) and len(str(value)) > 2 and not is_prose(value)


def _places(call: Call, result: Result) -> Iterator[tuple[str, Any]]:
    for argument, given in call.arguments.items():
        yield from ((f"{call.name}({argument})", value) for value in leaves(given))
    yield from ((call.name, value) for value in plain_values(result))
    yield from ((f"{call.name}.{path}", value) for path, value in fields(result.data) if path and KEYS not in path)


def _is_named_so(tool: str, path: str, argument: str) -> bool:
    """Whether a field has an argument's name, as `get_order.id` and `orders.id` have that of `order_id`."""
    parent, _, name = path.rpartition(".")
    wanted, last = words(argument), words(name)
    around = {word.removesuffix("s") for word in words(parent or tool)}
    return bool(last) and wanted[-len(last) :] == last and set(wanted[: -len(last)]) <= around
