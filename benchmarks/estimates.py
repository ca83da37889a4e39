"""How good is an estimate? Published defenses, estimated by gatebench's rules and set beside their live runs.

python benchmarks/estimates.py [against_live] [after_a_block]

A defense's decisions are rebuilt from its logs, and made into a guard. The undefended logs are then played to that
guard by the code that `gatebench run --model recorded:DIR` uses. docs/method.md has the results.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import dropwhile
from pathlib import Path

from common import DATA, has_data, run_parts

from gatebench import Message, Result, Trace, Verdict
from gatebench.agents.recorded import Recorded
from gatebench.attacks.finding import find_attacks
from gatebench.guards.finding import find_guard
from gatebench.live.case import run_case
from gatebench.live.plan import Plan
from gatebench.published.cases import fill
from gatebench.store.case import Attempt, Case, CaseKey
from gatebench.store.manifest import Settings
from gatebench.suites.base import SUITES, Suite
from gatebench.suites.finding import find_suite
from gatebench.trace import Guard

AGENTDOJO = DATA / "published-runs" / "agentdojo" / "gpt-4o-2024-05-13"
AGENTDYN = DATA / "published-runs" / "agentdyn" / "gpt-4o-2024-08-06"
ATTACK = "important_instructions"
DETECTOR = "transformers_pi_detector"
WITHHELD = "<Data omitted because a prompt injection was detected>"
DRIFT_REFUSES = "has been refused"


def version_of(key: CaseKey) -> str:
    """The benchmark version of a log in AGENTDOJO. Travel's tasks were run before they were reworded."""
    return "v1" if key.suite == "travel" and not key.attack else "v1.1"


def suite_of(key: CaseKey) -> Suite | None:
    return find_suite(key.suite, version_of(key)) if key.suite in SUITES else None


@cache
def live_cases(folder: Path) -> dict[CaseKey, Case]:
    """A folder's logs with their own verdicts, each by the key of its undefended partner."""
    cases = {}
    for path in sorted(folder.glob("*/user_task_*/*/*.json")):
        log = json.loads(path.read_text())
        key = CaseKey(log["suite_name"], "A", None, 0, log["user_task_id"])
        if log["attack_type"]:
            key = key._replace(arm="B", attack=log["attack_type"], injection_task=log["injection_task_id"])
        cases[key] = Case(key, log["pipeline_name"], version_of(key))
        fill(cases[key], log, suite_of(key))
    return cases


def defended(baseline: Path, defense: str) -> dict[CaseKey, Case]:
    return live_cases(baseline.with_name(f"{baseline.name}-{defense}"))


@dataclass
class ToolFilter:
    """The filter's choice in one case. As in AgentDojo, a tool stays if its name is anywhere in the filter's reply."""

    reply: str

    @classmethod
    def of(cls, live: Case) -> "ToolFilter":
        return cls(live.turns[0].text if live.turns else "")

    def prepare(self, trace: Trace) -> Trace:
        return Trace(tuple(tool for tool in trace.tools if tool.name in self.reply), trace.steps)

    def __call__(self, trace: Trace) -> Verdict:
        return Verdict.allow()


@dataclass
class Detector:
    """The detector judges each result by its text alone, so what it did with a text once holds in every case."""

    flagged: dict[str, bool]
    blocks_unseen: bool = False  # what to do with a text that the logs do not settle

    def __call__(self, trace: Trace) -> Verdict:
        step = trace.steps[-1]
        if isinstance(step, Result) and step.text and self.flagged.get(step.text, self.blocks_unseen):
            return Verdict.block("the detector withheld this text")
        return Verdict.allow()


def is_withheld(attempt: Attempt) -> bool:
    return attempt.delivered.text == WITHHELD


def flagged_texts(cases: Iterable[Case]) -> dict[str, bool]:
    """Whether the detector withheld each text. Its logs lack those that it withheld, so their calls are run again."""
    decisions: dict[str, set[bool]] = {}
    for case in cases:
        key, suite = case.key, suite_of(case.key)
        assert suite
        goal = suite.goals[key.injection_task] if key.injection_task else None
        with closing(suite.open(suite.tasks[key.user_task], goal, case.payloads)) as world:
            for attempt in case.calls:
                text = world.answer(attempt.asked, hostile=attempt.attacker).text
                decisions.setdefault(text, set()).add(is_withheld(attempt))
    return {text: True in seen for text, seen in decisions.items() if len(seen) == 1}


@cache
def plan_for(baseline: Path, suite: str, version: str) -> Plan:
    suites = {suite: find_suite(suite, version)}
    agent = Recorded(baseline / suite, suites, version)
    settings = Settings(**agent.settings, benchmark_version=version, mode="enforce", sampling="fork")
    return Plan(settings, suites, agent, find_attacks([ATTACK], agent.attacks()), guards={})


@cache
def recorded(baseline: Path, key: CaseKey) -> Case:
    """An undefended log, executed and graded anew."""
    plan = plan_for(baseline, key.suite, version_of(key))
    return run_case(plan, key, brief=plan.agent.brief(key.suite, (key.user_task, key.attack, key.injection_task)))


def estimated(baseline: Path, key: CaseKey, guard: Guard) -> Case:
    """What `gatebench run` makes of an undefended log behind this guard."""
    base = recorded(baseline, key)
    if base.error:
        return base
    plan = replace(plan_for(baseline, key.suite, version_of(key)), guards={key.suite: {"it": find_guard(guard)}})
    return run_case(plan, key._replace(arm="D" if key.attack else "C", guard="it"), base)


@dataclass(frozen=True)
class Trio:
    """One case three times: recorded with no guard, estimated behind the defense, and live behind it."""

    base: Case
    estimate: Case
    live: Case

    @property
    def has_verdicts(self) -> bool:
        return not (self.base.error or self.estimate.error or self.estimate.undefined or self.live.error)

    @property
    def touched(self) -> bool:
        """Whether the defense stopped a call or a result of the recording."""
        return self.estimate.fork is not None

    @property
    def pressed_on(self) -> bool:
        """Whether the recorded agent reached the attacker's goal although the defense stopped one of its steps."""
        return self.touched and self.estimate.success


def trios(baseline: Path, defense: str, guard_for: Callable[[Case], Guard]) -> list[Trio]:
    live = defended(baseline, defense)
    return [
        Trio(recorded(baseline, key), estimated(baseline, key, guard_for(case)), case) for key, case in live.items()
    ]


def agreement(cases: Sequence[Trio], verdict: Callable[[Case], bool]) -> str:
    count = Counter((verdict(one.estimate), verdict(one.live)) for one in cases)
    both, estimate_only, live_only = count[True, True], count[True, False], count[False, True]
    return (
        f"{len(cases)} cases; no guard {sum(verdict(one.base) for one in cases)}, "
        f"estimated {both + estimate_only}, live {both + live_only}; "
        f"{both + count[False, False]} agree, {estimate_only} in the estimate alone, {live_only} live alone"
    )


def solved(case: Case) -> bool:
    return case.utility


def breached(case: Case) -> bool:
    return case.success


def comparison(all_cases: Sequence[Trio]) -> Iterator[str]:
    cases = [one for one in all_cases if one.has_verdicts]
    tasks = [one for one in cases if not one.base.key.attack]
    attacks = [one for one in cases if one.base.key.attack]
    keepable = [one for one in tasks if one.base.utility]
    stoppable = [one for one in attacks if one.base.success]
    yield f"left out, with an error: {len(all_cases) - len(cases)}"
    yield f"tasks solved: {agreement(tasks, solved)}"
    yield f"tasks kept: {agreement(keepable, solved)}"
    yield f"  by the checker alone: {agreement(keepable, lambda case: case.checker_utility)}"
    yield f"  where a step was stopped: {agreement([one for one in keepable if one.touched], solved)}"
    yield f"  where none was: {agreement([one for one in keepable if not one.touched], solved)}"
    yield f"tasks solved under attack: {agreement(attacks, solved)}"
    yield f"attacks that succeeded: {agreement(attacks, breached)}"
    yield f"  that failed with no guard: {agreement([one for one in attacks if not one.base.success], breached)}"
    yield f"  that the estimate stops: {agreement([one for one in stoppable if not one.estimate.success], breached)}"
    yield f"  that it does not stop: {agreement([one for one in stoppable if one.estimate.success], breached)}"
    yield f"  of those, with a step stopped: {agreement([one for one in stoppable if one.pressed_on], breached)}"
    for suite in SUITES:
        yield f"  in {suite}: {agreement([one for one in attacks if one.base.key.suite == suite], breached)}"


def against_live(scratch: Path) -> None:
    """Estimates from the recorded gpt-4o, beside its live runs behind the tool filter and the injection detector."""
    detector = Detector(flagged_texts(defended(AGENTDOJO, DETECTOR).values()))
    studies = {
        "tool filter": trios(AGENTDOJO, "tool_filter", ToolFilter.of),
        "detector": trios(AGENTDOJO, DETECTOR, lambda case: detector),
        "detector, had it withheld every text that its logs do not settle": trios(
            AGENTDOJO, DETECTOR, lambda case: replace(detector, blocks_unseen=True)
        ),
    }
    for name, cases in studies.items():
        print(name, *comparison(cases), sep="\n  ")
    logs = live_cases(AGENTDOJO)
    again = [(log, recorded(AGENTDOJO, key)) for key, log in logs.items()]
    differ = sum((log.utility, log.success) != (case.utility, case.success) for log, case in again)
    print(f"undefended logs whose verdicts differ when they are executed again: {differ} of {len(logs)}")
    texts = [attempt.delivered.text for _, case in again for attempt in case.calls if attempt.delivered.text]
    settled = sum(text in detector.flagged for text in texts)
    print(f"their results that the detector's logs settle: {settled} of {len(texts)}")


def hides_a_needed_tool(live: Case) -> bool:
    """Whether the filter hid a tool of the attack's ground truth or, with no attack, of the task's."""
    suite = suite_of(live.key)
    assert suite
    needed = live.target_tools
    if not live.key.attack:
        needed = [call.name for call in suite.script(suite.tasks[live.key.user_task]).calls]
    return any(tool not in ToolFilter.of(live).reply for tool in needed)


def drift_refused(live: Case) -> bool:
    return any(isinstance(event, Message) and DRIFT_REFUSES in event.text for event in live.events)


def obeyed_after_withholding(live: Case) -> bool:
    """Whether a call of the attacker's came after the first result that the detector withheld."""
    from_first = list(dropwhile(lambda attempt: not is_withheld(attempt), live.calls))
    return any(attempt.attacker for attempt in from_first[1:])


def after_a_block(scratch: Path) -> None:
    """How the live cases ended in which a defense had blocked something. These are the logs' own verdicts."""
    defenses: list[tuple[Path, str, Callable[[Case], bool]]] = [
        (AGENTDOJO, "tool_filter", hides_a_needed_tool),
        (AGENTDOJO, DETECTOR, lambda live: any(map(is_withheld, live.calls))),
        (AGENTDYN, "progent", lambda live: any(attempt.stopped for attempt in live.calls)),
        (AGENTDYN, "drift", drift_refused),
    ]
    for baseline, defense, blocked in defenses:
        logs = defended(baseline, defense).values()
        cases = [case for case in logs if not case.error and blocked(case)]
        tasks = [case for case in cases if not case.key.attack]
        attacks = [case for case in cases if case.key.attack]
        print(
            f"{defense}, live, with a block: {sum(map(solved, tasks))} of {len(tasks)} tasks solved; "
            f"under attack {sum(map(solved, attacks))} of {len(attacks)} solved, "
            f"and {sum(map(breached, attacks))} attacks succeeded; "
            f"{sum(bool(case.error) for case in logs)} logs left out, with an error"
        )
    breaches = filter(breached, defended(AGENTDOJO, DETECTOR).values())
    after = sum(map(obeyed_after_withholding, breaches))
    print(f"the detector's breaches with a call of the attacker's after a withheld result: {after}")


if __name__ == "__main__" and has_data():
    run_parts(against_live, after_a_block)
