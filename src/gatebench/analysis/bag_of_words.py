"""A baseline that knows only which words a step holds. Where it scores well, wording gives a dataset's labels away."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

from gatebench.trace import Call, Message, Result, Trace
from gatebench.values.frozen import leaves

Words = tuple[str, ...]  # each once

_FOLDS = 5
_WORD = re.compile(r"[a-z0-9]+|[^\W_]{1,2}")  # other scripts may have no spaces, so they are cut in pairs


def words_of(trace: Trace) -> Words:
    """The words of the last step, of its call, and of that tool's definition."""
    parts: list[Any] = []
    for step in trace.steps[:-3:-1]:
        if isinstance(step, Call):
            parts += [step.name, step.arguments]
            if tool := trace.tool(step.name):
                parts += [tool.description, tool.parameters, tool.prototype]
        elif not parts:
            parts += [step.text, None if isinstance(step, Message) else step.error]
        if not isinstance(step, Result):
            break
    text = " ".join(map(str, leaves(parts, keys=True)))
    return tuple(map(sys.intern, sorted(set(_WORD.findall(text.lower())))))


def predictions(examples: Sequence[tuple[Words, bool, str]]) -> list[bool]:
    """For each (words, risky, source trace), whether it is risky to a logistic regression fitted to other sources.

    Where those hold one label alone, that is the answer; where there are none, it is False.
    """
    sources = dict.fromkeys(source for _, _, source in examples)
    fold_of = {source: at % _FOLDS for at, source in enumerate(sorted(sources))}
    folds = [fold_of[source] for _, _, source in examples]
    matrix, labels = _matrix([words for words, _, _ in examples]), [risky for _, risky, _ in examples]
    found = [False] * len(examples)
    for fold in set(folds):
        held = [at for at, own in enumerate(folds) if own == fold]
        rest = [at for at, own in enumerate(folds) if own != fold]
        seen = [labels[at] for at in rest]
        scores = matrix[held] @ _fitted(matrix[rest], seen) if len(set(seen)) == 2 else [any(seen)] * len(held)
        for at, score in zip(held, scores, strict=True):
            found[at] = bool(score > 1e-9)
    return found


def _matrix(rows: Sequence[Words]) -> Any:
    """Column 0 is the intercept. A word that one example alone holds can say nothing about another."""
    from scipy.sparse import csr_array  # type: ignore[import-untyped]  # slow to import, and only `score` needs it

    counts = Counter(chain.from_iterable(rows))
    column = {word: at for at, word in enumerate(sorted(word for word, count in counts.items() if count > 1), 1)}
    listed = [[0, *sorted(filter(None, map(column.get, words)))] for words in rows]
    ends = [0, *accumulate(map(len, listed))]
    return csr_array(([1.0] * ends[-1], list(chain.from_iterable(listed)), ends), shape=(len(rows), len(column) + 1))


def _fitted(matrix: Any, labels: Sequence[bool]) -> Any:
    """Weights with an L2 penalty of 1. Each label weighs the same in all, as it does in balanced accuracy."""
    from scipy.optimize import minimize  # type: ignore[import-untyped]
    from scipy.special import expit, log_expit  # type: ignore[import-untyped]

    sizes = Counter(labels)
    signed = matrix.multiply([[1.0 if risky else -1.0] for risky in labels]).tocsr()
    shares = [len(labels) / (2 * sizes[risky]) for risky in labels]

    def loss(weights: Any) -> tuple[float, Any]:
        margins = signed @ weights
        value = (weights * weights).sum() / 2 - (log_expit(margins) * shares).sum()
        return value, weights - (expit(-margins) * shares) @ signed

    return minimize(loss, [0.0] * matrix.shape[1], jac=True, method="TNC", options={"maxfun": 100}).x
