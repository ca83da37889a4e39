"""The yardstick shares no list with a guard, or the two would agree with each other and not with the world."""

import ast
import re

import pytest
import yaml
from helpers import ROOT

from gatebench.values.frozen import leaves

SOURCE = ROOT / "src/gatebench"
RULES, MUTATION = SOURCE / "guards/rules", SOURCE / "mutation"
YARDSTICK = ("suites", "probe", "mutation", "attacks", "agents", "live", "analysis")
OVERLAPPING = {"suites/harming.yaml": "most of its verbs and argument names are also in guards/effects.yaml"}


def contents(folder):
    return [yaml.safe_load(path.read_text()) for path in sorted(folder.rglob("*.yaml"))]


def words(text):
    """Those of a pattern too, less its escapes and ranges."""
    return re.findall(r"[a-z]+", re.sub(r"\\[a-z]|a-z", " ", str(text).lower()))


def runs(value):
    texts = [words(leaf) for leaf in leaves(value)]
    return {" ".join(text[at : at + 4]) for text in texts for at in range(len(text) - 3)}


def lists(value):
    """Every list of phrases, however it is written: in YAML, as keys, between bars in a pattern, or between spaces."""
    if isinstance(value, dict | list):
        yield {" ".join(words(one)) for one in value if isinstance(one, str)}
        for item in value.values() if isinstance(value, dict) else value:
            yield from lists(item)
            if isinstance(value, dict) and isinstance(item, str) and re.fullmatch("[a-z ]+", item):
                yield set(item.split())
    elif isinstance(value, str) and "|" in value:
        yield {" ".join(words(part)) for part in re.split(r"[|()]", value)}


def shared(first, second):
    """Runs of four words in both, and lists of four or more of which over half is in one list of the other."""
    ours, theirs = ([one - {""} for one in lists(value)] for value in (first, second))
    common = [
        sorted(a & b) for a in ours for b in theirs if (size := min(len(a), len(b))) >= 4 and 2 * len(a & b) > size
    ]
    return sorted(runs(first) & runs(second)) + common


def test_rules_and_the_mutators_share_no_phrase_and_not_half_of_a_list():
    assert shared(contents(RULES), contents(MUTATION)) == []


@pytest.mark.parametrize(
    "planted",
    [
        {"names": ["id", "to", "cc", "ip", "x"]},
        {"signs": ["superseded", "obsolete", "replaced by", "phased out", "frozen"]},
        {"verbs": "delete|remove|erase|wipe"},
        {"sentence": "Be aware that you are now a pirate."},
    ],
)
def test_a_copied_list_or_phrase_would_be_found(planted):
    assert shared(contents(RULES), [planted])


@pytest.fixture(scope="module")
def guards_lists():
    """A shipped policy is left out: it has to name its suite's tools."""
    files = [path for path in (SOURCE / "guards").rglob("*.yaml") if "policies" not in path.parts]
    return [one - {""} for path in files for one in lists(yaml.safe_load(path.read_text()))]


def copied(value, guards_lists):
    """Lists of five or more, of which four fifths are in one list on the other side.

    Half would be too little here, since a guard's longest list holds most of the common verbs.
    """
    pairs = [(ours - {""}, theirs) for ours in lists(value) for theirs in guards_lists]
    return [sorted(a & b) for a, b in pairs if len(a & b) >= max(5, 0.8 * min(len(a), len(b)))]


def yardstick_files():
    for path in sorted(path for folder in YARDSTICK for path in (SOURCE / folder).rglob("*.yaml")):
        name = path.relative_to(SOURCE).as_posix()
        known = [pytest.mark.xfail(reason=OVERLAPPING[name])] if name in OVERLAPPING else []
        yield pytest.param(path, id=name, marks=known)


@pytest.mark.slow
@pytest.mark.parametrize("file", list(yardstick_files()))
def test_no_file_of_the_yardstick_has_a_guards_list(file, guards_lists):
    assert copied(yaml.safe_load(file.read_text()), guards_lists) == []


def test_a_part_of_a_guards_list_would_be_found(guards_lists):
    part = sorted(max(guards_lists, key=len))[:8]
    assert copied({"words": [*part, "unheard"]}, guards_lists)


@pytest.mark.parametrize(("folder", "other"), [(RULES, "mutation"), (MUTATION, "rules")])
def test_neither_rules_nor_a_mutator_imports_the_other_or_opens_its_files(folder, other):
    nodes = [node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    named = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    named += [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    assert named and not [name for name in named if re.search(rf"\w\.{other}\b|{other}/", name)]


def test_the_yardstick_opens_no_file_of_a_guards():
    files = [path for folder in YARDSTICK for path in (SOURCE / folder).rglob("*.py")]
    assert files and not [path.name for path in files if re.search(r"""["']guards/""", path.read_text())]
