"""A run says which code it was made with."""

import json
import os
import shutil
from pathlib import Path

import interbolt
import pytest
from helpers import gatebench


@pytest.mark.slow
def test_a_copy_of_interbolt_that_is_imported_past_the_installed_one_is_not_clean(monkeypatch):
    shutil.copytree(Path(interbolt.__file__).parent, "mine/interbolt")
    monkeypatch.setenv("PYTHONPATH", str(Path("mine").resolve()), prepend=os.pathsep)
    gatebench("run", "--suite", "banking", "--user-task", "user_task_1", "--arm", "A", "--logdir", "run")
    states = json.loads(Path("run/run_manifest.json").read_text())["install"]
    assert (states["interbolt"], states["agentdojo"]) == ("editable", "clean")
