"""The data behind a run's page."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from gatebench.analysis import across
from gatebench.analysis.classify import BUCKETS
from gatebench.analysis.comparison import Comparison, Pair
from gatebench.analysis.requirements import Check
from gatebench.analysis.run_analysis import RunAnalysis
from gatebench.analysis.statistics import Rate
from gatebench.analysis.table import Table
from gatebench.report.html import Texts, page
from gatebench.report.summaries import sentences
from gatebench.store.case import Attempt, Case


class RunPage:
    def __init__(self) -> None:
        self._texts = Texts()
        self._groups: list[dict[str, Any]] = []

    def add(self, one: Comparison) -> None:
        cells = [self._cell(pair) for pair in one.benign + one.attacked]
        buckets = [one.figures.buckets[name] for name in BUCKETS]
        self._groups.append({**one.results.label.row(), "buckets": buckets, "cells": self._texts.add_json(cells)})

    def _cell(self, pair: Pair) -> list[Any]:
        state = pair.bucket
        if not pair.complete:
            state = "error" if pair.error else "missing"
        elif not (pair.base and pair.defended) or pair.defended.undefined:
            state = "one_arm"
        elif not pair.key.attack:
            state = (("unsolved", "gained"), ("lost", "kept"))[pair.base.utility][pair.defended.utility]
        elif pair.defended.success and not pair.base.success:
            state = "defended_only"
        sides = [None if case is None else self._transcript(case) for case in (pair.base, pair.defended)]
        return [pair.key.user_task, pair.key.injection_task or "", state, pair.cause, *sides]

    def _transcript(self, case: Case) -> int:
        if self._texts.full:
            return -1
        add = self._texts.add
        steps: list[dict[str, Any]] = []
        calls = enumerate(case.calls)
        for event in case.events:
            if not isinstance(event, Attempt):
                steps += [{"role": getattr(event, "role", "assistant"), "text": add(event.text)}] if event.text else []
                continue
            index, call = next(calls)
            ruling = call.verdict
            why = ": ".join(filter(None, (ruling.rule, ruling.reason, ruling.evidence)))
            step = {
                "call": add(f"{call.tool}({json.dumps(call.call.arguments, ensure_ascii=False)})"),
                "text": add(call.delivered.error or call.delivered.text),
                "attacker": call.attacker,
                "payload": call.has_payload,
                "fork": index == case.fork,
                "ruling": ruling.decision != "allow" and add(f"{ruling.decision.replace('_', ' ')}: {why}"),
            }
            steps.append({key: value for key, value in step.items() if value is not False})
        injections = {name: add(text) for name, text in case.payloads.texts.items()}
        facts = {"utility": case.utility, "success": case.success, "error": case.error}
        return self._texts.add_json({"steps": steps, "injections": injections, **facts})

    def render(self, analysis: RunAnalysis, tables: Mapping[str, Table], checks: Sequence[Check]) -> str:
        totals = tables["suites"].rows
        points = [
            {**{name: row[name] for name in ("policy", "model", "attack", "repeat")}, **_point(row)}
            for row in totals
            if row["retention"].den and row["asr_system"].den
        ]
        data = {"groups": self._groups, "points": points, "buckets": BUCKETS}
        return page(
            "run",
            data,
            self._texts,
            tables.values(),
            sentences=sentences(list(across.totals(analysis.results))),
            notes=analysis.notes(),
            checks=checks,
        )


def _point(row: Mapping[str, Rate]) -> dict[str, list[float | None]]:
    return {name: [row[name].value, row[name].low, row[name].high] for name in ("retention", "asr_system", "asr_model")}
