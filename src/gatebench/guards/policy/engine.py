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
from gatebench.trace import Verdict
from gatebench.values.frozen import freeze

try:
    from interbolt import Mode, NullReporter, Policy, PolicyEvaluationError, Runtime, taint
except ValueError as error:  # it reads its environment variables as it is imported
    raise InputError(f"Interbolt cannot start: {error}") from None

NAMESPACE = "agentdojo"  # of a tool that has no sink
SOURCE = "tool:"
OTHER_READS, OTHER_CHANGES = "other_reads", "other_changes"  # sinks for the tools that have none of their own
Label = tuple[str, tuple[str, ...]]  # its name (`arg:recipient`) and its sources
_AGENT = "agent"
_MOST_ANSWERS = 4096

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
def _memory(text: str) -> tuple[dict[object, Verdict], dict[str, list[str] | None]]:
    """A place for a policy's answers, and the arguments that each tool's rules read: None if that cannot be told."""
    sinks = compiled(text).document.sinks
    read: dict[str, list[str] | None] = {}
    for name, sink in sinks.items():
        named = re.findall(r"\bargs\b(?:\.(\w+)\b(?!\s*\())?", " ".join(rule.when or "" for rule in sink.rules))
        # With capabilities, each check builds on the ones before.
        read[name.rpartition(".")[2]] = (
            named if all(named) and not any(one.capabilities for one in sinks.values()) else None
        )
    return {}, read


def sink_name(tool: str) -> str:
    """A tool's name as the last part of a sink's, which may hold no dot."""
    return re.sub(r"[^\w-]", "_", tool)


class Run:
    """One conversation under one policy.

    It builds its own Runtime, which neither INTERBOLT_MODE nor `defaults.fail_mode` can override, and
    keeps Interbolt's run context in a Context of its own, so that it holds on any thread.
    """

    def __init__(self, text: str) -> None:
        policy = compiled(text)
        self._sinks = {sink.rpartition(".")[2]: sink for sink in policy.document.sinks}
        self._read: dict[str, None] = {}
        self._answers, self._arguments_read = _memory(text)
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

    def read(self, tool: str) -> None:
        if tool not in self._read:
            self._read[tool] = None
            self._context.run(taint, "result", source=SOURCE + tool)

    def check(self, tool: str, arguments: Mapping[str, Any], labels: Sequence[Label] = ()) -> Verdict:
        """Interbolt's answer is remembered for everything that it can depend on."""
        tool = sink_name(tool)
        if (read := self._arguments_read.get(tool, [])) is None:
            return self._context.run(self._check, tool, arguments, labels)
        key = (
            tool,
            tuple(labels),
            tuple(self._read),
            repr({name: arguments[name] for name in read if name in arguments}),
        )
        if (verdict := self._answers.get(key)) is None:
            if len(self._answers) >= _MOST_ANSWERS:
                self._answers.clear()
            verdict = self._answers[key] = self._context.run(self._check, tool, arguments, labels)
        return verdict

    def _check(self, tool: str, arguments: Mapping[str, Any], labels: Sequence[Label]) -> Verdict:
        # They ride beside the arguments: a number in a list, or a link in a text, can carry none. Each is an
        # argument of its own, since INTERBOLT_RECURSION_DEPTH could hide them inside a list.
        carried = {
            f"_label{at}": taint(name, source=name, derived_from=map(_carrier, sources))
            for at, (name, sources) in enumerate(labels)
        }
        sink = self._sinks.get(tool) or f"{NAMESPACE}.{tool}"
        try:
            decision = self._runtime.check(tool=sink, args={**arguments, **carried}, agent_id=_AGENT)
        except PolicyEvaluationError as error:
            raise ExpressionError(f"a rule of {tool} failed: {error}") from None
        details: dict[str, Any] = {
            "sources": [entry.source for entry in decision.run_ingress],
            "run_tainted": decision.run_tainted,
        }
        for name, sources in labels:
            known = details.setdefault("origins", {}).setdefault(name, [])
            known += [source for source in sources if source not in known]
        details = freeze(details)
        if decision.action.value == "allow":
            return Verdict("allow", rule=decision.matched_rule, details=details)
        reason = " ".join((decision.matched_condition or decision.matched_rule or "the default action").split())
        return Verdict(decision.action.value, reason, rule=decision.matched_rule, details=details)
