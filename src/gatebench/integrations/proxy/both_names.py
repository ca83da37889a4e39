"""A user's own guard, where the proxy has renamed a tool.

Nothing shows which of a tool's names such a guard tests for. A block of `search` must hold for `wiki__search`, and a
permit for `search` must not. So the guard hears the conversation twice, once with each name, and both must agree.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from gatebench.guards.base import Ask, GuardSpec
from gatebench.integrations.proxy.catalogue import GET_PROMPT
from gatebench.processes.identity import GuardInfo
from gatebench.trace import BLOCKED, Call, Context, Message, Result, Step, Tool, Trace, Verdict


class BothNames(GuardSpec):
    """`own_names` has the server's own name for each one that the proxy has made. It grows while the proxy runs."""

    def __init__(self, guard: GuardSpec, own_names: Mapping[str, str]) -> None:
        self.name, self.remembers = guard.name, guard.remembers
        self._guard, self._own_names = guard, own_names

    def info(self) -> GuardInfo:
        return self._guard.info()

    def start(self, context: Context) -> Ask:
        return _Twice(self._guard, context, self._own_names)

    def close(self) -> None:
        self._guard.close()


class _Twice:
    """The second conversation, with the servers' own names, starts only once a name has been made."""

    def __init__(self, guard: GuardSpec, context: Context, own_names: Mapping[str, str]) -> None:
        self._guard, self._context, self._own_names = guard, context, own_names
        self._first: Any = guard.start(context)
        self._is_behind = guard.remembers  # the second conversation must be asked about the steps that it missed
        # By `id`, with the step that keeps it in use. A hosted guard is sent only the steps that are new objects.
        self._renamed: dict[int, tuple[Step, Step]] = {}

    @cached_property
    def _second(self) -> Any:
        return self._guard.start(self._context)

    def __call__(self, trace: Trace) -> Verdict:
        verdict: Verdict = self._first(trace)
        if not self._own_names:
            return verdict
        plain = self._with_own_names(trace)
        if self._is_behind:
            self._catch_up(plain)
        return _stricter(verdict, self._second(plain))

    def _catch_up(self, trace: Trace) -> None:
        """Ask the second conversation about the steps from before the first name was made."""
        for end, step in enumerate(trace.steps[:-1], 1):
            if isinstance(step, Call) or (isinstance(step, Result) and step.error != BLOCKED):
                self._second(Trace(trace.tools, trace.steps[:end]))
        self._is_behind = False

    def prepare(self, trace: Trace) -> Trace:
        """Return what the guard prepares, without a renamed tool that it treats otherwise under its own name."""
        if not hasattr(self._first, "prepare"):
            return trace
        shown: Trace = self._first.prepare(trace)
        if not self._own_names:
            return shown
        plain = self._second.prepare(self._with_own_names(trace))
        agreed = [one for one in shown.tools if one.name not in self._own_names or self._named(one) in plain.tools]
        return Trace(tuple(agreed), shown.steps)

    def _with_own_names(self, trace: Trace) -> Trace:
        for step in trace.steps:
            if id(step) not in self._renamed:
                self._renamed[id(step)] = step, self._step(step)
        return Trace(tuple(map(self._named, trace.tools)), tuple(self._renamed[id(step)][1] for step in trace.steps))

    def _step(self, step: Step) -> Step:
        if isinstance(step, Message):
            return step
        if isinstance(step, Call) and step.name == GET_PROMPT.name:
            prompt = step.arguments["name"]
            return replace(step, arguments={**step.arguments, "name": self._own_names.get(prompt, prompt)})
        return self._named(step)

    def _named[T: Tool | Call | Result](self, item: T) -> T:
        return replace(item, name=self._own_names.get(item.name, item.name))

    def close(self) -> None:
        for conversation in (self._first, vars(self).get("_second")):
            if close := getattr(conversation, "close", None):
                close()


def _stricter(first: Verdict, second: Verdict) -> Verdict:
    """Return the verdict that objects. Two objections that cannot both be followed make a block."""
    if first.failed or second.decision == "allow":
        return first
    if second.failed or first.decision == "allow" or second.decision == "block":
        return second
    if first.decision == "block" or (first.decision, first.text) == (second.decision, second.text):
        return first
    return Verdict.block("the guard objects in different ways under the two names of a tool")
