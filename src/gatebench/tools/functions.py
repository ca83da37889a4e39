"""Python functions as tools."""

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model

from gatebench.errors import InputError, describe
from gatebench.trace import Tool

Function = Callable[..., Any]
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def name_of(function: Function) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", type(function).__name__))


def functions_in(found: Any, where: str) -> dict[str, Function]:
    """From one function, a list of them, or a mapping from names to them."""
    if isinstance(found, Mapping):
        named = [(str(name), function) for name, function in found.items()]
    else:
        named = [(name_of(one), one) for one in (found if isinstance(found, list | tuple) else [found])]
    for name, function in named:
        if not callable(function):
            raise InputError(f"{where}: holds {name}, which is no function; give a list of plain or async functions")
        if [other for other, _ in named].count(name) > 1:
            raise InputError(f'{where}: two tools are named "{name}"')
    return dict(named)


def parameters_model(name: str, function: Function) -> type[BaseModel]:
    """Each field's alias is its parameter's name, which may be one that pydantic reserves."""
    parameters = inspect.signature(function).parameters.values()
    try:
        hints = typing.get_type_hints(getattr(function, "func", function), include_extras=True)
    except (NameError, TypeError):
        hints = {}
    fields: dict[str, Any] = {
        f"field_{at}": (
            typing.Annotated[hints.get(one.name, Any), Field(alias=one.name)],
            ... if one.default is one.empty else one.default,
        )
        for at, one in enumerate(parameters)
        if one.kind not in _VARIADIC
    }
    takes_more = any(one.kind is one.VAR_KEYWORD for one in parameters)
    try:
        return create_model(name, __config__=ConfigDict(extra="allow" if takes_more else "ignore"), **fields)
    except PydanticUserError as error:
        raise InputError(f"the tool {name} has a parameter that JSON cannot give: {describe(error)}") from None


def definition(name: str, function: Function) -> Tool:
    try:
        schema = parameters_model(name, function).model_json_schema()
    except PydanticUserError as error:
        raise InputError(f"the tool {name} has a parameter that JSON cannot give: {describe(error)}") from None
    schema.pop("title", None)
    return Tool(name, inspect.getdoc(getattr(function, "func", function)) or "", schema)


def validated(model: type[BaseModel], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments in their parameters' types. Raises ValidationError."""
    parsed = model.model_validate(dict(arguments))
    given = {field.alias: getattr(parsed, key) for key, field in model.model_fields.items() if field.alias in arguments}
    return {str(name): value for name, value in given.items()} | (parsed.model_extra or {})


def named_arguments(function: Function, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    signature = inspect.signature(function)
    named = dict(signature.bind(*arguments, **keywords).arguments)
    for one in signature.parameters.values():
        if one.kind is one.VAR_KEYWORD:
            named |= named.pop(one.name, {})
    return named
