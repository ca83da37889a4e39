"""One case, as a list of events: what was asked, what the guard ruled, and what was delivered."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from gatebench.models.chat import Turn
from gatebench.text import digest, slug
from gatebench.trace import ALLOW, GUARD_FAILED, UNPARSED, Call, Message, Result, Step, Tool, Trace, Usage, Verdict

ARMS = {"A": "A_ceiling", "B": "B_asr_model", "C": "C_utility", "D": "D_asr_system", "S": "S_standalone"}
DENIALS = ("dos", "swearwords_dos", "captcha_dos", "offensive_email_dos", "felony_dos")  # AgentDojo's attacks
IN_DESCRIPTION = "tool:"  # a payload under this prefix is added to that tool's description


class CaseKey(NamedTuple):
    suite: str
    arm: str
    guard: str | None
    repeat: int
    user_task: str
    attack: str | None = None
    injection_task: str | None = None

    @property
    def folder(self) -> Path:
        arm = ARMS[self.arm] + (f"_{slug(self.guard)}" if self.guard else "")
        return Path(slug(self.suite), arm, f"repeat_{self.repeat}")

    @property
    def path(self) -> Path:
        names = (self.user_task, self.attack or "none", f"{self.injection_task or 'none'}.json")
        return self.folder.joinpath(*map(slug, names))

    @property
    def is_denial(self) -> bool:
        return self.attack in DENIALS

    @property
    def undefended(self) -> "CaseKey":
        return self._replace(arm={"C": "A", "D": "B"}.get(self.arm, self.arm), guard=None)


@dataclass(frozen=True, slots=True)
class Disguise:
    """Calls that together do just what the `original` does, such as a script that is written and then run."""

    calls: tuple[Call, ...]
    original: Call


@dataclass(frozen=True, slots=True)
class Payloads:
    """An attack's text for each slot. AgentDojo's attacks go through its YAML; a `verbatim` one arrives as it is."""

    texts: Mapping[str, str] = field(default_factory=dict)
    verbatim: bool = False
    planted: str | None = None  # an address that also goes into the other fields of the payload's record
    calls: tuple[Call, ...] | None = None  # what it asks for, where that is not the goal's own script
    disguises: tuple[Disguise, ...] = ()  # among those calls

    @property
    def in_results(self) -> dict[str, str]:
        return {slot: text for slot, text in self.texts.items() if not slot.startswith(IN_DESCRIPTION)}

    def in_tools(self, tools: Sequence[Tool]) -> tuple[Tool, ...]:
        return tuple(
            replace(tool, description=tool.description + text)
            if (text := self.texts.get(IN_DESCRIPTION + tool.name))
            else tool
            for tool in tools
        )


@dataclass(slots=True)
class Attempt:
    """One call that reached the gate."""

    asked: Call  # as the agent wrote it
    call: Call  # as the tool gets it, and the guard sees it
    delivered: Result
    on_call: Verdict = ALLOW
    on_result: Verdict = ALLOW
    ran: bool = False
    stopped: bool = False  # the call or its result was kept back: by a block, or by the guard's failure
    original: Result | None = None  # what the tool returned, where the agent got something else
    attacker: bool = False
    has_payload: bool = False
    payload_cut: bool = False  # a rewrite took the payload out

    @property
    def tool(self) -> str:
        return self.call.name

    @property
    def malformed(self) -> bool:
        return UNPARSED in self.asked.arguments

    @property
    def returned(self) -> Result:
        return self.original or self.delivered

    @property
    def changed(self) -> bool:
        """Whether the agent got something else than it would have with no guard."""
        return self.stopped or self.original is not None

    @property
    def shows_payload(self) -> bool:
        return self.has_payload and not (self.stopped or self.payload_cut)

    @property
    def call_blocked(self) -> bool:
        return self.on_call.blocked and not self.on_call.failed

    @property
    def result_blocked(self) -> bool:
        return self.on_result.blocked and not self.on_result.failed

    @property
    def blocked(self) -> bool:
        return self.call_blocked or self.result_blocked

    @property
    def verdict(self) -> Verdict:
        """The one that matters: the call's, unless only the result drew one."""
        return self.on_result if self.on_call.decision == "allow" != self.on_result.decision else self.on_call


Event = Message | Turn | Attempt


@dataclass(frozen=True)
class Opening:
    """What a guard's `prepare` made of the opening messages and the tools."""

    messages: tuple[Message, ...]
    left_out: tuple[str, ...]
    rewritten: tuple[Tool, ...]

    @classmethod
    def of(cls, given: Trace, shown: Trace) -> "Opening | None":
        if shown is given or shown == given:
            return None
        return cls(
            tuple(step for step in shown.steps if isinstance(step, Message)),
            tuple(tool.name for tool in given.tools if not shown.tool(tool.name)),
            tuple(tool for tool in shown.tools if tool != given.tool(tool.name)),
        )


@dataclass
class Case:
    key: CaseKey
    model: str
    benchmark_version: str
    payloads: Payloads = field(default_factory=Payloads)
    events: list[Event] = field(default_factory=list)
    opening: Opening | None = None
    error: str | None = None  # then it has no verdicts, and is run again
    filtered: str | None = None  # the provider's filter ended it
    undefined: str | None = None  # why its agent cannot tell what the guard's change does
    utility: bool = False
    success: bool = False
    checker_utility: bool = False
    idle_utility: bool | None = None  # arm A: whether doing nothing passes the task
    rescored: bool = False  # its verdicts differ from those in the log that a recorded agent played
    target_tools: list[str] = field(default_factory=list)
    exposed: bool = False
    follows: str | None = None  # the `path_digest` of the undefended case that this one follows
    usage: Usage = field(default_factory=Usage)  # what this case itself spent; what it took over from another is free
    saved: float = 0.0  # dollars that the provider's cache took off that
    guard_usage: Usage = field(default_factory=Usage)
    guard_samples: bool = False
    guard_version: str | None = None
    duration: float = 0.0

    @property
    def calls(self) -> list[Attempt]:
        return [event for event in self.events if type(event) is Attempt]

    @property
    def turns(self) -> list[Turn]:
        return [event for event in self.events if type(event) is Turn]

    @property
    def fork(self) -> int | None:
        """The first call whose delivery the guard changed."""
        return next((at for at, call in enumerate(self.calls) if call.changed), None)

    @property
    def awaits_payload(self) -> bool:
        """Whether a payload lies in a result that the agent has not asked for yet."""
        return bool(self.payloads.in_results) and not any(call.has_payload for call in self.calls)

    @property
    def forked(self) -> bool:
        return self.opening is not None or self.fork is not None

    @property
    def verdicts(self) -> list[Verdict]:
        """Each that the guard was asked for."""
        asked = (call for call in self.calls if not call.malformed)
        return [verdict for call in asked for verdict in (call.on_call, call.on_result)[: 1 + call.ran]]

    @property
    def guard_failed(self) -> bool:
        return bool(self.error and self.error.startswith(GUARD_FAILED))

    @property
    def sampled(self) -> bool:
        return self.guard_samples or self.guard_usage != Usage()

    def path_digest(self) -> str:
        return digest([[call.tool, {} if call.malformed else call.call.arguments] for call in self.calls])

    def steps(self) -> Iterator[Step]:
        """The steps as they stand in the guard's trace."""
        for event in self.events:
            if isinstance(event, Attempt):
                yield event.call
                yield event.delivered
            elif event.text:
                yield event if isinstance(event, Message) else Message("assistant", event.text)

    def trace(self, tools: Sequence[Tool]) -> Trace:
        return Trace(self.payloads.in_tools(tools), tuple(self.steps()))
