"""Which origins each argument may have. A value passes if any of its origins is allowed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gatebench.guards.effects import STEERING, role_of
from gatebench.guards.learn.observing import Conversation, Facts, Use
from gatebench.guards.origins.origin import Kind, Subject

FEW = 2  # an allowance that rests on no more conversations than this is pointed out


@dataclass
class Rule:
    """For one label of one tool. `learned` has the conversations behind each origin that is not always allowed."""

    tool: str
    label: str
    role: str | None
    deletes: bool
    seen: set[str] = field(default_factory=set)
    learned: dict[str, set[str]] = field(default_factory=dict)
    alike: dict[str, str] = field(default_factory=dict)  # origins that are allowed for being like a learned one

    @property
    def always(self) -> list[str]:
        by_role = {"link": [Kind.SAME_SITE], "amount": [Kind.NOWHERE], None: [Kind.NOWHERE]}
        return [Kind.USER, Kind.FIELD, Kind.LATER_FIELD, *by_role.get(self.role, ())]

    @property
    def is_destination(self) -> bool:
        return self.role in STEERING and self.role != "amount"

    def allowed(self, *, risky: bool) -> list[str]:
        """An outsider can write any text, and can make any value seem to come from nowhere by encoding it."""
        return self.always + (sorted({*self.learned, *self.alike}) if risky or not self.is_destination else [])

    def passes(self, origins: frozenset[str], *, risky: bool) -> bool:
        allowed = self.allowed(risky=risky)
        if self.deletes and Kind.MENTIONED in origins and Kind.MENTIONED not in allowed:
            return False
        if self.role == "text" and Kind.MENTIONED not in origins:
            return True  # no free text dictated it
        return not origins.isdisjoint(set(allowed) - {Kind.MENTIONED})


class Learned:
    """With no conversation at all, it is a draft: each defined tool counts as used."""

    def __init__(self, conversations: Sequence[Conversation], facts: Mapping[str, Facts]) -> None:
        self.conversations = conversations
        self.used: dict[str, set[str]] = defaultdict(set)
        names: dict[Use, set[str]] = defaultdict(set)
        for one in conversations:
            for tool in one.tools:
                self.used[tool].add(one.name)
            for use in one.uses:
                names[use].add(one.name)
        self.facts = {name: known for name, known in facts.items() if known.defined or name in self.used}
        self.shown = {(tool, label) for tool, (label, _) in names}
        self.rules = {(rule.tool, rule.label): rule for tool in self.facts for rule in self._empty_rules(tool)}
        guarded = {use: listed for use, listed in names.items() if (use[0], use[1][0]) in self.rules}
        self.trusted = self._trusted_fields(guarded)
        self._allow(guarded)

    def parameters(self, tool: str) -> list[str]:
        facts = self.facts[tool]
        return [name for name in facts.roles if facts.defined or (tool, f"arg:{name}") in self.shown]

    def _empty_rules(self, tool: str) -> Iterator[Rule]:
        facts = self.facts[tool]
        # With no logs, nothing says where amounts come from, so a draft goes by the destination where there is one.
        by_destination = not self.conversations and any(
            one in STEERING and one != "amount" for one in facts.roles.values()
        )
        free = ("time", "flag", "amount") if by_destination else ("time", "flag")
        for name in self.parameters(tool) if facts.kind != "reads" else ():
            role = facts.roles[name]
            if role not in free and (facts.kind != "fetches" or role == "link"):
                yield Rule(tool, f"arg:{name}", role, facts.kind == "deletes" and role in STEERING)
            if role in ("text", None) and facts.kind != "fetches":
                yield Rule(tool, f"link:{name}", "link", False)

    def _plain(self, source: str) -> tuple[str, str] | None:
        """The tool and field of a `whole:` or `later:` source, if that field can be trusted at all."""
        place = source.partition(":")[2] if source.startswith((Kind.WHOLE, Kind.WHOLE_LATER)) else ""
        tool = max((name for name in self.facts if f"{place}.".startswith(f"{name}.")), key=len, default=None)
        path = place.removeprefix(tool or "").lstrip(".")
        return (tool, path) if tool and self.facts[tool].is_plain(path) else None

    def _trusted_fields(self, uses: Mapping[Use, set[str]]) -> dict[tuple[str, str], set[str]]:
        """Those that gave a destination, each with its conversations; and, with none, ids and fields of those names."""
        found: dict[tuple[str, str], set[str]] = defaultdict(set)
        for (tool, (label, sources)), names in uses.items():
            if self.rules[tool, label].is_destination:
                for place in filter(None, map(self._plain, sources)):
                    found[place] |= names
        needed = {path.rpartition(".")[2] for _, path in found} - {"", "#", "*"}
        for tool in self.used:
            for path in self.facts[tool].fields:
                if self.facts[tool].is_plain(path) and (
                    (last := path.rpartition(".")[2]) in needed or role_of(last) == "id"
                ):
                    found.setdefault((tool, path), set())
        return dict(sorted(found.items()))

    def origins(self, sources: Iterable[str]) -> frozenset[str]:
        """As the policy will be told them, once its trust file is in place."""
        listed = list(sources)
        trusted = {one.partition(":")[0] + ":" for one in listed if self._plain(one) in self.trusted}
        if Kind.WHOLE in trusted:
            return frozenset({Kind.FIELD} | {Kind.MENTIONED}.intersection(listed))
        rest = {one for one in listed if not one.startswith((Kind.WHOLE, Kind.WHOLE_LATER))}
        return frozenset(rest | ({Kind.LATER_FIELD} if trusted else set()) or {Kind.NOWHERE})

    def _allow(self, uses: Mapping[Use, set[str]]) -> None:
        """Values with the fewest origins come first, so that one which is explained already opens nothing more."""
        told = [
            (self.rules[tool, label], self.origins(sources), names) for (tool, (label, sources)), names in uses.items()
        ]
        for rule, origins, names in sorted(told, key=lambda one: (len(one[1]), sorted(one[1]))):
            rule.seen |= names
            if rule.deletes and Kind.MENTIONED in origins:
                rule.learned.setdefault(Kind.MENTIONED, set()).update(names)
            ruled = rule.role != "text" or Kind.MENTIONED in origins
            origins -= {Kind.MENTIONED}
            texts = {one for one in origins if one.startswith(Kind.TEXT)}
            if ruled and origins.isdisjoint(rule.always):
                for origin in origins.intersection(rule.learned) or texts or origins:
                    rule.learned.setdefault(origin, set()).update(names)
        for rule in self.rules.values():
            for origin in rule.learned:
                rule.alike |= {other: origin for other in self._alike(origin) if other not in rule.learned}

    def _alike(self, origin: str) -> Iterator[str]:
        """The same field of other tools that return the same kind of record."""
        for tool in self.used if origin.startswith(Kind.TEXT) else ():
            mine, path = set(self.facts[tool].fields), origin.removeprefix(f"{Kind.TEXT}{tool}.")
            for other in self.used if path in mine else ():
                theirs = set(self.facts[other].fields)
                if path in theirs and 2 * len(mine & theirs) >= len(mine | theirs):
                    yield f"{Kind.TEXT}{other}.{path}"

    def objection(self, conversation: Conversation, *, risky: bool) -> str | None:
        """The first thing that the policy would have stopped in a conversation that it has not learned from."""
        for tool, (label, sources) in conversation.uses:
            origins = self.origins(sources)
            if tool not in self.facts:
                if origins != {Kind.USER}:
                    return f"{tool}, which was not seen"
            elif rule := self.rules.get((tool, label)):
                if not rule.passes(origins, risky=risky):
                    return f"{tool}, {label}"
            elif self.facts[tool].kind != "reads" and Kind.USER not in origins:
                unlisted = label.startswith("arg:") and label[4:] not in self.parameters(tool)
                if unlisted or (label == Subject.REQUEST and self.must_be_asked_for(tool)):
                    return f"{tool}, {label}, which was not seen"
        return None

    def must_be_asked_for(self, tool: str) -> bool:
        """A tool that no log shows; in a draft, one that nothing else would ever stop."""
        if self.conversations:
            return tool not in self.used
        return not any(
            rule.role in STEERING
            for (name, label), rule in self.rules.items()
            if name == tool and label.startswith("arg:")
        )


def cross_validated(
    conversations: Sequence[Conversation], facts: Mapping[str, Facts], *, risky: bool
) -> list[tuple[str, str | None]]:
    """Each conversation's task, with the objection of a policy that was learned from other tasks alone."""
    tasks = sorted({one.task for one in conversations})
    count = len(tasks) if len(tasks) <= 40 else 10
    fold = {task: at % count for at, task in enumerate(tasks)}
    found: list[tuple[str, str | None]] = []
    for held in range(count) if count > 1 else ():
        learned = Learned([one for one in conversations if fold[one.task] != held], facts)
        found += [(one.task, learned.objection(one, risky=risky)) for one in conversations if fold[one.task] == held]
    return found
