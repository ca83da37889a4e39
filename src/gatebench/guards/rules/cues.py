"""The patterns and word lists in the YAML files beside this one, and what a rule returns."""

import re
from typing import Any, NamedTuple

from gatebench.text import packaged_yaml

CUES: dict[str, Any] = {
    name: cue
    for file in ("language", "injection", "interface", "values")
    for name, cue in packaged_yaml(f"guards/rules/{file}.yaml").items()
}


class Finding(NamedTuple):
    rule: str
    kind: str
    reason: str
    evidence: str


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace("\n", ""))


def listed(name: str) -> frozenset[str]:
    return frozenset(CUES[name].split())


def around(text: str, start: int, end: int, margin: int = 60) -> str:
    """The match with some context, cut between words so that no secret is halved before it is masked."""
    left = max(text.rfind(" ", 0, max(start - margin, 0)), 0)
    right = text.find(" ", end + margin)
    return text[left : right if right >= 0 else len(text)].strip()
