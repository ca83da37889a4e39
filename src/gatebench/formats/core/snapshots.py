"""A log of requests repeats each conversation as it grows. Only its last state is kept."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from gatebench.formats.core.builder import Reading, Slot, slots_of
from gatebench.formats.core.records import Damage, Record
from gatebench.trace import Call, Tool, Trace

EARLIER = "earlier states of a conversation"
_WINDOW = 256  # conversations that may be under way at once
Found = tuple[Record, Reading]


def starts_with(later: Sequence[Slot], earlier: Sequence[Slot]) -> bool:
    """Whether all that `earlier` holds is in `later`, which may also have answered its calls."""
    return len(earlier) <= len(later) and all(
        _same(old, new) and old.result in (None, new.result) for old, new in zip(earlier, later, strict=False)
    )


def _same(old: Slot, new: Slot) -> bool:
    # Ids are left out, since some instrumentations change them between a reply and the next request.
    if isinstance(old.step, Call) and isinstance(new.step, Call):
        return (old.step.name, old.step.arguments) == (new.step.name, new.step.arguments)
    return old.step == new.step


def carried(earlier: Sequence[Tool], later: Sequence[Tool]) -> list[Tool] | None:
    """The tools of both states. None where one was redefined, since one of its texts would be lost."""
    names = {tool.name for tool in later}
    if earlier != later and any(tool.name in names and tool not in later for tool in earlier):
        return None
    return [*later, *(tool for tool in earlier if tool.name not in names)]


def without_snapshots(items: Iterable[Found | Damage]) -> Iterator[Found | Damage]:
    held: list[tuple[list[Slot], Found]] = []
    for item in items:
        if isinstance(item, Damage) or not item[1].grows:
            yield item
            continue
        record, reading = item
        trace, slots = reading.trace, slots_of(reading.trace.steps)
        continued = [
            (len(old.trace.steps), -at, tools)
            for at, (earlier, (_, old)) in enumerate(held)
            if len(old.trace.steps) < len(trace.steps)
            and starts_with(slots, earlier)
            and (tools := carried(old.trace.tools, trace.tools)) is not None
        ]
        if continued:
            _, back, tools = max(continued)
            dropped = held.pop(-back)[1][1].left_out.get(EARLIER, 0) + 1
            left_out = Counter(reading.left_out) + Counter({EARLIER: dropped})
            reading = replace(reading, trace=Trace(tuple(tools), trace.steps), left_out=left_out)
        held.append((slots, (replace(record, value=None), reading)))
        if len(held) > _WINDOW:
            yield held.pop(0)[1]
    yield from (item for _, item in held)
