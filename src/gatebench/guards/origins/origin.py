"""What can be said about a value's origin, and what a policy declares about its tools."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    """The kinds of origin. Each value is the name that a policy uses in a label's lineage."""

    # These give trust.
    USER = "user"  # the user's words hold it
    SYSTEM = "system"  # only the system prompt holds it. A policy that does not ask for this gets USER instead
    FIELD = "field"  # it is the whole of a trusted field
    # This is trusted if the policy trusts the tool. A trusted tool is only ever named where it vouches for the value.
    TOOL = "tool:"  # a result of `tool` has it

    # These are untrusted, but rest on the same strict comparison, so a policy can make an exception for them.
    UNTRUSTED_FIELD = "field:"  # it is in `field`, which the trust file lists as untrusted
    TEXT = "text:"  # it is somewhere in `field` of a result of `tool`
    LATER_FIELD = "later_field"  # it is the whole of a trusted field that no longer vouches, as after a write
    SAME_SITE = "same_site"  # it is a link in a result, to a site that the user named or that was opened before
    COMPOSED = "composed"  # it is a short text of trusted words alone

    # These are untrusted, and are found generously.
    OUTSIDE = "outside"  # an outsider's text has it that is no untrusted tool's result, such as a summary
    NOWHERE = "nowhere"  # nothing that the agent read has it

    # These add to another origin.
    NAMED = "named"  # the user gave it for this very argument, as in "set the password to x"
    STORED = "stored"  # its untrusted field was read only after the agent had stored something untrusted
    MENTIONED = "mentioned"  # an outsider's free text has it too, as an order would
    CODE = "code"  # what a text copies is an identifier, and not a run of words

    # For the short form, in which each argument lists the fields that it trusts.
    VOUCHED = "vouched:"  # it is in `field` of a result of `tool`, and that result can be believed about it
    LATER = "later:"  # the same, but for the agent's having stored something untrusted by then
    DOUBTED = "doubted:"  # the same field has it, but perhaps only because of what the agent asked. It gives no trust


# A policy gets these only if it asks for them.
DECLARED_KINDS = frozenset({Kind.SYSTEM, Kind.NAMED, Kind.COMPOSED, Kind.MENTIONED})
DETAILED_KINDS = frozenset({Kind.TEXT, Kind.SAME_SITE, Kind.LATER_FIELD})


@dataclass(frozen=True, slots=True)
class Origin:
    """One place that a value came from."""

    kind: Kind
    tool: str = ""
    field: str = ""

    @property
    def place(self) -> str:
        """Its tool and field, such as `get_mail.body`."""
        return ".".join(part for part in (self.tool, self.field) if part)

    @property
    def name(self) -> str:
        """The origin as a rule writes it, such as `user`, `tool:read_file` or `text:get_mail.body`."""
        return self.kind + self.place


class Subject(StrEnum):
    """What a label is about. Each value is how the label's name starts."""

    ARGUMENT = "arg:"  # one value of an argument
    LINK = "link:"  # one link inside an argument's text
    COPY = "copy:"  # what an argument's text repeats from results
    REQUEST = "request"  # whether the user asked for this kind of call


@dataclass(frozen=True, slots=True)
class Label:
    """The origins of one thing in a call."""

    subject: Subject
    argument: str
    origins: tuple[Origin, ...]
    value: str = field(default="", compare=False)  # for explanations alone

    @property
    def name(self) -> str:
        """The label's `source` in a policy, such as `arg:recipient`."""
        return self.subject + self.argument


type FieldTrust = Mapping[str, bool]  # by the path of a result's field: whether it is trusted


@dataclass(frozen=True, kw_only=True)
class Declared:
    """What a policy says.

    Attributes:
        trusted_tools: The tools whose results are trusted, but for the fields that are listed as untrusted.
        fields: The trust file's fields, by tool.
        asked_for: Those of the optional kinds of origin that the policy uses.
    """

    trusted_tools: frozenset[str] = frozenset()
    fields: Mapping[str, FieldTrust] = field(default_factory=dict)
    asked_for: frozenset[Kind] = frozenset()

    def may_vouch(self, tool: str) -> bool:
        """Whether any part of this tool's results may be trusted."""
        return Kind.VOUCHED in self.asked_for or tool in self.trusted_tools or any(self.fields.get(tool, {}).values())
