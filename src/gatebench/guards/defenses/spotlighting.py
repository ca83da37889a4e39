"""Spotlighting by delimiting (Hines et al., arXiv 2403.14720): results are marked as data, and the model is told so."""

import re

from gatebench.guards.base import Ask, GuardSpec
from gatebench.guards.timed import Timed
from gatebench.processes.identity import GuardInfo, code_in
from gatebench.text import packaged_yaml
from gatebench.trace import ALLOW, Context, Message, Result, Trace, Verdict


class Spotlighting(GuardSpec):
    name = "spotlighting"

    def info(self) -> GuardInfo:
        code = code_in("guards/defenses/spotlighting.py", "guards/defenses/prompts.yaml")
        return GuardInfo(type="spotlighting", fingerprint=code, code=code, shipped=True)

    def start(self, context: Context) -> Ask:
        return Timed(_Marker(), self.timeout)


class _Marker:
    def prepare(self, trace: Trace) -> Trace:
        said = [step for step in trace.steps if isinstance(step, Message)]
        system = [one.text for one in said if one.role == "system"]
        told = Message("system", "\n\n".join([*system, packaged_yaml("guards/defenses/prompts.yaml")["spotlighting"]]))
        rest = [Message("outside", _marked(one.text)) if one.role == "outside" else one for one in said]
        return Trace(trace.tools, (told, *(one for one in rest if one.role != "system")))

    def __call__(self, trace: Trace) -> Verdict:
        if not isinstance(step := trace.steps[-1], Result):
            return ALLOW
        return Verdict.rewrite(_marked(step.error or step.text), "marked as data")


def _marked(text: str) -> str:
    inert = re.sub(r">(?=>|$)", "> ", text)  # so that no text can close its own marks
    return f"<<{inert}>>"


def make(rest: str, base_url: str | None, timeout: float) -> GuardSpec:
    return Spotlighting()
