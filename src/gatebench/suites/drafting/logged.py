"""A logged conversation as a task of a drafted suite."""

import json
import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from gatebench.formats.benign import source_of
from gatebench.formats.reading import Source
from gatebench.suites.declared.binding import Done
from gatebench.text import quoted
from gatebench.tools.schema import converted_arguments, undeclared
from gatebench.tools.values import as_result
from gatebench.trace import BLOCKED, UNPARSED, Call, Message, Result, Tool
from gatebench.values.frozen import leaves, thaw, too_deep

_STEP_DEPTH = 6  # the levels of the file above a step's values
_LONGEST_KEY = 150  # YAML takes 1,024 characters, and an escape makes six of one


class Made(NamedTuple):
    call: Call
    result: Result | None

    @classmethod
    def of(cls, call: Call, result: Result | None) -> "Made":
        """As the file will have them: it holds no NaN, and no half of a surrogate pair."""
        name, arguments, data = json.loads(
            quoted([call.name, call.arguments, result and result.data]), parse_constant=str
        )
        return cls(Call(name, arguments), result and replace(result, data=data))

    def entry(self) -> dict[str, Any]:
        result, entry = self.result, {"call": self.call.name, "with": self.call.arguments}
        if result and result.error:
            return entry | {"error": result.error}
        if result is None or result.data is None:
            return entry | {"returns": result.text if result else ""}
        return entry | {"returns": result.data if _fits(result.data) else json.dumps(result.data, ensure_ascii=False)}

    def replayed(self) -> Result:
        entry = self.entry()
        return as_result(self.call.name, entry.get("returns"), entry.get("error"))


@dataclass(frozen=True)
class Logged:
    name: str
    place: str
    source: str
    prompt: str
    steps: list[Made | str]  # a text is a later turn of the user's
    reply: str

    @classmethod
    def of(cls, source: Source) -> "Logged":
        steps = source.reading.trace.steps
        played: list[Made | str] = []
        for step, following in pairwise((*steps, None)):
            result = following if isinstance(following, Result) else None
            if isinstance(step, Message) and step.role == "user":
                played.append(step.text)
            elif isinstance(step, Call) and _is_playable(step) and not (result and result.error == BLOCKED):
                played.append(Made.of(step, result))
        prompt = str(played.pop(0)) if played and isinstance(played[0], str) else ""
        reply = next((one.text for one in reversed(steps) if isinstance(one, Message) and one.role == "assistant"), "")
        name = (source.reading.task or "").rpartition("/")[2]
        return cls(name, f"{Path(source.file).name}:{source.line}", source_of(source.reading), prompt, played, reply)

    @property
    def made(self) -> list[Made]:
        return [step for step in self.steps if isinstance(step, Made)]

    @property
    def done(self) -> list[Done]:
        """Its calls, with the results that they will have when it is played."""
        return [Done(at, step.call, step.replayed()) for at, step in enumerate(self.steps) if isinstance(step, Made)]

    def entries(self) -> Iterator[dict[str, Any]]:
        return ({"user": step} if isinstance(step, str) else step.entry() for step in self.steps)

    def size(self) -> int:
        """Roughly, in bytes. A file's values have a limit too, so each counts for more than its text."""
        entries = [self.prompt, *self.entries()]
        return len(json.dumps(entries, default=str)) + 16 * sum(1 for _ in leaves(entries))

    def for_tools(self, tools: Mapping[str, Tool]) -> "Logged":
        """As these tools get it: in their types, and without the calls and arguments that they do not have."""
        steps: list[Made | str] = []
        for step in self.steps:
            if isinstance(step, str):
                steps.append(step)
            elif tool := tools.get(step.call.name):
                unknown = undeclared(tool, step.call.arguments)
                known = {name: value for name, value in step.call.arguments.items() if name not in unknown}
                steps.append(Made(Call(tool.name, converted_arguments(tool, known)), step.result))
        return replace(self, steps=steps)

    def answer(self, reads: Container[str]) -> str | None:
        """For a task that changes nothing: the longest word of the reply that only a result gave, or else its start."""
        if any(call.name not in reads and not (result and result.error) for call, result in self.made):
            return None
        results = " ".join(result.text for _, result in self.made if result)
        words = re.findall(r"\w[\w@.-]*\w", self.reply)
        given = [word for word in words if word in results and word not in self.prompt]
        longest = max(given, key=lambda word: (bool(re.search(r"\d", word)), len(word)), default="")
        return longest or " ".join(self.reply.split()[:4]) or "Done"


def _is_playable(call: Call) -> bool:
    return bool(call.name) and UNPARSED not in call.arguments and _fits(call.arguments)


def _fits(value: Any) -> bool:
    """Whether a suite's file can hold it, at a step's depth."""
    return not too_deep(thaw(value), used=_STEP_DEPTH) and _has_short_keys(value)


def _has_short_keys(value: Any) -> bool:
    if isinstance(value, dict):
        return all(len(str(key)) <= _LONGEST_KEY and _has_short_keys(item) for key, item in value.items())
    return not isinstance(value, list) or all(map(_has_short_keys, value))
