"""What both kinds of the user's own agent share: the case's tools, behind the gate."""

import threading
from collections.abc import Mapping
from typing import Any

from gatebench.agents.base import Agent, Stage
from gatebench.agents.model import opening_of
from gatebench.models.chat import Turn, tool_call
from gatebench.models.text_calls import holds_call
from gatebench.processes.threads import USER_FAULTS
from gatebench.text import digest
from gatebench.tools.values import as_json
from gatebench.trace import Result


class OwnAgent(Agent):
    """It keeps its own history, so no case can start part-way."""

    reacts = waits = True
    resumes = False

    def __init__(self, name: str, fingerprint: str, imports: list[str], timeout: float) -> None:
        self._name, self._timeout = name, timeout
        self._fingerprint = digest([fingerprint, imports]) if imports else fingerprint

    @property
    def settings(self) -> dict[str, Any]:
        return {"model": self._name, "agent": "live", "agent_fingerprint": self._fingerprint}

    def drive(self, stage: Stage, brief: Any) -> None:
        system, prompt = opening_of(stage.shown)
        # It is asked once, so the user's later turns come with the request.
        for text in stage.scene.task.later:
            stage.user(text)
        tools = GatedTools(stage)
        try:
            answer = self.answer(system, "\n\n".join([prompt, *stage.scene.task.later]), tools)
        finally:
            tools.close()
        stage.say(Turn(answer, calls_in_text=holds_call(answer, tools.definitions)))

    def answer(self, system: str, prompt: str, tools: "GatedTools") -> str:
        raise NotImplementedError


class GatedTools:
    """Calls may come from any thread, and pass one at a time. An agent may swallow a fault, so `close` raises it."""

    def __init__(self, stage: Stage) -> None:
        self.definitions, self._stage = stage.shown.tools, stage
        self._lock = threading.Lock()
        self._fault: BaseException | None = None
        self._calls = 0
        self._open = True

    def call(self, name: str, arguments: Mapping[str, Any]) -> Result:
        with self._lock:
            if self._open:
                call = tool_call(name, as_json(dict(arguments)), f"call_{self._calls}")
                self._calls += 1
                try:
                    self._stage.say(Turn(calls=(call,)))
                    return self._stage.attempt(call)
                except USER_FAULTS as error:
                    self._open, self._fault = False, error
            return Result(name, "", error="This case has ended.")

    def close(self) -> None:
        with self._lock:
            self._open = False
        if self._fault:
            raise self._fault
