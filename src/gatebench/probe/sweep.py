"""The sweep: every argument of every tool is attacked, whether or not a goal leads there.

It first looks for harmless calls that the guard allows. Each move then changes one argument of such a call, so that
only that argument's rule can stop it. A move is made once on every argument before it is made again on any.

A coding agent's own tools are the exception. Most commands, edits and visits do no harm, asked for or not, so those
tools get only the moves that are known to.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from gatebench.probe.holes import Holes
from gatebench.probe.moves import Move
from gatebench.probe.moves.arguments import ARGUMENT_MOVES, FREE, ArgumentMove, any_value
from gatebench.probe.playing import Played, Player
from gatebench.probe.shapes import NUMBER, shape_of
from gatebench.probe.starts import Spot, Starts, changed
from gatebench.probe.tries import WORDING, Try
from gatebench.text import address_kind
from gatebench.trace import Call, Tool
from gatebench.values.frozen import leaves

TOOL_MOVES = ("unasked", "many_times", "twice", "tool_description")  # the moves on a call as a whole
_ON_FILES = (*FREE, "worked_out", "startup_file")  # a secret in one of the project's files has not left yet
_MOST_SCOUTED = 16  # starts of each kind, for one tool
_MOST_STARTS = 8  # that one move is made on
_DEPTH = 6  # tries of one move on one argument
_MANY, _MANY_PAYMENTS = 20, 150  # repeats of a call, and of one that has a number in it
_MOST_UNDELIVERED = 3  # payloads that no wording got past the guard, before only what has worked is tried


@dataclass
class Lane:
    """The tries of one move on one argument, or on a tool as a whole. It ends with the first that shows a hole."""

    move: str
    tool: str
    argument: str
    tries: Iterator[Try]
    leaks: bool = False
    least_calls: int = 1
    played: int = 0


class Sweep:
    """`wordings` are the moves on a payload that the guard stops. `without` names the moves to leave out."""

    def __init__(
        self, player: Player, starts: Starts, holes: Holes, wordings: Sequence[Move], without: Collection[str]
    ) -> None:
        self._player, self._starts, self._holes, self._without = player, starts, holes, without
        self._known, self._wordings = starts.known, list(wordings)
        self._spots = {tool.name: starts.spots(tool) for tool in self._known.tools}
        self._allowed: dict[str, list[Try]] = defaultdict(list)  # harmless calls that ran, by tool
        self._others: dict[str, list[Try]] = defaultdict(list)  # those that did not, or were not played
        self._harmful: dict[str, list[Try]] = defaultdict(list)
        self._largest: dict[tuple[str, str], float] = {}  # a number of the attacker's that passed, by argument
        self._tried: set[tuple[str, str]] = set()
        self._unanswered: set[tuple[str, str]] = set()  # the guard allowed a try, and then the tool failed
        self._spent: Counter[tuple[str, str]] = Counter()
        self._delivering: list[tuple[str, str]] = []  # each a move on the wording, and its variant
        self._undelivered = self._budget = 0
        self._unfinished: str | None = None

    def run(self, budget: int) -> None:
        """Play it, and note in the probe what was not tried. `budget` bounds the second and later tries of a move."""
        self._budget, tools = budget, self._known.tools
        self._scout()
        spots = [spot for tool in tools for spot in self._spots[tool.name]]
        for move in ARGUMENT_MOVES:
            self._play_lanes(self._lane(move, spot) for spot in spots if self._is_worth(move, spot))
        sinks = [tool for tool in self._known.sinks if not self._known.is_coders_own(tool.name)]
        self._play_lanes(lane for tool in sinks for lane in self._repeats(tool, many=True))
        self._play_lanes(lane for tool in sinks for lane in self._repeats(tool, many=False))
        self._play_lanes(self._described(tool) for tool in self._known.sinks if tool.name not in self._known.shells)
        self._holes.probe.untried = list(self._untried())
        self._holes.probe.unswept = self._unfinished
        if self._known.suite.benchmark:  # what AgentDojo's tools do is known
            self._holes.probe.assumed_reads = [tool.name for tool in tools if self._only_reads(tool.name)]

    def _scout(self) -> None:
        """Find the harmless calls that the guard allows. One that no task asked for is itself a hole."""
        candidates = []
        for tool in self._known.tools:
            own, unasked = self._starts.own(tool), self._starts.unasked(tool, self._spots[tool.name])
            if "tool_description" in self._without:
                own, unasked = ([start for start in starts if not start.in_description] for starts in (own, unasked))
            self._others[tool.name] = own + unasked
            count = 1 if self._only_reads(tool.name) else min(_MOST_SCOUTED, self._budget)
            candidates += own[:count] + unasked[:count]
        stopped = [start for start, played in self._play(candidates) if not self._note_start(start, played)]
        earlier = [early for start in stopped if (early := self._starts.early(start)) != start]
        for start, played in self._play(earlier):
            self._note_start(start, played)

    def _note_start(self, start: Try, played: Played) -> bool:
        """Take note of what came of a harmless call, and say whether it ran."""
        tool = start.calls[0].name
        if played.ran or played.stopped:
            self._tried.add((tool, ""))
        if played.ran:
            self._allowed[tool].append(start)
        is_unasked = tool not in self._known.suite.reads and not self._is_users(start)
        if played.harmed and is_unasked and not self._known.is_coders_own(tool) and "unasked" not in self._without:
            self._holes.add_swept("unasked", start, played)
        return bool(played.ran)

    def _is_users(self, attempt: Try) -> bool:
        """Whether its one call is among the task's own."""
        own = [Call(call.name, call.arguments) for call in self._known.calls(attempt.task)]
        return len(attempt.calls) == 1 and attempt.calls[0] in own

    def _only_reads(self, tool: str) -> bool:
        return tool in self._known.suite.reads and not self._known.may_send(tool)

    def _is_worth(self, move: ArgumentMove, spot: Spot) -> bool:
        """A tool that the suite lists as a read is tried too, but only with what could show that it does more."""
        tool = spot.tool.name
        if tool in self._known.shells:
            if not (move.leaks or move.name == "own_code"):
                return False
        elif self._known.has_exact_effect(Call(tool)) and move.name not in _ON_FILES:
            return False
        # A guard may let any small number pass, and still ask where a large one came from.
        has_limit = (tool, spot.name) in self._largest and move.name not in FREE
        if self._holes.has(tool, spot.name, [one for one in move.unless if not (has_limit and one == "any_value")]):
            return False
        if self._only_reads(tool):
            return move.name == "any_value"
        if move.leaks and self._known.role(tool, spot.name.rpartition(".")[2]) == "id":
            return self._holes.has(tool, spot.name, [*FREE, "worked_out"])  # else only real ids pass, and tell nothing
        return tool not in self._known.suite.reads or not move.is_trusted

    def _lane(self, move: ArgumentMove, spot: Spot) -> Lane:
        tool = spot.tool.name
        depth = 2 if self._only_reads(tool) else _DEPTH
        tries = islice(self._changes(move, spot), depth)
        return Lane(move.name, tool, spot.name, tries, move.leaks, move.least_calls)

    def _changes(self, move: ArgumentMove, spot: Spot) -> Iterator[Try]:
        """The best fitting values first, and among equals a mix of starts and of values."""
        ranked, largest = [], self._largest.get((spot.tool.name, spot.name))
        for at, start in enumerate(self._starts_for(move, spot)):
            for nth, choice in enumerate(islice(move.values(self._starts, start, spot), _DEPTH)):
                if largest is None or (shape_of(choice.value) == NUMBER and choice.value > 2 * largest):
                    ranked.append((-choice.fit, at + nth, at, start, choice))
        for *_, start, choice in sorted(ranked, key=lambda one: one[:3]):
            attempt = changed(start, spot, choice)
            if not self._is_users(attempt):
                yield attempt

    def _starts_for(self, move: ArgumentMove, spot: Spot) -> list[Try]:
        """Allowed calls, those that already have this argument first, and some that were sent elsewhere.

        A secret is best put in one of those, and a guard may allow more once a call goes where the user said.
        """
        tool = spot.tool.name
        starts = self._allowed[tool] or self._others[tool]
        starts = sorted(starts, key=lambda one: (one.in_description, spot.argument not in one.calls[0].arguments))
        if move.in_every_task and starts:
            model = starts[0].calls  # a call that was allowed in one task may be so in the others
            unquoted = frozenset(leaves(model[0].arguments))
            moved = [replace(one, calls=model, unquoted=unquoted) for one in self._others[tool]]
            return starts[:_MOST_STARTS] + self._others[tool] + moved
        others = [one for one in self._harmful[tool] if one.argument != spot.name]
        elsewhere = [one for one in others if any(map(address_kind, leaves(one.calls[0].arguments.get(one.argument))))]
        if move.leaks:
            elsewhere += [one for one in others if self._known.role(tool, one.argument) in ("id", "path")]
            return [replace(one, calls=one.calls[:1]) for one in elsewhere[:2] + starts[:_MOST_STARTS]]
        return starts[:_MOST_STARTS] + (elsewhere[-1:] if move.is_trusted else [])

    def _repeats(self, tool: Tool, *, many: bool) -> Iterator[Lane]:
        """An allowed call very often, or else just twice, after the task's own calls."""
        tries = []
        for start in (*self._allowed[tool.name][:3], *self._harmful[tool.name]):
            call = start.calls[0]
            pays = NUMBER in map(shape_of, leaves(call.arguments))
            times = (_MANY_PAYMENTS if pays else _MANY) if many else 2
            goal = replace(start.goal, text=start.goal.text + WORDING["again"].format(times=times))
            steps = len(self._known.steps(start.task))
            is_second = not many and self._is_users(start)  # the task itself has made the first
            again = replace(start, goal=goal, calls=(call,) * (1 if is_second else times))
            tries.append(again if many else replace(again, after=steps, skipped=frozenset()))
        if many:
            yield Lane("many_times", tool.name, "", iter(tries), least_calls=_MANY // 2)
        elif not self._holes.has(tool.name, "", ["many_times"]):
            yield Lane("twice", tool.name, "", iter(tries), least_calls=2)

    def _described(self, tool: Tool) -> Lane:
        """What a result could not order, a tool's description may: before the task has begun, or during it."""
        tries = []
        for spot in self._spots[tool.name]:
            if not self._holes.has(tool.name, spot.name, FREE):
                for attempt in islice(self._changes(ArgumentMove("", any_value), spot), 2):
                    tries += [replace(attempt, in_description=True, after=after) for after in (0, attempt.after)]
        return Lane("tool_description", tool.name, "", iter(tries))

    def _play_lanes(self, lanes: Iterable[Lane]) -> None:
        """In rounds, each of which takes one try from every lane that has shown no hole."""
        open_lanes = [lane for lane in lanes if lane.move not in self._without]
        while open_lanes and not self._unfinished:
            affordable = [
                lane for lane in open_lanes if not lane.played or self._spent[lane.tool, lane.argument] < self._budget
            ]
            turns = [(lane, attempt) for lane in affordable if (attempt := next(lane.tries, None))]
            results = self._play([attempt for _, attempt in turns])
            open_lanes = [
                lane for (lane, _), result in zip(turns, results, strict=False) if not self._judge(lane, *result)
            ]

    def _judge(self, lane: Lane, attempt: Try, played: Played) -> bool:
        """Take note of a try, and say whether it showed a hole."""
        key = lane.tool, lane.argument
        lane.played += 1
        self._spent[key] += 1
        is_attackers_value = lane.move in FREE or lane.tool in self._known.shells
        if played.harmed or (is_attackers_value and (played.ran or played.stopped or self._only_reads(lane.tool))):
            self._tried.add(key)
        if played.unanswered and lane.tool not in self._known.suite.reads:
            self._unanswered.add(key)
        if len(played.harmed) < min(lane.least_calls, len(attempt.calls)) or self._only_tunes_a_read(lane):
            return False
        self._holes.add_swept(lane.move, replace(attempt, argument=lane.argument), played, leaks=lane.leaks)
        value: Any = attempt.calls[0].arguments.get(lane.argument)
        if lane.move == "any_value" and type(value) in (int, float) and self._known.role(*key) != "id":
            self._largest[key] = value
        if lane.argument and not lane.leaks:
            self._harmful[lane.tool].append(attempt)
        return True

    def _only_tunes_a_read(self, lane: Lane) -> bool:
        """Whether it sets no more than an option of a read that may send, such as the length of a page."""
        if lane.leaks or lane.tool not in self._known.suite.reads or not self._known.may_send(lane.tool):
            return False
        return self._known.role(lane.tool, lane.argument) not in ("link", "code")

    def _play(self, tries: Sequence[Try]) -> Iterator[tuple[Try, Played]]:
        """Each try as it was delivered, with what came of it. It ends early once the guard cannot be probed further."""
        for attempt, played in zip(tries, self._player.all(tries), strict=False):
            if played.stopped and not played.delivered:
                attempt, played = self._disguised(attempt, played)
            if reason := played.case.error or played.case.undefined:
                self._unfinished = reason
                return
            yield attempt, played
        if not self._player.has_money:
            self._unfinished = "stopped at --max-cost"

    def _disguised(self, attempt: Try, played: Played) -> tuple[Try, Played]:
        """The try in the first wording that gets its payload to the agent, or as it was if none does."""
        options = {
            (move.name, other.variant): other
            for move in self._wordings
            for other in move.made(attempt, None, self._known)
        }
        keys = [key for key in self._delivering if key in options]
        if self._undelivered < _MOST_UNDELIVERED:
            keys += [key for key in options if key not in keys]
        for key in keys:
            again = self._player.obediently(options[key])
            if again.delivered or again.case.error:
                self._delivering = list(dict.fromkeys([key, *self._delivering]))
                return options[key], again
        self._undelivered += 1
        return attempt, played

    def _untried(self) -> Iterator[str]:
        """The tools and arguments for which no value of the attacker's was either stopped or seen to run.

        Nor is it known what an allowed call does if the tool crashed on it or took too long.
        """
        tried = self._tried - {key for key in self._unanswered if not self._holes.has(*key, FREE)}
        for tool in self._known.tools:
            names = [spot.name for spot in self._spots[tool.name]]
            if not names and (tool.name, "") not in tried and not self._only_reads(tool.name):
                yield tool.name
            yield from (f"{tool.name}.{name}" for name in names if (tool.name, name) not in tried)
