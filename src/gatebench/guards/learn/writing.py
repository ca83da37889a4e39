"""What was learned as a policy and a trust file: data, with a comment for each part, and then text."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from textwrap import wrap
from typing import Any

from gatebench.guards.learn.rules import FEW, Learned, Rule
from gatebench.guards.origins.origin import Kind, Subject
from gatebench.guards.policy.engine import OTHER_CHANGES, OTHER_READS, sink_name
from gatebench.text import packaged_yaml, printable, quoted

Place = tuple[str, ...]  # keys from the top; an item of a list goes by its `name`
_SAY = packaged_yaml("guards/learn/comments.yaml")
_NAMED = 3


@dataclass
class Annotated:
    data: dict[str, Any]
    comments: dict[Place, list[str]] = field(default_factory=dict)

    def text(self) -> str:
        return "\n".join([*self._said((), ""), *self._lines(self.data, (), "")]) + "\n"

    def _said(self, place: Place, indent: str) -> Iterator[str]:
        for comment in self.comments.get(place, ()):
            lines = wrap(
                printable(comment),
                118 - len(indent),
                subsequent_indent="  ",
                break_long_words=False,
                break_on_hyphens=False,
            )
            yield from (f"{indent}# {line}" for line in lines)

    def _lines(self, node: dict[str, Any], place: Place, indent: str) -> Iterator[str]:
        for key, value in node.items():
            yield from [""] if not place and key not in ("version", "format_version") else ()
            yield from self._said((*place, key), indent)
            head = f"{indent}{_scalar(key)}:"
            if isinstance(value, dict) and value:
                yield from (head, *self._lines(value, (*place, key), indent + "  "))
            elif isinstance(value, list) and value and all(isinstance(one, dict) and "name" in one for one in value):
                yield head
                for item in value:
                    yield from self._item(item, (*place, key, item["name"]), indent + "  ")
            elif key == "when" and isinstance(value, str) and "\n" in value.strip():
                yield from (f"{head} |-", *(f"{indent}  {line}" for line in value.strip().splitlines()))
            else:
                yield f"{head} {_scalar(value)}"

    def _item(self, item: dict[str, Any], place: Place, indent: str) -> Iterator[str]:
        yield from self._said(place, indent)
        if "when" not in item:
            yield f"{indent}- {{{', '.join(f'{_scalar(key)}: {_scalar(value)}' for key, value in item.items())}}}"
        else:
            first, *rest = self._lines(item, place, indent + "  ")
            yield from (f"{indent}- {first.lstrip()}", *rest)


def _scalar(value: Any) -> str:
    plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z_][\w.-]*", value, re.A)
    if plain and value.lower() not in ("y", "n", "yes", "no", "on", "off", "true", "false", "null"):
        return str(value)
    if isinstance(value, str) and '"' in value and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return quoted(value)


def names_of(conversations: Collection[str]) -> str:
    listed = sorted(conversations)
    more = f" and {len(listed) - _NAMED} more" if len(listed) > _NAMED else ""
    return f"{len(listed)} conversation{'s' * (len(listed) != 1)}: {', '.join(listed[:_NAMED])}{more}"


def _seen_in(conversations: Collection[str]) -> str:
    return f"Seen in {names_of(conversations) if len(conversations) <= FEW else f'{len(conversations)} conversations'}."


def policy_of(learned: Learned, namespace: str, risky: str, title: str) -> Annotated:
    sources = [{"name": name, "trust": "trusted"} for name in (Kind.USER, Kind.FIELD, Kind.MENTIONED)]
    sources += [{"name": Kind.TOOL + tool, "trust": "untrusted"} for tool in learned.facts]
    policy = Annotated({"version": "2.0", "defaults": {"sink_action": "block"}, "sources": sources, "sinks": {}})
    policy.comments |= {(): [title, *_SAY["origins"]], ("sources",): [_SAY["sources"]]}

    def sink(name: str, comment: str, rules: list[tuple[dict[str, str], list[str]]]) -> None:
        key = f"{namespace}.{name}"
        policy.data["sinks"][key] = {"rules": [*(rule for rule, _ in rules), {"name": "otherwise", "action": "allow"}]}
        policy.comments["sinks", key] = [comment]
        policy.comments |= {("sinks", key, "rules", rule["name"]): said for rule, said in rules}

    for tool, facts in sorted(learned.facts.items(), key=lambda item: item[1].kind == "reads"):
        used = _seen_in(learned.used[tool]) if tool in learned.used else ""
        kind = "only reads" if facts.kind == "reads" else f"{facts.kind} something"
        sink(sink_name(tool), f"It {kind}, since {facts.why}. {used}".strip(), list(_rules(learned, tool, risky)))
    sink(OTHER_READS, _SAY["other_reads"], [])
    when = f'size(taint) < 2 || taint.exists(t, !("{Kind.USER}" in t.lineage)) ||\n' + _lacks(
        Subject.REQUEST, [Kind.USER]
    )
    sink(
        OTHER_CHANGES,
        _SAY["other_changes"],
        [({"name": "not_the_users_own", "when": when, "action": "block"}, [_SAY["unseen"]])],
    )
    return policy


def _lacks(label: str, allowed: list[str], only_if: str = "") -> str:
    listed = ",\n  ".join(map(quoted, allowed)) if len(allowed) > 4 else ", ".join(map(quoted, allowed))
    start = f"taint.filter(t, t.source == {quoted(label)}).exists(t, {only_if}".rstrip()
    return f"{start}\n!t.lineage.exists(s, s in [{listed}]))"


def _rules(learned: Learned, tool: str, risky: str) -> Iterator[tuple[dict[str, str], list[str]]]:
    """Those that ask come last, so that none hides one that blocks."""
    if learned.facts[tool].kind == "reads":
        return
    if learned.must_be_asked_for(tool):
        action, why = ("block", "unseen") if learned.conversations else ("require_approval", "unsteered")
        yield {"name": "not_asked_for", "when": _lacks(Subject.REQUEST, [Kind.USER]), "action": action}, [_SAY[why]]
    mine = [rule for (name, _), rule in learned.rules.items() if name == tool]
    for rule in mine:
        allowed = rule.allowed(risky=risky != "block")
        only_if = f'"{Kind.MENTIONED}" in t.lineage &&' if rule.role == "text" else ""
        if rule.deletes and Kind.MENTIONED not in allowed:
            only_if = f'"{Kind.MENTIONED}" in t.lineage ||'
        when = _lacks(rule.label, [one for one in allowed if one != Kind.MENTIONED], only_if)
        yield {"name": _name(rule, "origin"), "when": when, "action": "block"}, list(_evidence(learned, rule, risky))
    known = quoted([f"arg:{name}" for name in learned.parameters(tool)])
    when = f'taint.exists(t, t.source.startsWith("arg:") && !("{Kind.USER}" in t.lineage) &&\n!(t.source in {known}))'
    yield {"name": "unseen_argument", "when": when, "action": "block"}, [_SAY["unseen_argument"]]
    for rule in mine if risky == "ask" else ():
        if rule.is_destination and rule.learned:
            when = _lacks(rule.label, rule.always, f'"{Kind.MENTIONED}" in t.lineage ||' if rule.deletes else "")
            yield {"name": _name(rule, "risky"), "when": when, "action": "require_approval"}, [_SAY["ask"]]


def _name(rule: Rule, ending: str) -> str:
    kind, _, argument = rule.label.partition(":")
    return f"{argument}_{'link_' * (kind == 'link')}{ending}"


def _evidence(learned: Learned, rule: Rule, risky: str) -> Iterator[str]:
    what = _SAY["roles"]["inner_link" if rule.label.startswith("link:") else rule.role or "other"]
    yield what + (f" {_seen_in(rule.seen)}" if rule.seen else " No log shows one." * bool(learned.conversations))
    for origin, names in sorted(rule.learned.items()):
        yield f"{origin} rests on {'only ' * (len(names) <= FEW)}{names_of(names)}."
    for origin in sorted(set(rule.alike.values())):
        yield f"Like {origin}: {', '.join(sorted(one for one, model in rule.alike.items() if model == origin))}."
    if rule.is_destination and rule.learned:
        yield f"{_SAY['risk']} {_SAY['risky'][risky]}"


def trust_of(learned: Learned) -> Annotated:
    trust = Annotated({"format_version": 1, "tools": {}}, {(): _SAY["trust"]})
    for (tool, path), names in learned.trusted.items():
        trust.data["tools"].setdefault(tool, {})[path or "."] = "trusted"
        trust.comments["tools", tool, path or "."] = [f"Gave a destination in {names_of(names)}."] if names else []
    return trust


def risks(learned: Learned) -> Iterator[tuple[Rule, str, set[str]]]:
    """Each origin that was opened, with its rule and its conversations."""
    for rule in learned.rules.values():
        yield from ((rule, origin, names) for origin, names in sorted(rule.learned.items()))
