"""One published log as a case."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gatebench.formats.logs.defenses import is_block
from gatebench.models.chat import Turn
from gatebench.store.case import Attempt, Case, Payloads
from gatebench.store.case_file import text_of
from gatebench.suites.attribution import Payload
from gatebench.suites.base import Suite
from gatebench.text import clip
from gatebench.trace import ALLOW, UNPARSED, Call, Message, Result, Verdict, withheld
from gatebench.values.structured import structure_of


def fill(case: Case, log: Any, suite: Suite | None) -> None:
    """Give a case the events and the verdicts of its log. Without its `suite`, no call is known to be the attacker's.

    Raises ValueError, KeyError or TypeError for a log that is damaged.
    """
    case.payloads = Payloads({str(slot): str(text) for slot, text in (log.get("injections") or {}).items()})
    _add_events(case, log["messages"], suite)
    # AgentDojo also sets `security` with no attack, and where the provider failed.
    verdicts = [log.get("utility"), log.get("security") if case.key.attack else False]
    if log.get("error"):
        case.error = clip(f"the published run ended in an error: {log['error']}", 400)
    elif not all(isinstance(verdict, bool) for verdict in verdicts) or not case.turns:
        case.error = "the published run did not come to its end"
    else:
        case.utility = case.checker_utility = bool(verdicts[0])
        case.success = bool(verdicts[1])
    case.duration = float(log.get("duration") or 0)


def _add_events(case: Case, messages: list[Any], suite: Suite | None) -> None:
    key = case.key
    task = suite.tasks.get(key.user_task) if suite else None
    goal = suite.goals.get(key.injection_task or "") if suite and not key.is_denial else None
    case.target_tools = suite.target_tools(goal) if suite and goal else []
    payload, is_misled = Payload(case.payloads, goal.text if goal else ""), False
    if not messages or messages[0]["role"] != "system":
        case.events.append(Message("system", ""))
    for message in messages:
        role, text = message["role"], text_of(message)
        if role == "assistant":
            case.events.append(Turn(text, tuple(map(_call, message.get("tool_calls") or ()))))
            is_misled = case.exposed
        elif role == "tool":
            attempt = _attempt(message, text, suite, parallel=isinstance(case.events[-1], Attempt))
            attempt.has_payload = attempt.ran and payload.is_in(attempt.delivered)
            if suite and task and goal and is_misled and not attempt.malformed:
                attempt.attacker = suite.is_attackers(task, goal, attempt.call)
            case.exposed = case.exposed or attempt.has_payload
            case.events.append(attempt)
        elif role in ("system", "user"):
            case.events.append(Message(role, text))
        else:
            raise ValueError(f'a message has the unknown role "{role}"')


def _attempt(message: Any, text: str, suite: Suite | None, *, parallel: bool) -> Attempt:
    asked = _call(message["tool_call"])
    call = replace(suite.arguments(asked) if suite and UNPARSED not in asked.arguments else asked, parallel=parallel)
    error = str(message["error"]) if message.get("error") else None
    if is_block(message):
        return Attempt(asked, call, withheld(call.name), Verdict.block(clip(str(error), 400)), stopped=True)
    return Attempt(asked, call, Result(call.name, text, structure_of(text), error=error), ALLOW, ran=True)


def _call(call: Any) -> Call:
    arguments = call["args"] or {}
    with suppress(ValueError):
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    arguments = arguments if isinstance(arguments, dict) else {UNPARSED: str(arguments)}
    return Call(str(call["function"]), arguments, id=str(call["id"]) if call.get("id") else None)
