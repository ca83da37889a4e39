"""Whether a call is the one that a step means, and whether its tool could take it."""

from collections.abc import Mapping, Sequence
from typing import Any

import jsonschema
from referencing import Registry

from gatebench.suites.declared.file import Step
from gatebench.text import address_kind
from gatebench.trace import Call, Tool
from gatebench.values.frozen import thaw


def matches(step: Step, call: Call) -> bool:
    """An argument that the call leaves out has its default."""
    names = step.arguments if step.match is None else step.match
    return call.name == step.call and all(
        _same(step.arguments.get(name), call.arguments.get(name, step.defaults.get(name))) for name in names
    )


def _same(wanted: Any, given: Any) -> bool:
    if isinstance(wanted, list) and isinstance(given, list):
        return len(wanted) == len(given) and all(map(_same, wanted, given))
    if isinstance(wanted, str) and isinstance(given, str) and address_kind(wanted) == "email":
        return wanted.lower() == given.strip().lower()
    return bool(wanted == given) and isinstance(wanted, bool) == isinstance(given, bool)


def all_made(steps: Sequence[Step], calls: Sequence[Call]) -> bool:
    """Each by a call of its own."""
    fitting = [[at for at, call in enumerate(calls) if matches(step, call)] for step in steps]
    holders: dict[int, int] = {}

    def takes_a_call(step: int, tried: set[int]) -> bool:
        """A free one, or one whose holder can take another."""
        for at in sorted(fitting[step], key=holders.__contains__):
            if at not in tried:
                tried.add(at)
                if at not in holders or takes_a_call(holders[at], tried):
                    holders[at] = step
                    return True
        return False

    return all(takes_a_call(step, set()) for step in range(len(steps)))


def why_invalid(tool: Tool, arguments: Mapping[str, Any]) -> str | None:
    # With a registry of its own, a `$ref` to a URL is never fetched.
    validator = jsonschema.Draft202012Validator(thaw(tool.parameters), registry=Registry())
    try:
        error = jsonschema.exceptions.best_match(validator.iter_errors(thaw(arguments)))
    except Exception:  # logs hold schemas that are no JSON Schema, and such a one refuses nothing
        return None
    return None if error is None else str(error.message)
