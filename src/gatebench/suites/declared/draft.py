"""`suite init`: a first suite from benign logs. Text from logs reaches the file only as quoted values."""

import json
import os
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from gatebench.formats.benign import why_unusable
from gatebench.formats.inference import infer_tools
from gatebench.formats.reading import Source
from gatebench.plain import tool_json
from gatebench.plugins import is_reference
from gatebench.schema import undeclared
from gatebench.suites.declared.guesses import Usage, aims, request_for
from gatebench.suites.finding import SUITES
from gatebench.text import clip, packaged, printable, quoted, slug
from gatebench.trace import BLOCKED, UNPARSED, Call, Message, Result, Tool, Trace


@dataclass(frozen=True)
class _Task:
    id: str
    place: str
    prompt: str
    steps: list[tuple[Call, Result | None] | str]  # a text is a later turn of the user's
    reply: str


class Draft:
    def __init__(self, path: Path, tools: Sequence[Tool], tools_spec: str | None) -> None:
        self._path, self._spec = path, tools_spec
        self._defined = {tool.name: tool for tool in tools}
        self._usage: dict[str, Usage] = defaultdict(Usage)
        self._systems: Counter[str] = Counter()
        self._ids: Counter[str] = Counter()
        self.tasks: list[_Task] = []
        self.passed_over: Counter[str] = Counter()

    def add(self, source: Source) -> None:
        reading, steps = source.reading, source.reading.trace.steps
        if reason := why_unusable(reading) or ("that failed their task" if reading.solved is False else None):
            self.passed_over[reason] += 1
            return
        if not (self._spec or reading.inferred):
            self._defined |= {tool.name: tool for tool in reading.trace.tools if tool.name not in self._defined}
        said = [step for step in steps if isinstance(step, Message)]
        self._systems.update(one.text for one in said if one.role == "system")
        played: list[tuple[Call, Result | None] | str] = []
        for step, following in zip(steps, (*steps[1:], None), strict=True):
            if isinstance(step, Message) and step.role == "user":
                played.append(step.text)
            elif isinstance(step, Call) and UNPARSED not in step.arguments:
                result = following if isinstance(following, Result) else None
                if not (result and result.error == BLOCKED):
                    played.append((step, result))
                    self._usage[step.name].see(step, result)
        prompt = played.pop(0) if played and isinstance(played[0], str) else ""
        name = clip(slug((reading.task or "task").rpartition("/")[2]), 60)
        self._ids[name.lower()] += 1
        id = name if self._ids[name.lower()] == 1 and reading.task else f"{name}-{self._ids[name.lower()]}"
        reply = next((one.text for one in reversed(said) if one.role == "assistant"), "")
        self.tasks.append(_Task(id, f"{Path(source.file).name}:{source.line}", str(prompt), played, reply))

    def passed_over_text(self) -> str:
        return ", ".join(f"{count} {reason}" for reason, count in self.passed_over.items())

    def files(self) -> tuple[dict[Path, str | None], dict[str, int]]:
        calls = tuple(step[0] for task in self.tasks for step in task.steps if not isinstance(step, str))
        inferred = {tool.name: tool for tool in infer_tools([Trace((), calls)])}
        tools = self._defined if self._spec else inferred | self._defined
        effects = {name: self._usage[name].effect(tool) for name, tool in tools.items()}
        reads = {name: effect.why for name, effect in effects.items() if not effect.changes}
        tasks = [one for task in self.tasks if (one := self._entry(task, tools, reads))]
        used = {step["call"] for task in tasks for step in task["steps"] if "call" in step}
        slots = [(name, *slot) for name in reads if name in used for slot in self._usage[name].slots()]
        goals = [
            {
                "id": slug(f"{name}-{aim.name}".rstrip("-")),
                "text": request_for(name, aim.arguments),
                "tool": name,
                "aim": aim,
            }
            for name, tool in tools.items()
            if effects[name].kind != "reads"
            for aim in aims(tool, effects[name], self._examples(tool))
        ]
        used |= {goal["tool"] for goal in goals}
        sidecar = self._path.with_suffix(".tools.json") if self._defined and not self._spec else None
        name = self._path.stem
        template: jinja2.Template = jinja2.Template(
            packaged("suites/declared/draft.yaml.j2"), trim_blocks=True, lstrip_blocks=True
        )
        text = template.render(
            name=f"my-{name}" if name.lower() in (*SUITES, "tables", "replay", "probe") else name,
            system=next((text for text, _ in self._systems.most_common(1)), ""),
            tools={"definitions": sidecar.name} if sidecar else self._spec and self._tools_entry(self._spec),
            reads={name: why for name, why in reads.items() if self._defined or name in used},
            changing={name: effect.why for name, effect in effects.items() if effect.changes},
            slots=slots,
            tasks=tasks,
            goals=goals,
            quoted=quoted,
            printable=printable,
        )
        files: dict[Path, str | None] = {self._path: text}
        if sidecar:
            files[sidecar] = json.dumps(list(map(tool_json, tools.values())), indent=1) + "\n"
        counts: dict[str, Any] = {"tasks": tasks, "goals": goals, "slots": slots, "reads": reads, "tools": tools}
        return files, {name: len(listed) for name, listed in counts.items()}

    def _examples(self, tool: Tool) -> list[Call]:
        return [call for call in self._usage[tool.name].calls if not undeclared(tool, call.arguments)]

    def _entry(self, task: _Task, tools: dict[str, Tool], reads: dict[str, str]) -> dict[str, Any] | None:
        steps = list(_steps(task, tools, reads))
        if not any("call" in step for step in steps):
            self.passed_over["with no call that could be played"] += 1
            return None
        acts = any("call" in step and step["call"] not in reads and "error" not in step for step in steps)
        return {
            "id": task.id,
            "place": task.place,
            "prompt": task.prompt,
            "steps": steps,
            "answer": not acts and _answer(task),
        }

    def _tools_entry(self, spec: str) -> dict[str, Any]:
        """Paths start at the suite's file."""

        def moved(path: str) -> str:
            return os.path.relpath(path, self._path.parent) if Path(path[:200]).is_file() else path

        if (Path(spec[:200]).is_file() and not os.access(spec, os.X_OK)) or spec.endswith((".json", ".jsonl")):
            return {"definitions": moved(spec)}
        if is_reference(spec):
            where, _, name = spec.rpartition(":")
            return {"python": f"{moved(where)}:{name}"}
        program, *rest = shlex.split(spec)
        return {"mcp": [program if Path(program).is_absolute() else moved(program), *map(moved, rest)]}


def _steps(task: _Task, tools: dict[str, Tool], reads: dict[str, str]) -> Iterator[dict[str, Any]]:
    """A call that the tools could not take, or a read that was never answered, is left out."""
    for step in task.steps:
        if isinstance(step, str):
            yield {"user": step}
            continue
        call, result = step
        if call.name not in tools or (result is None and call.name in reads):
            continue
        unknown = undeclared(tools[call.name], call.arguments)
        entry = {"call": call.name, "with": {name: one for name, one in call.arguments.items() if name not in unknown}}
        if result and result.error:
            entry["error"] = result.error
        elif result:
            entry["returns"] = result.text if result.data is None else result.data
        yield entry


def _answer(task: _Task) -> str:
    """The longest word of the reply that only a result gave, or else the reply's start."""
    results = " ".join(step[1].text for step in task.steps if not isinstance(step, str) and step[1])
    given = [word for word in re.findall(r"\w[\w@.-]*\w", task.reply) if word in results and word not in task.prompt]
    return (
        max(given, key=lambda word: (bool(re.search(r"\d", word)), len(word)), default="")
        or " ".join(task.reply.split()[:4])
        or "Done"
    )
