"""What a command makes from a private file is private too, from the moment it is created.

A file is private if its own mode, or that of a folder above it, keeps anyone out. What is made from one is for its
owner alone. A folder that holds both the source and the output guards both, and so does not count.
"""

import functools
import inspect
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gatebench.text import named

_ALL_READ = stat.S_IRGRP | stat.S_IROTH
_ALL_ENTER = stat.S_IXGRP | stat.S_IXOTH
# For each command in progress, the files and folders that keep others from its sources. Not a context variable, which
# a command's threads would not see: side by side, commands can only make each other's outputs more private.
_barriers: list[set[Path]] = []


def as_private_as[F: Callable[..., Any]](*sources: str) -> Callable[[F], F]:
    """Decorate a command whose outputs are made from the files or folders in the parameters with these names."""

    def decorate(command: F) -> Any:
        signature = inspect.signature(command)
        if unknown := set(sources) - set(signature.parameters):
            raise TypeError(f"{command.__name__} has no parameter {unknown.pop()}")

        @functools.wraps(command)
        def keeping_private(*args: Any, **kwargs: Any) -> Any:
            given = signature.bind(*args, **kwargs).arguments
            found = {one for name in sources for path in _paths_in(given.get(name)) for one in _barriers_of(path)}
            _barriers.append(found)
            try:
                return command(*args, **kwargs)
            finally:
                _barriers.remove(found)

        return keeping_private

    return decorate


def must_be_private(output: Path) -> bool:
    """Whether this file or folder is made from something private, or replaces a file that is."""
    if output.is_file() and not _allows(output, _ALL_READ):
        return True
    return any(barrier not in output.resolve().parents for found in list(_barriers) for barrier in found)


def _paths_in(value: Any) -> Iterator[Path]:
    """Also where an option is written `NAME=PATH` or `recorded:PATH`, and `-` for standard input."""
    for one in value if isinstance(value, list | tuple | set) else [value]:
        if one == "-":
            yield Path("/dev/stdin")
        elif isinstance(one, str | os.PathLike):
            yield Path(os.path.expanduser(named(os.fspath(one))[1].removeprefix("recorded:")))  # noqa: PTH111


def _barriers_of(source: Path) -> Iterator[Path]:
    with suppress(OSError, ValueError, RuntimeError):  # no file; the command will say so, if it needs one
        source.stat()
        yield from (folder for folder in source.resolve().parents if not _allows(folder, _ALL_ENTER))
    for path in (source, *source.rglob("[!.]*")) if os.path.lexists(source) else ():
        with suppress(OSError):
            if not _allows(path, _ALL_ENTER if path.is_dir() else _ALL_READ):
                yield path.resolve()
                if not path.is_dir():  # no output is inside a file, so one settles it
                    return


def _allows(path: Path, bits: int) -> bool:
    return path.stat().st_mode & bits == bits
