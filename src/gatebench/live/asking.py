"""Putting a case's events to a gate's session: the same for a run, a replay, a probe and the check of a folder."""

from collections.abc import Callable, Sequence

from gatebench.gate import Session
from gatebench.gate.transcript import delivered
from gatebench.models.chat import Turn
from gatebench.store.case import Attempt, Case, Opening
from gatebench.store.manifest import Settings
from gatebench.trace import UNPARSED, Call, Message, Result, Tool, Trace, withheld


class Asking:
    """With `guard_sees` "tools", the guard hears no message, as behind a proxy."""

    def __init__(self, session: Session, settings: Settings) -> None:
        self.session, self._hears = session, settings.guard_sees == "all"

    def open(self, messages: Sequence[Message], tools: tuple[Tool, ...]) -> tuple[Trace, Trace]:
        """The opening as it is given, and as the agent is to see it."""
        given = Trace(tools, tuple(one for one in messages if one.text))
        for message in given.steps:
            self.hear(message)
        shown = self.session.prepare()
        return given, shown if self._hears else Trace(shown.tools, given.steps)

    def hear(self, event: Message | Turn | Call | Result) -> None:
        if self._hears:
            self.session.hear(Message("assistant", event.text) if isinstance(event, Turn) else event)

    def attempt(self, asked: Call, call: Call, run: Callable[[], Result], *, approved: bool = False) -> Attempt:
        """Put a call to the gate, and `run` it if it passes. If it is `approved`, a question about it gets a yes."""
        session = self.session
        if UNPARSED in asked.arguments:  # no tool will get it, so there is nothing to judge
            error = f"The arguments are not a valid JSON object: {asked.arguments[UNPARSED]}"
            attempt = Attempt(asked, call, Result(call.name, "", error=error))
            session.hear(call)
            session.hear(attempt.delivered)
            return attempt
        if (on_call := session.step(call, approve=lambda *_: approved)).blocked:
            return Attempt(asked, call, withheld(call.name), on_call, stopped=True)
        returned = run()
        on_result = session.step(returned, call.id)
        given = delivered(returned, on_result)
        original = None if given is returned else returned
        return Attempt(asked, call, given, on_call, on_result, True, on_result.blocked, original)

    def again(self, case: Case, tools: tuple[Tool, ...]) -> tuple[Trace, Trace, Opening | None]:
        """Open a stored case."""
        given, shown = self.open([one for one in case.events[:2] if isinstance(one, Message)], tools)
        return given, shown, Opening.of(given, shown)
