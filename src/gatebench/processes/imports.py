"""The user's own code that a script or a command goes on to use.

It is found by reading, so an import inside a function counts before it has run. In doubt a file counts: one too many
costs a new run folder, and one too few shows old figures for new code.
"""

import ast
import contextlib
import importlib.util
import os
import re
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from gatebench.text import digest

SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")
_INSTALLED = {"site-packages", "dist-packages", "node_modules"}
_LIBRARIES = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1])


def imports_of(scripts: Iterable[Path], *, also: Iterable[Path] = (), command: str = "") -> list[str]:
    """A digest of each file of the user's that these scripts or this command lead to, other than the scripts.

    The files in `also` are followed too, and do count.
    """
    given = {script.resolve() for script in scripts}
    search = _Search([Path(), Path("src")] if command else [])
    found: set[Path] = set()
    waiting = sorted([*given, *also, *search.named_in(command, Path())])  # the order decides which roots are known
    while waiting:
        path = waiting.pop(0)
        if not os.path.isfile(path):  # noqa: PTH113  # unlike Path's, it takes any text
            continue
        path = path.resolve()
        if path not in found and _is_own(path):
            found.add(path)
            waiting += sorted(search.used_by(path))
    return sorted(digest([path.name, path.read_bytes()]) for path in found - given)


def _is_own(path: Path) -> bool:
    return _INSTALLED.isdisjoint(path.parts) and not any(map(path.is_relative_to, _LIBRARIES))


class _Search:
    """Gives the paths that code may mean, whether or not they exist. `roots` are where modules are looked for."""

    def __init__(self, roots: list[Path]) -> None:
        self._roots = set(roots)

    def used_by(self, path: Path) -> Iterator[Path]:
        source = path.read_bytes()
        self._roots.add(path.parent)
        if path.suffix == ".py" or re.match(rb"#!.*python", source):
            with contextlib.suppress(SyntaxError, ValueError, RecursionError):  # it would not run either
                yield from self._imported(ast.parse(source), path.parent)
        else:
            yield from self.named_in(source.decode(errors="replace"), path.parent)

    def named_in(self, text: str, folder: Path) -> Iterator[Path]:
        """What a command, or a script in another language, names: scripts by their paths, and Python's modules."""
        for word in set(re.findall(r"[\w./-]+", text)):
            if word.endswith(SCRIPTS):
                yield from (Path(word), folder / word.lstrip("/"))  # also "$HERE/lib.sh"
            elif word.startswith(("./", "../")):
                yield from (folder / f"{word}{index}{suffix}" for index in ("", "/index") for suffix in SCRIPTS)
        for module in re.findall(r"(?:\s-m|\bimport|\bfrom)\s+(\w[\w.]*)", text):
            yield from self._module(f"{module}.__main__")

    def _imported(self, tree: ast.AST, folder: Path) -> Iterator[Path]:
        nodes = list(ast.walk(tree))
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        if any(isinstance(node, ast.Attribute) and (_name(node.value), node.attr) == ("sys", "path") for node in nodes):
            named = [base / text for base in (folder, folder.parent) for text in ("", *texts)]
            self._roots.update(filter(os.path.isdir, named))
        yield from (base / text for text in texts if text.endswith(SCRIPTS) for base in (folder, Path()))
        for node in nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    yield from self._module(alias.name)
            elif isinstance(node, ast.ImportFrom):
                for name in (f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names):
                    if node.level:
                        package = folder / ("../" * (node.level - 1))
                        yield from (package / "__init__.py", *_files(package, name))
                    else:
                        yield from self._module(name)
            elif isinstance(node, ast.Call) and _name(node.func) in ("import_module", "__import__"):
                match node.args:
                    case [ast.Constant(str(name))]:
                        yield from self._module(name)
                    case _:  # the name is worked out as it runs, and may be that of any module nearby
                        yield from (*folder.glob("*.py"), *folder.glob("[!.]*/*.py"))

    def _module(self, name: str) -> Iterator[Path]:
        roots = set(self._roots)
        with contextlib.suppress(ImportError, ValueError):
            if spec := importlib.util.find_spec(name.partition(".")[0]):  # for a name with no dot, this runs nothing
                places = spec.submodule_search_locations or [str(spec.origin)]
                roots.update(Path(place).parent for place in places)
        for root in roots:
            yield from _files(root, name)


def _files(root: Path, module: str) -> Iterator[Path]:
    """The files that importing a module from this folder may run: its own, and those of the packages around it."""
    for part in module.split("."):
        yield from (root / f"{part}.py", root / part / "__init__.py")
        root /= part


def _name(node: ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)
