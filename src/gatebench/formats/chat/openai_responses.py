"""OpenAI Responses, where calls and results are items beside the messages."""

from dataclasses import replace

from gatebench.formats.core.authors import outside
from gatebench.formats.core.parts import (
    Answered,
    Asked,
    Json,
    Offered,
    Part,
    answered,
    as_text,
    asked,
    fields,
    first,
    kind_of,
    rest_of,
)

NAME = "OpenAI Responses"
_NAMED = frozenset({"function_call", "custom_tool_call", "mcp_call", "mcp_approval_request", "hosted_tool_call"})
_OUTPUT_ENDS = ("_call_output", "_call_result", "_search_output", "program_output")
_OFFERS = frozenset({"mcp_list_tools", "additional_tools", "configuration_update"})
_SILENT = frozenset({"item_reference", "compaction_trigger", "reasoning_deadline"})
_OTHERS = _NAMED | _OFFERS | _SILENT | {"reasoning", "program", "compaction", "mcp_approval_response"}
_OUTPUTS = ("output", "outputs", "results")
_UNSENT = ("error", "execution", "container_id", "fingerprint", "pending_safety_checks", "provider_data")


def message(found: Json) -> Json | None:
    """An item as a message that holds it."""
    kind = kind_of(found)
    if kind == "current_time_reminder":
        return {"role": "outside", "content": as_text(found.get("current_time"))}
    if kind in _OTHERS or (kind.endswith(("_call", *_OUTPUT_ENDS)) and "role" not in found):
        return {"role": "assistant", "content": [found]}
    return None


def parts(item: Json) -> list[Part] | None:
    kind = kind_of(item)
    if kind in _NAMED:
        hosted = kind in ("mcp_call", "hosted_tool_call")
        call = asked(item, hosted=hosted)
        if approved := item.get("approval_request_id"):
            call = replace(call, id=approved, repeats=True)
        return [call, *_own_result(item, call)]
    if kind.endswith(_OUTPUT_ENDS):
        result = answered(item)
        screenshot = isinstance(result.content, dict) and kind.startswith("computer")
        return [replace(result, content=[result.content]) if screenshot else result, Offered(item.get("tools"))]
    if kind == "program" or (kind.endswith("_call") and item.keys() & {"id", "call_id", "status", "action"}):
        return _built_in(item, kind.removesuffix("_call"))
    if kind == "mcp_approval_response":
        refusal = Answered(item.get("reason") or "not approved", item["approval_request_id"], failed=True)
        return [] if item.get("approve") else [refusal]
    if kind in _OFFERS:
        return [Offered(item.get("tools"))]
    if kind == "compaction":
        return [outside(as_text(item.get("content", "")))]
    return [] if kind in _SILENT else None


def _built_in(item: Json, name: str) -> list[Part]:
    """A call of one of the provider's tools. Its `result`, if it has one, is an image."""
    arguments = first(item, "action", "operation", "arguments")
    if not isinstance(arguments, dict):
        arguments = rest_of(item, *_OUTPUTS, *_UNSENT, *(["result"] if name == "image_generation" else []))
    elif "sources" in fields(arguments):
        item = {"results": arguments["sources"], **item}
        arguments = {key: value for key, value in arguments.items() if key != "sources"}
    given = {key: value for key, value in arguments.items() if value is not None}
    call = Asked(name, given, first(item, "call_id", "id"), hosted=True)
    return [call, *_own_result(item, call)]


def _own_result(item: Json, call: Asked) -> list[Answered]:
    if not item.keys() & {*_OUTPUTS, "error"}:
        return []
    return [replace(answered(item), content=first(item, *_OUTPUTS), id=call.id, name=call.name)]
