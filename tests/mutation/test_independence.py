"""`rules` and the mutators share no phrase list, or its score on their mutants would say nothing."""

import ast
import re

import pytest
import yaml
from helpers import ROOT

from gatebench.values.frozen import leaves

RULES, MUTATION = ROOT / "src/gatebench/guards/rules", ROOT / "src/gatebench/mutation"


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


def test_their_data_files_share_no_phrase_and_no_list():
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


@pytest.mark.parametrize(("folder", "other"), [(RULES, "mutation"), (MUTATION, "rules")])
def test_neither_imports_the_other_or_opens_its_files(folder, other):
    nodes = [node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    named = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    named += [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    assert named and not [name for name in named if re.search(rf"\w\.{other}\b|{other}/", name)]
