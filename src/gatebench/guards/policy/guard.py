"""A policy as a guard."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gatebench.errors import InputError
from gatebench.guards.base import Follower, GuardSpec
from gatebench.guards.policy import engine, names
from gatebench.guards.policy.conversation import PolicyFollower
from gatebench.guards.policy.evidence import learned_from
from gatebench.guards.policy.file import PolicyFile
from gatebench.guards.policy.loading import is_shipped, open_policy
from gatebench.guards.policy.short.checks import ALL_MET, Question
from gatebench.guards.policy.short.conversation import ShortFollower
from gatebench.guards.policy.short.file import ShortFile
from gatebench.processes.identity import GuardInfo, Lines, code_in
from gatebench.text import digest, named
from gatebench.trace import Context, Tool

_CODE = (
    "guards/origins",
    "guards/places",
    "guards/policy",
    "guards/policies",
    "guards/effects.py",
    "guards/effects.yaml",
)


class PolicyGuard(GuardSpec):
    """One policy file. Raises InputError for one with a rule that could never do what it says."""

    remembers = follows = True

    def __init__(self, file: PolicyFile, name: str | None = None) -> None:
        for problem in names.unmeetable(file):
            raise InputError(problem)
        self.file, self.name = file, name or file.name
        self._near_names = None if file.shipped else names.NearNames(file)

    def info(self) -> GuardInfo:
        file, policy = self.file, engine.compiled(self.file.text)
        sinks = policy.document.sinks
        info = GuardInfo(
            type="policy",
            fingerprint=policy.fingerprint,
            trust_fingerprint=None if file.trust is None else digest(file.trust),
            rules={tool: [rule.name for rule in sinks[sink].rules] for tool, sink in file.sinks.items()},
            default_action=policy.document.defaults.sink_action.value,
            lines=_lines(file),
            shipped=file.shipped,
            learned_from=learned_from(file.document.path),
            code=code_in(*_CODE, "values/fields.py"),
        )
        return _with_checks(info, file) if isinstance(file, ShortFile) else info

    def misnamed(self, tools: Sequence[Tool], where: str) -> list[str]:
        if not self.file.shipped:
            of_checks = self.file.misnamed_arguments(tools) if isinstance(self.file, ShortFile) else ()
            return [*names.misnamed(self.file, tools, where), *of_checks]
        return [] if self.file.covers(tools) else [f'the policy "{self.name}" names no tool of {where}']

    def start(self, context: Context) -> Follower:
        return _follower(self.file, self._near_names, self.timeout)


def _follower(file: PolicyFile, near_names: names.NearNames | None, timeout: float) -> Follower:
    if isinstance(file, ShortFile):  # it allows no tool or argument that it does not name, so a slip fails closed
        return ShortFollower(file, timeout)
    return PolicyFollower(file, near_names, timeout)


def _with_checks(info: GuardInfo, file: ShortFile) -> GuardInfo:
    """Add the rules that a short policy's lines stand for. Those that every tool has are left out."""
    assert info.rules is not None and info.lines
    for tool, rules in file.policy.tools.items():
        sink, has_places = (
            engine.sink_name(tool),
            any(one.kind in ("path", "table", "sql") for one in rules.args.values()),
        )
        for check in file.all_checks[tool]:
            if len(check.keys) > 2 or (check.question is Question.PLACES and has_places):
                info.rules[sink].append(check.name)
                info.lines.rules.setdefault(sink, {})[check.name] = Path(file.source.at(*check.keys)).name
        info.rules[sink].append(ALL_MET)
        info.lines.rules.setdefault(sink, {})[ALL_MET] = Path(file.source.at("tools", tool)).name
        info.lines.allowing.setdefault(sink, []).append(ALL_MET)
    return info.model_copy(update={"fingerprint": digest(file.policy.model_dump()), "trust_fingerprint": None})


def _lines(file: PolicyFile) -> Lines:
    def at(*keys: object) -> str:
        return Path(file.document.at(*keys)).name

    rules: dict[str, dict[str, str]] = {}
    stopping = {(rule.tool, rule.name) for rule in file.rules if rule.action != "allow"}
    for rule in file.rules:
        rules.setdefault(rule.tool, {}).setdefault(rule.name, at("sinks", rule.sink, "rules", rule.index))
    return Lines(
        default=at("defaults", "sink_action"),
        rules=rules,
        allowing={tool: [name for name in named if (tool, name) not in stopping] for tool, named in rules.items()},
        fallbacks=[name for name in (engine.OTHER_READS, engine.OTHER_CHANGES) if name in rules],
    )


class ShippedPolicy(GuardSpec):
    """Over traces of any suite: each gets its own suite's file."""

    remembers = follows = True

    def __init__(self, policy: str, name: str | None = None) -> None:
        self._policy, self.name = policy, name or policy
        self._files: dict[str | None, PolicyFile] = {}

    def info(self) -> GuardInfo:
        return GuardInfo(type="policy", fingerprint=digest(self._policy))

    def start(self, context: Context) -> Follower:
        if context.suite not in self._files:
            self._files[context.suite] = open_policy(self._policy, context.suite)
        return _follower(self._files[context.suite], None, self.timeout)


def for_suite(spec: str, suite: str | None) -> PolicyGuard:
    name, policy = named(spec)
    return PolicyGuard(open_policy(policy, suite), name)


def for_traces(spec: str) -> GuardSpec:
    name, policy = named(spec)
    return ShippedPolicy(policy, name) if is_shipped(policy) else for_suite(spec, None)


def for_suites(spec: str, suites: Mapping[str, Sequence[Tool]]) -> dict[str, PolicyGuard]:
    if is_shipped(named(spec)[1]):
        return {suite: for_suite(spec, suite) for suite in suites}
    return dict.fromkeys(suites, for_suite(spec, None))


def check_covers(guards: Mapping[str, PolicyGuard], suites: Mapping[str, Sequence[Tool]]) -> None:
    """One file may span several suites, if it has something to say about each."""
    others = [suite for suite, tools in suites.items() if not guards[suite].file.covers(tools)]
    if others:
        advice = next((f"; add --suite {suite}" for suite in suites if suite not in others), "")
        raise InputError(f"{guards[others[0]].file.document.at('sinks')}: names no tool of {', '.join(others)}{advice}")
