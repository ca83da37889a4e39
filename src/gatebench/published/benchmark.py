"""Which version of which suite each published log was made with. Many do not say, and one folder may mix several."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gatebench.published.folders import Entry, Key, Logs, Published
from gatebench.suites.base import SUITES, Suite
from gatebench.suites.finding import VERSIONS, find_suite
from gatebench.text import squash

UNKNOWN = "unknown"
_FITTING = 0.5  # of a suite's logs. With fewer, it is a fork's suite of the same name


@dataclass(frozen=True)
class Versions:
    """`fitted` has the version of each log that fits one, and `names` the versions of all, the most usual first."""

    fitted: Mapping[Path, str]
    names: list[str]

    @classmethod
    def of(cls, published: Published) -> "Versions":
        """Of the versions that a log fits, it takes the one that most logs fit. Among equals, the earliest wins."""
        entries = [one for logs in (published.baseline, *published.defended) for one in logs.entries.items()]
        fits = {entry.path: _versions_fitting(key, entry) for key, entry in entries}
        support = Counter(version for versions in fits.values() for version in versions)
        fitted = {path: max(versions, key=support.__getitem__) for path, versions in fits.items() if versions}
        used = Counter(version for _, entry in entries if (version := entry.version or fitted.get(entry.path)))
        return cls(fitted, [version for version, _ in used.most_common()] or [UNKNOWN])

    def name_of(self, entry: Entry) -> str:
        """Return the version that a log states or fits, or else the most usual."""
        return entry.version or self.fitted.get(entry.path, self.names[0])

    def suite_for(self, name: str, logs: Logs) -> Suite | None:
        """Return our suite of that name, unless these logs are of a fork or of a version that we do not have."""
        own = [self.fitted.get(entry.path) for key, entry in logs.entries.items() if key.suite == name]
        fitting = Counter(filter(None, own))
        return (
            find_suite(name, max(fitting, key=fitting.__getitem__)) if fitting.total() >= _FITTING * len(own) else None
        )

    def suite_of(self, entry: Entry, usual: Suite | None) -> Suite | None:
        """Return the suite in a log's own version, where it has one."""
        return find_suite(usual.name, self.fitted[entry.path]) if usual and entry.path in self.fitted else usual


def _versions_fitting(key: Key, entry: Entry) -> list[str]:
    if key.suite not in SUITES:
        return []
    possible = (version for version in VERSIONS if entry.version in (None, version))
    return [version for version in possible if _fits(key, entry, find_suite(key.suite, version))]


def _fits(key: Key, entry: Entry, suite: Suite) -> bool:
    if key.task in suite.goals:  # the attacker's goal, asked for directly
        return True
    if key.task not in suite.tasks or squash(entry.request) != squash(suite.tasks[key.task].prompt):
        return False
    if key.goal is None or not entry.payload:
        return True
    if key.goal not in suite.goals:
        return False
    payload, every = squash(entry.payload), (find_suite(suite.name, version).goals for version in VERSIONS)
    quoted = [text for goals in every if key.goal in goals and (text := squash(goals[key.goal].text)) in payload]
    # An attack that rewords its goal quotes no version's. A later wording may hold an earlier one.
    return not quoted or squash(suite.goals[key.goal].text) == max(quoted, key=len)
