"""An AgentDojo log, as the behaviour of a recorded agent."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gatebench.agents.base import Tasks
from gatebench.errors import InputError
from gatebench.files import first_problem
from gatebench.files.decoding import read_text
from gatebench.formats.logs.defenses import signs_of_defense
from gatebench.models.chat import Turn
from gatebench.store.case import Payloads
from gatebench.store.case_file import text_of
from gatebench.trace import Call, Message
from gatebench.values.frozen import too_deep

_LIMIT_MB = 64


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
        for sign in signs_of_defense(log):
            raise InputError(f"{path}: a defended run ({sign.what}); a recorded agent needs undefended logs")
        return _recording(log)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: damaged AgentDojo log: {first_problem(error)}; mend or remove it") from None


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


def spelled(recording: Recording) -> str:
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
