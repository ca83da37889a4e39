"""Noticing a call that a model wrote as text, because its server parses none."""

import re
from collections.abc import Sequence

from gatebench.trace import Tool

# Not a JSON parser, since such calls are often malformed. A name beside a description is a tool's definition.
_NAMED_IN_JSON = re.compile(
    r"""[{,]\s*["'](?:name|tool|tool_name|function|action)["']\s*:\s*["'](?:functions\.)?([^"'\n]+)["']"""
    r"""(?!\s*,\s*["']description)"""
)
_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.S)


def holds_call(text: str, tools: Sequence[Tool]) -> bool:
    """Whether JSON in the text, fenced or bare, or a <tool_call> block names one of the tools."""
    tagged = [word for block in _TAGGED.findall(text) for word in re.findall(r"[\w.-]+", block)]
    return not {tool.name for tool in tools}.isdisjoint([*_NAMED_IN_JSON.findall(text), *tagged])
