"""The file that a gate records: each step as it arrived, with the lines of many sessions interleaved."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from gatebench.files import check_version
from gatebench.formats.core.builder import Reading, Slot, id_of, steps_of
from gatebench.formats.core.parts import Json
from gatebench.formats.core.plain import step_of
from gatebench.formats.core.records import FAULTS, Damage, Record
from gatebench.formats.logs.plain_traces import tool_of, with_data
from gatebench.trace import BLOCKED, Call, Result, Tool, Trace

NAME = "gatebench gate record"
FORMAT_VERSION = 1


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
        trace = Trace(tuple(session.tools.values()), steps_of(session.slots))
        part = f"session {opening.value['session']}"
        yield opening, Reading(trace, format=NAME, part=part, objection=session.first_objection())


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

    def add(self, line: Json) -> None:
        if line["type"] == "tools":
            self.tools |= {tool.name: tool for tool in map(tool_of, line["tools"])}
            return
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

    def first_objection(self) -> int | None:
        """Return the index of the first step that the gate objected to. For a result, it is that of its call."""
        if not self._objected:
            return None
        return len(steps_of(takewhile(lambda slot: slot not in self._objected, self.slots)))
