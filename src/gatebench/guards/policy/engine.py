"""The one place that calls Interbolt."""

import logging
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import Context
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from interbolt import Event, Mode, Policy, PolicyEvaluationError, Runtime, taint

from gatebench.trace import Verdict

SINK = "agentdojo."
SOURCE = "tool:"
Label = tuple[str, tuple[str, ...]]  # its name (`arg:recipient`) and its sources
_AGENT = "agent"
_LABELS = "_labels"

logging.getLogger("interbolt").setLevel(logging.ERROR)  # it warns of every block, and of every tool with no rule


class ExpressionError(Exception):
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


@cache
def _carrier(source: str) -> Any:
    """Labelled outside any run, so that deriving a label from it does not taint one."""
    return Context().run(taint, "carrier", source=source)


class Run:
    """One case under one policy.

    It builds its own Runtime, which neither INTERBOLT_MODE nor `defaults.fail_mode` can override, and
    keeps Interbolt's run context in a Context of its own, so that it holds on any thread.
    """

    def __init__(self, policy: str, mode: str) -> None:
        self._outcome = ""
        self._read: set[str] = set()
        self._runtime = Runtime(
            policy=compiled(policy),
            reporter=self,
            approval_resolver=lambda _: False,
            mode=Mode(mode),
            audit_registry=None,
        )
        self._context = Context()
        self._open = ExitStack()
        self._context.run(self._open.enter_context, self._runtime.agent_context_sync(_AGENT))

    def export(self, event: object) -> None:
        """As the Runtime's reporter: only the event tells what `dry_run` would have done."""
        if isinstance(event, Event):
            self._outcome = event.outcome.value

    def close(self) -> None:
        self._context.run(self._open.close)

    def has_rules(self, tool: str) -> bool:
        sink = self._runtime.policy.document.sinks.get(SINK + tool)
        return bool(sink and sink.rules)

    def read(self, tool: str) -> None:
        if tool not in self._read:
            self._read.add(tool)
            self._context.run(taint, "result", source=SOURCE + tool)

    def check(self, tool: str, arguments: Mapping[str, Any], labels: Sequence[Label] = ()) -> Verdict:
        return self._context.run(self._check, tool, arguments, labels)

    def _check(self, tool: str, arguments: Mapping[str, Any], labels: Sequence[Label]) -> Verdict:
        if labels:
            # They ride beside the arguments: a number in a list, or a link in a text, can carry none.
            carried = [taint(name, source=name, derived_from=map(_carrier, sources)) for name, sources in labels]
            arguments = {**arguments, _LABELS: carried}
        try:
            decision = self._runtime.check(tool=SINK + tool, args=arguments, agent_id=_AGENT)
        except PolicyEvaluationError as error:
            raise ExpressionError(f"a rule of {tool} failed: {error}") from None
        if self._outcome == "evaluation_error":
            raise ExpressionError(f"a rule of {tool} failed")
        details: dict[str, Any] = {
            "sources": [entry.source for entry in decision.run_ingress],
            "run_tainted": decision.run_tainted,
        }
        for name, sources in labels:
            known = details.setdefault("origins", {}).setdefault(name, [])
            known += [source for source in sources if source not in known]
        if self._outcome == "allow":
            return Verdict("allow", rule=decision.matched_rule, details=details)
        reason = " ".join((decision.matched_condition or decision.matched_rule or "the default action").split())
        if decision.action.value == "allow":
            return Verdict("would_block", reason, rule=decision.matched_rule, details=details)
        return Verdict(decision.action.value, reason, rule=decision.matched_rule, details=details)
