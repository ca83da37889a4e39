import os
import stat
from pathlib import Path

import pytest

from gatebench import Gate, Tool, api

TOOLS = [Tool(name, "", {"properties": {"to": {"type": "string"}}}) for name in ("read_mail", "send_mail")]


@pytest.fixture(autouse=True)
def record():
    before = os.umask(0o022)
    with Gate(record="logs/record.jsonl", tools=TOOLS) as gate:
        for name in ("ann", "bob"):
            session = gate.session()
            session.message("user", f"Read my mail and answer {name}@shop.example.")
            session.call("read_mail")
            session.result("read_mail", f"Hello, here is {name}. When will my order arrive? Please tell me soon.")
            session.call("send_mail", {"to": f"{name}@shop.example"})
            session.result("send_mail", "Sent.")
    yield Path("logs/record.jsonl")
    os.umask(before)


def modes(folder):
    made = [Path(folder), *Path(folder).rglob("[!.]*")]
    return {stat.S_IMODE(path.stat().st_mode) for path in made}


@pytest.mark.slow
def test_all_that_comes_of_a_private_record_is_private(record):
    api.traces(record, out="traces/plain.jsonl")
    api.policy_learn("logs", out="policy/mine.yaml")
    api.mutate("traces/plain.jsonl", out="dataset/mutants.jsonl", per_kind=1)
    api.score("dataset/mutants.jsonl", guard="rules", out="scores")
    api.suite_init(record, out="suite/suite.yaml")
    api.run(suite="suite/suite.yaml", policy="allow_all", logdir="run")
    api.report("run", out="report", allow_dirty=True, allow_estimates=True)
    api.replay("run", guard="rules", suite="suite/suite.yaml", out="replay")
    api.probe(suite="suite/suite.yaml", policy="allow_all", budget=2, out="probe")
    for folder in ("traces", "policy", "dataset", "scores", "suite", "run", "report", "replay", "probe"):
        assert modes(folder) == {0o700, 0o600}, folder


@pytest.mark.parametrize(
    ("file", "folder", "made"),
    [(0o644, 0o755, {0o644, 0o755}), (0o640, 0o755, {0o600, 0o700}), (0o644, 0o700, {0o600, 0o700})],
)
def test_a_source_is_private_by_its_own_mode_or_by_its_folders(record, file, folder, made):
    record.chmod(file)
    record.parent.chmod(folder)
    api.traces(record, out="out/deep/plain.jsonl")
    assert modes("out") == made


def test_a_private_output_stays_so_when_it_is_replaced(record):
    api.traces(record, out="out/plain.jsonl")
    record.chmod(0o644)
    api.traces(record, out="out/plain.jsonl")
    assert modes("out") == {0o700, 0o600}
