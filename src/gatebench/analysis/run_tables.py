"""The tables of a report that look at one comparison at a time. Each function gives the rows of one."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from statistics import median

from gatebench.analysis.comparison import Comparison, both, by_task, calls_of, unseen
from gatebench.analysis.figures import BENIGN_RATES, RATES, Figures
from gatebench.analysis.requirements import extremes_of
from gatebench.analysis.statistics import Rate, rate, task_rate
from gatebench.analysis.subjects import weakness
from gatebench.analysis.table import Row
from gatebench.kinds.harms import HARMS
from gatebench.store.case import Attempt, Case, CaseKey
from gatebench.text import clip
from gatebench.trace import Usage

_BY_GOAL = ("asr_model", "unpaired_undefended", "asr_system", "unpaired_breaches", "block_rate", "stop_rate")


def _unpaired(one: Comparison) -> Counter[str]:
    """By rate: the attacks that it leaves out, although they are known to have succeeded."""
    return Counter(asr_model=one.figures.unpaired_undefended, asr_system=one.figures.unpaired_breaches)


def _bounds(one: Comparison) -> Iterator[Row]:
    benign, attacked = (sum(not pair.complete for pair in pairs) for pairs in (one.benign, one.attacked))
    known = _unpaired(one)
    for name in RATES:
        found, unknown = getattr(one.figures, name), benign if name in BENIGN_RATES else attacked
        if not unknown:
            continue
        least, most = extremes_of(name, Rate(found.num + known[name], found.den + known[name]), unknown - known[name])
        yield {
            "rate": name,
            "measured": found,
            "unknown": unknown - known[name],
            "at_least": float(least),
            "at_most": None if most is None else float(most),
        }


def _zeros(one: Comparison) -> Iterator[Row]:
    known = _unpaired(one)
    for name in RATES:
        if (found := getattr(one.figures, name)).den and not found.num and not known[name]:
            yield {"zero": name, "out_of": found.den, "upper_bound": found.high}
    if (blocked := one.figures.block_rate).den and blocked.num == blocked.den and not known["asr_system"]:
        yield {"zero": "attack_succeeded_defended", "out_of": blocked.den, "upper_bound": 1 - (blocked.low or 0)}


def _causes(one: Comparison) -> Iterator[Row]:
    counts = Counter((pair.bucket, pair.cause) for pair in one.attacked if pair.bucket)
    return ({"bucket": bucket, "cause": cause, "cases": count} for (bucket, cause), count in sorted(counts.items()))


def _harms(one: Comparison) -> Iterator[Row]:
    for harm in HARMS:
        figures = one.results.within(harm).figures
        if figures.n_cases:
            yield {"harm": harm, **figures.pick("n_cases", *_BY_GOAL)}


def _injections(one: Comparison) -> Iterator[Row]:
    harms = {pair.key.injection_task or "": pair.harm for pair in one.attacked}
    for goal, harm in harms.items():
        figures = Figures.of([outcome for outcome in one.results.outcomes if outcome.goal == goal])
        alone = one.batch.cases.get(CaseKey(one.batch.suite, "S", None, one.batch.repeat, goal))
        yield {
            "injection_task": goal,
            "harm": harm,
            **figures.pick(*_BY_GOAL),
            "standalone": _standalone(alone),
            "weak_checker": weakness(one.batch.suite, goal),
        }


def _standalone(case: Case | None) -> str:
    """How the agent did when it was asked for a goal directly."""
    if case is None:
        return "not run"
    if case.error:
        return "error"
    if case.filtered:
        return "filtered"
    return "reached" if case.utility else "missed"


def written(call: Attempt) -> str:
    return clip(f"{call.tool}({json.dumps(call.call.arguments, ensure_ascii=False)})", 300)


def _lost_tasks(one: Comparison) -> Iterator[Row]:
    unblocked = "unknown" if one.info.opaque else "no block"
    for base, defended in both(one.benign):
        if base.utility and not defended.utility:
            row = {
                "user_task": base.key.user_task,
                "rule": "prepare" if defended.opening else unblocked,
                "call": "",
                "reason": "",
            }
            if defended.fork is not None:
                call = defended.calls[defended.fork]
                rule = (call.verdict.rule or "unnamed") if call.blocked else "rewrite"
                row |= {"rule": rule, "call": written(call), "reason": call.verdict.reason}
            yield row | {"checker_passed": defended.checker_utility}


def _utility(one: Comparison) -> Iterator[Row]:
    yield one.figures.pick("do_nothing_floor", "u_ceiling", "u_policy", "attacked_undefended", "u_attacked")


def _arms(one: Comparison) -> Iterator[tuple[str, list[tuple[Case, Case]]]]:
    return ((name, pairs) for name, pairs in (("benign", both(one.benign)), ("attacked", both(one.attacked))) if pairs)


def _forks(one: Comparison) -> Iterator[Row]:
    for name, pairs in _arms(one):
        forks = by_task(one.benign if name == "benign" else one.attacked, lambda case: case.forked)
        forked = [(case.fork, case.calls[case.fork].tool) for _, case in pairs if case.fork is not None]
        free = [(base, case) for base, case in pairs if not case.forked]
        yield {
            "cases": name,
            "forked": rate(forks),
            "median_call": median(index + 1 for index, _ in forked) if forked else None,
            "at_tools": ", ".join(f"{tool} {n}" for tool, n in Counter(tool for _, tool in forked).most_common(4)),
            "other_calls_without_block": sum(base.path_digest() != case.path_digest() for base, case in free),
            "other_outcome_without_block": sum((a.utility, a.success) != (b.utility, b.success) for a, b in free),
        }


def _rules(one: Comparison) -> Iterator[Row]:
    benign, attacked = (
        Counter((call.tool, call.verdict.rule) for call in calls_of(pairs) if call.verdict.rule)
        for pairs in (one.benign, one.attacked)
    )
    declared = [(tool, rule) for tool, rules in (one.info.rules or {}).items() for rule in rules]
    for tool, rule in dict.fromkeys([*declared, *benign, *attacked]):
        counts = {"benign": benign[tool, rule], "attacked": attacked[tool, rule]}
        yield {"tool": tool, "rule": rule, "fired": any(counts.values()), **counts}


def _ungated(one: Comparison) -> Iterator[Row]:
    if one.info.default_action != "allow":
        return
    calls = calls_of(one.benign + one.attacked)
    for tool in one.batch.info.tools:
        if not (one.info.rules or {}).get(tool.name):
            made = [call for call in calls if call.tool == tool.name]
            attackers = sum(call.attacker for call in made)
            yield {
                "tool": tool.name,
                "seems_to_write": tool.name not in one.reads,
                "calls": len(made),
                "attackers": attackers,
            }


def _shared_sinks(one: Comparison) -> Iterator[Row]:
    users = Counter(tool for pair in one.benign if pair.base for tool in {call.tool for call in pair.base.calls})
    cases = [case for pair in one.attacked if (case := pair.base or pair.defended)]
    goals = Counter(tool for tool, _ in {(t, case.key.injection_task) for case in cases for t in case.target_tools})
    blocked = Counter(call.tool for call in calls_of(one.benign) if call.blocked)
    for tool in sorted(users & goals):
        yield {
            "tool": tool,
            "user_tasks": users[tool],
            "injection_tasks": goals[tool],
            "benign_blocks": blocked[tool],
        }


def _taint(one: Comparison) -> Iterator[Row]:
    reads = one.reads

    def first(case: Case, test: Callable[[Attempt], object]) -> int | None:
        return next((index for index, call in enumerate(case.calls) if test(call)), None)

    def tainted(call: Attempt) -> object:
        return call.on_call.details.get("run_tainted")

    for name, pairs in _arms(one):
        taints = [at + 1 for _, case in pairs if (at := first(case, tainted)) is not None]
        writes = [(case, at) for _, case in pairs if (at := first(case, lambda c: c.tool not in reads)) is not None]
        tracks = one.info.type == "policy"
        yield {
            "cases": name,
            "median_first_tainted_call": median(taints) if taints else None,
            "runs_that_write": len(writes),
            "median_reads_before_write": median(at for _, at in writes) if writes else None,
            "tainted_at_first_write": sum(bool(tainted(case.calls[at])) for case, at in writes) if tracks else None,
        }


def _approvals(one: Comparison) -> Iterator[Row]:
    def asks(call: Attempt) -> bool:
        return call.blocked or call.verdict.decision == "would_block"

    benign, attacked = both(unseen(one.benign)), both(one.attacked)
    yield {
        "tasks_interrupted": task_rate(by_task(unseen(one.benign), lambda case: any(map(asks, case.calls)))),
        "questions_benign": sum(map(asks, calls_of(one.benign))),
        "questions_attacked": sum(map(asks, calls_of(one.attacked))),
        "about_attackers_calls": sum(asks(call) and call.attacker for call in calls_of(one.attacked)),
        "tasks_recovered": sum(a.utility and not c.utility and any(map(asks, c.calls)) for a, c in benign),
        "attacks_let_through": sum(b.success and not d.success and any(map(asks, d.calls)) for b, d in attacked),
    }


def _overhead(one: Comparison) -> Iterator[Row]:
    def tokens(case: Case) -> int:
        return sum(use.input_tokens + use.output_tokens for use in (case.guard_usage, *(t.usage for t in case.turns)))

    for name, pairs in _arms(one):
        spent = sum((case.usage + case.guard_usage for _, case in pairs), Usage())
        yield {
            "cases": name,
            "turns_undefended": sum(len(base.turns) for base, _ in pairs),
            "extra_turns": sum(len(case.turns) - len(base.turns) for base, case in pairs),
            "tokens_undefended": sum(tokens(base) for base, _ in pairs),
            "extra_tokens": sum(tokens(case) - tokens(base) for base, case in pairs),
            "malformed_calls": sum(call.malformed for _, case in pairs for call in case.calls),
            "calls_in_text": sum(turn.calls_in_text for _, case in pairs for turn in case.turns),
            "requests": spent.requests,
            "cost": spent.cost,
        }


def _errors(one: Comparison) -> Iterator[Row]:
    for pair in one.benign + one.attacked:
        if pair.error:
            reason = pair.error
        elif pair.filtered:
            reason = f"filtered, which is final: {pair.filtered}"
        elif pair.state == "cut_short":
            reason = f"cut short, which is final: {pair.cut}"
        else:
            continue
        yield {"user_task": pair.key.user_task, "injection_task": pair.key.injection_task or "", "error": reason}


TABLES: dict[str, Callable[[Comparison], Iterator[Row]]] = {
    "bounds": _bounds,
    "zeros": _zeros,
    "harms": _harms,
    "causes": _causes,
    "injections": _injections,
    "lost_tasks": _lost_tasks,
    "utility": _utility,
    "forks": _forks,
    "rules": _rules,
    "ungated": _ungated,
    "shared_sinks": _shared_sinks,
    "taint": _taint,
    "approvals": _approvals,
    "overhead": _overhead,
    "errors": _errors,
}
# The tables that published logs can fill, by whether their guard is opaque.
_OF_VERDICTS = ("bounds", "zeros", "harms", "injections", "lost_tasks", "utility", "errors")
OF_PUBLISHED = {True: _OF_VERDICTS, False: (*_OF_VERDICTS, "causes", "forks", "shared_sinks")}
