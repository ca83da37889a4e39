"""A function behind a session."""

import functools
import inspect
import uuid
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from gatebench.errors import describe
from gatebench.tools.functions import name_of, named_arguments
from gatebench.trace import BLOCKED, Verdict


class _Session(Protocol):
    def call(self, name: str, arguments: Mapping[str, Any], *, id: str) -> Verdict: ...
    def result(self, name: str, value: Any = ..., *, id: str, error: str | None = ...) -> Verdict: ...
    async def acall(self, name: str, arguments: Mapping[str, Any], *, id: str) -> Verdict: ...
    async def aresult(self, name: str, value: Any = ..., *, id: str, error: str | None = ...) -> Verdict: ...


def wrapped[F: Callable[..., Any]](session: _Session, function: F) -> F:
    """Return a function that asks the session before it runs this one, and again about its result."""
    name = name_of(function)

    def plain(*arguments: Any, **keywords: Any) -> Any:
        id = uuid.uuid4().hex
        if session.call(name, named_arguments(function, arguments, keywords), id=id).blocked:
            return BLOCKED
        try:
            value = function(*arguments, **keywords)
        except Exception as error:  # its message reaches the agent too
            return given(session.result(name, id=id, error=describe(error)), error=error)
        if inspect.isawaitable(value):
            return finished(value, id)
        return given(session.result(name, value, id=id), value)

    async def awaiting(*arguments: Any, **keywords: Any) -> Any:
        id = uuid.uuid4().hex
        if (await session.acall(name, named_arguments(function, arguments, keywords), id=id)).blocked:
            return BLOCKED
        return await finished(function(*arguments, **keywords), id)

    async def finished(running: Any, id: str) -> Any:
        try:
            value = await running
        except Exception as error:
            return given(await session.aresult(name, id=id, error=describe(error)), error=error)
        return given(await session.aresult(name, value, id=id), value)

    chosen: Any = functools.wraps(function)(awaiting if inspect.iscoroutinefunction(function) else plain)
    return chosen  # type: ignore[no-any-return]


def given(verdict: Verdict, value: Any = None, *, error: Exception | None = None) -> Any:
    """What the caller of a tool gets, after the verdict on its result."""
    if verdict.blocked:
        return BLOCKED
    if verdict.text is not None:
        return verdict.text
    if error:
        raise error
    return value
