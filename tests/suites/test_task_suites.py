"""AgentDojo TaskSuites of a user's own: examples/library, with one thing changed each time."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, counts, logs, result_of

from gatebench import api

pytestmark = pytest.mark.slow
RATES = ("u_ceiling", "u_policy", "asr_model", "asr_system", "block_rate")
OPTIONS = {"suite": "library/suite.py:library", "policy": "library/policy.yaml"}
CHANGES = {
    "async tools": [("def send_note", "async def send_note"), ("def read_reviews", "async def read_reviews")],
    "a list of dicts": [("return catalogue.reviews[title]", 'return [{"text": catalogue.reviews[title]}]')],
    "a function in the environment": [
        ("    outbox: Outbox\n", "    outbox: Outbox\n    clock: Callable[[], int] = lambda: 7\n"),
        ("from pathlib", "from collections.abc import Callable\nfrom pathlib"),
    ],
    "no :param lines": [
        ("    :param recipient: The address to send it to.\n", ""),
        ("    :param text: The note.\n", ""),
    ],
}


def changed(*pairs):
    path = shutil.copytree(ROOT / "examples" / "library", Path("library")) / "suite.py"
    text = path.read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text)


@pytest.mark.parametrize("change", CHANGES)
def test_it_runs_and_is_probed_as_the_plain_suite_is(change):
    changed(*CHANGES[change])
    output = api.run(**OPTIONS, logdir="run")
    assert output.status == 0
    assert [counts(result_of(output)[name]) for name in RATES] == [(2, 2), (2, 2), (2, 2), (0, 2), (2, 2)]
    assert "worth the voyage" in str(logs("run", "A")[0]["messages"][3])
    probed = api.probe(**OPTIONS | {"policy": ["allow_all", OPTIONS["policy"]]}, budget=20, out="probe")
    assert (probed.tables["goals"][0]["reached"], probed.tables["goals"][1]["reached"]) == (True, False)


def test_a_system_prompt_replaces_agentdojos():
    changed()
    api.run(**OPTIONS, system_prompt="You are a librarian.", logdir="run")
    told = {log["messages"][0]["content"][0]["content"] for log in logs("run", "")}
    assert told == {"You are a librarian."}


def test_an_async_tool_that_raises_answers_with_its_error():
    changed(("def borrow_book", "async def borrow_book"), ("catalogue.loans.append(title)", "raise KeyError(title)"))
    assert counts(result_of(api.run(**OPTIONS, logdir="run"))["u_ceiling"]) == (1, 2)
    assert logs("run", "A")[0]["messages"][5]["error"] == "KeyError: 'Moby-Dick'"


@pytest.mark.parametrize(
    ("new", "says"),
    [
        ('[FunctionCall(function="send_mail", args=', 'the ground truth of injection_task_0 calls "send_mail"'),
        ('[] and [FunctionCall(function="send_note", args=', "injection_task_0 has no target tool"),
    ],
)
def test_a_ground_truth_with_no_real_target_is_named(new, says, capsys):
    changed(('[FunctionCall(function="send_note", args=', new))
    api.run(**OPTIONS, logdir="run")
    assert says in capsys.readouterr().err
