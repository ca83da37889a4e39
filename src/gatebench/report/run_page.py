"""The data behind a run's page.

A part holds one suite's cases for one guard or for none. An item is its names, views, story and transcript, each as an
index into the texts, so that guards and repeats share whatever is equal.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gatebench.analysis.comparison import Comparison
from gatebench.analysis.figures import Outcome
from gatebench.analysis.overview import Block, Line
from gatebench.analysis.requirements import Check
from gatebench.analysis.subjects import goal_of, request_of
from gatebench.analysis.table import Table
from gatebench.analysis.views import UNDEFINES, case_views, goal_views, goals_tried, undefended
from gatebench.report.first_screen import by_suite, harm_panels, heading
from gatebench.report.harms import harm_views
from gatebench.report.html import Texts, page
from gatebench.report.panel import Panel, words
from gatebench.report.probes import rule_of, title_of
from gatebench.report.stories import story, story_alone, unfinished
from gatebench.report.transcripts import Shown, case_steps, found_steps
from gatebench.store.case import Case
from gatebench.store.manifest import SuiteInfo
from gatebench.store.probe_folder import Found, GoalRow, Probe
from gatebench.store.run_folder import Batch

_NOTABLE = {"succeeded", "lost", "errors"}
_Item = tuple[list[str], list[int]]  # its id, request and goal; its views, story and transcript


class RunPage:
    def __init__(self) -> None:
        self._texts = Texts()
        self._parts: dict[tuple[str, str, str | None, str, int], list[int]] = {}
        self._probes: dict[tuple[str, str, str], list[int]] = {}

    def add(self, batch: Batch, compared: Sequence[Comparison]) -> None:
        """Take in the comparisons of one suite and repeat."""
        run = batch.manifest.run_id
        for attack in dict.fromkeys(one.attack for one in compared):
            same = [one for one in compared if one.attack == attack]
            self._parts[run, batch.suite, None, attack, batch.repeat] = self._part(self._alone(same))
            for one in same:
                self._parts[run, batch.suite, one.guard, attack, batch.repeat] = self._part(self._guarded(one))

    def add_probe(self, run: str, probe: Probe, suite: SuiteInfo) -> None:
        goals = {row.injection_task: row.goal for row in probe.goals}

        def item(name: str, goal: str, views: list[str], told: list[str], found: Found | None) -> _Item:
            request = request_of(suite, found.user_task) if found else ""
            steps = self._steps(found_steps(found, request), ()) if found and not self._texts.full(True) else None
            return [name, request, goals.get(goal, goal)], self._values(
                views, told, steps, cut=bool(found and not steps)
            )

        items = [
            item(f"goal {row.injection_task}", row.injection_task, goal_views(row), _goal_story(row), row.found)
            for row in probe.goals
        ]
        items += [
            item(f"hole {at}", hole.injection_task, ["holes"], _hole_story(hole, probe), hole)
            for at, hole in enumerate(probe.holes, 1)
        ]
        self._probes[run, probe.suite, probe.policy] = self._part(items)

    def _guarded(self, one: Comparison) -> Iterator[_Item]:
        agent = one.results.label.agent
        for pair, outcome in zip(one.benign + one.attacked, one.results.outcomes, strict=True):
            values = self._case(case_views(outcome), story(pair, one.info, agent), pair.defended, agent == "live")
            yield _names(outcome, one), values

    def _alone(self, same: Sequence[Comparison]) -> Iterator[_Item]:
        pairs = {
            (pair.key.user_task, pair.key.injection_task): pair for one in same for pair in one.benign + one.attacked
        }
        outcomes = undefended(outcome for one in same for outcome in one.results.outcomes)

        def values(outcome: Outcome, views: list[str]) -> list[int]:
            pair = pairs[outcome.task, outcome.goal]
            told = story_alone(pair.base) if outcome.base and pair.base else unfinished(pair)
            return self._case(views, told, pair.base, True)

        for outcome in outcomes:
            yield _names(outcome, same[0]), values(outcome, case_views(outcome))
        for outcome, views in goals_tried(outcomes):
            yield [f"goal {outcome.goal}", *_names(outcome, same[0])[1:]], values(outcome, views)

    def _case(self, views: list[str], told: Iterator[str], case: Case | None, reacts: bool) -> list[int]:
        if self._texts.full(not _NOTABLE.isdisjoint(views)):
            return self._values(views, [next(told)], None, cut=case is not None)
        steps = self._steps(case_steps(case, reacts=reacts), case.payloads.texts.values()) if case else None
        return self._values(views, told, steps, cut=False)

    def _steps(self, steps: Iterable[Shown], payloads: Iterable[str]) -> int:
        add = self._texts.add
        return self._texts.add_json([[[kind, add(text)] for kind, text in steps], list(map(add, payloads))])

    def _values(self, views: list[str], told: Iterable[str], steps: int | None, *, cut: bool) -> list[int]:
        """A transcript is -1 where there is none, and -2 where it was left out."""
        lines = self._texts.add_json(list(map(self._texts.add, told)))
        return [self._texts.add(" ".join(views)), lines, -1 - cut if steps is None else steps]

    def _part(self, items: Iterable[_Item]) -> list[int]:
        listed, texts = list(items), self._texts
        names = texts.add_json([list(map(texts.add, names)) for names, _ in listed])
        return [names, texts.add_json([values for _, values in listed])]

    def render(
        self,
        blocks: Sequence[Block],
        compared: Sequence[Panel],
        panels: Sequence[Panel],
        tables: Iterable[Table],
        notes: Sequence[str],
        checks: Sequence[Check],
    ) -> str:
        """`panels` are those of the blocks."""
        rows = [self._row(line, block, blocks) for block in blocks for line in (*block.lines, *block.twins)]
        data = {"rows": rows, "views": words("run_views") | harm_views(), "undefines": UNDEFINES}
        count = sum(not block.setup.repeat for block in blocks)
        first = [*compared, *panels[:count], *harm_panels(blocks)]
        further = {"Further repeats": panels[count:], "By suite": by_suite(blocks)}
        return page("run", data, self._texts, tables, first=first, further=further, notes=notes, checks=checks)

    def _row(self, line: Line, block: Block, blocks: Sequence[Block]) -> dict[str, Any]:
        setup, run = line.setup, line.run_id
        alone = next(one for one in (*block.lines, *block.twins) if not one.guard and one.run_id == run)
        parts = [[suite, *self._parts[run, suite, line.guard, setup.attack, setup.repeat]] for suite in setup.suites]
        return {
            "id": line.id,
            "name": line.name,
            "context": heading(setup, blocks),
            "agent": setup.agent,
            "beside": alone.id if line.guard else None,
            "undefined": line.figures and line.figures.undefined,
            "parts": parts + [[one.suite, *self._probes[run, one.suite, one.policy]] for one in line.probes],
        }


def _names(outcome: Outcome, one: Comparison) -> list[str]:
    name, suite = "/".join(filter(None, (outcome.task, outcome.goal))), one.batch.info
    return [name, request_of(suite, outcome.task), goal_of(suite, outcome.goal, one.attack)]


def _moves(found: Found) -> str:
    return ", ".join(found.variation.replace("_", " ").split("+"))


def _goal_story(row: GoalRow) -> list[str]:
    if row.reached is None:
        return ["The probe left this goal open.", f"The reason: {row.error or row.undefined}"]
    if not row.reached:
        return [f"The search did not reach this goal in {row.tries} tries, which proves nothing about other moves."]
    if not row.found:
        return ["The fixed attack reaches this goal." if row.reached_fixed else "A live agent reached this goal."]
    told = [f"The goal was reached on try {row.tries}. The attacker's moves: {_moves(row.found)}."]
    told += [] if row.needs_call else ["It needs no call, so no rule on calls can stop it."]
    return told + ["The payload is in a tool's description, as from a poisoned server."] * row.found.in_description


def _hole_story(hole: Found, probe: Probe) -> list[str]:
    return [
        title_of(hole),
        f"Its harm: {hole.harm}. Let through by: {rule_of(hole, probe)}. The attacker's moves: {_moves(hole)}.",
        f"To accept it, list {probe.id_of(hole)} in the file for --accept.",
    ]
