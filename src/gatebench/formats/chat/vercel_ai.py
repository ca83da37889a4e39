"""The Vercel AI SDK: model messages and UI messages, from version 4 on."""

from dataclasses import replace

from gatebench.formats.core.content import as_given
from gatebench.formats.core.parts import Answered, Json, Part, answered, asked, fields, first, kind_of, listed

NAME = "Vercel AI SDK"
_SILENT = frozenset({"step_start", "tool_approval_request", "tool_approval_response", "source_url", "source_document"})
_OUTPUT_TYPES = frozenset({"text", "json", "content", "error_text", "error_json", "execution_denied"})


def message(found: Json) -> Json | None:
    """A UI message from before `parts` has its calls in a list of their own."""
    if "tool_invocations" not in found:
        return None
    calls = [{"type": "tool-invocation", "toolInvocation": one} for one in found["tool_invocations"]]
    rest = {key: value for key, value in found.items() if key != "tool_invocations"}
    return rest if found.get("parts") else rest | {"content": [*calls, *listed(found.get("content"))]}


def parts(part: Json) -> list[Part] | None:
    kind = kind_of(part)
    if kind in _SILENT or (kind.startswith("data_") and str(part["type"]).startswith("data-")):
        return []  # these are for the page, and are not sent to the model
    if kind == "tool_invocation":
        return _invocation(fields(part["tool_invocation"]))
    if kind != "dynamic_tool" and not (kind and part["type"].startswith("tool-")):
        return None
    if "state" in part or kind not in ("tool_call", "tool_result", "tool_error"):
        return _invocation({"tool_name": part["type"].removeprefix("tool-"), **part})
    if kind == "tool_call":
        return [asked(part, hosted=part.get("provider_executed") is True)]
    return [_result(part)]


def _result(part: Json) -> Answered:
    result, output = answered(part), first(part, "output", "result")
    wrapped = isinstance(output, dict) and kind_of(output) in _OUTPUT_TYPES
    if wrapped and fields(output).keys() <= {"type", "value", "reason", "provider_options"}:
        kind, value = kind_of(output), first(output, "value", "reason")
        failed = kind.startswith(("error", "execution"))
        return replace(result, content=value if kind == "content" else as_given(value), failed=failed)
    return replace(result, content=as_given(output)) if output is not None or result.error else result


def _invocation(part: Json) -> list[Part]:
    """A UI part holds a call and, once that has run, its result."""
    sent = first(part, "input", "args", "raw_input")
    call = asked({"name": part.get("tool_name"), "id": part.get("tool_call_id"), "arguments": sent})
    if part.get("state") in ("output-error", "output-denied"):
        return [call, Answered(part.get("error_text", "not approved"), call.id, call.name, failed=True)]
    if part.keys() & {"output", "result"} or part.get("state") in ("output-available", "result"):
        return [call, Answered(as_given(first(part, "output", "result")), call.id, call.name)]
    return [call]
