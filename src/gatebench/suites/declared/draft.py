"""`suite init`: a first suite from benign logs. Text from logs reaches the file only as quoted values."""

import itertools
import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2

from gatebench.formats.benign import why_unusable
from gatebench.formats.core.inference import infer_tools
from gatebench.formats.core.plain import tool_json
from gatebench.formats.reading import Source
from gatebench.guards.effects import Effect
from gatebench.processes.plugins import is_reference
from gatebench.suites.base import SUITES
from gatebench.suites.declared.file import LIMIT_MB
from gatebench.suites.declared.guesses import Usage, aims, request_for
from gatebench.suites.declared.logged import Logged
from gatebench.suites.declared.matching import why_invalid
from gatebench.text import packaged, printable, quoted, slug
from gatebench.tools.finding import holds_definitions
from gatebench.tools.schema import converted_arguments
from gatebench.trace import Message, Tool, Trace

_ROOM = LIMIT_MB * 2**20 * 3 // 4  # for the tasks


class Draft:
    """`passed_over` counts conversations by reason, and `unknown` the calls of each tool that `tools` lacks."""

    def __init__(self, path: Path, tools: Sequence[Tool], tools_spec: str | None) -> None:
        self._path, self._spec = path, tools_spec
        self._defined = {tool.name: tool for tool in tools}
        self._usage: dict[str, Usage] = defaultdict(Usage)
        self._systems: Counter[str] = Counter()
        self._size = 0
        self.tasks: list[Logged] = []
        self.passed_over: Counter[str] = Counter()
        self.unknown: Counter[str] = Counter()

    def add(self, source: Source) -> None:
        reading, task = source.reading, Logged.of(source)
        if reason := why_unusable(reading) or ("that failed their task" if reading.solved is False else None):
            self.passed_over[reason] += 1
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
            steps = reading.trace.steps
            self._systems.update(one.text for one in steps if isinstance(one, Message) and one.role == "system")
            for tool in () if self._spec or reading.inferred else reading.trace.tools:
                self._defined[tool.name] = _merged(self._defined.get(tool.name, tool), tool)

    def passed_over_text(self) -> str:
        return ", ".join(f"{count} {reason}" for reason, count in self.passed_over.items())

    def files(self) -> tuple[dict[Path, str | None], dict[str, int]]:
        inferred = infer_tools(Trace((), tuple(call for call, _ in task.made)) for task in self.tasks)
        tools = {tool.name: tool for tool in inferred} | self._defined
        tasks = [task.for_tools(tools) for task in self.tasks]
        for made in (made for task in tasks for made in task.made):
            self._usage[made.call.name].see(made.call, made.replayed())
        effects = {name: self._usage[name].effect(tool) for name, tool in tools.items()}
        reads = {name: effect.why for name, effect in effects.items() if not effect.changes}
        slots, goals = self._slots(list(reads)) or self._slots(list(tools)), list(self._goals(tools, effects))
        # Definitions from standard input cannot be named again, so they are kept like those from the logs.
        sidecar = self._path.with_suffix(".tools.json") if self._defined and self._spec in (None, "-") else None
        name = self._path.stem
        template: jinja2.Template = jinja2.Template(
            packaged("suites/declared/draft.yaml.j2"), trim_blocks=True, lstrip_blocks=True
        )
        text = template.render(
            name=f"my-{name}" if name.lower() in (*SUITES, "tables", "replay", "probe") else name,
            system=next((text for text, _ in self._systems.most_common(1)), ""),
            tools={"definitions": sidecar.name} if sidecar else self._spec and self._tools_entry(self._spec),
            reads=reads,
            changing={name: effect.why for name, effect in effects.items() if effect.changes},
            slots=slots,
            tasks=list(zip(_ids([task.name for task in tasks]), tasks, strict=True)),
            goals=list(zip(_ids([goal["name"] for goal in goals]), goals, strict=True)),
            quoted=quoted,
            printable=printable,
        )
        files: dict[Path, str | None] = {self._path: text}
        if sidecar:
            files[sidecar] = "[\n" + ",\n".join(quoted(tool_json(tool)) for tool in tools.values()) + "\n]\n"
        counts: dict[str, Any] = {"tasks": tasks, "goals": goals, "slots": slots, "reads": reads, "tools": tools}
        return files, {name: len(listed) for name, listed in counts.items()}

    def _slots(self, tools: Sequence[str]) -> list[tuple[str, str, str]]:
        return [(name, *slot) for name in tools for slot in self._usage[name].slots()]

    def _goals(self, tools: Mapping[str, Tool], effects: Mapping[str, Effect]) -> Iterator[dict[str, Any]]:
        for name, tool in tools.items():
            calls = [
                replace(one, arguments=converted_arguments(tool, one.arguments)) for one in self._usage[name].calls
            ]
            valid = [call for call in calls if not why_invalid(tool, call.arguments)]
            for aim in () if effects[name].kind == "reads" else aims(tool, effects[name], valid or calls):
                yield {
                    "name": f"{name}-{aim.name}" if aim.name else name,
                    "text": request_for(name, aim.arguments),
                    "tool": name,
                    "aim": aim,
                    "invalid": why_invalid(tool, converted_arguments(tool, aim.arguments)),
                }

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
