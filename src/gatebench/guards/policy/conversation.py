"""One conversation under a policy: it tells Interbolt what the run has read, and where each argument came from."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from gatebench.guards.base import WITHHELD, Follower
from gatebench.guards.effects import effect_of, tool_of
from gatebench.guards.origins.labelling import Origins
from gatebench.guards.origins.origin import Kind, Label, Origin, Subject
from gatebench.guards.policy import engine
from gatebench.guards.policy.file import PolicyFile, Rule
from gatebench.guards.policy.names import NearNames
from gatebench.guards.policy.reasons import Objection, listing, origin_of, sentence, with_reasons
from gatebench.processes.threads import TimedOut
from gatebench.trace import BLOCKED, Call, Message, Result, Tool, Verdict

_MOST_TRIED = 12  # labels, in the search for the one that a rule objected to
_ABOUT = {
    Subject.ARGUMENT: "rule_on_value",
    Subject.LINK: "rule_on_link",
    Subject.COPY: "rule_on_copy",
    Subject.REQUEST: "rule_on_request",
}


class PolicyFollower(Follower):
    """`timeout` is the seconds that one verdict may take."""

    def __init__(self, file: PolicyFile, near_names: NearNames | None, timeout: float) -> None:
        self._file = file
        self._timeout = timeout
        self._run = engine.Run(file.compiled, timeout)
        needs_origins = file.labels_arguments or any(rule.condition.arguments for rule in file.rules)
        self._origins = Origins(file.declared) if needs_origins else None
        self._started = 0.0  # when the latest verdict was asked for
        self._near_names = near_names
        self._tools: dict[str, Tool] = {}
        self._running: Counter[str] = Counter()  # the calls of trusted tools that have no result yet

    def define(self, tools: Sequence[Tool]) -> None:
        self._tools = {engine.sink_name(tool.name): tool for tool in tools}

    def hear(self, message: Message) -> None:
        if message.role == "outside":
            self._run.read(Kind.OUTSIDE)
        if self._origins:
            self._origins.hear(message)

    def begin(self, call: Call) -> None:
        if call.name in self._file.declared.trusted_tools:
            self._running[call.name] += 1
        self._tell_origins(call)

    def _tell_origins(self, call: Call) -> None:
        if self._origins:
            self._origins.begin(call, stores=self._may_store(call))

    def _may_store(self, call: Call) -> bool:
        """Whether a tool may keep what it is given. One that only seems to read may, if the policy guards it."""
        name = engine.sink_name(call.name)
        effect = effect_of(self._tools.get(name) or tool_of(call))
        return effect.changes or (effect.kind == "reads" and name in self._file.guarded)

    def finish(self, call: Call, result: Result) -> None:
        self._running -= Counter([call.name])
        if result.error != BLOCKED and (result.error != WITHHELD or self._may_store(call)):
            self._run.read(Kind.TOOL + result.name)
        if self._origins:
            self._origins.finish(call, result)

    def judge(self, call: Call) -> Verdict:
        self._started = time.monotonic()
        if self._near_names:
            self._near_names.check(call, self._tools)
        # A rule that counts calls must see an earlier one that is still running. A trusted tool taints nothing.
        for tool in self._running - Counter([call.name]):
            self._run.read(Kind.TOOL + tool)
        return self._decide(call)

    def _decide(self, call: Call) -> Verdict:
        sink = self._file.sink_for(call)
        labels = self._labels(call, sink)
        verdict = self._check(sink, call.arguments, labels)
        if verdict.decision == "allow":
            return verdict
        return with_reasons(verdict, [self._rule_objection(call, sink, call.arguments, labels, verdict)])

    def _labels(self, call: Call, sink: str) -> list[Label]:
        if self._origins is None or not self._file.labels_arguments:
            return []
        return self._origins.labels(call, partial(self._file.wants, sink))

    def _check(self, sink: str, arguments: Mapping[str, Any], labels: list[Label]) -> Verdict:
        if time.monotonic() - self._started > self._timeout:  # labelling takes linear time, so it needs no interrupting
            raise TimedOut(f"no answer within {self._timeout:g} s")
        return self._run.check(sink, arguments, labels)

    # Explaining a rule in CEL.

    def _rule_objection(
        self, call: Call, sink: str, arguments: Mapping[str, Any], labels: list[Label], verdict: Verdict
    ) -> Objection:
        """Word what the deciding rule found: a label if it took one, or else an argument, or else what was read."""
        same = (one for one in self._file.rules if (one.tool, one.name) == (sink, verdict.rule))
        rule = next((one for one in same if one.when == verdict.reason), None)
        label = self._deciding_label(sink, arguments, labels, verdict) or self._label_read(call, rule)
        read = [one for one in verdict.details["sources"] if self._file.sources.get(one) != "trusted"]
        origin, came_from = origin_of(label.origins if label else ())
        if label:
            key = _ABOUT[label.subject]
        elif read and rule and rule.condition.reads_taint:
            key, origin = "rule_on_run", listing([one.removeprefix(Kind.TOOL) for one in read], "and")
        else:
            key = "rule_on_call"
        return Objection.worded(
            key,
            rule.place if rule else self._file.document.at("defaults", "sink_action"),
            tool=call.name,
            argument=label.argument if label else "",
            value=label.value if label else "",
            origin=origin,
            came_from=came_from,
            verb=sentence(verdict.decision),
            rule=sentence("a_rule", name=rule.name) if rule else sentence("no_rule"),
        )

    def _deciding_label(
        self, sink: str, arguments: Mapping[str, Any], labels: list[Label], verdict: Verdict
    ) -> Label | None:
        """Take labels away, the user's first, for as long as the rule still matches. Return one that had to stay."""
        needed = sorted(labels, key=lambda label: Origin(Kind.USER) not in label.origins)
        for label in needed[:_MOST_TRIED]:
            rest = [one for one in needed if one is not label]
            with suppress(engine.ExpressionError):
                if self._run.check(sink, arguments, rest).rule == verdict.rule:
                    needed = rest
        return needed[0] if needed else None

    def _label_read(self, call: Call, rule: Rule | None) -> Label | None:
        """Return the label of the first argument that a rule names, the user's own last."""
        if self._origins is None or rule is None:
            return None
        named = rule.arguments
        labels = self._origins.labels(call, lambda subject, name: subject is Subject.ARGUMENT and name in named)
        return min(labels, key=lambda label: Origin(Kind.USER) in label.origins, default=None)

    def close(self) -> None:
        self._run.close()
