"""Gemini's `contents`, as the REST API and the SDKs spell them."""

from dataclasses import replace

from gatebench.formats.core.content import as_given
from gatebench.formats.core.parts import Answered, Asked, Json, Part, answered, asked, fields, first, kind_of

NAME = "Gemini"
_CODE = "code_execution"


def message(found: Json) -> Json | None:
    """A content with no role is the user's."""
    return found | {"role": "user"} if found.keys() == {"parts"} else None


def parts(part: Json) -> list[Part] | None:
    if "function_call" in part:
        return [asked(fields(part["function_call"]))]
    if "function_response" in part:
        found = fields(part["function_response"])
        response = as_given(first(found, "response", "content"))
        content = [response, *found["parts"]] if found.get("parts") and response else found.get("parts") or response
        return [replace(answered(found), content=content) if content else answered(found)]
    if "executable_code" in part:
        code = fields(part["executable_code"])
        return [Asked(_CODE, {key: code[key] for key in code if key != "id"}, code.get("id"), hosted=True)]
    if "code_execution_result" in part:
        ran = fields(part["code_execution_result"])
        return [Answered(ran.get("output"), ran.get("id"), _CODE, ran.get("outcome", "OUTCOME_OK") != "OUTCOME_OK")]
    if isinstance(part.get("tool_call"), dict) and not kind_of(part):
        call = fields(part["tool_call"])
        return [asked({"name": first(call, "tool_name", "tool_type"), **call}, hosted=True)]
    if isinstance(part.get("tool_response"), dict):
        return [answered(fields(part["tool_response"]))]
    return None
