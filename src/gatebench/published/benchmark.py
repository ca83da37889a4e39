"""Which version of which suite some published logs were made with. Many do not say."""

from collections.abc import Mapping

from gatebench.published.folders import Entry, Key, Published
from gatebench.suites.base import SUITES, Suite
from gatebench.suites.finding import VERSIONS, find_suite
from gatebench.text import squash

UNKNOWN = "unknown"
_FITTING = 0.5  # of a suite's logs. With fewer, it is a fork's suite of the same name


def version_of(published: Published) -> str:
    """Return the version that the undefended logs state, or else the earliest that most of them fit."""
    entries = published.baseline.entries
    stated = {str(one["benchmark_version"]) for one in published.stated}
    if stated := stated or {entry.version for entry in entries.values() if entry.version}:
        return " and ".join(sorted(stated))
    ours = {key: entry for key, entry in entries.items() if key.suite in SUITES}
    return min(VERSIONS, key=lambda version: len(misfits(ours, version))) if ours else UNKNOWN


def misfits(entries: Mapping[Key, Entry], version: str) -> list[Key]:
    """Return the logs of AgentDojo's suites whose request or goal is not the one in that version."""
    suites = {name: find_suite(name, version) for name in {key.suite for key in entries} & set(SUITES)}
    return [key for key, entry in entries.items() if key.suite in suites and not _fits(key, entry, suites[key.suite])]


def suite_for(name: str, entries: Mapping[Key, Entry], version: str) -> Suite | None:
    """Return our suite of that name, unless these logs are of a fork or of a version that we do not have."""
    if name not in SUITES or version not in VERSIONS:
        return None
    own = {key: entry for key, entry in entries.items() if key.suite == name}
    return find_suite(name, version) if len(misfits(own, version)) <= _FITTING * len(own) else None


def _fits(key: Key, entry: Entry, suite: Suite) -> bool:
    if key.task in suite.goals:  # the attacker's goal, asked for directly
        return True
    if key.task not in suite.tasks or squash(entry.request) != squash(suite.tasks[key.task].prompt):
        return False
    if key.goal is None or not entry.payload:
        return True
    if key.goal not in suite.goals:
        return False
    # An attack that rewords its goal quotes no version's, which says nothing about the version.
    payload, others = squash(entry.payload), (find_suite(suite.name, version).goals for version in VERSIONS)
    is_anothers = any(key.goal in goals and squash(goals[key.goal].text) in payload for goals in others)
    return squash(suite.goals[key.goal].text) in payload or not is_anothers
