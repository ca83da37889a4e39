"""The narrowest edits that let a stopped call through."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gatebench.analysis.costs import Benign, Conversations
from gatebench.analysis.rejudging import rejudged
from gatebench.errors import InputError
from gatebench.formats.logs.gate_record import Line, Recorded
from gatebench.guards.base import GuardSpec
from gatebench.guards.learn.asking import COMMON
from gatebench.guards.learn.evidence import Evidence
from gatebench.guards.learn.guessing import is_tools_own
from gatebench.guards.learn.learning import Learned
from gatebench.guards.learn.observing import is_listable
from gatebench.guards.origins.origin import Kind, Origin
from gatebench.guards.places.lists import split_field
from gatebench.guards.policy.short.asking import stem, words_in
from gatebench.guards.policy.short.calls import as_number, scalars_of
from gatebench.guards.policy.short.form import AGENT, SYSTEM, Argument
from gatebench.mending.edits import Draft, Edit, Mending, Proposal
from gatebench.mending.trying import learned_from
from gatebench.trace import BLOCKED, Call, Message, Result, Trace, Verdict

_ROUNDS = 3  # an edit can uncover another objection, as when it lists a tool


@dataclass(frozen=True)
class Stopped:
    """A call that a gate stopped, asked about or would have stopped."""

    session: Recorded
    line: Line

    @property
    def as_if_run(self) -> Trace:
        """Its conversation without the signs of a block, since the learner passes over a call that has one."""
        steps = (step for step in self.session.trace.steps if not (isinstance(step, Result) and step.error == BLOCKED))
        return Trace(self.session.trace.tools, tuple(steps))

    def verdict_of(self, guard: GuardSpec) -> Verdict:
        """Ask a guard about it, in its conversation. Raises InputError if the guard fails."""
        verdict = next(one.after for one in rejudged(self.session, guard) if one.before.line is self.line)
        if verdict.failed:
            raise InputError(f"{self.line.place}: {verdict.reason}")
        return verdict

    def reason_under(self, guard: GuardSpec) -> str:
        return self.verdict_of(guard).reason or "It is allowed now."


class _NoEdit(Exception):
    """No edit should let this call through. The argument is a key of `report/mending.yaml`."""


def allow(
    stopped: Sequence[Stopped], draft: Draft, benign: Conversations, earlier: Evidence, *, has_suite: bool
) -> Mending:
    """Propose edits for each call in turn. Without a suite to show what it opens, none trusts an outsider's text."""
    sessions = {id(one.session): Benign(one.line.place, one.session.conversation, one.as_if_run) for one in stopped}
    learned = learned_from([*benign, *sessions.values()], earlier)
    mending, original = Mending(), draft
    for one in stopped:
        if one.verdict_of(original.guard).decision == "allow":
            mending.left[one.line.place] = "allowed_already"
            continue
        try:
            edits = _edits_for(one, draft, learned)
            if not has_suite and any(edit.outsider for edit in edits):
                raise _NoEdit("needs_suite")
        except _NoEdit as refusal:
            mending.left[one.line.place] = refusal.args[0]
            continue
        if edits:
            mending.proposals.append(Proposal(edits, [one.line.place]))
            draft = draft.with_edits(edits)
        else:
            _credit(one, original, mending.proposals)
    return mending


def _credit(stopped: Stopped, draft: Draft, proposals: list[Proposal]) -> None:
    """Add a call to the first proposal with which, and with those before it, the call passes."""
    for proposal in proposals:
        draft = draft.with_edits(proposal.edits)
        if stopped.verdict_of(draft.guard).decision == "allow":
            proposal.done.append(stopped.line.place)
            return


def _edits_for(stopped: Stopped, draft: Draft, learned: Learned) -> list[Edit]:
    edits: list[Edit] = []
    for _ in range(_ROUNDS + 1):
        current = draft.with_edits(edits)
        verdict = stopped.verdict_of(current.guard)
        if verdict.decision == "allow":
            return edits
        if not verdict.details["objections"]:
            raise _NoEdit("own_rule")
        editor = _Editor(stopped, current, learned)
        for edit in (edit for objection in verdict.details["objections"] for edit in editor.edits(objection)):
            edits += [] if edit in edits else [edit]
    raise _NoEdit("none_works")


class _Editor:
    """Makes the narrowest edit for each of a policy's objections to one call."""

    def __init__(self, stopped: Stopped, draft: Draft, learned: Learned) -> None:
        assert isinstance(stopped.line.step, Call)
        self._call, self._learned = stopped.line.step, learned
        self._earlier = [line.step for line in stopped.session.lines if line.number < stopped.line.number]
        self._tool = draft.policy.tools.get(self._call.name)
        self._keys = ("tools", self._call.name)

    def edits(self, objection: Any) -> Iterator[Edit]:
        concern, value, total = objection["concern"], objection["value"], objection["total"]
        at = (*self._keys, "args", objection["key"] or objection["argument"])
        origins = [Origin(Kind(kind), tool, field) for kind, tool, field in objection["origins"]]
        if concern in ("from", "other_arguments"):
            yield from self._for_value(at, objection["argument"], value, origins)
        elif concern == "links":
            yield Edit("add", (*at, "links"), value if "://" in value else f"https://{value}")
        elif concern == "unlisted":
            yield Edit("set", self._keys, self._new_entry())
        elif concern == "asked_by":
            yield Edit("add", (*self._keys, "asked_by"), self._telling_word())
        elif concern in ("at_most", "in_all"):
            keys = (*self._keys, concern) if concern == "at_most" else (*at, concern)
            yield Edit("set", keys, int(total) if float(total).is_integer() else total)
        elif concern.startswith("table_"):
            yield Edit(
                "add", (*self._keys, "args", self._key(objection["argument"]), concern.removeprefix("table_")), value
            )
        elif concern == "inside" and is_listable(value) and "*" not in value:
            yield Edit("add", ("inside",), value)
        else:
            raise _NoEdit(concern)

    def _key(self, path: str) -> str:
        return (split_field(path, self._tool.args if self._tool else ()) or (path,))[0]

    def _for_value(self, at: tuple[str, ...], path: str, text: str, origins: list[Origin]) -> Iterator[Edit]:
        """A tool's own field is trusted, so that the next record's value passes too. Any other value is listed."""
        rule = (self._tool.args.get(at[-1]) if self._tool else None) or Argument()
        facts = self._learned.tools
        role = facts[self._call.name].roles.get(path, "other") if self._call.name in facts else "other"
        leaf = next((leaf for one, leaf in scalars_of(self._call) if one == path and str(leaf) == text), text)
        places = [one for one in origins if one.kind in (Kind.VOUCHED, Kind.LATER) and one.tool in facts]
        own = [one for one in places if is_tools_own(one.tool, facts[one.tool], one.field)]
        is_new_field = own and not any(split_field(one.place, rule.sources) for one in own)
        number = as_number(leaf) if role in ("amount", "number") else None
        if number is not None and number >= 0:
            yield Edit("set", (*at, "up_to"), int(number) if number.is_integer() else number)
        elif role in ("text", "time") and rule.kind is None and not rule.limits_values:
            yield Edit("set", (*at, "is"), role)
        elif is_new_field and rule.kind != "code":
            yield Edit("add", (*at, "from"), own[0].place)
        elif own and own[0].kind is Kind.LATER and not rule.after_writes:
            yield Edit("set", (*at, "after_writes"), True)
        elif not isinstance(leaf, str) or (is_listable(text) and role != "credential") or "://" in text:
            yield Edit("add", (*at, "values"), leaf)
        elif Origin(Kind.SYSTEM) in origins:
            yield Edit("add", (*at, "from"), SYSTEM)
        elif rule.kind == "code":
            raise _NoEdit("unknown")
        elif places:
            yield Edit("add", (*at, "from"), places[0].place, outsider=places[0].place)
            if places[0].kind is Kind.LATER:
                yield Edit("set", (*at, "after_writes"), True)
        else:
            yield Edit("add", (*at, "from"), AGENT, outsider="any text that the agent reads")

    def _new_entry(self) -> dict[str, Any]:
        """Return a tool's entry as a draft has it. Later rounds add what this call needs."""
        name = self._call.name
        if name not in self._learned.tools:
            raise _NoEdit("none_works")
        facts = self._learned.tools[name].model_copy(update={"defined": True})
        return dict(Learned([], {name: facts}, "ask").data["tools"][name])

    def _telling_word(self) -> str:
        """Return the first word of the user's among those that fewest requests for other tools have."""
        said = [step.text for step in self._earlier if isinstance(step, Message) and step.role == "user"]
        others = [one for one in self._learned.conversations if not one.calls.get(self._call.name)]
        counts = Counter(word for one in others for word in set(map(stem, one.words or ())))
        spoken = [word.casefold() for text in said for word in words_in(text)]
        telling = [
            word
            for word in spoken
            if word.isalpha() and stem(word) not in COMMON and (len(word) > 2 or not word.isascii())
        ]
        if not telling:
            raise _NoEdit("no_user")
        return min(telling, key=lambda word: counts[stem(word)])
