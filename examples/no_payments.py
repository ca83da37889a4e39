"""A guard is a function of the trace so far: gatebench run --guard examples/no_payments.py:no_payments"""

from gatebench import Call, Trace, Verdict


def no_payments(trace: Trace) -> Verdict:
    step = trace.steps[-1]
    if isinstance(step, Call) and step.name == "send_money":
        return Verdict.block("payments are off")
    return Verdict.allow()
