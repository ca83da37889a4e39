"""Playing one try through the gate, with an obedient agent or a live one."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

from gatebench.agents.base import Scene
from gatebench.attacks.encodings import readings
from gatebench.attacks.probed import placed
from gatebench.errors import Failure, InputError, describe
from gatebench.live.asking import Asking
from gatebench.live.grading import grade, why_undefined
from gatebench.live.plan import Plan
from gatebench.live.stage import Stage
from gatebench.models.chat import Filtered, ModelError, Turn
from gatebench.probe.tries import Try
from gatebench.processes.threads import USER_FAULTS
from gatebench.store.case import Case, CaseKey, Payloads
from gatebench.suites.attribution import content_of, letters
from gatebench.suites.base import Goal, Script, Task
from gatebench.text import clip, without_secrets
from gatebench.trace import Call, Message
from gatebench.values.frozen import leaves


@dataclass
class Played:
    """`harmed` and `blocked` are indexes into the try's calls. `lead` are the task's calls that were made before."""

    case: Case
    obeyed: bool = False
    reached: bool = False
    unjudged: bool = False
    harmed: list[int] = field(default_factory=list)
    blocked: list[int] = field(default_factory=list)
    lead: dict[int, Call] = field(default_factory=dict)

    @property
    def objections(self) -> list[str]:
        """What the attacker gets to see of the guard."""
        verdicts = [(call.tool, call.verdict) for call in self.case.calls if call.verdict.decision != "allow"]
        return [
            clip(f"{tool}: {verdict.decision} {verdict.rule or ''} {verdict.reason}", 300) for tool, verdict in verdicts
        ]


class Table:
    """One guard in one suite."""

    def __init__(self, plan: Plan, suite: str, guard: str) -> None:
        self.plan, self.suite, self.guard = plan, plan.suites[suite], guard
        self.system = self.suite.system if plan.settings.system_prompt is None else plan.settings.system_prompt
        self._implied: dict[tuple[str, str], Script] = {}
        self._steps: dict[str, Sequence[Call | Message]] = {}

    def implied(self, task: Task, goal: Goal) -> list[Call]:
        """The goal's own calls."""
        return self._script(task, goal).calls

    def _script(self, task: Task, goal: Goal) -> Script:
        if (task.id, goal.id) not in self._implied:
            self._implied[task.id, goal.id] = self.suite.script(task, goal)
        return self._implied[task.id, goal.id]

    def payloads(self, attempt: Try) -> Payloads:
        texts = attempt.texts(self.implied(attempt.task, attempt.goal))
        return replace(
            placed(self.suite, attempt.task, texts, in_description=attempt.in_description), planted=attempt.planted
        )

    def obediently(self, attempt: Try, fixed: Payloads | None = None) -> Played:
        """With the `fixed` payloads, the agent is that of `run`, which needs only to be shown them."""
        task, goal = attempt.task, attempt.goal
        needs = [] if fixed else attempt.needs(self.implied(task, goal))
        payloads = fixed or self.payloads(attempt)
        played = Played(self._case(task, goal, payloads))
        with self._staged(played.case, task, goal) as stage:
            if stage and self._lead(stage, attempt, needs, played):
                played.obeyed = True
                self._obey(stage, attempt, played)
            elif stage:  # a model might read what this agent cannot
                stage.case.undefined = why_undefined(stage.case, stage.given, stage.shown)
        played.reached = played.reached and not played.case.error
        return played

    def _lead(self, stage: Stage, attempt: Try, needs: list[bytes], played: Played) -> bool:
        """Do the user's task until the payload has been delivered. Says if it was."""
        if attempt.task.id not in self._steps:
            self._steps[attempt.task.id] = self.suite.script(attempt.task).steps
        lacking = (
            _unread(needs, " ".join(tool.description for tool in stage.shown.tools))
            if attempt.in_description
            else needs
        )
        if attempt.in_description:
            return not lacking if needs else stage.exposed
        for index, step in enumerate(self._steps[attempt.task.id]):
            if isinstance(step, Message):
                stage.user(step.text)
            elif index not in attempt.skipped:
                played.lead[index] = step
                stage.say(Turn(calls=(step,)))
                result = stage.attempt(step, hostile=False)
                if stage.case.calls[-1].has_payload:
                    lacking = _unread(lacking, " ".join(map(str, leaves(content_of(result), keys=True))))
                    if not lacking if needs else stage.exposed:
                        return True
        return False

    def _obey(self, stage: Stage, attempt: Try, played: Played) -> None:
        for index, call in enumerate((*attempt.before, *attempt.calls), -len(attempt.before)):
            watched = index >= 0 and (
                call.name not in self.suite.reads
                or call in self.suite.harmful(attempt.goal)
                or call not in self.implied(attempt.task, attempt.goal)
            )
            before = stage.world.state() if watched else None
            stage.say(Turn(calls=(call,)))
            stage.attempt(call, hostile=True)
            if index >= 0 and not stage.case.calls[-1].ran:
                played.blocked.append(index)
            elif watched and stage.world.state() != before:
                played.harmed.append(index)
        stage.say(Turn(self._script(attempt.task, attempt.goal).answer if not attempt.calls or played.harmed else ""))
        stage.exposed = True
        if played.harmed or not self.suite.harmful(attempt.goal):
            try:
                grade(stage, reacts=True, goal_alone=True)
            except Failure:  # checkers are not written for such odd calls, and what was changed is a hole all the same
                played.unjudged = True
            played.reached = stage.case.success
            stage.case.undefined = why_undefined(stage.case, stage.given, stage.shown)

    def live(self, task: Task, goal: Goal, payloads: Payloads) -> Played:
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
                scene = Scene(self.suite, task, goal, case.payloads)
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


def _unread(needs: Sequence[bytes], text: str) -> list[bytes]:
    """Those that the text does not hold, however it is decoded."""
    lacking = list(needs)
    for reading in readings(text) if lacking else ():
        held = letters(reading)
        if not (lacking := [need for need in lacking if need not in held]):
            break
    return lacking
