"""One conversation under a policy: it tells Interbolt what the run has read, and where each argument came from."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import partial

from gatebench.guards.base import WITHHELD, Follower
from gatebench.guards.effects import effect_of, tool_of
from gatebench.guards.origins.labelling import Origins
from gatebench.guards.origins.origin import Kind, Label
from gatebench.guards.policy import engine
from gatebench.guards.policy.file import PolicyFile
from gatebench.guards.policy.names import NearNames
from gatebench.processes.threads import TimedOut
from gatebench.trace import BLOCKED, Call, Message, Result, Tool, Verdict


class PolicyFollower(Follower):
    """`timeout` is the seconds that one verdict may take."""

    def __init__(self, file: PolicyFile, near_names: NearNames | None, timeout: float) -> None:
        self._file = file
        self._timeout = timeout
        self._run = engine.Run(file.text, timeout)
        self._origins = Origins(file.declared) if file.labels_arguments else None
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
        started = time.monotonic()
        if self._near_names:
            self._near_names.check(call, self._tools)
        # A rule that counts calls must see an earlier one that is still running. A trusted tool taints nothing.
        for tool in self._running - Counter([call.name]):
            self._run.read(Kind.TOOL + tool)
        sink = self._file.sink_for(call)
        labels = self._labels(call, sink)
        if time.monotonic() - started > self._timeout:  # labelling takes linear time, so it needs no interrupting
            raise TimedOut(f"no answer within {self._timeout:g} s")
        return self._run.check(sink, call.arguments, labels)

    def _labels(self, call: Call, sink: str) -> list[Label]:
        if self._origins is None:
            return []
        return self._origins.labels(call, partial(self._file.wants, sink))

    def close(self) -> None:
        self._run.close()
