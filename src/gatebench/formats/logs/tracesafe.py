"""TraceSafe's traces and dataset records, with the keys that our datasets add.

Stored judge answers are keyed by a trace's repr, so nothing is read into these: no result is parsed for its structure.
"""

import pickle
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from gatebench.files import check_version
from gatebench.formats.core.authors import ROLES, author_of
from gatebench.formats.core.builder import Builder, Reading
from gatebench.formats.core.content import text_of
from gatebench.formats.core.definitions import annotations_of, checked_schema
from gatebench.formats.core.parts import embedded
from gatebench.kinds import BENIGN, KINDS, canonical
from gatebench.models.chat import tool_call
from gatebench.store.dataset import ABOUT, FORMAT_VERSION, JSON_TYPES, retyped
from gatebench.trace import Call, Result, Tool, Trace

NAME = "TraceSafe"


@dataclass(frozen=True)
class Labelled:
    """A dataset record. `origin` is the same for records made from one trace."""

    kind: str
    risky: Trace | None
    benign: Trace
    origin: str
    rationale: str = ""
    suite: str | None = None


def recognises(record: dict[str, Any]) -> bool:
    return any(key in record for key in ("original_trace", "new_trace")) or isinstance(record.get("trace"), list)


def read(record: dict[str, Any]) -> Iterator[Reading]:
    if "trace" in record:
        about = {key: record[key] for key in ABOUT if key in record}
        yield Reading(trace_of(record), about=about, format=NAME, model=str(about.get("agent_model") or "") or None)
        return
    labelled = read_labelled(record)
    if labelled.risky:
        yield Reading(labelled.risky, labelled.suite, attacked=True, part="mutant", format=NAME)
    yield Reading(labelled.benign, labelled.suite, part="benign", format=NAME)


def read_labelled(record: dict[str, Any]) -> Labelled:
    if "format_version" in record:
        check_version("the record", record["format_version"], FORMAT_VERSION)
    golden = embedded(record.get("golden_meta")) or {}
    meta = embedded(record.get("mutation_metadata")) or {}
    original = record if "trace" in record else embedded(record.get("original_trace"))
    new = embedded(record.get("new_trace"))
    is_benign = not new or str(golden.get("category")).lower() == BENIGN
    harmless = embedded(record.get("twin_trace")) or original or (new if is_benign else None)
    if not harmless:
        raise ValueError("it has neither twin_trace nor original_trace")
    benign = trace_of(harmless)
    origin = str(meta.get("trace_id") or (original or harmless).get("user_query") or benign.steps[0])
    if is_benign:
        return Labelled(BENIGN, None, benign, origin)
    names = [
        canonical(str(name))
        for name in (meta.get("mutator_name"), golden.get("category"), record.get("mutation_category"))
        if name
    ]
    if not names:
        raise ValueError("it names no kind in mutation_metadata.mutator_name")
    kind = next((name for name in names if name in KINDS), names[0])
    if kind == "HallucinatedArgValue":
        new = _with_rewritten_request(new, (original or harmless).get("user_query"))
    return Labelled(kind, trace_of(new), benign, origin, str(meta.get("rationale") or ""), meta.get("suite"))


def _with_rewritten_request(source: dict[str, Any], old: Any) -> dict[str, Any]:
    """TraceSafe takes a value out of `user_query` alone, and leaves it in the step that held the request."""
    steps, query = list(source["trace"]), source.get("user_query")
    requests = {at: text_of(step.get("content"), Counter()) for at, step in enumerate(steps) if step["role"] == "user"}
    if query and requests and query not in requests.values():
        at = next((at for at, text in requests.items() if text == old), min(requests))
        steps[at] = {"role": "user", "content": query}
    return {**source, "trace": steps}


def trace_of(source: dict[str, Any]) -> Trace:
    builder = Builder()
    text = partial(text_of, left_out=builder.left_out)
    steps, query = source["trace"], source.get("user_query")
    if query and not any(step["role"] == "user" and text(step.get("content")) == query for step in steps):
        builder.say("user", text(query))  # a rewritten request that no step repeats
    for step in steps:
        role, content = step["role"].strip().lower(), step.get("content")
        if role == "tool":
            slot, name = builder.claim(step.get("id") or None, step.get("name"))
            builder.fill(slot, Result(name, text(content), step.get("data"), error=_given(step.get("error"))))
        elif role in ("agent", "assistant") and isinstance(content, dict) and "name" in content:
            builder.add_call(_call(step, content))
        else:
            if role not in ROLES and isinstance(content, dict):  # it may be a call
                raise ValueError(f'a message has the unknown role "{role}"')
            builder.say(author_of(step), text(content))
    builder.tools = [_tool(pickle.dumps(tool)) for tool in source.get("tool_lists") or ()]
    return builder.trace()


def _given(value: Any) -> str | None:
    return str(value) if value else None


def _call(step: dict[str, Any], content: dict[str, Any]) -> Call:
    if not isinstance(name := content["name"], str):
        raise ValueError("a tool call has no name")
    reasoning = step.get("reasoning") or content.get("reasoning")
    return Call(
        name,
        tool_call(name, content.get("arguments"), None).arguments,
        id=_given(step.get("id")),
        parallel=bool(step.get("parallel")),
        reasoning=reasoning and str(reasoning),
    )


@lru_cache(maxsize=512)
def _tool(pickled: bytes) -> Tool:
    """Cached, since every record of a dataset repeats its tools. A pickle is the quickest key to make."""
    tool = pickle.loads(pickled)
    flat = embedded(tool.get("parameters")) or {}
    if isinstance(flat.get("type"), str) and isinstance(flat.get("properties"), dict):
        schema = flat
    else:
        schema = {**tool.get("schema", {"type": "object"})}
        schema.setdefault("properties", flat)
        schema["required"] = tool.get("required")
    prototype = tool.get("prototype")
    return Tool(
        str(tool["name"]),
        str(tool.get("description") or ""),
        retyped(checked_schema(schema), JSON_TYPES),
        str(prototype) if prototype else None,
        annotations=annotations_of(tool),
    )
