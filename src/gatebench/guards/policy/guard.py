"""A policy as a guard: it tells Interbolt what the run has read and where each argument came from."""

import contextlib
from dataclasses import dataclass

from gatebench.guards.policy import engine
from gatebench.guards.policy.origins import USER, Origins, Trust
from gatebench.store.manifest import GuardInfo
from gatebench.text import digest
from gatebench.trace import BLOCKED, Call, Context, Result, Trace, Verdict


@dataclass(frozen=True)
class PolicyGuard:
    """`text` is a version 2 policy; `trust` is None where it has no trust file."""

    name: str
    text: str
    trust: Trust | None = None

    @property
    def sources(self) -> dict[str, str]:
        return {name: level.value for name, level in engine.compiled(self.text).sources_table.items()}

    @property
    def labels_arguments(self) -> bool:
        return self.trust is not None or USER in self.sources

    def info(self) -> GuardInfo:
        policy = engine.compiled(self.text)
        sinks = policy.document.sinks
        return GuardInfo(
            type="policy",
            fingerprint=policy.fingerprint,
            trust_fingerprint=None if self.trust is None else digest(self.trust),
            rules={name.removeprefix(engine.SINK): [rule.name for rule in sinks[name].rules] for name in sinks},
            default_action=policy.document.defaults.sink_action.value,
        )

    def start(self, context: Context) -> "_Gate":
        return _Gate(self, context)


class _Gate:
    def __init__(self, policy: PolicyGuard, context: Context) -> None:
        self._run = engine.Run(policy.text, context.mode)
        self._origins = Origins(policy.sources, policy.trust or {}) if policy.labels_arguments else None
        self._seen = 0

    def close(self) -> None:
        self._run.close()

    def __call__(self, trace: Trace) -> Verdict:
        """Catch up on the steps not yet seen, and rule on the last call among them."""
        unseen = trace.steps[self._seen :]
        self._seen = len(trace.steps)
        last = max((index for index, step in enumerate(unseen) if isinstance(step, Call)), default=None)
        verdict = Verdict.allow()
        for index, step in enumerate(unseen):
            if self._origins:
                self._origins.see(step, trace)
            if isinstance(step, Call) and index == last:
                verdict = self._check(step)
            elif isinstance(step, Call):
                with contextlib.suppress(engine.ExpressionError):  # checked for `run.trifecta` alone
                    self._check(step)
            elif isinstance(step, Result) and step.error != BLOCKED:
                self._run.read(step.name)
        return verdict

    def _check(self, call: Call) -> Verdict:
        labels = self._origins.labels(call) if self._origins and self._run.has_rules(call.name) else []
        return self._run.check(call.name, call.arguments, labels)
