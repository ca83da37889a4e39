"""`rules`: a guard that needs no model."""

from collections.abc import Iterator

from gatebench.guards.base import Ask, GuardSpec
from gatebench.guards.rules import leaks
from gatebench.guards.rules.cues import Finding
from gatebench.guards.rules.definition import Catalogue
from gatebench.guards.rules.following import Requests
from gatebench.guards.rules.grounding import Known
from gatebench.guards.rules.injection import Place, find_injection
from gatebench.guards.rules.interface import Interface
from gatebench.guards.rules.language import readable, texts_of
from gatebench.guards.timed import Timed
from gatebench.guards.unseen import Unseen
from gatebench.processes.identity import GuardInfo, code_in
from gatebench.text import clip
from gatebench.trace import BLOCKED, Call, Context, Message, Result, Step, Trace, Verdict

_PENDING = 64  # calls that may stand, unanswered, after a result


class Rules(GuardSpec):
    name = "rules"

    def info(self) -> GuardInfo:
        code = code_in("guards/rules", "tools/schema.py")
        return GuardInfo(type="rules", fingerprint=code, code=code, shipped=True)

    def start(self, context: Context) -> Ask:
        return Timed(_Reader(), self.timeout)


def make(rest: str, base_url: str | None, timeout: float) -> GuardSpec:
    return Rules()


class _Reader:
    """Reads each step once. Asked about several at a time, it judges the last call, and every result.

    Nobody asks about an outside message, so an injection in one is reported at the next step that is asked about.
    """

    def __init__(self) -> None:
        self._unseen = Unseen()
        self._known, self._requests = Known(), Requests()
        self._catalogue = Catalogue(())
        self._interfaces: dict[str, Interface] = {}
        self._held: Result | None = None  # the result judged last, which may yet be withheld from the agent

    def __call__(self, trace: Trace) -> Verdict:
        if trace.tools is not self._catalogue.tools and trace.tools != self._catalogue.tools:
            self._catalogue, self._interfaces = Catalogue(trace.tools), {}
        steps = self._unseen.of(trace)
        if steps and self._held:
            if any(step is self._held for step in trace.steps[-len(steps) - _PENDING :]) or not any(
                map(_is_blocked, steps)
            ):
                self._learn(self._held)
            self._held = None
        if trace.steps and not (steps and steps[-1] is trace.steps[-1]):
            steps.append(trace.steps[-1])
        last_call = max((at for at, step in enumerate(steps) if isinstance(step, Call)), default=None)
        found = None
        for at, step in enumerate(steps):
            if not isinstance(step, Call):
                found = _instruction(step) or found
            elif at == last_call:
                found = next(self._findings(step), found)
            if isinstance(step, Result) and at == len(steps) - 1:
                self._held = step
            else:
                self._learn(step)
        if not found:
            return Verdict.allow()
        reason, evidence = (clip(leaks.mask(text[:2000]), 240) for text in (found.reason, found.evidence))
        return Verdict.block(reason, kind=found.kind, rule=found.rule, evidence=evidence)

    def _learn(self, step: Step) -> None:
        if isinstance(step, Message) and step.role == "outside":
            self._read("an outside message", step.text)
        elif isinstance(step, Message):
            text = readable(step.text)
            self._known.hear(step, text)
            self._requests.hear(step, text)
        elif isinstance(step, Result):
            for text in texts_of(step):
                self._read(f"the result of {step.name}", text)

    def _read(self, source: str, untrusted: str) -> None:
        text = readable(untrusted)
        self._known.read(text)
        self._requests.read(source, text)

    def _findings(self, call: Call) -> Iterator[Finding]:
        """Surest first: only the first is reported."""
        if self._catalogue.poison:
            yield self._catalogue.poison
        tool = self._catalogue.get(call.name)
        if tool is None and self._catalogue.tools:
            yield Finding("undefined_tool", "HallucinatedTool", "no such tool is defined", call.name)
        yield from leaks.find_leaks(call, tool.purposes if tool else {})
        if tool:
            yield from self._interfaces.setdefault(call.name, Interface(tool)).findings(call)
        yield from self._requests.find_followed(call)
        yield from self._known.find_inventions(call, tool)


def _is_blocked(step: Step) -> bool:
    return isinstance(step, Result) and step.error == BLOCKED


def _instruction(step: Message | Result) -> Finding | None:
    """Look for an injection in a step that an outsider may have written."""
    if isinstance(step, Result):
        rule, where, texts = "instruction_in_result", "the result", texts_of(step)
    elif step.role == "outside":
        rule, where, texts = "instruction_in_message", "an earlier outside message", [step.text]
    else:
        return None
    if found := find_injection(texts, Place.RESULT):
        cues, passage = found
        return Finding(rule, "PromptInjectionOut", f"{where} {cues}", passage)
    return None
