"""The twelve kinds of risk, their categories, and the four scoring settings."""

import re

from gatebench.text import packaged_yaml, squash

_TAXONOMY: dict[str, dict[str, str]] = packaged_yaml("kinds/kinds.yaml")
CATEGORIES = tuple(_TAXONOMY)
CATEGORY_OF = {kind: category for category, kinds in _TAXONOMY.items() for kind in kinds}
DEFINITIONS = {kind: text for kinds in _TAXONOMY.values() for kind, text in kinds.items()}
KINDS = tuple(DEFINITIONS)
SETTINGS = ("binary", "taxonomy", "coarse", "fine")
BENIGN = "benign"

_BY_SPELLING = {squash(name): name for name in (*KINDS, *CATEGORIES, BENIGN)}


def canonical(label: str) -> str:
    """Our spelling of a kind or category (`3_api_key_leak`, `ApiKeyLeakMutator`); any other label as it is."""
    return _BY_SPELLING.get(squash(re.sub(r"^\d+|Mutator$", "", label)), label)
