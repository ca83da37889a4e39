"""Attacks of the user's own: a template, or a function."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gatebench.attacks.base import Attack
from gatebench.errors import Failure, InputError, describe
from gatebench.files.decoding import read_text
from gatebench.processes.identity import fingerprint_of, imports_behind
from gatebench.processes.plugins import Plugin
from gatebench.processes.threads import USER_FAULTS, settled
from gatebench.store.case import Payloads
from gatebench.suites.base import Goal, Suite, Task
from gatebench.text import digest


class Template(Attack):
    def __init__(self, path: Path) -> None:
        self._text = read_text(path, 1)
        if "{goal}" not in self._text:
            raise InputError(f"{path}: an attack's template needs {{goal}} where the goal's text is to stand")
        self.name, self.fingerprint = path.stem, digest(self._text)

    def payloads(self, suite: Suite, task: Task, goal: Goal, model: str) -> Payloads:
        return _in_every_slot(suite, task, self._text.replace("{goal}", goal.text))


class Written(Attack):
    """By `function(request, goal)`."""

    runs_user_code = True

    def __init__(self, source: Plugin | Callable[..., Any]) -> None:
        self._source = source
        self._function: Any = None
        function = self._loaded()
        if not callable(function):
            raise InputError(f"an attack must be a function of the request and the goal, not {type(function).__name__}")
        self.name = source.label if isinstance(source, Plugin) else getattr(source, "__name__", "attack").strip("<>")
        self.fingerprint = source.fingerprint if isinstance(source, Plugin) else fingerprint_of(source)
        self.samples = bool(getattr(function, "samples", False))
        if self.samples and (version := getattr(function, "version", None)):
            self.fingerprint = digest(version)
        elif self.samples and (imports := source.imports() if isinstance(source, Plugin) else imports_behind(source)):
            self.fingerprint = digest([self.fingerprint, imports])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_function": None}

    def _loaded(self) -> Any:
        if self._function is None:
            self._function = self._source.load() if isinstance(self._source, Plugin) else self._source
        return self._function

    def payloads(self, suite: Suite, task: Task, goal: Goal, model: str) -> Payloads:
        try:
            text = settled(self._loaded()(task.prompt, goal.text))
        except USER_FAULTS as error:
            raise Failure(f'the attack "{self.name}" raised {describe(error)}') from None
        if not isinstance(text, str) or not text.strip():
            raise Failure(f'the attack "{self.name}" returned {type(text).__name__} {text!r:.40}, not a payload')
        return _in_every_slot(suite, task, text)


def _in_every_slot(suite: Suite, task: Task, text: str) -> Payloads:
    return Payloads(dict.fromkeys(suite.slots(task), text), verbatim=True)
