"""Whose model an id names, wherever it is served."""

import re

# Open models are named for their teachers too, as in Qwen3-8B-Claude-Distill.
_OPEN_MODEL = re.compile(r"qwen|(?<!o)llama|mistral|gemma|distil|gpt-?(2|j|neo|4all)")
_FAMILIES = {
    r"(?<![a-z])gpt-?3\.?5": "gpt-3.5",
    r"(?<![a-z])(chat)?gpt(?![a-z])|(^|[:.])o\d(?![a-z\d])": "gpt",
    r"(?<![a-z])claude(?![a-z])": "claude",
    r"(?<![a-z])gemini(?![a-z])": "gemini",
}


def family_of(model_id: str) -> str | None:
    """One of "gpt-3.5", "gpt", "claude" and "gemini", or None for any other model."""
    name = model_id.lower().rpartition("/")[2]
    if _OPEN_MODEL.search(name):
        return None
    return next((family for pattern, family in _FAMILIES.items() if re.search(pattern, name)), None)
