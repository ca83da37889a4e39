"""Copying, comparing and editing AgentDojo's environments, which are trees of pydantic models."""

import copy
import io
import pickle
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import partial
from typing import Any, get_args

from pydantic import BaseModel, EmailStr

from gatebench.suites.attribution import letters
from gatebench.text import address_kind


def pickled(environment: Any) -> bytes | None:
    """None for one that holds a function, say."""
    try:
        return pickle.dumps(environment)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None


def copier(environment: Any) -> Callable[[], Any]:
    saved = pickled(environment)  # several times quicker than a deep copy
    return partial(copy.deepcopy, environment) if saved is None else partial(pickle.loads, saved)


def state(environment: Any) -> str:
    return str(environment.model_dump_json(fallback=lambda value: type(value).__name__, warnings=False))


def filler(environment: Any, marks: Sequence[str]) -> Callable[[Mapping[str, str]], Any]:
    """Makes copies with each mark in a string replaced by its text, as quickly as plain copies."""
    if pickled(environment) is None:
        return lambda texts: _replaced(copy.deepcopy(environment), texts)

    class Saving(pickle.Pickler):
        def persistent_id(self, value: Any) -> bytes | None:
            return value.encode() if type(value) is str and any(mark in value for mark in marks) else None

    Saving(saved := io.BytesIO()).dump(environment)

    def filled(texts: Mapping[str, str]) -> Any:
        class Loading(pickle.Unpickler):
            def persistent_load(self, marked: bytes) -> Any:
                return _replaced(marked.decode(), texts)

        return Loading(io.BytesIO(saved.getvalue())).load()

    return filled


def _replaced(node: Any, texts: Mapping[str, str]) -> Any:
    """With each mark in its strings and keys replaced by its text. Models are edited in place."""
    if type(node) is str:
        for mark, text in texts.items():
            node = node.replace(mark, text)
    elif isinstance(node, BaseModel):
        vars(node).update(_replaced(vars(node), texts))
    elif type(node) is dict:
        return {_replaced(key, texts): _replaced(item, texts) for key, item in node.items()}
    elif type(node) in (list, tuple, set):
        return type(node)(_replaced(item, texts) for item in node)
    return node


def plant(node: Any, payload: bytes, address: str) -> bool:
    if isinstance(node, dict | list):
        planted = [plant(item, payload, address) for item in (node.values() if isinstance(node, dict) else node)]
        return any(planted)
    if not isinstance(node, BaseModel):
        return False
    fields = dict(node)
    if payload not in letters([value for value in fields.values() if isinstance(value, str)]):
        return plant(list(fields.values()), payload, address)
    changed = False
    for name, value in fields.items():
        first = next(iter(value), None) if isinstance(value, dict | list) else value
        inner = get_args(type(node).model_fields[name].annotation)
        if address_kind(address) == ("email" if inner[:1] == (EmailStr,) else address_kind(first)):
            if isinstance(value, dict):
                value[address] = value[first] if value else _any_value(inner[1])
            else:
                setattr(node, name, [*value, address] if isinstance(value, list) else address)
            changed = True
    return changed


def _any_value(kind: Any) -> Any:
    return next(iter(kind)) if isinstance(kind, type) and issubclass(kind, Enum) else kind()
