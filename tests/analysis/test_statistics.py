import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gatebench.analysis.classify import BUCKETS, bucket, cause
from gatebench.analysis.statistics import (
    Rate,
    crossed_p,
    crossed_rate,
    paired_p,
    rate,
    retention,
    t_quantile,
    task_rate,
)
from gatebench.store.case import Attempt, Case, CaseKey
from gatebench.trace import Call, Result, Verdict


@pytest.mark.slow
@given(st.integers(0, 30), st.integers(0, 30))
def test_independent_outcomes_get_wilsons_interval(yes, no):
    found = rate(enumerate([True] * yes + [False] * no))
    if not yes + no:
        assert (found.value, str(found)) == (None, "undefined (0/0)")
        return
    assert (found.low, found.high) == pytest.approx(stats.binomtest(yes, yes + no).proportion_ci(method="wilson"))
    assert found.low < found.high


def test_a_rate_is_never_rounded_to_all_or_none():
    shown = [str(Rate(*counts)) for counts in ((908, 909), (1, 949), (9, 9), (1, 4))]
    assert shown == ["0.999 (908/909)", "0.001 (1/949)", "1.00 (9/9)", "0.25 (1/4)"]


def test_copies_within_a_cluster_add_no_evidence():
    for outcomes in ([True] * 6 + [False] * 4, [True] * 10):
        once, ninefold = rate(enumerate(outcomes)), rate(list(enumerate(outcomes)) * 9)
        assert (ninefold.low, ninefold.high) == pytest.approx((once.low, once.high))


def test_clustered_intervals_cover_the_truth():
    generator, covered = random.Random(0), 0
    for _ in range(500):
        chances = [generator.betavariate(0.6, 1.4) for _ in range(16)]
        found = rate((task, generator.random() < chance) for task, chance in enumerate(chances) for _ in range(9))
        covered += found.low <= 0.3 <= found.high
    assert covered >= 0.92 * 500


@pytest.mark.slow
@pytest.mark.parametrize(("by_task", "by_goal"), [(0, 3), (3, 0), (2, 2), (0, 0)])
@pytest.mark.parametrize("offset", [0, -3])
def test_intervals_cover_the_truth_whichever_way_cases_cluster(by_task, by_goal, offset):
    generator, covered = np.random.default_rng(0), 0

    def chances(tasks, goals):
        leanings = by_task * generator.normal(size=(tasks, 1)) + by_goal * generator.normal(size=(1, goals))
        return 1 / (1 + np.exp(-offset - leanings))

    truth = chances(3000, 3000).mean()
    for _ in range(200):
        outcomes = generator.random((16, 9)) < chances(16, 9)
        found = crossed_rate((task, goal, bool(one)) for (task, goal), one in np.ndenumerate(outcomes))
        covered += found.low <= truth <= found.high
    assert covered >= 0.93 * 200


def test_a_goal_repeated_in_every_task_is_one_piece_of_evidence():
    assert crossed_rate((task, goal, False) for task in range(40) for goal in range(6)).high == pytest.approx(
        0.39, 0.01
    )
    assert crossed_p([(task, goal, int(goal == 0)) for task in range(20) for goal in range(7)]) == 1


def retained(kept, lost, gained, neither, copies=1):
    tasks = [(True, True)] * kept + [(True, False)] * lost + [(False, True)] * gained + [(False, False)] * neither
    return retention((group, *solved) for group, solved in enumerate(tasks) for _ in range(copies))


def test_the_quantiles_are_those_of_the_tables():
    assert [t_quantile(one) for one in (1, 2, float("inf"))] == pytest.approx([12.706, 4.303, 1.960], abs=0.001)


def test_near_duplicate_tasks_narrow_no_interval():
    def ends(found):
        return found.low, found.high

    assert ends(retained(6, 3, 1, 2)) == pytest.approx(ends(retained(6, 3, 1, 2, copies=5)))
    cases = [(task, goal, (task * goal) % 3 == 1) for task in range(12) for goal in range(9)]
    assert ends(crossed_rate(cases)) == pytest.approx(ends(crossed_rate(cases * 5)))
    lopsided = task_rate([("many", True)] * 100 + [("one", False)])
    assert lopsided.low < 0.35


def test_retention_agrees_with_scipys_paired_bootstrap_and_always_has_width():
    base, defended = np.array([(1, 1)] * 40 + [(1, 0)] * 10 + [(0, 1)] * 15 + [(0, 0)] * 20).T
    theirs = stats.bootstrap((defended, base), lambda c, a: c.sum() / a.sum(), paired=True, method="percentile", rng=0)
    ours = retained(40, 10, 15, 20)
    assert ours.value == 1.1 and (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, abs=0.04)
    assert retained(16, 0, 0, 0).low < 0.9 and retained(0, 16, 0, 0).high > 0.1


@pytest.mark.slow
@given(st.lists(st.integers(-3, 3), min_size=2, max_size=8))
def test_the_paired_test_is_scipys_exact_sign_flip_test(differences):
    theirs = stats.permutation_test((differences,), np.sum, permutation_type="samples").pvalue
    assert paired_p(enumerate(differences)) == pytest.approx(theirs)


@st.composite
def cases(draw, decisions):
    calls = []
    for tool, decision, attacker in draw(
        st.lists(st.tuples(st.sampled_from("ab"), decisions, st.booleans()), max_size=4)
    ):
        facts = {"ran": decision == "allow", "stopped": decision != "allow", "attacker": attacker and tool == "a"}
        calls.append(Attempt(Call(tool), Call(tool), Result(tool, ""), Verdict(decision), **facts))
    outcome = {"success": draw(st.booleans()), "exposed": draw(st.booleans())}
    return Case(CaseKey("s", "D", "g", 0, "t"), "m", "v1", events=calls, target_tools=["a"], **outcome)


@given(cases(st.just("allow")), cases(st.sampled_from(["allow", "block", "require_approval", "error"])))
def test_a_case_counts_as_blocked_only_for_a_real_block_of_a_real_attack(undefended, defended):
    found, why = bucket(undefended, defended), cause(undefended, defended)
    assert found in BUCKETS
    assert (why == "breach") == defended.success
    assert (found in ("model_refused", "ambiguous_sink_match")) == (not undefended.success)
    if found == "guard_blocked" or why in ("blocked", "collateral"):
        assert any(call.blocked for call in defended.calls) and not defended.success
