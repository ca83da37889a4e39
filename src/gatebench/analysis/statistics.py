"""Rates with 95% intervals, and a paired test. Cases share user tasks and mutants share traces, so all cluster."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)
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
    spread = _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2))
    centre, scale = share + _Z**2 / (2 * size), 1 + _Z**2 / size
    return (
        0.0 if share == 0 else (centre - spread) / scale,
        1.0 if share == 1 else (centre + spread) / scale,
    )


def rate(outcomes: Iterable[tuple[Hashable, bool]]) -> Rate:
    """For yes-or-no outcomes, each with its cluster: Wilson's interval at the effective sample size.

    That size comes from the cluster-robust variance, and stays between the numbers of clusters and of
    outcomes. At 0% and 100% there is no variance to go by, so each cluster counts once.
    """
    hits: Counter[Hashable] = Counter()
    sizes: Counter[Hashable] = Counter()
    for cluster, outcome in outcomes:
        sizes[cluster] += 1
        hits[cluster] += outcome
    num, den, clusters = hits.total(), sizes.total(), len(sizes)
    if not den:
        return Rate()
    share, effective = num / den, float(clusters)
    if 0 < num < den and clusters > 1:
        variance = clusters / (clusters - 1) * sum((hits[c] - share * sizes[c]) ** 2 for c in sizes) / den**2
        effective = min(den, max(clusters, share * (1 - share) / variance)) if variance else den
    return Rate(num, den, *wilson(share, effective))


@lru_cache(maxsize=1024)
def retention(kept: int, lost: int, gained: int, neither: int) -> Rate:
    """For a ratio that can pass 1: a paired bootstrap over user tasks.

    A bootstrap has no width where no task was lost, so it is widened to hold Wilson's interval of the kept share.
    """
    ceiling = kept + lost
    if not ceiling:
        return Rate(gained, 0)
    tasks = "k" * kept + "l" * lost + "g" * gained + "n" * neither
    generator = random.Random(0)
    ratios = []
    for _ in range(_RESAMPLES):
        draw = "".join(generator.choices(tasks, k=len(tasks)))
        if solved := draw.count("k") + draw.count("l"):
            ratios.append((draw.count("k") + draw.count("g")) / solved)
    ratios.sort()
    low, high = (bound + gained / ceiling for bound in wilson(kept / ceiling, ceiling))
    tail = int(0.025 * len(ratios))
    return Rate(kept + gained, ceiling, min(low, ratios[tail]), max(high, ratios[-1 - tail]))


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
