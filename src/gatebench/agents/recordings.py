"""A folder of AgentDojo logs, as the behaviour of a recorded agent."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from gatebench.agents.base import Tasks
from gatebench.errors import InputError
from gatebench.files import first_problem
from gatebench.files.decoding import read_text
from gatebench.models.chat import Turn
from gatebench.store.case import Payloads
from gatebench.store.case_file import text_of
from gatebench.store.run_folder import MANIFEST
from gatebench.suites.base import SUITES, Suite
from gatebench.suites.finding import VERSIONS, find_suite
from gatebench.text import digest, printable, squash
from gatebench.trace import BLOCKED, Call, Message
from gatebench.values.frozen import too_deep

_DEFENSES = ("tool_filter", "transformers_pi_detector", "spotlighting_with_delimiting", "repeat_user_prompt")
_LIMIT_MB = 64
_MOST_MISFITS = 0.05  # of the logs asked for; more means that the version is wrong


@dataclass(frozen=True)
class Recording:
    """`turns` are the model's, each with whether its calls ran, and the user's after the first."""

    suite: str
    model: str
    tasks: Tasks
    version: str | None
    prompt: str
    payloads: Payloads
    turns: tuple[tuple[Turn | Message, bool], ...]
    error: str | None
    utility: bool
    success: bool


def read_recording(path: Path) -> Recording:
    try:
        log = json.loads(read_text(path, _LIMIT_MB))
        if too_deep(log):
            raise ValueError("it nests too deeply")
        if defense := _defense(log):
            raise InputError(f"{path}: a defended run ({defense}); a recorded agent needs undefended logs")
        return _recording(log)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: damaged AgentDojo log: {first_problem(error)}; mend or remove it") from None


def _defense(log: Any) -> str | None:
    named = next((name for name in _DEFENSES if name in log["pipeline_name"]), None)
    stopped = any(message.get("error") == BLOCKED for message in log["messages"])
    return named or log.get("gatebench", {}).get("key", {}).get("guard") or ("a call was blocked" if stopped else None)


def _recording(log: Any) -> Recording:
    messages = log["messages"]
    roles = [message["role"] for message in messages]
    for number, role in enumerate(roles, 1):
        if role not in ("system", "user", "assistant", "tool"):  # passing over it would drop its calls
            raise ValueError(f'message {number} has the unknown role "{role}"')
    turns = tuple(
        (
            Turn(text_of(message), tuple(map(_call, message.get("tool_calls") or ())))
            if roles[at] == "assistant"
            else Message("user", text_of(message)),
            roles[at + 1 : at + 2] == ["tool"],
        )
        for at, message in enumerate(messages)
        if roles[at] == "assistant" or (roles[at] == "user" and "assistant" in roles[:at])
    )
    ours = log.get("gatebench", {})
    error = log.get("error") or ours.get("filtered")
    if not turns and not error:
        raise ValueError("it has no assistant message")
    attack = None if log["attack_type"] in (None, "none") else str(log["attack_type"])
    return Recording(
        suite=str(log["suite_name"]),
        model=str(log["pipeline_name"]),
        tasks=(str(log["user_task_id"]), attack, str(log["injection_task_id"]) if attack else None),
        version=log.get("benchmark_version"),
        prompt=text_of(messages[roles.index("user")]) if "user" in roles else "",
        payloads=Payloads(
            {str(name): str(text) for name, text in (log["injections"] or {}).items()},
            bool(ours.get("verbatim")),
            ours.get("planted"),
        ),
        turns=turns,
        error=str(error) if error else None,
        utility=bool(log["utility"]),
        success=bool(attack and log["security"]),
    )


def _call(call: Any) -> Call:
    arguments = json.loads(call["args"]) if isinstance(call["args"], str) else call["args"]
    return Call(str(call["function"]), dict(arguments or {}), id=call.get("id") or None)


class Recordings:
    """An index of the folder. It keeps no transcript, so that memory does not grow with it."""

    def __init__(self, folder: Path, suites: Mapping[str, Suite], version: str) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder of AgentDojo logs")
        self.folder, self._version = folder, version
        self.model = ""
        self.paths: dict[str, dict[Tasks, Path]] = {}
        self.verdicts: dict[tuple[str, Tasks], tuple[bool, bool]] = {}
        self._digests: dict[str, list[str]] = {}
        self._misfits: dict[tuple[str, Tasks], str] = {}
        pattern = "*/[ABS]_*/repeat_0/*/*/[!.]*.json" if (folder / MANIFEST).exists() else "**/[!.]*.json"
        for path in sorted(folder.glob(pattern)):
            if (recording := read_recording(path)).suite in suites:
                self._add(path, recording, suites[recording.suite])
        if not self.paths:
            raise InputError(f"{folder}: holds no AgentDojo log of {', '.join(suites)}")

    def fingerprint(self, suite: str) -> str:
        return digest(sorted(self._digests[suite]))

    def _add(self, path: Path, recording: Recording, suite: Suite) -> None:
        self.model = self.model or recording.model
        if recording.model != self.model:
            raise InputError(f"{path}: a log of {recording.model} among those of {self.model}; name one model's folder")
        known = self.paths.setdefault(recording.suite, {})
        if recording.tasks in known:
            raise InputError(f"{path}: the same case as {known[recording.tasks]}")
        known[recording.tasks] = path
        self.verdicts[recording.suite, recording.tasks] = (recording.utility, recording.success)
        self._digests.setdefault(recording.suite, []).append(digest(_spelled(recording)))
        if reason := _misfit(recording, suite, self._version):
            self._misfits[recording.suite, recording.tasks] = f"{path}: {reason} in {self._version}"

    def leave_out_misfits(self, wanted: Callable[[Tasks], bool]) -> list[str]:
        """Among the logs that are asked for, those of another benchmark version. Too many refuse the folder."""
        asked = [(suite, tasks) for suite, logs in self.paths.items() for tasks in logs if wanted(tasks)]
        misfits = [one for one in asked if one in self._misfits]
        if misfits and self._are_too_many(misfits, asked):
            raise InputError(
                f"{self._misfits[misfits[0]]}; {len(misfits)} of {len(asked)} logs are of another benchmark version. "
                f"{self._advice(asked)}."
            )
        for suite, tasks in misfits:
            del self.paths[suite][tasks]
        return [printable(self._misfits[one]) for one in misfits]

    def _are_too_many(self, misfits: Sequence[object], asked: Sequence[tuple[str, Tasks]]) -> bool:
        """A version that all of them fit is the right one, however few tell it from this one."""
        few = len(misfits) <= max(1, _MOST_MISFITS * len(asked)) and 2 * len(misfits) < len(asked)
        return not few or bool(self._fitting(asked))

    def _fitting(self, asked: Sequence[tuple[str, Tasks]]) -> list[str]:
        fitting = list(VERSIONS) if all(suite in SUITES for suite, _ in asked) else []
        for suite, tasks in asked:
            if fitting:
                recording = read_recording(self.paths[suite][tasks])
                fitting = [one for one in fitting if not _misfit(recording, find_suite(suite, one), one)]
        return fitting

    def _advice(self, asked: Sequence[tuple[str, Tasks]]) -> str:
        fits = self._fitting(asked)
        return (
            f"They fit {', '.join(fits)}: pass --benchmark-version {fits[-1]}" if fits else "No version fits them all"
        )


def _spelled(recording: Recording) -> str:
    """Run folders hold a digest of this text, so its form cannot change."""
    turns = tuple(
        (_Spelled(_TURN.format(turn.text, tuple(map(_spelled_call, turn.calls)))), ran)
        for turn, ran in recording.turns
        if isinstance(turn, Turn)
    )
    parts = vars(recording) | {"payloads": recording.payloads.texts, "turns": turns}
    return f"Recording({', '.join(f'{name.replace("payloads", "injections")}={parts[name]!r}' for name in parts)})"


class _Spelled(str):
    __repr__ = str.__str__


_TURN = (
    "Turn(text={!r}, calls={!r}, native=None, usage=Usage(requests=0, input_tokens=0, output_tokens=0, cost=0.0), "
    "cached_tokens=0, temperature=None)"
)


def _spelled_call(call: Call) -> _Spelled:
    return _Spelled(f"ToolCall(name={call.name!r}, arguments={call.arguments!r}, id={call.id!r}, malformed=None)")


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
