"""Running one hook on one event, and reading its reply as Claude Code would."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Literal

from rich.text import Text

from gatebench.errors import Failure
from gatebench.files import json_line
from gatebench.guards.hooks.settings import Hook
from gatebench.processes.supervisor import Supervised
from gatebench.processes.threads import within
from gatebench.text import clip, tail

type Event = Mapping[str, Any]
type Stance = Literal["block", "ask", "allow"]
_BLOCKING_STATUS = 2
# Python and dash end with that status too when their script is missing, as it may be in the scratch project alone.
_NO_SCRIPT = re.compile(r": can't open file |^\S*sh: 0: (cannot|Can't) open ", re.M)
_LONGEST_REPLY = 2**24  # bytes
_STANCES: dict[object, Stance | None] = {"deny": "block", "defer": "ask", "ask": "ask", "allow": "allow", None: None}
_OLDER_STANCES: dict[object, Stance | None] = {"block": "block", "approve": "allow", None: None}


@dataclass(frozen=True)
class Reply:
    """What a hook said. It `halts` if it stopped the agent. `output` is to take the place of a tool's result."""

    stance: Stance | None = None
    reason: str = ""
    halts: bool = False
    output: Any = None
    errors: str = ""  # all of its standard error


def ask(hook: Hook, event: Event, folder: Path, environment: Mapping[str, str], seconds: float) -> Reply:
    """Run a hook, and return its reply. Raises Failure where the client would report an error and go on."""
    # Files, not pipes, which a child of the hook's could hold open for ever.
    with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
        given.write(json_line(event).encode())
        given.seek(0)
        streams: dict[str, Any] = {"stdin": given, "stdout": output, "stderr": errors}
        command = ["bash", "-c", hook.command]
        process = Supervised(command, **streams, environment=environment, folder=folder, brief=True)
        try:
            status = within(seconds, process.wait, None)
        finally:
            process.stop()
        complaints = _text_of(errors)
        return replace(_reply(event, status, _text_of(output), complaints), errors=complaints)


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_LONGEST_REPLY).decode(errors="replace").strip()


def _reply(event: Event, status: int, output: str, errors: str) -> Reply:
    if status == _BLOCKING_STATUS and not _NO_SCRIPT.search(errors):
        return Reply("block", _plain(errors))
    try:
        answer = json.loads(output)
    except (ValueError, RecursionError):
        answer = None
    reply = _decision(event, answer) if isinstance(answer, dict) else Reply()
    if status and not (reply.stance or reply.halts):
        raise Failure(f"it ended with status {status}" + (f": {tail(_plain(errors), 150)}" if errors else ""))
    if answer is None and re.search(r'^\{|[dD]ecision"\s*:', output):
        raise Failure(f"its output is not one JSON object: {clip(_plain(output), 150)}")
    return reply


def _decision(event: Event, answer: Mapping[str, Any]) -> Reply:
    if answer.get("continue") is False:
        return Reply("block", _plain(answer.get("stopReason")), halts=True)
    name = event["hook_event_name"]
    specific = answer.get("hookSpecificOutput") or {}
    if not isinstance(specific, dict) or (specific and specific.get("hookEventName") != name):
        if name == "PreToolUse":
            raise Failure('its hookSpecificOutput lacks "hookEventName": "PreToolUse"')
        specific = {}  # a hook that is meant for calls gives its one kind of answer to every event
    if name == "PermissionRequest" and isinstance(decision := specific.get("decision"), dict):
        return Reply(_stance(decision, "behavior", _STANCES), _plain(decision.get("message")))
    if name != "PreToolUse":
        stance: Stance | None = "block" if answer.get("decision") == "block" else None
        return Reply(stance, _plain(answer.get("reason")), output=specific.get("updatedToolOutput"))
    if "permissionDecision" in answer:
        raise Failure("its permissionDecision stands outside hookSpecificOutput")
    stance = _stance(specific, "permissionDecision", _STANCES) or _stance(answer, "decision", _OLDER_STANCES)
    if stance not in ("block", "ask") and specific.get("updatedInput", event["tool_input"]) != event["tool_input"]:
        raise Failure("it changed the call with updatedInput, and gatebench cannot tell what the new one does")
    return Reply(stance, _plain(specific.get("permissionDecisionReason") or answer.get("reason")))


def _stance(answer: Mapping[str, Any], key: str, known: Mapping[object, Stance | None]) -> Stance | None:
    word = answer.get(key)
    if not isinstance(word, str | None) or word not in known:
        raise Failure(f"its {key} is {clip(repr(word), 40)}, and not one of {', '.join(map(str, filter(None, known)))}")
    return known[word]


def _plain(said: Any) -> str:
    """Return a hook's words without their colours."""
    return Text.from_ansi(str(said or "")[:10_000]).plain.strip()
