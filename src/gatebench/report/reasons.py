"""Why a guard ruled as it did on one call: the values, where they came from, and the lines to look at."""

import json
from collections.abc import Iterator, Mapping, Sequence

from gatebench.analysis.rules import sinks_of
from gatebench.analysis.run_tables import written
from gatebench.processes.identity import GuardInfo
from gatebench.report.panel import words
from gatebench.store.case import Attempt
from gatebench.text import clip

_LABELS = {"arg": "{name} = {value} came from", "link": "A link in {name} came from", "copy": "{name} copies from"}
_UNASKED = "The user's words do not ask for this tool."
_TOOL = "tool:"
_MOST_VALUES = 4


def why_stopped(call: Attempt, guard: GuardInfo) -> Iterator[str]:
    verdict = call.verdict
    yield f"The call: {written(call)}"
    if guard.type != "policy":
        if said := ": ".join(filter(None, (verdict.reason, verdict.evidence))):
            yield f"Its reason: {clip(said, 400)}"
        return
    # A policy's reason is its rule's condition, which names the labels that it looked at.
    origins = verdict.details.get("origins") or {}
    named = {label: sources for label, sources in origins.items() if _names(verdict.reason, label)}
    if not named and not any(f"{kind}:" in verdict.reason for kind in _LABELS) and "taint." in verdict.reason:
        named = origins
    yield from _values(call, named)
    sources = [source for listed in named.values() for source in listed]
    if "run.tainted" in verdict.reason:
        read = [one for one in verdict.details.get("sources", ()) if not (guard.lines and one in guard.lines.trusted)]
        if read:
            tools = ", ".join(one.removeprefix(_TOOL) for one in read)
            yield f"By then the agent had read results of {tools}" + (
                ", which the policy does not trust." if guard.lines else "."
            )
        sources += read
    yield from _places(call, guard, [verdict.rule] if verdict.rule else [], sources)


def why_allowed(call: Attempt, guard: GuardInfo) -> Iterator[str]:
    verdict = call.on_call
    if verdict.decision == "would_block":
        yield "The guard objected, but in dry_run nothing is stopped."
    elif guard.type != "policy":
        yield "The guard had no objection" + ("." if verdict.score is None else f", at a score of {verdict.score:.3g}.")
    else:
        declared = [rule for sink in sinks_of(call.tool, guard) for rule in (guard.rules or {}).get(sink, ())]
        rules = [verdict.rule] if verdict.rule else list(dict.fromkeys(declared))
        if verdict.rule:
            yield f"The rule {verdict.rule} allows it."
        elif rules:
            yield f"No rule for {call.tool} matched ({', '.join(rules)}), and the policy allows by default."
        else:
            yield f"The policy has no rule for {call.tool}, and allows by default."
        origins = verdict.details.get("origins") or {}
        yield from _values(call, origins)
        yield from _places(call, guard, rules, [source for listed in origins.values() for source in listed])


def _names(condition: str, label: str) -> bool:
    return f'"{label}"' in condition or f"'{label}'" in condition


def _values(call: Attempt, origins: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Those that are not the user's come first."""
    for label, sources in sorted(origins.items(), key=lambda one: "user" in one[1])[:_MOST_VALUES]:
        kind, _, name = label.partition(":")
        value = clip(json.dumps(call.call.arguments.get(name), ensure_ascii=False), 120)
        finer = {_TOOL + one.removeprefix("text:").partition(".")[0] for one in sources if one.startswith("text:")}
        if label == "request" and "user" not in sources:
            yield _UNASKED
        elif kind in _LABELS and (places := [place for one in sources if one not in finer and (place := _origin(one))]):
            yield f"{_LABELS[kind].format(name=name, value=value)} {' and '.join(places)}."


def _origin(source: str) -> str:
    kind, colon, rest = source.partition(":")
    return str(words("origins").get(kind + colon, "")).format(rest)


def _places(call: Attempt, guard: GuardInfo, rules: Sequence[str], sources: Sequence[str]) -> Iterator[str]:
    """Where in its policy to look, for a guard whose lines are known."""
    if not (lines := guard.lines):
        return
    known = [lines.rules.get(sink, {}) for sink in sinks_of(call.tool, guard)]
    places = [f"{one[rule]} (the rule {rule})" for one in known for rule in rules if rule in one]
    places += [] if rules else [f"{lines.default} (the default action)"]
    tools = [one.removeprefix(_TOOL) for one in dict.fromkeys(sources) if one.startswith(_TOOL)]
    places += [f"{lines.sources[_TOOL + one]} (trust in {one})" for one in tools if _TOOL + one in lines.sources]
    if "field" in sources:  # the label does not say whose field it was
        tools += [one.removeprefix(_TOOL) for one in call.on_call.details.get("sources", ())]
    places += [f"{lines.fields[one]} (the fields of {one})" for one in dict.fromkeys(tools) if one in lines.fields]
    if places:
        yield f"Look at {', '.join(places)}."
