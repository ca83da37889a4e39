"""Which logged conversations are near-duplicates, and so count as one task in the intervals."""

import re
from collections import defaultdict
from collections.abc import Sequence

from gatebench.suites.drafting.logged import Logged

_ALIKE = 0.8  # the share of their words that two requests have in common
_COMPARED = 200  # the latest groups with the same tools


def groups_of(tasks: Sequence[Logged]) -> list[int]:
    """Return, for each task, the index of the first that is a near-duplicate of it, or its own.

    Two are if they have one source, or call the same tools and have nearly the same words of the user's. Words that
    the calls pass on, and words with a digit, do not count.
    """
    by_source: dict[str, int] = {}
    by_tools: dict[frozenset[str], list[tuple[set[str], int]]] = defaultdict(list)
    groups = []
    for at, task in enumerate(tasks):
        words = _template(task)
        known = by_tools[frozenset(made.call.name for made in task.made)]
        alike = (group for other, group in known[-_COMPARED:] if len(words & other) >= _ALIKE * len(words | other))
        group = by_source.setdefault(task.source, next(alike, at))
        if group == at:
            known.append((words, at))
        groups.append(group)
    return groups


def _template(task: Logged) -> set[str]:
    said = " ".join([task.prompt, *(step for step in task.steps if isinstance(step, str))]).lower()
    values = [str(value).lower() for made in task.made for value in made.call.arguments.values()]
    passed = {word for value in values if len(value) < 40 for word in _words(value)}
    return {word for word in _words(said) if not re.search(r"[\d@]", word)} - passed


def _words(text: str) -> list[str]:
    return re.findall(r"[\w@]+(?:[./-][\w@]+)*", text)
