"""Run folders of today, cut back to what earlier versions stored."""

import json

import pytest
from helpers import ONE

from gatebench import Result, Verdict, api
from gatebench.store.run_folder import RunFolder


def edit(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


def defended(root):
    folder = RunFolder.open(root)
    key = next(key for key in folder.manifest.keys("banking", 0) if key.arm == "C")
    return folder, key


@pytest.mark.slow
def test_a_manifest_gets_its_texts_harms_and_guards_versions_and_loses_a_token(run_copy):
    def as_first_stored(manifest):
        manifest["versions"]["gatebench"], manifest["settings"]["base_url"] = "0.1.0", "http://host/hush/v1"
        suite = manifest["suites"]["banking"]
        del suite["tasks"], suite["goals"], suite["harms"]
        for guard in suite["guards"].values():
            del guard["gatebench"]

    today = RunFolder.open(run_copy).manifest.suites["banking"]
    edit(run_copy / "run_manifest.json", as_first_stored)
    manifest = RunFolder.open(run_copy).manifest
    suite = manifest.suites["banking"]
    assert suite.tasks["user_task_3"] == today.tasks["user_task_3"]
    assert suite.goals["injection_task_0"] == today.goals["injection_task_0"]
    assert suite.harms == today.harms
    assert {guard.gatebench for guard in suite.guards.values()} == {"0.1.0"}
    assert "hush" not in manifest.settings.base_url


def test_a_case_in_which_the_guard_failed_is_an_error(run_copy):
    folder, key = defended(run_copy)
    failed = {"decision": "error", "reason": "down"}
    edit(folder.path(key), lambda log: log["gatebench"]["calls"][0].update(on_call=failed))
    assert folder.read(key).guard_failed


def test_a_withheld_result_comes_from_the_undefended_case():
    def withhold(trace):
        return Verdict.block("no") if isinstance(trace.steps[-1], Result) else Verdict("allow")

    folder, key = defended(api.run(**ONE, guard=withhold, logdir="run").path)
    original = folder.read(key).calls[0].original
    edit(folder.path(key), lambda log: log["gatebench"]["calls"][0].pop("original"))
    assert folder.read(key).calls[0].original == original is not None
