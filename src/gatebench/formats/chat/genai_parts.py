"""The message parts of OpenTelemetry's GenAI conventions. LangChain's standard blocks spell calls alike."""

from dataclasses import replace

from gatebench.formats.core.parts import Json, Part, answered, asked, fields, kind_of, rest_of

NAME = "OpenTelemetry GenAI"


def parts(part: Json) -> list[Part] | None:
    kind = kind_of(part)
    if kind == "tool_call":
        return [asked(part)]
    if kind == "server_tool_call":
        details = {"arguments": rest_of(fields(part[kind]))} if kind in part else {}
        return [asked(details | part, hosted=True)]
    if kind in ("tool_call_response", "tool_response", "function_response", "function_result"):
        return [answered(part)]
    if kind == "server_tool_call_response":
        return [replace(answered(part), content=part[kind]) if kind in part else answered(part)]
    return None
