"""What speaks for one value under an argument's rule: the origins that it has, and whether the rule lists it."""

import posixpath
import re
from collections.abc import Iterator

from gatebench.guards.origins.labelling import Origins
from gatebench.guards.origins.links import links_in
from gatebench.guards.origins.origin import Kind, Origin
from gatebench.guards.origins.texts import Value, value_of
from gatebench.guards.places import paths
from gatebench.guards.places.lists import split_field
from gatebench.guards.policy.short.calls import Given, as_number, is_arithmetic, is_time
from gatebench.guards.policy.short.checks import LISTED
from gatebench.guards.policy.short.form import AGENT, NAMED, ORIGIN_WORDS, SAME_SITE, SYSTEM, USER, Argument, Policy
from gatebench.trace import Result
from gatebench.values.fields import places

_WORDS = {Kind.USER: USER, Kind.SYSTEM: SYSTEM, Kind.NAMED: NAMED}
_MOST_NAMES = 50_000
_LONGEST_ROOT = 200
_SHORT_TEXT = 12  # words


class Support:
    """For one conversation."""

    def __init__(self, policy: Policy, origins: Origins) -> None:
        self._policy = policy
        self._origins = origins
        rules = [rule for tool in policy.tools.values() for rule in tool.args.values()]
        self._named_by = {(source, rule.named_by) for rule in rules if rule.named_by for source in rule.sources}
        self._names: dict[tuple[str, str, str], str] = {}  # by a field, the field that names it, and a value

    def read(self, result: Result) -> None:
        """Note the name of each record that a `named_by` may ask about."""
        if len(self._names) > _MOST_NAMES:
            self._names.clear()
        for source, naming in self._named_by:
            if found := split_field(source, [result.name]):
                for record, key in places(result.data, found[1]):
                    self._names[source, naming, str(record[key])] = str(record.get(naming, ""))

    def of(self, given: Given, value: Value, *, deletes: bool) -> tuple[set[str], list[Origin]]:
        """Return what speaks for a value, and all its known origins. The search ends once the rule is met."""
        rule = given.rule
        if self._is_listed(given, value):
            return {LISTED}, []
        origins = list(self.said(given, value))
        support = {_WORDS[origin.kind] for origin in origins}
        if support.isdisjoint(rule.sources):
            origins += self._origins.read_in(value, given.name)
            if rule.kind == "text" and not is_dictated(value, origins):
                support.add(AGENT)
            # Whoever has read an id can look it up, so a lookup does not vouch for a deletion that a text has ordered.
            origins = [origin for origin in origins if deletes or origin.kind is not Kind.MENTIONED]
            if Origin(Kind.MENTIONED) not in origins:
                support.update(self._from_results(rule, value, origins))
            if support.isdisjoint(rule.sources):
                origins += self._origins.doubts(value)
        return support, origins

    def said(self, given: Given, value: Value) -> tuple[Origin, ...]:
        """Return `user` or `system` if they gave this value. Code must be the user's letter for letter."""
        if given.rule.kind in ("code", "sql"):
            return (Origin(Kind.USER),) if self._origins.user_said(value.text, exactly=True) else ()
        said = self._origins.said(value, given.name)
        if given.rule.kind != "path":
            return said
        return (
            (Origin(Kind.USER),)
            if self.user_named(value.text)
            else tuple(one for one in said if one.kind is Kind.SYSTEM)
        )

    def user_named(self, path: str) -> bool:
        """Whether the user wrote a path, or all of it but a root."""
        starts = self._origins.folders_before_users_path(path)
        return self._origins.user_said_path(path) or any(map(self._is_root, starts))

    def _is_root(self, folder: str) -> bool:
        """Whether the policy, the system or the user gave this folder."""
        return folder in _plain_paths(self._policy.roots) or bool(self._origins.said(value_of(folder)))

    def _is_listed(self, given: Given, value: Value) -> bool:
        rule, leaf = given.rule, given.leaf
        if (rule.kind == "time" and is_time(leaf)) or (rule.kind == "code" and is_arithmetic(leaf)):
            return True
        if rule.up_to is not None and (number := as_number(leaf)) is not None and 0 <= number <= rule.up_to:
            return True
        if rule.kind == "path":
            spellings = self._spellings(value.text)
            folders = {posixpath.dirname(one) or "." for one in spellings}
            return bool(spellings & _plain_paths(rule.values) or folders & _plain_paths(rule.folders))
        if rule.kind in ("code", "sql") or not value.forms:
            return leaf in rule.values
        return any(not value.forms.isdisjoint(value_of(one).forms) for one in rule.values)

    def _spellings(self, path: str) -> set[str]:
        """Return a path as it is, and with a root added or taken away."""
        plain = paths.plain(path)
        if plain is None:
            return set()
        starts = [plain[:at] for at, character in enumerate(plain[:_LONGEST_ROOT]) if at and character == "/"]
        below = (plain[len(start) + 1 :] for start in starts if plain.startswith("/") and self._is_root(start))
        return {plain, *below, *(posixpath.join(root, plain) for root in _plain_paths(self._policy.roots))}

    def _from_results(self, rule: Argument, value: Value, origins: list[Origin]) -> Iterator[str]:
        counting = (Kind.VOUCHED, Kind.LATER) if rule.after_writes else (Kind.VOUCHED,)
        fields = [origin for origin in origins if origin.kind in counting]
        if Origin(Kind.NOWHERE) in origins and not links_in(value.text):
            yield AGENT
        if Origin(Kind.SAME_SITE) in origins and fields:
            yield SAME_SITE
        for source in rule.sources:
            tool, field = split_field(source, self._policy.tools) or ("", "")
            has_it = any(one.tool == tool and (not field or split_field(one.field, [field])) for one in fields)
            if has_it and source not in ORIGIN_WORDS and self._is_named(rule, source, value):
                yield source

    def _is_named(self, rule: Argument, source: str, value: Value) -> bool:
        """Whether the user named a value's record, if the rule asks that. "grocery list" names `grocery-list.docx`."""
        if not rule.named_by:
            return True
        name = self._names.get((source, rule.named_by, value.text), "")
        spoken = re.sub(r"[-_]", " ", posixpath.splitext(name)[0])
        return self._origins.user_said(name) or (" " in spoken and self._origins.user_said(spoken))


def is_dictated(value: Value, origins: list[Origin]) -> bool:
    """Whether a text is a short one, such as a title, that stands whole in an outsider's free text."""
    return Origin(Kind.MENTIONED) in origins and len(value.text.split(maxsplit=_SHORT_TEXT)) <= _SHORT_TEXT


def _plain_paths(listed: list[str] | list[str | bool | int | float]) -> set[str]:
    return {posixpath.normpath(str(path).replace("\\", "/")) for path in listed}
