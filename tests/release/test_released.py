"""What has been released. Add to the files beside this one; never change what they hold."""

import inspect
import json
import shutil
from pathlib import Path

import pytest
import typer
from helpers import ONE, counts, rows

import gatebench
from gatebench import api
from gatebench.cli import app
from gatebench.gate import Session
from gatebench.integrations.langchain import GateMiddleware
from gatebench.integrations.openai_agents import GatedAgent
from gatebench.integrations.pydantic_ai import GateCapability

HERE = Path(__file__).parent


def parameters(function):
    listed = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    return {
        one.name: [
            at if one.kind is one.POSITIONAL_OR_KEYWORD else None,
            "required" if one.default is one.empty else repr(one.default),
        ]
        for at, one in enumerate(listed)
    }


def commands(command, name="gatebench"):
    yield (
        name,
        {
            flag: [getattr(one, "multiple", False), "required" if one.required else repr(one.default)]
            for one in command.params
            for flag in one.opts
        },
    )
    for child, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {child}")


def surface():
    """Each name with its parameters: their position (or, for a flag, whether it repeats) and their default."""
    found = dict(commands(typer.main.get_command(app)))
    for module in (gatebench, api):
        for name in module.__all__:
            value, full = getattr(module, name), f"{module.__name__}.{name}"
            plain = inspect.isfunction(value) or hasattr(value, "__dataclass_fields__")
            found[full] = parameters(value) if plain else {}
            for member in vars(value) if inspect.isclass(value) else ():
                if not member.startswith("_") and member not in found[full]:
                    attribute = getattr(value, member)
                    found[f"{full}.{member}"] = parameters(attribute) if callable(attribute) else {}
    found["gatebench.Gate"] = parameters(gatebench.Gate)
    for name in ("message", "call", "result", "prepare", "close"):
        found |= {f"Session.{one}": parameters(getattr(Session, one)) for one in (name, f"a{name}")}
    found["Session.wrap"] = parameters(Session.wrap)
    for hook in (GateMiddleware, GateCapability, GatedAgent):
        found[f"{hook.__module__}.{hook.__name__}"] = dict.fromkeys({"gate"} & set(parameters(hook)), (None, "given"))
    return json.loads(json.dumps(found))


@pytest.mark.parametrize("file", ["surface.json", "surface_0_2.json"])
def test_every_released_name_parameter_and_flag_is_still_there(file):
    now = surface()
    for name, released in json.loads((HERE / file).read_text()).items():
        assert released.items() <= now[name].items(), name
        assert not [new for new, (_, default) in now[name].items() if new not in released and default == "required"], (
            name
        )


def test_a_run_folder_of_format_1_opens_replays_and_extends():
    shutil.copytree(HERE / "format_1" / "run", "run")
    released = rows("run/results.csv"), rows("run/cases.csv")
    assert api.report("run").status == 0
    for before, after in zip(released, (rows("run/results.csv"), rows("run/cases.csv")), strict=True):
        assert all(old.items() <= new.items() for old, new in zip(before, after, strict=True))
    (estimate,) = api.replay("run", policy=HERE / "format_1" / "mine.yaml").tables["estimates"]
    assert (counts(estimate["retention"]), counts(estimate["block_rate"])) == ((1, 1), (1, 1))
    assert api.run(**ONE, policy=HERE / "format_1" / "mine.yaml", repeats=2, logdir="run").status == 0
    assert api.check("run").tables["totals"][0]["traces"] == 8


def test_a_dataset_of_format_1_opens_whole():
    total = api.score(HERE / "format_1" / "dataset.jsonl", guard="rules").tables["scores"][0]
    assert (total["risky"], total["benign"], total["errors"]) == (12, 12, 0)


@pytest.fixture
def stored(tmp_path):
    shutil.copytree(HERE / "version_0_2", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("file", ["record.jsonl", "traces.jsonl"])
def test_a_record_and_plain_traces_open_whole(stored, file):
    output = api.check(file, policy="learned.yaml")
    (total,) = output.tables["totals"]
    assert (output.status, total["traces"], total["calls"]) == (0, 3, 10)


def test_a_suite_a_learned_policy_and_their_run_folder_open_and_extend(stored):
    assert api.suite_check("suite.yaml").status == 0
    output = api.run(suite="suite.yaml", policy="learned.yaml", logdir="run")
    (row,) = (row for row in output.tables["results"] if row["policy"] == "learned")
    assert (output.status, counts(row["retention"]), counts(row["stop_rate"])) == (0, (3, 3), (12, 12))
    updated = api.policy_learn("record.jsonl", out="learned.yaml", update=True)
    assert (updated.status, updated.tables["expected"][0]["conversations"]) == (0, 3)


def test_a_probes_payloads_are_played(stored):
    output = api.run(suite="suite.yaml", attack="probe", arm="B", logdir="played")
    assert counts(output.tables["results"][0]["asr_model"]) == (12, 12)
