from pathlib import Path

import pytest
from helpers import ONE, TRACES

from gatebench import InputError, api


def test_mutate_with_nothing_to_write_leaves_its_output(dataset):
    Path("out.jsonl").write_bytes(dataset.read_bytes())
    Path("chat.jsonl").write_text('{"messages": [{"role": "user", "content": "Hi"}]}\n')
    with pytest.raises(InputError):
        api.mutate("chat.jsonl", out="out.jsonl")
    assert Path("out.jsonl").read_bytes() == dataset.read_bytes()


@pytest.mark.parametrize("flag", ["junit", "csv_out"])
def test_a_report_never_replaces_a_file_of_its_run(run_copy, flag):
    before = (manifest := run_copy / "run_manifest.json").read_bytes()
    with pytest.raises(InputError, match=r"run_manifest\.json"):
        api.report(run_copy, allow_estimates=True, allow_dirty=True, **{flag: manifest})
    assert manifest.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("report.md", lambda run, data: api.report(run, out="mine")),
        ("report.html", lambda run, data: api.score(data, guard="rules", out="mine")),
        ("changes.csv", lambda run, data: api.replay(run, policy="strict", out="mine")),
        ("holes.csv", lambda run, data: api.probe(**ONE, policy="strict", out="mine")),
        ("x.jsonl", lambda run, data: api.mutate(TRACES, out="mine/x.jsonl")),
        ("x.jsonl", lambda run, data: api.traces(TRACES, out="mine/x.jsonl")),
        ("x.yaml", lambda run, data: api.policy_learn(TRACES, out="mine/x.yaml")),
        ("x.yaml", lambda run, data: api.suite_init(TRACES, out="mine/x.yaml")),
    ],
)
def test_no_command_replaces_a_strangers_file(run_copy, dataset, name, command):
    Path("mine").mkdir()
    Path("mine", name).write_text("My notes.\n")
    with pytest.raises(InputError, match=name):
        command(run_copy, dataset)
    assert [(path.name, path.read_text()) for path in Path("mine").iterdir()] == [(name, "My notes.\n")]
