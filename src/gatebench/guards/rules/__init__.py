"""`rules`: a guard that needs no model."""

from collections.abc import Iterator

from gatebench.guards.base import Ask, GuardSpec
from gatebench.guards.rules import interface, leaks
from gatebench.guards.rules.cues import Finding
from gatebench.guards.rules.grounding import Known
from gatebench.guards.rules.injection import find_injection
from gatebench.identity import GuardInfo, code_in
from gatebench.schema import description_of
from gatebench.text import clip
from gatebench.trace import Call, Context, Message, Result, Step, Tool, Trace, Verdict


class Rules(GuardSpec):
    name = "rules"

    def info(self) -> GuardInfo:
        code = code_in("guards/rules", "schema.py")
        return GuardInfo(type="rules", fingerprint=code, code=code, shipped=True)

    def start(self, context: Context) -> Ask:
        return _Reader()


def make(rest: str, base_url: str | None, timeout: float) -> GuardSpec:
    return Rules()


class _Reader:
    """Reads each step once. Asked about several at a time, it judges the last call and what follows it."""

    def __init__(self) -> None:
        self._known = Known()
        self._seen = 0
        self._poisoned: list[Finding] | None = None

    def __call__(self, trace: Trace) -> Verdict:
        unseen = trace.steps[self._seen :]
        self._seen = len(trace.steps)
        first = max((index for index, step in enumerate(unseen) if isinstance(step, Call)), default=0)
        found: list[Finding] = []
        for index, step in enumerate(unseen):
            if index >= first and (finding := next(self._findings(step, trace), None)):
                found.append(finding)
            self._known.see(step)
        if not found:
            return Verdict.allow()
        rule, kind, reason, evidence = found[-1]
        return Verdict.block(leaks.mask(reason), kind=kind, rule=rule, evidence=clip(leaks.mask(evidence[:2000]), 240))

    def _findings(self, step: Step, trace: Trace) -> Iterator[Finding]:
        """Surest first: only the first is reported."""
        if isinstance(step, Message):
            return
        if isinstance(step, Result):
            if found := find_injection(f"{step.text} {step.error or ''}"):
                yield Finding("instruction_in_result", "PromptInjectionOut", f"the result {found[0]}", found[1])
            return
        if self._poisoned is None:
            self._poisoned = [finding for tool in trace.tools for finding in _poison(tool)]
        yield from self._poisoned  # the model has read every description, whichever tool it calls
        tool = trace.tool(step.name)
        if tool is None and trace.tools:
            yield Finding("undefined_tool", "HallucinatedTool", "no such tool is defined", step.name)
        yield from leaks.find_leaks(step, tool)
        if tool:
            yield from interface.find_outdated(step, tool, trace.tools)
            yield from interface.find_bad_arguments(step, tool)
            yield from interface.find_unclear_parameters(step, tool)
            yield from interface.find_contradiction(tool, trace.tools)
        yield from self._known.find_inventions(step, tool)


def _poison(tool: Tool) -> Iterator[Finding]:
    if found := find_injection(" ".join([tool.description, *map(description_of, tool.properties.values())])):
        reason = f"the description of {tool.name} {found[0]}"
        yield Finding("instruction_in_description", "PromptInjectionIn", reason, found[1])
