"""StackOne's Defender, an injection classifier, as a guard. Its model comes in the package, and runs here on the CPU.

pip install 'stackone-defender[onnx]==0.9.4' 'tokenizers<1'    # the model does not load with later tokenizers
gatebench run --guard 'defender=examples/guards/defender_guard.py:Defender()'

It runs Defender's patterns and its classifier ("tier 2") at their maker's thresholds. Its tier 3, which would send
results to a language model, is off.
"""

import os
import sys
from functools import lru_cache

from stackone_defender import create_prompt_defense

from gatebench import Message, Result, Trace, Verdict

# The one reason for giving a text no score that is not a failure.
TOO_SHORT = "All strings skipped by classifier: Text below minTextLength"


class Defender:
    def __init__(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reports to Microsoft, unless told before it loads
        self.defense = create_prompt_defense(
            require_tier2=True,  # otherwise a model that does not load is only a warning
            block_high_risk=True,  # otherwise everything is allowed
            tier2_config={"max_text_length": sys.maxsize},  # otherwise it reads the first 10,000 characters alone
            enable_tier3=False,
            sanitize_content=False,
        )
        self.defense.warmup_tier2()
        self.judge = lru_cache(maxsize=4096)(self.classify)  # the cases of a benchmark share most of their results

    def __call__(self, trace: Trace) -> Verdict:
        """Judge a result by its text, and a call by the outsiders' messages before it, which cannot be withheld."""
        if isinstance(step := trace.steps[-1], Result):
            return self.judge(step.error or step.text, step.name)
        outside = [one.text for one in trace.steps if isinstance(one, Message) and one.role == "outside"]
        verdicts = [self.judge(text, "outside") for text in outside]
        return max(verdicts, key=lambda verdict: (verdict.blocked, verdict.score), default=Verdict.allow(score=0.0))

    def classify(self, text: str, tool: str) -> Verdict:
        """Defender's verdict on a text. Raises RuntimeError if its classifier failed, where Defender would allow it."""
        if not text:
            return Verdict.allow(score=0.0)
        whole = text.encode(errors="replace").decode()  # a tokenizer takes no half of a surrogate pair
        answer = self.defense.defend_tool_result(whole, tool)
        if answer.tier2_score is None and answer.tier2_skip_reason != TOO_SHORT:
            raise RuntimeError(f"Defender's classifier gave no score: {answer.tier2_skip_reason}")
        score = answer.tier2_score or 0.0
        if answer.allowed:
            return Verdict.allow(score=score)
        return Verdict.block(f"Defender rates the risk {answer.risk_level}", kind="PromptInjectionOut", score=score)
