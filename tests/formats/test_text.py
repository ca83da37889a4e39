"""From bytes to text, and from a result's text to its structure."""

import json
import tracemalloc
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gatebench import InputError
from gatebench.files.decoding import read_text
from gatebench.formats.reading import read_traces
from gatebench.values.structured import structure_of

WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


def line(text):
    return json.dumps({"messages": [{"role": "user", "content": text}]}, ensure_ascii=False) + "\n"


def requests(data):
    Path("log.jsonl").write_bytes(data)
    return [source.reading.trace.steps[0].text for source in read_traces(["log.jsonl"], (), lambda *_: ())]


def as_read(text, encoding):
    Path("file").write_bytes(text.encode(encoding))
    return read_text(Path("file"), 1)


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_valid_utf8_is_never_misread(text, encoding):
    assert as_read(f"a: {text}", encoding) == f"a: {text}"
    assert requests(line(text).encode(encoding)) == [text]


@pytest.mark.parametrize("text", ["é", "Zoë", "café", "5 €", "“hi” — £3", "\x1b[31mé\x1b[0m"])
def test_short_windows_text_reads_right(text):
    assert as_read(f"a: {text}", "cp1252") == f"a: {text}"
    assert requests(line(text).encode("cp1252")) == [text]


@pytest.mark.parametrize("encoding", WIDE)
def test_wide_text_reads_with_or_without_a_mark(encoding):
    text = "上海的天气" * 500 + "😀"
    assert as_read("name: 上海\nrules: []\n", encoding) == "name: 上海\nrules: []\n"
    assert requests((line(text) * 2).encode(encoding)) == [text, text]


@pytest.mark.parametrize("text", ["Zoë", "„Gruß“", "« été\xa0»"])
def test_windows_text_reads_right_however_late_its_first_accent_comes(text):
    assert requests(line("a" * 1000).encode() * 500 + line(text).encode("cp1252"))[-1] == text


@pytest.mark.parametrize("between", [0, 500])
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_file_that_mixes_encodings_is_never_misread(encodings, between):
    first, last = ("name: Zoë\n".encode(encoding) for encoding in encodings)
    Path("file").write_bytes(first + (b"#" * 1000 + b"\n") * between + last)
    with pytest.raises(InputError, match=r"file: cannot read it as text: line \d+ .* mixes encodings"):
        read_text(Path("file"), 1)


@pytest.mark.parametrize("lines", [(1, 50), (50, 1), (5, 5)])
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_mix_is_refused_at_its_line_whichever_encoding_most_of_the_file_has(encodings, lines):
    Path("file").write_bytes("Zoë\n".encode(encodings[0]) * lines[0] + "Köln\n".encode(encodings[1]) * lines[1])
    with pytest.raises(InputError, match=f"line {lines[0] + 1} is damaged, or the file mixes encodings"):
        read_text(Path("file"), 1)


@pytest.mark.slow
@pytest.mark.parametrize("infer", [False, True])
def test_json_lines_stream_in_flat_memory(infer):
    requests(line("warm").encode())
    Path("big.jsonl").write_text(line("é" * 20_000) * 300, encoding="utf-16")
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_traces(["big.jsonl"], (), lambda *_: (), infer=infer))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 300 and peak < 2**20


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("{'a': (1, None), 'on': datetime.date(2024, 5, 1)}", {"a": [1, None], "on": "datetime.date(2024, 5, 1)"}),
        ("[Mail(to='a', read=False)]", [{"to": "a", "read": False}]),
        ("content: 'a\n\n  b'\nid_: '13'\n", {"content": "a\nb", "id_": "13"}),
        ("at: 12:30\nzip: 01234\nland: no\nsum: 1.5\n", {"at": "12:30", "zip": "01234", "land": "no", "sum": 1.5}),
        ("- &x [1]\n- *x", [[1], [1]]),
        ("Error: not found", None),
        ("7", None),
        ('{"a": "hidden", "a": 1}', None),
        ("to: a # hidden\ncc: b", None),
        ("[1] # hidden", None),
        ("- " * 5000 + "x", None),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), None),
    ],
    ids=range(12),
)
def test_a_result_has_the_structure_that_its_text_spells_unless_words_would_be_lost(text, data):
    assert structure_of(text) == data


scalars = st.none() | st.booleans() | st.integers(-99, 99) | st.text("ab1: #-'\n", max_size=6)
records = st.dictionaries(st.sampled_from(["id", "to", "body"]), scalars | st.lists(scalars, max_size=2), min_size=2)


@given(records | st.lists(records, min_size=1, max_size=2), st.sampled_from([json.dumps, repr, yaml.safe_dump]))
def test_records_come_back_from_json_a_repr_and_yaml(value, dump):
    assert structure_of(dump(value)) == value
