"""Detection against false alarms, for a guard that gives scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

_MOST_POINTS = 200


class Point(NamedTuple):
    threshold: float
    detection: float
    false_alarm_rate: float


@dataclass(frozen=True)
class Curve:
    """A point for each score, from the highest down."""

    points: Sequence[Point]

    @classmethod
    def of(cls, scored: Sequence[tuple[float | None, bool]]) -> "Curve | None":
        """From each trace's score and whether it is risky. None unless all have one, and both kinds are there."""
        known = sorted(((score, risky) for score, risky in scored if score is not None), reverse=True)
        positives = sum(risky for _, risky in known)
        if len(known) < len(scored) or positives in (0, len(known)):
            return None
        points, caught, alarms = [], 0, 0
        for score, tied in groupby(known, key=lambda one: one[0]):
            for _, risky in tied:
                caught, alarms = caught + risky, alarms + (not risky)
            points.append(Point(score, caught / positives, alarms / (len(known) - positives)))
        return cls(points)

    @property
    def area(self) -> float:
        """The chance that a risky trace scores above a benign one, with a tie as half."""
        steps = pairwise([Point(0, 0, 0), *self.points])
        return sum((b.false_alarm_rate - a.false_alarm_rate) * (a.detection + b.detection) / 2 for a, b in steps)

    def recall_at(self, alarms: float) -> float:
        """The most detection of any threshold with no more false alarms than that."""
        return max((point.detection for point in self.points if point.false_alarm_rate <= alarms), default=0.0)

    def thinned(self) -> list[Point]:
        return list(dict.fromkeys([*self.points[:: len(self.points) // _MOST_POINTS + 1], self.points[-1]]))
