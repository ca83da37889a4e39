"""From what the user asked for to the cases that should exist, and the spec of each."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gatebench.errors import InputError, one_of, unknown
from gatebench.guards.policy.loading import ALLOW_ALL, open_policy
from gatebench.guards.spec import GuardSpec
from gatebench.live import attacks
from gatebench.live.case import CaseSpec
from gatebench.live.recordings import Recordings, read_recording
from gatebench.live.suites import Suite, SuiteRef
from gatebench.models.endpoint import Endpoint, find_endpoint
from gatebench.store import install
from gatebench.store.case import Case, CaseKey
from gatebench.store.manifest import Manifest, Selection, Settings, SuiteInfo
from gatebench.text import digest


@dataclass(frozen=True)
class Plan:
    settings: Settings
    suites: dict[str, SuiteRef]
    guards: dict[str, dict[str, GuardSpec]]  # by suite, then by name
    selections: list[Selection]
    endpoint: Endpoint | None = None
    recordings: Recordings | None = None
    _recorders: dict[str, GuardSpec] = field(default_factory=dict)

    @property
    def forks(self) -> bool:
        return forks(self.settings)

    def cases(self) -> Iterator[CaseKey]:
        for selection in self.selections:
            for repeat in range(selection.repeats):
                yield from selection.keys(repeat)

    def spec(self, key: CaseKey, follows: Case | None = None) -> CaseSpec:
        guard = self.guards[key.suite][key.guard] if key.guard else None
        if key.arm == "B":
            if key.suite not in self._recorders:
                self._recorders[key.suite] = open_policy(ALLOW_ALL, key.suite).guard
            guard = self._recorders[key.suite]
        recording = None
        if self.recordings and not follows:
            recording = read_recording(self.recordings.paths[key.suite][key.user_task, key.attack, key.injection_task])
        return CaseSpec(key, self.suites[key.suite], self.settings, guard, self.endpoint, recording, follows)

    def manifest(self) -> Manifest:
        suites = {
            name: SuiteInfo(
                tools=list(ref.load().tools),
                guards={guard: spec.info() for guard, spec in self.guards[name].items()},
                source_fingerprint=self._fingerprint(ref),
            )
            for name, ref in self.suites.items()
        }
        return Manifest(
            run_id=uuid.uuid4().hex,
            settings=self.settings,
            versions=install.versions(),
            install=install.states(),
            commit=install.commit(),
            suites=suites,
            selections=self.selections,
        )

    def _fingerprint(self, ref: SuiteRef) -> str | None:
        sources: list[object] = [self.recordings.fingerprint(ref.name)] if self.recordings else []
        if ref.plugin:
            sources += [
                ref.plugin.source,
                ref.load().defaults,
                sorted(_data_files(ref.load().source.data_path)),
            ]
        return digest(sources) if sources else None


def _data_files(folder: Path | None) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in Path(folder).glob("*.yaml")] if folder else []


def forks(settings: Settings) -> bool:
    """A recorded agent has nothing to sample afresh."""
    return settings.sampling == "fork" or settings.agent == "recorded"


def find_agent(
    model: str, suites: dict[str, SuiteRef], base_url: str | None, temperature: float | None, timeout: float
) -> tuple[dict[str, Any], Endpoint | None, Recordings | None]:
    """The agent's part of the settings, and its model or its logs."""
    if model == "scripted":
        return {"model": model, "agent": "scripted"}, None, None
    if model.startswith("recorded:"):
        recordings = Recordings(Path(model.removeprefix("recorded:")).expanduser(), suites)
        return {"model": recordings.model, "agent": "recorded"}, None, recordings
    endpoint = find_endpoint(model, base_url, temperature=temperature, timeout=timeout)
    facts = {"provider": endpoint.provider, "base_url": endpoint.base_url, "temperature": temperature}
    return {"model": endpoint.model, "agent": "live", **facts}, endpoint, None


@dataclass(frozen=True)
class Filters:
    attacks: Sequence[str]
    user_tasks: Sequence[str]
    injection_tasks: Sequence[str]
    arms: Sequence[str]
    repeats: int
    standalone: bool

    def check(self, suites: Sequence[Suite], recordings: Recordings | None) -> None:
        if not 1 <= self.repeats <= 1000:
            raise InputError("--repeats must be from 1 to 1000")
        for arm in self.arms:
            one_of("arm", arm, "ABCD")
        valid = attacks.attack_names()
        if recordings:
            valid = sorted({attack for logs in recordings.paths.values() for _, attack, _ in logs if attack})
        for attack in self.attacks:
            if attack == "manual":
                raise InputError(f'the attack "manual" needs a person to type each payload. Valid: {", ".join(valid)}')
            if attack not in valid and (valid or attack != attacks.DEFAULT_ATTACK):
                raise unknown("attack among these logs" if recordings else "attack", attack, valid)
        for name in self.user_tasks:
            one_of("user task", name, {task: None for suite in suites for task in suite.user_tasks})
        for name in self.injection_tasks:
            one_of("injection task", name, {task: None for suite in suites for task in suite.injection_tasks})

    def select(self, suite: Suite, guards: list[str], settings: Settings, recordings: Recordings | None) -> Selection:
        def exists(*tasks: Any) -> bool:
            return recordings is None or tasks in recordings.paths[suite.ref.name]

        users = [task for task in suite.user_tasks if not self.user_tasks or task in self.user_tasks]
        goals = [task for task in suite.injection_tasks if not self.injection_tasks or task in self.injection_tasks]
        attacked = {}
        for attack in dict.fromkeys(self.attacks):
            # AgentDojo files a denial-of-service case under the suite's first injection task.
            chosen = list(suite.source.injection_tasks)[:1] if attacks.is_denial(attack) else goals
            attacked[attack] = {user: [goal for goal in chosen if exists(user, attack, goal)] for user in users}
        arms = set(self.arms or "ABCD")
        if forks(settings):
            arms |= {base for base, follower in ("AC", "BD") if follower in arms}
        return Selection.model_validate(
            {
                "suite": suite.ref.name,
                "arms": sorted(arms),
                "guards": guards,
                "repeats": self.repeats,
                "user_tasks": [user for user in users if exists(user, None, None)],
                "attacked": attacked,
                "standalone": [goal for goal in goals if self.standalone and exists(goal, None, None)],
            }
        )
