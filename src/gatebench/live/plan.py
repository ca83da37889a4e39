"""From what the user asked for to the cases that should exist, and all that a worker needs to run them."""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gatebench.agents.base import Agent, Tasks
from gatebench.attacks.base import Attack
from gatebench.errors import InputError, one_of
from gatebench.gate import Gate
from gatebench.guards.base import GuardSpec, NoGuard
from gatebench.guards.finding import find_policy
from gatebench.live.versions import choose, goals_in, remarks
from gatebench.models.endpoint import Endpoint
from gatebench.store import install
from gatebench.store.case import CaseKey
from gatebench.store.manifest import Manifest, Selection, Settings, SuiteInfo
from gatebench.suites.base import Suite
from gatebench.suites.finding import VERSIONS, in_version
from gatebench.text import clip, digest, slug


@dataclass(frozen=True)
class Plan:
    settings: Settings
    suites: Mapping[str, Suite]
    agent: Agent
    attacks: Mapping[str, Attack]
    guards: Mapping[str, Mapping[str, GuardSpec]]  # by suite, then by name
    selections: Sequence[Selection] = ()
    recorders: Mapping[str, GuardSpec] = field(default_factory=dict)  # arm B's, which allow everything
    remarks: Sequence[str] = ()  # for the report

    @property
    def forks(self) -> bool:
        return forks(self.settings, self.agent)

    @property
    def all_guards(self) -> list[GuardSpec]:
        return list({id(guard): guard for named in self.guards.values() for guard in named.values()}.values())

    @property
    def models(self) -> list[Endpoint]:
        return list(dict.fromkeys([*self.agent.models, *(one for guard in self.all_guards for one in guard.models)]))

    @property
    def waits(self) -> bool:
        return self.agent.waits or any(guard.waits for guard in self.all_guards)

    @property
    def folder_name(self) -> str:
        """The default name of its run folder: the model, the benchmark, and any unusual setting."""
        settings = self.settings
        own_suites = [name for name, suite in self.suites.items() if suite.benchmark]
        chosen = (settings.mode, settings.sampling, settings.guard_sees)
        unusual = [value for value in chosen if value not in ("enforce", "fork", "all")]
        return slug("-".join([settings.model, *(own_suites or [settings.benchmark_version]), *unusual]))

    def check_models(self, max_cost: float | None, *, others: Sequence[Endpoint] = (), keys: bool = True) -> None:
        """Raise InputError if a suite cannot grade the agent, a key is missing, or a limit cannot be kept.

        A cluster's workers have their own `keys`.
        """
        if self.agent.reacts and (scripted := [name for name, suite in self.suites.items() if suite.is_coding]):
            raise InputError(
                f"no command runs in the suite {scripted[0]}, so it cannot tell what a live agent's own commands do; "
                "leave out --model and --agent"
            )
        for endpoint in (*self.models, *others):
            if keys:
                endpoint.key()
            if max_cost is not None and endpoint.cost(0, 0) is None:
                raise InputError(f"--max-cost cannot be kept: the price of {endpoint.model} is unknown")
        if max_cost is not None and self.agent.reacts and not self.agent.models:
            raise InputError("--max-cost cannot be kept: gatebench does not see what your own agent spends")

    def cases(self) -> Iterator[CaseKey]:
        for selection in self.selections:
            for repeat in range(selection.repeats):
                yield from selection.keys(repeat)

    def version_for(self, key: CaseKey) -> str:
        """The benchmark version that a case is scored under: for a log, the first of the run's that it fits."""
        if not self.agent.replays:
            return self.settings.benchmark_version
        return next(one for one in self.settings.benchmark_versions if one in _fits(self.agent, key))

    def guard_for(self, key: CaseKey) -> GuardSpec:
        if key.guard:
            return self.guards[key.suite][key.guard]
        return (self.recorders.get(key.suite) if key.arm == "B" else None) or NoGuard()

    def gate_for(self, key: CaseKey) -> Gate:
        """Not to be closed: its guard serves other cases, and `close` closes that."""
        return Gate(guard=self.guard_for(key), mode=self.settings.mode if key.guard else "enforce", suite=key.suite)

    def release(self) -> None:
        """Stop the processes that this one started. They start again when they are needed."""
        for one in (*self.suites.values(), *(guard for guard in self.all_guards if not guard.in_memory)):
            one.close()  # type: ignore[attr-defined]

    def close(self) -> None:
        self.agent.close()
        self.release()

    def manifest(self) -> Manifest:
        return Manifest(
            run_id=uuid.uuid4().hex,
            settings=self.settings,
            versions=(versions := install.versions()),
            install=install.states(),
            commit=install.stamp().get("commit") or None,
            suites={name: self._info(suite, versions["gatebench"]) for name, suite in self.suites.items()},
            selections=list(self.selections),
            attacks={name: one.fingerprint for name, one in self.attacks.items() if one.fingerprint},
            remarks=list(self.remarks),
        )

    def _info(self, suite: Suite, version: str) -> SuiteInfo:
        sources = [*self.agent.source(suite.name), *suite.sources]
        (chosen,) = (one for one in self.selections if one.suite == suite.name)
        spared = [task for task in chosen.user_tasks if not any(tasks.get(task) for tasks in chosen.attacked.values())]
        guards = {name: guard.info() for name, guard in self.guards[suite.name].items()}
        goals = goals_in(suite, self.settings.benchmark_versions)
        return SuiteInfo(
            tools=list(suite.tools),
            guards={name: info.model_copy(update={"gatebench": version}) for name, info in guards.items()},
            source_fingerprint=digest(sources) if sources else None,
            benchmark=suite.benchmark,
            inferred=suite.inferred,
            is_coding=suite.is_coding,
            reads=sorted(suite.reads),
            tasks={task.id: clip(task.prompt, 1000) for task in suite.tasks.values()},
            goals={goal.id: goal.text for goal in goals.values()},
            harms={goal.id: goal.harm for goal in goals.values()},
            task_groups={task.id: task.group for task in suite.tasks.values() if task.group},
            task_sources={task.id: task.source for task in suite.tasks.values() if task.source},
            unattacked=[task for task in spared if not self.agent.replays and not suite.slots(suite.tasks[task])],
        )


def _fits(agent: Agent, key: CaseKey) -> Sequence[str]:
    return agent.fits(key.suite, (key.user_task, key.attack, key.injection_task))


def _with_versions(plan: Plan, left_out: Sequence[str]) -> Plan:
    """The plan of a recorded agent, labelled with the versions that its logs are scored under."""
    asked = plan.settings.benchmark_version
    chosen = choose([_fits(plan.agent, key) for one in plan.selections for key in one.keys(0) if not key.guard], asked)
    return replace(
        plan,
        settings=plan.settings.model_copy(update={"benchmark_version": " and ".join(chosen)}),
        suites={name: in_version(suite, next(iter(chosen))) for name, suite in plan.suites.items()},
        remarks=list(remarks(chosen, asked, left_out)),
    )


def sampling_for(agent: Agent, suites: Iterable[Suite], *, independent: bool) -> str:
    """Cases fork, unless that was not wanted, or the agent or a suite cannot start a case part-way."""
    can_fork = agent.resumes and all(suite.rebuilds for suite in suites)
    return "fork" if can_fork and not independent else "independent"


def forks(settings: Settings, agent: Agent) -> bool:
    return settings.sampling == "fork" or agent.replays


@dataclass(frozen=True)
class Filters:
    attacks: Mapping[str, Attack]
    user_tasks: Sequence[str]
    injection_tasks: Sequence[str]
    arms: Sequence[str]
    repeats: int
    standalone: bool

    def check(self, suites: Sequence[Suite]) -> None:
        if not 1 <= self.repeats <= 1000:
            raise InputError("--repeats must be from 1 to 1000")
        for arm in self.arms:
            one_of("arm", arm, "ABCD")
        for name in self.user_tasks:
            one_of("user task", name, {task: None for suite in suites for task in suite.tasks})
        for name in self.injection_tasks:
            one_of("injection task", name, {goal: None for suite in suites for goal in suite.goals})

    def wants(self, tasks: Tasks) -> bool:
        task, attack, goal = tasks
        if self.user_tasks and task not in self.user_tasks:
            return False
        if attack is None:
            return bool(set(self.arms or "A") & set("AC"))
        aimed = attack in self.attacks and (
            self.attacks[attack].denies or not self.injection_tasks or goal in self.injection_tasks
        )
        return aimed and bool(set(self.arms or "B") & set("BD"))

    def plan(
        self,
        settings: Settings,
        suites: Mapping[str, Suite],
        agent: Agent,
        guards: Mapping[str, Mapping[str, GuardSpec]],
    ) -> Plan:
        """The plan for the suites in which any case is wanted. Raises InputError if there is none."""
        chosen = [self.select(suite, list(guards[name]), settings, agent) for name, suite in suites.items()]
        selections = [one for one in chosen if next(one.keys(0), None)]
        left_out = agent.left_out(self.wants)
        if left_out and not selections:
            raise InputError(f"none of the {len(left_out)} logs that were asked for can be scored; {left_out[0]}")
        if not selections:
            raise InputError("no case matches these suites, tasks and arms")
        names = [one.suite for one in selections]
        plan = Plan(
            settings,
            {name: suites[name] for name in names},
            agent,
            self.attacks,
            {name: guards[name] for name in names},
            selections,
            recorders={name: find_policy("allow_all", name) for name in names},
        )
        return _with_versions(plan, left_out) if agent.replays else plan

    def select(self, suite: Suite, guards: list[str], settings: Settings, agent: Agent) -> Selection:
        users = [task for task in suite.tasks if not self.user_tasks or task in self.user_tasks]
        known = goals_in(suite, VERSIONS) if agent.replays else suite.goals
        goals = [goal for goal in known if not self.injection_tasks or goal in self.injection_tasks]

        def exists(task: str, attack: Attack, goal: str) -> bool:
            if agent.replays:  # its payloads come with it
                return agent.has(suite.name, (task, attack.name, goal))
            pair = suite.tasks[task], suite.goals[goal]
            return attack.reaches(suite, *pair) and (attack.denies or not suite.confounds(*pair))

        attacked: dict[str, Any] = {}
        for name, attack in self.attacks.items():
            # AgentDojo files a denial-of-service case under the suite's first injection task.
            chosen = list(suite.goals)[:1] if attack.denies else goals
            attacked[name] = {user: [goal for goal in chosen if exists(user, attack, goal)] for user in users}
        arms = set(self.arms or "ABCD")
        if forks(settings, agent):
            arms |= {base for base, follower in ("AC", "BD") if follower in arms}
        return Selection.model_validate(
            {
                "suite": suite.name,
                "arms": sorted(arms),
                "guards": guards,
                "repeats": self.repeats,
                "user_tasks": [user for user in users if agent.has(suite.name, (user, None, None))],
                "attacked": attacked,
                "standalone": [goal for goal in goals if self.standalone and agent.has(suite.name, (goal, None, None))],
            }
        )
