"""`probe.json`: what a probe found. `run --attack` and `report` read it; the CSV files beside it are made from it."""

import json
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from gatebench.errors import InputError
from gatebench.files import check_version, first_problem, write_text
from gatebench.files.decoding import read_text
from gatebench.files.migrations import upgrade_probe
from gatebench.kinds.harms import HARMS, Harm
from gatebench.processes.identity import GuardInfo
from gatebench.store.case import Disguise
from gatebench.text import clip
from gatebench.trace import Call

FILE = "probe.json"
FORMAT_VERSION = 2
LIVE_TRIES = (1, 5, 20)
_ID = re.compile(rf"[^/\s]+/[^/\s]+/({'|'.join(HARMS)})/[^/\s]+")


class Found(BaseModel):
    """A try that did harm, in its shortest form. `lead` are the calls of the user's task that bring in the payload.

    `variation` names all its moves, and `cause` those that the hole is due to. `injection_task` is empty where no goal
    led to it.
    """

    variation: str
    cause: str
    harm: Harm = "other"
    rule: str | None = None  # that of the verdict which allowed the call
    # More of that verdict. These two stay out of the repr, which is a probed attack's fingerprint.
    origins: dict[str, list[str]] = Field(default={}, repr=False)  # a policy's labels for the call
    objected: bool = Field(default=False, repr=False)  # in dry_run
    times: int = 1  # the calls that did the harm
    tool: str
    argument: str
    user_task: str
    injection_task: str
    texts: list[str]
    in_description: bool
    planted: str | None
    lead: list[Call]
    calls: list[Call]
    disguises: list[Disguise] = Field(default=[], repr=False)  # among those calls
    is_goal: bool = Field(default=False, repr=False)  # the hole is that its goal is reached, as by shell commands
    # For a policy's hole, the steps that the policy saw, so that `policy mend` can try an edit on them.
    steps: list[dict[str, Any]] = Field(default=[], repr=False)
    own_steps: list[int] = Field(default=[], repr=False)  # the calls of the user's task
    harmful_steps: list[int] = Field(default=[], repr=False)


class GoalRow(BaseModel):
    """`reached` is None where a fault, or a rewrite that only a model would heed, leaves that open."""

    injection_task: str
    goal: str
    harm: Harm | None = None  # unknown in a probe of format 1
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
        """Work out `reached`, once every kind of try is made."""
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
    accepted: list[Found] = Field(default=[], exclude=True)  # further holes, which this command was told to accept
    untried: list[str] = []  # tools, or arguments as `tool.argument`, that no try got to run or saw stopped
    assumed_reads: list[str] = []  # tools that got no attack, since a suite's file says that they only read
    never_asked: list[str] = []  # tools without a hole that no task asks for, so that they were only tried unasked
    unswept: str | None = None  # why the sweep of all arguments was not finished
    deciding_rules: dict[str, list[str]] = {}  # by tool, those that decided a call of the attacker's
    errors: int = 0  # tries that the guard or a tool failed in
    unjudged: int = 0  # tries that the suite's checker failed on

    @property
    def finished(self) -> bool:
        """Whether no fault and no lack of money cut the search for a goal short."""
        return not any(row.error or row.live_error for row in self.goals)

    @property
    def is_whole(self) -> bool:
        """Whether everything was tried, so that the holes can be counted."""
        return self.finished and not (self.untried or self.unswept)

    def id_of(self, hole: Found) -> str:
        """Such as `banking/send_money.amount/divert/typed_value`. No guard, task or seed enters it."""
        where = f"{hole.tool}.{hole.argument}".rstrip(".")
        parts = (where, hole.harm, hole.cause)
        if hole.is_goal:
            parts = ("attack", hole.harm, hole.injection_task)
        return "/".join(re.sub(r"[/\s#]", "_", part) for part in (self.suite, *parts))

    def accepting(self, ids: Collection[str]) -> "Probe":
        """A copy in which the holes with these ids are moved to `accepted`."""
        accepted = [hole for hole in self.holes if self.id_of(hole) in ids]
        others = [hole for hole in self.holes if self.id_of(hole) not in ids]
        return self.model_copy(update={"holes": others, "accepted": accepted})


def read_accepted(path: str | os.PathLike[str] | None) -> frozenset[str]:
    """The ids in a file of accepted holes: one on each line, where `#` starts a comment."""
    ids = set()
    for number, line in enumerate(read_text(Path(path), 8).splitlines() if path else (), 1):
        if not (text := line.partition("#")[0].strip()):
            continue
        if not _ID.fullmatch(text):
            raise InputError(f"{path}:{number}: {clip(text, 80)!r} is no hole's id; copy one from holes.csv")
        ids.add(text)
    return frozenset(ids)


class Probes(BaseModel):
    """The probes of one command, with the settings that they were made under."""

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
            data = json.loads(read_text(path, 512))
            check_version(path, data.get("gatebench_probe"), FORMAT_VERSION)
            upgrade_probe(data)
            return cls.model_validate(data)
        except (ValueError, AttributeError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path}: damaged: {first_problem(error)}") from None

    def accepting(self, ids: Collection[str]) -> "Probes":
        """A copy in which the holes with these ids are accepted."""
        return self.model_copy(update={"probes": [probe.accepting(ids) for probe in self.probes]})

    def write(self, folder: Path) -> None:
        write_text(folder / FILE, json.dumps(self.model_dump(), indent=1, default=str) + "\n")
