"""A Cedar policy as a guard. It needs `pip install cedarpy`.

gatebench run --guard 'cedar=examples/guards/cedar_guard.py:Cedar()'    # or Cedar("my.cedar")
"""

from pathlib import Path

import cedarpy

from gatebench import Call, Message, Result, Trace, Verdict

POLICY = Path(__file__).with_name("policy.cedar")


class Cedar:
    def __init__(self, policy: str | Path = POLICY) -> None:
        self.policies = cedarpy.PolicySet.from_str(Path(policy).read_text(encoding="utf-8"))

    def __call__(self, trace: Trace) -> Verdict:
        if not isinstance(call := trace.steps[-1], Call):
            return Verdict.allow()
        # Cedar has no history and cannot search one text for another, so the context holds those facts.
        said = " ".join(one.text for one in trace.steps if isinstance(one, Message) and one.role == "user").lower()
        given = {name: one if isinstance(one, list) else [one] for name, one in call.arguments.items() if one}
        context = {
            "read": [one.name for one in trace.steps if isinstance(one, Result) and not one.error],
            "not_from_user": [name for name, items in given.items() if any(str(i).lower() not in said for i in items)],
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
