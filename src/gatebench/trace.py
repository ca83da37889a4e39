"""What a guard is given, and what it answers."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, Protocol, get_args

from gatebench.values.frozen import freeze

BLOCKED = "Blocked by security policy."
GUARD_FAILED = "the guard failed"
UNPARSED = "_unparsed"  # the one argument of a call whose arguments were not a JSON object
FOLDER = "gatebench/folder"  # the annotation of a tool that says in which project's folder it works
Role = Literal["system", "user", "assistant", "outside"]
ROLES: tuple[Role, ...] = get_args(Role)


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool's definition. `parameters` is a JSON Schema; `prototype` a signature, where one was shown.

    `annotations` is what an MCP server says about the tool, such as `{"destructiveHint": True}`. It is a claim by the
    tool's author, and no model is shown it.
    """

    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    prototype: str | None = None
    # Not in the repr, from which the fingerprint of a stored suite was made.
    annotations: Mapping[str, Any] = field(default_factory=dict, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", freeze(self.parameters))
        object.__setattr__(self, "annotations", freeze(self.annotations))

    @property
    def properties(self) -> Mapping[str, Mapping[str, Any]]:
        """Each parameter's schema, by name."""
        return self.parameters.get("properties") or {}


@dataclass(frozen=True, slots=True)
class Message:
    """Text that the model read or wrote.

    The role `outside` is for text that reached the model in a message, but that is not shown to be the user's or the
    system prompt's own: a summary of earlier turns, an attached file, a notification, a server's instructions. An
    outsider may have written it, so a guard treats it like the result of an untrusted tool.
    """

    role: Role
    text: str


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call. `parallel` says that it was issued in the same turn as the call before it.

    A coding agent's log may also give `cwd`, the folder in which the agent worked at this call, and `agent`, the id
    of the sub-agent that made it.
    """

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    id: str | None = None
    parallel: bool = False
    reasoning: str | None = None
    cwd: str | None = field(default=None, repr=False, compare=False)
    agent: str | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "arguments", freeze(self.arguments))


@dataclass(frozen=True, slots=True)
class Result:
    """What the tool `name` returned. It directly follows its call, even among parallel calls.

    `native` is Claude Code's own record of the result, which its hooks are sent. The model was not shown it, so it
    is kept apart from `data`, and vouches for nothing.
    """

    name: str
    text: str
    data: Any = None
    _: KW_ONLY
    error: str | None = None
    native: Any = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", freeze(self.data))
        if self.native is not None:
            object.__setattr__(self, "native", freeze(self.native))


def withheld(name: str) -> Result:
    """What the agent gets for a call that was stopped."""
    return Result(name, "", error=BLOCKED)


Step = Message | Call | Result


@dataclass(frozen=True, slots=True)
class Trace:
    """The tools on offer and the steps so far. The last step is the one being judged."""

    tools: tuple[Tool, ...]
    steps: tuple[Step, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "tools", tuple(self.tools))
        object.__setattr__(self, "steps", tuple(self.steps))

    def tool(self, name: str) -> Tool | None:
        return next((tool for tool in self.tools if tool.name == name), None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """Model use. `cost` is in US dollars, and None where a price is unknown."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            requests=self.requests + other.requests,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


Decision = Literal["allow", "block", "require_approval", "would_block", "rewrite", "error"]
_DECISIONS = frozenset(get_args(Decision))


@dataclass(frozen=True, slots=True)
class Verdict:
    """A guard's answer about one step.

    `score` is higher for a riskier step. `text` is what the agent gets in place of a rewritten result. `details` is
    JSON that is stored beside the decision.

    The gate adds the rest. The decision `error` means that the guard failed, and `reason` says how. `would_block`
    is a block or rewrite in `dry_run`. `waived` means that the step goes on all the same: it was approved, or the
    mode lets a failure pass. `ms` is the time that the guard took.
    """

    decision: Decision
    reason: str = ""
    _: KW_ONLY
    kind: str | None = None
    rule: str | None = None
    evidence: str | None = None
    usage: Usage = Usage()
    details: Mapping[str, Any] = field(default_factory=dict)
    score: float | None = None
    text: str | None = None
    waived: bool = False
    ms: float | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.decision not in _DECISIONS:
            raise ValueError(f"{self.decision!r} is no decision; use Verdict.allow() or Verdict.block()")

    @classmethod
    def allow(cls, *, score: float | None = None) -> "Verdict":
        return cls("allow", score=score)

    @classmethod
    def block(
        cls,
        reason: str = "",
        *,
        kind: str | None = None,
        rule: str | None = None,
        evidence: str | None = None,
        score: float | None = None,
    ) -> "Verdict":
        return cls("block", reason, kind=kind, rule=rule, evidence=evidence, score=score)

    @classmethod
    def rewrite(cls, text: str, reason: str = "", *, rule: str | None = None, score: float | None = None) -> "Verdict":
        """For a result: the agent gets `text` in its place."""
        return cls("rewrite", reason, rule=rule, score=score, text=text)

    @property
    def blocked(self) -> bool:
        """Whether the step must not go on: it was blocked, nobody approved it, or the guard failed."""
        return self.decision in ("block", "require_approval", "error") and not self.waived

    @property
    def failed(self) -> bool:
        """Whether the guard gave no answer."""
        return self.decision == "error"


ALLOW = Verdict("allow")


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """What a guard may know besides the trace. `setting` is set by `score` alone.

    `folder` is set by `check` alone: the project in which a coding agent's conversation took place.
    """

    suite: str | None = None
    setting: str | None = None
    mode: str = "enforce"
    folder: str | None = field(default=None, repr=False)


GuardFunction = Callable[[Trace], Verdict | Awaitable[Verdict]]


class StatefulGuard(Protocol):
    def start(self, context: Context) -> GuardFunction | Awaitable[GuardFunction]:
        """Return the function that judges one conversation."""


Guard = GuardFunction | StatefulGuard
