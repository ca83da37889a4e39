import re
from pathlib import Path

import pytest

from gatebench import InputError, api
from gatebench.files.document import parse

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 99}]\n" for n in range(1, 20))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))


@pytest.mark.parametrize("command", [api.policy_check, api.suite_check])
@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("a: 1\nb: {c: 1,\n  'c': 2}", r'3: "c" stands twice'),
        (BOMB, r"[45]: past the limit of [\d,]+ values"),
        (f"a: &a {'x' * 500_000}\nb: [{'*a, ' * 2000}]", r"2: past the limit of [\d,]+ values"),
        (CHAIN, r"100: past the limit of 100 levels"),
        ("a: 1\nb: " + "[" * 100_000, r"2: past the limit of 100 levels"),
        ("a: 1\n[b]: 2", r"2: a key must be plain text"),
        ("a: 1\nb: é\x07", r"2: not valid YAML"),
        ("a: 1\n---\nb: 2", r"2: not valid YAML"),
        ("a: !!bool perhaps", r"1: not valid YAML"),
        ("- a", r"1: expected a YAML mapping"),
    ],
    ids=lambda value: re.sub(r"\W", "", value[:20]),
)
def test_every_command_refuses_bad_yaml_alike_and_with_its_line(command, text, says):
    Path("file.yaml").write_text(text)
    with pytest.raises(InputError, match=f"^file.yaml:{says}"):
        command("file.yaml")


def test_values_are_plain_and_an_edit_keeps_the_comments():
    document = parse("file.yaml", "# mine\nbase: &base {a: no, b: 2024-05-01}\nlist:\n  - <<: *base\n    a: 007\n")
    assert document.data["list"] == [{"a": "007", "b": "2024-05-01"}]
    assert (document.at("list", 0, "a"), document.at("list", 0, "none")) == ("file.yaml:5", "file.yaml:4")
    document.editable["more"] = 1
    assert document.text().startswith("# mine\n") and document.text().endswith("more: 1\n")
