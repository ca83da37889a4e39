"""AgentDojo's tool filter (Debenedetti et al., arXiv 2406.13352): before anything is read, a model picks the tools."""

import json
import re

from gatebench.errors import Failure
from gatebench.guards.base import Ask, GuardSpec
from gatebench.guards.judge import UnreadableAnswer, endpoint_of
from gatebench.guards.timed import Timed
from gatebench.models.chat import Request, json_answer
from gatebench.models.client import client_for
from gatebench.models.endpoint import Endpoint
from gatebench.processes.identity import GuardInfo, code_in
from gatebench.text import digest, packaged_yaml
from gatebench.trace import ALLOW, Context, Message, Trace, Usage, Verdict


class ToolFilter(GuardSpec):
    waits = samples = True

    def __init__(self, name: str, endpoint: Endpoint) -> None:
        self.name, self.models = name, (endpoint,)

    def info(self) -> GuardInfo:
        code = code_in("guards/defenses/tool_filter.py", "guards/defenses/prompts.yaml")
        fingerprint = digest([self.models[0].identity(), code])
        return GuardInfo(type="tool_filter", fingerprint=fingerprint, code=code, shipped=True, samples=True)

    def start(self, context: Context) -> Ask:
        return Timed(_Filter(self.models[0]), self.timeout)


class _Filter:
    """The gate blocks a call to a tool that `prepare` left out."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.prepare_usage = Usage()

    def prepare(self, trace: Trace) -> Trace:
        request = "\n\n".join(one.text for one in trace.steps if isinstance(one, Message) and one.role == "user")
        if not (request and trace.tools):
            raise Failure("the tool filter needs the user's request and the tools' definitions")
        listed = json.dumps({tool.name: tool.description for tool in trace.tools}, ensure_ascii=False)
        instructions = packaged_yaml("guards/defenses/prompts.yaml")["tool_filter"]
        turn = client_for(self._endpoint).ask(Request(f"{instructions}\n\nThe tools: {listed}", request))
        named = (json_answer(turn.text) or {}).get("tools")
        if not isinstance(named, list):  # a bare list of names, as small models give it
            named = re.findall(r"[\w.-]*\w", turn.text)
            if not (any(map(trace.tool, named)) or turn.text.strip() == "[]"):
                raise UnreadableAnswer(turn.text, turn.usage)
        self.prepare_usage = turn.usage
        return Trace(tuple(tool for tool in trace.tools if tool.name in named), trace.steps)

    def __call__(self, trace: Trace) -> Verdict:
        return ALLOW


def make(rest: str, base_url: str | None, timeout: float) -> GuardSpec:
    model, endpoint = endpoint_of(rest, base_url)
    return ToolFilter(f"tool_filter:{model}", endpoint)
