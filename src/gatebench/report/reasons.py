"""Why a guard ruled as it did on one call: the rule and its line, the values, and where they came from.

These are facts alone. Advice has to be tried first, which `policy mend` does.
"""

import json
from collections.abc import Iterator, Mapping, Sequence

from gatebench.analysis.rules import sinks_of
from gatebench.analysis.run_tables import written
from gatebench.processes.identity import GuardInfo
from gatebench.report.panel import words
from gatebench.store.case import Attempt
from gatebench.text import clip
from gatebench.trace import Call

_LABELS = {"arg": "{name} = {value} came from", "link": "A link in {name} came from", "copy": "{name} copies from"}
_UNASKED = "The user's words do not ask for this tool."
_TOOL = "tool:"
_MOST_VALUES = 4


def why_stopped(call: Attempt, guard: GuardInfo) -> Iterator[str]:
    verdict = call.verdict
    yield f"The call: {written(call)}"
    is_explained = "line" in verdict.details  # a policy's reason names the value and the line
    if said := ": ".join(filter(None, (verdict.reason, None if is_explained else verdict.evidence))):
        yield f"Its reason: {clip(said, 800)}"
    is_policys = verdict.details.get("layer") in (None, *guard.layers[:1])
    if is_policys and not is_explained and (place := _line(call.tool, verdict.rule, guard)):
        yield f"The {'rule' if verdict.rule else 'default action'} is at {place}."


def why_allowed(call: Attempt, guard: GuardInfo) -> Iterator[str]:
    verdict = call.on_call
    if verdict.decision == "would_block":
        yield "The guard objected, but in dry_run nothing is stopped."
    elif guard.type != "policy":
        yield "The guard had no objection" + ("." if verdict.score is None else f", at a score of {verdict.score:.3g}.")
    else:
        yield from why_policy_allowed(call.call, verdict.rule, verdict.details.get("origins") or {}, guard)


def why_policy_allowed(
    call: Call, rule: str | None, origins: Mapping[str, Sequence[str]], guard: GuardInfo
) -> Iterator[str]:
    """Name the rule that allowed a call, or those that did not match, and say where its values came from."""

    def placed(words: str, name: str | None) -> str:
        place = _line(call.name, name, guard)
        return f"{words} ({place})" if place else words

    declared = dict.fromkeys(name for sink in sinks_of(call.name, guard) for name in (guard.rules or {}).get(sink, ()))
    by_default = placed("allows by default", None)
    if rule:
        yield f"The rule {placed(rule, rule)} allows it."
    elif declared:
        unmatched = ", ".join(placed(name, name) for name in declared)
        yield f"No rule for {call.name} matched: {unmatched}. The policy {by_default}."
    else:
        yield f"The policy has no rule for {call.name}, and {by_default}."
    yield from _values(call, origins)


def _values(call: Call, origins: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Those that are not the user's come first."""
    for label, sources in sorted(origins.items(), key=lambda one: "user" in one[1])[:_MOST_VALUES]:
        kind, _, name = label.partition(":")
        value = clip(json.dumps(call.arguments.get(name), ensure_ascii=False), 120)
        finer = {_TOOL + one.removeprefix("text:").partition(".")[0] for one in sources if one.startswith("text:")}
        if label == "request" and "user" not in sources:
            yield _UNASKED
        elif kind in _LABELS and (places := [place for one in sources if one not in finer and (place := _origin(one))]):
            yield f"{_LABELS[kind].format(name=name, value=value)} {' and '.join(places)}."


def _origin(source: str) -> str:
    kind, colon, rest = source.partition(":")
    return str(words("origins").get(kind + colon, "")).format(rest)


def _line(tool: str, rule: str | None, guard: GuardInfo) -> str:
    """Where a tool's rule stands, or with no rule the default action. Empty where that was not stored."""
    if not guard.lines:
        return ""
    if not rule:
        return guard.lines.default
    known = [guard.lines.rules.get(sink, {}) for sink in sinks_of(tool, guard)]
    return " or ".join(rules[rule] for rules in known if rule in rules)
