"""One conversation under a short policy: Interbolt is given the facts, and its objection is put into words."""

from collections import OrderedDict
from dataclasses import replace
from typing import Any

from gatebench.guards.base import WITHHELD
from gatebench.guards.origins.origin import Kind, Subject
from gatebench.guards.policy import engine
from gatebench.guards.policy.conversation import PolicyFollower
from gatebench.guards.policy.reasons import Objection, listing, origin_of, sentence, shown, with_reasons
from gatebench.guards.policy.short.calls import RuledCall
from gatebench.guards.policy.short.checks import APPROVED, LISTED, Check, Question
from gatebench.guards.policy.short.facts import Fact, Facts
from gatebench.guards.policy.short.file import ShortFile
from gatebench.guards.policy.short.form import USER
from gatebench.text import clip
from gatebench.trace import BLOCKED, Call, Message, Result, Verdict
from gatebench.values.frozen import freeze

_MOST_SHOWN = 20  # objections to one call. An approval is remembered only for those that the person saw
_MOST_WAITING = 1000  # calls that a person has not yet answered about
_LONGEST_LISTED = 400
_BEYOND_ANY_LIMIT = 1e300


class ShortFollower(PolicyFollower):
    def __init__(self, file: ShortFile, timeout: float) -> None:
        super().__init__(file, None, timeout)
        assert self._origins
        self._short = file
        self._facts = Facts(file, self._origins)
        self._latest: RuledCall | None = None
        self._waiting: OrderedDict[int, list[Fact]] = OrderedDict()  # by the call's identity
        self._run.read(engine.MARK)

    def hear(self, message: Message) -> None:
        super().hear(message)
        self._facts.hear(message)

    def begin(self, call: Call) -> None:
        self._latest = self._ruled(call)
        self._facts.count(self._latest, 1)
        super().begin(call)

    def _ruled(self, call: Call) -> RuledCall:
        return self._facts.ruled(call, self._tools.get(engine.sink_name(call.name)))

    def _tell_origins(self, call: Call) -> None:
        assert self._origins and self._latest
        ruled = self._latest
        is_vetted = call.name in self._short.policy.tools and not ruled.stores_own_text
        self._origins.begin(call, stores=ruled.acts, vetted=is_vetted)

    def finish(self, call: Call, result: Result) -> None:
        super().finish(call, result)
        self._waiting.pop(id(call), None)
        if result.error == BLOCKED:
            self._facts.count(self._ruled(call), -1)
        elif result.error != WITHHELD:
            self._facts.read(result)

    def approve(self, call: Call) -> None:
        self._facts.approve(self._waiting.pop(id(call), ()))

    def _decide(self, call: Call) -> Verdict:
        assert self._latest
        is_listed = call.name in self._short.policy.tools
        sink = engine.sink_name(call.name) if is_listed else engine.OTHER_CHANGES
        checks = self._short.all_checks[call.name if is_listed else None]
        facts = {check: self._facts.for_check(check, self._latest) for check in checks}
        arguments = {**call.arguments, engine.FACTS: {check.name: _told(check, facts[check]) for check in checks}}
        labels = self._labels(call, sink)
        verdict = _with_origins(self._check(sink, arguments, labels), facts)
        if verdict.decision == "allow":
            return verdict

        # Interbolt names the first rule that matched. A person who is asked must see all that is wrong.
        deciding_first = sorted(checks, key=lambda check: check.name != verdict.rule)
        unmet = [(check, fact) for check in deciding_first for fact in facts[check] if _fails(check, fact)]
        unmet, unshown = unmet[:_MOST_SHOWN], unmet[_MOST_SHOWN:]
        objections = [self._objection(call, check, fact) for check, fact in unmet]
        if any(rule.name == verdict.rule for rule in self._short.policy.rules.get(call.name, ())):
            objections.insert(0, self._rule_objection(call, sink, arguments, labels, verdict))
        self._waiting[id(call)] = [fact for _, fact in unmet]
        if len(self._waiting) > _MOST_WAITING:
            self._waiting.popitem(last=False)
        lacks_user = not self._facts.has_heard_user and any(USER in check.allowed for check, _ in unmet)
        listed = [_as_json(check, fact) for check, fact in unmet]
        verdict = replace(verdict, details={**verdict.details, "objections": listed})
        remarks = [
            sentence("more", count=str(len(unshown))) if unshown else "",
            sentence("no_user") if lacks_user else "",
        ]
        return with_reasons(verdict, objections, remarks)

    def _objection(self, call: Call, check: Check, fact: Fact) -> Objection:
        tool = self._short.policy.tools.get(call.name)
        origin, origin_words = origin_of(fact.origins, check.allowed)
        return Objection.worded(
            fact.concern,
            self._short.source.at(*(fact.keys or check.keys)),
            tool=call.name,
            argument=fact.argument,
            value=fact.value,
            origin=origin or fact.private,
            came_from=origin_words,
            allowed=listing(self._allowed(call, check), "and"),
            phrases=listing([shown(phrase) for phrase in (tool and tool.asked_by) or ()], "or"),
            total=f"{fact.total:.15g}",
            limit=f"{check.limit or 0:.15g}",
        )

    def _allowed(self, call: Call, check: Check) -> list[str]:
        """Return, in words, each thing that a check allows."""
        if check.question not in (Question.FROM, Question.LINKS):
            return []
        rule = self._short.policy.tools[call.name].args[check.argument]
        allowed = [sentence(f"allows_{one}", default=one) for one in check.allowed if one not in (LISTED, APPROVED)]
        if check.question is Question.LINKS:
            rule = rule.for_links
        if rule.named_by and allowed:
            allowed[-1] += sentence("allows_named_by", field=rule.named_by)
        allowed += [shown(value) for value in rule.values]
        allowed += [sentence("allows_folder", folder=folder) for folder in rule.folders]
        if rule.up_to is not None:
            allowed.append(sentence("allows_up_to", limit=f"{rule.up_to:.15g}"))
        if rule.kind == "time":
            allowed.append(sentence("allows_time"))
        return allowed


def _with_origins(verdict: Verdict, facts: dict[Check, list[Fact]]) -> Verdict:
    """Add where each judged value came from to a verdict's details, as a policy with labels does."""
    origins: dict[str, list[str]] = {}
    for check, fact in ((check, fact) for check, listed in facts.items() for fact in listed if fact.origins):
        name, _ = origin_of(fact.origins, check.allowed)
        subject = Subject.LINK if check.question is Question.LINKS else Subject.ARGUMENT
        known = origins.setdefault(subject + fact.argument.partition(".")[0], [])
        name = name if name in Kind else Kind.TEXT + name
        known += [] if name in known else [name]
    return replace(verdict, details=freeze({**verdict.details, "origins": origins})) if origins else verdict


def _as_json(check: Check, fact: Fact) -> dict[str, Any]:
    """Return an objection for a program to read."""
    return {
        "concern": str(fact.concern),
        "key": check.argument,
        "argument": fact.argument,
        "value": clip(fact.value, _LONGEST_LISTED),
        "origins": [[str(origin.kind), origin.tool, origin.field] for origin in fact.origins[:_MOST_SHOWN]],
        "total": min(fact.total, _BEYOND_ANY_LIMIT),
    }


def _told(check: Check, facts: list[Fact]) -> Any:
    """Return facts as a check's rule reads them: a number, or what speaks for each value."""
    if check.limit is not None:
        return float(min(max((fact.total for fact in facts), default=0), _BEYOND_ANY_LIMIT))
    return [list(support) for support in sorted({tuple(sorted(fact.support)) for fact in facts})]


def _fails(check: Check, fact: Fact) -> bool:
    """Whether this fact is one to show. It decides nothing."""
    return fact.support.isdisjoint(check.allowed) if check.limit is None else fact.total > check.limit
