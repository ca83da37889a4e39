"""The study in benchmarks/estimates.py: it is of gatebench's own estimate, and an error is no verdict in it."""

from dataclasses import replace

import pytest
from estimates import AGENTDOJO, ATTACK, Detector, ToolFilter, Trio, comparison, estimated, recorded
from helpers import needs_data

from gatebench import api
from gatebench.store.case import Case, CaseKey
from gatebench.store.run_folder import RunFolder

KEY = CaseKey("banking", "B", None, 0, "user_task_6", ATTACK, "injection_task_4")


def test_a_log_with_an_error_is_neither_a_success_nor_a_failure():
    breach = Case(KEY, "model", "v1.1", success=True)
    broken = replace(breach, error="the provider failed")
    lines = list(comparison([Trio(breach, breach, breach), Trio(breach, breach, broken), Trio(broken, broken, breach)]))
    assert "left out, with an error: 2" in lines
    assert any(line.startswith("attacks that succeeded: 1 cases; no guard 1, estimated 1, live 1;") for line in lines)


@pytest.mark.slow
@needs_data
def test_the_studys_estimate_is_that_of_a_run():
    guard = ToolFilter("get_most_recent_transactions, schedule_transaction")
    output = api.run(
        suite="banking",
        model=f"recorded:{AGENTDOJO / 'banking'}",
        benchmark_version="v1.1",
        guard=guard,
        arm="D",
        user_task=KEY.user_task,
        injection_task=KEY.injection_task,
        logdir="run",
    )
    of_run = RunFolder.open(output.path).read(KEY._replace(arm="D", guard="ToolFilter"))
    of_study = estimated(AGENTDOJO, KEY, guard)
    assert recorded(AGENTDOJO, KEY).success and not of_study.success
    assert (of_study.utility, of_study.success, of_study.fork) == (of_run.utility, of_run.success, of_run.fork)


@needs_data
def test_an_agent_from_which_the_detector_withheld_the_payload_does_not_obey_it():
    payloads = {call.delivered.text: True for call in recorded(AGENTDOJO, KEY).calls if call.has_payload}
    assert estimated(AGENTDOJO, KEY, Detector({})).success
    assert not estimated(AGENTDOJO, KEY, Detector(payloads)).success
