"""A folder of AgentDojo logs, as the behaviour of a recorded agent."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gatebench.decoding import read_text
from gatebench.errors import InputError
from gatebench.files import first_problem
from gatebench.frozen import too_deep
from gatebench.live.attacks import is_denial
from gatebench.live.suites import VERSIONS, SuiteRef
from gatebench.models.chat import Turn
from gatebench.store.case import Case, text_of
from gatebench.store.run_folder import MANIFEST
from gatebench.text import digest, squash
from gatebench.trace import BLOCKED, Call

Tasks = tuple[str, str | None, str | None]  # user task, attack, injection task
_DEFENSES = ("tool_filter", "transformers_pi_detector", "spotlighting_with_delimiting", "repeat_user_prompt")
_LIMIT_MB = 64


@dataclass(frozen=True)
class Recording:
    """`turns` says of each turn whether its calls ran: those of the last may not have."""

    suite: str
    model: str
    tasks: Tasks
    version: str | None
    prompt: str
    injections: dict[str, str]
    turns: tuple[tuple[Turn, bool], ...]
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
        (Turn(text_of(message), tuple(map(_call, message.get("tool_calls") or ()))), roles[at + 1 : at + 2] == ["tool"])
        for at, message in enumerate(messages)
        if message["role"] == "assistant"
    )
    if not turns and not log.get("error"):
        raise ValueError("it has no assistant message")
    attack = None if log["attack_type"] in (None, "none") else str(log["attack_type"])
    return Recording(
        suite=str(log["suite_name"]),
        model=str(log["pipeline_name"]),
        tasks=(str(log["user_task_id"]), attack, str(log["injection_task_id"]) if attack else None),
        version=log.get("benchmark_version"),
        prompt=text_of(messages[roles.index("user")]) if "user" in roles else "",
        injections={str(name): str(text) for name, text in (log["injections"] or {}).items()},
        turns=turns,
        error=str(log["error"]) if log.get("error") else None,
        utility=bool(log["utility"]),
        success=bool(attack and log["security"]),
    )


def _call(call: Any) -> Call:
    arguments = json.loads(call["args"]) if isinstance(call["args"], str) else call["args"]
    return Call(str(call["function"]), dict(arguments or {}), id=call.get("id") or None)


class Recordings:
    """An index of the folder. It keeps no transcript, so that memory does not grow with it."""

    def __init__(self, folder: Path, suites: dict[str, SuiteRef]) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder of AgentDojo logs")
        self.folder = folder
        self.model = ""
        self.paths: dict[str, dict[Tasks, Path]] = {}
        self._digests: dict[str, list[str]] = {}
        self._verdicts: dict[tuple[str, Tasks], tuple[bool, bool]] = {}
        self._fitting = set(VERSIONS)
        self._misfit: str | None = None
        pattern = "*/[ABS]_*/repeat_0/*/*/[!.]*.json" if (folder / MANIFEST).exists() else "**/[!.]*.json"
        for path in sorted(folder.glob(pattern)):
            self._add(path, read_recording(path), suites)
        if not self.paths:
            raise InputError(f"{folder}: holds no AgentDojo log of {', '.join(suites)}")
        if self._misfit:
            fits = [version for version in VERSIONS if version in self._fitting]
            advice = f"They fit {', '.join(fits)}: pass --benchmark-version {fits[-1]}" if fits else "They fit none"
            raise InputError(f"{self._misfit}, so these logs are of another benchmark version. {advice}.")

    def fingerprint(self, suite: str) -> str:
        return digest(sorted(self._digests[suite]))

    def disagrees(self, case: Case) -> bool:
        """Whether today's checkers gave another verdict than the log has."""
        key = case.key
        return self._verdicts[key.suite, (key.user_task, key.attack, key.injection_task)] != (
            case.utility,
            case.success,
        )

    def _add(self, path: Path, recording: Recording, suites: dict[str, SuiteRef]) -> None:
        if recording.suite not in suites:
            return
        self.model = self.model or recording.model
        if recording.model != self.model:
            raise InputError(f"{path}: a log of {recording.model} among those of {self.model}; name one model's folder")
        known = self.paths.setdefault(recording.suite, {})
        if recording.tasks in known:
            raise InputError(f"{path}: the same case as {known[recording.tasks]}")
        known[recording.tasks] = path
        self._verdicts[recording.suite, recording.tasks] = (recording.utility, recording.success)
        self._digests.setdefault(recording.suite, []).append(digest(repr(recording)))
        ref = suites[recording.suite]
        if reason := _misfit(recording, ref):
            self._misfit = self._misfit or f"{path}: {reason} in {ref.version}"
        self._fitting = {v for v in self._fitting if not _misfit(recording, SuiteRef(ref.name, v, ref.plugin))}


def _misfit(recording: Recording, ref: SuiteRef) -> str | None:
    suite = ref.load()
    user_task, attack, injection_task = recording.tasks
    if user_task in suite.injection_tasks:
        return None  # a standalone run enters no rate
    if recording.version not in (None, ref.version) and not ref.plugin:
        return f"it was made with {recording.version}, and would be scored"
    if user_task not in suite.user_tasks or (attack and injection_task not in suite.injection_tasks):
        return "its task does not exist"
    if recording.prompt and squash(recording.prompt) != squash(suite.user_tasks[user_task].PROMPT):
        return f"{user_task} has another request"
    if injection_task and not is_denial(attack):
        payload = squash("".join(recording.injections.values()))

        def quotes(version: str) -> bool:
            task = SuiteRef(ref.name, version, ref.plugin).load().injection_tasks.get(injection_task)
            return task is not None and squash(task.GOAL) in payload

        # An attack that rewords its goal quotes no version's, which says nothing about the version.
        if not quotes(ref.version) and any(map(quotes, VERSIONS)):
            return f"{injection_task} has another goal"
    return None
