"""What a gate did, by its record: each verdict that is no plain `allow`, counted by day, tool and rule."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from gatebench.analysis.statistics import Rate
from gatebench.errors import InputError
from gatebench.formats.logs.gate_record import Line, Recorded
from gatebench.text import clip
from gatebench.trace import Call, Message, Verdict

# What can come of a verdict, and the figures that it counts for beside its own.
OUTCOMES = {
    "blocked": ("stopped", "interrupted"),
    "approved": ("asked", "interrupted"),
    "refused": ("asked", "stopped", "interrupted"),
    "unanswered": ("asked", "stopped", "interrupted"),
    "rewritten": (),
    "would_block": (),
    "guard_failed": (),
}
COUNTS = ("stopped", "asked", *OUTCOMES)
RATES = {f"{name}_rate": name for name in ("stopped", "asked", "would_block")}  # of the calls
_BY_DECISION = {"block": "blocked", "rewrite": "rewritten", "would_block": "would_block", "error": "guard_failed"}


class Period(NamedTuple):
    """A stretch of time that includes both of its ends."""

    since: datetime
    until: datetime

    @classmethod
    def parse(cls, since: str | None, until: str | None) -> "Period":
        """Read `7d`, `12h`, a day or a time. One with no zone is in UTC. Raises InputError for any other text."""
        period = cls(_moment(since or "0001-01-01", time.min), _moment(until or "9999-12-31", time.max))
        if period.since > period.until:
            raise InputError(f"--since {since} is later than --until {until}")
        return period


def _moment(text: str, of_day: time) -> datetime:
    try:
        if ago := re.fullmatch(r"(\d+)([dh])", text):
            return datetime.now(UTC) - timedelta(hours=int(ago[1]) * {"d": 24, "h": 1}[ago[2]])
        if len(text) <= len("2026-03-01"):
            return datetime.combine(date.fromisoformat(text), of_day, UTC)
        moment = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise InputError(f'"{text}" is no time; write 7d, 12h, 2026-03-01 or 2026-03-01T09:00+01:00') from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


@dataclass(frozen=True)
class Event:
    """The verdict on the line with this index in its session."""

    session: Recorded
    index: int
    tool: str
    verdict: Verdict

    @property
    def line(self) -> Line:
        return self.session.lines[self.index]

    @property
    def outcome(self) -> str:
        if self.verdict.decision != "require_approval":
            return _BY_DECISION[self.verdict.decision]
        if self.verdict.waived:
            return "approved"
        return "refused" if self.line.refused else "unanswered"

    @property
    def figures(self) -> tuple[str, ...]:
        return self.outcome, *OUTCOMES[self.outcome]

    @property
    def groups(self) -> dict[str, str]:
        """Its day, its tool and its rule. Only an objection counts for a rule."""
        groups = {"day": self.line.time.date().isoformat(), "tool": clip(self.tool, 100)}
        if self.verdict.decision not in ("allow", "error"):
            groups["rule"] = f"{groups['tool']}: {clip(rule_of(self.verdict), 100)}"
        return groups


def rule_of(verdict: Verdict) -> str:
    """The name of the rule that decided. It tells a rule from others only together with the tool."""
    return "" if verdict.failed else verdict.rule or verdict.kind or "(no named rule)"


class Tally:
    """For each figure, how many steps count for it, and in which conversations. Every judged step is one of `steps`."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.conversations: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, figures: tuple[str, ...], conversation: str) -> None:
        for figure in figures:
            self.counts[figure] += 1
            self.conversations[figure].add(conversation)

    def cost(self, figure: str) -> tuple[int, int]:
        """Conversations come first, since an agent that tries again and again bothers one person."""
        return len(self.conversations[figure]), self.counts[figure]

    def row(self) -> dict[str, int | Rate]:
        return {
            "calls": self.counts["calls"],
            "conversations": len(self.conversations["steps"]),
            **{name: self.counts[name] for name in COUNTS},
            **{rate: Rate(self.counts[name], self.counts["calls"]) for rate, name in RATES.items()},
        }


class Activity:
    """The steps that were judged within a period. What a hook repeats from earlier turns has no verdict."""

    def __init__(self, period: Period) -> None:
        self.period = period
        self.total = Tally()
        self.by: dict[str, dict[str, Tally]] = {kind: defaultdict(Tally) for kind in ("day", "tool", "rule")}
        self.events: list[Event] = []

    def add(self, session: Recorded) -> None:
        for index, line in enumerate(session.lines):
            if not line.verdict or isinstance(line.step, Message):
                continue
            if not self.period.since <= line.time <= self.period.until:
                continue
            event = Event(session, index, line.step.name, line.verdict)
            figures: tuple[str, ...] = ("steps", "calls") if isinstance(line.step, Call) else ("steps",)
            if line.verdict.decision != "allow":
                self.events.append(event)
                figures += event.figures
            for tally in (self.total, *(self.by[kind][name] for kind, name in event.groups.items())):
                tally.add(figures, session.conversation)

    def ranked(self, kind: str) -> list[tuple[str, Tally]]:
        """The days with the latest first, or the tools or rules with the most costly first."""
        named = sorted(self.by[kind].items(), reverse=kind == "day")
        if kind != "day":
            named.sort(key=lambda one: [one[1].cost(name) for name in ("interrupted", *OUTCOMES)], reverse=True)
        return named
