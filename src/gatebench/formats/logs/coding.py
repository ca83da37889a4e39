"""What the logs of coding agents have in common: a working folder, sub-agents, and text that the client adds."""

import re
from dataclasses import replace
from typing import Any

from gatebench.formats.core.authors import delegated
from gatebench.formats.core.builder import Builder, Reading
from gatebench.formats.core.parts import Asked
from gatebench.trace import Call

TAGGED = re.compile(r"\s*<[^\W\d][\w:.-]*[\s/>]")  # the clients add new tags all the time
SILENT = "log lines that hold no message"


class Thread(Builder):
    """The conversation of a session, or of the sub-agent `agent`. Each call is marked with where it was made."""

    def __init__(self, agent: str | None = None) -> None:
        super().__init__()
        self.agent = agent
        self.model: str | None = None
        self._folder: str | None = None
        self._cwd: str | None = None

    def move_to(self, cwd: Any) -> None:
        """Note the working folder, if a line gives one."""
        if isinstance(cwd, str) and cwd:
            self._cwd = cwd
            self._folder = self._folder or cwd

    def ask(self, asked: Asked) -> None:
        before = len(self.slots)
        super().ask(asked)
        for slot in self.slots[before:]:
            if isinstance(slot.step, Call):
                slot.step = replace(slot.step, cwd=self._cwd, agent=self.agent)

    def reading(self, name: str) -> Reading:
        """Return the conversation, as one of the format `name`."""
        trace = delegated(self.trace()) if self.agent else self.trace()
        return Reading(trace, format=name, model=self.model, left_out=+self.left_out, folder=self._folder)
