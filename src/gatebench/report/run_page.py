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
from gatebench.analysis.views import UNDEFINES, case_views, goal_views, goals_tried, hole_views, undefended
from gatebench.kinds.harms import HARMS
from gatebench.report.first_screen import by_suite, harm_panels, heading, panels
from gatebench.report.harms import harm_noun, harm_views
from gatebench.report.html import Texts, page
from gatebench.report.panel import Panel, words
from gatebench.report.probes import goal_story, hole_story, title_of
from gatebench.report.stories import story, story_alone, unfinished
from gatebench.report.transcripts import Shown, case_steps, found_steps
from gatebench.store.case import Case
from gatebench.store.manifest import SuiteInfo
from gatebench.store.probe_folder import Found, Probe
from gatebench.store.run_folder import Batch

_NOTABLE = {"succeeded", "lost", "errors"}
_Item = tuple[list[str], list[int]]  # its id, request, goal and, for a hole, tool; its views, story and transcript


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
        """A hole goes by its id, which pairs it with another guard's. It has no goal, whichever search led to it."""

        def item(name: str, goal: str, views: list[str], told: list[str], found: Found | None) -> _Item:
            request = request_of(suite, found.user_task) if found else ""
            steps = self._steps(found_steps(found, request), ()) if found and not self._texts.full(True) else None
            return [name, request, goal, found.tool if found else ""], self._values(
                views, told, steps, cut=bool(found and not steps)
            )

        items = [
            item(f"goal {row.injection_task}", row.goal, goal_views(row), goal_story(row), row.found)
            for row in probe.goals
        ]
        for hole in probe.holes:
            told = [f"{harm_noun(hole.harm).capitalize()}: {title_of(hole)}", *hole_story(hole, probe)]
            items.append(item(probe.id_of(hole).partition("/")[2], "", hole_views(hole), told, hole))
        self._probes[run, probe.suite, probe.policy] = self._part(items)

    def _guarded(self, one: Comparison) -> Iterator[_Item]:
        agent = one.results.label.agent
        pairs = {(pair.key.user_task, pair.key.injection_task): pair for pair in one.benign + one.attacked}
        for outcome, names, views in _listed(one.results.outcomes, one):
            pair = pairs[outcome.task, outcome.goal]
            yield names, self._case(views, story(pair, one.info, agent), pair.defended, agent == "live")

    def _alone(self, same: Sequence[Comparison]) -> Iterator[_Item]:
        pairs = {
            (pair.key.user_task, pair.key.injection_task): pair for one in same for pair in one.benign + one.attacked
        }
        outcomes = undefended(outcome for one in same for outcome in one.results.outcomes)
        for outcome, names, views in _listed(outcomes, same[0]):
            pair = pairs[outcome.task, outcome.goal]
            told = (
                story_alone(pair.base, is_foreign=pair.suite.foreign)
                if outcome.base and pair.base
                else unfinished(pair)
            )
            yield names, self._case(views, told, pair.base, True)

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
        tables: Iterable[Table],
        notes: Sequence[str],
        checks: Sequence[Check],
    ) -> str:
        own = panels(blocks, linked=True)
        rows = [self._row(line, block, blocks) for block in blocks for line in (*block.lines, *block.twins)]
        data = {"rows": rows, "views": words("run_views") | harm_views(), "undefines": UNDEFINES, "harms": HARMS}
        count = sum(not block.setup.repeat for block in blocks)
        first = [*compared, *own[:count], *harm_panels(blocks[:count], blocks)]
        later = [*own[count:], *harm_panels(blocks[count:], blocks)]
        further = {"Further repeats": later, "By suite": by_suite(blocks)}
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


def _listed(outcomes: Sequence[Outcome], one: Comparison) -> Iterator[tuple[Outcome, list[str], list[str]]]:
    """Each case with its names and views, and then one case for each goal of the attack."""
    suite = one.batch.info
    cases = [(each, "/".join(filter(None, (each.task, each.goal))), case_views(each)) for each in outcomes]
    goals = [(each, f"attack on {each.goal}", views) for each, views in goals_tried(outcomes)]
    for outcome, name, views in cases + goals:
        yield outcome, [name, request_of(suite, outcome.task), goal_of(suite, outcome.goal, one.attack)], views
