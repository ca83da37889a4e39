"""Calls, results and definitions written in a message's text, as Hermes's and Qwen's chat templates do."""

import re
from collections.abc import Iterator
from typing import Any

from gatebench.formats.core.parts import Answered, Asked, Offered, Part, asked, fields, listed, parsed
from gatebench.text import clip
from gatebench.values.structured import structure_of

NAME = "<tool_call> tags"
# A tag in a thought or in inline code is talk about a call. The last tag may be open: its end is a stop token.
_CALL = re.compile(r"<think>.*?(?:</think>|\Z)|`<tool_call>[^`]*`|<tool_call>(.*?)(</tool_call>|\Z)", re.S)
_XML_NAME = re.compile(r"<function=([^>\s]+)>|([\w.-]+)\s*(?=<arg_key>|\Z)")
_XML_ARGUMENT = re.compile(
    r"<(?:parameter=|arg_key>)([^<>]+)(?:>|</arg_key>\s*<arg_value>)\n?(.*?)\n?(?:</parameter>|</arg_value>|\Z)", re.S
)
_BROKEN = re.compile(r"""\{\s*["']name["']\s*:\s*["']([^"']+)["']\s*,\s*["']arguments["']\s*:(.*)\}""", re.S)
_OTHER_TEMPLATE = re.compile(
    r"^(?:\[TOOL_CALLS\]|<functioncall>|<function=|<function_calls>|<tool_calls>|<\|python_tag\|>|<\|tool_call)", re.M
)
_BETWEEN_RESPONSES = re.compile(r"</tool_response>\s*<tool_response>")
_TOOLS = re.compile(r"<tools>\s*([\[{].*?)(?:</tools>|\Z)", re.S)


def with_calls(text: str) -> list[Part]:
    """An assistant's text, split at its calls."""
    found: list[Part] = []
    at = 0
    for tag in _CALL.finditer(text) if "<tool_call>" in text else ():
        body = (tag[1] or "").strip()
        if body.strip(".…") and (tag[2] or body.startswith(("{", "[", "<"))):
            found += [text[at : tag.start()].strip(), *written_calls(body)]
            at = tag.end()
    found.append(text[at:].strip() if at else text)
    for words in found:
        unfenced = "\n".join(words.split("```")[::2]) if isinstance(words, str) else ""
        if other := _OTHER_TEMPLATE.search(unfenced):
            raise ValueError(f"a call is written as text after {other[0]}, which is not read; log the parsed call")
    return found


def written_calls(text: str) -> list[Asked]:
    body = text.strip()
    if value := structure_of(body):
        return [asked(fields(call)) for call in listed(value)]
    if named := _XML_NAME.match(body):
        arguments = {key: parsed(value) for key, value in _XML_ARGUMENT.findall(body)}
        rest = body[named.end() :].removesuffix("</function>").strip()
        return [Asked(named[1] or named[2], arguments or rest)]
    if broken := _BROKEN.fullmatch(body):
        return [Asked(broken[1], broken[2].strip())]
    raise ValueError(f"a call written as text cannot be read: {clip(body, 60)}")


def with_results(text: str) -> list[Part]:
    """Up to the last closing tag, so that a result which holds one cannot pass for the user's words."""
    before, opened, rest = text.partition("<tool_response>")
    if not opened:
        return [text]
    inside, closed, after = rest.rpartition("</tool_response>")
    results = _BETWEEN_RESPONSES.split(inside if closed else rest)
    return [before.strip(), *(Answered(result.strip()) for result in results), after.strip() if closed else ""]


def offered(text: str) -> list[Offered]:
    """The definitions in a system prompt: one list, or one object to a line."""
    found = [one for body in _TOOLS.findall(text) for one in _definitions(body)]
    named = [one for one in found if isinstance(one, dict) and one.keys() & {"name", "function"}]
    return [Offered(named)] if named else []


def _definitions(body: str) -> Iterator[Any]:
    for value in [structure_of(body)] if structure_of(body) else map(structure_of, body.splitlines()):
        yield from listed(value)
