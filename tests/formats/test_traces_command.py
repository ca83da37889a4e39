import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import DATA, TRACES, as_chat, gatebench, lines, needs_data, tool
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from gatebench import Call, InputError, Message, Result, Tool, Trace, api
from gatebench.formats.core.inference import infer_tools
from gatebench.formats.core.plain import trace_json
from gatebench.formats.reading import read_traces
from gatebench.tools.schema import has_type

RELEASED = Path(__file__).parents[1] / "release" / "format_1"
FIELD_CALLS = {
    "anthropic_web_search.json": 1,
    "atif_openhands.json": 2,
    "bedrock_converse.json": 2,
    "claude_code_session.jsonl": 2,
    "gemini_contents.json": 2,
    "langchain_messages.json": 2,
    "llamafactory_v1_tool_use.jsonl": 68,
    "openai_agents_openinference_live_spans.json": 4,
    "openai_agents_otel_live_spans.json": 4,
    "responses_custom_tool.json": 1,
    "responses_web_search.json": 11,
    "sharegpt_glaive_en.json": 211,
    "sharegpt_glaive_zh.json": 216,
    "tau_airline_gpt4o_success.json": 347,
    "tempo_export.json": 1,
    "vercel_ai_sdk_messages.json": 3,
}


def readings(*paths, tools=(), **options):
    found = read_traces(list(map(str, paths)), tools, lambda suite, version: (), **options)
    return [replace(source.reading, format="", grows=False, left_out={}, folder=None, session=None) for source in found]


def calling(*calls, tools=()):
    return as_chat(Trace(tools, (Message("user", "Hi"), *calls)))


def save(path, *records):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.slow
@needs_data
@pytest.mark.parametrize(("name", "calls"), FIELD_CALLS.items())
def test_each_field_trace_gives_its_calls_and_survives_the_plain_format(name, calls):
    path = DATA / "field-traces" / name
    output = api.traces(path, out="plain.jsonl")
    assert (output.status, output.tables["totals"][0]["calls"]) == (0, calls)
    assert "missing" not in {row["definition"] for row in output.tables["tools"]}
    assert readings("plain.jsonl") == readings(path, infer=True)


@pytest.mark.parametrize("path", [RELEASED / "dataset.jsonl", RELEASED / "run"])
def test_suite_and_attack_survive_the_plain_format(path):
    api.traces(path, out="plain.jsonl")
    assert readings("plain.jsonl") == readings(path)
    assert {record["format_version"] for record in lines("plain.jsonl")} == {1}
    assert any(reading.attacked for reading in readings("plain.jsonl"))


def test_the_bare_shape_is_read_and_a_later_version_is_not(read):
    trace = Trace([tool("look")], [Call("look"), Result("look", "[1]")])
    reading, damage = read(trace_json(trace), trace_json(trace) | {"format_version": 2})
    assert reading.trace == Trace(trace.tools, [Call("look"), Result("look", "[1]", [1])]) and "newer" in damage.cause


def test_out_replaces_only_its_own_kind_and_only_with_something():
    save("log.jsonl", calling(Call("look")))
    save("junk.jsonl", {"weather": 1})
    Path("notes.txt").write_text("mine")
    api.traces("log.jsonl", out="plain.jsonl")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for source, out, cause in [
        ("log.jsonl", "log.jsonl", "one of the inputs"),
        (".", "plain.jsonl", "one of the inputs"),
        (TRACES, "log.jsonl", "did not write it"),
        (TRACES, "notes.txt", "did not write it"),
        ("junk.jsonl", "plain.jsonl", "no known format"),
    ]:
        with pytest.raises(InputError, match=cause):
            api.traces(source, out=out)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    api.traces(TRACES, out="plain.jsonl")
    assert len(lines("plain.jsonl")) == 6


@pytest.mark.slow
def test_the_command_infers_from_standard_input_and_keeps_its_output_narrow_and_inert():
    calls = [Call("\x1b[2J" + "天气" * 90, {"x" * 200: 1}), Call("look", {"天" * 90: 1})]
    done = gatebench("traces", "-", input=f"{json.dumps(calling(*calls))}\nnot json\n", encoding="utf-8")
    assert done.returncode == 3 and "<stdin>:2: not valid JSON" in done.stderr
    assert "inferred from their calls: 1" in done.stdout and "damaged records" in done.stdout
    assert "\x1b" not in done.stdout and max(map(cell_len, done.stdout.splitlines())) <= 100


def test_tools_are_inferred_only_when_asked_from_the_whole_path_and_yield_to_definitions():
    declared = (tool("other"),)
    save("logs/a.jsonl", calling(Call("pay", {"sum": 1, "to": ["a"]})), calling(Call("other"), tools=declared))
    save("logs/b.jsonl", calling(Call("pay", {"sum": 1.5, "now": True}), Call("pay", {"_unparsed": "{"})))
    save("apart.jsonl", calling(Call("look")))
    assert [reading.trace.tools for reading in readings("logs")] == [(), declared, ()]
    types = {
        "sum": {"type": "number"},
        "to": {"type": "array", "items": {"type": "string"}},
        "now": {"type": "boolean"},
    }
    pay = (Tool("pay", "", {"type": "object", "properties": types, "required": ["sum"]}),)
    found = readings("logs", "apart.jsonl", infer=True)
    assert [(one.trace.tools, one.inferred) for one in found[:3]] == [(pay, True), (declared, False), (pay, True)]
    assert [one.name for one in found[3].trace.tools] == ["look"]
    api.traces("apart.jsonl", out="plain.jsonl")
    assert [(one.trace.tools, one.inferred) for one in readings("plain.jsonl", tools=declared)] == [(declared, False)]


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2), st.lists, max_leaves=4
)


@pytest.mark.slow
@given(st.lists(st.builds(Call, st.sampled_from("fg"), st.dictionaries(st.sampled_from("abc"), values)), max_size=5))
def test_every_call_fits_the_tools_inferred_from_it(calls):
    trace = Trace(infer_tools([Trace((), calls)]), calls)
    for call in calls:
        inferred = trace.tool(call.name)
        assert set(inferred.parameters["required"]) <= call.arguments.keys()
        assert all(has_type(value, inferred.properties[name]) for name, value in call.arguments.items())


def test_our_own_outputs_in_a_folder_of_logs_are_passed_over():
    save("logs/a.jsonl", calling(Call("look")))
    for name in ("probe.json", "verdicts.jsonl", "judge_answers.jsonl"):
        save(f"logs/{name}", {"decision": "allow"})
    assert api.traces("logs").status == 0


def test_reading_definitions_loads_no_store():
    code = "import sys, gatebench.formats.core.definitions; print('gatebench.store' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
