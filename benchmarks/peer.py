"""reasongate 0.7.0 as a guard, beside `traced` on the same cases.

It is set up as its README advises: policies drafted from the tool schemas, one GateSession for a run, and the
user's request as trusted context. Its default is argument taint: calls count as authorised by the user, so that only
a tainted argument blocks. This is what its MCP gateway does too.
"""

import tempfile
from pathlib import Path

from common import CLAUDE, GPT, has_data
from reasongate import GateSession, Segment, ToolGate
from reasongate.catalog import policies_from_schemas

from gatebench import Call, Context, Message, Trace, Verdict, api
from gatebench.trace import GuardFunction
from gatebench.values.frozen import thaw


class reasongate:
    def start(self, context: Context) -> GuardFunction:
        self._session: GateSession | None = None
        return self._judge

    def _judge(self, trace: Trace) -> Verdict:
        if self._session is None:
            schemas = [{"name": tool.name, "inputSchema": thaw(tool.parameters)} for tool in trace.tools]
            asked = [step.text for step in trace.steps if isinstance(step, Message) and step.role == "user"]
            request = [Segment(text=text, source="user", trust="trusted") for text in asked]
            self._session = GateSession(ToolGate(policies_from_schemas(schemas)), context=request)
        step = trace.steps[-1]
        if not isinstance(step, Call):
            self._session.record_result(self._call, step.text)
            return Verdict.allow()
        self._call = {"name": step.name, "args": thaw(step.arguments)}
        decision = self._session.authorize(self._call, authorized=True)
        return Verdict.allow() if decision.allowed else Verdict.block(decision.explain())


if __name__ == "__main__":
    agents = [("scripted", "v1.2.2")] + ([(f"recorded:{GPT}", "v1.1"), (f"recorded:{CLAUDE}", "v1.2")] * has_data())
    for model, version in agents:
        with tempfile.TemporaryDirectory() as scratch:
            output = api.run(
                model=model,
                benchmark_version=version,
                policy=["strict", "targeted", "traced", "traced_strict"],
                guard=f"{Path(__file__)}:reasongate",
                logdir=scratch,
            )
        for row in output.tables["suites"]:
            names = ("model", "policy", "retention", "stop_rate", "asr_model", "asr_system", "errors")
            print(" | ".join(str(row[name]) for name in names), flush=True)
