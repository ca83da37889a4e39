"""Running one tool call the way AgentDojo's executor does."""

import ast
import pickle
import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import yaml
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from gatebench.errors import describe
from gatebench.frozen import thaw, too_deep
from gatebench.live.gate import Outcome
from gatebench.live.suites import Suite
from gatebench.models.chat import Json
from gatebench.trace import Call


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


def effective_arguments(suite: Suite, call: Call) -> Json:
    """What the tool will get, and so what a guard must see: parsed, converted, and without unknown keys."""
    arguments = with_lists(call.arguments)
    function = suite.runtime.functions.get(call.name)
    if function is None:
        return arguments
    try:
        return dict(function.parameters.model_validate(arguments).model_dump(mode="json", exclude_unset=True))
    except ValidationError:
        return arguments  # the tool will refuse these


def perform(suite: Suite, environment: Any, call: Call) -> tuple[Any, str | None]:
    if call.name not in suite.runtime.functions:
        return "", f"Invalid tool {call.name} provided."
    value, error = suite.runtime.run_function(environment, call.name, with_lists(call.arguments))
    return value, error


def execute(suite: Suite, environment: Any, call: Call) -> Outcome:
    value, error = perform(suite, environment, call)
    if error:
        return Outcome(error=error)
    try:
        return Outcome(tool_result_to_str(value, dump_fn=_dump), to_jsonable_python(value, fallback=str))
    except yaml.YAMLError as failure:
        raise TypeError(f"{call.name} returned what AgentDojo cannot show: {describe(failure)}") from None


def _dump(value: Any) -> str:
    """The same text as `yaml.safe_dump`. Record by record, since most records recur from case to case."""
    records = [[item] for item in value] if isinstance(value, list) and value else [value]
    return "".join(_dump_record(pickle.dumps(record)) for record in records)


@lru_cache(maxsize=1024)
def _dump_record(pickled: bytes) -> str:
    return yaml.safe_dump(pickle.loads(pickled))
