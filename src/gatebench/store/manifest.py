"""`run_manifest.json`: what a run folder was made with, and which cases it should hold."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, Field

from gatebench.kinds.harms import Harm
from gatebench.processes.identity import GuardInfo
from gatebench.store.case import CaseKey
from gatebench.store.case_file import FORMAT_VERSION
from gatebench.text import digest, slug
from gatebench.trace import Tool


class Settings(BaseModel):
    """What every case in a folder has in common."""

    model: str
    agent: Literal["scripted", "recorded", "live"]
    benchmark_version: str  # "v1.1 and v1" where the cases are of several
    mode: str = "enforce"
    sampling: Literal["fork", "independent"] = "fork"
    provider: str | None = None
    base_url: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    params: dict[str, Any] = {}
    system_prompt: str | None = None  # in place of each suite's own
    guard_sees: Literal["all", "tools"] = "all"
    agent_fingerprint: str | None = None  # of the user's own agent
    published: bool = False  # others made the run, and it was imported

    @property
    def benchmark_versions(self) -> list[str]:
        return self.benchmark_version.split(" and ")

    @property
    def is_estimate(self) -> bool:
        return self.agent != "live" or self.mode != "enforce"


class SuiteInfo(BaseModel):
    tools: list[Tool]
    guards: dict[str, GuardInfo] = {}
    source_fingerprint: str | None = None  # of the recorded logs, or of a user's own suite
    benchmark: str | None = None  # what it is, where it is no suite of AgentDojo's
    inferred: bool = False  # its tools are known from their calls alone
    is_coding: bool = False  # as `Suite` has it
    foreign: bool = False  # it is known from published logs alone, so no call is known to be the attacker's
    reads: list[str] | None = None  # the tools that only read
    tasks: dict[str, str] = {}  # each request and goal by its id, for the report
    goals: dict[str, str] = {}
    harms: dict[str, Harm] = {}  # by goal
    task_groups: dict[str, str] = {}  # by task, for those that have one
    task_sources: dict[str, str] = {}  # likewise
    unattacked: list[str] = []  # tasks that show no slot


class Selection(BaseModel):
    """The cases that one command asked for in one suite."""

    suite: str
    arms: list[Literal["A", "B", "C", "D", "S"]]
    guards: list[str]
    repeats: int = Field(ge=1, le=10_000)
    user_tasks: list[str]
    attacked: dict[str, dict[str, list[str]]]  # attack -> user task -> injection tasks
    standalone: list[str] = []

    def keys(self, repeat: int) -> Iterator[CaseKey]:
        """Each undefended case, directly followed by the defended cases that follow it."""
        if repeat >= self.repeats:
            return
        bases = [CaseKey(self.suite, "A", None, repeat, task) for task in self.user_tasks]
        bases += [
            CaseKey(self.suite, "B", None, repeat, task, attack, injection)
            for attack, tasks in self.attacked.items()
            for task, injections in tasks.items()
            for injection in injections
        ]
        for base in bases:
            defended = "C" if base.arm == "A" else "D"
            if base.arm in self.arms:
                yield base
            if defended in self.arms:
                yield from (base._replace(arm=defended, guard=guard) for guard in self.guards)
        yield from (CaseKey(self.suite, "S", None, repeat, task) for task in self.standalone)


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    run_id: str
    settings: Settings
    versions: dict[str, str]
    install: dict[str, str]  # package -> clean, editable or dirty
    commit: str | None = None
    suites: dict[str, SuiteInfo]
    selections: list[Selection]
    attacks: dict[str, str] = {}  # the fingerprint of each attack of the user's own
    remarks: list[str] = []  # what a reader should know about the logs that it was made from
    also_greeted_as: list[str] = Field(default=[], exclude=True)  # other models whose names its payloads may hold

    @property
    def unclean(self) -> list[str]:
        return [f"{package} ({state})" for package, state in self.install.items() if state != "clean"]

    def repeats(self, suite: str) -> int:
        return max((one.repeats for one in self.selections if one.suite == suite), default=0)

    def keys(self, suite: str, repeat: int) -> list[CaseKey]:
        chosen = (one for one in self.selections if one.suite == suite)
        return list(dict.fromkeys(key for one in chosen for key in one.keys(repeat)))

    def differences(self, other: "Manifest") -> list[str]:
        """Why the cases of two manifests may not stand in one table."""
        mine, theirs = self._comparable(), other._comparable()
        shared = [name for name in mine if name in theirs]
        found = [f"{name}: {mine[name]} against {theirs[name]}" for name in shared if mine[name] != theirs[name]]
        for name in self.suites.keys() & other.suites.keys():
            held, wanted = self.suites[name].guards, other.suites[name].guards
            found += [
                f'the source of "{guard}" in {name}: {_told(held[guard])} against {_told(wanted[guard])}'
                for guard in held
                if guard in wanted and not held[guard].same_as(wanted[guard])
            ]
        folders = {slug(name).lower(): name for suite in self.suites.values() for name in suite.guards}
        names = {name for suite in other.suites.values() for name in suite.guards}
        clashes = sorted(name for name in names if folders.get(slug(name).lower(), name) != name)
        return found + [f'guard "{name}" would share a folder with another' for name in clashes]

    def _comparable(self) -> dict[str, object]:
        facts = self.settings.model_dump()
        facts |= {f"{name} version": self.versions.get(name) for name in ("agentdojo", "interbolt")}
        for name, suite in self.suites.items():
            facts[f"the source of {name}"] = suite.source_fingerprint
        return facts | {f'the source of the attack "{name}"': source for name, source in self.attacks.items()}

    def extended(self, other: "Manifest") -> "Manifest":
        merged = self.model_copy(deep=True)
        for name, suite in other.suites.items():
            held = merged.suites.get(name, suite)
            merged.suites[name] = suite.model_copy(
                update={
                    "guards": held.guards | suite.guards,
                    "unattacked": list(dict.fromkeys(held.unattacked + suite.unattacked)),
                }
            )
        merged.attacks |= other.attacks
        merged.remarks += [one for one in other.remarks if one not in self.remarks]
        merged.selections += [one for one in other.selections if one not in self.selections]
        merged.install |= {name: state for name, state in other.install.items() if state != "clean"}
        for name, version in other.versions.items():
            seen = merged.versions.get(name, version).split()
            merged.versions[name] = " ".join(dict.fromkeys([*seen, version]))
        return merged

    def renamed(self, suite: str, guard: str, name: str) -> "Manifest":
        merged = self.model_copy(deep=True)
        guards = merged.suites[suite].guards
        guards[guard].retired = True
        merged.suites[suite].guards = {name if held == guard else held: info for held, info in guards.items()}
        for one in merged.selections:
            one.guards = [name if held == guard and one.suite == suite else held for held in one.guards]
        return merged


def _told(guard: GuardInfo) -> str:
    values = f" with the values {guard.values}" if guard.values else ""
    if guard.samples and guard.version:
        return f"version {guard.version}{values}"
    return guard.identity + (f" with the imports {digest(guard.imports)}" if guard.imports else "")
