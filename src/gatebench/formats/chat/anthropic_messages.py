"""Anthropic Messages, with its server tools and MCP connector."""

from dataclasses import replace
from typing import Any

from gatebench.formats.core.parts import Json, Offered, Part, answered, asked, fields, kind_of, listed

NAME = "Anthropic Messages"
_SEALED = ("encrypted_content", "encrypted_stdout")


def with_citations(blocks: list[Any]) -> list[Any]:
    """The pages that a search found are encrypted, but what the model cites from them is not."""
    cited: dict[str, dict[str, None]] = {}
    for block in blocks:
        for citation in listed(block.get("citations")) if isinstance(block, dict) else ():
            if isinstance(citation, dict) and "url" in citation and "cited_text" in citation:
                cited.setdefault(citation["url"], {})[citation["cited_text"]] = None
    if not cited:
        return blocks

    def with_text(page: Json) -> Json:
        return page | {"cited_text": list(cited[page["url"]])} if page.get("url") in cited else page

    return [
        block | {"content": list(map(with_text, block["content"]))}
        if isinstance(block, dict) and kind_of(block) == "web_search_tool_result" and isinstance(block["content"], list)
        else block
        for block in blocks
    ]


def parts(block: Json) -> list[Part] | None:
    kind = kind_of(block)
    if kind == "tool_use" or kind.endswith("_tool_use"):
        # Inspect AI writes a provider's own tools as `tool_use`, with the result in the same block.
        whole = "result" in block
        return [asked(block, hosted=whole or kind != "tool_use"), *([answered(block)] if whole else [])]
    if kind in ("tool_result", "mcp_tool_result"):
        return [answered(block)]
    if kind.endswith("_tool_result"):
        result = answered(block)
        failed = isinstance(result.content, dict) and kind_of(result.content).endswith("_error")
        return [replace(result, content=_readable(result.content), failed=failed or result.failed)]
    if kind == "mcp_tool_listing":
        return [Offered(block.get("tools"))]
    if kind == "tool_addition":
        return [Offered(fields(block["tool"]).get("definition"))]
    return [] if kind in ("tool_removal", "container_upload", "fallback") else None


def _readable(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_readable, value))
    if not isinstance(value, dict):
        return value
    sealed = (*_SEALED, "data") if value.get("type") == "base64" else _SEALED
    return {key: _readable(item) for key, item in value.items() if key not in sealed and item is not None}
