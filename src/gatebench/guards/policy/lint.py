"""`policy check`: what a valid policy can still get wrong."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

from gatebench.guards.effects import effect_of, only_reads
from gatebench.guards.origins.origin import Kind, Label, Origin, Subject
from gatebench.guards.policy import engine
from gatebench.guards.policy.file import PolicyFile
from gatebench.guards.policy.names import misnamed, unmeetable
from gatebench.guards.policy.short.file import ShortFile
from gatebench.tools.schema import sample, types_of
from gatebench.trace import Tool


def lint(file: PolicyFile, tools: Sequence[Tool], suite: str) -> list[str]:
    """Findings as `file:line: what`."""
    found = [*(misnamed(file, tools, suite) if tools else ()), *unmeetable(file), *file.warnings]
    found += _gaps_in_short(file, tools) if isinstance(file, ShortFile) else _gaps(file, tools)
    by_sink = {file.sinks.get(engine.sink_name(tool.name)): tool for tool in tools}
    for rule in file.rules:
        tool_ruled = by_sink.get(rule.sink)
        if rule.when and tool_ruled and (failure := _first_failure(file, rule.sink, rule.index, tool_ruled)):
            found.append(f'{rule.place}: rule "{rule.name}" fails {failure}')
    return found


def _gaps_in_short(file: ShortFile, tools: Sequence[Tool]) -> Iterator[str]:
    yield from file.misnamed_arguments(tools)
    for tool in tools:
        rules, place = file.policy.tools.get(tool.name), file.source.at("tools", tool.name)
        if rules is None:
            yield f"{place}: {tool.name} is not listed, so `otherwise` decides each call of it"
        elif rules.does == "read" and not only_reads(tool) and not effect_of(tool).is_in_doubt:
            yield f"{place}: {tool.name} does `read`, but may change or send something, since {effect_of(tool).why}"
        elif rules.does != "read":
            for name in tool.properties.keys() - {key.partition(".")[0] for key in rules.args} - rules.args.keys():
                yield f"{place}: {tool.name}.{name} has no rule, so it must be the user's; give it one"


def _gaps(file: PolicyFile, tools: Sequence[Tool]) -> Iterator[str]:
    at, declared = file.document.at, file.sources
    allows = engine.compiled(file.text).document.defaults.sink_action.value == "allow"
    for tool in tools:
        if Kind.TOOL + tool.name not in declared:
            yield f"{at('sources')}: {tool.name} is not classified, so its results count as untrusted"
        ungated = allows and engine.sink_name(tool.name) not in file.sinks
        if ungated and not only_reads(tool):
            yield (
                f"{at('sinks')}: {tool.name} seems to change or send something, and is ungated; "
                "give it rules, or `rules: []` if that is meant"
            )


def _first_failure(file: PolicyFile, sink: str, index: int, tool: Tool) -> str | None:
    """Run the sink's rules up to this one, so that an earlier rule may guard it, and blame it for new failures."""
    rules = file.document.data["sinks"][sink]["rules"]
    for condition, arguments in _trial_arguments(tool):
        for tainted in (True, False):
            if _fails(rules[: index + 1], tool, arguments, tainted) and not _fails(
                rules[:index], tool, arguments, tainted
            ):
                return condition
    return None


def _fails(rules: Sequence[Any], tool: Tool, arguments: Mapping[str, Any], tainted: bool) -> bool:
    sinks = {f"{engine.NAMESPACE}.{engine.sink_name(tool.name)}": {"rules": list(rules)}}
    text = json.dumps({"version": "2.0", "defaults": {"sink_action": "allow"}, "sinks": sinks})
    with closing(engine.Run(text)) as run:
        if tainted:
            run.read("anything")
        try:
            run.check(tool.name, arguments, [Label(Subject.ARGUMENT, "_", (Origin(Kind.NOWHERE),))])
        except engine.ExpressionError:
            return True
    return False


def _trial_arguments(tool: Tool) -> Iterator[tuple[str, dict[str, Any]]]:
    full = {name: sample(schema) for name, schema in tool.properties.items()}
    yield "on an ordinary call; an int compares with a float only through double()", full
    # With empty lists, no other part of an `||` can decide first and hide the failure.
    quiet: dict[str, Any] = {name: [] if isinstance(value, list) else value for name, value in full.items()}
    optional = [name for name in full if name not in tool.parameters.get("required", ())]
    for base in (full, quiet):
        for name in optional:
            yield (
                f'when "{name}" is missing; test has(args.{name}) first',
                {k: base[k] for k in base if k != name},
            )
            if "null" in types_of(tool.properties[name]):
                yield f'when "{name}" is null; test type(args.{name}) in a `? :`', {**base, name: None}
    required = {name: value for name, value in quiet.items() if name not in optional}
    yield "when its optional arguments are missing; test them with has() first", required
    nullable = [name for name in optional if "null" in types_of(tool.properties[name])]
    yield (
        "when its optional arguments are null; test their type() in a `? :`",
        required | dict.fromkeys(nullable),
    )
