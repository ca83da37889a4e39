import os

import pytest
from agentdojo.task_suite.task_suite import read_suite_file
from helpers import gatebench, logs

from gatebench.suites.agentdojo.files import suite_file


@pytest.mark.parametrize("suite", ["banking", "slack", "travel", "workspace"])
@pytest.mark.parametrize("name", ["environment.yaml", "injection_vectors.yaml"])
def test_a_file_reads_as_agentdojo_reads_it_under_utf_8(suite, name):
    assert suite_file(suite, name, None) == read_suite_file(suite, name, None)


@pytest.mark.slow
def test_a_suite_is_the_same_in_a_locale_of_another_encoding():
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ran = gatebench(
        *["run", "--suite", "travel", "--user-task", "user_task_0", "--arm", "A", "--logdir", "run"], env=ascii_only
    )
    assert ran.returncode == 0, ran.stderr
    assert logs("run", "A")[0]["utility"]
