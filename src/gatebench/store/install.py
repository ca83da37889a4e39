"""Whether the installed code is what its version number says."""

import base64
import hashlib
import json
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_PACKAGES = ("gatebench", "agentdojo", "interbolt")
_HERE = Path(__file__).resolve().parents[1]


def versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in _PACKAGES}


def states() -> dict[str, str]:
    return {name: _state(name) for name in _PACKAGES}


def stamp() -> dict[str, Any]:
    """What the build noted: its `commit`, and whether its source was `dirty`."""
    path = _HERE / "build.json"
    return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}


def _state(name: str) -> str:
    package = metadata.distribution(name)
    if json.loads(package.read_text("direct_url.json") or "{}").get("dir_info", {}).get("editable"):
        return "editable"
    imported, installed = find_spec(name), Path(str(package.locate_file(name))).resolve()
    if imported is None or Path(imported.origin or "").resolve().parent != installed:
        return "editable"  # imported from a checkout, past the installed copy
    if name == "gatebench" and stamp().get("dirty"):
        return "dirty"
    return "dirty" if any(_changed(file) for file in package.files or () if file.parts[0] == name) else "clean"


def _changed(file: metadata.PackagePath) -> bool:
    if file.hash is None:
        return False
    found = hashlib.new(file.hash.mode, file.read_binary()).digest()
    return base64.urlsafe_b64encode(found).rstrip(b"=").decode() != file.hash.value
