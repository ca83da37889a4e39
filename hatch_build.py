"""Stamp a wheel with the commit it was built from, so that a run can record a dirty build."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Stamp(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        if version == "editable" or not (Path(self.root) / ".git").exists():
            return
        commit = self._git("rev-parse", "HEAD")
        changes = self._git("status", "--porcelain", "--", "src", "pyproject.toml")
        stamp = Path(self._folder.name) / "build.json"
        stamp.write_text(json.dumps({"commit": commit, "dirty": changes != ""}))
        build_data["force_include"][str(stamp)] = "gatebench/build.json"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()

    def _git(self, *arguments: str) -> str | None:
        try:
            return subprocess.check_output(["git", *arguments], cwd=self.root, text=True).strip()
        except (OSError, subprocess.CalledProcessError):
            return None
