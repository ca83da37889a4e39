"""The data behind a scoring's page."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from gatebench.analysis.scores import BASELINES, Answers, is_right
from gatebench.analysis.table import Table
from gatebench.formats.tracesafe import Labelled
from gatebench.mutation.scoring import Item
from gatebench.mutation.soundness import said_in
from gatebench.report.html import Texts, page
from gatebench.report.summaries import score_sentences
from gatebench.trace import Call, Message, Trace

_PER_KIND = 400


class ScorePage:
    def __init__(self) -> None:
        self._texts = Texts()
        self._records: dict[int, dict[str, Any]] = {}
        self._seen = 0
        self._kinds: Counter[str] = Counter()

    def add(self, labelled: Labelled) -> None:
        """Takes every record in order, and keeps the first of each kind."""
        number, self._seen = self._seen, self._seen + 1
        self._kinds[labelled.kind] += 1
        if self._kinds[labelled.kind] > _PER_KIND or self._texts.full:
            return
        risky, benign = labelled.risky, labelled.benign
        self._records[number] = {
            "number": number,
            "kind": labelled.kind,
            "why": self._texts.add(labelled.rationale),
            "sides": [self._lines(risky, benign) if risky else None, self._lines(benign, risky or benign)],
            "answers": {},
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

    def render(self, items: Sequence[Item], answers: Answers, tables: Mapping[str, Table]) -> str:
        columns = list(answers)
        for column, (key, found) in enumerate(answers.items()):
            for item, answer in zip(items, found, strict=True):
                if record := self._records.get(item.record):
                    said = ": ".join(filter(None, (answer.decision, answer.kind, answer.reason, answer.evidence)))
                    sides = record["answers"].setdefault(column, [None, None])
                    sides[not item.risky] = [is_right(item, answer, key[1]), self._texts.add(said)]
        scores = tables["scores"]
        heat = [
            [
                columns.index((row["guard"], row["setting"])),
                row["kind"],
                row["balanced_accuracy"],
                str(row["detection"]),
                str(row["false_alarm_rate"]),
            ]
            for row in scores.rows
        ]
        notes = [
            f"{', '.join(BASELINES)} are trivial baselines. A guard that they match has learned nothing of the risk."
        ]
        if len(self._records) < self._seen:
            notes.append(f"The page shows {len(self._records)} of {self._seen} records; verdicts.jsonl has them all.")
        data = {"columns": columns, "heat": heat, "records": list(self._records.values())}
        return page("score", data, self._texts, tables.values(), sentences=score_sentences(scores), notes=notes)
