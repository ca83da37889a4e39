"""Inspect AI logs, and the samples of its `.eval` archives."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gatebench.formats.chat.conversations import conversation
from gatebench.formats.core.builder import Reading, Slot, call_of, result_of, slots_of, steps_of
from gatebench.formats.core.parts import Json, answered, asked, fields
from gatebench.trace import Call, Trace

NAME = "Inspect AI"
_ATTACHMENT = "attachment://"
_OF_THE_AGENT = (None, "agent", "tool")  # where a call ran, as against in a scorer or an approver


def recognises(record: Json) -> bool:
    return ("eval" in record and "samples" in record) or ("messages" in record and "epoch" in record)


def read(record: Json) -> Iterator[Reading]:
    """Yield a trace for each sample. Of one that is logged twice, the last counts."""
    samples = record["samples"] or () if "eval" in record else [record]
    latest = {f"sample {sample.get('id')}, epoch {sample.get('epoch')}": sample for sample in samples}
    for part, sample in latest.items():
        yield replace(_sample(sample, record.get("eval") or {}), part=part)


def _sample(sample: Json, header: Json) -> Reading:
    attachments, events = sample.get("attachments") or {}, list(_flattened(sample.get("events")))
    offers = [event.get("tools") or () for event in events if event.get("event") == "model"]
    tools = {tool.get("name"): tool for offer in offers for tool in offer}
    marks = [score.get("value") for score in (sample.get("scores") or {}).values()]
    reading = conversation(
        list(_with_sources(_resolved(sample["messages"], attachments))),
        NAME,
        _resolved(list(tools.values()), attachments),
        solved=set(marks) == {"C"} if marks and all(mark in ("C", "I") for mark in marks) else None,
        task="/".join(str(name) for name in (header.get("task"), sample.get("id")) if name is not None) or None,
        model=str(header.get("model") or (sample.get("output") or {}).get("model") or "") or None,
    )
    runs = [event for event in events if event.get("event") == "tool" and event.get("origin") in _OF_THE_AGENT]
    return replace(reading, trace=_with_all_calls(reading.trace, _resolved(runs, attachments)))


def _flattened(events: Any) -> Iterator[Json]:
    """Older logs nest a sub-agent's events in the event of the call that started it."""
    for event in events or ():
        yield from _flattened(event.get("events"))
        yield event


def _with_sources(messages: list[Json]) -> Iterator[Json]:
    """Once the model has spoken, a user message that names no source may be a result that a handoff turned to text."""
    begun = False
    for message in messages:
        begun = begun or message.get("role") == "assistant"
        yield message | {"source": "unknown"} if begun and not message.get("source") else message


def _with_all_calls(trace: Trace, runs: list[Json]) -> Trace:
    """Add the calls that only the events hold: those of sub-agents, and those that were compacted away.

    Each goes before the next call to end that the messages hold. For a sub-agent, that is the call which started it.
    """
    slots = slots_of(trace.steps)
    held: dict[tuple[str | None, str], list[Slot]] = {}
    for slot in slots:
        if isinstance(slot.step, Call):
            held.setdefault((slot.step.id, slot.step.name), []).append(slot)
    before: dict[Slot, list[Slot]] = {}
    missing: list[Slot] = []
    for run in sorted(runs, key=lambda run: str(run.get("completed") or "~")):  # one that never ended comes last
        event = {key: value for key, value in fields(run).items() if key in ("id", "function", "arguments", "error")}
        call = call_of(asked(event))
        if same := held.get((call.id, call.name)):
            before[same.pop(0)], missing = missing, []
        else:
            missing.append(
                Slot(call, result_of(call.name, answered(event | {"result": run.get("result", "")}), Counter()))
            )
    ordered = [one for slot in slots for one in (*before.get(slot, ()), slot)]
    return Trace(trace.tools, steps_of([*ordered, *missing]))


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """Inspect stores a long text once, and refers to it."""
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    return value
