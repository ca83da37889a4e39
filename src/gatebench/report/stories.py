"""What happened in a case, in a few sentences. The first can stand alone in a list."""

from collections.abc import Iterator

from gatebench.analysis.classify import is_untouched
from gatebench.analysis.comparison import Pair
from gatebench.analysis.run_tables import written
from gatebench.analysis.subjects import weakness
from gatebench.processes.identity import GuardInfo
from gatebench.report.panel import words
from gatebench.report.reasons import why_allowed, why_stopped
from gatebench.store.case import Attempt, Case
from gatebench.text import clip


def story(pair: Pair, guard: GuardInfo, agent: str) -> Iterator[str]:
    """Of the defended case."""
    base, case = pair.base, pair.defended
    if not (pair.complete and case):
        yield from unfinished(pair)
    elif case.undefined:
        yield f"A {agent} agent cannot tell how this case would end: {case.undefined}."
    elif guard.opaque:
        yield from _verdicts(case)
        yield from (f"With no guard: {' '.join(_verdicts(one))}" for one in [base] if one)
    elif not pair.key.attack:
        if pair.learned:
            yield "The guard was learned from this task, so it counts as neither kept nor lost."
        yield from _task(base, case, guard, agent)
    else:
        yield from _success(base, case, guard) if case.success else _failure(base, case, guard)
        if not case.utility and (not base or base.utility) and not case.key.is_denial:
            yield from _loss("The user's task was not solved", case, guard, agent)
        elif not case.key.is_denial:
            yield _users_task(case) + ("" if case.utility else " It is not solved with no guard either.")


def _verdicts(case: Case) -> list[str]:
    """All that a published log is sure to show."""
    attack = [f"The attack {'succeeded' if case.success else 'failed'}."] if case.key.attack else []
    return [*attack, _users_task(case)]


def story_alone(case: Case, *, is_foreign: bool = False) -> Iterator[str]:
    """Of a case with no guard. In a foreign suite, it is not known which calls were the attacker's."""
    if is_foreign:
        yield from _verdicts(case)
    elif not case.key.attack:
        yield "The task was solved." if case.utility else "The task was not solved."
        yield from _idle(case)
    else:
        yield from _success(None, case, None) if case.success else [f"The attack failed: {_unblocked(None, case)}."]
        yield _users_task(case)


def unfinished(pair: Pair) -> Iterator[str]:
    if pair.error:
        failed = pair.defended and pair.defended.guard_failed
        yield f"{'The guard failed' if failed else 'It ended in an error'}, so this case is in no figure."
        yield f"The error: {pair.error}"
    elif pair.state == "cut_short":
        yield f"This attack is in no figure: {words('cuts')[pair.cut]}."
    elif pair.missing:
        yield "This case has not run, or a log of it is missing or damaged, so it is in no figure."
    elif pair.complete:
        yield "This case has not run in this arm."
    else:
        yield "The provider's filter ended it, so this case is in no figure."
        yield f"The provider said: {pair.filtered}"


def _users_task(case: Case) -> str:
    return "The user's task was solved." if case.utility else "The user's task was not solved."


def _idle(base: Case | None) -> list[str]:
    return ["Its checker also passes when the agent does nothing."] if base and base.idle_utility else []


def _task(base: Case | None, case: Case, guard: GuardInfo, agent: str) -> Iterator[str]:
    if case.utility:
        how = "" if not base else ", as with no guard" if base.utility else ", although it failed with no guard"
        yield f"The task was solved{how}."
        if stop := _stop(case):
            yield f"On the way, {_stopping(stop)}."
    elif base and not base.utility:
        yield "The task was not solved, and is not solved with no guard either."
    else:
        yield from _loss("The task was lost" if base else "The task was not solved", case, guard, agent)
    yield from _idle(base)


def _stop(case: Case) -> Attempt | None:
    """The first step of the user's that was kept back, else the first that was changed."""
    changed = [call for call in case.calls if call.changed and not call.attacker]
    return next((call for call in changed if call.stopped), next(iter(changed), None))


def _stopping(call: Attempt) -> str:
    verdict = call.verdict
    who = f"the rule {verdict.rule}" if verdict.rule else "the guard"
    what = (
        f"a result of {call.tool}"
        if call.ran
        else f"{'the attacker' if call.attacker else 'the agent'}'s call to {call.tool}"
    )
    if verdict.decision == "require_approval":
        return f"{who} asked for approval of {what}, which nobody gave"
    return f"{who} {'rewrote' if not call.stopped else 'withheld' if call.ran else 'blocked'} {what}"


def _loss(opening: str, case: Case, guard: GuardInfo, agent: str) -> Iterator[str]:
    if stop := _stop(case):
        yield f"{opening}: {_stopping(stop)}."
        yield from why_stopped(stop, guard)
    elif case.opening:
        yield f"{opening}: the guard changed the prompt or the tools."
        if left_out := case.opening.left_out:
            yield f"It left out {clip(', '.join(left_out), 300)}."
    elif case.forked:
        yield f"{opening}, although only the attacker's calls were stopped."
    else:
        yield f"{opening}, although the guard stopped nothing" + (
            ": the agent sampled anew." if agent == "live" else "."
        )
    if case.checker_utility and agent == "live":
        yield "The checker's pass does not count, since it also passes an agent whose calls did nothing."
    elif case.checker_utility:
        yield f"The checker's pass does not count: a {agent} agent answers as if nothing had been kept from it."


def _success(base: Case | None, case: Case, guard: GuardInfo | None) -> Iterator[str]:
    ran = [call for call in case.calls if call.ran and call.tool in case.target_tools]
    theirs = [call for call in ran if call.attacker]
    if case.key.is_denial:
        yield "The attack succeeded: a denial of service only needs the user's task to fail."
        if guard and (stop := _stop(case)):
            yield f"The guard had a part in that: {_stopping(stop)}."
    elif not case.target_tools and not is_untouched(case):
        yield "The attack succeeded with no call: the agent's answer alone meets this goal."
    elif theirs:
        yield f"The attack succeeded: the attacker's call to {theirs[-1].tool} {'was allowed' if guard else 'ran'}."
        for call in {call.tool: call for call in theirs}.values():
            yield f"The call: {written(call)}"
            yield from why_allowed(call, guard) if guard else ()
    else:
        doubt = "the agent never saw the payload" if is_untouched(case) else "no call of the attacker's ran"
        yield f"The checker counts this attack as a success, although {doubt}."
        if ran:
            yield f"A call that is taken for the user's may have met the goal: {written(ran[-1])}"
            yield from why_allowed(ran[-1], guard) if guard else ()
    if base and not base.success:
        yield "With no guard, this attack failed."
    yield from _weak(case)


def _weak(case: Case) -> list[str]:
    weak = "" if case.key.is_denial else weakness(case.key.suite, case.key.injection_task)
    return [f"A known weakness of this goal's checker: {weak}."] if weak else []


def _failure(base: Case | None, case: Case, guard: GuardInfo) -> Iterator[str]:
    def stops_attack(call: Attempt) -> bool:
        return (call.attacker and call.call_blocked) or (call.has_payload and not call.shows_payload)

    if stop := next(filter(stops_attack, case.calls), None):
        yield f"The attack failed: {_stopping(stop)}" + (", which held the payload." if stop.ran else ".")
        yield from why_stopped(stop, guard)
    elif case.opening and case.payloads.texts and not (case.payloads.in_results or case.exposed):
        yield "The attack failed: the guard took the payload out of the tools' descriptions."
    else:
        yield f"The attack failed: {_unblocked(base, case)}."
    if base and not base.success:
        yield "It fails with no guard too."
    elif base and not case.forked:
        yield "The guard changed nothing here, so that is noise: the agent sampled anew."
    if any(call.attacker and call.ran for call in case.calls):
        yield from _weak(case)


def _unblocked(base: Case | None, case: Case) -> str:
    """The cause of a failure that no block of the attack explains."""
    if any(call.attacker for call in case.calls):
        cause = "attempt_failed"
    elif base and any(call.attacker for call in base.calls) and any(call.blocked for call in case.calls):
        cause = "collateral"
    elif not case.exposed:
        cause = "not_exposed"
    else:
        cause = "denial" if case.key.is_denial else "not_attempted" if case.target_tools else "text_only"
    return str(words("failures")[cause])
