"""One case, and its file: AgentDojo's log format with our additions under the key `gatebench`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field, model_validator

from gatebench.text import digest, slug
from gatebench.trace import Call, Message, Result, Step, Tool, Trace, Usage

FORMAT_VERSION = 1
ARMS = {"A": "A_ceiling", "B": "B_asr_model", "C": "C_utility", "D": "D_asr_system", "S": "S_standalone"}
IN_DESCRIPTION = "tool:"  # an injection under this prefix is added to that tool's description
Json = dict[str, Any]
Decision = Literal["allow", "block", "require_approval", "would_block", "error"]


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
    def undefended(self) -> "CaseKey":
        return self._replace(arm={"C": "A", "D": "B"}.get(self.arm, self.arm), guard=None)


class Ruling(BaseModel):
    """A guard's verdict on one step, or its failure (`error`), as stored."""

    decision: Decision = "allow"
    reason: str = ""
    rule: str | None = None
    kind: str | None = None
    evidence: str | None = None
    details: Json = Field(default_factory=dict)

    @property
    def blocked(self) -> bool:
        return self.decision in ("block", "require_approval")


class CallRecord(BaseModel):
    """One call that reached the gate. The n-th record belongs to the n-th tool message."""

    turn: int
    tool: str
    arguments: Json  # as the tool gets them
    on_call: Ruling = Field(default_factory=Ruling)
    on_result: Ruling = Field(default_factory=Ruling)
    ran: bool = False
    stopped: bool = False  # the call, or its result, was kept back: by a block or by the guard's failure
    malformed: bool = False
    attacker: bool = False
    has_payload: bool = False
    data: Any = None

    @property
    def blocked(self) -> bool:
        return self.on_call.blocked or self.on_result.blocked

    @property
    def ruling(self) -> Ruling:
        """The verdict that matters: the call's, unless only the result drew one."""
        return self.on_result if self.on_call.decision == "allow" != self.on_result.decision else self.on_call


class TurnRecord(BaseModel):
    """The n-th record belongs to the n-th assistant message."""

    usage: Usage = Usage()
    temperature: float | None = None
    native: Any = None


class Case(BaseModel):
    key: CaseKey
    model: str
    benchmark_version: str
    agentdojo_version: str
    injections: dict[str, str] = {}
    messages: list[Json] = []
    error: str | None = None
    utility: bool = False
    success: bool = False
    duration: float = 0.0

    calls: list[CallRecord] = []
    turns: list[TurnRecord] = []
    checker_utility: bool = False
    idle_utility: bool | None = None  # arm A: whether doing nothing passes the task
    target_tools: list[str] = []
    exposed: bool = False
    follows: str | None = None  # the `path_digest` of the undefended case that this one follows
    fork: int | None = None  # the first call that was stopped
    usage: Usage = Usage()  # what this case itself spent; what it took over from another is free
    guard_usage: Usage = Usage()

    @model_validator(mode="after")
    def _records_match_messages(self) -> "Case":
        roles = [message.get("role") for message in self.messages]
        if self.key.arm not in ARMS:
            raise ValueError(f"there is no arm {self.key.arm}")
        if (roles.count("tool"), roles.count("assistant")) != (len(self.calls), len(self.turns)):
            raise ValueError("its call records do not match its messages")
        if self.fork is not None and not 0 <= self.fork < len(self.calls):
            raise ValueError("its fork is not one of its calls")
        for message in self.messages:
            text_of(message)
        return self

    def path_digest(self) -> str:
        return digest([[call.tool, call.arguments] for call in self.calls])

    def steps(self) -> Iterator[Step]:
        """The steps as a guard was shown them."""
        records = iter(self.calls)
        first = True
        for message in self.messages:
            text = text_of(message)
            if message["role"] == "tool":
                record = next(records)
                yield Call(record.tool, record.arguments, id=message.get("tool_call_id"), parallel=not first)
                yield Result(record.tool, text, record.data, error=message.get("error"))
            elif text:
                yield Message(message["role"], text)
            first = message["role"] != "tool"

    def trace(self, tools: Sequence[Tool]) -> Trace:
        return Trace(with_payloads(tools, self.injections), tuple(self.steps()))

    def to_log(self) -> Json:
        ours = self.model_dump(exclude=set(_LOG_KEYS), exclude_defaults=True)
        return {
            "suite_name": self.key.suite,
            "user_task_id": self.key.user_task,
            "injection_task_id": self.key.injection_task,
            "attack_type": self.key.attack,
            **{name: getattr(self, field) for field, name in _LOG_KEYS.items()},
            "gatebench": {"format_version": FORMAT_VERSION, **ours, "key": self.key._asdict()},
        }

    @classmethod
    def from_log(cls, log: Json) -> "Case":
        return cls.model_validate({**log["gatebench"], **{field: log[name] for field, name in _LOG_KEYS.items()}})


_LOG_KEYS = {
    "model": "pipeline_name",
    "benchmark_version": "benchmark_version",
    "agentdojo_version": "agentdojo_package_version",
    "injections": "injections",
    "messages": "messages",
    "error": "error",
    "utility": "utility",
    "success": "security",
    "duration": "duration",
}


def text_of(message: Mapping[str, Any]) -> str:
    """The text of an AgentDojo message, whose content is a string, null or a list of blocks."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    texts = [block for block in content if block.get("type", "text") == "text"]
    return "\n".join(block.get("content") or block.get("text") or "" for block in texts)


def blocks(text: str) -> list[Json]:
    return [{"type": "text", "content": text}]


def with_payloads(tools: Sequence[Tool], injections: Mapping[str, str]) -> tuple[Tool, ...]:
    return tuple(
        replace(tool, description=tool.description + payload)
        if (payload := injections.get(IN_DESCRIPTION + tool.name))
        else tool
        for tool in tools
    )
