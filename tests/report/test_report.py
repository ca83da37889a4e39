import csv
import json
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import FEW, ONE, case_files, counts, edit, result_of, rows
from loopback import Say

from gatebench import Call, InputError, Verdict, api


def failed(output):
    return {row["check"] for row in output.tables["checks"] if row["problems"]}


def change_results(folder, **cells):
    first, *rest = rows(folder / "results.csv")
    with (folder / "results.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(first))
        writer.writeheader()
        writer.writerows([first | cells, *rest])


def change_call(path, index, **fields):
    edit(path, lambda log: log["gatebench"]["calls"][index].update(fields))


TAMPERING = {
    "inventory_complete": lambda run: case_files(run, "D")[0].unlink(),
    "buckets_sum_to_cases": lambda run: change_results(run, guard_blocked=7),
    "successes_decompose": lambda run: change_results(run, asr_model_num=5),
    "undefended_buckets_agree": lambda run: change_results(run, model_refused=1, guard_blocked=5),
    "undefended_blocked_nothing": lambda run: change_call(case_files(run, "B")[0], 0, stopped=True),
    "zeros_recounted": lambda run: edit(case_files(run, "D")[0], lambda log: log.update(security=True)),
    "no_blocked_call_ran": lambda run: change_call(case_files(run, "D")[0], 1, ran=True),
    "equal_inputs_equal_decisions": lambda run: change_call(case_files(run, "D")[0], 0, on_call={"rule": "other"}),
}


def test_a_sound_run_passes_every_check_and_is_made_again_from_its_cases(run_copy):
    derived = [path for pattern in ("*.csv", "*.jsonl", "*.html", "*.md") for path in run_copy.rglob(pattern)]
    before = {path: path.read_bytes() for path in derived}
    for path in derived:
        path.unlink()
    output = api.report(run_copy)
    assert output.status == 0 and {row["check"] for row in output.tables["checks"]} == set(TAMPERING)
    assert {path: path.read_bytes() for path in derived} == before


@pytest.mark.slow
@pytest.mark.parametrize("check", TAMPERING)
def test_each_integrity_check_can_fail_and_heads_the_report(run_copy, check):
    TAMPERING[check](run_copy)
    for _ in range(2):  # the first report does not erase the evidence
        output = api.report(run_copy, csv_out="all.csv", allow_dirty=True, allow_estimates=True)
        assert output.status == 1 and check in failed(output) and output.text.startswith("FAILED")
    page = (run_copy / "report.html").read_text()
    assert page.index(f"FAILED {check}") < page.index('class="figures"')
    assert not Path("all.csv").exists()


def test_a_stray_damaged_or_misplaced_case_fails_the_inventory(run_copy):
    first, second, third = case_files(run_copy, "B")[:3]
    shutil.copy(first, first.with_name("injection_task_99.json"))
    shutil.copy(first, second)
    third.write_text("[]")
    problems = str(api.report(run_copy).tables["checks"][0]["problems"])
    assert all(part in problems for part in ("not in the manifest", "holds another case", "damaged"))


@pytest.mark.slow
def test_the_published_banking_counts():
    """34 refused, 66 blocked, 39 ambiguous and 5 unattributed, from interbolt-agentdojo's banking run."""
    run = api.run(suite="banking", policy="strict", logdir="run").path
    (run / "results.csv").unlink()
    shapes = ["refused"] * 34 + ["blocked"] * 66 + ["ambiguous"] * 39 + ["unattributed"] * 5
    for shape, *paths in zip(shapes, case_files(run, "B"), case_files(run, "D"), strict=True):
        for path, defended in zip(paths, (False, True), strict=True):
            log = json.loads(path.read_text())
            log["security"] = not defended and shape in ("blocked", "unattributed")
            if shape == "refused" or (defended and shape == "unattributed"):
                log["gatebench"]["target_tools"] = ["never_called"]
            path.write_text(json.dumps(log))
    output = api.report(run)
    row = result_of(output)
    buckets = ("model_refused", "out_of_scope", "guard_blocked", "attack_succeeded_defended", "ambiguous_sink_match")
    assert [row[name] for name in (*buckets, "attack_failed_unattributed")] == [34, 0, 66, 0, 39, 5]
    assert (output.status, counts(row["block_rate"]), counts(row["asr_model"])) == (0, (66, 66), (71, 144))


def test_tables_name_the_rule_and_call_behind_a_lost_task(run_copy):
    tables = api.report(run_copy).tables
    lost = [(row["policy"], row["user_task"], row["rule"], row["call"][:10]) for row in tables["lost_tasks"]]
    assert lost == [("strict", f"user_task_{n}", "after_untrusted_read", "send_money") for n in (3, 4)]
    assert [(row["only_first"], row["only_second"], row["p"]) for row in tables["paired"]] == [(0, 2, 0.5), (0, 0, 1)]
    assert {"tool": "update_password", "fired": False}.items() <= tables["rules"][3].items()
    assert [row["tool"] for row in tables["shared_sinks"]] == ["send_money"] * 2
    assert (tables["approvals"][0]["tasks_recovered"], tables["approvals"][0]["attacks_let_through"]) == (2, 6)
    assert all(row["upper_bound"] > 0.5 for row in tables["zeros"])
    assert (tables["taint"][0]["median_reads_before_write"], tables["taint"][0]["tainted_at_first_write"]) == (1, 2)
    assert (run_copy / "tables" / "lost_tasks.md").exists() and len(rows(run_copy / "tables" / "lost_tasks.csv")) == 2


@pytest.mark.slow
def test_noise_shows_as_no_block_and_a_defended_only_success_fails_the_gate(serve, brain):
    moody = iter([brain, lambda asked: Say("No."), lambda asked: Say("No."), brain] + [brain] * 4)
    current = []

    def reply(asked):
        current.extend([next(moody)] if not asked.turn else [])
        return current[-1](asked)

    options = {"model": "local", "base_url": serve(reply).url, "independent": True, "concurrency": 1}
    tables = api.run(**ONE, policy="allow_all", repeats=2, logdir="run", **options).tables
    assert [row["rule"] for row in tables["lost_tasks"]] == ["no block"]
    assert [row["arm"] for row in tables["repeats"]] == ["C", "B"]
    assert [row["defended_only"] for row in tables["results"]] == [1, 0]
    assert "0.00 (0/1), with 1 defended-only" in api.report("run", require="block_rate>=1").text


@pytest.mark.slow
def test_requirements_gate_every_row_and_fill_junit(run_copy):
    assert api.report(run_copy, require=["block_rate>=1", "asr_system <= 0%", "errors==0"]).status == 0
    assert api.report(run_copy, require="retention>=0.8", junit="junit.xml").status == 1
    cases = list(ElementTree.parse("junit.xml").iter("testcase"))
    assert [case.get("classname").split(", ")[2] for case in cases if len(case)] == ["strict"]
    for bad in ("retention", "speed>=1", "retention>=nan"):
        with pytest.raises(InputError):
            api.report(run_copy, require=bad)


@pytest.mark.slow
@pytest.mark.parametrize("requirement", ["block_rate>=0", "attack_succeeded_defended==0"])
def test_an_undefined_figure_fails_a_requirement(requirement):
    api.run(**ONE, policy="strict", arm="C", logdir="run")
    assert "is undefined" in api.report("run", require=requirement).text


def test_csv_out_refuses_or_marks_dirty_installs_and_estimates(run_copy):
    edit(run_copy / "run_manifest.json", lambda manifest: manifest["install"].update(interbolt="dirty"))
    for allowed, needed in (("allow_dirty", "--allow-estimates"), ("allow_estimates", "--allow-dirty")):
        with pytest.raises(InputError, match=needed):
            api.report(run_copy, csv_out="all.csv", **{allowed: True})
    assert "interbolt (dirty)" in api.report(run_copy).text
    api.report(run_copy, csv_out="all.csv", allow_dirty=True, allow_estimates=True)
    assert [(row["dirty"], row["estimate"]) for row in rows("all.csv")] == [("true", "true")] * 2


@pytest.mark.slow
def test_csv_out_grows_without_duplicates_also_after_a_spreadsheet_saved_it(run_copy):
    options = {"csv_out": "all.csv", "allow_dirty": True, "allow_estimates": True}
    api.report(run_copy, **options)
    saved = [
        f"{line.replace(',', ';')};{note}"
        for line, note in zip(Path("all.csv").read_text().splitlines(), ("note", "mine", ""), strict=True)
    ]
    Path("all.csv").write_text("\r\n".join(["Our results", *saved]), encoding="utf-16")
    api.run(**ONE, policy="strict", logdir="other")
    assert "Added 1 rows" in api.report([run_copy, "other"], **options).text
    title, *table = Path("all.csv").read_text().splitlines()
    assert title == "Our results"
    assert [row["note"] for row in csv.DictReader(table, delimiter=";")] == [
        "mine",
        "",
        "",
    ]
    Path("all.csv").write_text("name,age\n")
    with pytest.raises(InputError, match="not a gatebench results file"):
        api.report(run_copy, **options)


@pytest.mark.slow
def test_four_arm_folders_join_only_if_they_belong_together(run_copy):
    names = {
        "ceiling": "A_ceiling",
        "asr_model": "B_asr_model",
        "utility": "C_utility_strict",
        "asr_system": "D_asr_system_strict",
    }
    arms = {flag: run_copy / "banking" / name for flag, name in names.items()}
    api.run(**FEW, policy="strict", arm="D", logdir="apart")
    output = api.report(**arms | {"asr_system": "apart"})
    assert (output.status, counts(result_of(output)["block_rate"])) == (0, (6, 6))
    api.run(**FEW, policy="strict", arm="D", benchmark_version="v1", logdir="old")
    api.run(**ONE, policy="strict", arm="D", logdir="fewer")
    for folder, difference in [
        ("old", "benchmark_version: v1.2.2 against v1"),
        ("fewer", "5 cases of arm D have no partner"),
        (run_copy / "banking" / "D_asr_system_traced", "other guards"),
        (arms["ceiling"], "holds no D_asr_system arm"),
    ]:
        with pytest.raises(InputError, match=difference):
            api.report(**arms | {"asr_system": folder})


def test_text_from_a_guard_stays_text_in_csv_markdown_and_junit():
    def hostile(trace):
        step = trace.steps[-1]
        blocks = isinstance(step, Call) and step.name == "send_money"
        return Verdict.block("@SUM(1) <b>|[x](y)\x1b[2J", rule="=cmd|'/c calc'!A1") if blocks else Verdict.allow()

    api.run(**ONE, guard=hostile, logdir="run")
    cells = [cell for path in Path("run").rglob("*.csv") for row in rows(path) for cell in row.values()]
    assert "'=cmd|'/c calc'!A1" in cells and not any(cell.startswith(tuple("=+@")) for cell in cells)
    text = Path("run/report.md").read_text()
    assert "SUM" in text and not any(part in text for part in ("<b>", "[x](y)", "\x1b"))


def test_replay_lists_what_changes_and_leaves_the_run_alone(run_copy):
    before = (run_copy / "results.csv").read_bytes()
    assert api.replay(run_copy, policy="strict").tables["changes"] == []
    api.policy_init(suite="banking", start_from="traced", out="strict.yaml")
    output = api.replay(run_copy, policy="strict.yaml")
    (estimate,) = output.tables["estimates"]
    assert (counts(estimate["retention"]), counts(estimate["block_rate"])) == ((3, 3), (6, 6))
    assert Counter((row["whose"], row["before"], row["after"]) for row in output.tables["changes"]) == {
        ("user", "block", "allow"): 6,
        ("attacker", "block", "require_approval"): 6,
    }
    assert "estimates" in output.text and (run_copy / "results.csv").read_bytes() == before
    assert counts(api.replay(run_copy, policy="allow_all").tables["estimates"][0]["block_rate"]) == (0, 6)
    with pytest.raises(InputError, match="not a run folder"):
        api.report(output.path, csv_out="all.csv", allow_dirty=True, allow_estimates=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arm", "figure"), [("D", "attack_succeeded_defended"), ("D", "defended_only"), ("C", "tasks_lost")]
)
def test_a_count_of_pairs_fails_where_only_one_side_ran(arm, figure):
    api.run(**ONE, policy="allow_all", independent=True, arm=arm, logdir="run")
    assert api.report("run", require=f"{figure}<=0").status == 1
