"""pydantic-ai's messages, in the forms that a `Conversation` reads."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from pydantic_ai import messages as parts

from gatebench.formats.core.authors import outside
from gatebench.integrations.conversation import Item
from gatebench.trace import BLOCKED


def history(messages: Sequence[parts.ModelMessage]) -> list[Item]:
    """Return an item for each part that a guard should hear of."""
    return [item for message in messages for part in message.parts for item in _items(part)]


def enqueued(messages: Sequence[parts.ModelMessage]) -> Iterator[Item]:
    """Yield the prompts that came after a response of their own run."""
    answered = set()
    for message in messages:
        if isinstance(message, parts.ModelResponse):
            answered.add(message.run_id)
        elif message.run_id and message.run_id in answered:
            yield from _prompts_in(message)


def beside_results(messages: Sequence[parts.ModelMessage], output_tools: Collection[str]) -> Iterator[Item]:
    """Yield the prompts that came between a call and the next response, where a tool's extra content is put."""
    waiting = False
    for message in messages:
        if isinstance(message, parts.ModelResponse):
            waiting = any(call.tool_name not in output_tools for call in message.tool_calls)
        elif waiting:
            yield from _prompts_in(message)


def _prompts_in(request: parts.ModelRequest) -> Iterator[Item]:
    for part in request.parts:
        if isinstance(part, parts.UserPromptPart | parts.SystemPromptPart):
            yield from _items(part)


def prompt_items(content: str | Sequence[parts.UserContent]) -> Iterator[Item]:
    """Yield the text of a user's prompt as the user's, and its attachments as an outsider's."""
    for item in [content] if isinstance(content, str) else content:
        if isinstance(item, str):
            yield {"role": "user", "content": item}
        elif isinstance(item, parts.TextContent):
            yield {"role": "user", "content": item.content, "kind": item.kind, "metadata": item.metadata}
        elif not isinstance(item, parts.CachePoint):
            yield outside(text_in(item))


def _items(part: Any) -> Iterator[Item]:
    if isinstance(part, parts.UserPromptPart):
        yield from prompt_items(part.content)
    elif isinstance(part, parts.SystemPromptPart):
        yield {"role": "system", "content": part.content}
    elif isinstance(part, parts.TextPart):
        yield {"role": "assistant", "content": part.content}
    elif isinstance(part, parts.SpeechPart):
        yield {"role": part.speaker, "content": part.content}
    elif isinstance(part, parts.BaseToolCallPart):
        function = {"name": part.tool_name, "arguments": part.args_as_json_str()}
        yield {"role": "assistant", "tool_calls": [{"id": part.tool_call_id, "function": function}]}
    elif isinstance(part, parts.BaseToolReturnPart):
        answer = {"content": returned_text(part.content), "is_error": part.outcome != "success"}
        yield {"role": "tool", "tool_call_id": part.tool_call_id, "name": part.tool_name, **answer}
    elif _may_hold_outside_text(part):
        yield outside(text_in(part.model_content() if isinstance(part, parts.CapabilityPart) else part))


def _may_hold_outside_text(part: Any) -> bool:
    """Whether it may: so for any part but the model's own work, and the application's own instructions."""
    if isinstance(part, parts.ThinkingPart | parts.FilePart):
        return False
    if isinstance(part, parts.RetryFeedbackPart):  # other causes quote the model, or nothing
        return part.retry.cause == "model_retry" and part.content != BLOCKED
    if isinstance(part, parts.CapabilityPart) and part.rendering.voice != "instruction":
        return True
    return getattr(getattr(part, "source", None), "authority", None) != "operator"


def returned_text(value: Any) -> str:
    """Return what the model reads of a tool's return value."""
    part = parts.ToolReturnPart("", value)
    return "\n".join(filter(None, (part.model_response_str(), text_in(part.files))))


def text_in(content: Any) -> str:
    """Return the text of some content, without images and other media."""
    if isinstance(content, str):
        return content
    if isinstance(content, list | tuple):
        return "\n".join(filter(None, map(text_in, content)))
    if isinstance(content, parts.BinaryContent):
        is_text = content.media_type.startswith("text/") or content.media_type.endswith(("json", "xml", "yaml"))
        return content.data.decode(errors="replace") if is_text else ""
    return str(getattr(content, "content", None) or getattr(content, "url", ""))
