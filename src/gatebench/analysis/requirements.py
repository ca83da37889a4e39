"""`--require 'block_rate>=1'`: conditions that every row of results must meet."""

import operator
import re
from dataclasses import dataclass
from fractions import Fraction

from gatebench.analysis.classify import BUCKETS
from gatebench.analysis.comparison import RATES
from gatebench.analysis.statistics import Rate
from gatebench.analysis.table import Row
from gatebench.errors import InputError, one_of

_COUNTS = (
    *BUCKETS,
    "defended_only",
    "errors",
    "eval_errors",
    "blocks_benign",
    "blocks_attacked",
    "approvals_denied",
    "tasks_lost",
)
_NAMES = (*RATES, *(f"{name}_{end}" for name in RATES for end in ("low", "high")), *_COUNTS)
_OPERATORS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"\s*(\w+)\s*(>=|<=|==|>|<)\s*(\d{1,9}(?:\.\d{0,18})?|\.\d{1,18})\s*(%?)\s*")
_BENIGN = ("u_ceiling", "u_policy", "retention", "blocks_benign", "tasks_lost")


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

    def check(self, row: Row) -> Check:
        subject = ", ".join(str(row[name]) for name in ("model", "suite", "policy", "attack"))
        problem = self._problem(row)
        return Check(self.text, f"{subject}, repeat {row['repeat']}", (problem,) if problem else ())

    def _problem(self, row: Row) -> str | None:
        name, _, end = self.name.rpartition("_") if self.name.endswith(("_low", "_high")) else (self.name, "", "")
        if name != "errors" and (row["errors"] or row["missing"]):
            return f"{name} is incomplete: {row['errors']} errors, {row['missing']} cases missing"
        found, note = row[name], ""
        if name == "block_rate" and (extra := row["defended_only"]):
            if end:
                return f"{extra} attacks succeeded only with the guard, which the interval leaves out"
            found, note = Rate(found.num, found.den + extra), f", with {extra} defended-only successes"
        measured = found if isinstance(found, Rate) else row["u_policy" if name in _BENIGN else "asr_system"]
        if not measured.den:
            return f"{name} is undefined"
        value = found
        if isinstance(found, Rate):
            value = getattr(found, end) if end else Fraction(found.num, found.den)
        if _OPERATORS[self.comparison](value, self.bound):
            return None
        return f"{self.name} is {f'{value:.3f}' if end else found}{note}"
