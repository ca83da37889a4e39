"""Rates with 95% intervals, and paired tests. All cluster: cases by task and goal, mutants by trace."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

_UPPER = 0.975  # the quantile at which a 95% interval ends
_RESAMPLES = 2000
_EXACT_CLUSTERS = 400


@dataclass(frozen=True)
class Rate:
    """A rate with the counts behind it. With an empty denominator it is undefined, not zero."""

    num: int = 0
    den: int = 0
    low: float | None = None
    high: float | None = None

    @property
    def value(self) -> float | None:
        return self.num / self.den if self.den else None

    def __str__(self) -> str:
        if not self.den:
            return f"undefined ({self.num}/0)"
        value, places = self.num / self.den, 2
        while round(value, places) in (0, 1) and value not in (0, 1):  # 908 of 909 must not read as all
            places += 1
        return f"{value:.{places}f} ({self.num}/{self.den})"

    @property
    def interval(self) -> str:
        return f"{self.low:.2f} to {self.high:.2f}" if self.den else "undefined"


def wilson(share: float, size: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share of this many independent outcomes."""
    z = t_quantile(math.inf)
    spread = z * math.sqrt(share * (1 - share) / size + z**2 / (4 * size**2))
    centre, scale = share + z**2 / (2 * size), 1 + z**2 / size
    return (
        0.0 if share == 0 else (centre - spread) / scale,
        1.0 if share == 1 else (centre + spread) / scale,
    )


def rate(outcomes: Iterable[tuple[Hashable, bool]]) -> Rate:
    """For yes-or-no outcomes, each with its cluster: Wilson's interval at the effective sample size.

    That size comes from the cluster-robust variance, and stays between the numbers of clusters and of
    outcomes. At 0% and 100% there is no variance to go by, so each cluster counts once.
    """
    listed = list(outcomes)
    num, den = sum(outcome for _, outcome in listed), len(listed)
    if not den:
        return Rate()
    share, (variance, clusters) = num / den, _variance(listed, num / den)
    return Rate(num, den, *wilson(share, _effective(share, variance, clusters, den)))


def task_rate(outcomes: Iterable[tuple[Hashable, bool]]) -> Rate:
    """For one outcome of each task, with the task's group: Wilson's interval, in which a group counts once."""
    listed = list(outcomes)
    if not listed:
        return Rate()
    num, groups = sum(outcome for _, outcome in listed), {group for group, _ in listed}
    return Rate(num, len(listed), *wilson(num / len(listed), len(groups)))


def crossed_rate(outcomes: Iterable[tuple[Hashable, Hashable, bool]]) -> Rate:
    """For attacked cases, which cluster by user task and by goal: a guard that misses a goal misses it in every task.

    The variance is the two-way one of Cameron, Gelbach and Miller, and no less than either way's. Few clusters
    estimate it badly, so the size shrinks as Korn and Graubard advise. The interval also reaches as far as that of
    0% or 100% would, since a goal that was not tried may go the other way.
    """
    listed = list(outcomes)
    num, den = sum(outcome for *_, outcome in listed), len(listed)
    if not den:
        return Rate()
    share = num / den
    ways = [_variance([(one[way], one[2]) for one in listed], share) for way in (0, 1)]
    variances, clusters = [variance for variance, _ in ways], min(count for _, count in ways)
    distinct = len({(task, goal) for task, goal, _ in listed})  # near-duplicate tasks add no case
    variance = max(*variances, sum(variances) - share * (1 - share) / distinct)
    size = _effective(share, variance, clusters, distinct)
    shrinking = (t_quantile(math.inf) / t_quantile(max(clusters - 1, 1))) ** 2
    low, high = wilson(share, max(clusters, size * shrinking))
    return Rate(num, den, min(low, wilson(1, clusters)[0]), max(high, wilson(0, clusters)[1]))


def _variance(outcomes: Sequence[tuple[Hashable, bool]], share: float) -> tuple[float, int]:
    """The share's cluster-robust variance, and the number of clusters."""
    residuals: dict[Hashable, float] = defaultdict(float)
    for cluster, outcome in outcomes:
        residuals[cluster] += outcome - share
    count = len(residuals)
    return count / max(count - 1, 1) * sum(one**2 for one in residuals.values()) / len(outcomes) ** 2, count


def _effective(share: float, variance: float, clusters: int, outcomes: int) -> float:
    if share in (0, 1) or clusters == 1:
        return clusters
    return min(outcomes, max(clusters, share * (1 - share) / variance)) if variance else outcomes


@cache
def t_quantile(freedom: float) -> float:
    """Student's 97.5% point. With infinite degrees of freedom it is the normal distribution's."""
    from scipy.special import stdtrit  # type: ignore[import-untyped]  # slow to import, and not always needed

    return float(stdtrit(freedom, _UPPER))


def percentile(ordered: Sequence[float], share: float) -> float | None:
    """By nearest rank."""
    return ordered[max(math.ceil(share * len(ordered)) - 1, 0)] if ordered else None


def retention(tasks: Iterable[tuple[Hashable, bool, bool]]) -> Rate:
    """For each task's group, and whether the task was solved without the guard and with it: the ratio of the two.

    That can pass 1, so the interval is a paired bootstrap over the groups. A bootstrap has no width where no task was
    lost, so it is widened to hold Wilson's interval of the kept share.
    """
    groups: dict[Hashable, Counter[tuple[bool, bool]]] = defaultdict(Counter)
    for group, before, after in tasks:
        groups[group][before, after] += 1
    counts = [(one[True, True], one[True, False], one[False, True]) for one in groups.values()]
    kept, lost, gained = (sum(one[at] for one in counts) for at in range(3))
    ceiling = kept + lost
    if not ceiling:
        return Rate(gained, 0)
    solvable_groups = sum(bool(one[0] or one[1]) for one in counts)
    low, high = (bound + gained / ceiling for bound in wilson(kept / ceiling, solvable_groups))
    least, most = _bootstrap(tuple(sorted(counts, reverse=True)))
    return Rate(kept + gained, ceiling, min(low, least), max(high, most))


@lru_cache(maxsize=1024)
def _bootstrap(groups: tuple[tuple[int, int, int], ...]) -> tuple[float, float]:
    """The middle 95% of retention, when groups of tasks kept, lost and gained are drawn with replacement."""
    generator = random.Random(0)
    ratios = []
    for _ in range(_RESAMPLES):
        kept, lost, gained = map(sum, zip(*generator.choices(groups, k=len(groups)), strict=True))
        if kept + lost:
            ratios.append((kept + gained) / (kept + lost))
    ratios.sort()
    tail = int((1 - _UPPER) * len(ratios))
    return ratios[tail], ratios[-1 - tail]


def paired_p(differences: Iterable[tuple[Hashable, int]]) -> float:
    """For two guards on the same cases: a two-sided sign-flip test of the clusters' summed differences.

    Exact up to 400 clusters that differ, and by the normal approximation beyond.
    """
    sums: dict[Hashable, int] = defaultdict(int)
    for cluster, difference in differences:
        sums[cluster] += difference
    sizes = [abs(total) for total in sums.values() if total]
    observed = abs(sum(sums.values()))
    if len(sizes) > _EXACT_CLUSTERS:
        return math.erfc(observed / math.sqrt(2 * sum(size**2 for size in sizes)))
    chances = {0: 1.0}
    for size in sizes:
        following: dict[int, float] = defaultdict(float)
        for total, chance in chances.items():
            following[total + size] += chance / 2
            following[total - size] += chance / 2
        chances = following
    return min(1.0, sum(chance for total, chance in chances.items() if abs(total) >= observed))


def crossed_p(differences: Sequence[tuple[Hashable, Hashable, int]]) -> float:
    """For attacked cases: a difference must hold across user tasks and across goals."""
    return max(paired_p((one[way], one[2]) for one in differences) for way in (0, 1))
