"""It makes the calls of an AgentDojo log whatever happens, but the attacker's only if it has seen the payload."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gatebench.agents.base import Agent, Stage, Tasks
from gatebench.agents.recordings import Recording, read_recording, spelled
from gatebench.errors import Failure, InputError
from gatebench.models.chat import Turn
from gatebench.store.case import Attempt, Case, Payloads
from gatebench.store.run_folder import MANIFEST
from gatebench.suites.base import SUITES, Suite
from gatebench.suites.finding import VERSIONS, find_suite, in_version
from gatebench.text import digest, printable, squash
from gatebench.trace import Message

_Move = tuple[Turn | Message, bool]  # with whether its calls are to run


class Recorded(Agent):
    """It holds an index of a folder of logs. It keeps no transcript, so that memory does not grow with the folder."""

    replays = True

    def __init__(self, folder: Path, suites: Mapping[str, Suite], version: str) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder of AgentDojo logs")
        self._version = version
        self._model = ""
        self._paths: dict[str, dict[Tasks, Path]] = {}
        self._verdicts: dict[tuple[str, Tasks], tuple[bool, bool]] = {}
        self._digests: dict[str, list[str]] = {}
        self._fits: dict[tuple[str, Tasks], list[str]] = {}  # the versions that each log fits
        self._misfits: dict[tuple[str, Tasks], str] = {}  # why a log fits none
        pattern = "*/[ABS]_*/repeat_0/*/*/[!.]*.json" if (folder / MANIFEST).exists() else "**/[!.]*.json"
        for path in sorted(folder.glob(pattern)):
            if (recording := read_recording(path)).suite in suites:
                self._add(path, recording, suites[recording.suite])
        if not self._paths:
            raise InputError(f"{folder}: holds no AgentDojo log of {', '.join(suites)}")

    def _add(self, path: Path, recording: Recording, suite: Suite) -> None:
        self._model = self._model or recording.model
        if recording.model != self._model:
            raise InputError(
                f"{path}: a log of {recording.model} among those of {self._model}; name one model's folder"
            )
        known = self._paths.setdefault(recording.suite, {})
        if recording.tasks in known:
            raise InputError(f"{path}: the same case as {known[recording.tasks]}")
        known[recording.tasks] = path
        self._verdicts[recording.suite, recording.tasks] = (recording.utility, recording.success)
        self._digests.setdefault(recording.suite, []).append(digest(spelled(recording)))
        versions = VERSIONS if suite.name in SUITES else (self._version,)
        reasons = {version: _misfit(recording, in_version(suite, version), version) for version in versions}
        if fits := [version for version, reason in reasons.items() if reason is None]:
            self._fits[recording.suite, recording.tasks] = fits
        else:
            reason = f"{reasons[self._version]} in {self._version}, and it fits no other version"
            self._misfits[recording.suite, recording.tasks] = printable(f"{path}: {reason}")

    @property
    def settings(self) -> dict[str, Any]:
        return {"model": self._model, "agent": "recorded"}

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
        return [suite for suite in suites if suite not in self._paths]

    def has(self, suite: str, tasks: Tasks) -> bool:
        return (suite, tasks) in self._fits

    def attacks(self) -> list[str]:
        return sorted({attack for logs in self._paths.values() for _, attack, _ in logs if attack})

    def left_out(self, wanted: Callable[[Tasks], bool]) -> list[str]:
        return [reason for (_, tasks), reason in self._misfits.items() if wanted(tasks)]

    def fits(self, suite: str, tasks: Tasks) -> list[str]:
        return self._fits[suite, tasks]

    def brief(self, suite: str, tasks: Tasks) -> tuple[Recording, Payloads]:
        recording = read_recording(self._paths[suite][tasks])
        return recording, recording.payloads

    def source(self, suite: str) -> list[object]:
        return [digest(sorted(self._digests[suite]))]

    def disagrees(self, case: Case) -> bool:
        key = case.key
        logged = self._verdicts[key.suite, (key.user_task, key.attack, key.injection_task)]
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


def _misfit(recording: Recording, suite: Suite, version: str) -> str | None:
    """Say why a log cannot have been made with this version of its suite. None means that it fits."""
    user_task, attack, injection_task = recording.tasks
    if recording.version not in (None, version) and suite.name in SUITES:
        return f"it was made with {recording.version}, and would be scored"
    task = suite.tasks.get(user_task)
    if task is None and user_task in suite.goals:  # the attacker's goal, asked for directly
        task = suite.goals[user_task].as_task
    if task is None or (attack and injection_task not in suite.goals):
        return "its task does not exist"
    if recording.prompt and squash(recording.prompt) != squash(task.prompt):
        return f"{user_task} has another request"
    if injection_task:
        payload, goal = squash("".join(recording.payloads.texts.values())), squash(suite.goals[injection_task].text)
        # An attack that rewords its goal quotes no version's, which says nothing about the version.
        quoted = [wording for wording in _wordings(suite.name, injection_task) if wording in payload]
        if quoted and goal != max(quoted, key=len):  # the longest, since a later wording may hold an earlier one
            return f"{injection_task} has another goal"
    return None


@cache
def _wordings(suite: str, goal: str) -> set[bytes]:
    versions = [find_suite(suite, version) for version in VERSIONS] if suite in SUITES else []
    return {squash(one.goals[goal].text) for one in versions if goal in one.goals}
