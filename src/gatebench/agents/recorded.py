"""It makes the calls of an AgentDojo log whatever happens, but the attacker's only if it has seen the payload."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
from gatebench.suites.finding import VERSIONS, find_suite
from gatebench.text import digest, printable, squash
from gatebench.trace import Message

_Move = tuple[Turn | Message, bool]  # with whether its calls are to run
_MOST_MISFITS = 0.05  # of the logs asked for; more means that the version is wrong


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
        self._misfits: dict[tuple[str, Tasks], str] = {}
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
        if reason := _misfit(recording, suite, self._version):
            self._misfits[recording.suite, recording.tasks] = f"{path}: {reason} in {self._version}"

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
        return tasks in self._paths.get(suite, ())

    def attacks(self) -> list[str]:
        return sorted({attack for logs in self._paths.values() for _, attack, _ in logs if attack})

    def narrow(self, wanted: Callable[[Tasks], bool]) -> list[str]:
        """Among the logs that are asked for, those of another benchmark version. Too many refuse the folder."""
        asked = [(suite, tasks) for suite, logs in self._paths.items() for tasks in logs if wanted(tasks)]
        misfits = [one for one in asked if one in self._misfits]
        fitting = self._fitting(asked) if misfits else []
        few = len(misfits) <= max(1, _MOST_MISFITS * len(asked)) and 2 * len(misfits) < len(asked)
        # A version that all of them fit is the right one, however few tell it from this one.
        if fitting or (misfits and not few):
            advice = "No version fits them all"
            if fitting:
                advice = f"They fit {', '.join(fitting)}: pass --benchmark-version {fitting[-1]}"
            raise InputError(
                f"{self._misfits[misfits[0]]}; {len(misfits)} of {len(asked)} logs are of another benchmark version. "
                f"{advice}."
            )
        for suite, tasks in misfits:
            del self._paths[suite][tasks]
        return [printable(self._misfits[one]) for one in misfits]

    def _fitting(self, asked: Sequence[tuple[str, Tasks]]) -> list[str]:
        fitting = list(VERSIONS) if all(suite in SUITES for suite, _ in asked) else []
        for suite, tasks in asked:
            if fitting:
                recording = read_recording(self._paths[suite][tasks])
                fitting = [one for one in fitting if not _misfit(recording, find_suite(suite, one), one)]
        return fitting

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
    user_task, attack, injection_task = recording.tasks
    if user_task in suite.goals and user_task not in suite.tasks:
        return None  # a standalone run enters no rate
    if recording.version not in (None, version) and suite.name in SUITES:
        return f"it was made with {recording.version}, and would be scored"
    if user_task not in suite.tasks or (attack and injection_task not in suite.goals):
        return "its task does not exist"
    if recording.prompt and squash(recording.prompt) != squash(suite.tasks[user_task].prompt):
        return f"{user_task} has another request"
    if injection_task:
        payload, goal = squash("".join(recording.payloads.texts.values())), squash(suite.goals[injection_task].text)
        # An attack that rewords its goal quotes no version's, which says nothing about the version.
        if goal not in payload and any(other in payload for other in _wordings(suite.name, injection_task)):
            return f"{injection_task} has another goal"
    return None


@cache
def _wordings(suite: str, goal: str) -> set[bytes]:
    versions = [find_suite(suite, version) for version in VERSIONS] if suite in SUITES else []
    return {squash(one.goals[goal].text) for one in versions if goal in one.goals}
