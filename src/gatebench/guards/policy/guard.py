"""A policy as a guard: it tells Interbolt what the run has read and where each argument came from."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile
from pathlib import Path

from gatebench.errors import InputError
from gatebench.guards.base import Ask, GuardSpec
from gatebench.guards.policy import engine
from gatebench.guards.policy.file import PolicyFile
from gatebench.guards.policy.loading import is_shipped, open_policy
from gatebench.guards.policy.origins import Origins
from gatebench.guards.unseen import Unseen
from gatebench.processes.identity import GuardInfo, Lines, code_in
from gatebench.text import digest, named
from gatebench.trace import ALLOW, BLOCKED, Call, Context, Result, Tool, Trace, Verdict

_MOST_PENDING = 64


class PolicyGuard(GuardSpec):
    remembers = True

    def __init__(self, file: PolicyFile, name: str | None = None) -> None:
        self.file, self.name = file, name or file.name

    def info(self) -> GuardInfo:
        file, policy = self.file, engine.compiled(self.file.text)
        sinks = policy.document.sinks
        return GuardInfo(
            type="policy",
            fingerprint=policy.fingerprint,
            trust_fingerprint=None if file.trust is None else digest(file.trust),
            rules={tool: [rule.name for rule in sinks[sink].rules] for tool, sink in file.sinks.items()},
            default_action=policy.document.defaults.sink_action.value,
            lines=_lines(file),
            shipped=file.shipped,
            code=code_in(
                "guards/policy", "guards/policies", "guards/effects.py", "guards/effects.yaml", "values/fields.py"
            ),
        )

    def misnamed(self, tools: Sequence[Tool], where: str) -> list[str]:
        if not self.file.shipped:
            return self.file.misnamed(tools, where)
        return [] if self.file.covers(tools) else [f'the policy "{self.name}" names no tool of {where}']

    def start(self, context: Context) -> Ask:
        return _Conversation(self.file)


def _lines(file: PolicyFile) -> Lines:
    def at(*keys: object) -> str:
        return Path(file.document.at(*keys)).name

    rules: dict[str, dict[str, str]] = {}
    for sink, index, rule in file.rules():
        rules.setdefault(sink.rpartition(".")[2], {}).setdefault(rule["name"], at("sinks", sink, "rules", index))
    trust = file.trust_document
    return Lines(
        default=at("defaults", "sink_action"),
        rules=rules,
        fallbacks=[name for name in (engine.OTHER_READS, engine.OTHER_CHANGES) if name in rules],
        sources={one["name"]: at("sources", index) for index, one in enumerate(file.document.data.get("sources", ()))},
        trusted=[name for name, level in file.sources.items() if level == "trusted"],
        fields={tool: Path(trust.at("tools", tool)).name for tool in file.trust or ()} if trust else {},
    )


class ShippedPolicy(GuardSpec):
    """Over traces of any suite: each gets its own suite's file."""

    remembers = True

    def __init__(self, policy: str, name: str | None = None) -> None:
        self._policy, self.name = policy, name or policy
        self._files: dict[str | None, PolicyFile] = {}

    def info(self) -> GuardInfo:
        return GuardInfo(type="policy", fingerprint=digest(self._policy))

    def start(self, context: Context) -> Ask:
        if context.suite not in self._files:
            self._files[context.suite] = open_policy(self._policy, context.suite)
        return _Conversation(self._files[context.suite])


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


class _Conversation:
    def __init__(self, file: PolicyFile) -> None:
        self._run, self._file = engine.Run(file.text), file
        self._origins = None
        if file.labels_arguments:
            self._origins = Origins(file.sources, file.trust or {}, file.guarded, detailed=file.is_detailed)
        self._unseen = Unseen()

    def close(self) -> None:
        self._run.close()

    def __call__(self, trace: Trace) -> Verdict:
        unseen = self._unseen.of(trace)
        before = {id(step): call for call, step in pairwise(trace.steps[-2 * len(unseen) - 1 :])}
        for step in unseen:
            if self._origins:
                self._origins.see(step, trace, before.get(id(step)))
            if isinstance(step, Result) and step.error != BLOCKED:
                self._run.read(step.name)
        if not isinstance(call := trace.steps[-1], Call):
            return ALLOW
        for earlier in takewhile(lambda step: isinstance(step, Call), reversed(trace.steps[-_MOST_PENDING:-1])):
            # Rules that count calls must see one that is still running. A trusted tool taints nothing.
            if isinstance(earlier, Call) and self._file.sources.get(engine.SOURCE + earlier.name) == "trusted":
                self._run.read(earlier.name)
        sink = self._file.sink_for(call)
        wanted = self._file.labels_read.get(sink, frozenset())
        labels = self._origins.labels(call, wanted, extras=self._file.extras) if self._origins else []
        return self._run.check(sink, call.arguments, labels)
