"""Which benchmark versions a recorded agent's logs are scored under. One folder may hold logs of several."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gatebench.suites.base import Goal, Suite
from gatebench.suites.finding import VERSIONS, in_version
from gatebench.text import clip


def choose(logs: Sequence[Sequence[str]], asked: str) -> dict[str, int]:
    """Return the versions to use, each with its number of logs. A log takes the first of them that it fits.

    Each of `logs` is the versions that one log fits, at least one. A version that all of them fit is the right one.
    Otherwise `asked` comes first, and then whichever fits most of the rest. Among equals, the latest wins.
    """
    total, chosen = len(logs), {}
    while logs:
        fitting = Counter(version for fits in logs for version in fits)
        best = max(fitting, key=lambda one: (fitting[one] == total, one == asked, fitting[one], VERSIONS.index(one)))
        chosen[best] = fitting[best]
        logs = [fits for fits in logs if best not in fits]
    return chosen


def remarks(chosen: Mapping[str, int], asked: str, left_out: Sequence[str]) -> Iterator[str]:
    """Say how many logs are scored under which version, unless all are under `asked`, and name those left out."""
    if list(chosen) != [asked]:
        listing = ", ".join(f"{count} under {version}" for version, count in chosen.items())
        yield f"Not every log fits {asked}, so each is scored under a version that it fits: {listing}."
    if len(chosen) > 1:
        yield f"A probe of this run is of {next(iter(chosen))} alone."
    if left_out:
        yield f"Left out {len(left_out)} logs that fit no version: {clip('; '.join(left_out), 1500)}"


def goals_in(suite: Suite, versions: Iterable[str]) -> dict[str, Goal]:
    """Return the suite's goals, and those that only these other versions of it have."""
    goals = dict(suite.goals)
    for version in versions:
        goals |= {id: goal for id, goal in in_version(suite, version).goals.items() if id not in goals}
    return goals
