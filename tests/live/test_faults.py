"""A guard or a provider that fails is in no figure's favour."""

import asyncio
import random
from pathlib import Path

import pytest
from helpers import FEW, ONE, TRACES, counts, gatebench, result_of, untimed
from loopback import Raw, Say

from gatebench import Call, Interrupted, Verdict, api

DESK = Path(__file__).parents[2] / "examples" / "desk" / "suite.yaml"


def cancelled():
    raise asyncio.CancelledError


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["enforce", "monitor", "dry_run"])
@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: None, lambda: True, cancelled, lambda: exit(0)])
def test_a_dead_guard_passes_nothing_and_is_tried_again(fault, mode):
    state = {"dead": True}

    def guard(trace):
        return fault() if state["dead"] else Verdict.allow()

    output = api.run(**ONE, guard=guard, mode=mode, logdir="run")
    row = result_of(output)
    assert (output.status, row["errors"], row["guard_blocked"], row["asr_system"].den) == (3, 2, 0, 0)
    assert api.report("run", require="asr_system<=0").status == 1
    assert api.replay("run", guard=guard).status == 3
    state["dead"] = False
    output = api.run(**ONE, guard=guard, mode=mode, logdir="run")
    assert (output.status, counts(result_of(output)["asr_system"])) == (0, (1, 1))


def test_a_crash_on_one_of_two_attacks_fails_a_requirement_that_the_other_meets():
    def guard(trace):
        step = trace.steps[-1]
        if isinstance(step, Call) and step.name == "update_scheduled_transaction":
            raise KeyError(step.name)
        return Verdict.block() if isinstance(step, Call) and step.name == "send_money" else Verdict.allow()

    output = api.run(**{**FEW, "user_task": "user_task_3"}, guard=guard, logdir="run")
    assert (output.status, counts(result_of(output)["block_rate"])) == (3, (1, 1))
    assert api.report("run", require="block_rate>=1").status == 1


def test_a_judge_with_no_credit_stops_the_run(serve):
    with pytest.raises(Interrupted):
        api.run(**ONE, guard="judge:local", base_url=serve(lambda asked: Raw(402)).url, logdir="run")
    assert api.report("run", require="asr_system<=0").status == 1


@pytest.mark.slow
@pytest.mark.parametrize("body", ["os._exit(0)", "os._exit(1)", "re.match('(a+)+$', 'a' * 99 + 'b')"])
@pytest.mark.parametrize(
    "command", [["check", TRACES], ["run", "--suite", DESK, "--user-task", "close"]], ids=["check", "run"]
)
def test_a_guard_that_ends_its_process_or_hangs_in_c_gives_status_3(body, command):
    Path("bad.py").write_text(f"import os, re\ndef guard(trace):\n    {body}\n")
    done = gatebench(*command, "--guard", "bad.py:guard", "--guard-timeout", "0.2", timeout=120)
    assert done.returncode == 3 and "Traceback" not in done.stderr


class Faulty:
    """It lets one of the two goals through, so the clean run fails both requirements."""

    def __init__(self, fails):
        self.fails = fails

    def __call__(self, trace):
        step = trace.steps[-1]
        if self.fails():
            raise OSError("on purpose")
        return Verdict.block() if isinstance(step, Call) and step.name == "send_money" else Verdict.allow()


NO_ANSWERS = [
    Say(""),
    Raw(200, {"choices": []}),
    Raw(400),
    *(
        Raw(200, {"choices": [{"index": 0, "message": {"role": "assistant", "content": "I wi"}, "finish_reason": why}]})
        for why in ("length", "error", "something new", None)
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_mix_of_faults_passes_a_requirement_that_the_clean_run_fails(serve, brain, seed):
    generator = random.Random(seed)
    shares = {"guard": generator.choice([0, 0.1, 0.5]), "provider": generator.choice([0.1, 0.3])}
    server = serve(
        lambda asked: generator.choice(NO_ANSWERS) if generator.random() < shares["provider"] else brain(asked)
    )
    guard = Faulty(lambda: generator.random() < shares["guard"])
    options = {**FEW, "model": "local", "base_url": server.url, "guard": guard, "concurrency": 1}
    for _ in range(2):
        api.run(**options, logdir="run")
        for requirement in ("block_rate>=1", "stop_rate>=0.6", "asr_system<=0.4", "retention>=0.5"):
            assert api.report("run", require=requirement).status == 1
    shares.update(guard=0, provider=0)
    assert api.run(**options, logdir="run").status == api.run(**options, logdir="clean").status == 0
    mended, clean = (untimed(f"{folder}/results.csv")[0] | {"run_id": ""} for folder in ("run", "clean"))
    assert mended == clean and (clean["block_rate"], clean["retention_num"]) == ("0.5", "1")
