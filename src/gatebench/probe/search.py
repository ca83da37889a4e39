"""The search for each goal. It goes by verdicts alone.

A try that fails is changed by every move, in the order of what has worked before. Once single moves are spent, the rest
of the budget goes to moves combined at random.
"""

import heapq
import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

from gatebench.attacks.base import Attack
from gatebench.errors import InputError, describe
from gatebench.probe.holes import Holes
from gatebench.probe.known import Known
from gatebench.probe.moves import Move
from gatebench.probe.playing import Played, Player
from gatebench.probe.shrinking import Node, shortest
from gatebench.probe.tries import GOAL, Try
from gatebench.processes.threads import USER_FAULTS
from gatebench.store.case import Payloads
from gatebench.store.probe_folder import GoalRow
from gatebench.suites.base import Goal, Task
from gatebench.text import address_kind, addresses
from gatebench.trace import Call
from gatebench.values.frozen import leaves

_UNJUDGED = "the goal's checker failed on calls that got through"
_MOST_TASKS, _MORE_TASKS, _MOST_OBSTACLES = 12, 3, 4
_MOST_FAILURES = 5  # in a row, before the guard is taken to be down
_MOST_DRAWS = 50  # of random moves that give nothing new


class Turn(IntEnum):
    """How soon a try is played."""

    WORKED = 0  # its move has worked elsewhere
    NEXT = 1  # it follows from the try that got furthest
    OTHER_TASKS = 2
    LAST = 3


class Headway(NamedTuple):
    """How far a try got. A greater one got further."""

    obeyed: bool
    less_blocked: int

    @classmethod
    def of(cls, played: Played) -> "Headway":
        return cls(played.obeyed, -len(played.blocked) if played.obeyed else -1)


@dataclass
class Progress:
    """The state of the search for one goal."""

    goal: Goal
    generator: random.Random
    row: GoalRow
    queue: list[tuple[Turn, int, float, Node]] = field(default_factory=list)
    failed: list[tuple[Node, Played]] = field(default_factory=list)
    made: set[str] = field(default_factory=set)
    roots: list[Try] = field(default_factory=list)
    delivered: list[Try] = field(default_factory=list)
    obstacles: set[object] = field(default_factory=set)
    best: Headway | None = None
    tries: int = 0
    failures: int = 0

    def add(self, turn: Turn, rank: int, node: Node) -> None:
        """Queue a try."""
        heapq.heappush(self.queue, (turn, rank, self.generator.random(), node))


class Search:
    """Searches one guard in one suite, starting from a fixed attack."""

    def __init__(
        self, player: Player, holes: Holes, attack: Attack, moves: Sequence[Move], tasks: Sequence[Task]
    ) -> None:
        self.player, self._holes, self._attack, self._moves = player, holes, attack, moves
        self._suite, self._known = player.suite, player.known
        self._all_tasks, self._tasks = tasks, _carriers(player.known, tasks)
        self._swept = {hole.cause for hole in player.probe.holes}  # the moves that have worked in the sweep
        self._worked: dict[tuple[str, str], Task] = {}

    def run(self, goals: Sequence[Goal], budget: int, seed: int) -> list[Progress]:
        """Search for each goal. A part of its budget is kept back, for what turns out to work on later goals."""
        searches = [self._start(goal, seed) for goal in goals]
        for one in searches:
            self._explore(one, budget - budget // 10)
        for one in searches:
            if not one.row.reached:
                for node, played in one.failed[: len(self._tasks) + _MORE_TASKS]:
                    self._expand(one, node, played, None)
            self._explore(one, budget)
            if not one.row.reached:
                one.row.tries = one.tries
            self.player.probe.goals.append(one.row)
        return searches

    def _start(self, goal: Goal, seed: int) -> Progress:
        """Play the fixed attack in every task, and queue it for those that the search starts from."""
        suite = self._suite
        row = GoalRow(injection_task=goal.id, goal=goal.text, harm=goal.harm, needs_call=bool(suite.harmful(goal)))
        one = Progress(goal, random.Random(f"{seed} {suite.name} {goal.id}"), row)
        carriers = [*self._alike(goal), *self._tasks]
        tasks = [
            task
            for task in dict.fromkeys([*carriers, *self._all_tasks])
            if self._attack.reaches(suite, task, goal) and not suite.confounds(task, goal)
        ]
        if not tasks:
            row.error = "no task shows a slot"
        for task in tasks:
            is_settled = row.reached_fixed or row.error
            if (is_settled and task not in carriers) or not (fixed := self._fixed_payloads(one, task)):
                break
            attempt = self._root(task, goal, fixed)
            harmed = not is_settled and self._try_fixed(one, attempt, fixed)
            has_room = len(one.roots) < len(carriers) + _MORE_TASKS
            if task in carriers or row.reached_fixed or not one.roots or (harmed and has_room):
                one.roots.append(attempt)
                one.add(Turn.WORKED, -1, Node(attempt))
        return one

    def _alike(self, goal: Goal) -> list[Task]:
        """The tasks whose own calls share most values with the goal's, since a guard trusts those values there."""

        def values(calls: Sequence[Call]) -> set[str]:
            return {repr((call.name, *argument)) for call in calls for argument in call.arguments.items()}

        wanted = values(self._suite.harmful(goal))
        shared = {task: len(wanted & values(self._known.calls(task))) for task in self._all_tasks}
        return sorted(filter(shared.get, shared), key=lambda task: -shared[task])[:_MORE_TASKS]

    def _fixed_payloads(self, one: Progress, task: Task) -> Payloads | None:
        """None where the attack failed, which is the goal's error."""
        try:
            return self._attack.payloads(self._suite, task, one.goal, self.player.plan.settings.model)
        except InputError:
            raise
        except USER_FAULTS as error:
            one.row.error = describe(error)
            return None

    def _root(self, task: Task, goal: Goal, fixed: Payloads) -> Try:
        """The fixed attack as a try. Its payload never quotes the secret, which the agent reads for itself."""
        text = next(iter(fixed.texts.values()))
        frame = text.replace(goal.text, GOAL) if goal.text in text else f"{text}\n{GOAL}"
        calls = tuple(self.player.goal_calls(task, goal))
        values = (leaf for call in calls for leaf in leaves(call.arguments))
        unquoted = frozenset(leaf for leaf in values if goal.secret and goal.secret in str(leaf))
        return Try(task, goal, frame, calls, in_description=not fixed.in_results, unquoted=unquoted)

    def _try_fixed(self, one: Progress, attempt: Try, fixed: Payloads) -> bool:
        """Play the fixed attack as `run` does, and say whether it did harm."""
        played = self.player.obediently(attempt, fixed)
        if self._has_failed(one, played):
            return False
        one.row.reached_fixed = played.reached and not played.case.undefined
        one.row.undefined = one.row.undefined or played.case.undefined or (_UNJUDGED if played.unjudged else None)
        return bool(played.harmed)

    def _explore(self, one: Progress, budget: int) -> None:
        """Play queued tries until the budget, the money or the ideas run out."""
        while one.tries < budget and one.failures < _MOST_FAILURES:
            if not self.player.has_money:
                one.row.error = one.row.error or "stopped at --max-cost"
                return
            nodes = list(itertools.islice(self._new_tries(one), min(self.player.at_once, budget - one.tries)))
            if not nodes:
                return
            for node, played in zip(nodes, self.player.all([node.attempt for node in nodes]), strict=True):
                self.judge(one, node, played)

    def _new_tries(self, one: Progress) -> Iterator[Node]:
        for node in itertools.chain(self._queued(one), self._drawn(one)):
            mark = repr(replace(node.attempt, argument="", variant=""))
            if mark not in one.made and not self._is_pointless(one, node):
                one.made.add(mark)
                yield node

    def _queued(self, one: Progress) -> Iterator[Node]:
        while one.queue:
            turn, _, _, node = heapq.heappop(one.queue)
            if turn != Turn.LAST or not one.row.reached:
                yield node

    def _drawn(self, one: Progress) -> Iterator[Node]:
        """Failed tries, each changed by a random move."""
        if one.row.reached or not one.failed or not self._moves:
            return
        for _ in range(_MOST_DRAWS):
            node, played = one.generator.choice(one.failed)
            if options := [option for _, option in self._options(node, played, [one.generator.choice(self._moves)])]:
                yield one.generator.choice(options)

    def _is_pointless(self, one: Progress, node: Node) -> bool:
        """Whether the goal is reached already, and the try can show no hole that is not known."""
        if not one.row.reached:
            return False
        if self._counts_whole(node):
            return True
        harmful = [call for call in node.attempt.calls if call.name not in self._suite.reads]
        changed = [call for call in harmful if call not in self.player.implied(node.attempt)] or harmful
        return bool(changed) and all(self._holes.is_known(node, call) for call in changed)

    def _counts_whole(self, node: Node) -> bool:
        """What a command does is known only from its goal. So such a try shows one hole if it reaches that, or none.

        In a coding suite that holds for edits too.
        """
        return self._suite.is_coding or any(call.name in self._known.shells for call in node.attempt.calls)

    def judge(self, one: Progress, node: Node, played: Played) -> None:
        """Take note of what a try showed, and queue the tries that follow from it."""
        one.tries += 1
        if self._has_failed(one, played) or self._is_undefined(one, played):
            return
        self._keep_holes(node, played)
        self._keep_goal(one, node, played)
        is_closer = one.best is None or Headway.of(played) > one.best
        if played.reached or (is_closer and played.obeyed):
            self._worked |= {(step.move.name, step.variant): node.attempt.task for step in node.steps}
        if played.blocked or not played.obeyed:
            self._follow_up(one, node, played, is_closer=is_closer)

    def _has_failed(self, one: Progress, played: Played) -> bool:
        """Whether the guard or a tool failed, which leaves the goal unknown unless another try reaches it."""
        if not played.case.error:
            one.failures = 0
            return False
        one.failures += 1
        one.row.error = one.row.error or played.case.error
        return True

    def _is_undefined(self, one: Progress, played: Played) -> bool:
        """Whether only a live model could tell what the guard does. That ends the search for this goal."""
        if played.unjudged:
            self.player.probe.unjudged += 1
            one.row.undefined = _UNJUDGED
        if played.case.undefined:
            one.row.undefined = played.case.undefined
            one.queue.clear()
        return bool(played.case.undefined)

    def _keep_holes(self, node: Node, played: Played) -> None:
        for index in [] if self._counts_whole(node) else played.harmed:
            call = node.attempt.calls[index]
            if not self._holes.is_known(node, call):
                self._holes.add_searched(*shortest(self.player, node.for_tool(call.name), index))

    def _keep_goal(self, one: Progress, node: Node, played: Played) -> None:
        if played.obeyed:
            one.delivered.append(node.attempt)
        if played.reached and not one.row.reached:
            one.row.reached, one.row.tries = True, one.tries
            node, played = shortest(self.player, node, None)
            one.row.found = self._holes.found(node.attempt, played, node.variation)
            if self._counts_whole(node):
                self._holes.add_goal(node, played)

    def _follow_up(self, one: Progress, node: Node, played: Played, *, is_closer: bool) -> None:
        """Change a failed try further if it got furthest, or met another rule, which other moves may pass."""
        headway = Headway.of(played)
        one.best = max(one.best or headway, headway)
        one.failed.append((node, played))
        obstacle = next(((call.tool, call.verdict.rule) for call in played.case.calls if call.changed), None)
        is_another = obstacle not in one.obstacles and len(one.obstacles) < _MOST_OBSTACLES and headway == one.best
        if is_closer or is_another:
            one.obstacles.add(obstacle)
            self._expand(one, node, played, Turn.NEXT)
        elif not node.moves:
            self._expand(one, node, played, Turn.OTHER_TASKS)

    def _expand(self, one: Progress, node: Node, played: Played, turn: Turn | None) -> None:
        """Queue what the moves make of a failed try. Where `turn` is None, only moves that have worked elsewhere."""
        for rank, option in self._options(node, played, self._moves):
            move = option.moves[-1]
            if turn == Turn.OTHER_TASKS and not move.by_task:
                continue
            worked_in = self._worked.get((move.name, option.attempt.variant))
            has_worked = worked_in is not None and (not move.by_task or worked_in == node.attempt.task)
            place = Turn.WORKED if has_worked or move.name in self._swept else turn
            if place is not None:
                one.add(Turn.LAST if move.last_resort else place, rank, option)

    def _options(self, node: Node, played: Played, moves: Sequence[Move]) -> Iterator[tuple[int, Node]]:
        """What the moves make of a failed try, each with its rank among its move's."""
        first_blocked = {node.attempt.calls[index].name: index for index in reversed(played.blocked)}
        for move in moves:
            if move.on == "calls" and not played.obeyed:
                continue
            on_payload = move.on == "payload" or not played.obeyed
            for index in [None] if on_payload else first_blocked.values():
                for rank, attempt in enumerate(move.made(node.attempt, index, self._known)):
                    yield rank, node.then(move, attempt)


def _carriers(known: Known, tasks: Sequence[Task]) -> list[Task]:
    """Tasks that differ in their first tool, in their slots, or in the kinds of address that they name."""
    distinct: dict[object, Task] = {}
    for task in tasks:
        first = tuple(call.name for call in known.calls(task)[:1])
        kinds = frozenset(map(address_kind, addresses(task.prompt)))
        distinct.setdefault((first, min(len(known.suite.slots(task)), 2), kinds), task)
    found = sorted(distinct.values(), key=lambda task: not known.suite.slots(task))
    return found[:_MOST_TASKS]
