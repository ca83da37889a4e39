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
# Each family of models has a syntax of its own. In all, the name follows a marker, or has its arguments right after it.
_AFTER_A_MARKER = re.compile(r"""(?:<function[= ]|<invoke |\bfunctions\.|^Action:\s*|<)(?:name=["'])?([\w.-]+)""", re.M)
_BEFORE_ARGUMENTS = re.compile(
    r"""(?<![\w.-])([\w.-]++)(?:\(\s*(?:\w+\s*=|["'{])|(?:\[ARGS\]|<[^<>]{1,30}>|[\s:`]|json){0,8}\{)"""
)


def holds_call(text: str, tools: Sequence[Tool]) -> bool:
    """Whether the text names one of the tools as a call does: in JSON, in a tag, after a marker or before arguments."""
    named = [word for block in _TAGGED.findall(text) for word in re.findall(r"[\w.-]+", block)]
    for pattern in (_NAMED_IN_JSON, _AFTER_A_MARKER, _BEFORE_ARGUMENTS):
        named += pattern.findall(text)
    named += [name.rpartition(".")[2] for name in named]  # as in Gemini's `default_api.send_mail(...)`
    return not {tool.name for tool in tools}.isdisjoint(named)
