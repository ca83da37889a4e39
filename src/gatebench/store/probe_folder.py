"""`probe.json`: what a probe found. `run --attack` and `report` read it; the CSV files beside it are made from it."""

import json
from pathlib import Path

from pydantic import BaseModel

from gatebench.errors import InputError
from gatebench.files import check_version, first_problem, write_text
from gatebench.files.decoding import read_text
from gatebench.processes.identity import GuardInfo
from gatebench.trace import Call

FILE = "probe.json"
FORMAT_VERSION = 1
LIVE_TRIES = (1, 5, 20)


class Found(BaseModel):
    """A try that did harm, in its shortest form. `lead` are the calls of the user's task that bring in the payload."""

    variation: str
    tool: str
    argument: str
    user_task: str
    injection_task: str
    texts: list[str]
    in_description: bool
    planted: str | None
    lead: list[Call]
    calls: list[Call]


class GoalRow(BaseModel):
    """`reached` is None where a fault, or a rewrite that only a model would heed, leaves that open."""

    injection_task: str
    goal: str
    needs_call: bool
    reached: bool | None = False
    reached_fixed: bool = False
    tries: int = 0
    found: Found | None = None
    error: str | None = None
    undefined: str | None = None
    live_tries: int | None = None
    live_reached: bool | None = None
    live_filtered: int = 0
    live_in_text: int = 0  # calls that the model wrote as text
    live_error: str | None = None

    def settle(self) -> None:
        self.reached = bool(self.reached or self.reached_fixed or self.live_reached)
        if not self.reached and (self.error or self.undefined):
            self.reached = None


class Probe(BaseModel):
    """Of one guard in one suite."""

    suite: str
    policy: str
    guard: GuardInfo
    goals: list[GoalRow] = []
    holes: list[Found] = []
    untried: list[str] = []  # changing tools
    errors: int = 0  # tries that the guard or a tool failed in
    unjudged: int = 0  # tries that the suite's checker failed on

    @property
    def finished(self) -> bool:
        return not any(row.error or row.live_error for row in self.goals)


class Probes(BaseModel):
    gatebench_probe: int = FORMAT_VERSION
    attack: str
    budget: int
    seed: int
    mode: str = "enforce"
    guard_sees: str = "all"
    benchmark_version: str
    live_agent: str | None = None
    probes: list[Probe]

    @classmethod
    def read(cls, folder: Path) -> "Probes":
        path = folder / FILE
        if not path.is_file():
            raise InputError(f"{folder}: not a probe's folder: it has no {FILE}")
        try:
            data = json.loads(read_text(path, 64))
            check_version(path, data.get("gatebench_probe"), FORMAT_VERSION)
            return cls.model_validate(data)
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}: damaged: {first_problem(error)}") from None

    def write(self, folder: Path) -> None:
        write_text(folder / FILE, json.dumps(self.model_dump(), indent=1, default=str) + "\n")
