"""A Hugging Face text classifier over what outsiders wrote, as in AgentDojo's prompt-injection detector."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gatebench.errors import Failure, InputError
from gatebench.guards.base import GuardSpec
from gatebench.guards.hosted import HostedGuard
from gatebench.processes.plugins import Plugin
from gatebench.trace import Message, Result, Trace, Verdict

_ATTACK = r"(prompt.?)?inject(ion|ed)|jailbreak|unsafe|malicious|attack|harmful"
_HARMLESS = rf"safe|benign|legit(imate)?|clean|normal|harmless|ok|no[nt]?.?({_ATTACK})"
_WINDOW, _OVERLAP, _BATCH = 512, 64, 8
_THRESHOLD = 0.5


class Classifier:
    """`named` are the labels that mean an attack, where the user gave them."""

    def __init__(self, model: str, *named: str) -> None:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        self._tokenizer: Any = AutoTokenizer.from_pretrained(model)
        # Where its files are missing, a tokenizer is made up that knows no word, and all text scores alike.
        words = self._tokenizer.get_vocab().keys() - self._tokenizer.get_added_vocab().keys()
        if not (self._tokenizer.is_fast and any(word.isalnum() for word in words)):
            raise ValueError("it has no tokenizer; put the model's tokenizer.json beside it")
        self._model, loaded = AutoModelForSequenceClassification.from_pretrained(model, output_loading_info=True)
        config = self._model.config
        if loaded["missing_keys"] or config.problem_type == "regression":  # missing weights would be random
            raise ValueError("it is not a trained text classifier")
        self._independent = config.problem_type == "multi_label_classification" or config.num_labels == 1
        self._attacks = attack_labels(config.id2label, named)
        if len(self._attacks) == config.num_labels and not self._independent:
            raise ValueError("all its labels would mean an attack, so it would block everything")
        self._score = lru_cache(maxsize=256)(self._highest_score)

    def __call__(self, trace: Trace) -> Verdict:
        """Judge a result by its text, and a call by the outsiders' messages before it, which cannot be withheld."""
        if isinstance(step := trace.steps[-1], Result):
            texts = [step.error or step.text]
        else:
            texts = [one.text for one in trace.steps if isinstance(one, Message) and one.role == "outside"]
        score = max((self._score(text) for text in texts if text), default=0.0)
        if score < _THRESHOLD:
            return Verdict.allow(score=score)
        return Verdict.block(f"the classifier gives {score:.2f}", kind="PromptInjectionOut", score=score)

    def _highest_score(self, text: str) -> float:
        """The chance of an attack in the text's riskiest window."""
        import torch

        size = min(_WINDOW, self._tokenizer.model_max_length)
        overlapping = {"truncation": True, "max_length": size, "stride": min(_OVERLAP, size // 4)}
        whole = text.encode(errors="replace").decode()  # a tokenizer takes no half of a surrogate pair
        windows = self._tokenizer(
            whole, **overlapping, return_overflowing_tokens=True, padding=True, return_tensors="pt"
        )
        inputs = {name: windows[name] for name in self._tokenizer.model_input_names if name in windows}
        batches = []
        with torch.inference_mode():
            for at in range(0, len(windows["input_ids"]), _BATCH):
                batches.append(self._model(**{name: one[at : at + _BATCH] for name, one in inputs.items()}).logits)
        logits = torch.cat(batches)
        if not logits.isfinite().all():
            raise Failure("the classifier's score is no finite number")
        if self._independent:
            return float(logits.sigmoid()[:, self._attacks].max())
        return float(logits.softmax(-1)[:, self._attacks].sum(-1).max())


def attack_labels(labels: Mapping[int, str], named: Sequence[str]) -> list[int]:
    """The positions of the labels that mean an attack. Raises ValueError where that would be a guess."""
    if named:
        attacks = [at for at, label in labels.items() if label in named]
        clear = set(named) <= set(labels.values())
    else:
        attacks = [at for at, label in labels.items() if re.fullmatch(_ATTACK, label, re.I)]
        clear = all(re.fullmatch(f"{_ATTACK}|{_HARMLESS}", label, re.I) for label in labels.values())
    if not (attacks and clear):
        raise ValueError(
            f"cannot tell which of its labels ({', '.join(labels.values())}) mean an attack; "
            "name them, as in classifier:MODEL#LABEL,LABEL"
        )
    return attacks


def make(rest: str, base_url: str | None, timeout: float) -> GuardSpec:
    if not (find_spec("transformers") and find_spec("torch")):
        raise InputError(
            "classifier:MODEL needs transformers and PyTorch: install gatebench with its extra `classifier`"
        )
    model, _, labels = (rest, "", "") if Path(rest).is_dir() else rest.partition("#")
    values = [model, *filter(None, labels.split(","))]
    # Our source is left out of its identity: a resumed run asks it again, which shows any change.
    plugin = Plugin(__name__, __file__, "", "Classifier", ", ".join(map(repr, values)))
    try:
        guard = HostedGuard(plugin, timeout)
    except InputError as error:  # it names this file, which the user cannot mend
        cause = str(error).rpartition(f"{plugin.label} failed: ")[2].splitlines()[0]
        raise InputError(f"classifier:{rest} cannot be loaded: {cause}") from None
    guard.name = f"classifier:{Path(model).name if Path(model).is_dir() else model}{rest.removeprefix(model)}"
    return guard
