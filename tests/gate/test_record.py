"""The record under real conditions: a full disk, a kill, rotation, and many writers."""

import json
import multiprocessing
import os
import resource
import shutil
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from gatebench import Gate, Tool, api
from gatebench.errors import Failure
from gatebench.formats.reading import read_traces
from gatebench.gate.record import Record

PATH = Path("logs/record.jsonl")
FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


def call(name, text=""):
    return {"type": "call", "name": name, "arguments": {"text": text}, "id": name}


def lines():
    return [json.loads(line) for line in PATH.read_text().splitlines()]


@contextmanager
def disk_full_after(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("room", [0, 5, 500])
def test_a_line_that_the_disk_cannot_take_fails_and_costs_no_other(room):
    write = Record(PATH).writer()
    write(call("before"))
    with pytest.raises(Failure, match="cannot record to it"), disk_full_after(PATH.stat().st_size + room):
        write(call("lost", "x" * 1000))
    write(call("after"))
    assert [line["name"] for line in lines()] == ["before", "after"]


@pytest.mark.parametrize("written", [7, 50_000])
def test_a_writer_that_is_killed_inside_its_line_costs_no_other_writers_line(written):
    def die_writing():
        signal.signal(signal.SIGXFSZ, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        with disk_full_after(written):
            Record(PATH).writer()(call("killed", "x" * 100_000))

    write = Record(PATH).writer()
    (process := FORK.Process(target=die_writing)).start()
    process.join()
    assert (process.exitcode, PATH.stat().st_size) == (-signal.SIGKILL, written)
    write(call("next"))
    write(call("last"))
    totals = api.traces(PATH).tables["totals"][0]
    assert (totals["calls"], totals["damaged"]) == (2, 1)


@pytest.mark.parametrize(
    "rotate",
    [PATH.unlink, lambda: PATH.rename("old"), lambda: PATH.write_text(""), lambda: shutil.rmtree(PATH.parent)],
    ids=["deleted", "renamed", "truncated", "folder deleted"],
)
def test_a_session_goes_on_in_a_new_file_that_can_be_read_alone(rotate):
    with Gate(record=PATH, tools=[Tool("look"), Tool("send")]) as gate:
        session = gate.session()
        session.call("look")
        session.result("look", "An outsider's text.")
        rotate()
        session.call("send")
    tools, gap, sent = lines()
    assert (len(tools["tools"]), gap["role"], sent["name"]) == (2, "outside", "send")
    assert stat.S_IMODE(PATH.stat().st_mode) == 0o600


def test_a_file_of_another_kind_in_its_place_is_a_failure_and_stays_as_it_is():
    write = Record(PATH).writer()
    PATH.write_text("Notes\n")
    with pytest.raises(Failure, match="something other than"):
        write(call("send"))
    assert PATH.read_text() == "Notes\n"


def test_processes_and_threads_share_a_file():
    record = Record(PATH)

    def write_many():
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda at: record.writer()(call(f"{os.getpid()}-{at}", "x" * 50_000)), range(20)))

    processes = [FORK.Process(target=write_many) for _ in range(3)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert len({line["name"] for line in lines()}) == 60


def test_a_result_of_ten_megabytes_is_read_back_whole():
    text = 'é"' * 2_500_000
    write = Record(PATH).writer()
    write(call("look"))
    write({"type": "result", "name": "look", "id": "look", "text": text})
    (source,) = read_traces([str(PATH)], (), lambda *_: ())
    is_whole = source.reading.trace.steps[1].text == text
    assert is_whole


def test_a_call_that_cannot_be_recorded_does_not_run():
    sent = []

    def send(text: str):
        sent.append(text)

    with Gate(record=PATH, tools=[send]) as gate, pytest.warns(UserWarning, match="not recorded"):
        session = gate.session()
        with disk_full_after(PATH.stat().st_size + 20):
            verdict = session.call("send", {"text": "Hi"})
            session.wrap(send)("Hi")
    assert verdict.failed and verdict.blocked and "cannot record" in verdict.reason
    assert not sent
