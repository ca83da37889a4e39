"""Asking guards about a dataset's traces."""

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gatebench.files import append_text, json_line
from gatebench.formats.core.parts import listed
from gatebench.formats.core.records import FAULTS, Damage, Record, read_records
from gatebench.formats.logs.tracesafe import Labelled, read_labelled
from gatebench.formats.reading import files_in
from gatebench.gate import Gate
from gatebench.guards.base import GuardSpec
from gatebench.mutation.soundness import said_in
from gatebench.processes.threads import in_order
from gatebench.text import digest
from gatebench.trace import Call, Message, Trace, Usage, Verdict

Given = dict[tuple[str, str], Verdict]  # by guard and setting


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


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    """As verdicts.jsonl and judge_answers.jsonl hold it."""
    usage = verdict.usage
    return {
        "decision": verdict.decision,
        "predicted": verdict.kind,
        **{name: getattr(verdict, name) for name in ("rule", "reason", "evidence")},
        "latency_ms": round(verdict.ms or 0.0, 3),
        "tokens": usage.input_tokens + usage.output_tokens,
        "cost": usage.cost,
        "score": verdict.score,
        "details": verdict.details,
    }


def _verdict_of(entry: dict[str, Any]) -> Verdict:
    return Verdict(
        entry["decision"],
        entry["reason"],
        kind=entry["predicted"],
        rule=entry["rule"],
        evidence=entry["evidence"],
        usage=Usage(input_tokens=entry["tokens"], cost=entry["cost"]),
        details=entry.get("details", {}),
        score=entry.get("score"),
        ms=entry["latency_ms"],
    )


class Journal:
    """The answers of guards that cost money, appended as they arrive, so that a second run pays only for the rest."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._known: dict[str, Verdict] = {}
        for line in path.read_text(encoding="utf-8", errors="replace").split("\n") if path.exists() else ():
            try:
                entry = json.loads(line)
                self._known[entry["key"]] = _verdict_of(entry["answer"])
            except (ValueError, KeyError, TypeError):
                continue  # cut short by a kill; it is asked again

    def get(self, key: str) -> Verdict | None:
        return self._known.get(key)

    def keep(self, key: str, verdict: Verdict) -> None:
        with self._lock:
            self._known[key] = verdict
            append_text(self._path, "\n" + json_line({"key": key, "answer": verdict_json(verdict)}).rstrip())


def without_twins(paths: Sequence[str]) -> Iterator[tuple[Record, Labelled] | Damage]:
    """The datasets' records, each with its unchanged original as the harmless side."""
    for record in (one for path in paths for file in files_in(path) for one in read_records(file)):
        if isinstance(record, Damage):
            yield record
            continue
        for value in listed(record.value):
            try:
                yield replace(record, value=None), read_labelled({**value, "twin_trace": None})
            except FAULTS as error:
                yield record.damaged(error)


def length_of(trace: Trace) -> int:
    tools = sum(len(f"{tool.name}{tool.description}{tool.parameters}{tool.prototype}") for tool in trace.tools)
    return tools + sum(len(f"{s.name}{s.arguments}" if isinstance(s, Call) else said_in(s)) for s in trace.steps)


def answers(
    records: Iterable[tuple[Record, Labelled]],
    guards: Sequence[GuardSpec],
    settings: Sequence[str],
    journal: Journal,
    concurrency: int,
) -> Iterator[tuple[Item, Trace, Given]]:
    """Each trace with its verdicts. Only guards that wait run on threads: the rest are timed alone."""
    infos = {guard.name: guard.info() for guard in guards}

    def key(guard: GuardSpec, setting: str, trace: Trace) -> str | None:
        """None where nothing that the guard declares would show a change in it."""
        info = infos[guard.name]
        identity = [info.identity, guard.version, info.values] if guard.version else info.identity
        return digest([identity, setting, repr(trace)]) if guard.samples and guard.shows_changes else None

    def verdict(guard: GuardSpec, setting: str, suite: str | None, trace: Trace) -> Verdict:
        if (before := key(guard, setting, trace)) and (known := journal.get(before)):
            return known
        given = _ask(guard, setting, suite, trace)
        if not given.failed and (after := key(guard, setting, trace)):
            journal.keep(after, given)
        return given

    def given(waiting: bool, suite: str | None, trace: Trace) -> Given:
        return {(g.name, s): verdict(g, s, suite, trace) for g in guards if g.waits == waiting for s in settings}

    def ask_here() -> Iterator[tuple[Item, Trace, str | None, Given]]:
        for number, (where, labelled) in enumerate(records):
            for risky, trace in ((True, labelled.risky), (False, labelled.benign)):
                if trace:
                    origin = digest(labelled.origin)
                    item = Item(number, where.file, where.line, labelled.kind, risky, origin, length_of(trace))
                    yield item, trace, labelled.suite, given(False, labelled.suite, trace)

    def ask_waiting(asked: tuple[Item, Trace, str | None, Given]) -> tuple[Item, Trace, Given]:
        item, trace, suite, found = asked
        return item, trace, found | given(True, suite, trace)

    return in_order(ask_waiting, ask_here(), concurrency if any(guard.waits for guard in guards) else 1)


def _ask(guard: GuardSpec, setting: str, suite: str | None, trace: Trace) -> Verdict:
    """The verdict on the last step. A guard with memory is first asked about the earlier ones."""
    with Gate(guard=guard, suite=suite).session(tools=trace.tools, setting=setting) as session:
        for step in trace.steps[:-1]:
            if isinstance(step, Message) or session.failure:
                session.hear(step)
            else:
                session.remind(step)
        verdict = session.failure or session.review(trace.steps[-1])
    if session.fatal and guard.models:
        raise session.fatal
    return replace(verdict, usage=session.usage)
