"""Tool definitions, as providers, MCP and datasets write them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from gatebench.errors import InputError
from gatebench.formats.core.parts import Json, as_text, embedded, fields, first, kind_of, listed, parsed, snake
from gatebench.formats.core.records import FAULTS, Damage, cause_of, read_records
from gatebench.trace import Tool

_SCHEMAS = ("parameters", "input_schema", "parameters_json_schema", "parameters_schema", "params_json_schema", "schema")
_LISTS = ("tools", "functions", "function_declarations", "tool_config", "tool_definitions")
_GEMINI_HOSTED = frozenset(
    {"google_search", "google_search_retrieval", "enterprise_web_search", "google_maps", "url_context"}
    | {"code_execution", "computer_use", "file_search", "retrieval"}
)
_RELEASE = re.compile(r"(_use)?(_preview)?(_[\d_]+)?$")  # web_search_preview_2025_03_11 is called as web_search
_FREE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
# Gemini writes JSON's types in capitals, and datasets write Python's.
_TYPES = {
    **{name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")},
    **{"str": "string", "int": "integer", "float": "number", "bool": "boolean"},
    **{"list": "array", "tuple": "array", "dict": "object"},
}
_TYPE = re.compile(r"(\w+)(\[.*\])?(, optional)?")
_HINTS = {snake(name): name for name in ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")}
_KEYWORDS = frozenset({"properties", "$defs", "definitions", "additionalProperties", "patternProperties"})


def read_tools(path: str) -> list[Tool]:
    """Definitions as a provider takes them, or an MCP server's answer to `tools/list`."""
    tools: list[Tool] = []
    for record in read_records(path):
        if isinstance(record, Damage):
            raise InputError(str(record))
        try:
            value = record.value
            tools += tools_of(value.get("result", value) if isinstance(value, dict) else value)
        except FAULTS as error:
            raise InputError(
                f"{path}:{record.line}: not an OpenAI, Anthropic, Bedrock, Gemini or MCP tool definition: "
                + cause_of(error)
            ) from None
    if not tools:
        raise InputError(f"{path}: holds no tool definitions")
    return tools


def tools_of(definitions: Any) -> list[Tool]:
    """Every record of a log repeats its tools, so the latest lists are remembered."""
    return list(_tools_in(as_text(definitions))) if definitions else []


@lru_cache(maxsize=8)
def _tools_in(definitions: str) -> tuple[Tool, ...]:
    """A tool in a namespace goes by its own name, unless another has that too."""
    found = [pair for entry in listed(embedded(definitions)) for pair in _tools(parsed(entry), "")]
    names = Counter(tool.name for _, tool in found)
    return tuple(
        replace(tool, name=f"{space}.{tool.name}") if space and names[tool.name] > 1 else tool for space, tool in found
    )


def _tools(definition: Any, space: str) -> Iterator[tuple[str, Tool]]:
    if isinstance(definition, str):  # a bare name defines nothing
        return
    entry = fields(definition)
    inner = first(entry, "function", "custom", "tool_spec", "system_tool")
    if isinstance(inner, dict):
        yield space, _tool(entry | fields(inner))
    elif kind_of(entry) == "namespace":
        for tool in tools_of(entry.get("tools")):
            description = "\n".join(filter(None, (tool.description, entry.get("description"))))
            yield entry["name"], replace(tool, description=description)
    elif entry.keys() & {*_LISTS, *_GEMINI_HOSTED}:
        for key in _LISTS:
            yield from ((space, tool) for tool in tools_of(entry.get(key)))
        yield from ((space, Tool(key)) for key in entry if key in _GEMINI_HOSTED)
    elif entry and all(isinstance(one, dict) and fields(one).keys() & _SCHEMAS for one in entry.values()):
        yield from ((space, _tool(fields(one) | {"name": name})) for name, one in definition.items())
    elif entry.keys() - {"cache_point", "function_calling_config"}:
        yield space, _tool(entry)


def _tool(entry: Json) -> Tool:
    kind = kind_of(entry)
    name = first(entry, "name", "server_label", "mcp_server_name")
    if not name:
        name = entry["name"] if kind in ("", "function", "custom") else _RELEASE.sub("", kind, count=1)
    schema = next((embedded(entry[key]) for key in _SCHEMAS if entry.get(key)), _FREE_TEXT if kind == "custom" else {})
    if isinstance(schema, dict) and len(schema) == 1 and (inner := first(schema, "json", "jsonSchema")):
        schema = embedded(inner) if isinstance(inner, str) or "properties" in inner else schema
    if _is_flat(schema):
        schema = {"type": "object", "properties": schema}
    schema = checked_schema(_standard(schema or {}))
    if isinstance(entry.get("required"), list):
        schema.setdefault("required", entry["required"])
    description = first(entry, "description", "server_description")
    prototype = str(entry.get("prototype") or "") or None
    return Tool(str(name), str(description or ""), schema, prototype, annotations=annotations_of(entry))


def annotations_of(entry: Json) -> Json:
    """Return a definition's MCP annotations under the protocol's names. Its Python SDK dumps them in snake_case."""
    given = entry.get("annotations")
    if not isinstance(given, dict):
        return {}
    return {_HINTS.get(key, str(key)): value for key, value in given.items() if value is not None}


def _is_flat(schema: Any) -> bool:
    """A map of parameters with no schema around it."""
    named = isinstance(schema, dict) and schema and not schema.keys() & _KEYWORDS
    return bool(named) and all(isinstance(one, dict) for one in schema.values())


def _standard(schema: Any) -> Any:
    """A schema with JSON's names for its types, and without the empty keywords that SDKs dump."""
    if isinstance(schema, list):
        return [_standard(one) for one in schema]
    if not isinstance(schema, dict):
        return schema
    empty = {key for key, value in schema.items() if value is None}
    out = {key: value for key, value in schema.items() if key not in empty or empty <= {"default", "const"}}
    if "any_of" in out:
        out["anyOf"] = out.pop("any_of")
    if isinstance(out.get("type"), str) and (spelled := _TYPE.fullmatch(out["type"].lower())):
        out["type"] = _TYPES.get(spelled[1], out["type"])
    for key in out.keys() & {"items", "anyOf", "oneOf"}:
        out[key] = _standard(out[key])
    if isinstance(out.get("properties"), dict):
        out["properties"] = {name: _standard(one) for name, one in out["properties"].items()}
    return out


def checked_schema(schema: Any) -> Json:
    if not isinstance(schema, dict) or not isinstance(schema.get("properties") or {}, dict):
        raise ValueError("a tool's parameters are not a JSON Schema")
    clean = {key: value for key, value in schema.items() if value is not None}
    if not isinstance(clean.get("required", []), list):
        del clean["required"]
    if "properties" in clean:
        clean["properties"] = {k: v if isinstance(v, dict) else {} for k, v in (clean["properties"] or {}).items()}
    return clean
