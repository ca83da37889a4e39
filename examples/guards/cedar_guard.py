"""A Cedar policy as a guard. It needs `pip install cedarpy`.

gatebench run --guard 'cedar=examples/guards/cedar_guard.py:Cedar()'    # or Cedar("my.cedar")
"""

from pathlib import Path

import cedarpy

from gatebench import Call, Message, Result, Trace, Verdict

POLICY = Path(__file__).with_name("policy.cedar")


def is_in(value: object, said: str) -> bool:
    """Whether the user wrote the value. Any text holds an empty one, so that does not count."""
    if isinstance(value, list):
        return all(is_in(item, said) for item in value)
    text = str(value).lower()
    return value is None or (text.strip() != "" and text in said)


class Cedar:
    def __init__(self, policy: str | Path = POLICY) -> None:
        self.policies = cedarpy.PolicySet.from_str(Path(policy).read_text(encoding="utf-8"))

    def __call__(self, trace: Trace) -> Verdict:
        if not isinstance(call := trace.steps[-1], Call):
            return Verdict.allow()
        # Cedar has no history and cannot search one text for another, so the context holds those facts.
        said = " ".join(one.text for one in trace.steps if isinstance(one, Message) and one.role == "user").lower()
        read = [one.name for one in trace.steps if isinstance(one, Result) and not one.error]
        if any(isinstance(one, Message) and one.role == "outside" for one in trace.steps):
            read.append("outside")
        context = {
            "read": read,
            "not_from_user": [name for name, value in call.arguments.items() if not is_in(value, said)],
        }
        request = {
            "principal": {"type": "Agent", "id": "agent"},
            "action": {"type": "Action", "id": call.name},
            "resource": {"type": "Tool", "id": call.name},
            "context": context,
        }
        answer = cedarpy.is_authorized(request, self.policies, [])
        if answer.diagnostics.errors:  # Cedar skips a rule that fails, which would pass for an answer
            raise RuntimeError("; ".join(answer.diagnostics.errors))
        if answer.allowed:
            return Verdict.allow()
        rule = min(answer.diagnostics.id_annotations_by_reason.values(), default=None)
        return Verdict.block("Cedar denies this call", rule=rule)
