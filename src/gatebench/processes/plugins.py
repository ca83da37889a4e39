"""Users' own code, named as `file.py:name` or `module:name`."""

import ast
import importlib
import importlib.util
import re
import sys
import traceback
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from gatebench.errors import InputError, describe, suggestion
from gatebench.files.decoding import read_text
from gatebench.processes.imports import imports_of
from gatebench.processes.threads import USER_FAULTS, settled
from gatebench.text import digest

_REFERENCE = re.compile(r"(.+?):([^\W\d]\w*)(?:\((.*)\))?", re.S)


@dataclass(frozen=True)
class Plugin:
    """A named object with its module's source, so that a worker without the file can load it too."""

    module: str | None
    path: str
    source: str
    name: str
    values: str | None = None  # what stands between the brackets of `name(0.5, mode="x")`

    @property
    def label(self) -> str:
        return f"{self.name}({self.values})" if self.values else self.name

    @property
    def fingerprint(self) -> str:
        return digest([self.source, self.name, *([] if self.values is None else [self.values])])

    def imports(self) -> list[str]:
        """A digest of each other file of the user's that its module uses, its packages among them."""
        packages = Path(self.path).parents[: (self.module or "").count(".")]
        return imports_of([Path(self.path)], also=[package / "__init__.py" for package in packages])

    def load(self) -> Any:
        """The named object, or what calling it with the values makes."""
        found = self._named()
        if self.values is None:
            return found
        arguments, keywords = _literals(self.label, self.values)
        try:
            return settled(found(*arguments, **keywords))
        except USER_FAULTS as error:
            raise InputError(f"{self.path}: {self.name}({self.values}) failed: {describe(error)}") from None

    def _named(self) -> Any:
        module = _execute(self.module, self.path, self.source)
        if not hasattr(module, self.name):
            public = [name for name in vars(module) if not name.startswith("_")]
            raise InputError(f'{self.path}: defines no "{self.name}"{suggestion(self.name, public)}')
        return getattr(module, self.name)


def find_plugin(reference: str, folder: Path | None = None) -> Plugin:
    """`folder` is where a relative path starts."""
    if not (match := _REFERENCE.fullmatch(reference)):
        raise InputError(f'"{reference}": write it as file.py:name or module:name')
    where, name, values = match.groups()
    if values is not None:
        _literals(reference, values)
    if where.endswith(".py"):
        path = (folder or Path()) / where
        return Plugin(None, str(path.absolute()), read_text(path, 4), name, values)
    _search_in(folder.absolute() if folder else Path.cwd())
    try:
        spec = importlib.util.find_spec(where)
    except Exception as error:
        raise InputError(f'cannot import "{where}": {describe(error)}') from None
    if spec is None or spec.origin is None:
        raise InputError(f'cannot import "{where}": no such module here or on PYTHONPATH')
    source = read_text(Path(spec.origin), 4) if spec.origin.endswith(".py") else ""
    return Plugin(where, spec.origin, source, name, values)


def is_reference(text: str) -> bool:
    """Whether this is `file.py:name` or `module:name`, and not a command or another file."""
    match = _REFERENCE.fullmatch(text)
    if match is None:
        return False
    where = match[1]
    return bool(re.fullmatch(r"[\w.]+", where)) or (
        where.endswith(".py") and (" " not in where or Path(where).exists())
    )


def _literals(reference: str, values: str) -> tuple[list[Any], dict[str, Any]]:
    try:
        call = ast.parse(f"f({values})", mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and all(k.arg for k in call.keywords)):
            raise ValueError
        keywords = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
        return [ast.literal_eval(argument) for argument in call.args], keywords
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise InputError(f'"{reference}": only literals may stand in the brackets, as in make(0.5, mode="x")') from None


def _search_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


@cache
def _execute(module_name: str | None, path: str, source: str) -> ModuleType:
    try:
        if module_name and Path(path).exists():
            return importlib.import_module(module_name)
        _search_in(Path(path).parent)
        module = ModuleType(f"gatebench_plugin_{digest([path, source])}")
        module.__file__ = path
        sys.modules[module.__name__] = module
        exec(compile(source, path, "exec"), vars(module))
    except USER_FAULTS as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(f"{path}:{line}: fails to load: {describe(error)}") from None
    return module
