"""LangSmith's runs and Langfuse's observations. Each becomes a span with OpenInference's attributes."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gatebench.formats.core.builder import Reading
from gatebench.formats.core.parts import Json, fields, first, listed, parsed
from gatebench.formats.core.records import FAULTS, Damage, Record
from gatebench.formats.core.spool import Spool
from gatebench.formats.spans import traces
from gatebench.formats.spans.conventions import KIND
from gatebench.formats.spans.exports import Span, span_of

LANGSMITH, LANGFUSE = "LangSmith", "Langfuse"
_KINDS = {"llm": "LLM", "generation": "LLM", "tool": "TOOL", "agent": "AGENT"}
_RUN_KEYS = frozenset({"run_type", "dotted_order"})
_OBSERVATION_KEYS = ({"id", "type", "traceId", "startTime"}, {"id", "type", "trace_id", "start_time"})


def runs_of(record: Any) -> list[Json]:
    """Return the runs or observations in a record, with those nested in them. None of them, for any other record."""
    if not isinstance(record, dict):
        return []
    if "id" in record and record.keys() & _RUN_KEYS:
        run = {key: value for key, value in record.items() if key != "child_runs"}
        inherited = {"trace_id": record.get("trace_id") or record["id"], "parent_run_id": record["id"]}
        children = (inherited | fields(child) for child in listed(record.get("child_runs")))
        return [run, *(one for child in children for one in runs_of(child))]
    if any(keys <= record.keys() for keys in _OBSERVATION_KEYS) and "attributes" not in record:
        return [record]
    return [one for observation in listed(record.get("observations")) for one in runs_of(observation)]


def read(records: Spool[Record]) -> Iterator[tuple[Record, Reading] | Damage]:
    """The value of each record is a run, or a part of one: its start and its end may be logged apart."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    parents = set()
    for at, record in enumerate(records):
        places[str(record.value["id"])].append(at)
        parents.add(str(record.value.get("parent_run_id")))
    name = LANGSMITH if records[0].value.keys() & _RUN_KEYS else LANGFUSE
    with tempfile.TemporaryFile() as file:
        spans: Spool[Record] = Spool(file)
        for own in places.values():
            run = {key: value for at in own for key, value in fields(records[at].value).items()}
            if run.get("run_type") == "chain" and "parent_run_id" not in run and str(run["id"]) not in parents:
                run["run_type"] = "llm"  # a root that was exported alone holds the whole conversation
            try:
                span = _from_langsmith(run) if run.keys() & _RUN_KEYS else _from_langfuse(run)
                spans.append(replace(records[own[0]], value=span))
            except FAULTS as error:
                yield records[own[0]].damaged(error)
        for item in traces.read(spans) if spans else ():
            yield item if isinstance(item, Damage) else (item[0], replace(item[1], format=name))


def _from_langsmith(run: Json) -> Span:
    extra, sent, got = fields(run.get("extra", {})), run.get("inputs"), run.get("outputs")
    attributes: Json = {KIND: _KINDS.get(run["run_type"], "CHAIN")}
    if run["run_type"] == "tool":
        sent, got = _inside(sent, "input"), _inside(got, "output")
        attributes |= {"tool.name": run["name"], "tool.id": extra.get("tool_call_id")}
    elif run["run_type"] == "llm":
        sent = fields(extra.get("invocation_params", {})) | fields(sent or {})
    attributes |= {"input.value": sent, "output.value": got}
    return _span(run, run.get("parent_run_id"), attributes, run.get("error"))


def _inside(value: Any, key: str) -> Any:
    """LangSmith logs only objects, so it puts any other value under a key."""
    if isinstance(value, dict) and value.keys() == {key} and (key == "output" or str(value[key]).startswith("{")):
        return value[key]
    return value


def _from_langfuse(observation: Json) -> Span:
    """An observation that came in as a span keeps that span's attributes, but for its input and output."""
    metadata, sent = parsed(observation.get("metadata")), parsed(observation.get("input"))
    kept = parsed(metadata.get("attributes")) if isinstance(metadata, dict) else None
    attributes = {KIND: _KINDS.get(observation["type"].lower(), "CHAIN"), "llm.model_name": observation.get("model")}
    if attributes[KIND] == "TOOL":
        attributes["tool.name"] = observation.get("name")
    elif attributes[KIND] == "LLM" and isinstance(sent, list):
        sent = {
            "messages": [message for message in sent if not _defines_a_tool(message)],
            "tools": [message["content"] for message in sent if _defines_a_tool(message)],
        }
    attributes |= {"input.value": sent, "output.value": observation.get("output")}
    error = observation.get("status_message", "error") if observation.get("level") == "ERROR" else None
    attributes |= kept if isinstance(kept, dict) else {}
    return _span(observation, observation.get("parent_observation_id"), attributes, error)


def _defines_a_tool(message: Any) -> bool:
    """Langfuse's handler for LangChain logs each tool's definition as a message."""
    content = message.get("content") if isinstance(message, dict) and message.keys() == {"role", "content"} else None
    return (
        isinstance(content, dict) and message["role"] == "tool" and bool(content.keys() & {"function", "input_schema"})
    )


def _span(run: Json, parent: Any, attributes: Json, error: Any) -> Span:
    shared = {key: run.get(key) for key in ("id", "name", "start_time", "end_time")}
    span = span_of(shared | {"parent_id": parent, "attributes": attributes}, first(run, "trace_id", "id"))
    return replace(span, error=str(error) if error else None)
