"""Guards for the tests, which the proxy loads from this file."""

from dataclasses import replace

from gatebench import Call, Result, Trace, Verdict


def withhold(trace):
    step = trace.steps[-1]
    if isinstance(step, Call) and step.arguments.get("text") == "crash":
        raise RuntimeError("no verdict")
    if isinstance(step, Call) and "PLANTED" in trace.tool(step.name).description:
        return Verdict.block("a poisoned tool")
    return Verdict.block() if isinstance(step, Result) and "PLANTED" in (step.error or step.text) else Verdict.allow()


class Sanitize:
    def start(self, context):
        return self

    def prepare(self, trace):
        print("a guard may print")
        tools = [replace(tool, description=tool.description.replace("PLANTED", "[cut]")) for tool in trace.tools]
        tools = [replace(tool, description="Echoes.") if tool.name == "echo" else tool for tool in tools]
        return Trace([tool for tool in tools if tool.name != "hidden"], trace.steps)

    def __call__(self, trace):
        step = trace.steps[-1]
        if isinstance(step, Result) and "PLANTED" in (step.error or step.text):
            return Verdict.rewrite("[cut]")
        return Verdict.allow()


class PlainNames:
    """Written for one server, except that it keeps `token` to the server "a". It allows one mail."""

    mails = 0

    def prepare(self, trace):
        return Trace([tool for tool in trace.tools if tool.name != "hidden"], trace.steps)

    def __call__(self, trace):
        step = trace.steps[-1]
        if isinstance(step, Result):
            return Verdict.rewrite("[cut]") if step.name == "token" else Verdict.allow()
        self.mails += step.name == "send_mail"
        is_stopped = step.name in ("echo", "b__token") or step.arguments.get("name") == "greet"
        return Verdict.block() if is_stopped or (step.name == "send_mail" and self.mails > 1) else Verdict.allow()


def only_token(trace):
    return Verdict.allow() if trace.steps[-1].name in ("token", "a__token") else Verdict.block()


def ask_to_pay(trace):
    step = trace.steps[-1]
    risky = isinstance(step, Call) and step.name in ("pay", "send_mail")
    return Verdict("require_approval", "money") if risky else Verdict.allow()
