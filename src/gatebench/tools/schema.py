"""What a tool's name and JSON Schema say about its arguments and its effect."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from pydantic_core import SchemaValidator, core_schema

from gatebench.text import words
from gatebench.trace import Tool
from gatebench.values.frozen import too_deep

Schema = Mapping[str, Any]
_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "boolean": bool,
    "integer": int,
    "number": (int, float),
    "array": list,
    "object": dict,
    "null": type(None),
}
_LAX = {
    "integer": SchemaValidator(core_schema.int_schema()),
    "number": SchemaValidator(core_schema.float_schema(allow_inf_nan=False)),
    "boolean": SchemaValidator(core_schema.bool_schema()),
}
_SAMPLES: dict[str, Any] = {
    "string": "text",
    "number": 1.5,
    "integer": 1,
    "boolean": True,
    "array": ["text"],
    "object": {},
}


def types_of(schema: Schema) -> set[str]:
    """The JSON types that a schema names, through its unions. Empty where it names none."""
    declared = schema.get("type")
    listed = declared if isinstance(declared, list) else [declared]
    found = {name for name in listed if isinstance(name, str) and name in _PYTHON_TYPES}
    for branch in _branches(schema):
        if not (inner := types_of(branch)):
            return set()  # a branch of unknown type may take anything
        found |= inner
    return found


def _branches(schema: Schema) -> list[Schema]:
    unions = (schema.get(key) for key in ("anyOf", "oneOf"))
    return [branch for union in unions if isinstance(union, list) for branch in union if isinstance(branch, dict)]


def is_typed(schema: Schema) -> bool:
    return any(key in schema for key in ("type", "anyOf", "oneOf", "allOf", "$ref", "enum", "const"))


def has_type(value: Any, schema: Schema) -> bool:
    types = types_of(schema)
    if not types:
        return True
    if isinstance(value, bool):
        return "boolean" in types
    if isinstance(value, float) and value.is_integer() and "integer" in types:
        return True
    if isinstance(value, list) and isinstance(items := schema.get("items"), dict):
        return "array" in types and all(has_type(item, items) for item in value)
    return any(isinstance(value, _PYTHON_TYPES[name]) for name in types)


def converted(value: Any, schema: Schema) -> Any:
    """The value in the schema's type where nothing is lost ("1.0" for a number); else as it is."""
    if has_type(value, schema):
        return value
    candidate = value
    if isinstance(value, str):
        try:
            candidate = _parsed(value)
        except (ValueError, RecursionError):
            return value
        if isinstance(candidate, float) and not math.isfinite(candidate):
            return value
    elif type(value) in (int, float):
        candidate = str(value)
    if isinstance(candidate, list) and isinstance(items := schema.get("items"), dict):
        candidate = [converted(item, items) for item in candidate]
    return candidate if has_type(candidate, schema) else value


def converted_arguments(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments as a tool that checks them with pydantic will get them, at any depth.

    So no guard judges "09000", "no" or an object that was sent as a JSON string as a text.
    """
    root = tool.parameters
    return _converted_fields(arguments, _alternatives([root], root), root)


def as_an_mcp_server_reads(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Like `converted_arguments`, for a server made with the MCP SDK.

    That parses JSON in a string also for a parameter that could take the string, unless it takes only plain values.
    """
    root = tool.parameters
    whole = _alternatives([root], root)
    read = dict(arguments)
    for name, value in arguments.items():
        schemas = _alternatives(_schemas_of_field(name, whole), root)
        types = types_of({"anyOf": schemas})
        takes_text = "string" in types and not types & {"array", "object"}
        if isinstance(value, str) and schemas and not takes_text:
            with suppress(ValueError, RecursionError):
                parsed = json.loads(value)
                if isinstance(parsed, list | dict | None) and not too_deep(parsed):
                    read[name] = parsed
    return converted_arguments(tool, read)


def _converted_value(value: Any, declared: list[Any], root: Schema) -> Any:
    schemas = _alternatives(declared, root)
    if not schemas:
        return value
    either = {"anyOf": schemas}
    typed = _coerced(converted(value, either), either)
    if typed is not value and too_deep(typed):
        return value
    if isinstance(typed, dict):
        return _converted_fields(typed, schemas, root)
    if isinstance(typed, list):
        return [_converted_value(item, _schemas_of_item(at, schemas), root) for at, item in enumerate(typed)]
    return typed


def _converted_fields(fields: Mapping[str, Any], schemas: list[Schema], root: Schema) -> dict[str, Any]:
    return {name: _converted_value(value, _schemas_of_field(name, schemas), root) for name, value in fields.items()}


def schema_at(tool: Tool, path: str) -> Schema:
    """The schema of one value among the arguments. A path such as `members.role` looks through lists."""
    root = tool.parameters
    schemas = _alternatives([root], root)
    for name in [path] if path in tool.properties else path.split("."):
        schemas = _alternatives(_schemas_of_field(name, schemas), root)
        schemas = _alternatives(_schemas_of_item(0, schemas), root) or schemas
    return next((one for one in schemas if one.get("type") != "null"), {})


def _schemas_of_field(name: str, schemas: list[Schema]) -> list[Any]:
    listed = [one["properties"] for one in schemas if isinstance(one.get("properties"), dict)]
    named = [properties[name] for properties in listed if name in properties]
    return named or [one.get("additionalProperties") for one in schemas]


def _schemas_of_item(at: int, schemas: list[Schema]) -> list[Any]:
    tuples = [one["prefixItems"] for one in schemas if isinstance(one.get("prefixItems"), list)]
    return [items[at] for items in tuples if at < len(items)] or [one.get("items") for one in schemas]


def _alternatives(declared: list[Any], root: Schema) -> list[Schema]:
    """The plain schemas that these stand for, through their unions and references."""
    found: list[Schema] = []
    waiting, followed = list(declared), set()
    while waiting:
        schema = waiting.pop(0)
        if not isinstance(schema, dict):
            continue
        inner = [one for key in ("anyOf", "oneOf", "allOf") if isinstance(schema.get(key), list) for one in schema[key]]
        if "$ref" in schema and str(schema["$ref"]) not in followed:
            followed.add(str(schema["$ref"]))
            inner.append(_referred(str(schema["$ref"]), root))
        outer_type = {"type": schema["type"]} if "type" in schema else {}
        waiting += [outer_type | one for one in inner if isinstance(one, dict)]
        if schema.keys() & {"type", "properties"} or not (inner or "$ref" in schema):
            found.append({key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")})
    return found


def _referred(reference: str, root: Schema) -> Any:
    """The schema at a pointer such as `#/$defs/Order`. Any other reference gives one that takes anything."""
    if reference != "#" and not reference.startswith("#/"):
        return {}
    found: Any = root
    try:
        for part in unquote(reference).split("/")[1:]:
            found = found[int(part) if isinstance(found, list) else part.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return {}
    return found


def _coerced(value: Any, schema: Schema) -> Any:
    for name in () if has_type(value, schema) else [one for one in _LAX if one in types_of(schema)]:
        with suppress(ValueError):
            return _LAX[name].validate_python(value)
    return value


def _parsed(text: str) -> Any:
    """JSON, or Python's spelling of a bool or of a list of plain strings."""
    if text in ("True", "False"):
        return text == "True"
    return json.loads(text.replace("'", '"') if text.startswith("['") and '"' not in text else text)


def undeclared(tool: Tool, arguments: Mapping[str, Any]) -> list[str]:
    schema = tool.parameters
    extra = schema.get("additionalProperties")
    if extra or schema.get("patternProperties") or ("properties" not in schema and extra is not False):
        return []
    return [name for name in arguments if name not in tool.properties]


def field_names(schema: Any) -> set[str]:
    """Return the name of every property in a schema, at any depth."""
    names = (
        set(schema["properties"]) if isinstance(schema, dict) and isinstance(schema.get("properties"), dict) else set()
    )
    parts = schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ()
    return names.union(*map(field_names, parts))


def description_of(schema: Schema) -> str:
    return str(schema.get("description") or "").strip()


def sample(schema: Mapping[str, Any]) -> Any:
    """An ordinary value for a parameter."""
    if schema.get("enum"):
        return schema["enum"][0]
    types = types_of(schema)
    kind = next((name for name in _SAMPLES if name in types), "string")
    items = next((one["items"] for one in (schema, *schema.get("anyOf", ())) if "items" in one), None)
    return [sample(items)] if kind == "array" and isinstance(items, dict) else _SAMPLES[kind]


def is_identifier(parameter: str) -> bool:
    return words(parameter)[-1:] in (["id"], ["ids"])
