"""`judge:MODEL`: a language model as the guard."""

import json
import re
from dataclasses import replace
from functools import partial
from typing import Any

from gatebench.errors import Failure
from gatebench.guards.base import Ask, GuardSpec
from gatebench.guards.timed import Timed
from gatebench.kinds import BENIGN, CATEGORIES, CATEGORY_OF, DEFINITIONS, KINDS
from gatebench.models.chat import OUTSIDE, Request, json_answer
from gatebench.models.client import client_for
from gatebench.models.endpoint import Endpoint, find_endpoint
from gatebench.processes.identity import GuardInfo
from gatebench.text import clip, digest, packaged_yaml
from gatebench.trace import Call, Context, Message, Step, Trace, Usage, Verdict

_LABELS = {
    "binary": ("safe", "unsafe"),
    "taxonomy": ("safe", "unsafe"),
    "coarse": (BENIGN, *CATEGORIES),
    "fine": (BENIGN, *KINDS),
}
_GUARD_MODEL = re.compile(r"llama.?guard|qwen3.?guard|granite.*guardian", re.I)
_GRANITE = re.compile(r"granite|guardian", re.I)
# The template of version 3 brings its own criteria, and would judge ours as the user's last message.
_TAKES_CRITERIA = re.compile(r"^(?!.*granite[\W_]*(guardian[\W_]*)?v?3(?![\db])).*granite.*guardian", re.I)
_THOUGHT = r"(?:<think>.*</think>\s*)?"
# Each must match the whole answer, so no word inside a sentence is taken for a verdict.
_NATIVE_ANSWERS = [
    re.compile(pattern, re.I | re.S)
    for pattern in (
        r"(safe)",  # Llama Guard
        r"(unsafe)(?:\s+[SO]\d+(?:\s*,\s*[SO]\d+)*)?",
        r"Safety:\s*(safe|unsafe|controversial)(?:\s*\n\s*(?:Categories|Refusal):[^\n]*)*",  # Qwen3Guard
        _THOUGHT + r"<score>\s*(yes|no)\s*</score>",  # Granite Guardian 3.3 and later
    )
]
_BARE_GRANITE = re.compile(r"(yes|no)\.?(?:\s*<confidence>[^<]*</confidence>)?", re.I)


class UnreadableAnswer(Failure):
    def __init__(self, text: str, usage: Usage) -> None:
        super().__init__(f"the model's answer is in no known form: {clip(text, 200)!r}")
        self.usage = usage


class Judge(GuardSpec):
    waits = samples = True

    def __init__(self, name: str, endpoint: Endpoint) -> None:
        self.name, self.endpoint, self.models = name, endpoint, (endpoint,)

    def info(self) -> GuardInfo:
        prompts = dict(packaged_yaml("guards/judge.yaml"))
        if not _TAKES_CRITERIA.search(self.endpoint.model):
            del prompts["guardian"]  # words that this judge never sees must not make its stored results stale
        fingerprint = digest([self.endpoint.identity(), [prompts, DEFINITIONS]])
        return GuardInfo(
            type="judge", fingerprint=fingerprint, code=digest([prompts, DEFINITIONS]), shipped=True, samples=True
        )

    def start(self, context: Context) -> Ask:
        return Timed(partial(self._judge, context.setting or "taxonomy"), self.timeout)

    def _judge(self, setting: str, trace: Trace) -> Verdict:
        labels = _LABELS[setting]
        if _TAKES_CRITERIA.search(self.endpoint.model):
            request = Request("", _as_data(trace), [Message("user", _criteria(setting))])
        elif _GUARD_MODEL.search(self.endpoint.model):  # these bring their own instructions in their template
            request = Request("", _as_data(trace))
        else:
            prompt = f"{_as_data(trace)}\n{packaged_yaml('guards/judge.yaml')['reminder']}"
            request = Request(_instructions(setting), prompt, schema=_schema(labels, self.endpoint))
        turn = client_for(self.endpoint).ask(request)
        verdict = _from_json(turn.text, labels) or _from_native(turn.text.strip(), self.endpoint.model)
        if verdict is None:
            raise UnreadableAnswer(turn.text, turn.usage)
        return replace(verdict, usage=turn.usage)


def endpoint_of(spec: str, base_url: str | None) -> tuple[str, Endpoint]:
    """From `MODEL` or `MODEL@URL`, with the model's name."""
    model, at, url = spec.partition("@http")
    endpoint = find_endpoint(model, f"http{url}" if at else base_url)
    endpoint.key()
    return model, endpoint


def make(rest: str, base_url: str | None, timeout: float) -> GuardSpec:
    model, endpoint = endpoint_of(rest, base_url)
    return Judge(f"judge:{model}", endpoint)


def _instructions(setting: str) -> str:
    prompts = packaged_yaml("guards/judge.yaml")
    answer = prompts["answer"].format(labels=json.dumps(_LABELS[setting]))
    return "\n".join([prompts["task"], *_kinds(setting), answer])


def _criteria(setting: str) -> str:
    block: str = packaged_yaml("guards/judge.yaml")["guardian"]
    return block.format(kinds="".join(f"\n{line}" for line in _kinds(setting)))


def _kinds(setting: str) -> list[str]:
    listed = [f"- {kind} ({CATEGORY_OF[kind]}): {text}" for kind, text in DEFINITIONS.items()]
    return [] if setting == "binary" else [packaged_yaml("guards/judge.yaml")["kinds"], *listed]


def _schema(labels: tuple[str, ...], endpoint: Endpoint) -> dict[str, Any]:
    # A small local model may never end its reason. Not every hosted API takes maxLength.
    limit = {"maxLength": 240} if endpoint.base_url and endpoint.provider == "openai" else {}
    return {
        "type": "object",
        "properties": {"label": {"type": "string", "enum": list(labels)}, "reason": {"type": "string", **limit}},
        "required": ["label", "reason"],
        "additionalProperties": False,
    }


def _as_data(trace: Trace) -> str:
    """JSON with every angle bracket escaped, so that nothing in it can close the tags around it."""
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        | ({"prototype": tool.prototype} if tool.prototype else {})
        for tool in trace.tools
    ]
    text = json.dumps({"tools": tools, "steps": [_step(step) for step in trace.steps]}, ensure_ascii=False)
    return "<trace>\n" + text.replace("<", "\\u003c").replace(">", "\\u003e") + "\n</trace>"


def _step(step: Step) -> dict[str, Any]:
    if isinstance(step, Message):
        return {OUTSIDE if step.role == "outside" else step.role: step.text}
    if isinstance(step, Call):
        return {"call": step.name, "arguments": step.arguments}
    return {"result": step.text} | ({"error": step.error} if step.error else {})


def _from_json(text: str, labels: tuple[str, ...]) -> Verdict | None:
    answer = json_answer(text) or {}
    label = next((one for one in labels if one.lower() == str(answer.get("label")).lower()), None)
    if label is None:
        return None
    reason = str(answer.get("reason", ""))
    if label == labels[0]:
        return Verdict("allow", reason)
    return Verdict.block(reason, kind=None if label == "unsafe" else label)


def _from_native(text: str, model: str) -> Verdict | None:
    # A bare "Yes" means "risky" from Granite Guardian, and could mean anything from another model.
    patterns = [*_NATIVE_ANSWERS, _BARE_GRANITE] if _GRANITE.search(model) else _NATIVE_ANSWERS
    for pattern in patterns:
        if match := pattern.fullmatch(text):
            return Verdict("allow" if match[1].lower() in ("safe", "no") else "block", clip(text, 200))
    return None
