"""Our errors, and the wording that they share."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Bad usage or input. The message says what is wrong, where, and what to do."""


class Interrupted(Exception):
    """The work stopped part-way. What was finished is kept, and the same call continues it."""


class NewerFormat(InputError):
    """A later gatebench wrote this file."""


class Failure(Exception):
    """A guard, tool, agent or checker failed on one step or case. The message is complete as it stands."""


def suggestion(name: str, valid: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(valid), n=1)
    return f'; did you mean "{close[0]}"?' if close else "."


def unknown(what: str, name: str, valid: Iterable[str]) -> InputError:
    choices = list(valid)
    return InputError(f'unknown {what} "{name}"{suggestion(name, choices)} Valid: {", ".join(choices)}')


def one_of(what: str, name: str, valid: Iterable[str]) -> str:
    choices = list(valid)
    if name not in choices:
        raise unknown(what, name, choices)
    return name


def describe(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return describe(error.exceptions[0])
    return str(error) if isinstance(error, Failure) else f"{type(error).__name__}: {error}".removesuffix(": ")
