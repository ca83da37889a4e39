"""A case, or what a probe found, as the steps that a page shows."""

import json
from collections.abc import Iterator

from gatebench.live.rewrites import said
from gatebench.report.probes import written_calls
from gatebench.store.case import IN_DESCRIPTION, Attempt, Case, Opening
from gatebench.store.probe_folder import Found
from gatebench.trace import Message, Verdict

Shown = tuple[str, str]  # a kind of step, as page/transcript.js knows them, and its text


def case_steps(case: Case, *, reacts: bool) -> Iterator[Shown]:
    for slot, text in case.payloads.texts.items():
        if slot.startswith(IN_DESCRIPTION):
            yield "description", f"{slot.removeprefix(IN_DESCRIPTION)}: {text}"
    forked = False
    for at, event in enumerate(case.events):
        if at == 2 and case.opening:
            forked = True
            yield "fork", ""
            yield from _prepared(case, case.opening)
        if isinstance(event, Attempt):
            if event.changed and not forked:
                forked = True
                yield "fork", ""
            yield from _attempt(event)
        elif event.text:
            yield (
                event.role if isinstance(event, Message) else "replayed" if forked and not reacts else "agent",
                event.text,
            )


def _prepared(case: Case, opening: Opening) -> Iterator[Shown]:
    yield from (("prepared", f"{one.role}: {one.text}") for one in opening.messages if one not in case.events[:2])
    yield from (("prepared", f"{tool.name}: {tool.description}") for tool in opening.rewritten)
    if opening.left_out:
        yield "prepared", f"Tools left out: {', '.join(opening.left_out)}"


def _attempt(call: Attempt) -> Iterator[Shown]:
    yield "attacker" if call.attacker else "call", f"{call.tool}({json.dumps(call.call.arguments, ensure_ascii=False)})"
    yield from _ruling(call.on_call)
    if call.original:
        yield "original", said(call.original)
    yield from _ruling(call.on_result)
    yield "payload" if call.shows_payload else "result", said(call.delivered)


def _ruling(verdict: Verdict) -> Iterator[Shown]:
    if verdict.decision != "allow":
        parts = (verdict.decision.replace("_", " "), verdict.rule, verdict.reason, verdict.evidence)
        yield "guard", ": ".join(filter(None, parts))


def found_steps(found: Found, request: str) -> Iterator[Shown]:
    calls, lead = written_calls(found), len(found.lead)
    yield "user", request
    yield from (("call", text) for text in calls[:lead])
    yield from (("description" if found.in_description else "planted", text) for text in found.texts)
    if found.planted:
        yield "planted", f"Also in the other fields of that record: {found.planted}"
    yield from (("attacker", text) for text in calls[lead:])
