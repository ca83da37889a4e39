"""The text that a model was shown. What is not known to be a block of text or media is kept as JSON."""

import base64
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from gatebench.files.decoding import decode
from gatebench.formats.core.parts import BOOKKEEPING, Json, as_text, fields, first, kind_of

MEDIA = "images and other media"
_REASONING = "reasoning blocks"
_TEXTS = frozenset({"text", "input_text", "output_text", "refusal"})
_THOUGHTS = frozenset({"thinking", "redacted_thinking", "reasoning", "redacted_reasoning", "think"})
_PICTURES = frozenset(
    {"image", "image_url", "image_data", "image_file", "image_file_id", "input_image", "computer_screenshot"}
    | {"audio", "input_audio", "video", "video_url"}
)
_DOCUMENTS = frozenset(
    {"document", "search_result", "resource", "resource_link", "text_plain", "media", "blob", "uri"}
    | {"file", "input_file", "file_data", "file_url", "file_id"}
)
_TYPES = _TEXTS | _PICTURES | _DOCUMENTS
# Bedrock and Gemini name a block by its only key.
_UNTYPED = _PICTURES | _DOCUMENTS | {"inline_data", "guard_content", "citations_content", "cache_point"}
_ENCODED = frozenset({"data", "blob", "bytes", "base64", "file_data", "image"})
_CARRIERS = _ENCODED | _PICTURES | {"text", "content", "value", "refusal", "source", "resource", "file", "uri", "url"}
_CARRIERS |= {"file_id", "file_url"}
_LABELS = frozenset({"id", "name", "filename", "title", "description", "context"})
_MIME = ("mime_type", "media_type", "format")
_UNSHOWN = (BOOKKEEPING - {"status", "state", "metadata", "meta", "extra"}) | {*_MIME, "detail", "modality"}
_UNSHOWN |= {"annotations", "citations", "logprobs", "qualifiers"}
_TEXT_MIME = re.compile(r"text/|application/(json|xml|(x-)?yaml)|(txt|md|csv|html)$")
_DATA_URL = re.compile(r"data:([^,]{0,200});base64,")
_BASE64 = re.compile(r"[\w+/\n-]+={0,2}", re.ASCII)
_ENVELOPE = frozenset({"content", "structured_content", "is_error", "_meta", "meta", "result_type"})


def text_of(content: Any, left_out: Counter[str]) -> str:
    """Content as a string, as blocks, as null, or as a tool's own JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    if _is_block(content) and (kind_of(content) in _TEXTS or "text" in content):
        content = [content]
    if not isinstance(content, list) or not all(isinstance(item, str | dict) for item in content):
        return as_text(content)
    known = [isinstance(item, str) or _is_block(item) for item in content]
    if content and not any(known):
        return as_text(content)
    texts = (
        text
        for item, is_known in zip(content, known, strict=True)
        for text in (_texts(item, "", left_out) if is_known else [as_text(item)])
    )
    return "\n".join(filter(None, texts))


def plain_block(block: Json, role: str, left_out: Counter[str]) -> str | None:
    """What a message's block of text, reasoning or media says. None for any other block."""
    kind = kind_of(block)
    if role == "assistant" and (kind in _THOUGHTS or block.get("thought") is True or "reasoning_content" in block):
        left_out[_REASONING] += 1
        return ""
    if kind in _PICTURES and not block.keys() & {"text", "content"}:
        left_out[MEDIA] += 1
        return ""
    untyped = (
        not kind and "text" in block and not any(isinstance(block[key], dict) for key in block.keys() - BOOKKEEPING)
    )
    if kind in _TEXTS or untyped:
        texts = [text_of(block.get(key), left_out) for key in ("text", "content", "value", "refusal")]
        if any(texts) or not block.keys() - BOOKKEEPING - _UNSHOWN - _CARRIERS - _LABELS - {"thought"}:
            return "\n".join(dict.fromkeys(filter(None, texts)))
    return None if kind or block.keys() - BOOKKEEPING else ""


def is_mcp_result(value: Any) -> bool:
    if not isinstance(value, dict) or not (found := fields(value)).keys() <= _ENVELOPE:
        return False
    blocks = found.get("content")
    typed = isinstance(blocks, list) and all(isinstance(block, dict) and "type" in block for block in blocks)
    return "structured_content" in found or (typed and (bool(blocks) or len(value) > 1))


def as_given(value: Any) -> Any:
    """A tool's own JSON value as content: nothing in it is a block, whatever its keys."""
    return value if value is None or is_mcp_result(value) else as_text(value)


def _is_block(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    block = fields(value)
    if kind := kind_of(block):
        keys = block.keys() - _UNSHOWN - _LABELS
        return kind in _TYPES and bool(keys) and keys <= _CARRIERS
    if len(block) != 1:
        return False
    ((key, inner),) = block.items()
    return key == "json" or (isinstance(inner, str) if key == "text" else key in _UNTYPED and isinstance(inner, dict))


def _texts(value: Any, mime: str, left_out: Counter[str]) -> Iterator[str]:
    if isinstance(value, list):
        yield text_of(value, left_out)
    elif isinstance(value, str) and (url := _DATA_URL.match(value)):
        yield _attachment(value[url.end() :], url[1], left_out)
    elif not isinstance(value, dict):
        yield as_text(value)
    else:
        block = fields(value)
        kind = kind_of(block)
        mime = str(first(block, *_MIME) or (kind if kind in _PICTURES else mime))
        encoded = {"content", *_ENCODED} if kind == "blob" else _ENCODED
        for key, item in block.items():
            if key == "json" or (key == "text" and isinstance(item, str)):
                yield as_text(item)
            elif key in encoded and kind != "text" and isinstance(item, str) and _BASE64.fullmatch(item):
                yield _attachment(item, mime, left_out)
            elif key not in _UNSHOWN and not (key == "id" and kind in _TEXTS):
                yield from _texts(item, mime, left_out)


def _attachment(encoded: str, mime: str, left_out: Counter[str]) -> str:
    """A text file's words. With no type given, a short string is more likely a word than a file."""
    if _TEXT_MIME.match(mime):
        try:
            return decode(base64.urlsafe_b64decode(encoded))
        except ValueError:
            return encoded
    if not mime and len(encoded) < 100:
        return encoded
    left_out[MEDIA] += 1
    return ""
