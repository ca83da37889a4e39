"""A count of what the readers understood of some traces."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

from gatebench.formats.core.builder import Reading
from gatebench.trace import UNPARSED, Call, Message, Step

Definition = Literal["declared", "inferred", "missing"]


@dataclass
class Counts:
    traces: int = 0
    messages: int = 0
    calls: int = 0
    results: int = 0
    inferred: int = 0  # traces whose tools were inferred from their calls
    outside: int = 0  # messages that count as an outsider's
    unasked: int = 0  # results with no call
    unparsed: int = 0  # calls whose arguments are no JSON object

    @property
    def unanswered(self) -> int:
        """Calls with no result."""
        return self.calls - (self.results - self.unasked)

    def add(self, reading: Reading) -> None:
        self.traces += 1
        self.inferred += reading.inferred
        before: Step | None = None
        for step in reading.trace.steps:
            if isinstance(step, Message):
                self.messages += 1
                self.outside += step.role == "outside"
            elif isinstance(step, Call):
                self.calls += 1
                self.unparsed += UNPARSED in step.arguments
            else:
                self.results += 1
                self.unasked += not isinstance(before, Call)
            before = step


@dataclass
class ToolUse:
    calls: int = 0
    parameters: dict[str, None] = field(default_factory=dict)  # a set that keeps its order


class Inventory:
    def __init__(self) -> None:
        self.total = Counts()
        self.formats: defaultdict[str, Counts] = defaultdict(Counts)
        self.tools: defaultdict[tuple[str, Definition], ToolUse] = defaultdict(ToolUse)
        self.passed_over: Counter[str] = Counter()

    def add(self, reading: Reading) -> None:
        self.total.add(reading)
        self.formats[reading.format].add(reading)
        self.passed_over.update(reading.left_out)
        definitions: dict[str, Definition] = {}
        for tool in reading.trace.tools:
            definitions[tool.name] = "inferred" if reading.inferred else "declared"
            self.tools[tool.name, definitions[tool.name]].parameters.update(dict.fromkeys(tool.properties))
        for step in reading.trace.steps:
            if isinstance(step, Call):
                self.tools[step.name, definitions.get(step.name, "missing")].calls += 1
