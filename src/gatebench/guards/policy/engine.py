"""The one place that calls Interbolt."""

import logging
import re
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import Context
from functools import lru_cache
from pathlib import Path
from typing import Any

from gatebench.errors import Failure, InputError
from gatebench.guards.origins.origin import Label
from gatebench.guards.policy.conditions import Condition, condition_of
from gatebench.processes.threads import within
from gatebench.trace import Verdict
from gatebench.values.frozen import freeze

try:
    from interbolt import Mode, NullReporter, Policy, PolicyEvaluationError, Runtime, taint
except ValueError as error:  # it reads its environment variables as it is imported
    raise InputError(f"Interbolt cannot start: {error}") from None

NAMESPACE = "agentdojo"  # of a tool that has no sink
OTHER_READS, OTHER_CHANGES = "other_reads", "other_changes"  # sinks for the tools that have none of their own
MARK, FACTS = "gatebench", "_gatebench"  # the source and the argument that a short policy's compiled rules read
_MOST_SOURCES, _OTHER_SOURCE = 500, "tool:..."
_AGENT = "agent"
_ITEMS_AT_ONCE = 16
_MOST_ANSWERS, _LONGEST_REMEMBERED = 4096, 2000

logging.getLogger("interbolt").setLevel(logging.ERROR)  # it warns of every block, and of every tool with no rule


class ExpressionError(Failure):
    """A rule's expression failed on this call."""


@contextmanager
def _as_file(text: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "policy.yaml")
        path.write_text(text, encoding="utf-8")
        yield str(path)


@lru_cache(maxsize=256)
def compiled(text: str) -> Policy:
    with _as_file(text) as path:
        return Policy.from_file(path)


def problems(text: str) -> list[str]:
    """What Interbolt's own validation says. Those that are no error start with "warning: "."""
    with _as_file(text) as path:
        return Policy.validate(path)


@lru_cache(maxsize=4096)
def _carrier(source: str) -> Any:
    """Labelled outside any run, so that deriving a label from it does not taint one."""
    return Context().run(taint, "carrier", source=source)


@lru_cache(maxsize=256)
def _answers(text: str) -> dict[object, Verdict]:
    """Return the place where a policy's answers are remembered."""
    return {}


@lru_cache(maxsize=256)
def _arguments_read(text: str) -> dict[str, set[str] | None]:
    """Return the arguments that each tool's rules read. None says that the tool's answers cannot be remembered."""
    sinks = compiled(text).document.sinks
    builds_up = any(sink.capabilities for sink in sinks.values())  # then each check depends on those before it
    read: dict[str, set[str] | None] = {}
    for name, sink in sinks.items():
        conditions = [condition_of(rule.when or "") for rule in sink.rules]
        if builds_up or any(condition.reads_any_argument for condition in conditions):
            read[name.rpartition(".")[2]] = None
        else:
            read[name.rpartition(".")[2]] = {one for condition in conditions for one in condition.arguments}
    return read


@lru_cache(maxsize=256)
def _conditions(text: str) -> dict[str, list[Condition]]:
    """Return what each tool's rules look at, if a check can be made twice without leaving a trace."""
    sinks = compiled(text).document.sinks
    if any(sink.capabilities for sink in sinks.values()):
        return {}
    return {
        name.rpartition(".")[2]: [condition_of(rule.when or "") for rule in sink.rules] for name, sink in sinks.items()
    }


def sink_name(tool: str) -> str:
    """A tool's name as the last part of a sink's, which may hold no dot."""
    return re.sub(r"[^\w-]", "_", tool)


class Run:
    """One conversation under one policy.

    It builds its own Runtime, which neither INTERBOLT_MODE nor `defaults.fail_mode` can override, and
    keeps Interbolt's run context in a Context of its own, so that it holds on any thread.
    """

    def __init__(self, text: str, timeout: float = 30.0) -> None:
        policy = compiled(text)
        self._text = text
        self._timeout = timeout
        self._sinks = {sink.rpartition(".")[2]: sink for sink in policy.document.sinks}
        self._read: dict[str, None] = {}
        self._answers, self._arguments_read = _answers(text), _arguments_read(text)
        self._runtime = Runtime(
            policy=policy,
            reporter=NullReporter(),
            approval_resolver=lambda _: False,
            mode=Mode.ENFORCE,  # the gate applies the mode, as for any guard
            audit_registry=None,
        )
        self._context = Context()
        opened = ExitStack()
        self._context.run(opened.enter_context, self._runtime.agent_context_sync(_AGENT))
        self.close = weakref.finalize(self, self._context.run, opened.close)  # also if nobody closes the session

    def read(self, source: str) -> None:
        """Tell Interbolt that the run has read from this source, such as `tool:read_file`."""
        if len(self._read) >= _MOST_SOURCES and source.partition(":")[2] not in self._text:
            source = _OTHER_SOURCE  # the policy cannot tell it from any other that it does not name
        if source not in self._read:
            self._read[str(source)] = None
            self._context.run(taint, "result", source=str(source))

    def check(self, tool: str, arguments: Mapping[str, Any], labels: Sequence[Label] = ()) -> Verdict:
        """Return Interbolt's verdict on a call. It is remembered for everything that it can depend on."""
        tool = sink_name(tool)
        read = self._arguments_read.get(tool, set())
        if read is None:
            return self._evaluate(tool, arguments, labels)
        relevant = repr({name: value for name, value in arguments.items() if name in read})
        if len(relevant) > _LONGEST_REMEMBERED:
            return self._evaluate(tool, arguments, labels)
        key = (tool, tuple((label.name, label.origins) for label in labels), tuple(self._read), relevant)
        if (verdict := self._answers.get(key)) is None:
            if len(self._answers) >= _MOST_ANSWERS:
                self._answers.clear()
            verdict = self._answers[key] = self._evaluate(tool, arguments, labels)
        return verdict

    def _evaluate(self, tool: str, arguments: Mapping[str, Any], labels: Sequence[Label]) -> Verdict:
        """An expression can take any time. It runs in a copy of the context, which one that is abandoned keeps."""
        verdict: Verdict = within(self._timeout, self._context.copy().run, self._check_warily, tool, arguments, labels)
        return verdict

    def _check_warily(self, tool: str, arguments: Mapping[str, Any], labels: Sequence[Label]) -> Verdict:
        """Try a long list in parts first, so that an expression which fails on its items fails there.

        cel-python's error doubles in size with each item that fails, and thirty of them fill the memory.
        """
        conditions = _conditions(self._text).get(tool, [])
        for name in {name for condition in conditions for name in condition.looped_over}:
            value = arguments.get(name)
            if isinstance(value, list | str) and len(value) > _ITEMS_AT_ONCE:
                if isinstance(value, str) and not any(condition.tests_types for condition in conditions):
                    raise ExpressionError(f"a rule of {tool} failed: it takes {name} for a list, but that is a text")
                for start in range(0, len(value), _ITEMS_AT_ONCE) if isinstance(value, list) else [0]:
                    self._check(tool, {**arguments, name: value[start : start + _ITEMS_AT_ONCE]}, labels)
        return self._check(tool, arguments, labels)

    def _check(self, tool: str, arguments: Mapping[str, Any], labels: Sequence[Label]) -> Verdict:
        # Labels ride beside the arguments: a number in a list, or a link in a text, can carry none. Each is an
        # argument of its own, since INTERBOLT_RECURSION_DEPTH could hide them inside a list.
        carried = {}
        for at, label in enumerate(labels):
            carriers = [_carrier(origin.name) for origin in label.origins]
            carried[f"_label{at}"] = taint(label.name, source=label.name, derived_from=carriers)
        sink = self._sinks.get(tool) or f"{NAMESPACE}.{tool}"
        try:
            decision = self._runtime.check(tool=sink, args={**arguments, **carried}, agent_id=_AGENT)
        except PolicyEvaluationError as error:
            raise ExpressionError(f"a rule of {tool} failed: {error}") from None

        details: dict[str, Any] = {
            "sources": [entry.source for entry in decision.run_ingress if entry.source != MARK],
            "run_tainted": decision.run_tainted,
        }
        for label in labels:
            known = details.setdefault("origins", {}).setdefault(label.name, [])
            known += [origin.name for origin in label.origins if origin.name not in known]
        if decision.action.value == "allow":
            return Verdict("allow", rule=decision.matched_rule, details=freeze(details))
        # Its reason is the rule's condition, until the caller words a better one.
        condition = decision.matched_condition or ""
        return Verdict(decision.action.value, condition, rule=decision.matched_rule, details=freeze(details))
