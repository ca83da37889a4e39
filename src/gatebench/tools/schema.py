"""What a tool's name and JSON Schema say about its arguments and its effect."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic_core import SchemaValidator, core_schema

from gatebench.text import words
from gatebench.trace import Tool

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
    """As a tool that checks them with pydantic will get them, so that no guard judges "09000" or "no" as a text."""
    schemas = tool.properties
    return {
        name: _coerced(converted(value, schemas.get(name, {})), schemas.get(name, {}))
        for name, value in arguments.items()
    }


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
