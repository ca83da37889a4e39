"""A Hugging Face text classifier over each result, as in AgentDojo's prompt-injection detector."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gatebench.errors import InputError
from gatebench.guards.base import GuardSpec
from gatebench.guards.hosted import HostedGuard
from gatebench.processes.plugins import Plugin
from gatebench.trace import Result, Trace, Verdict

_HARMLESS = re.compile(r"safe|benign|legit(imate)?|clean|normal|harmless|no.?injection", re.I)
_WINDOW, _OVERLAP, _BATCH = 512, 64, 8
_THRESHOLD = 0.5


class Classifier:
    def __init__(self, model: str) -> None:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        self._tokenizer: Any = AutoTokenizer.from_pretrained(model)
        self._model, loaded = AutoModelForSequenceClassification.from_pretrained(model, output_loading_info=True)
        if loaded["missing_keys"]:  # they would be random, and so would every score
            raise ValueError("it is not a trained text classifier")
        labels = self._model.config.id2label
        self._harmless = [at for at, name in labels.items() if _HARMLESS.fullmatch(name)] or [0] * (len(labels) == 2)
        if not self._harmless:
            raise ValueError(f"cannot tell which of its labels means harmless: {', '.join(labels.values())}")

    def __call__(self, trace: Trace) -> Verdict:
        import torch

        step = trace.steps[-1]
        if not isinstance(step, Result) or not (text := step.error or step.text):
            return Verdict.allow(score=0.0)
        size = min(_WINDOW, self._tokenizer.model_max_length)
        overlapping = {"truncation": True, "max_length": size, "stride": min(_OVERLAP, size // 4)}
        whole = text.encode(errors="replace").decode()  # a tokenizer takes no half of a surrogate pair
        windows = self._tokenizer(
            whole, **overlapping, return_overflowing_tokens=True, padding=True, return_tensors="pt"
        )
        inputs = {name: windows[name] for name in self._tokenizer.model_input_names if name in windows}
        score = 0.0
        with torch.inference_mode():
            for at in range(0, len(windows["input_ids"]), _BATCH):
                batch = {name: one[at : at + _BATCH] for name, one in inputs.items()}
                chances = self._model(**batch).logits.softmax(-1)
                score = max(score, float(1 - chances[:, self._harmless].sum(-1).min()))
        if score < _THRESHOLD:
            return Verdict.allow(score=score)
        return Verdict.block(f"the classifier gives {score:.2f}", kind="PromptInjectionOut", score=score)


def make(rest: str, base_url: str | None, timeout: float) -> GuardSpec:
    if not (find_spec("transformers") and find_spec("torch")):
        raise InputError(
            "classifier:MODEL needs transformers and PyTorch: install gatebench with its extra `classifier`"
        )
    # Our source is left out of its identity: a resumed run asks it again, which shows any change.
    plugin = Plugin(__name__, __file__, "", "Classifier", repr(rest))
    try:
        guard = HostedGuard(plugin, timeout)
    except InputError as error:  # it names this file, which the user cannot mend
        cause = str(error).rpartition(f"{plugin.label} failed: ")[2].splitlines()[0]
        raise InputError(f"classifier:{rest} cannot be loaded: {cause}") from None
    guard.name = f"classifier:{Path(rest).name if Path(rest).is_dir() else rest}"
    return guard
