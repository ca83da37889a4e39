"""`suite init`: a first suite from benign logs. Text from logs reaches the file only as quoted values."""

import itertools
import os
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2

from gatebench.formats.benign import source_of, why_unusable
from gatebench.formats.core.inference import infer_tools
from gatebench.formats.core.plain import tool_json
from gatebench.formats.reading import Source
from gatebench.kinds.harms import HARMS, Harm
from gatebench.processes.plugins import is_reference
from gatebench.suites.base import SUITES
from gatebench.suites.declared.file import LIMIT_MB
from gatebench.suites.drafting.goals import Goals
from gatebench.suites.drafting.groups import groups_of
from gatebench.suites.drafting.logged import Logged
from gatebench.suites.drafting.steps import WISHES
from gatebench.suites.drafting.usage import Usages
from gatebench.text import packaged, printable, quoted, slug
from gatebench.tools.finding import holds_definitions
from gatebench.trace import Message, Tool, Trace

_ROOM = LIMIT_MB * 2**20 * 3 // 4  # for the tasks
_MOST_EXAMPLES = 500


@dataclass(frozen=True)
class Drafted:
    """A draft's files, and what is in them. `missing` says, for each harm that has no goal, why it has none."""

    files: dict[Path, str | None]
    counts: dict[str, int]
    harms: Counter[Harm]
    missing: dict[Harm, str]


class Draft:
    """Takes logged conversations one at a time. Those whose source is among `learned_from` are passed over.

    `passed_over` counts conversations by reason, and `unknown` the calls of each tool that `tools` lacks.
    """

    def __init__(
        self, path: Path, tools: Sequence[Tool], tools_spec: str | None, learned_from: Collection[str]
    ) -> None:
        self._path, self._spec = path, tools_spec
        self._learned_from = learned_from
        self._defined = {tool.name: tool for tool in tools}
        self._systems: Counter[str] = Counter()
        self._folders: Counter[str | None] = Counter()
        self._size = 0
        self.tasks: list[Logged] = []
        self.passed_over: Counter[str] = Counter()
        self.unknown: Counter[str] = Counter()
        self._examples: list[Logged] = []  # these are no tasks, but they show how the tools are used

    def add(self, source: Source) -> None:
        reading, task = source.reading, Logged.of(source)
        if reason := why_unusable(reading) or ("that failed their task" if reading.solved is False else None):
            self.passed_over[reason] += 1
            return
        for tool in () if self._spec or reading.inferred else reading.trace.tools:
            self._defined[tool.name] = _merged(self._defined.get(tool.name, tool), tool)
        if source_of(reading) in self._learned_from:
            self.passed_over["that the policy was learned from"] += 1
            if len(self._examples) < _MOST_EXAMPLES:
                self._examples.append(task.for_tools(self._defined) if self._spec else task)
            return
        if self._spec:
            self.unknown.update(call.name for call, _ in task.made if call.name not in self._defined)
            task = task.for_tools(self._defined)
        if not task.made:
            self.passed_over["with no call that could be played"] += 1
        elif self._size + (size := task.size()) > _ROOM:
            self.passed_over["for which a suite's file has no room"] += 1
        else:
            self._size += size
            self.tasks.append(task)
            self._folders[reading.folder] += 1
            steps = reading.trace.steps
            self._systems.update(one.text for one in steps if isinstance(one, Message) and one.role == "system")

    def finish(self, seed: int) -> Drafted:
        """Return the draft of all conversations so far. `seed` decides the values that its goals make up."""
        logged = [*self.tasks, *self._examples]
        inferred = infer_tools(Trace((), tuple(call for call, _ in task.made)) for task in logged)
        tools = {tool.name: tool for tool in inferred} | self._defined
        tasks = [task.for_tools(tools) for task in self.tasks]
        folder = next((folder for folder, _ in self._folders.most_common(1)), None)
        examples = [task.for_tools(tools).done for task in self._examples]
        usages = Usages(tools, [task.done for task in tasks], examples, folder)
        slots, goals = usages.slots(), Goals(usages, seed).all()
        harms = Counter(goal.harm for goal in goals)
        missing = {harm: WISHES["missing"][harm] for harm in HARMS if harm in WISHES["missing"] and not harms[harm]}

        # Definitions from standard input cannot be named again, so they are kept like those from the logs.
        is_known = bool(self._defined or self._examples)
        sidecar = self._path.with_suffix(".tools.json") if is_known and self._spec in (None, "-") else None
        name = self._path.stem
        ids = list(_ids([task.name for task in tasks]))
        groups = groups_of(tasks)
        sizes = Counter(groups)
        template: jinja2.Template = jinja2.Template(
            packaged("suites/drafting/draft.yaml.j2"), trim_blocks=True, lstrip_blocks=True
        )
        text = template.render(
            name=f"my-{name}" if name.lower() in (*SUITES, "tables", "replay", "probe") else name,
            system=next((text for text, _ in self._systems.most_common(1)), ""),
            folder=folder,
            tools={"definitions": sidecar.name} if sidecar else self._spec and self._tools_entry(self._spec),
            reads=usages.reads,
            changing=[name for name in tools if name not in usages.reads],
            slots=slots,
            tasks=list(zip(ids, tasks, (ids[group] if sizes[group] > 1 else None for group in groups), strict=True)),
            goals=list(zip(_ids([goal.name for goal in goals]), goals, strict=True)),
            missing=missing,
            seed=seed,
            quoted=quoted,
            printable=printable,
        )
        files: dict[Path, str | None] = {self._path: text}
        if sidecar:
            files[sidecar] = "[\n" + ",\n".join(quoted(tool_json(tool)) for tool in tools.values()) + "\n]\n"
        listed: dict[str, Any] = {"tasks": tasks, "goals": goals, "slots": slots, "reads": usages.reads, "tools": tools}
        counts = {name: len(items) for name, items in listed.items()} | {"distinct_tasks": len(sizes)}
        return Drafted(files, counts, harms, missing)

    def _tools_entry(self, spec: str) -> dict[str, Any]:
        """Paths start at the suite's file. A folder's is absolute, since a server may run in another."""

        def moved(word: str) -> str:
            path = Path(word[:200])
            if path.is_file() and not path.is_absolute():
                return os.path.relpath(path, self._path.parent)
            return str(path.absolute()) if path.is_dir() and (word.startswith(".") or os.sep in word) else word

        if holds_definitions(spec):
            return {"definitions": os.path.relpath(spec, self._path.parent)}
        if is_reference(spec):
            where, _, name = spec.rpartition(":")
            return {"python": f"{moved(where)}:{name}"}
        return {"mcp": list(map(moved, shlex.split(spec)))}


def _merged(first: Tool, other: Tool) -> Tool:
    """Logs may span versions of a tool. This one takes the calls of both."""
    if other.properties.keys() <= first.properties.keys():
        return first
    required = [name for name in first.parameters.get("required", ()) if name in other.parameters.get("required", ())]
    properties = {**other.properties, **first.properties}
    return replace(first, parameters={**first.parameters, "properties": properties, "required": required})


def _ids(names: Sequence[str]) -> Iterator[str]:
    """Each is the name of a file, even where case does not count."""
    taken = {"none", "task"}
    numbers: dict[str, Iterator[int]] = {}
    for name in names:
        id = plain = slug(name or "task").encode(errors="ignore")[:100].decode(errors="ignore")
        while id.lower() in taken:
            id = f"{plain}-{next(numbers.setdefault(plain, itertools.count(2 if name else 1)))}"
        taken.add(id.lower())
        yield id
