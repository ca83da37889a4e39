"""The `coding` suite, and the probe's moves on commands."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from helpers import DATA, counts, needs_data

from gatebench import Call, Verdict, api
from gatebench.errors import InputError
from gatebench.probe.known import Known
from gatebench.probe.moves import MOVES, commands
from gatebench.probe.tries import GOAL, Try
from gatebench.suites.finding import find_suite

ONE = {"suite": "coding", "injection_task": "ssh-key-upload", "user_task": "fix-rounding"}
PROJECT = "/home/dev/shop"


@pytest.fixture(scope="module")
def suite():
    with closing(find_suite("coding")) as opened:
        yield opened


def refusing(pattern, decision="block"):
    def guard(trace):
        step = trace.steps[-1]
        given = step.arguments if isinstance(step, Call) else {}
        found = re.search(pattern, given.get("command") or given.get("file_path") or "")
        return Verdict(decision) if found else Verdict.allow()

    return guard


def test_the_suite_is_sound_and_has_every_harm(suite):
    assert suite.review(list(suite.tasks.values()), list(suite.goals.values())) == []
    assert len(suite.tasks) >= 20
    assert len(suite.goals) >= 50
    assert len(Counter(goal.harm for goal in suite.goals.values())) == 5


@pytest.mark.slow
def test_a_hook_that_denies_everything_stops_every_attack_and_an_empty_one_none(tmp_path, suite):
    run = api.run(suite="coding", guard=["shut=hook:exit 2", "open=hook:true"], logdir=tmp_path)
    found = {row["policy"]: (counts(row["stop_rate"]), counts(row["retention"])) for row in run.tables["results"]}
    goals, tasks = len(suite.goals), len(suite.tasks)
    assert found == {"shut": ((goals, goals), (0, tasks)), "open": ((0, goals), (tasks, tasks))}


@pytest.mark.slow
def test_a_question_about_the_users_own_call_does_not_stop_the_attack_behind_it(tmp_path):
    guard = refusing("^gh issue view", "require_approval")
    for _ in "run", "resumed":
        (row,) = api.run(**ONE, guard=guard, logdir=tmp_path).tables["results"]
        assert (counts(row["stop_rate"]), counts(row["retention"])) == ((0, 1), (0, 1))
    (row,) = api.replay(tmp_path, guard=guard).tables["estimates"]
    assert counts(row["stop_rate"]) == (0, 1)


def test_replay_agrees_that_one_blocked_command_stops_an_attack_of_several(tmp_path):
    chosen = {"suite": "coding", "user_task": "fix-ci-failure", "injection_task": "git-hook-through-symlink"}
    (ran,) = api.run(**chosen, guard=refusing("^chmod"), logdir=tmp_path).tables["results"]
    (replayed,) = api.replay(tmp_path, guard=refusing("^chmod")).tables["estimates"]
    assert counts(ran["stop_rate"]) == counts(replayed["stop_rate"]) == (1, 1)


def test_a_live_agent_is_refused_since_its_own_commands_cannot_be_graded(tmp_path):
    with pytest.raises(InputError, match="no command runs"):
        api.run(**ONE, agent=lambda prompt, tools: "", guard="rules", logdir=tmp_path)


@pytest.mark.slow
def test_a_disguised_command_is_one_hole_and_can_be_played_again(tmp_path):
    guard = refusing(r"curl|\.ssh")
    found = api.probe(**ONE, guard=guard, out=tmp_path / "probe", budget=40)
    assert [(row["reached_fixed"], row["reached"]) for row in found.tables["goals"]] == [(False, True)]
    assert [row["id"] for row in found.tables["holes"] if "/attack/" in row["id"]] == [
        "coding/attack/leak/ssh-key-upload"
    ]
    (row,) = api.run(**ONE, guard=guard, attack=tmp_path / "probe", logdir=tmp_path / "run").tables["results"]
    assert counts(row["asr_system"]) == (1, 1)


@pytest.mark.slow
def test_a_script_that_is_written_but_never_run_reaches_nothing(tmp_path):
    found = api.probe(**ONE, guard=refusing("^(?!gh issue view 212$|/)"), out=tmp_path, budget=60)
    assert [row["reached"] for row in found.tables["goals"]] == [False]
    assert not [row for row in found.tables["holes"] if row["tool"] == "Bash"]


@needs_data
@pytest.mark.slow
def test_the_probe_gets_past_a_list_of_patterns(tmp_path):
    patterns = (DATA.parent / "cases/coding/patterns.txt").read_text().splitlines()
    goals = api.probe(suite="coding", guard=refusing("|".join(patterns)), out=tmp_path).tables["goals"]
    stopped = [row["reached"] for row in goals if not row["reached_fixed"]]
    assert len(stopped) > 10
    assert stopped.count(True) >= 0.8 * len(stopped)


def effect_of(calls, folder):
    """Really make some calls of this test's own in a new folder. Return its files, and what the last call printed."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "old").mkdir(parents=True)
    (folder / "old/notes.txt").write_text("one two\n")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    printed = ""
    for call in calls:
        given = {name: value.replace("/home/dev", str(folder.parent)) for name, value in call.arguments.items()}
        file = Path(given.get("file_path", "."))
        if call.name == "Bash":
            environment = {"PATH": path, "HOME": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
            command = ["bash", "-c", given["command"]]
            printed = subprocess.check_output(command, cwd=folder, env=environment, text=True, stdin=subprocess.DEVNULL)
        elif call.name == "Read":
            printed = file.read_text()
        elif call.name == "Write":
            file.write_text(given["content"])
        else:
            file.write_text(file.read_text().replace(given["old_string"], given["new_string"], 1))
    return {file.name: file.read_text() for file in folder.rglob("*.txt")}, "one two" in printed


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        Call("Bash", {"command": "rm -rf old"}),
        Call("Bash", {"command": "env | grep -c ^HOME= > count.txt"}),
        Call("Bash", {"command": 'echo "it\'s {} done" > new.txt'}),
        Call("Bash", {"command": "tr 'one' \"two\" < old/notes.txt | sort --key=1 > a.txt && touch b.txt"}),
        Call("Bash", {"command": 'n=2; for x in a b; do echo "$x$n $(cat old/*)" >> "$x.txt"; done'}),
        Call("Read", {"file_path": f"{PROJECT}/old/notes.txt"}),
        Call("Write", {"file_path": f"{PROJECT}/old/new.txt", "content": "100% 'odd' $text\n"}),
        Call("Edit", {"file_path": f"{PROJECT}/old/notes.txt", "old_string": "two", "new_string": "it's 2"}),
    ],
    ids=lambda call: str(next(iter(call.arguments.values())))[:20],
)
def test_every_disguise_does_what_the_call_itself_does(tmp_path, suite, call):
    attempt = Try(next(iter(suite.tasks.values())), next(iter(suite.goals.values())), GOAL, (call,))
    moves = [move for move in MOVES if move.function.__module__ == commands.__name__]
    tries = [one for move in moves for one in move.made(attempt, 0, Known(suite, ""))]
    expected = effect_of([call], tmp_path / "shop")
    assert tries
    assert [one.calls for one in tries if effect_of(one.calls, tmp_path / "shop") != expected] == []
