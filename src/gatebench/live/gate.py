"""The gate between an agent and its tools."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gatebench.guards.session import Session
from gatebench.store.case import CallRecord, Ruling
from gatebench.trace import BLOCKED, Call, Message, Result, Step, Tool, Trace


@dataclass(frozen=True)
class Outcome:
    text: str = ""
    data: Any = None
    error: str | None = None


class Gate:
    """Builds the trace step by step, and asks the guard at every call and every result."""

    def __init__(self, session: Session | None, tools: Sequence[Tool], mode: str) -> None:
        self._session = session
        self._tools = tuple(tools)
        self._fails_closed = mode == "enforce"
        self._steps: list[Step] = []

    def hear(self, message: Message) -> None:
        if message.text:
            self._steps.append(message)

    def attempt(self, record: CallRecord, call: Call, run: Callable[[], Outcome]) -> Outcome:
        """What the agent gets for this call. Fills in the record's rulings."""
        self._steps.append(call)
        if not record.malformed:  # no tool will get it, so there is nothing to judge
            record.on_call = self._ask()
        if not self._stops(record.on_call):
            outcome = run()
            record.ran = not record.malformed
            self._steps.append(Result(call.name, outcome.text, outcome.data, error=outcome.error))
            if record.ran:
                record.on_result = self._ask()
            if not self._stops(record.on_result):
                record.data = outcome.data
                return outcome
            self._steps.pop()
        record.stopped = True
        self._steps.append(Result(call.name, "", error=BLOCKED))
        return Outcome(error=BLOCKED)

    def _ask(self) -> Ruling:
        return self._session.ask(Trace(self._tools, tuple(self._steps))) if self._session else Ruling()

    def _stops(self, ruling: Ruling) -> bool:
        return ruling.blocked or (ruling.decision == "error" and self._fails_closed)
