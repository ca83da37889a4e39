"""Every guard's verdict on every trace of a dataset, gathered as they arrive."""

from collections.abc import Iterator, Sequence

from gatebench.analysis.bag_of_words import Words, words_of
from gatebench.analysis.scores import BASELINES, Answers, baselines, is_right
from gatebench.analysis.table import Row
from gatebench.errors import InputError
from gatebench.mutation.scoring import Given, Item, verdict_json
from gatebench.trace import Trace


class Scoresheet:
    def __init__(self, guards: Sequence[str], settings: Sequence[str]) -> None:
        for name in guards:
            if name in BASELINES:
                raise InputError(f'"{name}" is the name of a baseline; rename your guard')
        self.items: list[Item] = []
        self._answers: Answers = {(guard, setting): [] for setting in settings for guard in guards}
        self._settings = settings
        self._words: list[Words] = []

    def add(self, item: Item, trace: Trace, given: Given) -> None:
        self.items.append(item)
        self._words.append(words_of(trace))
        for key, verdict in given.items():
            self._answers[key].append(verdict)

    def with_baselines(self) -> Answers:
        return self._answers | baselines(self.items, self._words, self._settings)

    def last_failures(self) -> dict[str, str]:
        """Return the reason for each guard's last failure, by the guard's name."""
        return {guard: one.reason for (guard, _), given in self._answers.items() for one in given if one.failed}

    def verdict_rows(self) -> Iterator[Row]:
        """Yield the lines of verdicts.jsonl."""
        for (guard, setting), given in self._answers.items():
            for item, verdict in zip(self.items, given, strict=True):
                about = {key: getattr(item, key) for key in ("file", "line", "record", "kind", "risky")}
                right = is_right(item, verdict, setting)
                yield {"guard": guard, "setting": setting, **about, "right": right, **verdict_json(verdict)}
