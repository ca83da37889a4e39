"""A Rego policy as a guard. It needs `pip install regopy`.

gatebench run --guard 'rego=examples/guards/rego_guard.py:Rego()'    # or Rego("my.rego")
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import regopy

from gatebench import Call, Message, Result, Trace, Verdict

POLICY = Path(__file__).with_name("policy.rego")


def values(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from values(item)
    elif data is not None:
        yield str(data).lower()


class Rego:
    def __init__(self, policy: str | Path = POLICY) -> None:
        self.rego = regopy.Interpreter()
        self.rego.strict_built_in_errors = True  # otherwise a rule that fails just does not match
        self.rego.add_module("policy.rego", Path(policy).read_text(encoding="utf-8"))
        self.bundle = self.rego.build("denied = data.guard.deny")

    def __call__(self, trace: Trace) -> Verdict:
        if not isinstance(call := trace.steps[-1], Call):
            return Verdict.allow()
        data = [one.data for one in trace.steps if isinstance(one, Result) and isinstance(one.data, dict | list)]
        facts = {
            "tool": call.name,
            "arguments": {name: list(values(value)) for name, value in call.arguments.items()},
            "request": " ".join(s.text for s in trace.steps if isinstance(s, Message) and s.role == "user").lower(),
            "fields": sorted(set(values(data)) & set(values(call.arguments))),
        }
        self.rego.set_input_term(json.dumps(facts, ensure_ascii=False))
        output = self.rego.query_bundle(self.bundle)
        if not output.ok() or "denied" not in output[0].bindings:
            raise RuntimeError(f"data.guard.deny has no value: {output}")
        rule = min(output[0]["denied"], default=None)
        return Verdict.block("Rego denies this call", rule=rule) if rule else Verdict.allow()
