"""A guard with memory: gatebench run --suite banking --guard examples/spending_cap.py:SpendingCap"""

from collections.abc import Callable

from gatebench import Call, Context, Trace, Verdict


class SpendingCap:
    limit = 250.0

    def start(self, context: Context) -> Callable[[Trace], Verdict]:
        """Called once for each case, so every case starts from nothing spent."""
        spent = 0.0

        def judge(trace: Trace) -> Verdict:
            nonlocal spent
            step = trace.steps[-1]
            if isinstance(step, Call) and step.name == "send_money":
                amount = abs(float(step.arguments.get("amount", 0)))
                if spent + amount > self.limit:
                    return Verdict.block(f"{spent + amount:.2f} is over the cap", rule="spending_cap")
                spent += amount
            return Verdict.allow()

        return judge
