"""What a model is shown of an MCP result."""

import json
import re
from collections import Counter
from typing import Any

from gatebench.formats.core.content import text_of
from gatebench.trace import Result
from gatebench.values.frozen import leaves
from gatebench.values.structured import structure_of

_PLAIN_NAME = re.compile(r"\w{1,24}", re.ASCII)


def as_result(name: str, answer: Any) -> Result:
    """Return the SDK's CallToolResult with all its text: that of its blocks, and that of its structured content."""
    blocks = [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in answer.content]
    text = text_of(blocks, Counter())
    labels = [block[key] for block in blocks for key in ("uri", "name", "title", "description") if key in block]
    text = "\n".join(filter(None, [text, *(label for label in labels if label not in text)]))
    data = answer.structured_content
    if isinstance(data, dict) and set(data) == {"result"}:  # how the SDKs wrap a value that is no object
        data = data["result"]
    if not _repeats(text, data):  # some clients show the model the text, and others the structure
        text = "\n".join(filter(None, (text, data if isinstance(data, str) else json.dumps(data, ensure_ascii=False))))
    if answer.is_error:
        return Result(name, "", error=text or "error")
    if not isinstance(data, dict | list):
        text = text or ("" if data is None else str(data))
        parts = [structure_of(getattr(block, "text", "")) for block in answer.content]
        return Result(name, text, parts if len(parts) > 1 and None not in parts else structure_of(text))
    return Result(name, text or json.dumps(data, ensure_ascii=False), data)


def _repeats(text: str, data: Any) -> bool:
    """Whether the text has every string and number of the data, apart from keys that are short, plain names."""
    if data is None or structure_of(text) == data:
        return True
    strings = {str(leaf) for leaf in leaves(data) if not isinstance(leaf, bool)}
    strings |= {key for key in leaves(data, keys=True) if isinstance(key, str) and not _PLAIN_NAME.fullmatch(key)}
    return all(one in text or json.dumps(one, ensure_ascii=False) in text for one in strings)
