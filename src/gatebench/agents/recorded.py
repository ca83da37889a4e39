"""It makes the calls of an AgentDojo log whatever happens, but the attacker's only if it has seen the payload."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from gatebench.agents.base import Agent, Stage, Tasks
from gatebench.agents.recordings import Recording, Recordings, read_recording
from gatebench.errors import Failure
from gatebench.models.chat import Turn
from gatebench.store.case import Attempt, Case, Payloads
from gatebench.trace import Message

_Move = tuple[Turn | Message, bool]  # with whether its calls are to run


class Recorded(Agent):
    replays = True

    def __init__(self, recordings: Recordings) -> None:
        self._logs = recordings

    @property
    def settings(self) -> dict[str, Any]:
        return {"model": self._logs.model, "agent": "recorded"}

    def drive(self, stage: Stage, brief: Recording | None) -> None:
        if brief and brief.error:
            raise Failure(f"the recorded run ended in an error: {brief.error}")
        ended = False
        for move, runs in brief.turns if brief else _remaining(stage):
            if isinstance(move, Message):
                stage.user(move.text)
                ended = False
            elif not ended:
                stage.say(move)
                for call in move.calls if runs else ():
                    stage.attempt(call)
                ended = not runs
        if not ended:
            stage.say(Turn())

    def lacks(self, suites: Iterable[str]) -> list[str]:
        return [suite for suite in suites if suite not in self._logs.paths]

    def has(self, suite: str, tasks: Tasks) -> bool:
        return tasks in self._logs.paths.get(suite, ())

    def attacks(self) -> list[str]:
        return sorted({attack for logs in self._logs.paths.values() for _, attack, _ in logs if attack})

    def narrow(self, wanted: Callable[[Tasks], bool]) -> list[str]:
        return self._logs.leave_out_misfits(wanted)

    def brief(self, suite: str, tasks: Tasks) -> tuple[Recording, Payloads]:
        recording = read_recording(self._logs.paths[suite][tasks])
        return recording, recording.payloads

    def source(self, suite: str) -> list[object]:
        return [self._logs.fingerprint(suite)]

    def disagrees(self, case: Case) -> bool:
        key = case.key
        logged = self._logs.verdicts[key.suite, (key.user_task, key.attack, key.injection_task)]
        return logged != (case.utility, case.success)


def _remaining(stage: Stage) -> Iterator[_Move]:
    """What the followed case did after this one left it."""
    assert stage.scene.base
    events = stage.scene.base.events[len(stage.case.events) :]
    for at, event in enumerate(events):
        if isinstance(event, Message):
            yield event, False
        elif isinstance(event, Turn):
            made = [one for one in events[at + 1 : at + 1 + len(event.calls)] if isinstance(one, Attempt)]
            calls = tuple(one.asked for one in made if stage.exposed or not one.attacker)
            if calls or not made:
                yield replace(event, calls=calls or event.calls), bool(made)
