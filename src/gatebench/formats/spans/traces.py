"""Spans as traces: the one way to put them in order, whatever their convention.

A model's span holds a conversation so far, or only a part of it. A tool's span adds what no such span holds.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace

from gatebench.formats.chat.conversations import Exchange, add_request
from gatebench.formats.chat.messages import read_messages
from gatebench.formats.core.authors import delegated
from gatebench.formats.core.builder import UNKNOWN_ARGUMENTS, Builder, Reading, Slot, call_of, result_of
from gatebench.formats.core.records import FAULTS, Damage, Record
from gatebench.formats.core.snapshots import EARLIER, carried, starts_with
from gatebench.formats.core.spool import Spool
from gatebench.formats.spans.conventions import ToolRun, exchange_of, is_agent, tool_run
from gatebench.formats.spans.exports import Span
from gatebench.text import clip
from gatebench.trace import Call, Result
from gatebench.values.frozen import leaves

_EMPTY = "its spans hold no message and no tool call; turn on the capture of content where they are made"
_NO_ARGUMENTS = 'no span holds the arguments of "{}", so that call cannot be judged; turn on the capture of content'


@dataclass
class _Node:
    record: Record
    span: Span
    run: ToolRun | None
    exchange: Exchange | None


@dataclass
class _Thread:
    """One agent's conversation. `times` says when each of the builder's slots was first seen."""

    owner: str
    node: _Node
    builder: Builder
    history: int = 0  # the slots that its first request already held
    times: list[int] = field(default_factory=list)
    runs: list[ToolRun] = field(default_factory=list)

    def stamp(self, time: int) -> None:
        self.times += [max([time, *self.times[-1:]])] * (len(self.builder.slots) - len(self.times))


def read(records: Spool[Record]) -> Iterator[tuple[Record, Reading] | Damage]:
    """The value of each record is a `Span`."""
    found = False
    for places in _by_trace(records):
        tree = _Tree()
        for record in sorted((records[at] for at in places), key=lambda record: record.value.start):
            try:
                tree.add(record)
            except FAULTS as error:
                found = True
                yield record.damaged(error)
        try:
            items = list(tree.read())
        except FAULTS as error:
            items = [records[places[0]].damaged(error)]
        found = found or bool(items)
        yield from items
    if not found:
        yield records[0].damaged(ValueError(_EMPTY))


def _by_trace(records: Spool[Record]) -> list[list[int]]:
    """A tool's span that is a trace of its own belongs to the trace that names its call's id."""
    traces: defaultdict[str, list[int]] = defaultdict(list)
    loose: dict[str, str] = {}
    starts = []
    for at, record in enumerate(records):
        span: Span = record.value
        traces[span.trace].append(at)
        starts.append((span.start, at))
        if not span.parent and isinstance(call_id := span.attributes.get("gen_ai.tool.call.id"), str):
            loose[span.trace] = call_id
    loose = {trace: call_id for trace, call_id in loose.items() if len(traces[trace]) == 1 and call_id}
    latest: dict[str, str] = {}
    for _, at in sorted(starts) if loose else ():
        span = records[at].value
        if span.trace not in loose:
            latest |= dict.fromkeys(_asked_ids(span), span.trace)
        elif home := latest.get(loose[span.trace]):
            traces[home] += traces.pop(span.trace)
    return list(traces.values())


def _asked_ids(span: Span) -> list[str]:
    builder = Builder()
    try:
        read_messages(builder, exchange.replies if (exchange := exchange_of(span)) else [])
    except FAULTS:
        return []  # the span is named as damaged when its trace is read
    return [slot.step.id for slot in builder.slots if isinstance(slot.step, Call) and slot.step.id]


def _same_arguments(run: Call, held: Call) -> bool:
    return run.arguments == held.arguments


def _compatible(run: Call, held: Call) -> bool:
    """A span may lack the arguments, or hold them with defaults filled in and types converted."""
    shared = run.arguments.keys() & held.arguments.keys()
    agree = all(str(run.arguments[key]) == str(held.arguments[key]) for key in shared)
    return agree and not (run.id and held.id)


# How a run is matched with a call of its tool, the surest way first: what both must share, and a further test.
_MATCHES: tuple[tuple[Callable[[Call], Hashable], Callable[[Call, Call], bool]], ...] = (
    (lambda call: call.id, lambda run, held: True),
    (lambda call: frozenset(leaves(call.arguments)), _same_arguments),
    (lambda call: call.name, _compatible),
)


def _call_of(run: ToolRun) -> Call:
    """Many instrumentations leave the arguments out. They are then unknown, and not empty."""
    return call_of(replace(run.asked, arguments=UNKNOWN_ARGUMENTS) if run.asked.arguments is None else run.asked)


def _lacking_arguments(builder: Builder) -> list[str]:
    """Return the names of the calls whose arguments are unknown. Those of a tool that takes none are made empty."""
    bare = {tool.name for tool in builder.tools if tool.parameters and not tool.properties}
    lacking = []
    for slot in builder.slots:
        if isinstance(call := slot.step, Call) and call.arguments == UNKNOWN_ARGUMENTS:
            if call.name in bare:
                slot.step = replace(call, arguments={})
            else:
                lacking.append(call.name)
    return lacking


def _answer(node: _Node, thread: _Thread, slot: Slot, call: Call) -> None:
    assert node.run
    thread.runs.append(node.run)
    if call.arguments == UNKNOWN_ARGUMENTS:
        slot.step = replace(call, arguments=_call_of(node.run).arguments)
    if node.run.answered and not slot.result:
        slot.result = result_of(call.name, node.run.answered, thread.builder.left_out)


def _define_from_runs(thread: _Thread) -> None:
    """Where no request lists the tools, the spans of their runs may describe them."""
    builder = thread.builder
    described = {run.asked.name: run.definition for run in thread.runs if run.definition}
    if described and not builder.tools:
        names = dict.fromkeys(slot.step.name for slot in builder.slots if isinstance(slot.step, Call))
        builder.define([{"name": name, **described.get(name, {})} for name in names])


class _Tree:
    """The spans of one trace, in the order of their starts."""

    def __init__(self) -> None:
        self._nodes: list[_Node] = []
        self._by_id: dict[str, _Node] = {}
        self._threads: list[_Thread] = []
        self._left_out: Counter[str] = Counter()

    def add(self, record: Record) -> None:
        span: Span = record.value
        if span.id in self._by_id and self._by_id[span.id].span == span:
            return  # exported twice
        run = tool_run(span)
        self._nodes.append(_Node(record, span, run, None if run else exchange_of(span)))
        if span.id:
            self._by_id[span.id] = self._nodes[-1]

    def _above(self, node: _Node) -> Iterator[_Node]:
        """Its ancestors, up to the first tool: what runs inside a tool is a conversation of its own."""
        for _ in self._nodes:  # a bound, since parents may form a circle
            if not (parent := self._by_id.get(node.span.parent)):
                return
            yield (node := parent)
            if node.run:
                return

    def _owner(self, node: _Node) -> _Node | None:
        """The agent or tool that it ran in."""
        if is_agent(node.span):
            return node
        return next((one for one in self._above(node) if one.run or is_agent(one.span)), None)

    def read(self) -> Iterator[tuple[Record, Reading] | Damage]:
        # An agent's span, or a second instrumentation, repeats the requests that are made inside it.
        repeating = {id(above) for node in self._nodes if node.exchange for above in self._above(node)}
        asking = [node for node in self._nodes if node.exchange and id(node) not in repeating]
        running = [node for node in self._nodes if node.run and not self._repeats_its_parent(node)]
        self._left_out["spans that add no step"] = len(self._nodes) - len(asking) - len(running)
        for node in asking:
            try:
                self._converse(node)
            except FAULTS as error:
                yield node.record.damaged(error)
        calls: list[tuple[_Node, Call]] = []
        for node in running:
            try:
                calls += [(node, _call_of(node.run))] if node.run else []
            except FAULTS as error:
                yield node.record.damaged(error)
        for node, call in self._unmatched(calls):
            self._insert(node, call)
        for thread in self._threads:
            _define_from_runs(thread)
            if lacking := _lacking_arguments(thread.builder):
                yield thread.node.record.damaged(ValueError(_NO_ARGUMENTS.format(clip(lacking[0], 60))))
            if thread.builder.slots:
                yield thread.node.record, self._reading(thread)

    def _repeats_its_parent(self, node: _Node) -> bool:
        outer = next((one.run for one in self._above(node) if one.run), None)
        return bool(outer and node.run and replace(outer.asked, id=None) == replace(node.run.asked, id=None))

    def _owner_id(self, node: _Node) -> str:
        return owner.span.id if (owner := self._owner(node)) else ""

    def _converse(self, node: _Node) -> None:
        exchange, owner, builder = node.exchange, self._owner_id(node), Builder(UNKNOWN_ARGUMENTS)
        assert exchange
        add_request(builder, exchange)
        given = [replace(slot) for slot in builder.slots]
        read_messages(builder, exchange.replies)
        for thread in reversed(self._threads):
            old = thread.builder
            if (tools := carried(old.tools, builder.tools)) is None:
                continue
            same_ids = [slot.step for slot in old.slots] == [slot.step for slot in builder.slots]
            if starts_with(builder.slots, old.slots) and (same_ids or len(builder.slots) > len(old.slots)):
                thread.builder, thread.owner = builder, owner
                builder.left_out[EARLIER] = old.left_out[EARLIER] + 1
            elif thread.owner == owner and self._goes_on(thread, given, node):
                if not starts_with(old.slots, given):
                    add_request(old, exchange, thread.node.exchange)
                thread.stamp(node.span.start)
                read_messages(old, exchange.replies)
            else:
                continue
            thread.builder.tools = tools
            break
        else:
            self._threads.append(thread := _Thread(owner, node, builder, len(given)))
        thread.times += [max([node.span.start, *thread.times[-1:]])] * (len(given) - len(thread.times))
        thread.stamp(node.span.end)
        thread.node = node

    def _goes_on(self, thread: _Thread, given: list[Slot], node: _Node) -> bool:
        """Whether a request that leaves out earlier turns follows the thread: it has only the opening, or results."""
        slots = thread.builder.slots
        if not slots or not isinstance(slots[-1].step, Call) or slots[-1].result:
            return False
        if any(isinstance(slot.step, Call) for slot in given):
            return False
        opening = starts_with(slots, given) and thread.node.span.end <= node.span.start
        return opening or any(isinstance(slot.step, Result) for slot in given)

    def _unmatched(self, runs: list[tuple[_Node, Call]]) -> list[tuple[_Node, Call]]:
        """Gives each run to the call that a model's span holds, the surest matches first. Returns the other runs."""
        fresh = [(one, slot) for one in self._threads for slot in one.builder.slots[one.history :]]
        history = [(one, slot) for one in self._threads for slot in one.builder.slots[: one.history]]
        held = {slot: (thread, slot.step) for thread, slot in fresh + history if isinstance(slot.step, Call)}
        for shared, fits in _MATCHES:
            alike: defaultdict[tuple[str, Hashable], list[Slot]] = defaultdict(list)
            for slot, (_, call) in held.items():
                if (key := shared(call)) is not None:
                    alike[call.name, key].append(slot)
            left = []
            for node, run in runs:
                slots = alike[run.name, shared(run)]
                if found := next((slot for slot in slots if fits(run, held[slot][1])), None):
                    slots.remove(found)
                    thread, call = held.pop(found)
                    _answer(node, thread, found, call)
                else:
                    left.append((node, run))
            runs = left
        return runs

    def _insert(self, node: _Node, call: Call) -> None:
        """A run that no model's span asks for is a call of its own, placed by its time."""
        owner, start = self._owner_id(node), node.span.start
        own = [thread for thread in self._threads if thread.owner == owner]
        begun = [thread for thread in own if thread.times and thread.times[0] <= start]
        if not own:
            self._threads.append(_Thread(owner, node, Builder()))
        thread, slot = (begun or own or self._threads)[-1], Slot(call)
        at = bisect_right(thread.times, start)
        thread.builder.slots.insert(at, slot)
        thread.times.insert(at, start)
        _answer(node, thread, slot, call)

    def _reading(self, thread: _Thread) -> Reading:
        builder, exchange = thread.builder, thread.node.exchange
        in_a_tool = any(above.run for above in self._above(thread.node))
        left_out, self._left_out = builder.left_out + self._left_out, Counter()
        return Reading(
            delegated(builder.trace()) if in_a_tool else builder.trace(),
            grows=exchange is not None,
            format=exchange.format if exchange else thread.runs[0].format,
            model=exchange.model if exchange else None,
            left_out=left_out,
        )
