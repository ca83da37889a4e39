"""Traces from files, folders and standard input, with each record's format told by its content."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from gatebench.errors import InputError
from gatebench.files import first_problem
from gatebench.formats import (
    agentdojo_log,
    anthropic_messages,
    inspect_ai,
    openai_chat,
    openai_responses,
    otel_genai,
    tracesafe,
)
from gatebench.formats.builder import Reading, tool_of
from gatebench.formats.records import STDIN, Damage, Record, read_records
from gatebench.store.case import with_payloads
from gatebench.store.run_folder import MANIFEST, RunFolder
from gatebench.trace import Call, Message, Tool, Trace

# The first that recognises a record reads it. Spans are not here: they are read together, by trace.
_READERS: dict[str, ModuleType] = {
    "TraceSafe": tracesafe,
    "AgentDojo logs and gatebench run folders": agentdojo_log,
    "Inspect AI logs": inspect_ai,
    "Anthropic Messages": anthropic_messages,
    "OpenAI chat": openai_chat,
    "OpenAI Responses": openai_responses,
}
_KNOWN = f"Known formats: {', '.join(_READERS)}, OpenTelemetry GenAI spans"
_UNKNOWN = "in no known format"
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".eval", ".gz")
_PATIENCE = 200  # unreadable records at the start of a file, before it is taken for no trace file at all
_FAULTS = (ValueError, KeyError, TypeError, AttributeError, RecursionError, InputError)

SuiteTools = Callable[[str, str | None], Sequence[Tool]]


@dataclass(frozen=True)
class Source:
    """`group` is the path, as the user gave it, under which the file was found."""

    group: str
    file: str
    line: int
    reading: Reading


def files_in(path: str) -> list[str]:
    folder = Path(path)
    if path == STDIN or not folder.is_dir():
        if path != STDIN and not folder.exists():
            raise InputError(f"{path}: no such file or folder")
        return [path]
    runs = [manifest.parent for manifest in folder.rglob(MANIFEST)]
    found = [
        str(file)
        for file in sorted(folder.rglob("[!.]*"))
        if file.suffix.lower() in _SUFFIXES
        and file.is_file()
        and file.name not in (MANIFEST, "call_records.jsonl", "run_index.jsonl")
        and not any(file.parent == run for run in runs)
    ]
    if not found:
        raise InputError(f"{path}: holds no {', '.join(_SUFFIXES)} file")
    return found


def read_traces(paths: Sequence[str], tools: Sequence[Tool], suite_tools: SuiteTools) -> Iterator[Source | Damage]:
    """`tools` serve where a trace has none, and is of no suite that is known."""
    manifests: dict[Path, RunFolder] = {}
    for group, files in [(path, files_in(path)) for path in paths]:
        for file in files:
            for item in _some_readable(file, _without_snapshots(_read_file(group, file)), alone=file == group):
                if isinstance(item, Source) and not item.reading.trace.tools:
                    reading = item.reading
                    defined = _run_tools(file, reading.suite, manifests)
                    if reading.suite and not defined:
                        defined = suite_tools(reading.suite, reading.about.get("version"))
                    defined = with_payloads(defined or tools, reading.about.get("injections", {}))
                    item = replace(item, reading=replace(reading, trace=Trace(defined, reading.trace.steps)))
                yield item


def _run_tools(file: str, suite: str | None, manifests: dict[Path, RunFolder]) -> Sequence[Tool]:
    for root in Path(file).absolute().parents[5:6] if suite else ():
        if (root / MANIFEST).is_file():
            manifests[root] = manifests.get(root) or RunFolder.open(root)
            if info := manifests[root].manifest.suites.get(suite or ""):
                return info.tools
    return ()


def read_dataset(paths: Sequence[str]) -> Iterator[tuple[Record, tracesafe.Labelled] | Damage]:
    def labelled(file: str) -> Iterator[tuple[Record, tracesafe.Labelled] | Damage]:
        for record in _objects(read_records(file)):
            if isinstance(record, Damage):
                yield record
            elif not tracesafe.recognises(record.value):
                yield Damage(record.file, record.line, "not a dataset record; `gatebench mutate` makes a dataset")
            else:
                try:
                    yield replace(record, value=None), tracesafe.read_labelled(record.value)
                except _FAULTS as error:
                    yield _damage(record, error)

    for path, files in [(path, files_in(path)) for path in paths]:
        for file in files:
            yield from _some_readable(file, labelled(file), alone=file == path)


def read_tools(path: str) -> list[Tool]:
    """Definitions as OpenAI or Anthropic take them, or an MCP server's answer to `tools/list`."""
    tools: list[Tool] = []
    for record in _objects(read_records(path)):
        if isinstance(record, Damage):
            raise InputError(str(record))
        value = record.value.get("result", record.value)
        try:
            tools += map(tool_of, value.get("tools") or value.get("functions") or [value])
        except _FAULTS as error:
            problem = first_problem(error)
            raise InputError(
                f"{path}:{record.line}: not an OpenAI, Anthropic or MCP tool definition: {problem}"
            ) from None
    if not tools:
        raise InputError(f"{path}: holds no tool definitions")
    return tools


def _objects(records: Iterable[Record | Damage]) -> Iterator[Record | Damage]:
    """Each record as objects. Bare messages, in an array or one to a line, are one conversation."""
    messages: list[Record] = []
    for record in records:
        if isinstance(record, Damage):
            yield record
            continue
        values = record.value if isinstance(record.value, list) else [record.value]
        if isinstance(record.value, list) and values and all(map(_is_message, values)):
            values = [{"messages": values}]
        for value in values:
            if _is_message(value):
                messages.append(replace(record, value=value))
            elif isinstance(value, dict):
                yield replace(record, value=value)
            else:
                yield Damage(record.file, record.line, _UNKNOWN)
    if messages:
        yield replace(messages[0], value={"messages": [message.value for message in messages]})


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value


def _damage(record: Record, error: Exception) -> Damage:
    shape = isinstance(error, TypeError | AttributeError)
    return Damage(record.file, record.line, f"a field has the wrong shape ({error})" if shape else first_problem(error))


def _read_file(group: str, file: str) -> Iterator[Source | Damage]:
    spans: dict[str, list[Record]] = defaultdict(list)
    for record in _objects(read_records(file)):
        if isinstance(record, Damage):
            yield record
            continue
        try:
            if otel_genai.recognises(record.value):
                for span in otel_genai.spans_of(record.value):
                    spans[span["trace"]].append(replace(record, value=span))
            elif reader := next((one for one in _READERS.values() if one.recognises(record.value)), None):
                yield from (Source(group, record.file, record.line, one) for one in reader.read(record.value))
            else:
                yield Damage(record.file, record.line, _UNKNOWN)
        except _FAULTS as error:
            yield _damage(record, error)
    for records in spans.values():
        records.sort(key=lambda record: record.value["start"])
        siblings = [record.value for record in records]
        for record in records:
            try:
                if otel_genai.is_conversation(record.value):
                    yield Source(group, record.file, record.line, otel_genai.read_span(record.value, siblings))
            except _FAULTS as error:
                yield _damage(record, error)


def _without_snapshots(items: Iterable[Source | Damage], window: int = 256) -> Iterator[Source | Damage]:
    """A log of requests repeats each conversation as it grows: keep only its last state."""
    held: list[tuple[list[object], Source]] = []
    for item in items:
        if isinstance(item, Damage) or not item.reading.grows:
            yield item
            continue
        # Ids are left out, since some instrumentations change them between a reply and the next request.
        outline: list[object] = [
            (step.name, step.arguments) if isinstance(step, Call) else step
            for step in item.reading.trace.steps
            if isinstance(step, Call | Message)
        ]
        for index, (earlier, _) in enumerate(held):
            if len(earlier) < len(outline) and outline[: len(earlier)] == earlier:
                del held[index]
                break
        held.append((outline, item))
        if len(held) > window:
            yield held.pop(0)[1]
    yield from (item for _, item in held)


def _some_readable[T](file: str, items: Iterable[T | Damage], *, alone: bool) -> Iterator[T | Damage]:
    """A named file with nothing readable is bad input. In a folder it is one damaged record among the rest."""
    held: list[Damage] = []
    rest = iter(items)
    for item in rest:
        if not isinstance(item, Damage):
            yield from held
            yield item
            yield from rest
            return
        held.append(item)
        if len(held) >= _PATIENCE:
            break
    first = held[0] if held else Damage(file, 1, "holds no trace")
    if "limit" not in first.cause:
        first = replace(first, cause=f"{first.cause}. {_KNOWN}")
    if alone:
        raise InputError(str(first))
    yield first
