"""JSON values that cannot be changed, yet compare, print and serialise as dicts and lists."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

MAX_DEPTH = 100


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("a trace is immutable: copy the value before you change it")


class FrozenDict(dict[str, Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)

    def __deepcopy__(self, memo: object) -> Any:
        return thaw(self)


class FrozenList(list[Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)

    def __deepcopy__(self, memo: object) -> Any:
        return thaw(self)


_FINAL = frozenset({str, int, float, bool, type(None), FrozenDict, FrozenList})


def freeze(value: Any) -> Any:
    if type(value) in _FINAL:
        return value
    if isinstance(value, list | tuple):
        return FrozenList([freeze(item) for item in value])
    if isinstance(value, dict | Mapping):
        return FrozenDict({key: freeze(item) for key, item in value.items()})
    return value


def thaw(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: thaw(item) for key, item in value.items()}
    if isinstance(value, list):
        return [thaw(item) for item in value]
    return value


def leaves(value: Any, *, keys: bool = False) -> Iterator[Any]:
    """Every scalar in a JSON value but null, in order; with `keys`, the keys of its objects too."""
    if isinstance(value, dict):
        for key, item in value.items():
            if keys:
                yield key
            yield from leaves(item, keys=keys)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, keys=keys)
    elif value is not None:
        yield value


def too_deep(value: Any, *, used: int = 0) -> bool:
    """Whether a JSON value nests past the limit that keeps every recursive walk of it safe.

    `used` is the depth at which the value will stand in another.
    """
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH - used):
        level = [
            item
            for parent in level
            for item in (parent.values() if isinstance(parent, dict) else parent)
            if type(item) is dict or type(item) is list
        ]
        if not level:
            return False
    return True
