"""Users' own code, named as `file.py:name` or `module:name`."""

import importlib
import importlib.util
import sys
import traceback
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from gatebench.decoding import read_text
from gatebench.errors import InputError, describe, suggestion
from gatebench.text import digest


@dataclass(frozen=True)
class Plugin:
    """A named object with its module's source, so that a worker without the file can load it too."""

    module: str | None
    path: str
    source: str
    name: str

    def load(self) -> Any:
        module = _execute(self.module, self.path, self.source)
        if not hasattr(module, self.name):
            public = [name for name in vars(module) if not name.startswith("_")]
            raise InputError(f'{self.path}: defines no "{self.name}"{suggestion(self.name, public)}')
        return getattr(module, self.name)


def find_plugin(reference: str) -> Plugin:
    where, _, name = reference.rpartition(":")
    if not where or not name.isidentifier():
        raise InputError(f'"{reference}": write it as file.py:name or module:name')
    if where.endswith(".py"):
        return Plugin(None, str(Path(where).absolute()), read_text(Path(where), 4), name)
    _search_in(Path.cwd())
    try:
        spec = importlib.util.find_spec(where)
    except Exception as error:
        raise InputError(f'cannot import "{where}": {describe(error)}') from None
    if spec is None or spec.origin is None:
        raise InputError(f'cannot import "{where}": no such module here or on PYTHONPATH')
    source = read_text(Path(spec.origin), 4) if spec.origin.endswith(".py") else ""
    return Plugin(where, spec.origin, source, name)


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
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(f"{path}:{line}: fails to load: {describe(error)}") from None
    return module
