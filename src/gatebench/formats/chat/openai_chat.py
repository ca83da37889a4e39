"""OpenAI chat, whose calls stand beside a message's content. Many other formats borrow that."""

from gatebench.formats.core.parts import Asked, Json, asked, embedded, fields, listed

NAME = "OpenAI chat"
CALL_KEYS = ("tool_calls", "invalid_tool_calls", "function_call")


def calls_of(message: Json) -> list[Asked]:
    calls = [call for key in CALL_KEYS[:2] for call in listed(embedded(message.get(key)))]
    legacy = [call for call in listed(embedded(message.get("function_call"))) if fields(call)]
    return [asked(fields(embedded(call))) for call in calls or legacy]
