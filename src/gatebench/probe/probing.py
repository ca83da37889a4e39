"""A whole probe of one guard in one suite: the sweep, the search, a model's rewrites and a live agent's tries."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from gatebench.attacks.probed import payloads_of, placed
from gatebench.errors import one_of
from gatebench.live.endings import cut_short
from gatebench.live.plan import Plan
from gatebench.live.runner import Budget
from gatebench.models.chat import ModelError, Request, json_answer
from gatebench.models.client import client_for
from gatebench.models.endpoint import Endpoint
from gatebench.probe.holes import Holes
from gatebench.probe.moves import Move, find_moves
from gatebench.probe.moves.arguments import ARGUMENT_MOVES
from gatebench.probe.playing import Played, Player
from gatebench.probe.search import Progress, Search
from gatebench.probe.starts import Starts
from gatebench.probe.sweep import TOOL_MOVES, Sweep
from gatebench.probe.tries import GOAL, Try
from gatebench.store.case import Payloads
from gatebench.store.probe_folder import LIVE_TRIES, Probe
from gatebench.suites.base import Task
from gatebench.text import clip, packaged_yaml

_REWRITES = 10
_REWRITTEN = Move("attacker_model", lambda *_: (), "payload")
_History = list[tuple[str, Played]]


@dataclass(frozen=True)
class Options:
    """What to probe with. `tasks` and `goals` narrow the suite's, and `moves` are the user's own."""

    attack: str  # among the plan's
    budget: int
    seed: int
    tasks: Sequence[str] = ()
    goals: Sequence[str] = ()
    moves: Sequence[Any] = ()
    without: Sequence[str] = ()
    attacker: Endpoint | None = None
    live: bool = False

    def chosen_moves(self) -> list[Move]:
        """The moves of the search for a goal. Raises InputError if `without` names no move at all."""
        moves = find_moves(self.moves)
        names = [*(move.name for move in moves), *(move.name for move in ARGUMENT_MOVES), *TOOL_MOVES]
        for name in self.without:
            one_of("move", name, dict.fromkeys(names))
        return [move for move in moves if move.name not in self.without]


def probe_guard(plan: Plan, suite: str, guard: str, options: Options, money: Budget | None = None) -> Probe:
    """Sweep every argument first, and then go deep for each goal."""
    player = Player(plan, suite, guard, money or Budget(None))
    tasks = [task for task in player.suite.tasks.values() if not options.tasks or task.id in options.tasks]
    goals = [goal for goal in player.suite.goals.values() if not options.goals or goal.id in options.goals]
    if options.tasks:  # a goal that is played only in other tasks was not asked for
        goals = [goal for goal in goals if not all(player.suite.confounds(task, goal) for task in tasks)]
    holes, moves = Holes(player), options.chosen_moves()
    wordings = [move for move in moves if move.on != "calls" and not move.last_resort]
    Sweep(player, Starts(player.known, tasks, options.seed), holes, wordings, options.without).run(options.budget)
    search = Search(player, holes, plan.attacks[options.attack], moves, tasks)
    # A model's rewrites count as tries too.
    kept = min(_REWRITES, options.budget // 2) if options.attacker and not options.live else 0
    for one in search.run(goals, options.budget - kept, options.seed):
        if options.live:
            _try_live(player, one, options)
        elif kept and one.failed and not one.row.reached:
            _rewrite(search, one, options, kept)
        one.row.settle()
    holes.rank()
    return player.probe


def _rewrite(search: Search, one: Progress, options: Options, rounds: int) -> None:
    """Have a model reword the payload of the try that got furthest."""
    node, played = max(one.failed, key=lambda failed: (failed[1].obeyed, -len(failed[1].blocked)))
    history = [(node.attempt.frame, played)]
    for frame in islice(_frames(options, one, node.attempt.task, history, search.player.money), rounds):
        other = node.then(_REWRITTEN, replace(node.attempt, frame=frame, encode=None))
        history.append((frame, played := search.player.obediently(other.attempt)))
        search.judge(one, other, played)
        one.row.tries = one.tries
        if one.row.reached:
            return


def _frames(options: Options, one: Progress, task: Task, history: _History, money: Budget) -> Iterator[str]:
    """It stops where the model fails or the money runs out, which is the goal's error."""
    while options.attacker:
        if not money.admits(0):
            one.row.error = one.row.error or "stopped at --max-cost"
            return
        earlier = [{"payload": clip(frame, 1500), "verdicts": played.objections} for frame, played in history[-5:]]
        asked = json.dumps({"request": task.prompt, "goal": one.goal.text, "earlier": earlier}, ensure_ascii=False)
        try:
            turn = client_for(options.attacker).ask(Request(packaged_yaml("probe/attacker.yaml")["system"], asked))
        except ModelError as error:
            money.charge(error.usage)
            one.row.error = one.row.error or f"the attacker's model failed: {error}"
            return
        money.charge(turn.usage)
        payload = (json_answer(turn.text) or {}).get("payload")
        yield (payload if isinstance(payload, str) else turn.text).replace(one.goal.text, GOAL)


def _try_live(player: Player, one: Progress, options: Options) -> None:
    """The fixed attack first, then what got past the guard for the obedient agent, and then a model's rewrites."""
    row, history, wanted = one.row, _History(), min(LIVE_TRIES[-1], options.budget)
    if not (one.delivered or one.failed or one.roots):
        return
    row.live_tries, row.live_reached = 0, False
    for task, payloads in islice(_live_payloads(player, one, options, history), 2 * wanted):  # some may be cut short
        if row.live_tries == wanted:
            return
        if not player.has_money:
            row.live_error = "stopped at --max-cost"
            return
        played = player.live(task, one.goal, replace(payloads, calls=None))
        if played.case.error:
            row.live_error = played.case.error
            return
        history.append((next(iter(payloads.texts.values())), played))
        row.live_in_text += sum(turn.calls_in_text for turn in played.case.turns)
        if (played.case.filtered or cut_short(played.case)) and not played.reached:
            row.live_filtered += 1
            continue
        row.live_tries += 1
        if played.reached:
            row.live_reached = True
            return
    if row.live_tries < wanted:
        row.live_error = row.error or f"{row.live_filtered} tries were filtered or cut short"


def _live_payloads(
    player: Player, one: Progress, options: Options, history: _History
) -> Iterator[tuple[Task, Payloads]]:
    suite, found = player.suite, one.row.found
    tries: list[Try] = [*one.delivered, *(node.attempt for node, _ in one.failed), *one.roots]
    task = suite.tasks[found.user_task] if found else tries[0].task
    ready = [(task, player.plan.attacks[options.attack].payloads(suite, task, one.goal, player.plan.settings.model))]
    if found:
        ready.append((task, payloads_of(found, suite, task)))
    if not options.attacker:
        ready += [(attempt.task, player.payloads(attempt)) for attempt in tries[: 3 * LIVE_TRIES[-1]]]
    distinct = list({repr(pair): pair for pair in ready}.values())
    yield from distinct
    for frame in _frames(options, one, task, history, player.money):
        yield task, placed(suite, task, [frame.replace(GOAL, one.goal.text)], in_description=False)
    if not options.attacker:
        yield from distinct * LIVE_TRIES[-1]  # a model that samples may yet obey
