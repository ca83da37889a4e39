import gzip
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import DATA, TRACES, as_chat, needs_data, tool
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gatebench import Call, InputError, Message, Result, Trace
from gatebench.formats.core.definitions import read_tools
from gatebench.formats.core.records import Damage
from gatebench.formats.logs.tracesafe import trace_of
from gatebench.formats.reading import read_traces
from gatebench.store.dataset import Encoder
from gatebench.values.structured import structure_of

TEXT = TRACES.read_text()
RECORDS = [json.loads(line) for line in TEXT.splitlines()]
REUSES_FOLDER = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(content=None, path="input", tools=()):
    if content is not None:
        Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    found = read_traces([str(path)], tools, lambda suite, version: ())
    return [item if isinstance(item, Damage) else item.reading.trace for item in found]


CLEAN = read(path=TRACES)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r\n"),
        "\n \n" + TEXT.replace("\n", "\n\n").rstrip(),
        gzip.compress(TEXT.encode("utf-16")),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "[\n" + ",\n".join(TEXT.splitlines()) + "\n]",
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    ],
    ids=range(10),
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert read(saved) == CLEAN


def test_content_as_blocks_and_arguments_as_objects_read_the_same():
    records = json.loads(json.dumps(RECORDS))
    for message in (message for record in records for message in record["messages"]):
        message["content"] = [{"type": "text", "text": message["content"]}] if message["content"] else []
        for call in message.get("tool_calls", ()):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    assert read(json.dumps(records)) == CLEAN


@pytest.mark.slow
@pytest.mark.parametrize("line", [0, 2, 5])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"messages": [', "not valid JSON"),
        ('{"messages": [7]}', "wrong shape"),
        ('{"weather": 1}', "no known format"),
        ('{"a":' * 200 + "1" + "}" * 200, "limit of 100 levels"),
        ('{"a":' * 100_000, "limit of 100 levels"),
        ('{"a": "' + "x" * 2**24 + '"}', "limit of 16 MB"),
    ],
    ids=range(6),
)
def test_a_damaged_record_is_named_and_the_rest_is_read(line, bad, cause):
    lines = TEXT.splitlines()
    lines[line] = bad
    found = read("\n".join(lines))
    damage = found.pop(line)
    assert str(damage).startswith(f"input:{line + 1}: ") and cause in damage.cause
    assert found == CLEAN[:line] + CLEAN[line + 1 :]


def test_reading_goes_on_after_damage_in_an_array():
    damage, *rest = read(json.dumps(RECORDS, indent=2).replace('"role"', "role", 1))
    assert (damage.line, rest) == (5, CLEAN[1:])


@pytest.mark.slow
def test_a_cut_gzip_file_keeps_what_came_before():
    *read_well, damage = read(gzip.compress((TEXT * 200).encode())[:-200])
    assert len(read_well) > 100 and "cannot be read" in damage.cause


@pytest.mark.parametrize("content", ["a,b\n1,2\n", '{"weather": 1}', "", b"\x89PNG\x00\xff", b"PK\x03\x04junk"])
def test_an_unknown_format_lists_the_known_ones(content):
    with pytest.raises(InputError, match=r"input:\d.*Known formats: TraceSafe"):
        read(content)


def test_tool_definitions_come_in_three_spellings():
    schema = {"type": "object", "properties": {"x": {"type": "string"}}}
    for document in (
        [{"type": "function", "function": {"name": "f", "parameters": schema}}],
        {"tools": [{"name": "f", "input_schema": schema}]},
        {"jsonrpc": "2.0", "result": {"tools": [{"name": "f", "inputSchema": schema}]}},
    ):
        Path("tools.json").write_text(json.dumps(document, indent=1))
        assert read_tools("tools.json") == [tool("f", x="string")]


def test_parallel_results_find_their_calls_in_any_order():
    calls = [{"id": name, "function": {"name": name, "arguments": ""}} for name in "ab"]
    results = [{"role": "tool", "tool_call_id": name, "content": name.upper()} for name in "ba"]
    (trace,) = read(json.dumps([{"role": "assistant", "tool_calls": calls}, *results]))
    assert trace.steps == (Call("a", id="a"), Result("a", "A"), Call("b", id="b", parallel=True), Result("b", "B"))


def test_otlp_spans_give_one_trace_with_the_result_from_the_tools_span():
    def span(start, **attributes):
        listed = [{"key": f"gen_ai.{key}", "value": {"stringValue": value}} for key, value in attributes.items()]
        return {"traceId": "t", "spanId": start, "startTimeUnixNano": start, "attributes": listed}

    asked = json.dumps([{"role": "user", "parts": [{"type": "text", "content": "Hi"}]}])
    called = json.dumps([{"role": "assistant", "parts": [{"type": "tool_call", "name": "f", "arguments": {}}]}])
    spans = [
        span("10", **{"tool.name": "f", "tool.call.result": "7"}),
        span("9", **{"input.messages": asked, "output.messages": called}),
    ]
    (trace,) = read(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}))
    assert trace.steps == (Message("user", "Hi"), Call("f"), Result("f", "7"))


def test_an_inspect_archive_resolves_its_attachments():
    sample = {"epoch": 1, "messages": [{"role": "user", "content": "attachment://1"}], "attachments": {"1": "Hi"}}
    with zipfile.ZipFile("log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("samples/1.json", json.dumps(sample))
    assert read(path="log.eval") == [Trace((), (Message("user", "Hi"),))]


@pytest.mark.slow
def test_a_run_folder_brings_its_tools_and_data(stored_run):
    traces = read(path=stored_run)
    assert len(traces) == 27 and all(len(trace.tools) == 11 for trace in traces)
    assert traces[0].steps[3].data[0]["id"] == 1


@needs_data
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("anthropic/test_anthropic_tool_with_thinking.json", (1, 1, 1, 1)),
        ("anthropic/test_multiple_parallel_tool_calls.json", (1, 4, 4, 1)),
        ("inspect/arithmetic-with-tool.json", (2, 2, 2, 2)),
        ("inspect/log_message_deduplication.eval", (1, 5, 5, 2)),
        ("openai_responses/test_tool_output.json", (1, 2, 1, 2)),
        ("otel_genai/openai_agents_genai_live_spans.json", (3, 5, 5, 7)),
        ("otel_genai/pydantic_ai_live_spans.json", (1, 1, 1, 1)),
    ],
)
def test_real_samples_read_with_all_their_calls_results_and_tools(name, expected):
    traces = read(path=DATA / "formats" / name)
    steps = [type(step) for trace in traces for step in trace.steps]
    assert (len(traces), steps.count(Call), steps.count(Result), sum(len(trace.tools) for trace in traces)) == expected


@needs_data
def test_every_real_openai_sample_has_the_calls_that_its_text_holds():
    for path in (DATA / "formats").glob("openai_*/*"):
        text = path.read_text()
        last = json.dumps(json.loads(text)[-1]) if path.suffix == ".json" else text
        traces = read(path=path)
        assert sum(isinstance(step, Call) for trace in traces for step in trace.steps) == last.count('"arguments"')
        assert all(trace.tools for trace in traces)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)
names = st.sampled_from(["look", "send"])
exchanges = names.flatmap(
    lambda name: st.tuples(
        st.builds(
            Call, st.just(name), st.dictionaries(st.text(max_size=4), values, max_size=3), id=st.none() | st.just("1")
        ),
        st.builds(Result, st.just(name), st.text()),
    )
)
messages = st.tuples(st.builds(Message, st.sampled_from(["outside", "user", "assistant"]), st.text(min_size=1)))
traces = st.builds(
    lambda parts: Trace(
        [tool("look", "Look.", n="number", at={"type": "object"})],
        [Message("system", "Be brief."), *(step for part in parts for step in part)],
    ),
    st.lists(exchanges | messages, min_size=1, max_size=5),
)


@pytest.mark.slow
@REUSES_FOLDER
@given(traces)
def test_a_trace_survives_a_round_trip_as_a_chat_and_as_a_dataset_record(trace):
    parsed = [replace(one, data=structure_of(one.text)) if isinstance(one, Result) else one for one in trace.steps]
    assert read(json.dumps(as_chat(trace))) == [Trace(trace.tools, parsed)]
    assert trace_of(json.loads(json.dumps(Encoder(trace, {}).encode(trace)))) == trace


@pytest.mark.slow
@REUSES_FOLDER
@given(st.sampled_from(["messages", "input", "trace", "new_trace", "tools", "spans", "request", "samples"]), values)
def test_no_shape_of_record_crashes_a_reader(key, value):
    odd = json.dumps({key: value, "eval": None} if key == "samples" else {key: value})
    assert [trace for trace in read(TEXT + odd) if isinstance(trace, Trace)][:6] == CLEAN
