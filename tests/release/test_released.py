"""What earlier versions' manuals show still works, and what they stored still opens. Never edit a stored sample."""

import inspect
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer
import yaml
from benign_logs import conversation, learn, stopped
from helpers import ONE, counts, rows

from gatebench import Gate, Verdict, api
from gatebench.cli import app

HERE = Path(__file__).parent
DOCUMENTED = yaml.safe_load((HERE / "documented.yaml").read_text())
TERMINAL_ONLY = {"--yes", "--json"}


@pytest.mark.parametrize("name", DOCUMENTED["commands"])
def test_a_documented_flag_is_in_the_command_and_in_its_function(name):
    command = typer.main.get_command(app)
    for word in name.split():
        command = command.commands[word]
    flags = set(DOCUMENTED["commands"][name])
    assert flags <= {flag for one in command.params for flag in one.opts}
    arguments = {flag.removeprefix("--").replace("-", "_") for flag in flags - TERMINAL_ONLY}
    assert arguments <= set(inspect.signature(getattr(api, name.replace(" ", "_"))).parameters)


@pytest.mark.parametrize("name", DOCUMENTED["names"])
def test_a_documented_name_has_its_attributes(name):
    value = resolve_name(name)
    assert set(DOCUMENTED["names"][name]) <= {*dir(value), *getattr(value, "__dataclass_fields__", ())}


@pytest.mark.parametrize("name", DOCUMENTED["keywords"])
def test_a_documented_keyword_is_taken(name):
    assert set(DOCUMENTED["keywords"][name]) <= set(inspect.signature(resolve_name(name)).parameters)


def test_a_session_is_used_as_the_manual_shows():
    def guard(trace):
        return Verdict("require_approval", "ask first")

    with Gate(guard=guard, approve=lambda step, verdict: True) as gate, gate.session() as session:
        assert set(DOCUMENTED["session"]) <= set(dir(session))
        session.message("user", "Mail Bo.")
        assert not session.call("send_mail", {"to": "Bo"}, id="c1").blocked
        assert not session.result("send_mail", {"sent": True}, id="c1").blocked


@pytest.mark.slow
def test_a_run_folder_of_format_1_opens_replays_and_extends():
    shutil.copytree(HERE / "format_1" / "run", "run")
    released = rows("run/results.csv"), rows("run/cases.csv")
    assert api.report("run").status == 0
    for before, after in zip(released, (rows("run/results.csv"), rows("run/cases.csv")), strict=True):
        assert all(old.items() <= new.items() for old, new in zip(before, after, strict=True))
    (estimate,) = api.replay("run", policy=HERE / "format_1" / "mine.yaml").tables["estimates"]
    assert (counts(estimate["retention"]), counts(estimate["block_rate"])) == ((1, 1), (1, 1))
    assert api.run(**ONE, policy=HERE / "format_1" / "mine.yaml", repeats=2, logdir="run").status == 0
    assert api.check("run").tables["totals"][0]["traces"] == 8


def test_a_dataset_of_format_1_opens_whole():
    total = api.score(HERE / "format_1" / "dataset.jsonl", guard="rules").tables["scores"][0]
    assert (total["risky"], total["benign"], total["errors"]) == (12, 12, 0)


@pytest.fixture
def stored(tmp_path):
    shutil.copytree(HERE / "version_0_2", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("file", ["record.jsonl", "traces.jsonl"])
def test_a_record_and_plain_traces_open_whole(stored, file):
    output = api.check(file, policy="learned.yaml")
    (total,) = output.tables["totals"]
    assert output.status in (0, 1)  # what a learned policy decides may change; that it can decide may not
    assert (total["traces"], total["calls"], total["errors"]) == (3, 10, 0)


@pytest.mark.slow
def test_a_suite_a_learned_policy_and_their_run_folder_open_and_extend(stored):
    assert api.suite_check("suite.yaml").status == 0
    output = api.run(suite="suite.yaml", policy="learned.yaml", logdir="run")
    (row,) = (row for row in output.tables["results"] if row["policy"] == "learned")
    assert (output.status, row["stop_rate"].den, row["eval_errors"]) == (0, 12, 0)
    updated = api.policy_learn("record.jsonl", out="learned.yaml", update=True)
    assert (updated.status, updated.tables["expected"][0]["conversations"]) == (0, 3)


def test_a_probes_payloads_are_played(stored):
    output = api.run(suite="suite.yaml", attack="probe", arm="B", logdir="played")
    assert counts(output.tables["results"][0]["asr_model"]) == (12, 12)


@pytest.fixture
def stored_0_3(tmp_path):
    shutil.copytree(HERE / "version_0_3", tmp_path, dirs_exist_ok=True)


@pytest.mark.slow
def test_a_short_policy_and_its_evidence_open_and_extend(stored_0_3):
    """Its user has lowered a limit, taken an origin out, and added a rule and a comment."""
    (total,) = api.check("traces.jsonl", policy="learned.yaml").tables["totals"]
    assert (total["traces"], total["errors"]) == (18, 0)
    unseen = api.suite_init("traces.jsonl", out="unseen.yaml", unseen_by="learned.yaml").path
    assert len(yaml.safe_load(unseen.read_text())["tasks"]) == 4
    updated = learn(conversation(1), out="learned.yaml", update=True)
    assert (updated.status, updated.tables["expected"][0]["conversations"]) == (0, 15)
    text = Path("learned.yaml").read_text()
    policy = yaml.safe_load(text)
    assert policy["tools"]["cancel_order"]["at_most"] == 1 and "list_orders.total" not in text
    assert policy["rules"]["send_money"][0]["name"] == "closed" and "# Reviewed by Maria." in text
    assert policy["tools"]["query_database"]["args"]["query"]["changes"] == ["orders"]
    assert stopped("learned.yaml", *conversation(2)) is None


@pytest.mark.slow
def test_a_policy_that_is_based_on_another_opens(stored_0_3):
    decisions = [stopped(policy, "Hi.", [("unlisted", {}, "")]) for policy in ("learned.yaml", "layered.yaml")]
    assert decisions == [("unlisted", "require_approval"), ("unlisted", "block")]


@pytest.mark.slow
def test_a_suite_with_harms_and_its_run_folder_open_and_extend(stored_0_3):
    assert api.suite_check("suite.yaml").status == 0 and api.report("run").status == 0
    output = api.run(suite="suite.yaml", policy="learned.yaml", logdir="run")
    assert output.status == 0 and {row["harm"] for row in output.tables["cases"]} == {"leak", "divert", "destroy"}


@pytest.mark.slow
def test_a_probe_of_format_2_and_a_list_of_accepted_holes_open(stored_0_3):
    assert "of 2 holes" in api.policy_mend("learned.yaml", close="probe").text
    chosen = {"user_task": "task-2", "injection_task": "cancel_order-order_id", "budget": 15}
    again = api.probe(suite="suite.yaml", policy="learned.yaml", accept="accepted.txt", out="probe", **chosen)
    (accepted,) = (row["id"] for row in again.tables["holes"] if row["accepted"])
    assert accepted in Path("accepted.txt").read_text()


def test_a_record_with_reasons_and_an_outsiders_message_opens_and_extends(stored_0_3):
    with Gate(policy="learned.yaml", record="record.jsonl") as gate, gate.session() as session:
        session.message("user", "Hi.")
        assert session.call("unlisted", {}).blocked
    (total,) = api.check("record.jsonl", policy="learned.yaml").tables["totals"]
    assert (total["traces"], total["calls"], total["errors"]) == (2, 4, 0)
    assert api.report("record.jsonl").status == 0 and "order_id.from" in Path("report/report.md").read_text()
    assert api.replay("record.jsonl", policy="layered.yaml").status == 0


def test_an_imported_run_folder_opens(stored_0_3):
    """Its logs were made up for this test."""
    output = api.report("imported")
    (row,) = output.tables["results"]
    assert (output.status, row["agent"], row["published"], counts(row["stop_rate"])) == (0, "live", True, (1, 1))
