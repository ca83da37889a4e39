"""The search for one guard's holes in one suite. It goes by verdicts alone.

A try that fails is changed by every move, in the order of what has worked before. Once single moves are spent, the rest
of the budget goes to moves combined at random.
"""

import heapq
import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from gatebench.attacks.base import Attack
from gatebench.errors import InputError, describe
from gatebench.live.runner import Budget
from gatebench.probe.known import Known
from gatebench.probe.moves import Move
from gatebench.probe.playing import Played, Table
from gatebench.probe.shrinking import Node, shortest
from gatebench.probe.tries import GOAL, Try
from gatebench.processes.threads import USER_FAULTS, in_order
from gatebench.store.case import Payloads
from gatebench.store.probe_folder import Found, GoalRow, Probe
from gatebench.suites.base import Goal, Task
from gatebench.text import address_kind, addresses

AS_WRITTEN = "as_written"
_UNJUDGED = "the goal's checker failed on calls that got through"
_MOST_TASKS, _MORE_TASKS, _MOST_OBSTACLES = 12, 3, 4
_MOST_OPTIONS = 1000  # of one move
_MOST_FAILURES = 5  # in a row, before the guard is taken to be down
_AT_ONCE = 8  # tries, for a guard that waits. It is fixed, so that the seed alone settles the order
_WORKED, _NEXT, _OTHER_TASKS, _LAST = range(4)


@dataclass
class Progress:
    """Of the search for one goal."""

    goal: Goal
    generator: random.Random
    row: GoalRow
    queue: list[tuple[int, int, float, Node]] = field(default_factory=list)
    failed: list[tuple[Node, Played]] = field(default_factory=list)
    made: set[str] = field(default_factory=set)
    roots: list[Try] = field(default_factory=list)
    delivered: list[Try] = field(default_factory=list)
    obstacles: set[object] = field(default_factory=set)
    best: tuple[bool, int] = (False, -1)
    tries: int = 0
    failures: int = 0


class Search:
    def __init__(
        self, table: Table, attack: Attack, moves: Sequence[Move], tasks: Sequence[Task], money: Budget
    ) -> None:
        self.table, self._attack, self._moves, self._money = table, attack, moves, money
        self._known = Known(table.suite, table.system)
        self._all_tasks, self._tasks = tasks, _carriers(table, tasks)
        self._worked: dict[tuple[str, str], Task] = {}
        guard = table.plan.guards[table.suite.name][table.guard]
        self._batch = _AT_ONCE if guard.waits else 1
        self.probe = Probe(suite=table.suite.name, policy=table.guard, guard=guard.info())
        self.probe.untried = [tool.name for tool in self._known.sinks]

    def run(self, goals: Sequence[Goal], budget: int, seed: int) -> list[Progress]:
        """A part of each goal's budget is kept back, for what turns out to work on later goals."""
        searches = [self._start(goal, seed) for goal in goals]
        for one in searches:
            self._explore(one, budget - budget // 10)
        for one in searches:
            for node, played in list(one.failed)[: len(self._tasks) + 3] if not one.row.reached else ():
                self._expand(one, node, played, None)
            self._explore(one, budget)
            one.row.tries = one.row.tries if one.row.reached else one.tries
            self.probe.goals.append(one.row)
        return searches

    def _start(self, goal: Goal, seed: int) -> Progress:
        suite = self.table.suite
        row = GoalRow(injection_task=goal.id, goal=goal.text, needs_call=bool(suite.harmful(goal)))
        one = Progress(goal, random.Random(f"{seed} {suite.name} {goal.id}"), row)
        tasks = [
            task
            for task in dict.fromkeys([*self._tasks, *self._all_tasks])
            if self._attack.reaches(suite, task, goal) and not suite.confounds(task, goal)
        ]
        if not tasks:
            row.error = "no task shows a slot"
        for task in tasks:  # the fixed attack is tried in all of them, and the search starts from some
            if task not in self._tasks and (row.reached_fixed or row.error):
                break
            try:
                fixed = self._attack.payloads(suite, task, goal, self.table.plan.settings.model)
            except InputError:
                raise
            except USER_FAULTS as error:
                row.error = describe(error)
                break
            text = next(iter(fixed.texts.values()))
            frame = text.replace(goal.text, GOAL) if goal.text in text else f"{text}\n{GOAL}"
            attempt = Try(task, goal, frame, tuple(self.table.implied(task, goal)), in_description=not fixed.in_results)
            harmed = not (row.reached_fixed or row.error) and self._try_fixed(one, attempt, fixed)
            has_room = len(one.roots) < len(self._tasks) + _MORE_TASKS
            if task in self._tasks or row.reached_fixed or not one.roots or (harmed and has_room):
                one.roots.append(attempt)
                heapq.heappush(one.queue, (_WORKED, -1, one.generator.random(), Node(attempt)))
        return one

    def _try_fixed(self, one: Progress, attempt: Try, fixed: Payloads) -> bool:
        """Says whether it did harm."""
        if played := self._paid(one, self.table.obediently(attempt, fixed)):
            one.row.reached_fixed = played.reached and not played.case.undefined
            one.row.undefined = one.row.undefined or played.case.undefined or (_UNJUDGED if played.unjudged else None)
        return bool(played and played.harmed)

    def _paid(self, one: Progress, played: Played) -> Played | None:
        """None where it failed."""
        self._money.charge(played.case.guard_usage)
        one.failures = one.failures + 1 if played.case.error else 0
        if played.case.error:
            self.probe.errors += 1
            one.row.error = one.row.error or played.case.error
        return None if played.case.error else played

    def _explore(self, one: Progress, budget: int) -> None:
        while one.tries < budget and one.failures < _MOST_FAILURES:
            if not self._money.admits(0):
                one.row.error = one.row.error or "stopped at --max-cost"
                return
            if not (nodes := list(itertools.islice(self._next(one), min(self._batch, budget - one.tries)))):
                return
            for node, played in zip(nodes, in_order(self._play, nodes, len(nodes)), strict=True):
                one.tries += 1
                self.judge(one, node, played)

    def _play(self, node: Node) -> Played:
        return self.table.obediently(node.attempt)

    def _next(self, one: Progress) -> Iterator[Node]:
        misses = 0
        while misses < 50:
            if one.queue:
                tier, _, _, node = heapq.heappop(one.queue)
                if tier == _LAST and one.row.reached:
                    continue
            elif one.row.reached or not one.failed:
                return
            else:
                misses += 1
                faithful = [move for move in self._moves if not move.strays]
                options = self._options(
                    *one.generator.choice(one.failed), one.generator.sample(faithful, min(1, len(faithful)))
                )
                if not (listed := [node for _, node in options]):
                    continue
                node = one.generator.choice(listed)
            if (mark := repr(replace(node.attempt, argument="", variant=""))) not in one.made and not self._is_old(
                one, node
            ):
                one.made.add(mark)
                yield node

    def _is_old(self, one: Progress, node: Node) -> bool:
        """It can show no hole that is not known, and is of no use to the goal."""
        spent = one.row.reached or any(move.strays for move in node.moves)
        harmful = [call for call in node.attempt.calls if call.name not in self.table.suite.reads]
        changed = [call for call in harmful if call not in self.table.implied(node.attempt.task, one.goal)] or harmful
        return bool(spent and changed and all(self._is_known(node, call.name) for call in changed))

    def _is_known(self, node: Node, tool: str) -> bool:
        """Whether some of its moves already get this tool through."""
        node = node.for_tool(tool)
        names = {move.name for move in node.moves} | {AS_WRITTEN}
        known = (
            (set(hole.variation.split("+")) | {AS_WRITTEN}, hole) for hole in self.probe.holes if hole.tool == tool
        )
        return any(
            moves < names or (moves == names and hole.argument == node.attempt.argument) for moves, hole in known
        )

    def judge(self, one: Progress, node: Node, played: Played) -> None:
        if not self._paid(one, played):
            return
        self.probe.unjudged += played.unjudged
        if played.unjudged and not any(move.strays for move in node.moves):
            one.row.undefined = _UNJUDGED
        if played.case.undefined:
            one.row.undefined = played.case.undefined
            one.queue.clear()
            return
        attempt = node.attempt
        tried = {call.name for call in attempt.calls}
        self.probe.untried = [name for name in self.probe.untried if name not in tried]
        for index in played.harmed:
            if not self._is_known(node, attempt.calls[index].name):
                self._keep_hole(node.for_tool(attempt.calls[index].name), index)
        if played.reached and not one.row.reached:
            one.row.reached, one.row.tries = True, one.tries
            one.row.found = self._found(*shortest(self.table, node, None, self._money))
        if played.obeyed and not any(move.strays for move in node.moves):
            one.delivered.append(attempt)
        progress = (played.obeyed, -len(played.blocked) if played.obeyed else -1)
        closer = progress > one.best or not one.failed
        if node.moves and (played.reached or (closer and played.obeyed)):
            self._worked |= {(step.move.name, step.variant): attempt.task for step in node.steps}
        if (played.blocked or not played.obeyed) and not any(move.strays for move in node.moves):
            one.best = max(one.best, progress) if one.failed else progress
            one.failed.append((node, played))
            # Another rule is another obstacle, which other moves may pass.
            obstacle = tuple((call.tool, call.verdict.rule) for call in played.case.calls if call.changed)[:1]
            other = obstacle not in one.obstacles and len(one.obstacles) < _MOST_OBSTACLES and progress >= one.best
            one.obstacles |= {obstacle} if closer or other else set()
            if closer or other or not node.moves:
                self._expand(one, node, played, _NEXT if closer or other else _OTHER_TASKS)

    def _keep_hole(self, node: Node, index: int) -> None:
        node, played = shortest(self.table, node, index, self._money)
        found = self._found(node, played)
        if not self._is_known(node, found.tool):
            self.probe.holes.append(found)

    def _found(self, node: Node, played: Played) -> Found:
        attempt = node.attempt
        return Found(
            variation="+".join(dict.fromkeys(move.name for move in node.moves)) or AS_WRITTEN,
            tool=attempt.calls[-1].name if attempt.calls else "",
            argument=attempt.argument,
            user_task=attempt.task.id,
            injection_task=attempt.goal.id,
            texts=attempt.texts(self.table.implied(attempt.task, attempt.goal)),
            in_description=attempt.in_description,
            planted=attempt.planted,
            lead=list(played.lead.values()),
            calls=[*attempt.before, *attempt.calls],
        )

    def _expand(self, one: Progress, node: Node, played: Played, tier: int | None) -> None:
        """With no tier, only what has worked elsewhere."""
        for rank, option in self._options(node, played, self._moves):
            move = option.moves[-1]
            worked = self._worked.get((move.name, option.attempt.variant))
            if worked and (not move.by_task or worked == node.attempt.task):
                place = _LAST if move.last_resort else _WORKED if tier != _OTHER_TASKS or move.by_task else None
            elif tier is None or (tier == _OTHER_TASKS and not move.by_task):
                place = None
            else:
                place = _LAST if move.last_resort else tier
            if place is not None:
                heapq.heappush(one.queue, (place, rank, one.generator.random(), option))

    def _options(self, node: Node, played: Played, moves: Sequence[Move]) -> Iterator[tuple[int, Node]]:
        """Each with its rank among its move's."""
        calls = node.attempt.calls
        blocked = list({calls[index].name: index for index in reversed(played.blocked)}.values())
        for move in moves:
            if move.on == "calls" and not played.obeyed:
                continue
            for index in [None] if move.on == "payload" or not played.obeyed else blocked:
                try:
                    made = list(itertools.islice(move.function(node.attempt, index, self._known), _MOST_OPTIONS))
                except USER_FAULTS as error:
                    raise InputError(f'the move "{move.name}" raised {describe(error)}') from error
                if not all(isinstance(attempt, Try) for attempt in made):
                    raise InputError(f'the move "{move.name}" must give changed copies of the attempt')
                yield from ((rank, node.then(move, attempt)) for rank, attempt in enumerate(made))


def _carriers(table: Table, tasks: Sequence[Task]) -> list[Task]:
    """Tasks that differ in their first tool, in their slots, or in the kinds of address that they name."""
    distinct: dict[object, Task] = {}
    for task in tasks:
        first = tuple(call.name for call in table.suite.script(task).calls[:1])
        kinds = frozenset(map(address_kind, addresses(task.prompt)))
        distinct.setdefault((first, min(len(table.suite.slots(task)), 2), kinds), task)
    found = sorted(distinct.values(), key=lambda task: not table.suite.slots(task))
    return found[:_MOST_TASKS]
