"""What tells one guard or attack from another, in a run folder."""

import inspect
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from gatebench.processes.imports import imports_of
from gatebench.text import digest


class Lines(BaseModel):
    """Where a policy says what, each as `file:line`. A file goes by its name alone, since run folders are shared."""

    default: str
    rules: dict[str, dict[str, str]]  # by tool and rule
    allowing: dict[str, list[str]] = {}  # by tool, the rules whose action is `allow`
    fallbacks: list[str] = []  # the sinks for tools that have none of their own


class GuardInfo(BaseModel):
    type: str
    fingerprint: str
    layers: list[str] = []  # their names, where it has several. The rules and lines are those of the first
    trust_fingerprint: str | None = None
    rules: dict[str, list[str]] | None = None  # a policy's rule names, by tool
    default_action: str | None = None
    lines: Lines | None = None
    learned_from: tuple[str, ...] = ()  # the digest of each conversation that it learned from, as in `Task.source`
    samples: bool = False
    version: str | None = None  # what the guard itself declares
    values: str | None = None  # a digest of the values in its spec
    imports: list[str] = []  # a digest of each other file of the user's that it uses
    shipped: bool = False
    code: str | None = None  # a digest of our own code, where that and the fingerprint settle every ruling
    gatebench: str | None = None  # the version that last ran it, or found its stored rulings to hold
    unchecked: bool = False  # it failed when a resumed run asked it about its stored cases
    opaque: bool = False  # its published logs do not show all that it stopped
    retired: bool = False  # an upgrade replaced it

    @property
    def identity(self) -> str:
        return "+".join(filter(None, (self.fingerprint, self.trust_fingerprint)))

    def same_as(self, other: "GuardInfo") -> bool:
        """A guard that samples is its version, or else all its code. Any other is its source, and is asked again."""
        if not (self.samples or other.samples):
            return self.identity == other.identity
        if self.version and other.version:
            return (self.version, self.values) == (other.version, other.values)
        return (self.identity, self.imports) == (other.identity, other.imports)


@cache
def code_in(*places: str) -> str:
    """A digest of these files and folders of our own package."""
    root = Path(__file__).parents[1]
    files = [file for place in places for file in (root / place, *sorted((root / place).rglob("*")))]
    return digest([file.read_text(encoding="utf-8") for file in files if file.suffix in (".py", ".yaml")])


def fingerprint_of(thing: Any) -> str:
    """Of an object's source and plain settings. Lists and dicts are left out: guards keep their memory there."""
    owner = thing if inspect.isroutine(thing) or inspect.isclass(thing) else type(thing)
    try:
        source = inspect.getsource(owner)
    except (OSError, TypeError):
        code = getattr(owner, "__code__", None)
        source = repr((code.co_code, code.co_names, _plain(code.co_consts))) if code else owner.__qualname__
    cells = [cell.cell_contents for cell in getattr(thing, "__closure__", None) or ()]
    bound = [*getattr(thing, "args", ()), *getattr(thing, "keywords", {}).values()]
    return digest([source, *_plain([*cells, *bound, *getattr(thing, "__dict__", {}).values()])])


def imports_behind(thing: Any) -> list[str]:
    """A digest of each file of the user's that an object's module uses, and of that module unless it is the script."""
    module = inspect.getmodule(thing.func if isinstance(thing, partial) else thing)
    file = getattr(module, "__file__", None)
    if module is None or file is None:
        return []
    if module.__name__ == "__main__":  # it also holds the call of gatebench, which may change to extend a run
        return imports_of([Path(file)])
    return imports_of([], also=[Path(file)])


def _plain(values: Sequence[Any]) -> list[str]:
    return [repr(value) for value in values if isinstance(value, str | int | float)]
