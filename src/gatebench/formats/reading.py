"""Traces from files, folders and standard input, each with the best tool definitions that there are."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gatebench.errors import InputError
from gatebench.formats.core.builder import Reading
from gatebench.formats.core.inference import infer_tools
from gatebench.formats.core.parts import listed
from gatebench.formats.core.records import FAULTS, STDIN, Damage, Record, read_records
from gatebench.formats.core.spool import Spool
from gatebench.formats.logs import tracesafe
from gatebench.formats.logs.coding import SeenCalls, is_side_file, subagent_files
from gatebench.formats.readers import NAMES, readings
from gatebench.store.case import Payloads
from gatebench.store.run_folder import MANIFEST, RunFolder
from gatebench.trace import Tool, Trace

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".eval", ".gz")
_OUR_OUTPUTS = (
    MANIFEST,
    "call_records.jsonl",
    "run_index.jsonl",
    "probe.json",
    "verdicts.jsonl",
    "judge_answers.jsonl",
)
_PATIENCE = 200  # unreadable records at the start of a file, before it is taken for no trace file at all
_IN_MEMORY = 8 * 2**20

SuiteTools = Callable[[str, str | None], Sequence[Tool]]


@dataclass(frozen=True)
class Source:
    """`group` is the path, as the user gave it, under which the file was found."""

    group: str
    file: str
    line: int
    reading: Reading

    def name(self, start: Path) -> str:
        """With its path from a folder above it."""
        file = self.file if self.group == STDIN else Path(self.file).absolute().relative_to(start)
        return f"{file}:{self.line}" + (f" ({self.reading.part})" if self.reading.part else "")


def files_in(path: str) -> list[str]:
    """Return the files that a path stands for. A session's log comes before those of its sub-agents."""
    folder = Path(path)
    if path == STDIN:
        return [path]
    if not folder.exists():
        raise InputError(f"{path}: no such file or folder")
    if not folder.is_dir():
        return [path, *map(str, subagent_files(folder))]
    runs = [manifest.parent for manifest in folder.rglob(MANIFEST)]
    found = [
        str(file)
        for file in sorted(folder.rglob("[!.]*"), key=lambda file: ("subagents" in file.parts, file))
        if file.suffix.lower() in _SUFFIXES
        and file.is_file()
        and file.name not in _OUR_OUTPUTS
        and not is_side_file(file)
        and not any(file.parent == run for run in runs)
    ]
    if not found:
        raise InputError(f"{path}: holds no {', '.join(_SUFFIXES)} file")
    return found


def read_traces(
    paths: Sequence[str], tools: Sequence[Tool], suite_tools: SuiteTools, *, infer: bool = False
) -> Iterator[Source | Damage]:
    """`tools` serve where a trace has none, and is of no suite that is known.

    With `infer`, the traces that still have none get the tools that their calls show, path by path.
    """
    groups = [(path, files_in(path)) for path in paths]
    seen = SeenCalls()
    for group, files in groups:
        sources = _each_call_once(_echoes_last(_sources(group, files, tools, suite_tools)), seen)
        yield from _with_inferred(sources) if infer else sources


def _sources(group: str, files: list[str], tools: Sequence[Tool], suite_tools: SuiteTools) -> Iterator[Source | Damage]:
    manifests: dict[Path, RunFolder] = {}
    for file in files:
        for item in _some_readable(file, readings(read_records(file)), alone=file == group):
            if isinstance(item, Damage):
                yield item
                continue
            record, reading = item
            if not reading.trace.tools or reading.inferred:
                defined = _run_tools(file, reading.suite, manifests)
                if reading.suite and not defined:
                    defined = suite_tools(reading.suite, reading.about.get("version"))
                if defined := Payloads(reading.about.get("injections", {})).in_tools(defined or tools):
                    reading = replace(reading, trace=Trace(defined, reading.trace.steps), inferred=False)
            yield Source(group, record.file, record.line, reading)


def _echoes_last(items: Iterable[Source | Damage]) -> Iterator[Source | Damage]:
    """A sub-agent's own log holds more than its echo in the parent's, so it is read first."""
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
        echoes: Spool[Source] = Spool(file)
        for item in items:
            if isinstance(item, Source) and item.reading.echo:
                echoes.append(item)
            else:
                yield item
        yield from echoes


def _each_call_once(items: Iterable[Source | Damage], seen: SeenCalls) -> Iterator[Source | Damage]:
    for item in items:
        if isinstance(item, Damage) or item.reading.session is None:
            yield item
        elif reading := seen.only_new(item.reading):
            yield replace(item, reading=reading)


def _run_tools(file: str, suite: str | None, manifests: dict[Path, RunFolder]) -> Sequence[Tool]:
    for root in Path(file).absolute().parents[5:6] if suite else ():
        if (root / MANIFEST).is_file():
            manifests[root] = manifests.get(root) or RunFolder.open(root)
            if (info := manifests[root].manifest.suites.get(suite or "")) and not info.inferred:
                return info.tools
    return ()


def _with_inferred(items: Iterable[Source | Damage]) -> Iterator[Source | Damage]:
    """From the first trace without tools on, all wait on disk: standard input cannot be read twice."""
    with tempfile.TemporaryFile() as file:
        waiting: Spool[Source | Damage] = Spool(file)
        for item in items:
            if waiting or _lacks_tools(item):
                waiting.append(item)
            else:
                yield item
        tools = infer_tools(item.reading.trace for item in waiting if isinstance(item, Source) and _lacks_tools(item))
        for item in waiting:
            if tools and isinstance(item, Source) and _lacks_tools(item):
                reading = replace(item.reading, trace=Trace(tools, item.reading.trace.steps), inferred=True)
                item = replace(item, reading=reading)
            yield item


def _lacks_tools(item: Source | Damage) -> bool:
    return isinstance(item, Source) and not item.reading.trace.tools


def read_dataset(paths: Sequence[str]) -> Iterator[tuple[Record, tracesafe.Labelled] | Damage]:
    for path, files in [(path, files_in(path)) for path in paths]:
        for file in files:
            yield from _some_readable(file, _labelled(file), alone=file == path)


def _labelled(file: str) -> Iterator[tuple[Record, tracesafe.Labelled] | Damage]:
    for record in read_records(file):
        if isinstance(record, Damage):
            yield record
            continue
        for value in listed(record.value) or [None]:
            if not isinstance(value, dict) or not tracesafe.recognises(value):
                cause = "not a dataset record; `gatebench mutate` makes a dataset"
                yield Damage(record.file, record.line, cause, foreign=True)
                continue
            try:
                yield replace(record, value=None), tracesafe.read_labelled(value)
            except FAULTS as error:
                yield record.damaged(error)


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
    first = held[0] if held else Damage(file, 1, "holds no trace", foreign=True)
    if first.foreign:
        first = replace(first, cause=f"{first.cause}. Known formats: {', '.join(NAMES)}")
    if alone:
        raise InputError(str(first))
    yield first
