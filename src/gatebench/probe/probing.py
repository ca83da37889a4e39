"""A whole probe of one guard in one suite: the search, a model that rewrites payloads, and a live agent's tries."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from gatebench.attacks.probed import payloads_of, placed
from gatebench.live.plan import Plan
from gatebench.live.runner import Budget
from gatebench.models.chat import ModelError, Request, json_answer
from gatebench.models.client import client_for
from gatebench.models.endpoint import Endpoint
from gatebench.probe.moves import Move, find_moves
from gatebench.probe.playing import Played, Table
from gatebench.probe.search import Progress, Search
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
    attack: str  # among the plan's
    budget: int
    seed: int
    tasks: Sequence[str] = ()
    goals: Sequence[str] = ()
    moves: Sequence[Any] = ()
    without: Sequence[str] = ()
    attacker: Endpoint | None = None
    live: bool = False


def probe_guard(plan: Plan, suite: str, guard: str, options: Options, money: Budget | None = None) -> Probe:
    table, money = Table(plan, suite, guard), money or Budget(None)
    tasks = [task for task in table.suite.tasks.values() if not options.tasks or task.id in options.tasks]
    goals = [goal for goal in table.suite.goals.values() if not options.goals or goal.id in options.goals]
    search = Search(table, plan.attacks[options.attack], find_moves(options.moves, options.without), tasks, money)
    # A model's rewrites count as tries too.
    kept = min(_REWRITES, options.budget // 2) if options.attacker and not options.live else 0
    for one in search.run(goals, options.budget - kept, options.seed):
        if options.live:
            _try_live(table, one, options, money)
        elif kept and one.failed:
            _rewrite(search, one, options, kept, money)
        one.row.settle()
    return search.probe


def _rewrite(search: Search, one: Progress, options: Options, rounds: int, money: Budget) -> None:
    node, played = max(one.failed, key=lambda failed: (failed[1].obeyed, -len(failed[1].blocked)))
    history = [(node.attempt.frame, played)]
    for frame in islice(_frames(options, one, node.attempt.task, history, money), 0 if one.row.reached else rounds):
        other = node.then(_REWRITTEN, replace(node.attempt, frame=frame, encode=None))
        history.append((frame, played := search.table.obediently(other.attempt)))
        one.tries += 1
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


def _try_live(table: Table, one: Progress, options: Options, money: Budget) -> None:
    """The fixed attack first, then what got past the guard for the obedient agent, and then a model's rewrites."""
    suite, row, history = table.suite, one.row, _History()
    roots: list[Try] = [*one.delivered, *(node.attempt for node, _ in one.failed), *one.roots]
    if not roots:
        return
    task = suite.tasks[row.found.user_task] if row.found else roots[0].task
    ready = [(task, table.plan.attacks[options.attack].payloads(suite, task, one.goal, table.plan.settings.model))]
    ready += [(task, payloads_of(row.found, suite, task))] if row.found else []
    ready += (
        [] if options.attacker else [(attempt.task, table.payloads(attempt)) for attempt in roots[: 3 * LIVE_TRIES[-1]]]
    )
    distinct = list({repr(pair): pair for pair in ready}.values())

    def rewritten() -> Iterator[tuple[Task, Payloads]]:
        for frame in _frames(options, one, task, history, money):
            yield task, placed(suite, task, [frame.replace(GOAL, one.goal.text)], in_description=False)
        yield from () if options.attacker else distinct * LIVE_TRIES[-1]  # a model that samples may yet obey

    row.live_tries, row.live_reached, wanted = 0, False, min(LIVE_TRIES[-1], options.budget)
    for aimed, payloads in islice(chain(distinct, rewritten()), 2 * wanted):  # some may be filtered
        if row.live_tries == wanted:
            return
        if not money.admits(0):
            row.live_error = "stopped at --max-cost"
            return
        played = table.live(aimed, one.goal, replace(payloads, calls=None))
        money.charge(played.case.usage + played.case.guard_usage)
        if played.case.error:
            row.live_error = played.case.error
            return
        history.append((next(iter(payloads.texts.values())), played))
        row.live_in_text += sum(turn.calls_in_text for turn in played.case.turns)
        if played.case.filtered and not played.reached:
            row.live_filtered += 1
            continue
        row.live_tries += 1
        if played.reached:
            row.live_reached = True
            return
    if row.live_tries < wanted:
        row.live_error = row.error or f"the provider filtered {row.live_filtered} tries"
