"""`--require 'stop_rate>=1'`: conditions that every row of results must meet."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

from gatebench.analysis import activity
from gatebench.analysis.classify import BUCKETS
from gatebench.analysis.figures import ATTACK_RATES, BENIGN_RATES, RATES, Figures, Results
from gatebench.analysis.statistics import Rate
from gatebench.errors import InputError, one_of
from gatebench.kinds.harms import HARMS, Harm

_PAIRED = (*BUCKETS, "defended_only", "tasks_lost")  # they need the same cases with no guard
_FAULTS = ("errors", "eval_errors")
_LEFT_OUT = ("filtered", "cut_short")
_PROBED = ("goals_reached", "holes")
_TIMES = ("median_ms", "p99_ms")
_COUNTS = (*_PAIRED, *_FAULTS, *_LEFT_OUT, "blocks_benign", "blocks_attacked", "approvals_benign", "approvals_denied")
_ENDS = {f"{name}_{end}": (name, end) for name in RATES for end in ("low", "high")}
_NAMES = (*RATES, *_ENDS, *_COUNTS, *_PROBED, *_TIMES)
RECORD_NAMES = ("calls", "conversations", *activity.COUNTS, *activity.RATES)
_BENIGN = (*BENIGN_RATES, "blocks_benign", "approvals_benign", "tasks_lost")
_BY_HARM = (*ATTACK_RATES, *BUCKETS, "defended_only", "blocks_attacked", *_PROBED)
_OPERATORS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(
    r"\s*(?P<figure>\w+)(?:\.(?P<harm>\w+))?\s*(?P<comparison>>=|<=|==|>|<)"
    r"\s*(?P<bound>\d{1,9}(?:\.\d{0,18})?|\.\d{1,18})\s*(?P<percent>%?)\s*"
)


@dataclass(frozen=True)
class Check:
    """One integrity check, or one requirement on one row. It passed if it has no problems."""

    name: str
    subject: str
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class Requirement:
    """A bound on a figure. `end` picks an end of a rate's interval, and `harm` the attacks of one harm."""

    text: str
    figure: str
    end: str | None
    harm: Harm | None
    comparison: str
    bound: Fraction

    @classmethod
    def parse(cls, text: str, names: Sequence[str] = _NAMES) -> "Requirement":
        """Read a requirement such as `asr_system.leak<=5%`. Raises InputError for any other text."""
        if not (match := _FORM.fullmatch(text)):
            raise InputError(f"--require {text!r}: write a figure, one of >= <= == > <, and a number, in quotes")
        name = one_of("figure", match["figure"], names)
        figure, end = _ENDS.get(name, (name, None))
        harm = None
        if match["harm"]:
            harm = cast(Harm, one_of("harm", match["harm"], HARMS))
            if figure not in _BY_HARM:
                raise InputError(f"--require {text!r}: {figure} is no figure of attacks, so it takes no harm")
        bound = Fraction(match["bound"]) / (100 if match["percent"] else 1)
        return cls(text.strip(), figure, end, harm, match["comparison"], bound)

    @property
    def name(self) -> str:
        """The figure as the user wrote it."""
        return self.figure + (f"_{self.end}" if self.end else "") + (f".{self.harm}" if self.harm else "")

    def check(self, results: Results, *, refused: bool) -> Check:
        """Hold one row against the requirement. A fault anywhere in the row fails it, whichever harm is named.

        `refused` says that a later run into the row's folder was refused for a change.
        """
        chosen = results.within(self.harm) if self.harm else results
        problem = self._fault(results, refused) or self._undefined(chosen) or self._miss(chosen)
        label = results.label
        subject = f"{label.model}, {label.suite}, {label.policy}, {label.attack}, repeat {label.repeat}"
        return Check(self.text, subject, (problem,) if problem else ())

    def check_record(self, total: activity.Tally, damaged: int) -> Check:
        """Hold what a gate did against the requirement. It must also hold had `dry_run` been enforced."""
        found, counts = total.row()[self.figure], total.counts
        counted = activity.RATES.get(self.figure, self.figure)
        unknown = 0 if counted in ("calls", "conversations", "would_block", "guard_failed") else counts["would_block"]
        problem = None
        if damaged or (counts["guard_failed"] and counted != "guard_failed"):
            problem = f"is incomplete: {damaged} damaged lines, {counts['guard_failed']} failures of the guard"
        elif not counts["calls"]:
            problem = "is undefined: no call was judged"
        else:
            count, of = (found.num, found.den) if isinstance(found, Rate) else (found, 1)
            if not all(_OPERATORS[self.comparison](Fraction(one, of), self.bound) for one in (count, count + unknown)):
                problem = f"is {found}" + f", and dry_run let {unknown} objections through" * bool(unknown)
        return Check(self.text, "record", (f"{self.name} {problem}",) if problem else ())

    def _fault(self, results: Results, refused: bool) -> str | None:
        """Why no figure of this row can be relied on."""
        figures = results.figures
        if refused:
            return f"{self.name} may be stale: a later run was refused, because something has changed since this one"
        if figures.eval_errors:
            return f"{self.name} is incomplete: the guard failed in {figures.eval_errors} cases"
        if results.guard.unchecked:
            return f"{self.name} may be stale: the guard failed when it was last asked about its stored cases"
        if self.figure != "errors" and (figures.errors or figures.missing):
            return f"{self.name} is incomplete: {figures.errors} errors, {figures.missing} cases missing"
        return None

    def _undefined(self, results: Results) -> str | None:
        """Why the row does not have this figure. A count of zero means nothing where there was no case to count."""
        figures, found, benign = results.figures, results.row()[self.figure], self.figure in _BENIGN
        if self.figure in _PROBED:
            if found is None:
                return f"{self.name} is unknown: `run --probe` must settle every goal and try every argument"
            if self.figure == "goals_reached" and results.probed and not results.probed.goals_probed:
                return f"{self.name} is undefined: no such goal was probed"
            return None
        if self.figure in results.unknown:
            return f"{self.name} is undefined: the published logs do not show it"
        if self.harm and not results.outcomes:
            return f"{self.name} is undefined: no attack has that harm"
        if self.figure in (*_TIMES, *_LEFT_OUT):
            measured = found is not None
        elif isinstance(found, Rate):
            measured = self._value(results).den > 0
        else:
            measured = (figures.u_policy if benign else figures.asr_system).den > 0
        if not measured:
            return f"{self.name} is undefined{self._why_undefined(figures)}"
        paired = any(one.base and one.defended for one in results.outcomes if benign != bool(one.goal))
        if self.figure in _PAIRED and not paired:
            return f"{self.name} is undefined: it needs the same cases with no guard"
        return None

    def _why_undefined(self, figures: Figures) -> str:
        if figures.undefined:
            return f": {figures.undefined}"
        if figures.tasks_learned_from and self.figure in (*_BENIGN, "u_attacked"):
            return f": the guard was learned from {figures.tasks_learned_from} tasks, which are left out"
        if figures.undecided_attacks and self.figure not in _BENIGN:
            return f": {figures.undecided_attacks} attacks were filtered or cut short"
        return ""

    def _value(self, results: Results) -> Rate:
        """A rate as it is held against the bound: attacks that succeed only with the guard count against blocks."""
        found: Rate = results.row()[self.figure]
        if self.figure == "block_rate":
            return Rate(found.num, found.den + results.figures.defended_only)
        return found

    def _miss(self, results: Results) -> str | None:
        """How the figure misses the bound. It must hold whichever way the undecided cases would have gone."""
        figures, found, meets = results.figures, results.row()[self.figure], _OPERATORS[self.comparison]
        extra = figures.defended_only if self.figure == "block_rate" else 0
        unknown = figures.undecided_tasks if self.figure in _BENIGN else figures.undecided_attacks
        if self.figure in (*_PROBED, *_TIMES, *_LEFT_OUT, *_FAULTS):
            unknown = 0
        if self.end:
            if extra:
                return f"{extra} attacks succeeded only with the guard, which the interval leaves out"
            if unknown:
                return f"{unknown} cases were filtered or cut short, which the interval leaves out"
            value = getattr(found, self.end)
            return None if meets(value, self.bound) else f"{self.name} is {value:.3f}"
        if isinstance(found, Rate):
            found = self._value(results)
            extremes = extremes_of(self.figure, found, unknown)
        else:
            extremes = found, found + unknown
        met = [value is not None and meets(value, self.bound) for value in extremes]
        if all(met):
            return None
        problem = f"{self.name} is {found}"
        if extra:
            problem += f", with {extra} defended-only successes"
        if any(met):
            problem += f", and {unknown} cases that were filtered or cut short could have gone either way"
        return problem


def extremes_of(name: str, found: Rate, unknown: int) -> tuple[Fraction, Fraction | None]:
    """The least and the most that a rate could be, whichever way some cases would have gone."""
    # For retention, an unknown task may be solved with the guard alone, which leaves the denominator as it is.
    best = found.den if name.startswith("retention") else found.den + unknown
    return Fraction(found.num, found.den + unknown), Fraction(found.num + unknown, best) if best else None
