"""Running one tool call the way AgentDojo's executor does."""

import ast
import inspect
import pickle
import typing
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import yaml
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from pydantic import ValidationError, create_model
from pydantic_core import to_jsonable_python

from gatebench.errors import describe
from gatebench.processes.threads import settled
from gatebench.trace import Call, Result
from gatebench.values.frozen import thaw, too_deep

Json = dict[str, Any]


def with_all_parameters(function: Any) -> Any:
    """AgentDojo knows only the parameters that have a `:param` line, and calls the tool without the others."""
    known = {*function.parameters.model_fields, *function.dependencies}
    lacking = [
        one
        for one in inspect.signature(function.run).parameters.values()
        if one.name not in known and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    ]
    if not lacking:
        return function
    hints = typing.get_type_hints(function.run)
    fields: Json = {
        one.name: (hints.get(one.name, Any), ... if one.default is one.empty else one.default) for one in lacking
    }
    model = create_model(function.parameters.__name__, __base__=function.parameters, **fields)
    return function.model_copy(update={"parameters": model})


def with_lists(arguments: Mapping[str, Any]) -> Json:
    """AgentDojo turns the string "['a@b.c']" into a list before the tool gets it."""
    return {name: _as_list(value) for name, value in thaw(arguments).items()}


def _as_list(value: Any) -> Any:
    if not (isinstance(value, str) and "[" in value):
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = ast.literal_eval(value)
        return to_jsonable_python(parsed) if isinstance(parsed, list) and not too_deep(parsed) else value
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value


def effective(runtime: Any, call: Call) -> Call:
    """With its arguments parsed, converted, and without unknown keys."""
    arguments = with_lists(call.arguments)
    if function := runtime.functions.get(call.name):
        with suppress(ValidationError):  # the tool will refuse them
            arguments = function.parameters.model_validate(arguments).model_dump(mode="json", exclude_unset=True)
    return replace(call, arguments=arguments)


def perform(runtime: Any, environment: Any, call: Call) -> tuple[Any, str | None]:
    if call.name not in runtime.functions:
        return "", f"Invalid tool {call.name} provided."
    value, error = runtime.run_function(environment, call.name, with_lists(call.arguments))
    try:
        return settled(value), error
    except Exception as failure:  # an async tool's, which AgentDojo never sees
        return "", describe(failure)


def execute(runtime: Any, environment: Any, call: Call) -> Result:
    value, error = perform(runtime, environment, call)
    if error:
        return Result(call.name, "", error=error)
    data = to_jsonable_python(value, fallback=str)
    try:
        return Result(call.name, tool_result_to_str(value, dump_fn=_dump), data)
    except (TypeError, AttributeError, pickle.PicklingError, yaml.YAMLError):  # such as a list of dicts
        return Result(call.name, _dump(data).strip(), data)


def _dump(value: Any) -> str:
    """The same text as `yaml.safe_dump`. Record by record, since most records recur from case to case."""
    records = [[item] for item in value] if isinstance(value, list) and value else [value]
    return "".join(_dump_record(pickle.dumps(record)) for record in records)


@lru_cache(maxsize=1024)
def _dump_record(pickled: bytes) -> str:
    return yaml.safe_dump(pickle.loads(pickled))
