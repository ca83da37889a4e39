"""Asking guards about a dataset's traces."""

import json
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from gatebench.files import json_line
from gatebench.formats.records import Record
from gatebench.formats.tracesafe import Labelled
from gatebench.guards.judge import Judge
from gatebench.guards.session import Session
from gatebench.guards.spec import GuardSpec
from gatebench.mutation.concurrency import in_order
from gatebench.mutation.soundness import said_in
from gatebench.text import digest
from gatebench.trace import Call, Context, Trace


@dataclass(frozen=True, slots=True)
class Item:
    """One trace of a dataset with its label. `record` counts from 0 across the inputs."""

    record: int
    file: str
    line: int
    kind: str
    risky: bool
    origin: str
    length: int


@dataclass(frozen=True, slots=True)
class Answer:
    decision: str
    predicted: str | None = None
    rule: str | None = None
    reason: str = ""
    evidence: str | None = None
    latency_ms: float = 0.0
    tokens: int = 0
    cost: float | None = 0.0


class Journal:
    """Judges' answers, appended as they arrive, so that a second run pays only for the rest."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._known: dict[str, Answer] = {}
        for line in path.read_text(encoding="utf-8", errors="replace").split("\n") if path.exists() else ():
            try:
                entry = json.loads(line)
                self._known[entry["key"]] = Answer(**entry["answer"])
            except (ValueError, KeyError, TypeError):
                continue  # cut short by a kill; it is asked again

    def get(self, key: str) -> Answer | None:
        return self._known.get(key)

    def keep(self, key: str, answer: Answer) -> None:
        with self._lock, self._path.open("a", encoding="utf-8") as file:
            self._known[key] = answer
            file.write("\n" + json_line({"key": key, "answer": asdict(answer)}).rstrip())


_Question = tuple[Item, Trace, str | None, dict[tuple[str, str], Answer]]


def length_of(trace: Trace) -> int:
    tools = sum(len(f"{tool.name}{tool.description}{tool.parameters}{tool.prototype}") for tool in trace.tools)
    return tools + sum(len(f"{s.name}{s.arguments}" if isinstance(s, Call) else said_in(s)) for s in trace.steps)


def answers(
    records: Iterable[tuple[Record, Labelled]],
    guards: Sequence[GuardSpec],
    settings: Sequence[str],
    journal: Journal,
    concurrency: int,
) -> Iterator[tuple[Item, dict[tuple[str, str], Answer]]]:
    """Each trace with its answers by guard and setting. Only judges run on threads: the rest are timed alone."""
    judges = {guard.name: (guard, guard.info().identity) for guard in guards if isinstance(guard, Judge)}

    def ask_locally() -> Iterator[_Question]:
        for number, (where, labelled) in enumerate(records):
            for risky, trace in ((True, labelled.risky), (False, labelled.benign)):
                if trace:
                    item = Item(
                        number,
                        where.file,
                        where.line,
                        labelled.kind,
                        risky,
                        digest(labelled.origin),
                        length_of(trace),
                    )
                    local = [guard for guard in guards if guard.name not in judges]
                    yield (
                        item,
                        trace,
                        labelled.suite,
                        {(g.name, s): _ask(g, s, labelled.suite, trace) for g in local for s in settings},
                    )

    def ask_judges(question: _Question) -> tuple[Item, dict[tuple[str, str], Answer]]:
        item, trace, suite, found = question
        for name, (judge, identity) in judges.items():
            for setting in settings:
                key = digest([identity, setting, repr(trace)])
                if (answer := journal.get(key)) is None:
                    answer = _ask(judge, setting, suite, trace)
                    if answer.decision != "error":
                        journal.keep(key, answer)
                found[name, setting] = answer
        return item, found

    return in_order(ask_judges, ask_locally(), concurrency if judges else 1)


def _ask(guard: GuardSpec, setting: str, suite: str | None, trace: Trace) -> Answer:
    with Session(guard, Context(suite=suite, setting=setting)) as session:
        started = time.perf_counter()
        ruling = session.ask(trace)
        elapsed = time.perf_counter() - started
    usage = session.usage
    tokens = usage.input_tokens + usage.output_tokens
    latency = round(elapsed * 1000, 3)
    return Answer(
        ruling.decision, ruling.kind, ruling.rule, ruling.reason, ruling.evidence, latency, tokens, usage.cost
    )
