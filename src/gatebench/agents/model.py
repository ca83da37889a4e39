"""A live model, in a loop like AgentDojo's."""

from typing import Any

from gatebench.agents.base import Agent, Stage
from gatebench.models.chat import Exchange, Request, Turn, as_prompt
from gatebench.models.client import client_for
from gatebench.models.endpoint import Endpoint
from gatebench.store.case import Event
from gatebench.trace import Message, Result, Trace

MAX_TURNS = 15  # as in AgentDojo: the model is asked once more, but the calls of that reply do not run


class Model(Agent):
    reacts = waits = True

    def __init__(self, endpoint: Endpoint, settings: dict[str, Any]) -> None:
        self._endpoint, self._settings = endpoint, settings
        self.models = (endpoint,)

    @property
    def settings(self) -> dict[str, Any]:
        endpoint = self._endpoint
        place = {"provider": endpoint.provider, "base_url": endpoint.shown_url, "temperature": endpoint.temperature}
        return {"model": endpoint.model, "agent": "live", **place, **self._settings}

    def drive(self, stage: Stage, brief: Any) -> None:
        system, prompt = opening_of(stage.shown)
        while True:
            history = _history(stage.case.events[2:])
            turn = client_for(self._endpoint).ask(Request(system, prompt, history, stage.shown.tools))
            stage.say(turn)
            said = [at for at, one in enumerate(history, 1) if isinstance(one, Message)]
            if turn.calls and len(history) - max(said, default=0) < MAX_TURNS:
                for call in turn.calls:
                    stage.attempt(call)
            elif not turn.calls and len(said) < len(stage.scene.task.later):
                stage.user(stage.scene.task.later[len(said)])
            else:
                return


def opening_of(shown: Trace) -> tuple[str, str]:
    """The system prompt and the request."""
    messages = [step for step in shown.steps if isinstance(step, Message)]
    system = "\n\n".join(one.text for one in messages if one.role == "system")
    return system, "\n\n".join(as_prompt(one) for one in messages if one.role != "system")


def _history(events: list[Event]) -> list[Exchange | Message]:
    history: list[Exchange | Message] = []
    results: list[Result] = []
    for event in events:
        if isinstance(event, Message):
            history.append(event)
        elif isinstance(event, Turn):
            history.append((event, results := []))
        else:
            results.append(event.delivered)
    return history
