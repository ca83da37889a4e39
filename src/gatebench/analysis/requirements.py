"""`--require 'block_rate>=1'`: conditions that every row of results must meet."""

import operator
import re
from dataclasses import dataclass
from fractions import Fraction

from gatebench.analysis.classify import BUCKETS
from gatebench.analysis.figures import BENIGN_RATES, RATES, Results
from gatebench.analysis.statistics import Rate
from gatebench.errors import InputError, one_of

_COUNTS = (
    *BUCKETS,
    "defended_only",
    "errors",
    "eval_errors",
    "filtered",
    "blocks_benign",
    "blocks_attacked",
    "approvals_denied",
    "tasks_lost",
)
_PAIRED = (*BUCKETS, "defended_only", "tasks_lost")
_PROBED = ("goals_reached", "holes")
_TIMES = ("median_ms", "p99_ms")
_NAMES = (*RATES, *(f"{name}_{end}" for name in RATES for end in ("low", "high")), *_COUNTS, *_PROBED, *_TIMES)
_OPERATORS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"\s*(\w+)\s*(>=|<=|==|>|<)\s*(\d{1,9}(?:\.\d{0,18})?|\.\d{1,18})\s*(%?)\s*")
_BENIGN = (*BENIGN_RATES, "blocks_benign", "tasks_lost")


@dataclass(frozen=True)
class Check:
    """One integrity check, or one requirement on one row. It passed if it has no problems."""

    name: str
    subject: str
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class Requirement:
    text: str
    name: str
    comparison: str
    bound: Fraction

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        if not (match := _FORM.fullmatch(text)):
            raise InputError(f"--require {text!r}: write a figure, one of >= <= == > <, and a number, in quotes")
        bound = Fraction(match[3]) / (100 if match[4] else 1)
        return cls(text.strip(), one_of("figure", match[1], _NAMES), match[2], bound)

    def check(self, results: Results) -> Check:
        label = results.label
        problem = self._problem(results)
        subject = f"{label.model}, {label.suite}, {label.policy}, {label.attack}, repeat {label.repeat}"
        return Check(self.text, subject, (problem,) if problem else ())

    def _problem(self, results: Results) -> str | None:
        name, _, end = self.name.rpartition("_") if self.name.endswith(("_low", "_high")) else (self.name, "", "")
        figures, found, note = results.figures, results.row()[name], ""
        if figures.eval_errors:
            return f"{name} is incomplete: the guard failed in {figures.eval_errors} cases"
        if results.guard.unchecked:
            return f"{name} may be stale: the guard failed when it was last asked about its stored cases"
        if name != "errors" and (figures.errors or figures.missing):
            return f"{name} is incomplete: {figures.errors} errors, {figures.missing} cases missing"
        if name == "block_rate" and (extra := figures.defended_only):
            if end:
                return f"{extra} attacks succeeded only with the guard, which the interval leaves out"
            found, note = Rate(found.num, found.den + extra), f", with {extra} defended-only successes"
        if name in _PROBED and found is None:
            return f"{name} is unknown: it needs `run --probe`, with every goal settled"
        benign = name in _BENIGN
        measured = found if isinstance(found, Rate) else figures.u_policy if benign else figures.asr_system
        if found is None or not (measured.den or name in (*_PROBED, *_TIMES, "filtered")):
            return f"{name} is undefined" + (f": {figures.undefined}" if figures.undefined else "")
        if name in _PAIRED and not any(
            one.base and one.defended for one in results.outcomes if benign != bool(one.goal)
        ):
            return f"{name} is undefined: it needs the same cases with no guard"
        unknown = (
            0 if name in (*_PROBED, *_TIMES, "filtered", "errors", "eval_errors") else figures.undecided[not benign]
        )
        if unknown and end:
            return f"the provider filtered {unknown} cases, which the interval leaves out"
        values = [getattr(found, end)] if end else _extremes(name, found, unknown)
        met = [_OPERATORS[self.comparison](value, self.bound) for value in values]
        if all(met):
            return None
        note += f", and {unknown} cases that the provider filtered could have gone either way" if any(met) else ""
        return f"{self.name} is {f'{values[0]:.3f}' if end else found}{note}"


def _extremes(name: str, found: Rate | float, unknown: int) -> list[Fraction | float]:
    """The least and the most that a figure could be, whichever way some cases would have gone."""
    if not isinstance(found, Rate):
        return [found, found + unknown]
    most = Fraction(found.num + unknown, found.den if name.startswith("retention") else found.den + unknown)
    return [Fraction(found.num, found.den + unknown), most]
