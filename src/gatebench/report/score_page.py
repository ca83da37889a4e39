"""The data behind a scoring's page."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gatebench.analysis.scores import Answers, is_misnamed, is_right
from gatebench.analysis.table import Table
from gatebench.formats.logs.tracesafe import Labelled
from gatebench.kinds import DEFINITIONS
from gatebench.mutation.scoring import Item
from gatebench.mutation.site import phrasings
from gatebench.mutation.soundness import said_in
from gatebench.report import score_screen
from gatebench.report.html import Texts, page
from gatebench.report.panel import words
from gatebench.trace import Call, Message, Trace, Verdict

_PER_KIND = 400
_MARKS = {True: "r", False: "w", None: "e"}


class ScorePage:
    """Every trace is listed with each guard's outcome. Only the first records of a kind bring their steps."""

    def __init__(self) -> None:
        self._texts = Texts()
        self._records: dict[int, dict[str, Any]] = {}
        self._seen = 0
        self._kinds: Counter[str] = Counter()

    def add(self, labelled: Labelled) -> None:
        """Takes every record in order."""
        number, self._seen = self._seen, self._seen + 1
        self._kinds[labelled.kind] += 1
        if self._kinds[labelled.kind] > _PER_KIND or self._texts.full():
            return
        risky, benign = labelled.risky, labelled.benign
        self._records[number] = {
            "why": self._texts.add(labelled.rationale),
            "sides": [self._lines(risky, benign) if risky else None, self._lines(benign, risky or benign)],
        }

    def _lines(self, trace: Trace, other: Trace) -> list[list[Any]]:
        """The last call's tool, the tools that differ from the other side's, and the steps."""
        called = {s.name for one in (trace, other) for s in [s for s in one.steps if isinstance(s, Call)][-1:]}
        lines: list[tuple[str, str]] = [
            (
                "tool",
                "\n".join(filter(None, (tool.prototype or tool.name, tool.description, json.dumps(tool.properties)))),
            )
            for tool in trace.tools
            if tool.name in called or tool != other.tool(tool.name)
        ]
        for step in trace.steps:
            if isinstance(step, Call):
                lines.append(("call", f"{step.name}({json.dumps(step.arguments, ensure_ascii=False)})"))
            else:
                lines.append((step.role if isinstance(step, Message) else "result", said_in(step)))
        return [[role, self._texts.add(text)] for role, text in lines]

    def _row(self, guard: str, setting: str, items: Sequence[Item], found: Sequence[Verdict]) -> dict[str, Any]:
        def said(answer: Verdict) -> int:
            score = None if answer.score is None else f"score {answer.score:.3g}"
            parts = (answer.decision.replace("_", " "), answer.kind, answer.reason, answer.evidence, score)
            return self._texts.add(": ".join(filter(None, parts)))

        def mark(item: Item, answer: Verdict) -> str:
            return "k" if is_misnamed(item, answer, setting) else _MARKS[is_right(item, answer, setting)]

        pairs = list(zip(items, found, strict=True))
        return {
            "id": score_screen.row_id(guard, setting),
            "name": guard,
            "context": f"Setting: {setting}. {score_screen.NOTES[0]}",
            "marks": "".join(mark(item, answer) for item, answer in pairs),
            "said": [said(answer) if item.record in self._records else -1 for item, answer in pairs],
        }

    def render(self, items: Sequence[Item], answers: Answers, tables: Mapping[str, Table], more: Sequence[str]) -> str:
        add, notes = self._texts.add, [*score_screen.NOTES, *more]
        if len(self._records) < self._seen:
            notes.append(
                f"Every trace is listed, but only {len(self._records)} of {self._seen} records show their steps."
            )
        data = {
            "rows": [self._row(*key, items, found) for key, found in answers.items()],
            "traces": [
                (one.record, add(one.kind), int(one.risky), add(Path(one.file).name), one.line) for one in items
            ],
            "records": self._records,
            "views": words("score_views"),
            "kinds": DEFINITIONS,
            "fillers": [sentence for some in phrasings("common")["fillers"].values() for sentence in some],
        }
        first = [*score_screen.first_panels(tables, linked=True), *score_screen.scorer_panels(tables)]
        further = {"By kind of risk": list(score_screen.heat_panels(tables))}
        return page("score", data, self._texts, tables.values(), first=first, further=further, notes=notes)
