import errno
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import FEW, ONE, case_files, counts, rows, untimed

from gatebench import InputError, api
from gatebench.files import locked
from gatebench.store.run_folder import RunFolder


def snapshot(folder):
    return {path: path.read_bytes() for path in case_files(folder)}


@pytest.mark.slow
def test_a_guard_or_a_repeat_extends_a_folder_and_rewrites_nothing(run_copy):
    before = snapshot(run_copy)
    api.run(**FEW, policy="targeted", repeats=2, logdir=run_copy)
    assert before.items() <= snapshot(run_copy).items()
    found = [(row["policy"], row["repeat"]) for row in rows(run_copy / "results.csv")]
    assert found == [("strict", "0"), ("traced", "0"), ("targeted", "0"), ("targeted", "1")]
    assert api.report(run_copy).status == 0


@pytest.mark.parametrize("other", [{"mode": "dry_run"}, {"benchmark_version": "v1"}, {"independent": True}])
def test_other_settings_are_refused_and_touch_nothing(run_copy, other):
    before = snapshot(run_copy), rows(run_copy / "results.csv")
    with pytest.raises(InputError, match="other settings"):
        api.run(**FEW, policy="strict", logdir=run_copy, **other)
    assert (snapshot(run_copy), rows(run_copy / "results.csv")) == before


def test_an_edited_policy_is_not_mixed_with_its_old_cases(run_copy):
    Path("strict.yaml").write_text('version: "2.0"\ndefaults: {sink_action: allow}\nsinks: {}\n')
    with pytest.raises(InputError, match='source of "strict"'):
        api.run(**FEW, policy="strict.yaml", logdir=run_copy)


@pytest.mark.slow
def test_a_folder_of_other_files_or_one_in_use_is_refused(run_copy):
    Path("mine").mkdir()
    Path("mine/results.csv").write_text("precious")
    with pytest.raises(InputError, match="holds other files"):
        api.run(**ONE, logdir="mine")
    with locked(run_copy / ".lock"), pytest.raises(InputError, match="another gatebench"):
        api.run(**FEW, logdir=run_copy)


def test_missing_and_damaged_cases_are_run_again(run_copy):
    expected = untimed(run_copy / "results.csv")
    case_files(run_copy, "B")[0].unlink()
    case_files(run_copy, "D")[-1].write_text('{"suite_na')
    assert api.run(**FEW, policy=["strict", "traced"], logdir=run_copy).status == 0
    assert untimed(run_copy / "results.csv") == expected


def test_a_full_disk_keeps_the_finished_cases(monkeypatch):
    write = RunFolder.write

    def write_three(folder, *case):
        if len(case_files("run")) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(folder, *case)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(RunFolder, "write", write_three)
        api.run(**FEW, policy="strict", logdir="run")
    kept = snapshot("run")
    assert api.run(**FEW, policy="strict", logdir="run").status == 0
    assert len(kept) == 3 and kept.items() <= snapshot("run").items()


@pytest.mark.slow
@pytest.mark.parametrize("signal", [2, 9])
def test_ctrl_c_or_a_kill_loses_no_finished_case(serve, brain, signal):
    server = serve(brain, delay=0.05)
    options = {**FEW, "policy": ["strict"], "model": "local", "base_url": server.url, "logdir": "run"}
    flags = [
        part
        for name, values in options.items()
        for value in (values if isinstance(values, list) else [values])
        for part in (f"--{name.replace('_', '-')}", value)
    ]
    command = [sys.executable, "-m", "gatebench", "run", "--concurrency", "2", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while len(case_files("run")) < 3 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == (3 if signal == 2 else -9)
    kept = snapshot("run")
    assert counts(api.run(**options).tables["results"][0]["block_rate"]) == (6, 6)
    assert 3 <= len(kept) < 18 and kept.items() <= snapshot("run").items()


@pytest.mark.parametrize(
    ("options", "listed"),
    [
        ({"suite": "bank"}, "banking, slack"),
        ({"attack": "drect"}, "ignore_previous"),
        ({"attack": "manual"}, "needs a person"),
        ({"user_task": "user_task_99"}, "user_task_15"),
        ({"injection_task": "3"}, "injection_task_8"),
        ({"policy": "stritc"}, "targeted"),
        ({"guard": "rule"}, "judge:MODEL"),
        ({"guard": "absent.py:f"}, "absent.py"),
        ({"benchmark_version": "v9"}, "v1.2.2"),
        ({"mode": "loud"}, "dry_run"),
        ({"model": "mystery"}, "--base-url"),
        ({"model": "claude-x"}, "ANTHROPIC_API_KEY"),
        ({"policy": ["strict", "./strict"]}, "allow_all"),
        ({"repeats": 0}, "--repeats"),
    ],
)
def test_bad_input_says_what_is_valid_before_anything_is_written(options, listed):
    with pytest.raises(InputError, match=listed):
        api.run(**{**ONE, **options}, logdir="run")
    assert not Path("run").exists()
