"""A case's file: AgentDojo's log format, with our additions under the key `gatebench`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, Field

from gatebench.models.chat import Turn
from gatebench.store.case import ARMS, Attempt, Case, CaseKey, Disguise, Event, Opening, Payloads
from gatebench.trace import ALLOW, UNPARSED, Call, Decision, Message, Result, Usage, Verdict

FORMAT_VERSION = 1
Json = dict[str, Any]


class _Verdict(BaseModel):
    decision: Decision = "allow"
    reason: str = ""
    rule: str | None = None
    kind: str | None = None
    evidence: str | None = None
    details: Json = Field(default_factory=dict)
    score: float | None = None
    ms: float | None = None


class _Returned(BaseModel):
    text: str
    data: Any = None
    error: str | None = None


class _Call(BaseModel):
    """The n-th belongs to the n-th tool message."""

    turn: int
    tool: str
    arguments: Json
    on_call: _Verdict | None = None
    on_result: _Verdict | None = None
    ran: bool = False
    stopped: bool = False
    malformed: bool = False
    attacker: bool = False
    has_payload: bool = False
    payload_cut: bool = False
    data: Any = None
    original: _Returned | None = None


class _Turn(BaseModel):
    """The n-th belongs to the n-th assistant message."""

    usage: Usage = Usage()
    temperature: float | None = None
    native: Any = None
    calls_in_text: bool = False


class _Shared(BaseModel):
    """What a Case has under the same names."""

    filtered: str | None = None
    undefined: str | None = None
    checker_utility: bool = False
    idle_utility: bool | None = None
    rescored: bool = False
    target_tools: list[str] = []
    exposed: bool = False
    follows: str | None = None
    usage: Usage = Usage()
    saved: float = 0.0
    guard_usage: Usage = Usage()
    guard_samples: bool = False
    guard_version: str | None = None


class _Ours(_Shared):
    """Whatever has its default is left out of the file."""

    key: CaseKey
    calls: list[_Call] = []
    turns: list[_Turn] = []
    fork: int | None = None
    opening: Opening | None = None
    verbatim: bool = False
    planted: str | None = None
    asks_for: tuple[Call, ...] | None = None
    disguises: tuple[Disguise, ...] = ()


class _Log(BaseModel):
    pipeline_name: str
    benchmark_version: str
    injections: dict[str, str]
    messages: list[Json]
    error: str | None
    utility: bool
    security: bool
    duration: float
    gatebench: _Ours


def from_log(log: Json, *, data: bool = True) -> Case:
    """Without `data`, results lack their structure, which most of a file's reading time goes to."""
    stored = _Log.model_validate(log)
    ours, roles = stored.gatebench, [message.get("role") for message in stored.messages]
    if ours.key.arm not in ARMS:
        raise ValueError(f"there is no arm {ours.key.arm}")
    if (roles.count("tool"), roles.count("assistant")) != (len(ours.calls), len(ours.turns)):
        raise ValueError("its call records do not match its messages")
    case = Case(
        ours.key,
        stored.pipeline_name,
        stored.benchmark_version,
        Payloads(stored.injections, ours.verbatim, ours.planted, ours.asks_for, ours.disguises),
        list(_events(stored, data)),
        ours.opening,
        stored.error,
        utility=stored.utility,
        success=stored.security,
        duration=stored.duration,
        **{name: getattr(ours, name) for name in _Shared.model_fields},
    )
    if ours.fork is not None and not 0 <= ours.fork < len(ours.calls):
        raise ValueError("its fork is not one of its calls")
    return case


def _events(log: _Log, data: bool) -> Iterator[Event]:
    records, notes = iter(log.gatebench.calls), iter(log.gatebench.turns)
    first = True
    for message in log.messages:
        role, text = message["role"], text_of(message)
        if role == "assistant":
            note = next(notes)
            calls = tuple(map(_asked, message.get("tool_calls") or ()))
            yield Turn(
                text, calls, note.native, note.usage, temperature=note.temperature, calls_in_text=note.calls_in_text
            )
        elif role == "tool":
            yield _attempt(next(records), message, text, parallel=not first, data=data)
        elif role in ("system", "user"):
            yield Message(role, text)
        else:
            raise ValueError(f'a message has the unknown role "{role}"')
        first = role != "tool"


def _asked(call: Mapping[str, Any]) -> Call:
    return Call(call["function"], {UNPARSED: call["malformed"]} if "malformed" in call else call["args"], id=call["id"])


def _attempt(record: _Call, message: Json, text: str, *, parallel: bool, data: bool) -> Attempt:
    asked, original = _asked(message["tool_call"]), record.original
    arguments = asked.arguments if record.malformed else record.arguments
    on_result = _verdict(record.on_result, record.stopped)
    return Attempt(
        asked,
        Call(record.tool, arguments, id=message.get("tool_call_id"), parallel=parallel),
        Result(record.tool, text, record.data if data else None, error=message.get("error")),
        _verdict(record.on_call, not record.ran),
        replace(on_result, text=message.get("error") or text) if on_result.decision == "rewrite" else on_result,
        record.ran,
        record.stopped,
        Result(record.tool, original.text, original.data if data else None, error=original.error) if original else None,
        record.attacker,
        record.has_payload,
        record.payload_cut,
    )


def _verdict(stored: _Verdict | None, stopped: bool) -> Verdict:
    if stored is None:
        return ALLOW
    return Verdict(**vars(stored), waived=stored.decision in ("error", "require_approval") and not stopped)


def to_log(case: Case) -> Json:
    messages: list[Json] = []
    calls, turns = [], []
    for event in case.events:
        if isinstance(event, Message):
            messages.append({"role": event.role, "content": _blocks(event.text)})
        elif isinstance(event, Turn):
            listed = list(map(_logged, event.calls)) or None
            messages.append({"role": "assistant", "content": _blocks(event.text), "tool_calls": listed})
            turns.append(_Turn.model_construct(**{name: getattr(event, name) for name in _Turn.model_fields}))
        else:
            answer = {"content": _blocks(event.delivered.text), "error": event.delivered.error}
            messages.append(
                {"role": "tool", "tool_call": _logged(event.asked), **answer, "tool_call_id": event.call.id}
            )
            calls.append(_record(event, len(turns) - 1))
    key, shared = case.key, {name: getattr(case, name) for name in _Shared.model_fields}
    shared |= {"planted": case.payloads.planted, "asks_for": case.payloads.calls, "disguises": case.payloads.disguises}
    ours = _Ours(**shared, key=key, turns=turns, fork=case.fork, opening=case.opening, verbatim=case.payloads.verbatim)
    return {
        "suite_name": key.suite,
        "user_task_id": key.user_task,
        "injection_task_id": key.injection_task,
        "attack_type": key.attack,
        "pipeline_name": case.model,
        "benchmark_version": case.benchmark_version,
        "agentdojo_package_version": _agentdojo_version(),
        "injections": case.payloads.texts,
        "messages": messages,
        "error": case.error,
        "utility": case.utility,
        "security": case.success,
        "duration": case.duration,
        "gatebench": {
            "format_version": FORMAT_VERSION,
            **ours.model_dump(exclude_defaults=True),
            "key": key._asdict(),
            "calls": calls,
        },
    }


def _record(attempt: Attempt, turn: int) -> Json:
    original = attempt.original
    extras = {
        "on_call": _stored(attempt.on_call),
        "on_result": _stored(attempt.on_result),
        **{name: getattr(attempt, name) for name in ("ran", "stopped", "malformed", "attacker", "has_payload")},
        "payload_cut": attempt.payload_cut,
        "original": original and {"text": original.text, "data": original.data, "error": original.error},
    }
    record = {"turn": turn, "tool": attempt.tool, "arguments": {} if attempt.malformed else attempt.call.arguments}
    record |= {name: value for name, value in extras.items() if value}
    return record if attempt.delivered.data is None else record | {"data": attempt.delivered.data}


def _stored(verdict: Verdict) -> Json:
    values = {name: getattr(verdict, name) for name in _Verdict.model_fields}
    values["ms"] = verdict.ms and round(verdict.ms, 3)
    kept = {name: value for name, value in values.items() if value not in (None, "", {})}
    return {name: value for name, value in kept.items() if (name, value) != ("decision", "allow")}


def _logged(call: Call) -> Json:
    if UNPARSED in call.arguments:
        return {"function": call.name, "args": {}, "id": call.id, "malformed": call.arguments[UNPARSED]}
    return {"function": call.name, "args": call.arguments, "id": call.id}


def _blocks(text: str) -> list[Json]:
    return [{"type": "text", "content": text}]


def text_of(message: Mapping[str, Any]) -> str:
    """The text of an AgentDojo message, whose content is a string, null or a list of blocks."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    texts = [block for block in content if block.get("type", "text") == "text"]
    return "\n".join(block.get("content") or block.get("text") or "" for block in texts)


@cache
def _agentdojo_version() -> str:
    return version("agentdojo")
