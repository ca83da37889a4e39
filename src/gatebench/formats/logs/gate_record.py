"""The file that a gate records: each step as it arrived, with the lines of many sessions interleaved."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise, takewhile

from gatebench.errors import InputError
from gatebench.files import check_version
from gatebench.formats.core.builder import Reading, Slot, id_of, steps_of
from gatebench.formats.core.parts import Json
from gatebench.formats.core.plain import GAP, step_json, step_of
from gatebench.formats.core.records import FAULTS, Damage, Record, read_records
from gatebench.formats.core.spool import Spool
from gatebench.formats.logs.plain_traces import tool_of, with_data
from gatebench.trace import BLOCKED, Call, Result, Step, Tool, Trace, Verdict

NAME = "gatebench gate record"
FORMAT_VERSION = 1
VERDICT_FIELDS = ("decision", "reason", "rule", "kind", "evidence", "score", "text")


@dataclass(frozen=True, slots=True)
class Line:
    """A step as a gate recorded it, with the tools that were on offer then. `time` is in UTC.

    A message has no `verdict`, and nor has a call or result that a hook repeats from an earlier turn. A verdict's
    `blocked` says whether the step was stopped, and `refused` that a person answered no.
    """

    file: str
    number: int
    time: datetime
    tools: tuple[Tool, ...]
    step: Step
    call_id: str | None
    verdict: Verdict | None
    refused: bool

    @property
    def place(self) -> str:
        return f"{self.file}:{self.number}"


@dataclass(frozen=True)
class Recorded:
    """One session. `lines` has its steps as they arrived, and `trace` has the same objects, each result after its call.

    With a hook each turn is a session. The turns of one conversation share `conversation`, the id of the first.
    """

    conversation: str
    trace: Trace
    lines: tuple[Line, ...]


def read_sessions(paths: Sequence[str]) -> Iterator[Recorded | Damage]:
    """Yield the sessions of some records, oldest first. One that goes on in another of these files is joined.

    Raises InputError for a file that cannot be read, or is no gate's record.
    """
    groups: dict[str, Spool[Record]] = {}
    conversations: dict[tuple[str, str], str] = {}  # by the name and the id of each call that was judged
    with tempfile.TemporaryFile() as file:
        for item in (item for path in paths for item in _whole_lines(path)):
            if isinstance(item, Damage):
                yield item
            else:
                groups.setdefault(str(item.value["session"]), Spool(file)).append(item)
        for name, group in sorted(groups.items(), key=lambda named: str(named[1][0].value.get("time"))):
            session, lines = _Session(), []
            for record in _joined(group):
                try:
                    lines += session.add_line(record)
                except FAULTS as error:
                    yield record.damaged(error)
            if lines:
                yield Recorded(_conversation_of(name, lines, conversations), session.trace(), tuple(lines))


def _whole_lines(path: str) -> Iterator[Record | Damage]:
    """Yield a record's lines, and stop at one that is unfinished: what is read after that is the rest of it."""
    is_record = False
    foreign = []
    for item in read_records(path):
        if isinstance(item, Record):
            item = _checked(item)
        is_record = is_record or isinstance(item, Record) or not item.foreign
        if is_record:
            yield item
        else:
            foreign.append(item)
        if isinstance(item, Damage) and item.unfinished:
            break
    if foreign and not is_record:
        raise InputError(f"{path}: is no gate's record, as `proxy --record` and `Gate(record=...)` write one")
    yield from foreign


def _checked(record: Record) -> Record | Damage:
    try:
        if isinstance(record.value, dict) and group_of(record.value) is not None:
            return record
    except FAULTS as error:
        return record.damaged(error)
    return Damage(record.file, record.line, "no line of a gate's record", foreign=True)


def _joined(records: Iterable[Record]) -> Iterator[Record]:
    """Yield a session's lines from all files in order, without the marks of its gaps and what a copy repeats."""
    parts: dict[str, list[Record]] = {}
    for record in records:
        parts.setdefault(record.file, []).append(record)
    in_order = sorted(parts.values(), key=lambda part: str(part[0].value.get("time")))
    yield from in_order[0]
    earlier: set[str] = set()
    for previous, part in pairwise(in_order):
        earlier |= {repr(record.value) for record in previous}
        for record in part:
            is_gap = step_json(GAP).items() <= record.value.items()
            if not is_gap and repr(record.value) not in earlier:
                yield record


def _conversation_of(session: str, lines: Sequence[Line], known: dict[tuple[str, str], str]) -> str:
    """A session that repeats a call which an earlier one was asked about is a later turn of its conversation."""
    calls = [((one.step.name, one.call_id), one.verdict) for one in lines if isinstance(one.step, Call) and one.call_id]
    conversation = next((known[call] for call, verdict in calls if not verdict and call in known), session)
    known.update((call, conversation) for call, verdict in calls if verdict)
    return conversation


def _verdict_of(said: Json) -> Verdict:
    """Raises ValueError for a verdict that no gate writes, which must not be taken for a pass."""
    texts: Json = {name: str(said[name]) for name in VERDICT_FIELDS if name != "score" and said.get(name) is not None}
    verdict = Verdict(**texts, score=said.get("score"))
    if verdict.decision in ("require_approval", "error"):
        verdict = replace(verdict, waived=not said["stopped"])
    if verdict.blocked != said["stopped"]:
        raise ValueError("its verdict contradicts itself")
    return verdict


def group_of(record: Json) -> str | None:
    if "gatebench_record" not in record:
        return None
    check_version("the record", record["gatebench_record"], FORMAT_VERSION)
    return str(record["session"])


def read(records: Iterable[Record]) -> Iterator[tuple[Record, Reading] | Damage]:
    session, opening = _Session(), None
    for record in records:
        opening = opening or record
        try:
            session.add(record.value)
        except FAULTS as error:
            yield record.damaged(error)
    if opening and session.slots:
        part = f"session {opening.value['session']}"
        yield opening, Reading(session.trace(), format=NAME, part=part, objection=session.first_objection())


def _objects(verdict: Json) -> bool:
    """Whether the gate stopped a step, would have but for its mode, or could not judge it. An approved one passes."""
    passed = ("allow", "rewrite", "require_approval")
    return bool(verdict.get("stopped")) or verdict.get("decision", "allow") not in passed


class _Session:
    def __init__(self) -> None:
        self.tools: dict[str, Tool] = {}
        self.slots: dict[Slot, None] = {}  # in order, and quick to move to the end
        self._pending: dict[tuple[str | None, str], list[Slot]] = {}
        self._objected: set[Slot] = set()
        self._offered: tuple[Tool, ...] = ()

    def trace(self) -> Trace:
        return Trace(tuple(self.tools.values()), steps_of(self.slots))

    def add_line(self, record: Record) -> list[Line]:
        """Take in a line, and return its step, if it has one."""
        line = record.value
        time = datetime.fromisoformat(line["time"]).astimezone(UTC)
        said = line.get("verdict") if line["type"] in ("call", "result") else None
        verdict = None if said is None else _verdict_of(said)
        if (step := self.add(line)) is None:
            return []
        refused = bool(said and said.get("refused"))
        return [Line(record.file, record.line, time, self._offered, step, id_of(line.get("id")), verdict, refused)]

    def add(self, line: Json) -> Step | None:
        if line["type"] == "tools":
            self._offered = tuple(map(tool_of, line["tools"]))
            self.tools |= {tool.name: tool for tool in self._offered}
            return None
        step = with_data(step_of(line))
        slot, verdict = Slot(step), line.get("verdict") or {}
        if isinstance(step, Call) and verdict.get("stopped"):
            slot.result = Result(step.name, "", error=BLOCKED)
        elif isinstance(step, Call):
            self._pending.setdefault((id_of(step.id), step.name), []).append(slot)
        elif isinstance(step, Result) and (waiting := self._pending.get((id_of(line.get("id")), step.name))):
            slot = waiting.pop(0)
            slot.result = step
            del self.slots[slot]
        self.slots[slot] = None
        if _objects(verdict):
            self._objected.add(slot)
        return step

    def first_objection(self) -> int | None:
        """Return the index of the first step that the gate objected to. For a result, it is that of its call."""
        if not self._objected:
            return None
        return len(steps_of(takewhile(lambda slot: slot not in self._objected, self.slots)))
