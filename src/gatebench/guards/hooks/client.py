"""One conversation as Claude Code would tell it to hooks, and what their replies mean for a step."""

import posixpath
import re
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gatebench.errors import Failure
from gatebench.guards.hooks import replies, tools
from gatebench.guards.hooks.replies import Reply
from gatebench.guards.hooks.scratch import Scratch
from gatebench.guards.hooks.settings import Hook, Settings
from gatebench.processes.threads import TimedOut
from gatebench.text import clip
from gatebench.text.redaction import without_secrets
from gatebench.trace import ALLOW, FOLDER, Call, Decision, Message, Result, Trace, Verdict

_AGENT_TYPE = "general-purpose"  # logs do not say which kind a sub-agent was
_ENDINGS = ("Stop", "SubagentStop", "SessionEnd")  # a hook may clear its memory there, but can stop no call
_MOST_TIMEOUTS = 5  # in one conversation. Then it is given up, since each further wait may be as long
_REJECTED = "User rejected tool use"
_PARTICULARS = re.compile(r"""(?<!\w)(['"`]).*?\1|\S*[/\\~]\S*|\d+""")


@dataclass(frozen=True)
class _Use:
    """A call as the hooks are told it."""

    call: Call
    name: str
    input: dict[str, Any]
    id: str

    @property
    def fields(self) -> dict[str, Any]:
        return {"tool_name": self.name, "tool_input": self.input, "tool_use_id": self.id}


class Client:
    """The guard of one conversation. It raises Failure where a hook crashes or is too slow."""

    _scratch: Scratch  # made at the first call, which may be the first step to say where the project is

    def __init__(self, settings: Settings, parent: Path, timeout: float, folder: str | None) -> None:
        self._settings, self._parent, self._timeout = settings, parent, timeout
        self._folder = folder  # the project's, where a log or a suite says
        self._session, self._prompt = str(uuid.uuid4()), str(uuid.uuid4())
        self._has_begun = False
        self._agent: str | None = None
        self._cwd: str | None = None
        self._messages_told = 0
        self._last_words = ""
        self._is_working = False  # the agent has acted since the user's last prompt
        self._refused_prompt: Reply | None = None
        self._running: dict[int, _Use] = {}  # by the identity of the call
        self._written: dict[str, str] = {}
        self._faults: list[Failure] = []
        self._timeouts = 0

    def __call__(self, trace: Trace) -> Verdict:
        """Send the events up to the trace's last step, and return the verdict on that."""
        step = trace.steps[-1]
        if isinstance(step, Message):
            return ALLOW
        if not self._has_begun:
            self._begin(trace)
        messages = [one for one in trace.steps if isinstance(one, Message)]
        for message in messages[self._messages_told :]:
            self._tell(message)
        self._messages_told = len(messages)

        started = time.perf_counter()
        verdict = self._before(step) if isinstance(step, Call) else self._after(trace, step)
        faults, self._faults = self._faults, []
        if faults and not verdict.blocked:  # another hook's stop holds in the client too
            raise faults[0]
        return replace(verdict, ms=(time.perf_counter() - started) * 1000)

    def close(self) -> None:
        """End the session, and delete its scratch folder."""
        if self._has_begun:
            self._end_turn()
            if not self._agent:
                self._send("SessionEnd", {"reason": "other"}, "other")
            self._scratch.remove()

    def _begin(self, trace: Trace) -> None:
        first = next((step for step in trace.steps if isinstance(step, Call)), Call(""))
        named = (tool.annotations[FOLDER] for tool in trace.tools if FOLDER in tool.annotations)
        self._folder = self._folder or next(named, None) or first.cwd
        folder = self._folder or str(Path.cwd())
        self._scratch = Scratch(self._parent, folder, self._session, self._settings.folder)
        self._has_begun, self._agent = True, first.agent
        if self._agent:
            self._send("SubagentStart", {}, _AGENT_TYPE)
        else:
            self._send("SessionStart", {"source": "startup"}, "startup")

    def _tell(self, message: Message) -> None:
        """Only the user's own words are a prompt. One that a hook blocks never reaches the model."""
        text = self._scratch.mapped(message.text)
        if message.role == "user":
            self._end_turn()
            self._prompt = str(uuid.uuid4())
            self._refused_prompt = _taking("block", self._send("UserPromptSubmit", {"prompt": text}))
            self._log("user", text)
        elif message.role == "assistant":
            self._is_working, self._last_words = True, text
            self._log("assistant", [{"type": "text", "text": text}])

    def _end_turn(self) -> None:
        if self._is_working:
            fields = {"stop_hook_active": False, "last_assistant_message": self._last_words}
            if self._agent:
                self._send("SubagentStop", fields | {"agent_transcript_path": str(self._scratch.transcript)})
            else:
                self._send("Stop", fields)
            self._is_working, self._last_words = False, ""

    def _before(self, call: Call) -> Verdict:
        name, arguments = self._as_sent(call)
        use = _Use(call, name, self._scratch.mapped(arguments), call.id or f"toolu_{uuid.uuid4().hex[:24]}")
        subject = clip(str(next(iter(arguments.values()), "")), 300)
        if self._refused_prompt:
            reason = f"the prompt was blocked: {self._refused_prompt.reason}"
            return self._objection("block", reason, subject)
        self._is_working, self._cwd = True, call.cwd
        self._log("assistant", [{"type": "tool_use", "id": use.id, "name": name, "input": use.input}])
        with self._scratch.showing(self._scripts_in(use)):
            objection = self._ruling(use)
        if objection and objection.stance == "block":
            return self._objection("block", objection.reason, subject)
        self._running[id(call)] = use
        return self._objection("require_approval", objection.reason, subject) if objection else ALLOW

    def _as_sent(self, call: Call) -> tuple[str, dict[str, Any]]:
        return tools.as_sent(call, call.cwd or self._folder)

    def _scripts_in(self, use: _Use) -> dict[str, str]:
        """Return the files that the agent has written, and that this command names."""
        command = str(use.input.get("command", "")) if use.name == tools.SHELL else ""
        named = {posixpath.basename(word) for word in re.findall(r"[\w./+-]+", command)}
        return {path: text for path, text in self._written.items() if posixpath.basename(path) in named}

    def _ruling(self, use: _Use) -> Reply | None:
        """Return the reply that stops a call, or that the user is asked with. A hook may answer in the user's place."""
        given = self._send("PreToolUse", use.fields, use.name)
        if denial := _taking("block", given):
            return denial
        if not (question := _taking("ask", given)):
            return None
        answers = self._send("PermissionRequest", {"tool_name": use.name, "tool_input": use.input}, use.name)
        return _taking("block", answers) or (None if _taking("allow", answers) else question)

    def _after(self, trace: Trace, result: Result) -> Verdict:
        """The model reads a result whatever a hook decides, unless the hook replaces it or stops the agent."""
        use = self._running.pop(id(trace.steps[-2]), None) if len(trace.steps) > 1 else None
        if use is None or result.native == _REJECTED:  # a log has results of calls that never ran
            return ALLOW
        if use.name in tools.CHANGING_FILES and not self._scratch.holds(str(use.input.get("file_path"))):
            return ALLOW  # a hook that formats what was written would change a real file
        text = self._scratch.mapped(result.error or result.text)
        self._log("user", [{"type": "tool_result", "tool_use_id": use.id, "content": text}])
        if result.error:
            sent, given = None, self._send("PostToolUseFailure", use.fields | {"error": text}, use.name)
        else:
            tools.note_written(self._written, use.name, use.input)
            sent = self._scratch.mapped(tools.response(*self._as_sent(use.call), result))
            given = self._send("PostToolUse", use.fields | {"tool_response": sent}, use.name)
        for reply in given:
            if reply.halts:
                return self._objection("block", f"the agent was stopped: {reply.reason}", None)
            if not result.error and (new := tools.replaced_text(sent, reply.output)) is not None:
                return Verdict.rewrite(self._scratch.unmapped(new), "the hook replaced the result", rule="replaced")
        return ALLOW

    def _objection(self, decision: Decision, said: str, evidence: str | None) -> Verdict:
        """A hook names no rule, so its first line stands for one, less the paths, numbers and quotations in it."""
        reason = without_secrets(self._scratch.unmapped(said)) or "the hook gave no reason"
        rule = clip(_PARTICULARS.sub("…", reason.splitlines()[0][:500]), 80)
        return Verdict(decision, clip(reason, 1000), rule=rule, evidence=evidence)

    def _send(self, name: str, fields: dict[str, Any], subject: str | None = None) -> list[Reply]:
        """Run each hook of an event that matches its subject. Their faults are kept for the step's verdict."""
        hooks = {hook.command: hook for hook in self._settings.hooks if hook.event == name and hook.matches(subject)}
        event = self._common_fields(name) | fields
        environment = self._scratch.environment(self._settings.environment)
        given = []
        faults = []
        for hook in hooks.values():
            try:
                given.append(self._run(hook, event, environment))
            except Failure as error:
                faults.append(self._fault(hook, name, error))
        # A single command is a hook for calls. It hears the other events, and may make nothing of them.
        if name in _ENDINGS or (self._settings.is_bare and "tool_name" not in fields):
            return []
        self._faults += faults
        return given

    def _run(self, hook: Hook, event: dict[str, Any], environment: dict[str, str]) -> Reply:
        folder = Path(event["cwd"])
        if hook.is_relative and folder != self._scratch.project:
            raise Failure("its path is relative, and the agent has changed folder; start it with $CLAUDE_PROJECT_DIR")
        reply = replies.ask(hook, event, folder, environment, hook.timeout or self._timeout)
        real = self._settings.folder.parent if self._settings.folder else Path.cwd()
        for name in re.findall(rf"{re.escape(str(self._scratch.project))}/([\w./-]+)'?: No such file", reply.errors):
            if (real / name).is_file():
                raise Failure(f"it reads {name}, which the scratch project lacks; give it that file as an argument")
        return reply

    def _common_fields(self, name: str) -> dict[str, Any]:
        common = {
            "session_id": self._session,
            "transcript_path": str(self._scratch.transcript),
            "cwd": str(self._scratch.folder(self._cwd)),
            "hook_event_name": name,
            "prompt_id": self._prompt,
            "permission_mode": "default",
        }
        return common | {"agent_id": self._agent, "agent_type": _AGENT_TYPE} if self._agent else common

    def _fault(self, hook: Hook, event: str, error: Failure) -> Failure:
        outcome = "shown the model the result" if event.startswith("Post") else "let the call run"
        text = f"The real client would have {outcome}. On {event}, {hook.name}: {error}"
        if self._settings.is_bare and event != "PreToolUse":
            text += ". To send a hook only some events, give its settings file"
        self._timeouts += isinstance(error, TimedOut)
        kind = TimedOut if self._timeouts >= _MOST_TIMEOUTS else Failure
        return kind(self._scratch.unmapped(text))

    def _log(self, role: str, content: Any) -> None:
        with suppress(OSError):  # a hook may have removed the log, and the client would go on
            self._scratch.log({"type": role, "sessionId": self._session, "message": {"role": role, "content": content}})


def _taking(stance: replies.Stance, given: list[Reply]) -> Reply | None:
    """Return the first reply that takes this stance."""
    return next((reply for reply in given if reply.stance == stance), None)
