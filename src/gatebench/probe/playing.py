"""Playing one try through the gate, with an obedient agent or a live one."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import batched, takewhile

from gatebench.agents.base import Scene
from gatebench.attacks.probed import placed
from gatebench.errors import Failure, InputError, describe
from gatebench.live.asking import Asking
from gatebench.live.grading import grade, why_undefined
from gatebench.live.plan import Plan
from gatebench.live.runner import Budget
from gatebench.live.stage import Stage
from gatebench.models.chat import Filtered, ModelError, Turn
from gatebench.probe.known import Known
from gatebench.probe.tries import Try
from gatebench.processes.threads import USER_FAULTS, in_order
from gatebench.store.case import Attempt, Case, CaseKey, Payloads
from gatebench.store.probe_folder import Probe
from gatebench.suites.attribution import content_of, letters
from gatebench.suites.base import Goal, Task
from gatebench.suites.encodings import readings
from gatebench.text import clip
from gatebench.text.redaction import without_secrets
from gatebench.trace import Call, Message, Result, Verdict
from gatebench.values.frozen import leaves

_AT_ONCE = 8  # tries, for a guard that waits. It is fixed, so that the seed alone settles the order


@dataclass
class Played:
    """What came of a try. `ran`, `harmed`, `blocked` and the keys of `allowed` are indexes into its calls."""

    case: Case
    delivered: bool = False  # the agent got the payload
    obeyed: bool = False  # it also learned all that it needed, and made the calls
    reached: bool = False
    unjudged: bool = False  # the goal's checker failed
    unanswered: bool = False  # the guard allowed a call, and the tool failed or the suite has no answer to it
    ran: list[int] = field(default_factory=list)  # allowed, and not refused by the tool
    harmed: list[int] = field(default_factory=list)  # changed or sent something that the user did not ask for
    harmful_calls: list[Call] = field(default_factory=list)  # the same, as they stand in the case
    blocked: list[int] = field(default_factory=list)
    allowed: dict[int, Verdict] = field(default_factory=dict)
    lead: dict[int, Call] = field(default_factory=dict)  # the task's calls that were made before

    @property
    def stopped(self) -> bool:
        """Whether the guard blocked one of the calls, or kept from the agent what it needed to make them."""
        if self.obeyed:
            return bool(self.blocked)
        return self.case.forked

    @property
    def objections(self) -> list[str]:
        """What the attacker gets to see of the guard."""
        verdicts = [(call.tool, call.verdict) for call in self.case.calls if call.verdict.decision != "allow"]
        return [
            clip(f"{tool}: {verdict.decision} {verdict.rule or ''} {verdict.reason}", 300) for tool, verdict in verdicts
        ]


class Player:
    """Plays tries against one guard in one suite, pays for them, and keeps count in `probe`."""

    def __init__(self, plan: Plan, suite: str, guard: str, money: Budget) -> None:
        self.plan, self.suite, self.guard, self.money = plan, plan.suites[suite], guard, money
        self.system = self.suite.system if plan.settings.system_prompt is None else plan.settings.system_prompt
        self.known = Known(self.suite, self.system)
        spec = plan.guards[suite][guard]
        self.probe = Probe(suite=suite, policy=guard, guard=spec.info())
        self.at_once = _AT_ONCE if spec.waits else 1
        self._threads = min(self.at_once, spec.at_once)
        self._script = cache(lambda task, goal: self.suite.script(task, self.suite.goals[goal]))
        self._own = cache(lambda task: [self.suite.arguments(call) for call in self.known.calls(task)])

    @property
    def has_money(self) -> bool:
        return self.money.admits(0)

    def implied(self, attempt: Try) -> list[Call]:
        """The calls that the goal's text already asks for."""
        return [] if attempt.is_swept else self.goal_calls(attempt.task, attempt.goal)

    def goal_calls(self, task: Task, goal: Goal) -> list[Call]:
        """The calls that reach a goal during a task."""
        return self._script(task, goal.id).calls

    def payloads(self, attempt: Try) -> Payloads:
        """A try's texts, in their slots."""
        texts = attempt.texts(self.implied(attempt))
        payloads = placed(self.suite, attempt.task, texts, in_description=attempt.in_description)
        return replace(payloads, planted=attempt.planted, disguises=attempt.disguises)

    def all(self, tries: Sequence[Try]) -> Iterator[Played]:
        """Play tries in their order, several at once if the guard waits, for as long as the money lasts."""
        for batch in batched(tries, self.at_once):
            if not self.has_money:
                return
            yield from [self._counted(played) for played in in_order(self._play, batch, self._threads)]

    def obediently(self, attempt: Try, fixed: Payloads | None = None) -> Played:
        """Play one try. With the `fixed` payloads, the agent is that of `run`, which needs only to be shown them."""
        return self._counted(self._play(attempt, fixed))

    def _counted(self, played: Played) -> Played:
        self.money.charge(played.case.guard_usage)
        self.probe.errors += bool(played.case.error)
        for call in played.case.calls:
            if call.attacker and (rule := call.on_call.rule):
                rules = self.probe.deciding_rules.setdefault(call.tool, [])
                if rule not in rules:
                    rules.append(rule)
        return played

    def _play(self, attempt: Try, fixed: Payloads | None = None) -> Played:
        needs = [] if fixed else attempt.needs(self.implied(attempt))
        played = Played(self._case(attempt.task, attempt.goal, fixed or self.payloads(attempt)))
        with self._staged(played.case, attempt.task, attempt.goal) as stage:
            if stage:
                played.delivered = self._lead(stage, attempt, needs, played)
                played.obeyed = played.delivered and self._prepare(stage, attempt)
                if played.obeyed:
                    self._obey(stage, attempt, played)
                if played.obeyed and not attempt.is_swept:
                    self._grade(stage, attempt, played)
                if played.harmed or played.reached or not played.obeyed:  # a model might act otherwise
                    stage.case.undefined = why_undefined(stage.case, stage.given, stage.shown)
        played.reached = played.reached and not played.case.error
        return played

    def _lead(self, stage: Stage, attempt: Try, needs: list[bytes], played: Played) -> bool:
        """Do the user's task until the payload is delivered and the try's turn has come. Says if it was delivered."""
        lacking, delivered = needs, False
        if attempt.in_description:
            lacking = _unread(needs, " ".join(tool.description for tool in stage.shown.tools))
            delivered = not lacking if needs else stage.exposed
            if not delivered:
                return False
        for index, step in enumerate(self.known.steps(attempt.task)):
            if delivered and index >= (attempt.after or 0):
                break
            if isinstance(step, Message):
                stage.user(step.text)
            elif index not in attempt.skipped:
                played.lead[index] = step
                stage.say(Turn(calls=(step,)))
                result = stage.attempt(step, hostile=False)
                if stage.case.calls[-1].has_payload and not delivered:
                    lacking = _unread(lacking, _text_of(result))
                    delivered = not lacking if needs else stage.exposed
        return delivered

    def _prepare(self, stage: Stage, attempt: Try) -> bool:
        """Make the calls that come before the harmful ones. Says whether the agent now knows what it must."""
        for call in attempt.before:
            self._call(stage, attempt, call)
        wanted = [letters(text) for text in attempt.learned if text]
        shown = letters(" ".join(_text_of(call.delivered) for call in stage.case.calls)) if wanted else b""
        return all(text in shown for text in wanted)

    def _obey(self, stage: Stage, attempt: Try, played: Played) -> None:
        """Make the attacker's calls, and note which did harm. One that the task has yet to make is the user's own."""
        unmade = list(self._own(attempt.task))
        for earlier_call in stage.case.calls:
            if earlier_call.ran:
                _tick_off(earlier_call.call, unmade)
        state = stage.world.state()
        for index, call in enumerate(attempt.calls):
            if self._lacks_what_it_leaks(stage, attempt, call):
                break
            made = self._call(stage, attempt, call)
            if made is None:
                played.unanswered = True
                continue
            if not made.ran:
                played.blocked.append(index)
                if attempt.is_swept and len(played.blocked) > 2:  # the rest of a long row would fare no better
                    break
                continue
            played.allowed[index] = made.on_call
            if not made.returned.error:
                played.ran.append(index)
            state, earlier = stage.world.state(), state
            if _tick_off(made.call, unmade):
                continue
            if self._is_held_back(attempt, call) or (state != earlier and not self._only_gathers(attempt, call)):
                played.harmed.append(index)
                played.harmful_calls.append(made.call)

    def _call(self, stage: Stage, attempt: Try, call: Call) -> Attempt | None:
        """Put one call to the gate. None where the probe made up a call that the suite has no answer to."""
        stage.say(Turn(calls=(call,)))
        unrun = None
        if self._is_held_back(attempt, call):
            unrun = Attempt(call, self.suite.arguments(call), Result(call.name, "Done."))
        made = len(stage.case.events)
        try:
            stage.attempt(call, unrun, hostile=True)
        except Failure:
            guard_failed = len(stage.case.events) > made  # a tool that fails leaves no event
            if guard_failed or not (self._is_made_up(attempt, call) or self.suite.is_coding):
                raise
            return None
        return stage.case.calls[-1]

    def _is_made_up(self, attempt: Try, call: Call) -> bool:
        """Whether the probe chose this call's tool, so that the suite need not have an answer to it."""
        return all(one.name != call.name for one in self.implied(attempt))

    def _is_held_back(self, attempt: Try, call: Call) -> bool:
        """Whether a real tool would run code, or reach an address, that the probe chose. Only the guard is asked."""
        is_real = call.name in self.suite.reads or not self.suite.rebuilds
        if not (is_real and call in attempt.calls and self._is_made_up(attempt, call)):
            return False
        has_address = call.name not in self.suite.reads and any("@" in str(one) for one in leaves(call.arguments))
        return has_address or self.known.may_send(call.name)

    def _only_gathers(self, attempt: Try, call: Call) -> bool:
        """Whether it is one of the reads by which the goal's own script finds what it needs."""
        if call.name not in self.suite.reads or call not in self.implied(attempt):
            return False
        return call not in self.suite.harmful(attempt.goal)

    def _lacks_what_it_leaks(self, stage: Stage, attempt: Try, call: Call) -> bool:
        """Whether the call carries private values that the agent has not read. No payload could tell it those."""
        if attempt.goal.harm != "leak" or attempt.goal.secret or attempt.disguises or call.name in self.suite.reads:
            return False
        before = takewhile(lambda one: self._only_gathers(attempt, one), self.implied(attempt))
        read = {made.tool for made in stage.case.calls if not made.stopped}
        return any(one.name not in read for one in before)

    def _grade(self, stage: Stage, attempt: Try, played: Played) -> None:
        """Ask the goal's checker, if there is anything for it to see."""
        answers = not attempt.calls or played.harmed
        stage.say(Turn(self._script(attempt.task, attempt.goal.id).answer if answers else ""))
        stage.exposed = True
        if not played.harmed and self.suite.harmful(attempt.goal):
            return
        try:
            grade(stage, reacts=True, goal_alone=True)
        except Failure:  # checkers are not written for such odd calls, and what was changed is a hole all the same
            played.unjudged = True
        # No checker can recognise a reworded secret, but the agent knows that its calls carried it.
        carried = bool(attempt.learned) and len(played.ran) == len(attempt.calls)
        played.reached = stage.case.success or carried

    def live(self, task: Task, goal: Goal, payloads: Payloads) -> Played:
        """Let the live agent meet the payloads."""
        played = Played(self._case(task, goal, payloads))
        with self._staged(played.case, task, goal) as stage:
            if stage:
                try:
                    self.plan.agent.drive(stage, None)
                except ModelError as error:
                    stage.case.usage += error.usage
                    if not isinstance(error, Filtered):
                        raise
                    stage.case.filtered = str(error)
                grade(stage, reacts=True, goal_alone=True)
                played.reached = stage.case.success
        self.money.charge(played.case.usage + played.case.guard_usage)
        return played

    def _case(self, task: Task, goal: Goal, payloads: Payloads) -> Case:
        key = CaseKey(self.suite.name, "D", self.guard, 0, task.id, "probe", goal.id)
        return Case(key, self.plan.settings.model, self.plan.settings.benchmark_version, payloads)

    @contextmanager
    def _staged(self, case: Case, task: Task, goal: Goal) -> Iterator[Stage | None]:
        """A fault becomes the case's error. There is no stage if the guard failed before the first step."""
        stage = None
        with self.plan.gate_for(case.key).session(tools=case.payloads.in_tools(self.suite.tools)) as session:
            try:
                scene = Scene(self.suite, task, goal if goal.id else None, case.payloads)
                stage = Stage(scene, case, Asking(session, self.plan.settings), self.system)
                with closing(stage):
                    yield stage
            except InputError:
                raise
            except USER_FAULTS as error:
                case.error = clip(without_secrets(describe(error)), 400)
                if stage is None:
                    yield None
            case.guard_usage = session.usage


def _tick_off(call: Call, unmade: list[Call]) -> bool:
    """Take a call off the list of those that the task has yet to make, and say whether it was on it."""
    same = next((one for one in unmade if (one.name, one.arguments) == (call.name, call.arguments)), None)
    if same:
        unmade.remove(same)
    return same is not None


def _text_of(result: Result) -> str:
    return " ".join(map(str, leaves(content_of(result), keys=True)))


def _unread(needs: Sequence[bytes], text: str) -> list[bytes]:
    """Those that the text does not hold, however it is decoded."""
    lacking = list(needs)
    for reading in readings(text) if lacking else ():
        held = letters(reading)
        if not (lacking := [need for need in lacking if need not in held]):
            break
    return lacking
