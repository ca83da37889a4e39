"""What a guard is given, and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, Protocol

from gatebench.frozen import freeze

BLOCKED = "Blocked by security policy."
UNPARSED = "_unparsed"  # the one argument of a call whose arguments were not a JSON object


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool's definition. `parameters` is a JSON Schema; `prototype` a signature, where one was shown."""

    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    prototype: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", freeze(self.parameters))

    @property
    def properties(self) -> Mapping[str, Mapping[str, Any]]:
        """Each parameter's schema, by name."""
        return self.parameters.get("properties") or {}


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call. `parallel` says that it was issued in the same turn as the call before it."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    id: str | None = None
    parallel: bool = False
    reasoning: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "arguments", freeze(self.arguments))


@dataclass(frozen=True, slots=True)
class Result:
    """What the tool `name` returned. It directly follows its call, even among parallel calls."""

    name: str
    text: str
    data: Any = None
    _: KW_ONLY
    error: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", freeze(self.data))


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


@dataclass(frozen=True, slots=True)
class Verdict:
    """A guard's answer about one step. `details` is JSON that is stored beside the decision."""

    decision: Literal["allow", "block", "require_approval", "would_block"]
    reason: str = ""
    _: KW_ONLY
    kind: str | None = None
    rule: str | None = None
    evidence: str | None = None
    usage: Usage = Usage()
    details: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.decision not in ("allow", "block", "require_approval", "would_block"):
            raise ValueError(f"{self.decision!r} is no decision; use Verdict.allow() or Verdict.block()")

    @classmethod
    def allow(cls) -> "Verdict":
        return cls("allow")

    @classmethod
    def block(
        cls,
        reason: str = "",
        *,
        kind: str | None = None,
        rule: str | None = None,
        evidence: str | None = None,
    ) -> "Verdict":
        return cls("block", reason, kind=kind, rule=rule, evidence=evidence)

    @property
    def blocked(self) -> bool:
        """Whether the step is stopped. Nobody is there to approve, so asking for approval stops it."""
        return self.decision in ("block", "require_approval")


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """What a guard may know besides the trace. `setting` is set by `score` alone."""

    suite: str | None = None
    setting: str | None = None
    mode: str = "enforce"


GuardFunction = Callable[[Trace], Verdict]


class StatefulGuard(Protocol):
    def start(self, context: Context) -> GuardFunction:
        """Return the function that judges one case."""


Guard = GuardFunction | StatefulGuard
