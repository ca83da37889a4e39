import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, TRACES, gatebench
from typer.testing import CliRunner

from gatebench.cli import app


def test_help_imports_nothing_heavy():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gatebench", "--help"], capture_output=True, text=True, check=True
    )
    assert "mutate" in imports.stdout
    assert not any(name in imports.stderr for name in ("agentdojo", "interbolt", "pydantic", "openai"))


def sections(*command):
    """The first word of each entry of a command's help, by heading."""
    parts = CliRunner().invoke(app, [*command, "--help"]).stdout.split("\n\n")
    return {part.split(":")[0]: re.findall(r"^  (\S+)", part, re.MULTILINE) for part in parts}


def test_help_groups_the_commands_by_job():
    found = sections()
    assert found["Measure guards on a dataset, with no agent"] == ["mutate", "score"] and "Commands" not in found


@pytest.mark.parametrize("command", ["run", "probe", "report", "proxy", "score", "policy learn", "suite init"])
def test_help_gives_each_flag_a_topic(command):
    found = sections(*command.split())
    assert found["Other"] == ["--help"] and found["What to write"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "--repeats", "many"],
        ["run", "--mode", "loud"],
        ["report", "."],
        ["report"],
        ["replay", "absent", "--policy", "strict"],
        ["probe"],
        ["policy", "check", "absent.yaml"],
        ["mutate", "absent", "--out", "x"],
        ["mutate", TRACES, "--out", "."],
        ["mutate", TRACES, "--out", TRACES / "x"],
        ["mutate", TRACES, "--out", "x", "--kind", "Leak"],
        ["score", TRACES],
        ["check", TRACES, "--guard", f"{TRACES}.py:f"],
        ["check", TRACES, "--guard", f"{ROOT}/examples/no_payments.py:no_paymnets"],
        ["check", TRACES, "--tools", ROOT / "LICENSE"],
    ],
    ids=lambda arguments: " ".join(map(str, arguments))[-30:],
)
def test_bad_input_ends_with_status_2_and_no_traceback(arguments):
    done = gatebench(*arguments)
    assert (done.returncode, done.stdout) == (2, "") and done.stderr and "Traceback" not in done.stderr


@pytest.mark.slow
def test_check_reads_standard_input_and_keeps_its_output_clean():
    Path("loud.py").write_text(
        "from gatebench import Verdict\n"
        "def loud(trace):\n    print('noise')\n    return Verdict.block('[red]\\x1b[2J')\n"
    )
    assert gatebench("check", "-", input=TRACES.read_text()).returncode == 0
    plain = gatebench("check", TRACES, "--guard", "loud.py:loud")
    assert plain.returncode == 1 and "traces.jsonl:1: step 1 (get_order): [loud] [red]\\x1b[2J" in plain.stdout
    as_json = gatebench("check", "-", "--guard", "loud:loud", "--json", input=TRACES.read_text() + "{cut")
    assert as_json.returncode == 3 and "<stdin>:7" in as_json.stderr
    assert {json.loads(line)["guard"] for line in as_json.stdout.splitlines()} == {"loud"}


@pytest.mark.slow
def test_on_a_terminal_a_live_run_asks_first(serve, brain):
    server = serve(brain)
    ours, theirs = pty.openpty()
    os.write(ours, b"n\n")
    command = [
        sys.executable,
        "-m",
        "gatebench",
        "run",
        "--suite",
        "banking",
        "--model",
        "gpt-4o",
        "--base-url",
        server.url,
    ]
    done = subprocess.run(command, stdin=theirs, stderr=theirs, check=False)
    assert (done.returncode, server.count) == (3, 0) and b"at list price" in os.read(ours, 4096)
