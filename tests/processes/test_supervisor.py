"""No process outlives the program that gatebench started, however either of them ends."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from integrations.proxying import soon

from gatebench import Gate
from gatebench.errors import Failure
from gatebench.processes.supervisor import Supervised

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux finds a process that has left its group")
# It starts a process that leaves the group and ignores SIGTERM, and says who that is.
LEAVES_ONE = """
import signal, subprocess, time
from pathlib import Path

def leave_one():
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    Path("new").write_text(str(subprocess.Popen(["sleep", "60"], start_new_session=True).pid))
    Path("new").rename("pid")
    signal.signal(signal.SIGTERM, before)

def guard(trace):
    time.sleep(60)

leave_one()
"""


def left_one():
    assert soon(Path("pid").exists)
    return int(Path("pid").read_text())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("then", "grace", "status"),
    [("exit(3)", 30, 3), ("guard(0)", 0, -15), ("signal.signal(15, signal.SIG_IGN); guard(0)", 0.2, -9)],
)
def test_a_program_that_ends_or_is_stopped_leaves_nothing_and_gives_its_status(then, grace, status):
    process = Supervised(["python", "-c", LEAVES_ONE + then], stdout=None)
    left = left_one()
    assert process.stop(grace) == status
    assert not psutil.pid_exists(left)


@pytest.mark.slow
def test_a_guard_that_runs_out_of_time_leaves_nothing():
    Path("slow.py").write_text(LEAVES_ONE)
    with Gate(guard="slow.py:guard", guard_timeout=1) as gate, gate.session() as session:
        assert session.call("pay").failed
        assert not psutil.pid_exists(left_one())


@pytest.mark.slow
def test_nothing_is_left_when_gatebench_itself_is_killed():
    Path("slow.py").write_text(LEAVES_ONE)
    program = "from gatebench import Gate; Gate(guard='slow.py:guard').session().call('pay')"
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        assert soon(Path("pid").exists, 60)
        process.kill()
    assert soon(lambda: not psutil.pid_exists(left_one()))


def test_a_missing_program_or_folder_is_named():
    with pytest.raises(Failure, match="no-such-program: no such program"):
        Supervised(["no-such-program"])
    with pytest.raises(Failure, match=r"cannot be started: .*no-such-folder"):
        Supervised(["python"], folder=Path("no-such-folder"))
