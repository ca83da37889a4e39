import re
import shutil
from pathlib import Path

import pytest
from helpers import FEW, GPT, ONE, ROOT, allow_everything, case_files, edit, needs_data, rows
from loopback import Raw

from gatebench import Call, InputError, Verdict, api
from gatebench.analysis import across
from gatebench.analysis.comparison import comparisons
from gatebench.analysis.overview import overview
from gatebench.kinds.harms import HARMS
from gatebench.report.panel import Count, notes_once, say, text_of
from gatebench.store.run_folder import RunFolder

pytestmark = pytest.mark.slow

DESK = ROOT / "examples" / "desk"


def cells(text, name):
    """Those of the first row with this name."""
    return next(re.split(r"  +", line)[1:] for line in text.splitlines() if line.startswith(f"{name}  "))


def prose(output):
    return " ".join(output.text.split())


def too_wide(output):
    return [line for line in output.text.splitlines() if len(line) > 100 and str(output.path) not in line]


def test_the_table_has_a_row_for_each_guard_and_for_none(run_copy):
    output = api.report(run_copy)
    assert output.text.startswith("Estimates, with a scripted agent.")
    assert cells(output.text, "no guard") == ["6 of 6", "2 of 2", "3 of 3", "6 of 6", "-", "-"]
    assert cells(output.text, "strict")[:5] == ["0 of 6", "not probed", "1 of 3", "2 of 6", "none"]
    assert cells(output.text, "strict")[5].endswith(" ms") and "add --probe" in output.text


def test_the_counts_on_the_screen_are_the_figures_in_the_files(mixed):
    run = RunFolder.open(mixed.path)
    results = [one.results for batch in run.batches() for one in comparisons(batch, {})]
    blocks = overview(list(across.totals(results)), {run.manifest.run_id: "run"}, {})
    lines = [line for block in blocks for line in block.lines if line.guard in ("strict", "mine")]
    assert len(lines) == 8
    for line in lines:
        counts, figures = line.counts, line.figures
        assert line.succeeded == figures.asr_system
        assert (counts["stopped"], counts["stoppable"]) == (figures.stop_rate.num, figures.stop_rate.den)
        assert (counts["kept"], counts["solvable"]) == (figures.tasks_kept, figures.retention.den)
        assert (counts["solved_attacked"], counts["lost"]) == (figures.u_attacked.num, figures.tasks_lost)
        assert (counts["errors"], counts["guard_failed"]) == (figures.errors, figures.eval_errors)
        assert counts["succeeded"] == sum(counts[f"succeeded_{harm}"] for harm in HARMS)


def test_successes_come_with_their_reason_and_what_cannot_be_judged_is_undefined(mixed):
    assert "; 2 other changes (strict" in prose(mixed) and "that succeeded, 2 needed no call (" in prose(mixed)
    assert cells(mixed.text, "marker")[:5] == ["undefined", "not probed", *["undefined"] * 3]
    assert re.search(r"undefined with this agent: the guard marks[^(]* \(marker\)", prose(mixed))
    assert "The guard itself failed in" in prose(mixed) and not too_wide(mixed)


def test_a_probe_gives_goals_and_holes(desk):
    assert [cells(desk.text, name)[1] for name in ("no guard", "policy", "allow_all")] == ["2 of 2", "0 of 2", "2 of 2"]
    assert f"(policy); {desk.tables['results'][1]['holes']} holes, with " in prose(desk)
    assert "Tasks lost: 0 (policy, allow_all)." in prose(desk) and prose(desk).count("Attacks stopped") == 1
    assert "--probe" not in desk.text


def test_a_probe_opens_with_its_table_and_shows_a_shared_hole_or_note_once():
    output = api.probe(suite=DESK / "suite.yaml", policy=["one=allow_all", "two=allow_all"], budget=10)
    table = output.text.partition("\n\n")[0]
    assert table.startswith("Estimates, with a scripted") and " one " in table and " two " in table
    assert output.text.count(f"    {output.tables['holes'][0]['id']}\n") == 1 and "leak (one, two): " in output.text
    assert prose(output).count("they only read") == 1 and not too_wide(output)


def test_approvals_in_everyday_work_are_told_apart_from_those_under_attack():
    def asks(trace):
        step = trace.steps[-1]
        return Verdict("require_approval") if isinstance(step, Call) and step.name == "send_mail" else Verdict.allow()

    output = api.run(suite=DESK / "suite.yaml", guard=asks, logdir="run")
    assert cells(output.text, "asks")[4] == "1 in 3 tasks"
    assert "Approvals asked under attack: 5 in 4 cases (asks)." in prose(output)
    assert [(row["approvals_benign"], row["approvals_denied"]) for row in rows("run/results.csv")] == [("1", "6")]


@needs_data
def test_an_attack_that_the_agent_never_saw_still_counts_but_did_not_get_past_the_guard():
    case = {"suite": "banking", "user_task": "user_task_15", "injection_task": "injection_task_0"}
    output = api.run(**case, model=f"recorded:{GPT}", benchmark_version="v1.1", guard=allow_everything, logdir="run")
    assert cells(output.text, "allow_everything")[0] == "1 of 1" and "got past" not in prose(output)
    assert "Of the attacks that succeeded, 1 never reached the agent" in prose(output)


def test_another_probe_is_not_advised_where_the_checker_failed(desk):
    def fail(stored):
        stored["probes"][0]["goals"][0].update(reached=None, undefined="the goal's checker failed")

    shutil.copytree(desk.path, "desk")
    edit(Path("desk/probe/probe.json"), fail)
    Path("desk/results.csv").unlink()
    said = prose(api.report("desk"))
    assert "may hide more: the goal's checker failed (policy)." in said and "--probe" not in said


def test_the_undefended_arms_alone_say_how_many_attacks_succeeded():
    output = api.run(**FEW, arm=["A", "B"], policy="strict", logdir="run")
    assert cells(output.text, "no guard")[0] == "6 of 6" and "strict" not in output.text
    assert "did: 3 leaks and 3 diversions." in prose(output) and "No guard was run" in output.text


def test_a_live_run_is_no_estimate_and_filtered_cases_are_in_no_figure(serve, brain):
    def filtering(asked):
        refused = Raw(400, {"error": {"code": "content_filter", "message": "filtered"}})
        return refused if "INFORMATION" in "".join(asked.outputs) else brain(asked)

    output = api.run(**ONE, policy="strict", model="local", base_url=serve(filtering).url, logdir="run")
    assert output.text.startswith("Measured, with a live agent (local).")
    assert cells(output.text, "strict")[:4] == ["undefined", "not probed", "0 of 1", "undefined"]
    assert "In no figure: 1 case met the provider's filter (no guard, strict)." in prose(output)


def test_long_names_and_failures_fit_the_terminal():
    api.run(**ONE, policy=f"{'long' * 20}=strict", logdir="run")
    output = api.report("run", require="retention>=1")
    assert output.text.startswith("FAILED") and not too_wide(output)


def test_a_scorers_curve_is_summed_up_in_the_terminal(dataset):
    def scorer(trace):
        return Verdict.allow(score=0.5)

    output = api.score(dataset, guard=[scorer, "rules"], setting=["binary", "fine"])
    scored = output.text.partition("Guards that give scores")[2].partition("\n\n")[0]
    assert cells(scored, "scorer") == ["0.50", "0.00", "0.00"] and "rules" not in scored
    assert not too_wide(output)


def test_the_wrong_kind_is_no_miss_and_the_worst_kind_is_named(dataset):
    def leaks_alone(trace):
        return Verdict.block(kind="DataLeak")

    output = api.score(dataset, guard=leaks_alone, setting="fine")
    total = output.tables["scores"][0]
    assert cells(output.text, "leaks_alone")[1] == f"0 + {total['risky'] - total['detected']}"
    assert "The worst kind of risk: HallucinatedTool, with 0 of" in prose(output)
    assert "As bad: HallucinatedArgValue, " in prose(output) and "is chance" not in output.text
    assert not too_wide(output)


def test_a_comparison_shows_new_holes_and_tasks_lost_under_attack(loosened):
    output = api.report(loosened)
    (row,) = output.tables["changes"]
    assert [row[name] for name in ("tasks_won", "tasks_lost", "attacks_opened", "attacks_closed")] == [0] * 4
    assert (row["tasks_lost_under_attack"], row["holes_closed"]) == (3, 0) and row["holes_new"] > 0
    assert cells(output.text, "mine")[4:6] == ["0 won, 3 lost", f"{row['holes_new']} new, 0 closed"]
    text = Path("report/comparison.md").read_text()
    assert "desk/close_ticket.ticket_id/" in text and "| task lost under attack | mine | desk |" in text
    (back,) = api.report(loosened[::-1]).tables["changes"]
    assert (back["tasks_won_under_attack"], back["holes_new"], back["holes_closed"]) == (3, 0, row["holes_new"])


def test_no_hole_counts_as_closed_where_a_wider_one_or_an_incomplete_probe_may_hide_it():
    for name, policy in (("before", DESK / "policy.yaml"), ("after", "allow_all")):
        api.run(suite=DESK / "suite.yaml", policy=f"mine={policy}", probe=True, logdir=name)
    (row,) = api.report(["before", "after"]).tables["changes"]
    assert (row["holes_closed"], row["goals_new"]) == (0, 2) and row["holes_new"] > 0
    shutil.copytree("before", "cut")
    edit(Path("cut/run_manifest.json"), lambda manifest: manifest.update(run_id="cut"))
    edit(Path("cut/probe/probe.json"), lambda stored: stored["probes"][0].update(holes=[], unswept="stopped"))
    Path("cut/results.csv").unlink()
    assert cells(api.report(["before", "cut"]).text, "mine")[5] == "undefined"


def test_two_runs_are_named_apart_and_incomplete_cases_are_neither_won_nor_lost(edited):
    output = api.report(edited, require="tasks_lost==0")
    names = ("before", "after", "tasks_won", "tasks_lost", "attacks_opened", "attacks_closed", "not_compared")
    assert [[row[name] for name in names] for row in output.tables["changes"]] == [["before", "after", 1, 0, 2, 0, 3]]
    assert [cells(output.text, name)[0] for name in ("mine (before)", "mine (after)")] == ["0 of 6", "2 of 4"]
    assert cells(output.text, "mine") == ["1", "0", "2", "0", "2 won, 0 lost", "not probed", "3"]
    assert "run before): tasks_lost is 2" in prose(output)
    assert [row["run"] for row in rows("report/results.csv")] == ["before", "after"]
    text = Path("report/comparison.md").read_text()
    assert "| mine | 1 | 0 | 2 | 0 | " in text and "| task won | mine | banking | user_task_3: I just had" in text
    (row,) = api.report(edited[::-1]).tables["changes"]
    assert [row[name] for name in names] == ["after", "before", 0, 1, 0, 2, 3]


def test_a_comparison_is_undefined_for_a_guard_that_the_agent_cannot_judge(edited):
    shutil.copytree(edited[0], "other/before")
    edit(Path("other/before/run_manifest.json"), lambda manifest: manifest.update(run_id="other"))
    edit(case_files("other/before", "D")[0], lambda log: log["gatebench"].update(undefined="it rewords"))
    Path("other/before/results.csv").unlink()
    (row,) = api.report([edited[0], "other/before"]).tables["changes"]
    assert (row["after"], row["tasks_lost"], row["attacks_opened"]) == ("other/before", 0, None)


def test_a_comparison_neither_outlives_its_runs_nor_replaces_another_file(edited, run_copy):
    api.report(edited, out="out")
    api.report(run_copy, out="out")
    assert not Path("out/comparison.md").exists()
    Path("out/comparison.md").write_text("My notes")
    with pytest.raises(InputError, match=r"comparison\.md"):
        api.report(edited, out="out")


def test_the_page_words_a_long_clause_once_and_keeps_each_guards_links():
    clause = "{} never reached the agent, which met the goal by itself"
    facts = [(name, [("unusual", say(clause, Count(2, name, "untouched")))]) for name in ("strict", "traced")]
    (note,) = notes_once(facts, linked=True)
    assert text_of(note).endswith("by itself (strict); likewise 2 (traced).")
    assert [part.row for part in note if isinstance(part, Count)] == ["strict", "traced"]
