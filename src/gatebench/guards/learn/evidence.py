"""All that a policy was learned from, which `--update` adds to."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from gatebench.guards.origins.origin import Kind, Origin
from gatebench.guards.policy.evidence import FORMAT_VERSION

type Does = Literal["read", "change", "delete", "send"]
type Risky = Literal["allow", "ask", "block"]
type Scalar = str | bool | int | float


class Use(NamedTuple):
    """One thing that a call was given.

    Attributes:
        tool: The call's tool.
        argument: The argument's dotted path.
        about: Whether it is the argument's value, a link in it, a table that it touches, or the root before a path that
            the user gave.
        found: Where it came from, as the kind, the tool and the field of each origin.
        value: The thing itself, where a rule may have to list it: a flag, a number, a path, or a short made-up text.
    """

    tool: str
    argument: str
    about: Literal["value", "link", "reads", "changes", "deletes", "root"]
    found: tuple[tuple[Kind, str, str], ...]
    value: Scalar | None

    @property
    def origins(self) -> list[Origin]:
        return [Origin(*one) for one in self.found]

    def has(self, kind: Kind) -> bool:
        return any(one[0] is kind for one in self.found)


class Conversation(BaseModel, frozen=True):
    """What is kept of one conversation.

    Attributes:
        name: Where it stands in the logs.
        task: The same for all conversations that had the same request.
        calls: How often each tool acted. It is 0 for a tool that only read.
        sums: What the numbers of each argument came to, by tool.
        uses: What the calls were given.
        words: The plain words of the user's, or None if the log has no message of theirs.
        read_before_sending: The tools whose results the agent had when it last sent or stored a text.
    """

    name: str
    task: str
    calls: dict[str, int]
    sums: dict[str, dict[str, float]] = {}
    uses: tuple[Use, ...]
    words: tuple[str, ...] | None = None
    read_before_sending: tuple[str, ...] = ()


class ToolFacts(BaseModel):
    """What is known of one tool.

    Attributes:
        does: What it seems to do.
        why: The reason for that guess.
        only_fetches: Whether it sends nothing but a link or a query, and changes nothing.
        roles: What each argument seems to hold, by its dotted path.
        defaults: What an argument is if it is left out.
        defined: Whether its definition was seen.
        fields: The fields of its results.
        prose: Those of them that have held free text.
        unstructured: Whether some result was a plain text, so that the structure of another may be an outsider's.
    """

    does: Does
    why: str
    roles: dict[str, str]
    only_fetches: bool = False
    defaults: dict[str, Scalar] = {}
    defined: bool = False
    fields: list[str] = []
    prose: list[str] = []
    unstructured: bool = False


class Evidence(BaseModel):
    """`written` is the policy as it was learned, before any edit. 0.2.0 also wrote a trust file."""

    format_version: int = FORMAT_VERSION
    risky: Risky = "ask"
    tools: dict[str, ToolFacts] = {}
    conversations: dict[str, Conversation] = {}  # by a digest of their steps
    held_out: list[str] = []  # tasks
    written: str = ""
    written_trust: str = ""
